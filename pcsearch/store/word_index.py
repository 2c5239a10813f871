"""The inverted index of the pieces' titles, fields and paths, in one block for each range of ids.

A commit merges its changes into the blocks that they touch. The state's `words` entry lists the
blocks. If it is missing or of another version, readers derive the blocks in memory and the next
write stores them.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from pcsearch.errors import StoreDamagedError
from pcsearch.results import Piece
from pcsearch.store import records
from pcsearch.store.snapshot import Snapshot
from pcsearch.text.folding import words_to_sounds
from pcsearch.text.keys import KEY_BYTES, encode, piece_to_keys

#: Rises whenever the same pieces would give other blocks.
VERSION = 3
PREFIX = b"words/"
BLOCK_IDS = 8192

#: A *slot* is a piece's id less the first id of its block.
_TYPES = {
    "keys": f"S{KEY_BYTES}",  # sorted
    "letters": "<u4",  # of each key, by `letter_sets`
    "counts": "<u2",  # of each key's postings, which lie in the order of the keys
    "slots": "<u2",  # of each posting
    "weights": "u1",  # of each posting, in percent
    "title_lengths": "u1",  # of each slot
}
Block = dict[str, np.ndarray]
EMPTY: Block = {name: np.zeros(0, kind) for name, kind in _TYPES.items()}
#: A letter set has one bit for each letter below this bit, and the number of letters above it.
LENGTH_SHIFT = 27


def letter_sets(keys: list[bytes]) -> np.ndarray:
    """What rules most words out as near spellings of another. 0 for a key that is no word."""
    sounds = np.array(
        words_to_sounds([b"" if b" " in key else key for key in keys]), _TYPES["keys"]
    )
    codes = sounds.view(np.uint8).reshape(-1, KEY_BYTES)
    bits = (codes > 0).astype(np.uint32) << (codes % LENGTH_SHIFT)
    lengths = np.count_nonzero(codes, axis=1).astype(np.uint32)
    sets = np.bitwise_or.reduce(bits, axis=1) | lengths << LENGTH_SHIFT
    return np.where(codes[:, 0] >= ord("a"), sets, 0)


def merged(block: Block, changes: Mapping[int, Piece | None]) -> Block:
    """The block with each of these ids replaced by its piece, or taken out."""
    numbers: dict[str, int] = {}
    codes: list[int] = []
    slots: list[int] = []
    weights: list[int] = []
    title_lengths = np.zeros(BLOCK_IDS, np.uint8)
    title_lengths[: len(block["title_lengths"])] = block["title_lengths"]
    changed = np.zeros(BLOCK_IDS, bool)
    for piece_id, piece in changes.items():
        slot = piece_id % BLOCK_IDS
        keys = piece_to_keys(piece.path, piece.metadata) if piece else {}
        codes += [numbers.setdefault(key, len(numbers)) for key in keys]
        slots += [slot] * len(keys)
        weights += keys.values()
        changed[slot] = True
        title_lengths[slot] = min(len(str(piece.metadata.get("title", ""))), 255) if piece else 0

    fresh = list(map(encode, numbers))
    every = np.concatenate([block["keys"], np.array(fresh, _TYPES["keys"])])
    vocabulary, firsts, renumbered = np.unique(every, return_index=True, return_inverse=True)
    kept = ~changed[block["slots"]]
    old = np.repeat(np.arange(len(block["keys"])), block["counts"])[kept]
    key = renumbered[np.concatenate([old, len(block["keys"]) + np.array(codes, np.intp)])]
    slot_column = np.concatenate([block["slots"][kept], np.array(slots, np.uint16)])
    weight = np.concatenate([block["weights"][kept], np.array(weights, np.uint8)])
    # Two long keys of a piece may be cut to the same bytes. The heavier stays.
    packed = np.sort((key << 16 | slot_column) << 8 | weight, kind="stable")
    packed = packed[np.diff(packed >> 8, append=-1) != 0]
    counts = np.bincount(packed >> 24, minlength=len(vocabulary))
    columns = {
        "keys": vocabulary[counts > 0],
        "letters": np.concatenate([block["letters"], letter_sets(fresh)])[firsts][counts > 0],
        "counts": counts[counts > 0],
        "slots": packed >> 8 & 0xFFFF,
        "weights": packed & 0xFF,
        "title_lengths": np.trim_zeros(title_lengths, "b"),
    }
    return {name: column.astype(_TYPES[name]) for name, column in columns.items()}


def derived(pieces: Iterable[Piece]) -> Iterator[tuple[int, Block]]:
    """The numbered blocks of pieces that come in order of id."""
    for number, group in itertools.groupby(pieces, lambda piece: piece.id // BLOCK_IDS):
        yield number, merged(EMPTY, {piece.id: piece for piece in group})


def is_current(state: dict[str, Any]) -> bool:
    return bool(state.get("words")) and state["words"]["version"] == VERSION


def keys(state: dict[str, Any]) -> set[bytes]:
    """Of the stored blocks."""
    return {records.numbered(PREFIX, n) for n in (state.get("words") or {}).get("blocks", ())}


def read(snapshot: Snapshot) -> Iterator[tuple[int, Block]]:
    """Every block, with its number. They are copies, which outlive the transaction."""
    if not is_current(snapshot.state):
        return derived(snapshot.each_piece())
    return ((number, _load(snapshot, number)) for number in snapshot.state["words"]["blocks"])


def write(writer: Snapshot, changes: Mapping[int, Piece | None]) -> None:
    """Store a commit's changes, and enter the blocks in the state."""
    if is_current(writer.state):
        numbers = set(writer.state["words"]["blocks"])
        blocks = _changed(writer, numbers, changes)
    else:
        for key in list(writer.keys(PREFIX)):
            writer.transaction.delete(key)
        numbers, blocks = set(), derived(writer.each_piece())
    for number, block in blocks:
        key, value = records.numbered(PREFIX, number), {n: c.tobytes() for n, c in block.items()}
        writer.transaction.put(key, records.seal(key, value))
        numbers.add(number)
    writer.state["words"] = {"version": VERSION, "blocks": sorted(numbers)}


def is_sound(snapshot: Snapshot, *, derive: bool) -> bool:
    """Whether the blocks pass their checksums and, with `derive`, are what the pieces give."""
    if not is_current(snapshot.state):
        return True

    def digests(blocks: Iterable[tuple[int, Block]]) -> dict[int, list[int]]:
        filled = ((number, block) for number, block in blocks if len(block["keys"]))
        return {n: [records.checksum(c.tobytes()) for c in block.values()] for n, block in filled}

    try:
        stored = digests(read(snapshot))
    except StoreDamagedError:
        return False
    return not derive or stored == digests(derived(snapshot.each_piece()))


def _changed(
    snapshot: Snapshot, stored: set[int], changes: Mapping[int, Piece | None]
) -> Iterator[tuple[int, Block]]:
    for number, ids in itertools.groupby(sorted(changes), lambda piece_id: piece_id // BLOCK_IDS):
        old = _load(snapshot, number) if number in stored else EMPTY
        yield number, merged(old, {piece_id: changes[piece_id] for piece_id in ids})


def _load(snapshot: Snapshot, number: int) -> Block:
    value = snapshot.load(records.numbered(PREFIX, number), "its index of words")
    return {name: np.frombuffer(value[name], kind) for name, kind in _TYPES.items()}
