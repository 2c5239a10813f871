"""`check`: is everything in a store what was written, and does it all agree?"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pcsearch.errors import StoreDamagedError
from pcsearch.runtime.aliases import PathLike, Progress
from pcsearch.store import heard, records, segments, word_index
from pcsearch.store.bin import ENTRY, FIND, VERSION_BYTES, Bin
from pcsearch.store.pages import PageError
from pcsearch.store.snapshot import Snapshot, segment_key, with_id
from pcsearch.store.store import Store

#: A graph's edges come from float arithmetic, whose last bit may differ between CPUs. The bits
#: above them (pitch, start of chord, confidence) are exact.
_EDGE_BITS = 48
_PRECIOUS = (
    records.PIECE,
    records.NOTES,
    records.SETTING,
    records.BINNED,
    records.CHANGE,
    records.UNDO,
)


@dataclass
class Findings:
    """`pieces` and `notes` count what is sound. `remedy` is empty, `reindex` or `salvage`."""

    pieces: int = 0
    notes: int = 0
    problems: list[str] = field(default_factory=list)
    damaged: list[int] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    remedy: str = ""

    @property
    def sound(self) -> bool:
        return not self.problems

    def to_json(self) -> dict[str, Any]:
        return {"sound": self.sound} | dataclasses.asdict(self)

    def report(self, problem: str, remedy: str) -> None:
        self.problems.append(problem)
        self.remedy = "salvage" if self.remedy == "salvage" else remedy


def check(path: PathLike, *, progress: Progress = None, derive: bool = True) -> Findings:
    """Verify one state of a store, changing nothing. Without `derive`, the search index is held
    to its checksums only, and not made again from the notes."""
    try:
        store = Store(path)
        store.environment().verify(for_writing=True)
        with store.read() as snapshot:
            return examine(snapshot, progress=progress, derive=derive)
    except StoreDamagedError as error:
        cause = error.__cause__ if isinstance(error.__cause__, PageError) else "it is unreadable"
        return Findings(problems=[f"The data file is damaged: {cause}."], remedy="salvage")


def examine(snapshot: Snapshot, *, progress: Progress = None, derive: bool) -> Findings:
    findings = Findings()
    counted, ids = _check_pieces(snapshot, findings)
    _check_bin(snapshot, findings)
    for key, value in snapshot.scan(records.SETTING):
        if not records.is_sound(key, value):
            findings.report(f"The setting {key!r} does not match its checksum.", "salvage")
    try:
        state = snapshot.state
    except StoreDamagedError:
        findings.report("The list of segments is missing or damaged.", "reindex")
        return findings
    for name in state["settings"]:
        if snapshot.transaction.get(records.SETTING + name.encode()) is None:
            findings.report(f"The setting {name!r} is missing.", "salvage")
    if findings.remedy == "salvage":
        return findings
    if any(state[n] != counted[n] for n in ("pieces", "notes", "milliseconds")):
        findings.report("The counts of pieces and notes are wrong.", "reindex")
    copy = snapshot.transaction.get(records.NEXT_ID)
    if state["next_id"] <= ids.max(initial=0) or (
        copy is not None and not records.is_sound(records.NEXT_ID, copy)
    ):
        findings.report("The next id is wrong.", "reindex")
    if next(stray_keys(snapshot, state), None):
        findings.report("There are keys that belong to no piece or segment.", "reindex")
    if not word_index.is_sound(snapshot, derive=derive):
        findings.report("The index of words is damaged.", "reindex")
    _check_segments(snapshot, ids, findings, progress, derive)
    return findings


def stray_keys(snapshot: Snapshot, state: dict[str, Any], start: bytes = b"") -> Iterator[bytes]:
    """The keys, from `start`, that nothing accounts for."""
    known = {records.LABEL, records.STATE, records.NEXT_ID}
    known |= {segment_key(s, name) for s in state["segments"] for name in s["checksums"]}
    known |= word_index.keys(state)
    for key in snapshot.keys(b"", start):
        if key.startswith(records.FIND):
            number = records.number_of(key)
            if not snapshot.has(number) or key not in records.find_keys(snapshot.piece(number)):
                yield key
        elif key.startswith(records.EVIDENCE):
            if not snapshot.has(records.number_of(key)):
                yield key
        elif key.startswith(FIND):
            if snapshot.transaction.get(ENTRY + key[-VERSION_BYTES:]) is None:
                yield key
        elif key not in known and not key.startswith(_PRECIOUS):
            yield key


def segment_is_sound(snapshot: Snapshot, segment: dict[str, Any]) -> bool:
    try:
        for name in segment["checksums"]:
            snapshot.stored(segment, name)
    except StoreDamagedError:
        return False
    return True


def _check_bin(snapshot: Snapshot, findings: Findings) -> None:
    get, unfindable = snapshot.transaction.get, 0
    try:
        for prefix in (records.CHANGE, records.UNDO):
            for key in snapshot.keys(prefix):
                snapshot.load(key, "")
        for binned in Bin(snapshot):
            Bin(snapshot).contents(binned)
            unfindable += any(get(key) is None for key in binned.find_keys())
    except StoreDamagedError:
        findings.report("The bin, or the record of a change, fails its checksum.", "salvage")
    if unfindable:
        findings.report(f"{unfindable} of the pieces in the bin lack a look-up key.", "reindex")


def _is_whole(snapshot: Snapshot, piece_id: int) -> bool:
    def is_sound(prefix: bytes) -> bool:
        key = records.numbered(prefix, piece_id)
        return records.is_sound(key, snapshot.transaction.get(key))

    if not (is_sound(records.PIECE) and is_sound(records.NOTES)):
        return False
    record = snapshot.load(records.numbered(records.PIECE, piece_id), "")
    return "evidence_checksum" not in record or is_sound(records.EVIDENCE)


def _check_pieces(snapshot: Snapshot, findings: Findings) -> tuple[dict[str, Any], np.ndarray]:
    counted, unfindable = records.empty_state(), 0
    kinds = (records.PIECE, records.NOTES)
    numbers = [np.fromiter(map(records.number_of, snapshot.keys(k)), np.uint64) for k in kinds]
    ids = np.union1d(*numbers)
    for piece_id in ids.tolist():
        if not _is_whole(snapshot, piece_id):
            findings.damaged.append(piece_id)
            findings.report(f"Piece {piece_id} is incomplete or fails its checksum.", "salvage")
            continue
        piece = snapshot.piece(piece_id)
        records.count(counted, piece)
        unfindable += any(snapshot.transaction.get(k) is None for k in records.find_keys(piece))
    if unfindable:
        findings.report(f"{unfindable} of the pieces lack a look-up key.", "reindex")
    findings.pieces, findings.notes = counted["pieces"], counted["notes"]
    return counted, ids.astype(np.int64)


def _check_segments(
    snapshot: Snapshot, ids: np.ndarray, findings: Findings, progress: Progress, derive: bool
) -> None:
    listed, unfinished = snapshot.state["segments"], snapshot.state["reindex"]
    if unfinished:
        findings.notices.append("A reindex is unfinished. `pcsearch reindex` goes on with it.")
    if any(segment["derivation"] != segments.DERIVATION for segment in listed):
        findings.notices.append(
            "Another version of pcsearch built the search index. `pcsearch reindex` updates it."
        )
    if unsound := [s["number"] for s in listed if not segment_is_sound(snapshot, s)]:
        findings.report(f"Segments {unsound} of the search index fail their checksums.", "reindex")
        return
    indexed = np.sort(np.concatenate([ids[:0], *map(snapshot.live_ids, listed)]))
    if not np.array_equal(indexed, ids):
        findings.report("The search index does not hold each piece exactly once.", "reindex")
        return
    done, total = 0, sum(segment["cells"] for segment in listed)
    for segment in listed if derive else ():
        if progress:
            progress(done, total, "")
        if segment["derivation"] == segments.DERIVATION and (wrong := _differs(snapshot, segment)):
            findings.report(
                f"Segment {segment['number']} disagrees with the notes in: {', '.join(wrong)}.",
                "reindex",
            )
        done += segment["cells"]


def _differs(snapshot: Snapshot, segment: dict[str, Any]) -> list[str]:
    """The columns that the notes do not give, or else the postings that the columns do not."""
    stored = snapshot.columns(segment)
    live = segments.without(stored, segment["dead"])
    ids = live["pieces"]["id"].tolist()
    fresh = list(map(with_id, ids, snapshot.prepare(ids)))
    wrong = []
    for name in ("pieces", *segments.NOTE_COLUMNS):
        ours, theirs = np.concatenate([columns[name] for columns in fresh]), live[name]
        if name == "graph":
            ours, theirs = ours >> _EDGE_BITS, theirs >> _EDGE_BITS
        if not np.array_equal(ours, theirs):
            wrong.append(name)
    wrong += [n for n, ours in heard.join(fresh).items() if not np.array_equal(ours, live[n])]
    if segments.cells_of(live["pieces"]["length"]).sum() != segment["live_cells"]:
        wrong.append("live_cells")
    if wrong:
        return wrong
    del fresh, live
    built = segments.build([stored])
    return [name for name in segments.TYPES if not np.array_equal(built[name], stored[name])]
