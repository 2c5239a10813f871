"""Making the pieces at a path those that were just read from its file."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Container, Sequence
from typing import Any

from pcsearch.ingest.fields.layers import layers_of, with_layers
from pcsearch.ingest.fields.patterns import fields_by_pattern, fields_for
from pcsearch.ingest.pipeline.tasks import Outcome, Tune
from pcsearch.ingest.report import Report, left_out_notice
from pcsearch.ingest.tracking.lineage import carried_over, contents_of
from pcsearch.ingest.tracking.sync_state import SyncState, trace
from pcsearch.results import Piece
from pcsearch.store import Bin, Writer


class PieceUpdater:
    """Pieces have already moved to the files that hold their contents, so here the path counts.

    Those in `placed` are in the report already. Ids from `first_new` are this import's own.
    """

    def __init__(
        self,
        writer: Writer,
        state: SyncState,
        report: Report,
        placed: Container[int],
        first_new: int,
    ) -> None:
        self.writer, self.state, self._report = writer, state, report
        self._placed, self._first_new = placed, first_new

    def write(self, outcome: Outcome) -> None:
        writer, path, report = self.writer, outcome.path, self._report
        old = writer.find("path", path)
        if not outcome.tunes:
            for piece in old:
                if piece.source.get("hash") == outcome.hash:
                    writer.update(piece.id, source=piece.source | {"stamp": outcome.stamp})
            report.unchanged += len(old)
            return
        traces = [trace(p) | {"tune": p.source.get("tune")} for p in old]
        traces += self.state.removed.get(path, [])
        if traces and not old:
            report.notices.append(left_out_notice(path))
            return
        earlier = _match(outcome.tunes, traces)
        named = self.named_fields(path)
        binned = self.binned_tunes(path) if len(earlier) < len(outcome.tunes) else {}
        first = writer.first(*contents_of(outcome.tunes[0].source))
        copy = {"copy": True} if not old and first and first < self._first_new else {}
        for place, tune in enumerate(outcome.tunes):
            source = tune.source | {"stamp": outcome.stamp}
            if place not in earlier:
                self.add(path, tune, source | copy, named, binned)
            elif earlier[place] < len(old):
                self.renew(old[earlier[place]], tune, source, named)
        for place in sorted(set(range(len(old))) - set(earlier.values())):
            self.remove(old[place])

    def remove(self, piece: Piece) -> None:
        self.writer.remove(piece.id)
        self._report.removed += 1

    def named_fields(self, path: str) -> dict[str, Any]:
        return fields_by_pattern(path, self.state.patterns)

    def binned_tunes(self, path: str) -> dict[str, deque[Piece]]:
        """The pieces that have left this file, by the hash of their notes."""
        tunes = defaultdict[str, deque[Piece]](deque)
        for binned in Bin(self.writer).find("path", path):
            if not binned.retired:
                tunes[binned.piece.source.get("notes_hash", "")].append(binned.piece)
        return tunes

    def add(
        self,
        path: str,
        tune: Tune,
        source: dict[str, Any],
        named: dict[str, Any],
        binned: dict[str, deque[Piece]],
    ) -> Piece:
        layers = {"pattern": fields_for(source, named)}
        free = [p for p in binned.get(source["notes_hash"], ()) if not self.writer.has(p.id)]
        back = min(free, key=lambda p: p.source.get("tune") != source.get("tune"), default=None)
        if back:
            source = source | {k: back.source[k] for k in back.source.keys() & {"inherited"}}
            layers = layers_of(back) | layers
        new = with_layers(tune.metadata, source, layers)
        self._report.count("restore" if back else "add", 1, path)
        return self.writer.add(tune.prepared, path, **new, replacing=back.id if back else None)

    def renew(self, old: Piece, tune: Tune, source: dict[str, Any], named: dict[str, Any]) -> None:
        writer, layers = self.writer, {"pattern": fields_for(source, named)} if named else {}
        source = carried_over(writer, old, source, tune.prepared.record)
        new = with_layers(tune.metadata, source, layers_of(old) | layers)
        same = (
            old.source.get("notes_hash") == source["notes_hash"]
            and writer.evidence_record(old.id) == tune.prepared.evidence
        )
        if same:
            writer.update(old.id, **new)
        else:
            writer.add(tune.prepared, old.path, **new, replacing=old.id)
        if old.id in self._placed:
            return
        if same and old.metadata == new["metadata"]:
            self._report.unchanged += 1
        else:
            self._report.updated += 1


def _match(tunes: Sequence[Tune], traces: list[dict[str, Any]]) -> dict[int, int]:
    """Which earlier piece each tune is, by their places: by notes and title, or else by either.
    Where only the reader has changed, and it finds as many tunes, their numbers tell the rest."""
    if len(tunes) == len(traces) == 1:
        return {0: 0}
    facts = [tune.source | {"title": tune.metadata["title"]} for tune in tunes]
    pairs: dict[int, int] = {}
    rules: list[tuple[str, ...]] = [("notes_hash", "title"), ("notes_hash",), ("title",)]
    for keys in rules + [("hash", "tune")] * (len(tunes) == len(traces)) if traces else ():
        free, taken = defaultdict[tuple[str, ...], deque[int]](deque), set(pairs.values())
        for place, known in enumerate(traces):
            if place not in taken:
                free[tuple(str(known.get(key)) for key in keys)].append(place)
        for place, known in enumerate(facts):
            if place not in pairs and (fits := free.get(tuple(str(known.get(k)) for k in keys))):
                pairs[place] = fits.popleft()
    return pairs
