"""How well each piece fits the words of a query."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pcsearch.query.nicknames import other_wordings
from pcsearch.query.terms import Term, split_left_out, words_to_terms
from pcsearch.results import CONVINCING, Hit, Piece, Results
from pcsearch.search.words.vocabulary import Vocabulary
from pcsearch.store import Snapshot, word_index

#: A piece has a term from this quality on: a slip in a short word does, even in a folder's name.
_HAS = 0.35
#: The confidence of a piece that lacks a word is its share of the words times this.
_PARTLY = 0.45
#: Pieces under this confidence are no hits: they have under a third of the words.
_LEAST = _PARTLY / 3
#: Beside pieces that fit, others are shown from this confidence on.
_NEARLY = _PARTLY * 0.7
#: The confidence of a piece that has half of the words.
HALF = _PARTLY * 0.499
#: Of two pieces that fit alike, the one with the shorter title is the more likely meant.
_PER_CHARACTER = 1e-4
_WORDINGS = 8


@dataclass(frozen=True)
class Fits:
    """The pieces that have some of the words, in order of id.

    `confidence` is the share of the words that a piece has, by their weights and qualities. It is
    below `CONVINCING` if the piece lacks a word.
    """

    ids: np.ndarray
    confidence: np.ndarray
    score: np.ndarray


def fit_words(vocabulary: Vocabulary, text: str) -> Fits:
    words, left_out = split_left_out(text)
    qualities = functools.cache(vocabulary.qualities)
    confidence = _confidence(words_to_terms(words), qualities)
    for entry, rest, quality in itertools.islice(other_wordings(words), _WORDINGS):
        if (is_named := _confidence(words_to_terms(entry), qualities) >= CONVINCING).any():
            named = quality * _confidence(words_to_terms(entry + rest), qualities)
            np.maximum(confidence, named, out=confidence, where=is_named)
    for word in left_out:
        confidence *= qualities(Term(word, 1, ((word, 1), (f"{word}s", 1)))) == 0
    rows = np.flatnonzero(confidence >= _LEAST)
    kept = confidence[rows].astype(float).round(4)
    score = kept - _PER_CHARACTER * vocabulary.title_lengths[rows]
    return Fits(vocabulary.ids[rows], np.minimum(kept, 1), score)


def _confidence(terms: list[Term], qualities: Callable[[Term], np.ndarray]) -> np.ndarray:
    total = sum(term.weight for term in terms)
    share = functools.reduce(np.add, (qualities(t) * (t.weight / total) for t in terms))
    whole = functools.reduce(np.logical_and, (qualities(t) >= _HAS for t in terms if t.needed))
    return np.where(whole, share, _PARTLY * share)


def lacking(hit: Hit, text: str) -> list[str]:
    """The words that a hit does not have."""
    piece = Piece(0, hit.path, hit.metadata, {}, 0, 0.0)
    vocabulary = Vocabulary(word_index.derived([piece]))
    terms = words_to_terms(split_left_out(text)[0])
    return [t.text for t in terms if t.needed and vocabulary.qualities(t)[0] < _HAS]


def best_pieces(snapshot: Snapshot, fits: Fits, allowed: np.ndarray | None, top: int) -> Results:
    """The results of words with no music. `allowed` is the ids that the filters keep."""
    places = np.arange(len(fits.ids))
    if allowed is not None:
        places = np.flatnonzero(np.isin(fits.ids, allowed))
    count = int(np.count_nonzero(fits.confidence[places] >= CONVINCING))
    if len(places) > top:
        scores = fits.score[places]
        places = places[scores >= -np.partition(-scores, top - 1)[top - 1]]
    hits = []
    for place in places[np.argsort(-fits.score[places], kind="stable")[:top]]:
        piece = snapshot.piece(int(fits.ids[place]))
        hits.append(piece_to_hit(piece, float(fits.score[place]), float(fits.confidence[place])))
    return word_results(hits, count)


def word_results(hits: list[Hit], count: int) -> Results:
    """`count` pieces fit the words. If any does, the hits that lack much of them are dropped."""
    shown = tuple(hit for hit in hits if not count or hit.confidence >= _NEARLY)
    return Results(shown, "words", cut=False, ties=count, verdict="listing" if count else "none")


def piece_to_hit(piece: Piece, score: float = 0.0, confidence: float = 1.0) -> Hit:
    """A hit that is a whole piece."""
    about = (piece.id, piece.path, piece.title)
    return Hit(*about, score, confidence, 0, piece.start, piece.seconds, metadata=piece.metadata)
