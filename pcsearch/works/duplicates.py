"""Grouping a store's pieces into copies, and performances of the same music.

A few excerpts of each piece are searched for, which gives its candidates. More excerpts then
measure how much of the piece each candidate holds. Two pieces are the same music if each holds
most of the other. A compilation holds its parts, but they do not hold it, so it joins none of them.
"""

from __future__ import annotations

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from pcsearch.errors import PieceNotFoundError
from pcsearch.notes import Notes
from pcsearch.query import Query
from pcsearch.results import CONVINCING, Hit, Piece
from pcsearch.runtime.aliases import Progress
from pcsearch.runtime.threads import run_all
from pcsearch.search.searcher import Searcher
from pcsearch.store import Store

R = TypeVar("R")

EXCERPT_NOTES = 100
#: A piece with fewer notes says too little to be more than a copy.
LEAST_NOTES = 16
FIRST_EXCERPTS, ALL_EXCERPTS = 3, 10
#: The `likeness` at which a hit counts, and at which it makes a candidate on its own.
ALIKE, NEARLY_EQUAL = 0.68, 0.85
#: The share of a piece's excerpts that another must hold.
MOST = 0.6
_QUERY = Query("", rank="passage", top=4)
_CHUNK = 64  # pieces between two reports of progress


@dataclass(frozen=True)
class Group:
    """Pieces with the same music, in order of id.

    `copies` have the same pitches at the same times. `performances` differ, as two recordings or a
    recording and its score do. `within` are longer pieces that hold this music among other music.
    A `part` is a piece, with any copies, that is found only inside such longer ones.
    """

    kind: Literal["copies", "performances", "part"]
    pieces: tuple[Piece, ...]
    within: tuple[Piece, ...] = ()

    def to_json(self) -> dict[str, Any]:
        def named(pieces: Sequence[Piece]) -> list[dict[str, Any]]:
            return [{"id": piece.id, "path": piece.path, "title": piece.title} for piece in pieces]

        return {"kind": self.kind, "pieces": named(self.pieces), "within": named(self.within)}


def duplicates(store: Store, searcher: Searcher, progress: Progress = None) -> list[Group]:
    """See `Index.duplicates`."""
    with store.read() as snapshot:
        pieces, corpus = {piece.id: piece for piece in snapshot.pieces()}, store.corpus(snapshot)
        alike = defaultdict(list)
        for digest, piece_id in zip(corpus.digest.tolist(), corpus.id.tolist(), strict=True):
            alike[digest].append(piece_id)
    copies = {ids[0]: ids for ids in alike.values()}  # the first stands for the others
    held = _Survey(store, searcher, pieces, copies, progress).coverage()

    def with_copies(ids: Iterable[int]) -> tuple[Piece, ...]:
        return tuple(pieces[copy] for copy in sorted(c for one in ids for c in copies[one]))

    groups = [Group("copies", with_copies([one])) for one, ids in copies.items() if len(ids) > 1]
    for members in link(held):
        votes = Counter(other for one in members for other in held[one] if other not in members)
        within = [
            other
            for other, count in votes.items()
            if 2 * count >= len(members) and members.isdisjoint(held.get(other, ()))
        ]
        if len(members) > 1 or within:
            kind: Literal["performances", "part"] = "performances" if len(members) > 1 else "part"
            groups.append(Group(kind, with_copies(members), with_copies(within)))
    return sorted(groups, key=lambda group: (-len(group.pieces), group.pieces[0].id, group.kind))


def link(held: dict[int, dict[int, float]]) -> list[set[int]]:
    """Clusters of pieces. `held[a][b]` is the share of a that b holds, where that is most of it.

    The surest pairs are joined first. Two clusters join only if more than half of the pairs between
    them are the same music, so that overlapping selections make no chain.
    """
    same = {a: {b for b in held[a] if a in held.get(b, ())} for a in held}
    pairs = [(a, b) for a in held for b in held[a] if b in same[a]]
    cluster = {one: {one} for one in held}
    for a, b in sorted(pairs, key=lambda p: -held[p[0]][p[1]] - held[p[1]][p[0]]):
        ours, theirs = cluster[a], cluster[b]
        if ours is not theirs and 2 * sum(len(same[one] & theirs) for one in ours) > len(
            ours
        ) * len(theirs):
            ours |= theirs
            cluster |= dict.fromkeys(theirs, ours)
    return [members for one, members in cluster.items() if one == min(members)]


@dataclass
class _Survey:
    store: Store
    searcher: Searcher
    pieces: dict[int, Piece]
    copies: dict[int, list[int]]
    progress: Progress

    def coverage(self) -> dict[int, dict[int, float]]:
        """For each piece with candidates, those that hold most of it, and what share."""
        ids = [one for one in self.copies if self.pieces[one].note_count >= LEAST_NOTES]
        first = {copy: one for one in ids for copy in self.copies[one]}
        candidates: dict[int, set[int]] = defaultdict(set)
        for one, found in self.each(self.candidates, ids, 0.0, 0.6).items():
            for other in sorted({first[hit] for hit in found if hit in first}):
                candidates[one].add(other)
                candidates[other].add(one)
        return self.each(lambda one: self.confirm(one, candidates[one]), list(candidates), 0.6, 1.0)

    def each(
        self, work: Callable[[int], R], ids: list[int], start: float, end: float
    ) -> dict[int, R]:
        """The work is that part of the whole which lies between `start` and `end`."""
        results: list[R] = []
        while len(results) < len(ids):
            results += run_all(work, ids[len(results) : len(results) + _CHUNK])
            if self.progress:
                done = start + (end - start) * len(results) / len(ids)
                self.progress(done, 1.0, self.pieces[ids[len(results) - 1]].path)
        return dict(zip(ids, results, strict=True))

    def candidates(self, one: int) -> set[int]:
        """Chance hits come in any key, so two excerpts must agree on the shift."""
        votes, top = Counter[tuple[int, int]](), _QUERY.top
        for excerpt in self.excerpts(one, FIRST_EXCERPTS):
            while True:
                found = self.find(excerpt, top, without=self.copies[one])
                sure = [key for key, alike in found.items() if alike >= NEARLY_EQUAL]
                if len(sure) < top or top >= 64:
                    break
                top *= 4  # a favourite has many performances
            votes.update([*found, *sure])
        return {other for (other, _), count in votes.items() if count >= 2}

    def confirm(self, one: int, others: set[int]) -> dict[int, float]:
        excerpts, votes = self.excerpts(one, ALL_EXCERPTS), Counter[tuple[int, int]]()
        counts, needed = dict.fromkeys(sorted(others), 0), MOST * len(excerpts)
        for done, excerpt in enumerate(excerpts):
            among = [other for other, n in counts.items() if n + len(excerpts) - done >= needed]
            if not among:
                break
            for other, shift in self.find(excerpt, len(among), among=among):
                votes[other, shift] += 1
                counts[other] = max(counts[other], votes[other, shift])
        return {other: n / len(excerpts) for other, n in counts.items() if n and n >= needed}

    def excerpts(self, one: int, count: int) -> list[Notes]:
        """Evenly spread. A short piece has fewer, as they would be nearly the same."""
        try:
            with self.store.read() as snapshot:
                notes = snapshot.notes(one)
        except PieceNotFoundError:  # another process has removed it
            return []
        spare = max(0, len(notes) - EXCERPT_NOTES)
        count = min(count, 1 + 2 * spare // EXCERPT_NOTES)
        starts = [spare * (2 * k + 1) // (2 * count) for k in range(count)]
        return [notes[start : start + EXCERPT_NOTES] for start in starts]

    def find(self, excerpt: Notes, top: int, **scope: Any) -> dict[tuple[int, int], float]:
        """The likeness of each hit that counts, by its id and shift."""
        query = dataclasses.replace(_QUERY, top=top)
        hits = self.searcher.search(query, excerpt, quick=True, **scope)
        return {
            (hit.id, hit.shift): alike
            for hit in hits
            if hit.confidence >= CONVINCING and (alike := likeness(hit, len(excerpt))) >= ALIKE
        }


def likeness(hit: Hit, length: int) -> float:
    """The share of notes that are matched, of the query and of the stretch that the hit spans."""
    places = [place for _, place in hit.matches]
    return 2 * len(places) / (length + max(places) - min(places) + 1) if places else 0.0
