"""The library's face."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pcsearch import ingest
from pcsearch.cluster import Scheduler, reading_on
from pcsearch.errors import PcsearchError, ReadError
from pcsearch.ingest import Report
from pcsearch.ingest.transfer.merging import merge
from pcsearch.notes import Notes
from pcsearch.patterns.occurrences import Occurrences
from pcsearch.patterns.records import PatternOccurrence, Tally, Theme
from pcsearch.patterns.syntax import PatternQuery, local_music, parse_pattern
from pcsearch.query import Query
from pcsearch.results import Piece, Results
from pcsearch.runtime.aliases import PathLike, Progress
from pcsearch.runtime.threads import Cancel
from pcsearch.search import finder
from pcsearch.search.browsing import Page
from pcsearch.search.searcher import Searcher
from pcsearch.store import Binned, Store, upkeep
from pcsearch.store.environment import DATA
from pcsearch.works import tagging
from pcsearch.works.alignment import Alignment, align
from pcsearch.works.duplicates import Group, duplicates
from pcsearch.works.identify import Identified, identify, options_only
from pcsearch.works.misnamed import misnamed
from pcsearch.works.sources import Source, load
from pcsearch.works.tapes.accepting import SURE, Review, accept
from pcsearch.works.tapes.tracks import Tracklist

_PAGE = 1000  # pieces read in one transaction


class Index:
    """A store of pieces that can be searched. Each call sees the store as it is then.

    Threads may share an index, and it may be passed to another process, forked or spawned.
    With `create`, the store is made if there is none.
    """

    def __init__(self, path: PathLike, *, create: bool = False) -> None:
        self.store = Store(path, create=create)
        self._searcher = Searcher(self.store)

    @property
    def path(self) -> Path:
        """The store's folder."""
        return self.store.path

    def close(self) -> None:
        """Let go of the store. Calls under way run to their end."""
        self.store.close()
        self._searcher = Searcher(self.store)

    def __enter__(self) -> Index:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[type[Index], tuple[Path]]:
        return type(self), (self.path,)

    def __repr__(self) -> str:
        return f"Index({str(self.path)!r})"

    def __len__(self) -> int:
        with self.store.read() as snapshot:
            return snapshot.state["pieces"]

    def __bool__(self) -> bool:
        return True

    def search(
        self, query: str | Query = "", *, notes: Notes | None = None, cancel: Cancel = None
    ) -> Results:
        """The best hits for a query, in the language of docs/queries.md.

        `notes` is the music, in place of any `file:`. `cancel` is polled between kernels, and
        ends the search with `CancelledError` when it returns true.
        """
        return self._searcher.search(query, notes, cancel).drawn_from(self.notes)

    def find(self, query: str, *, cancel: Cancel = None) -> Occurrences:
        """An iterator of every occurrence of a pattern, as docs/patterns.md defines them. It also
        counts, tabulates and plots them."""
        wanted, searcher = parse_pattern(query, local_music(self.notes)), self._searcher
        finder.check_filters(searcher, wanted)
        return Occurrences(
            self,
            wanted.reading,
            lambda: finder.occurrences(searcher, wanted, cancel),
            lambda chance: finder.tallies(searcher, wanted, chance, cancel),
        )

    def find_page(
        self, wanted: PatternQuery, first: int, skip: int, limit: int, cancel: Cancel = None
    ) -> list[PatternOccurrence]:
        """For servers: `limit` occurrences from the piece `first` on, less its first `skip`."""
        return finder.page(self._searcher, wanted, first, skip, limit, cancel)

    def count_page(
        self, wanted: PatternQuery, chance: bool, first: int, limit: int, cancel: Cancel = None
    ) -> list[Tally]:
        """For servers: the counts of `limit` pieces, from the piece `first` on."""
        return finder.tallies(self._searcher, wanted, chance, cancel, first, limit)

    def themes(self, piece_id: int, count: int = 5) -> list[Theme]:
        """The tunes that a piece repeats, the most telling first. Each has a `query`."""
        from pcsearch.patterns.themes import notes_to_themes

        return notes_to_themes(self.notes(piece_id), count)

    def search_many(self, queries: Iterable[str | Query]) -> list[Results]:
        """The results of each query, in order."""
        return [self.search(q) for q in ([queries] if isinstance(queries, str) else queries)]

    def identify(
        self, paths: PathLike | Iterable[PathLike], *, query: str = ""
    ) -> Iterator[tuple[str, Identified | ReadError]]:
        """Search with each file in or below `paths`. A file is never its own hit.

        `query` holds options and filters for every search, such as `top=3 kind:score`.
        """
        return identify(self.store, self._searcher, paths, query)

    def tracklist(
        self, tape: Source, *, query: str = "", progress: Progress = None, cancel: Cancel = None
    ) -> Tracklist:
        """What is played when in a file, a piece or `Notes`. `query` filters the pieces."""
        from pcsearch.works.tapes.tracklist import tracklist

        options = options_only(query)
        return tracklist(
            self._searcher, load(self.store, tape, progress), options, progress, cancel
        )

    def tracklists(
        self, paths: PathLike | Iterable[PathLike], *, query: str = "", progress: Progress = None
    ) -> list[Tracklist]:
        """Those of the stored pieces in or below `paths`. None of these gives another its name."""
        from pcsearch.works.tapes.tracklist import tracklists

        paths = [paths] if isinstance(paths, str | os.PathLike) else paths
        return tracklists(self.store, self._searcher, paths, options_only(query), progress)

    def accept(
        self, tapes: Iterable[Tracklist], *, confidence: float = SURE, review: Review | None = None
    ) -> list[Piece]:
        """Keep the sure names as fields of the tapes' pieces, in one change, and return those.

        `review(tracklist, track)` is asked about all other music, and returns a track to keep, or
        None. A piece whose title or tracks were set before is left alone.
        """
        return accept(self.store, tapes, confidence, review)

    def tag(
        self,
        *paths: PathLike,
        to: PathLike | None = None,
        in_place: bool = False,
        dry_run: bool = False,
    ) -> list[tagging.Tagging]:
        """Write edited fields into the tags of the recordings in or below `paths`: of copies in
        the folder `to`, or `in_place`, which `undo` reverses."""
        if in_place == (to is not None):
            raise PcsearchError("Give to= a folder for copies, or in_place=True, but not both.")
        folder = None if to is None else Path(to).expanduser().absolute()
        return tagging.tag(self.store, paths, folder, dry_run)

    def misnamed(self, progress: Progress = None) -> list[tuple[Piece, Piece]]:
        """Each piece whose name disagrees with the likeliest of its `duplicates`, and that one."""
        return misnamed(self.store, self.duplicates(progress))

    def align(self, a: Source, b: Source, *, progress: Progress = None) -> Alignment:
        """The map between the times and bars of two pieces: each an id, a file or `Notes`."""
        return align(load(self.store, a, progress).notes, load(self.store, b, progress).notes)

    def duplicates(self, progress: Progress = None) -> list[Group]:
        """The groups of pieces that hold the same music, the largest first."""
        return duplicates(self.store, self._searcher, progress)

    def warm_up(self) -> None:
        """Load or compile the kernels and map the store, so that the next search is quick."""
        self._searcher.warm_up()

    def pieces(self, after: int = 0, limit: int | None = None) -> Iterator[Piece]:
        """At most `limit` pieces, in order of id, from the first id above `after`."""
        while limit is None or limit > 0:
            with self.store.read() as snapshot:
                page = snapshot.pieces(after, min(_PAGE, limit or _PAGE))
            yield from page
            if len(page) < _PAGE:
                return
            after, limit = page[-1].id, limit and limit - _PAGE

    def browse(
        self,
        query: str = "",
        *,
        having: Mapping[str, str] | None = None,
        sort: str = "title",
        start: int = 0,
        limit: int = 50,
    ) -> Page:
        """A stretch of the sorted list of the pieces that pass the filters in `query`.

        `having` maps fields to exact values. `sort` is a field, `id`, `path` or `seconds`, with a
        minus before it to go backwards.
        """
        return self._searcher.browse(query, having or {}, sort, start, limit)

    def piece(self, piece_id: int) -> Piece:
        """One piece's path, metadata and source."""
        with self.store.read() as snapshot:
            return snapshot.piece(piece_id)

    def notes(self, piece_id: int) -> Notes:
        """A piece's notes, with times in seconds."""
        with self.store.read() as snapshot:
            return snapshot.notes(piece_id)

    def pitch_classes(self, piece_id: int) -> np.ndarray:
        """A piece's string: uint8, with C as 0, and each chord from its lowest note up."""
        with self.store.read() as snapshot:
            return snapshot.string(piece_id)

    def info(self) -> dict[str, Any]:
        """The store's `pieces`, `notes`, `seconds`, `format`, `bytes` and followed `folders`.

        Its `revision` is another after every change.
        """
        with self.store.read() as snapshot:
            return {
                "pieces": snapshot.state["pieces"],
                "notes": snapshot.state["notes"],
                "seconds": snapshot.state["milliseconds"] / 1000,
                "format": snapshot.format,
                "revision": snapshot.state["revision"],
                "bytes": (self.path / DATA).stat().st_size,
                "folders": sorted(snapshot.setting("folders", {})),
            }

    def fields(self) -> list[str]:
        """The fields that filters can name."""
        with self.store.read() as snapshot:
            return self._searcher.listing(snapshot).fields.names()

    def field_values(self, field: str, prefix: str = "") -> list[str]:
        """A field's values in which some word starts with `prefix`, commonest first."""
        with self.store.read() as snapshot:
            return self._searcher.listing(snapshot).fields.values(field, prefix)

    def field_counts(self, field: str) -> list[tuple[str, int]]:
        """Each value of a field, sorted, with the number of pieces that have it."""
        with self.store.read() as snapshot:
            return list(self._searcher.listing(snapshot).orders.counts(field))

    def add(
        self,
        *paths: PathLike,
        catalogue: PathLike | None = None,
        transcriptions: PathLike | None = None,
        pattern: str | None = None,
        progress: Progress = None,
        scheduler: Scheduler = None,
    ) -> Report:
        """Add files, folders and JSON Lines exports. A file that fails does not stop the others.

        `catalogue` is a CSV file of metadata. `transcriptions` is a folder of MIDI files, which
        stand in for transcribing the recordings of the same names. A `pattern`, such as
        `{composer}/{title}`, takes fields from the paths. `progress(done, total, path)`
        is called on the caller's thread. If it raises, what has been read is kept. With the
        address of a Dask `scheduler`, or a Dask client, its workers read the files.
        """
        with reading_on(scheduler) as remote:
            return ingest.add(
                self.store,
                paths,
                catalogue=catalogue,
                transcriptions=transcriptions,
                pattern=pattern,
                progress=progress,
                remote=remote,
            )

    def add_notes(
        self, notes: Notes, *, title: str, metadata: Mapping[str, Any] | None = None
    ) -> Piece:
        """Add notes held in memory as a new piece, which has no path."""
        return ingest.add_notes(self.store, notes, title=title, metadata=metadata)

    def sync(
        self,
        *,
        moved: Mapping[Any, PathLike] | None = None,
        refresh: bool = False,
        dry_run: bool = False,
        progress: Progress = None,
        scheduler: Scheduler = None,
    ) -> Report:
        """Follow what was added: new, changed, moved and deleted files.

        `moved` maps old folders to new. Pieces whose drive cannot be reached are kept.
        `refresh` listens again to the recordings that older listeners heard. A `dry_run` changes
        nothing, and lists what would happen in the report's `planned`.
        """
        with reading_on(scheduler) as remote:
            return ingest.sync(
                self.store,
                moved=moved,
                refresh=refresh,
                dry_run=dry_run,
                progress=progress,
                remote=remote,
            )

    def merge(self, *stores: PathLike, progress: Progress = None) -> Report:
        """Copy in the pieces and followed folders of other stores, which are left as they are.

        No file is read or transcribed, and merging again changes nothing.
        """
        with contextlib.ExitStack() as stack:
            others = [stack.enter_context(contextlib.closing(Store(path))) for path in stores]
            return merge(self.store, others, progress)

    def remove(self, *ids_or_paths: int | PathLike) -> list[Piece]:
        """Remove pieces by id, file or folder: all of them, or none if one is not found.

        They go to the bin, and do not come back on `sync`. The files themselves are left alone.
        """
        return ingest.remove(self.store, ids_or_paths)

    def edit(self, piece_id: int, fields: Mapping[str, Any]) -> Piece:
        """Set fields of a piece, or with None remove them. No file or catalogue overrides this."""
        return ingest.edit(self.store, {piece_id: fields})[0]

    def undo(self) -> Report:
        """Reverse the last change to the pieces or their fields. Each call goes further back."""
        tags = tagging.tagged(self.store)
        report = ingest.undo(self.store)
        tagging.put_tags_back(self.store, tags, report)
        return report

    def bin(self) -> list[Binned]:
        """The pieces that were removed or replaced, oldest first."""
        return ingest.binned(self.store)

    def empty_bin(self) -> int:
        """Delete for good what the bin holds, and return its count. Nothing can then be undone."""
        return ingest.empty_bin(self.store)

    def restore(self, backup: PathLike, progress: Progress = None) -> upkeep.Restored:
        """Make the store hold what a backup holds. Other programs may have it open."""
        return upkeep.restore(self.path, backup, progress=progress)
