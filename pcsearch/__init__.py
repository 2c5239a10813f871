"""A search engine for music. docs/library.md is the manual of these names.

Each is imported when it is first used, so that importing the package costs nothing.
"""

from pcsearch.errors import (
    CancelledError,
    ClusterError,
    PcsearchError,
    PieceNotFoundError,
    QueryError,
    ReadError,
    StoreDamagedError,
    StoreError,
    StoreFullError,
    StoreNotFoundError,
    StoreReadOnlyError,
    StoreVersionError,
)

TYPE_CHECKING = False  # `typing` takes long enough to load for a Ctrl-C to land in it
if TYPE_CHECKING:
    from pcsearch.index import Index
    from pcsearch.ingest import Report
    from pcsearch.notes import Notes
    from pcsearch.patterns.occurrences import Occurrences
    from pcsearch.patterns.records import PatternOccurrence, Theme
    from pcsearch.remote.client import connect
    from pcsearch.results import Hit, Occurrence, Piece, Provenance, Results
    from pcsearch.shards import Shards
    from pcsearch.works.alignment import Alignment
    from pcsearch.works.duplicates import Group
    from pcsearch.works.tapes.tracks import Track, Tracklist

__all__ = [
    "Alignment",
    "CancelledError",
    "ClusterError",
    "Group",
    "Hit",
    "Index",
    "Notes",
    "Occurrence",
    "Occurrences",
    "PatternOccurrence",
    "PcsearchError",
    "Piece",
    "PieceNotFoundError",
    "Provenance",
    "QueryError",
    "ReadError",
    "Report",
    "Results",
    "Shards",
    "StoreDamagedError",
    "StoreError",
    "StoreFullError",
    "StoreNotFoundError",
    "StoreReadOnlyError",
    "StoreVersionError",
    "Theme",
    "Track",
    "Tracklist",
    "connect",
]

_MODULES = {
    "Alignment": "works.alignment",
    "Group": "works.duplicates",
    "Hit": "results",
    "Index": "index",
    "Notes": "notes",
    "Occurrence": "results",
    "Occurrences": "patterns.occurrences",
    "PatternOccurrence": "patterns.records",
    "Piece": "results",
    "Provenance": "results",
    "Report": "ingest",
    "Results": "results",
    "Shards": "shards",
    "Track": "works.tapes.tracks",
    "Tracklist": "works.tapes.tracks",
    "Theme": "patterns.records",
    "connect": "remote.client",
}

if not TYPE_CHECKING:  # so that a type checker still reports a mistyped name

    def __getattr__(name: str) -> object:
        import importlib

        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
