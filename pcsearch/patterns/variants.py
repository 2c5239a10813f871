"""A `PatternQuery` as the scan takes it: plain patterns, one for each form of each alternative."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcsearch.kernels.pattern_match import DIRECTION, FREE, HAS_OCTAVE, KIND, PITCH, SAME_NUMBER
from pcsearch.kernels.pattern_scan import PROBE_HEAD, PROBE_REACH, PROBE_TESTS
from pcsearch.notes.chords import TRIADS
from pcsearch.patterns.syntax import PatternQuery
from pcsearch.query import ANY, Pattern

#: Percent by which the tempo may vary within an occurrence: in a performance, and in a score,
#: whose times are rounded to milliseconds.
TOLERANCES = (33.0, 4.0)
_RAREST_FIRST = (6, 8, 4, 1, 11, 9, 3, 7, 5, 2, 10, 0)  # intervals, roughly
_HEADROOM = 240  # whole octaves, so that an inverted pitch is never negative


@dataclass(frozen=True, eq=False)
class Variants:
    """`forms` names each variant's form. `arrays` are as `kernels.pattern_scan.scan` takes them."""

    forms: list[str]
    arrays: tuple[Any, ...]

    @classmethod
    def of(cls, wanted: PatternQuery) -> Variants:
        forms, plain = [], {}
        for form, pattern in itertools.product(wanted.forms, wanted.patterns):
            notes, lengths = _in_form(*_columns(pattern, wanted.rhythm), form)
            if (key := notes.tobytes() + lengths.tobytes()) not in plain:
                plain[key] = notes, lengths
                forms.append(form)
        sizes = np.array([len(notes) for notes, _ in plain.values()])
        every = np.zeros((len(sizes), sizes.max(), 4), np.int64)
        times, rows = np.zeros(every.shape[:2]), []
        for k, (notes, lengths) in enumerate(plain.values()):
            every[k, : sizes[k]], times[k, : sizes[k]] = notes, lengths
            rows += [[k, *probe] for probe in _probes(notes[:, PITCH].tolist(), wanted)]
        width = PROBE_HEAD + 4 * PROBE_TESTS
        probes = np.array([row + [0] * (width - len(row)) for row in rows], np.int64)
        percents = TOLERANCES if wanted.tolerance is None else (wanted.tolerance,) * 2
        return cls(forms, (every, times, sizes, probes, 1 + np.array(percents) / 100 + 1e-9))


def _columns(pattern: Pattern, rhythm: bool) -> tuple[np.ndarray, np.ndarray]:
    notes = np.zeros((len(pattern), 4), np.int64)
    notes[:, PITCH], notes[:, HAS_OCTAVE], notes[:, DIRECTION] = pattern.pitch, pattern.octave, FREE
    if pattern.contour is not None:
        notes[1:, DIRECTION] = pattern.contour[1:]
    lengths = np.append(pattern.gap[:-1], pattern.last_length) + (0 if rhythm else np.nan)
    if pattern.kinds is None:
        return notes, lengths
    # A piece's line has one chord for a run of the same triad, and so must the pattern.
    triads = pattern.pitch + 16 * (pattern.kinds & TRIADS)
    firsts = np.flatnonzero((np.diff(triads, prepend=-2) != 0) | (pattern.pitch == ANY))
    notes = notes[firsts]
    notes[:, KIND] = np.bitwise_or.reduceat(pattern.kinds, firsts)
    return notes, np.add.reduceat(lengths, firsts)


def _in_form(notes: np.ndarray, lengths: np.ndarray, form: str) -> tuple[np.ndarray, np.ndarray]:
    """An inversion starts on the pattern's first note, and its retrograde ends there."""
    pitched, directed = notes[:, PITCH] != ANY, notes[:, DIRECTION] != FREE
    if "inversion" in form:
        notes[directed, DIRECTION] *= -1
        pitch, has_octave = notes[pitched, PITCH], notes[pitched, HAS_OCTAVE] > 0
        mirrored = 2 * pitch[:1] - pitch
        if has_octave.any():  # the first note with an octave stays near where it is
            anchor = has_octave.argmax()
            mirrored -= 12 * round((mirrored[anchor] - pitch[anchor]) / 12)
        notes[pitched, PITCH] = mirrored + _HEADROOM * (mirrored.min(initial=0) < 0)
    if "retrograde" in form:
        notes[directed, DIRECTION] *= -1
        notes, lengths = notes[::-1].copy(), lengths[::-1]
        notes[:, DIRECTION] = np.roll(notes[:, DIRECTION], 1)
    return notes, lengths


def _probes(pitch: list[int], wanted: PatternQuery) -> list[list[int]]:
    """With N errors, one of N + 1 runs of the pattern's notes is whole. A probe of no intervals
    passes every place."""
    runs, probes = wanted.errors + 1, []
    for start, stop in itertools.pairwise(len(pitch) * k // runs for k in range(runs + 1)):
        known = [i for i in range(start + 1, stop) if ANY not in pitch[i - 1 : i + 1]]
        if not known or wanted.voice == "any":
            return [[0, 0]]
        known = [i for i in known if i - known[0] <= PROBE_REACH][:PROBE_TESTS]
        probe = [known[0], len(known)]
        for i in sorted(known, key=lambda i: _RAREST_FIRST.index((pitch[i] - pitch[i - 1]) % 12)):
            step, bends = (pitch[i] - pitch[i - 1]) % 12, wanted.intervals == "diatonic"
            narrower = step - (bends and SAME_NUMBER >> (step - 1) % 12 & 1)
            probe += [i - known[0], step, narrower, step + (bends and SAME_NUMBER >> step & 1)]
        probes.append(probe)
    return probes
