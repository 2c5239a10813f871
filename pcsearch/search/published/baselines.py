"""The baselines of Suyoto and Uitdenbogerd: `sbdg` and `sbdl`.

Both sides lose their quiet and high notes, and the lowest part of what is left is written as
directed intervals modulo 12. `sbdg` aligns the two strings globally. `sbdl` aligns the query's
first 100 symbols locally. The papers give no thresholds or weights, so those below are ours.
"""

from __future__ import annotations

import weakref

import numpy as np

from pcsearch.errors import CancelledError, QueryError
from pcsearch.kernels import baselines as kernels
from pcsearch.notes import Notes
from pcsearch.notes.lines import bass_line
from pcsearch.query import ANY
from pcsearch.runtime.threads import run_all, share_out
from pcsearch.search.matches import Places, Ranking
from pcsearch.search.request import Request
from pcsearch.store.corpus import Corpus

HIGHEST = 72  # C5
QUIET = 0.5  # of the piece's median velocity
#: Match, mismatch and gap. A cheap gap suits global alignment, where lengths differ.
GLOBAL, LOCAL = (2, -1, -1), (1, -1, -2)
LOCAL_SYMBOLS = 100

_FREE_GAPS = (GLOBAL[0] - 2 * GLOBAL[2], GLOBAL[1] - 2 * GLOBAL[2], 0)
_BATCH_CELLS = 4e8  # between two looks at `cancel`
_TABLE_CELLS = 2**22  # of the largest table that a traceback keeps

#: Each row's string, made when it is first needed. It goes with that state of the store.
_strings: weakref.WeakKeyDictionary[Corpus, dict[int, np.ndarray]] = weakref.WeakKeyDictionary()


def lowest_part(notes: Notes) -> np.ndarray:
    """Indices of the bass line of the notes that are neither quiet nor high.

    Music that lies wholly in the treble keeps its high notes, or it could never be found.
    """
    loud = notes.velocity >= QUIET * np.median(notes.velocity)
    low = loud & (notes.pitch <= HIGHEST)
    kept = np.flatnonzero(low if np.count_nonzero(low) > 1 else loud)
    return kept[bass_line(notes[kept])] if len(kept) else kept


def pitches_to_intervals(pitch: np.ndarray) -> np.ndarray:
    """From -12 to 12: a leap of more than an octave loses octaves, and keeps its direction."""
    steps: np.ndarray = np.diff(pitch.astype(np.int64))
    return (np.sign(steps) * ((abs(steps) - 1) % 12 + 1)).astype(np.int8)


def global_score(query: np.ndarray, text: np.ndarray) -> int:
    return _best(query, text, _FREE_GAPS) + GLOBAL[2] * (len(query) + len(text))


def local_score(query: np.ndarray, text: np.ndarray) -> int:
    return _best(query, text, LOCAL)


def _best(query: np.ndarray, text: np.ndarray, weights: kernels.Weights) -> int:
    narrow = weights[0] * min(len(query), len(text)) < 2**15
    return kernels.best_cell(query, text, weights, np.int16 if narrow else np.int32)


def global_path(query: np.ndarray, text: np.ndarray) -> np.ndarray:
    """Hirschberg's halving keeps the memory linear."""
    weights, half = _FREE_GAPS, len(query) // 2
    if not half or len(query) * len(text) <= _TABLE_CELLS:
        return kernels.trace(query, text, weights)[1]
    before = kernels.last_row(query[:half], text, weights)
    after = kernels.last_row(query[half:][::-1].copy(), text[::-1].copy(), weights)
    cut = int(np.argmax(before + after[::-1]))
    rest = global_path(query[half:], text[cut:])
    return np.append(global_path(query[:half], text[:cut]), np.where(rest < 0, -1, rest + cut))


def local_path(query: np.ndarray, text: np.ndarray) -> np.ndarray:
    """In overlapping stretches: no alignment that scores above 0 is longer than `reach`."""
    reach, step = len(query) * (2 + LOCAL[0] // -LOCAL[2]), max(1, _TABLE_CELLS // len(query))
    found = [
        (*kernels.trace(query, text[start : start + step + reach], LOCAL), start)
        for start in range(0, len(text), step)
    ]
    _, path, start = max(found, key=lambda one: one[0])
    return np.where(path < 0, -1, path + start)


def rank_globally(request: Request) -> Ranking:
    return _rank(request, local=False)


def rank_locally(request: Request) -> Ranking:
    return _rank(request, local=True)


def _rank(request: Request, *, local: bool) -> Ranking:
    part, string = _query_string(request)
    if local:
        part, string = part[: LOCAL_SYMBOLS + 1], string[:LOCAL_SYMBOLS]
    score, align = (local_score, local_path) if local else (global_score, global_path)
    strings = _piece_strings(request)
    lengths = np.array([len(strings[row]) for row in request.rows.tolist()])
    rows, scores = request.rows[lengths > 0], np.zeros(np.count_nonzero(lengths))

    def score_some(some: slice) -> None:
        scores[some] = [score(string, strings[row]) for row in rows[some].tolist()]

    run_all(score_some, share_out(lengths[lengths > 0] * len(string), _BATCH_CELLS), request.cancel)

    def places(wanted: np.ndarray) -> list[Places]:
        paths = run_all(lambda row: align(string, strings[row]), wanted.tolist(), request.cancel)
        return [_place(request, part, string, *pair) for pair in zip(wanted, paths, strict=True)]

    kept = scores > (0 if local else -np.inf)
    return Ranking(rows[kept], scores[kept], places)


def _query_string(request: Request) -> tuple[np.ndarray, np.ndarray]:
    """Typed notes have no noise to drop. Without octaves, they move the shorter way."""
    pattern, name = request.pattern, f"rank={request.query.rank}"
    if not request.query.transpose:
        raise QueryError(f"{name} compares intervals, which have no key. Leave out transpose=off.")
    if (pattern.pitch == ANY).any():
        raise QueryError(f"{name} needs the pitch of every note. Use ? with the default ranker.")
    if pattern.notes is None:
        part = np.flatnonzero(np.diff(pattern.chord, prepend=-1))
    else:
        part = lowest_part(pattern.notes)
    if len(part) < 2:
        raise QueryError(f"{name} needs two notes in the lowest part. Give more music.")
    pitch, known = pattern.pitch[part], pattern.octave[part]
    nearest = ((np.diff(pitch) + 5) % 12 - 5).astype(np.int8)
    return part, np.where(known[1:] & known[:-1], pitches_to_intervals(pitch), nearest)


def _piece_strings(request: Request) -> dict[int, np.ndarray]:
    strings = _strings.setdefault(request.corpus, {})
    for row in request.rows.tolist():
        if row not in strings:
            if request.cancel is not None and request.cancel():
                raise CancelledError("The search was cancelled.")
            notes = request.snapshot.notes(int(request.corpus.id[row]))
            strings[row] = pitches_to_intervals(notes.pitch[lowest_part(notes)])
    return strings


def _place(
    request: Request, part: np.ndarray, string: np.ndarray, row: int, aligned: np.ndarray
) -> Places:
    """The notes at both ends of each interval that matched, and their commonest shift."""
    notes = request.snapshot.notes(int(request.corpus.id[row]))
    theirs = lowest_part(notes)
    same = (aligned >= 0) & (pitches_to_intervals(notes.pitch[theirs])[aligned] == string)
    path, symbols = np.full(len(request.string), -1), np.flatnonzero(same)
    for end in (1, 0):
        path[part[symbols + end]] = theirs[aligned[symbols] + end]
    matched = np.flatnonzero(path >= 0)
    shifts = (notes.pitch[path[matched]] - request.string[matched]) % 12
    return Places(np.bincount(shifts, minlength=1).argmax(0, keepdims=True), path[None])
