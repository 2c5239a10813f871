"""`reindex`: make again all that is derived, a segment's worth of pieces in each commit.

Each commit moves its pieces from their old segments to a new one, so searches go on throughout.
The state's `reindex` entry says how far the work has come, and whether the index is `partial`:
that happens only after damage, and searches are refused until it is whole again.
"""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np

from pcsearch.errors import StoreDamagedError
from pcsearch.runtime.aliases import PathLike, Progress
from pcsearch.runtime.batching import batches
from pcsearch.store import records, segments
from pcsearch.store.bin import Bin
from pcsearch.store.store import Store
from pcsearch.store.upkeep.checking import segment_is_sound, stray_keys
from pcsearch.store.writer import Writer


def reindex(path: PathLike, *, progress: Progress = None) -> int:
    """Returns the number of pieces. After an interruption, it goes on where it stopped."""
    store = Store(path)
    with store.write() as writer:
        total, done = _repair(writer)
    while True:
        if progress:
            progress(min(done, total), total, "")
        with store.write() as writer:
            place = writer.state["reindex"]
            pieces = writer.each_piece(place["after"]) if place else iter(())
            batch = next(
                batches(pieces, lambda p: segments.cells_of(p.note_count), segments.CELLS), None
            )
            if batch is None:
                writer.set_state(reindex=None)
                return int(writer.state["pieces"])
            for piece, prepared in zip(batch, writer.prepare(p.id for p in batch), strict=True):
                writer.unindex(piece)
                writer.index(piece.id, prepared)
            writer.set_state(reindex=place | {"after": batch[-1].id})
        done += sum(piece.note_count for piece in batch)


def _repair(writer: Writer) -> tuple[int, int]:
    """Mend the counters and the look-up keys, and drop what cannot be trusted.
    Returns how many notes there are, and how many an earlier run has reindexed."""
    state = records.empty_state()
    with contextlib.suppress(StoreDamagedError):
        state = writer.state | {"pieces": 0, "notes": 0, "milliseconds": 0}
    with contextlib.suppress(StoreDamagedError):
        state["next_id"] = max(state["next_id"], writer.load(records.NEXT_ID, "the next id"))
    rows, keys = [], (records.SETTING, records.SEGMENT)
    for piece in writer.each_piece():
        records.count(state, piece)
        rows.append((piece.id, piece.note_count))
        for key in records.find_keys(piece):
            writer.transaction.put(key, b"", overwrite=False)
    with contextlib.suppress(StoreDamagedError):
        for binned in Bin(writer):
            state["next_id"] = max(state["next_id"], binned.piece.id + 1)
            for key in binned.find_keys():
                writer.transaction.put(key, b"", overwrite=False)
    ids, sizes = np.array(rows, np.int64).reshape(-1, 2).T
    settings, numbered = ([key[len(prefix) :] for key in writer.keys(prefix)] for prefix in keys)
    state["settings"] = state["settings"] or [name.decode(errors="replace") for name in settings]
    state["next_id"] = max(state["next_id"], int(ids.max(initial=0)) + 1)
    if not state["revision"]:  # the state was lost
        state["next_segment"] += max(
            (records.number_of(n[:8]) % 2**48 for n in numbered), default=0
        )
        stored = writer.scan(records.PIECE)
        state["revision"] = max((records.unseal(*r).get("revision", 0) for r in stored), default=0)
    trusted, missing = _trusted(writer, state["segments"], ids)
    place = state["reindex"]
    if not place or place["derivation"] != segments.DERIVATION or (missing <= place["after"]).any():
        place = {"after": 0, "derivation": segments.DERIVATION}
    writer.set_state(state, segments=trusted, reindex=place | {"partial": bool(len(missing))})
    writer.set_state(words=None)  # so that the commit makes that index again
    stray: bytes | None = b""
    while stray := next(stray_keys(writer, writer.state, stray or b""), None):
        writer.transaction.delete(stray)
    return state["notes"], int(sizes[ids <= place["after"]].sum())


def _trusted(
    writer: Writer, listed: list[dict[str, Any]], ids: np.ndarray
) -> tuple[list[dict[str, Any]], np.ndarray]:
    """The sound segments that hold only stored pieces, none twice; and the pieces left out."""
    trusted = []
    for segment in listed:
        if segment_is_sound(writer, segment):
            live = writer.live_ids(segment)
            rest = ids[~np.isin(ids, live)]
            if 0 < len(live) == len(ids) - len(rest):
                trusted.append(segment)
                ids = rest
    return trusted, ids
