"""The scores of Suyoto and Uitdenbogerd, as plain functions on two sequences.

Each takes a query and an answer: pitch classes, MIDI pitches, or `Notes`. Each gives the score that
the ranker of its name gives. The query is tried in all 12 keys, unless `transpose` is false.

>>> lcs([0, 4, 7], [2, 5, 6, 9])
3
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from pcsearch import limits
from pcsearch.errors import QueryError
from pcsearch.notes import Notes, notes_to_pitch_classes

__all__ = ["lcs", "sd", "si", "sk", "sy"]

Music = Sequence[int] | np.ndarray | Notes


def lcs(query: Music, answer: Music, *, transpose: bool = True) -> int:
    """S: the length of the longest common subsequence."""
    return round(_score("lcs", query, answer, transpose))


def si(query: Music, answer: Music, *, transpose: bool = True) -> float:
    """S / |answer|."""
    return _score("si", query, answer, transpose)


def sk(query: Music, answer: Music, *, transpose: bool = True) -> float:
    """S / (|answer| ln |answer|)."""
    return _score("sk", query, answer, transpose)


def sy(query: Music, answer: Music, *, y: float = 2.0, transpose: bool = True) -> float:
    """S / (ln |answer|)^y."""
    return _score("sy", query, answer, transpose, y)


def sd(
    query: Music,
    answer: Music,
    *,
    d: float | Fraction = 1.1,
    y: float = 0.0,
    transpose: bool = True,
) -> float:
    """The greatest S in windows of ceil(2 d |query|) + 1 notes, over (ln |answer|)^y."""
    if not 0 < d < math.inf:
        raise QueryError(f"d must be a number above 0, not {d}.")
    # Through its digits, so that 1.1 is eleven tenths, and not the nearest binary fraction.
    return _score("sd", query, answer, transpose, y, Fraction(str(d)))


def _score(
    rank: str,
    query: Music,
    answer: Music,
    transpose: bool,
    y: float = 0.0,
    d: Fraction | None = None,
) -> float:
    from pcsearch.search.published.subsequences import Scanner, divisors

    if not math.isfinite(y):
        raise QueryError(f"y must be a number, not {y}.")
    ours, theirs = _string(query, limits.QUERY_NOTES), _string(answer, limits.PIECE_NOTES)
    if not len(ours) or not len(theirs):
        return 0.0
    scanner = Scanner(ours.astype(np.int64), 12 if transpose else 1, d)
    address, length = np.array([[theirs.ctypes.data], [len(theirs)]], np.int64)
    found = scanner.scan(address, length, np.zeros(1, np.int64))
    return float(found[0].max() / divisors(rank, y, length)[0])


def _string(music: Music, limit: int) -> np.ndarray:
    try:
        pitches = notes_to_pitch_classes(music) if isinstance(music, Notes) else np.asarray(music)
        whole = pitches.ndim == 1 and not (pitches.size and (pitches % 1).any())
    except (TypeError, ValueError):
        whole = False
    if not whole:
        raise QueryError("Give pitch classes or MIDI pitches as whole numbers, or give Notes.")
    if len(pitches) > limit:
        raise QueryError(f"The sequence can have {limit:,} notes, not {len(pitches):,}.")
    return (pitches % 12).astype(np.uint8)
