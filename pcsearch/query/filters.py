"""Filters applied to the pieces of a store."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pcsearch.errors import QueryError
from pcsearch.notes.words import shown
from pcsearch.query.matching import matcher, text_to_number, text_to_phrase
from pcsearch.query.notations import FORMS
from pcsearch.query.options import OPTIONS, did_you_mean
from pcsearch.query.people import name_test, text_to_names
from pcsearch.query.query import Filter, Query, Range
from pcsearch.results import Piece
from pcsearch.runtime.caching import cached
from pcsearch.text.folding import fold
from pcsearch.text.keys import PERSON_FIELDS, TITLE_FIELDS, cell_to_texts

#: Every piece has these, so even an empty store knows them.
_ALWAYS = ("id", "kind", "path", "title")
#: A piece that lacks one of these may still have the name in its title or path.
_OFTEN_IN_NAMES = ("composer", "artist")

#: For each form that a field's values have been put in, each value in that form.
_Folded = dict[Callable[[str], Any], dict[str, Any]]


class Fields:
    """The fields of some pieces, each indexed when first used. Build one for each store state.

    Folding text is the dear part, so what an `earlier` state's fields have folded is taken over.
    """

    def __init__(self, pieces: Sequence[Piece], earlier: Fields | None = None) -> None:
        self._pieces = pieces
        self._folded: dict[str, _Folded] = earlier._folded if earlier else {}
        self._indexed: dict[str, _Field] = {}

    def select(self, query: Query) -> np.ndarray:
        """A mask of the pieces, in their order, that pass all of the query's filters."""
        mask = np.ones(len(self._pieces), bool)
        for wanted in query.filters:
            key = _key(wanted.field)
            if key not in self._spellings and key not in _OFTEN_IN_NAMES:
                raise QueryError(self._unknown(wanted), query.text, wanted.start, wanted.end)
            fits = self._field(key).mask(wanted.values)
            if key in _OFTEN_IN_NAMES:
                names = tuple(v for v in wanted.values if isinstance(v, str) and v.strip("* "))
                fits = fits | self._field(key, stand_in=True).mask(names)
            mask &= fits != wanted.negated
        return mask

    def names(self) -> list[str]:
        """The fields that can be filtered on, sorted."""
        return sorted(min(spellings) for spellings in self._spellings.values())

    def values(self, field: str, prefix: str = "") -> list[str]:
        """A field's values in which some word starts with `prefix`, commonest first."""
        return self._field(field).complete(prefix) if _key(field) in self._spellings else []

    @cached
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for name in sorted(set(_ALWAYS).union(*(piece.metadata for piece in self._pieces))):
            spellings.setdefault(_key(name), []).append(name)
        return spellings

    def _field(self, name: str, *, stand_in: bool = False) -> _Field:
        """With `stand_in`, the title and path of each piece that lacks the field."""
        key = _key(name)
        label = f"{key} " if stand_in else key
        if label not in self._indexed:
            cells: list[Any]
            if stand_in:
                has = set(self._field(key).owners.tolist())
                cells = [None if k in has else _names(p) for k, p in enumerate(self._pieces)]
            elif key in ("id", "path"):
                cells = [getattr(piece, key) for piece in self._pieces]
            else:
                keys = TITLE_FIELDS if key == "title" else (key,)
                names = [name for it in keys for name in self._spellings.get(it, ())]
                cells = [[piece.metadata.get(name) for name in names] for piece in self._pieces]
            self._indexed[label] = _Field(cells, self._folded.setdefault(label, {}), key)
        return self._indexed[label]

    def _unknown(self, wanted: Filter) -> str:
        name = wanted.field.lower()
        names = [shown(known)[1:-1] for known in self.names()]
        if name in OPTIONS:
            advice = f" For the option, write {name}={OPTIONS[name].values[0]}."
        else:
            listed = ", ".join(names[:20]) + (" and others" if names[20:] else "")
            advice = (
                did_you_mean(name, [*names, *FORMS, *_OFTEN_IN_NAMES], "{}:")
                or f" The fields are {listed}."
            )
        return f"No piece has the field {shown(wanted.field)}.{advice}"


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", fold(name).strip())


def _names(piece: Piece) -> str:
    title = str(piece.metadata.get("title", ""))
    return piece.path if title in piece.path else f"{title}, {piece.path}"


class _Field:
    """One field's distinct values. Piece `owners[i]` has the value `distinct[codes[i]]`."""

    def __init__(self, cells: list[Any], folded: _Folded, key: str) -> None:
        seen: dict[str, int] = {}
        pairs = [
            (owner, seen.setdefault(text, len(seen)))
            for owner, cell in enumerate(cells)
            for text in cell_to_texts(cell)
        ]
        self.owners, self.codes = np.array(pairs, np.intp).reshape(-1, 2).T
        self.distinct, self.count, self.key = list(seen), len(cells), key
        self.forms: dict[Callable[[str], Any], list[Any]] = {}
        self.folded = folded
        self.mask = functools.lru_cache(maxsize=64)(self._mask)

    def _in_form(self, form: Callable[[str], Any]) -> list[Any]:
        if form not in self.forms:
            known = self.folded.get(form, {})
            fresh = {text: known[text] if text in known else form(text) for text in self.distinct}
            self.folded[form], self.forms[form] = fresh, list(fresh.values())
        return self.forms[form]

    def _mask(self, values: tuple[str | Range, ...]) -> np.ndarray:
        fits = np.zeros(len(self.distinct), bool)
        for value in set(values):
            if isinstance(value, Range):
                numbers = np.array(self._in_form(text_to_number), float)
                fits |= (numbers >= value.least) & (numbers <= value.greatest)
            else:
                tests = [matcher(value, self.key == "path")]
                if self.key in PERSON_FIELDS and not re.search(r"[*?]", value):
                    tests.append((text_to_names, name_test(value)))
                for form, test in tests:
                    fits |= np.fromiter(map(bool, map(test, self._in_form(form))), bool, len(fits))
        mask = np.zeros(self.count, bool)
        mask[self.owners[fits[self.codes]]] = True
        return mask

    @cached
    def _commonest(self) -> list[int]:
        counts = np.bincount(self.codes).tolist()
        return sorted(range(len(counts)), key=lambda code: (-counts[code], self.distinct[code]))

    def complete(self, prefix: str) -> list[str]:
        start, words = text_to_phrase(prefix).rstrip(), self._in_form(text_to_phrase)
        return [self.distinct[code] for code in self._commonest if start in words[code]]
