"""Which piece a task means by a name.

A name is the end of a path, in whole folders, with or without the suffix: `folk/a.krn`, `a.krn` or
`a`. It stands for every tune of that file. `id:42` is one piece.
"""

from __future__ import annotations

import dataclasses
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import unquote

from pcsearch.errors import ReadError
from pcsearch.evaluation.tasks import Case
from pcsearch.results import Piece


class Names:
    """Gives each piece one name: the task's first for it, or else a unique end of its path."""

    def __init__(self, pieces: Iterable[Piece], cases: Iterable[Case]) -> None:
        self._path = {piece.id: _plain(piece.path) or f"id:{piece.id}" for piece in pieces}
        self._ending: dict[str, set[str]] = defaultdict(set)
        for path in self._path.values():
            for ending in _endings(path):
                self._ending[ending].add(path)
        self._stem: dict[str, set[str]] = defaultdict(set)
        for ending, paths in self._ending.items():
            self._stem[posixpath.splitext(ending)[0]] |= paths
        singles = {f"id:{piece_id}": piece_id for piece_id in self._path}
        self._chosen: dict[str | int, str] = {}
        self._spelling: dict[str, str] = {}
        for name in dict.fromkeys(n for case in cases for n in (*case.relevant, *case.ignore)):
            if (meant := singles.get(name) or self._file(name)) is not None:
                self._spelling[name] = self._chosen.setdefault(meant, name)

    def _file(self, name: str) -> str | None:
        for spelling in (_plain(name), _plain(unquote(name))):
            paths = sorted(self._ending.get(spelling) or self._stem.get(spelling) or ())
            if len(paths) > 1:
                raise ReadError(f"{name} may be {paths[0]} or {paths[1]}. Give more of its path.")
            if paths:
                return paths[0]
        return None

    def __contains__(self, name: str) -> bool:
        """Whether a name in the task is that of a piece."""
        return name in self._spelling

    def of(self, piece_id: int) -> str:
        path = self._path.get(piece_id, f"id:{piece_id}")
        if name := self._chosen.get(piece_id) or self._chosen.get(path):
            return name
        return next((end for end in _endings(path)[1:] if len(self._ending[end]) == 1), path)

    def respelt(self, case: Case) -> Case:
        """The case with one spelling for each piece."""
        relevant, ignore = (
            tuple(dict.fromkeys(self._spelling.get(name, name) for name in names))
            for names in (case.relevant, case.ignore)
        )
        return dataclasses.replace(case, relevant=relevant, ignore=ignore)


def _plain(path: str) -> str:
    """The same on every system: macOS may decompose accents, and Windows writes backslashes."""
    return unicodedata.normalize("NFC", path).replace("\\", "/").removeprefix("./")


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[-count:]) for count in range(1, len(parts) + 1)]
