"""A store's pieces and a field's values, sorted as a person would sort them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pcsearch.errors import QueryError
from pcsearch.query import Query, parse
from pcsearch.results import Piece
from pcsearch.text.folding import fold
from pcsearch.text.keys import cell_to_texts

_NUMBER = re.compile(r"[0-9]+")
_OPENING_MARKS = re.compile(r"^[\W_]+")


@dataclass(frozen=True)
class Page:
    """Some `pieces` of a sorted list that holds `total`."""

    total: int
    pieces: tuple[Piece, ...]


def sort_key(text: str) -> str:
    """No. 2 comes before No. 10. Case, accents and an opening quote do not count."""
    return _NUMBER.sub(lambda number: number[0].zfill(12), _OPENING_MARKS.sub("", fold(text)))


def sorted_counts(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda item: (sort_key(item[0]), item[0]))


def filters_only(text: str) -> Query:
    query = parse(text)
    if query.words or any(it is not None for it in (query.pattern, query.file, query.like)):
        raise QueryError("A list takes only filters, such as composer:bach. Search for the rest.")
    return query


class Orders:
    """Orders of some pieces, each worked out on first use. The keys of `earlier` are taken over."""

    def __init__(self, pieces: Sequence[Piece], earlier: Orders | None = None) -> None:
        self._pieces = pieces
        self._keys: dict[str, str] = earlier._keys if earlier else {}
        self._orders: dict[str, np.ndarray] = {}
        self._owners: dict[str, dict[str, list[int]]] = {}
        self._counts: dict[str, list[tuple[str, int]]] = {}

    def order(self, sort: str) -> np.ndarray:
        """The pieces' places, by a field, `id`, `path` or `seconds`; backwards after a minus.

        Pieces that lack the field come last, and ties are in order of title.
        """
        if sort in self._orders:
            return self._orders[sort]
        field, places = sort.removeprefix("-"), range(len(self._pieces))
        keys = [self._key(piece, field) for piece in self._pieces]
        if field != "title" and not any(key is not None for key in keys):
            return self.order("title")
        tied = places if field == "title" else self.order("title").tolist()
        known = [place for place in tied if keys[place] is not None]
        known.sort(key=keys.__getitem__, reverse=sort != field)  # type: ignore[arg-type]
        order = np.array(known + [place for place in tied if keys[place] is None], np.intp)
        return self._orders.setdefault(sort, order)

    def having(self, values: Mapping[str, str]) -> np.ndarray:
        """A mask of the pieces whose fields have exactly these values."""
        mask = np.ones(len(self._pieces), bool)
        for field, value in values.items():
            mask &= np.bincount(self._owners_of(field).get(value, []), minlength=len(mask)) > 0
        return mask

    def counts(self, field: str) -> list[tuple[str, int]]:
        if field not in self._counts and (owners := self._owners_of(field)):
            self._counts[field] = sorted_counts({v: len(p) for v, p in owners.items()})
        return self._counts.get(field, [])

    def _owners_of(self, field: str) -> dict[str, list[int]]:
        if field not in self._owners:
            owners: dict[str, list[int]] = {}
            for place, piece in enumerate(self._pieces):
                for value in set(cell_to_texts(piece.metadata.get(field))):
                    owners.setdefault(value, []).append(place)
            if owners:  # a name that no piece has takes up no memory
                self._owners[field] = owners
        return self._owners.get(field, {})

    def _key(self, piece: Piece, field: str) -> str | float | None:
        if field in ("id", "seconds"):
            return piece.id if field == "id" else piece.seconds - piece.start
        for text in cell_to_texts(piece.path if field == "path" else piece.metadata.get(field)):
            if text not in self._keys:
                self._keys[text] = sort_key(text)
            return self._keys[text]
        return None
