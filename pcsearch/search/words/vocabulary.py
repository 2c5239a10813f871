"""The words of one state of a store: which pieces have a term, and how nearly."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from pcsearch.query.terms import Term
from pcsearch.store.word_index import BLOCK_IDS, EMPTY, LENGTH_SHIFT, Block, letter_sets
from pcsearch.text.folding import SOUND_LETTERS, words_to_sounds
from pcsearch.text.keys import encode

#: Qualities of a word that goes on by up to two letters, as a plural does, or by more.
_ENDING, _BEGINNING = 0.92, 0.7
#: Qualities of another transliteration, of one slip and of two.
_SPELLING = (0.92, 0.7, 0.55)
#: A short word is a slip away from many others, so it must begin alike, and alone it does not
#: convince.
_SHORT_SLIP = 0.45
_LEAST_BEGINNING = 3


class Vocabulary:
    """The blocks of a word index, end to end. An *entry* is one key of one block, and a *row* is
    one slot of one block, whether or not a piece has that id."""

    def __init__(self, numbered: Iterable[tuple[int, Block]]) -> None:
        blocks = dict(numbered) or {0: EMPTY}

        def joined(name: str) -> np.ndarray:
            return np.concatenate([block[name] for block in blocks.values()])

        self._keys, self._weights = joined("keys"), joined("weights")
        self._bounds = np.concatenate([[0], np.cumsum(joined("counts"), dtype=np.int64)])
        self._firsts = np.cumsum([0, *(len(block["keys"]) for block in blocks.values())]).tolist()
        self._rows = np.concatenate(
            [b["slots"].astype(np.int32) + k * BLOCK_IDS for k, b in enumerate(blocks.values())]
        )
        #: Of each row.
        self.ids = np.add.outer(np.array(list(blocks)) * BLOCK_IDS, np.arange(BLOCK_IDS)).ravel()
        self.title_lengths = np.zeros(len(self.ids), np.uint8)
        for row, block in zip(
            self.title_lengths.reshape(-1, BLOCK_IDS), blocks.values(), strict=True
        ):
            row[: len(block["title_lengths"])] = block["title_lengths"]
        letters = joined("letters")
        lengths = (letters >> LENGTH_SHIFT).astype(np.uint8)
        self._by_length = np.argsort(lengths, kind="stable")
        self._letters = letters[self._by_length] & (1 << LENGTH_SHIFT) - 1
        self._length_starts = np.concatenate([[0], np.cumsum(np.bincount(lengths, minlength=32))])

    def qualities(self, term: Term) -> np.ndarray:
        """For each row, from 0 to 1: the best key's quality, times the weight of its place."""
        found = [self._exact(term)]
        if term.loose:
            found += [self._beginning(term.text), self._near(term.text)]
        entries, quality = map(np.concatenate, zip(*found, strict=True))
        starts, ends = self._bounds[entries], self._bounds[entries + 1]
        postings = _ranges(starts, ends)
        each = (
            np.repeat((quality / 100).astype(np.float32), ends - starts) * self._weights[postings]
        )
        best = np.zeros(len(self.ids), np.float32)
        np.maximum.at(best, self._rows[postings], each)
        return best

    def _places(self, keys: list[bytes]) -> np.ndarray:
        """Where each key would stand among the entries: a row for each block."""
        wanted = np.array(keys, self._keys.dtype)
        ends = zip(self._firsts, self._firsts[1:], strict=False)
        return np.array([a + self._keys[a:b].searchsorted(wanted) for a, b in ends])

    def _exact(self, term: Term) -> tuple[np.ndarray, np.ndarray]:
        keys = [encode(key) for key, _ in term.keys]
        places = self._places(keys)
        blocks, which = np.nonzero(places < np.array(self._firsts[1:])[:, None])
        entries = places[blocks, which]
        same = self._keys[entries] == np.array(keys)[which]
        return entries[same], np.array([quality for _, quality in term.keys])[which[same]]

    def _beginning(self, word: str) -> tuple[np.ndarray, np.ndarray]:
        key = encode(word)
        places = self._places([key, key + b"\xff" if len(word) >= _LEAST_BEGINNING else key])
        entries = _ranges(places[:, 0], places[:, 1])
        is_ending = np.strings.str_len(self._keys[entries]) <= len(key) + (len(word) > 4) * 2
        return entries, np.where(is_ending, _ENDING, _BEGINNING)

    def _near(self, word: str) -> tuple[np.ndarray, np.ndarray]:
        """A slip is a letter added, dropped or changed, or two swapped."""
        from rapidfuzz.distance import OSA
        from rapidfuzz.process import cdist

        if len(word) < 4:
            return np.zeros(0, np.intp), np.zeros(0)
        key, slips = encode(word), 1 + (len(word) >= 9)
        length, letters = divmod(int(letter_sets([key])[0]), 1 << LENGTH_SHIFT)
        changes = slips if len(word) > 4 else 0  # among four letters, only a swap
        first, last = self._length_starts[[max(length - changes, 1), length + changes + 1]]
        places = np.flatnonzero(
            np.bitwise_count(self._letters[first:last] ^ letters) <= 2 * changes
        )
        theirs = self._letters[first + places]
        shared = np.bitwise_count(theirs & letters)
        close = shared + changes >= np.maximum(np.bitwise_count(theirs), letters.bit_count())
        entries = self._by_length[first + places[close]]
        sound, *sounds = words_to_sounds([key, *self._keys[entries].tolist()])
        distance = cdist([sound], sounds, scorer=OSA.distance, score_cutoff=slips)[0]
        is_short = len(word) < SOUND_LETTERS + np.minimum(distance, 1)
        kept = (distance <= slips) & (
            ~is_short | np.strings.startswith(self._keys[entries], key[:1])
        )
        return entries[kept], np.where(
            is_short[kept], _SHORT_SLIP, np.take(_SPELLING, distance[kept])
        )


def _ranges(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The numbers of all the ranges, one after the other."""
    sizes = ends - starts
    return np.repeat(ends - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
