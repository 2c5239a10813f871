"""Align a sung query with the voice graph, in every key and tempo at once. Lanes are its cuts.

`rows[note, SCORE, cut]` is the best path on which that note of the piece begins at that cut. Each
path carries its own running key and tempo, which its errors correct, so drift costs little and a
slip is paid for once. Scores are log-likelihood ratios in nats. Spans and `pieces` are as in
`melody.py`, but in place of a shift a span says whether its piece is a single line.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import aligned_zeros, array_at, inline, kernel
from pcsearch.kernels.lanes import fill, if_less, load, magnitude, maximum, minimum, store
from pcsearch.kernels.voices import EDGES, NAT, edge_back, edge_cost, note_pitch

WIDTH = 16
CHUNK = 64  # notes of a piece that share one peak
NEVER = -1e4
SCORE, KEY, TEMPO, TRAIL = range(4)

# A profile is [segment kind, row, cut at which the segment ends]. Kind 0 opens a path, kind 1
# closes it (and is found by the cut at which it starts), and kind 1 + n is n cuts long.
OPENING, CLOSING = 0, 1
GAIN, PITCH, PITCH_WEIGHT, KEY_PULL, LENGTH, LENGTH_WEIGHT, TEMPO_PULL = range(7)
PROFILE_ROWS = 7
OTHER_CUT = KEY_PULL  # where an opening starts, or a closing ends

#: What the kernel charges, in nats: for each nat of an edge; for passing over a note that repeats
#: the last, or another; at most, for a pitch and for a length; for an octave; for a start that is
#: not a piece's; and for each unit of log tempo. Edges dearer than `dearest` are not followed.
CHARGES = (
    "edge",
    "own",
    "repeat",
    "missed",
    "wrong_pitch",
    "wrong_length",
    "octave",
    "middle",
    "tempo",
    "dearest",
)
EDGE, OWN, REPEAT, MISSED, WRONG_PITCH, WRONG_LENGTH, OCTAVE, MIDDLE, PACE, DEAREST = range(10)
PITCH_PULLED, LENGTH_PULLED = 2.0, 0.7  # no error pulls the key or tempo more than one this large

_LOG_SECONDS = np.log(np.arange(1024).clip(4) * 0.008).astype(np.float32)
_WHOLE = 1.5 * 2.0**23  # adding this to a float32 rounds it to a whole number


@inline
def step_charge(graph: Any, j: int, edge: int, line: int, charges: np.ndarray) -> Any:
    """How many notes back an edge leads, or 0, and its charge. A single line needs no graph."""
    if line:
        return np.int64(edge == 0 and j > 0), 0.0
    own = edge_cost(graph[j], 0)
    charge = (edge_cost(graph[j], edge) - own) * charges[EDGE] + own * charges[OWN]
    return edge_back(graph[j], edge), charge / NAT


@inline
def _sources(graph: Any, j: int, span: Any, charges: np.ndarray, sources: np.ndarray) -> int:
    """Write the notes that may be sung just before note j, and their charges, and count them.
    They are those of its edges, and past one or two notes that were run together or left out."""
    count = 0
    for edge in range(EDGES):
        back, charge = step_charge(graph, j, edge, span[3], charges)
        k = j - back
        for passed in range(3):
            if back == 0 or k < span[1] or j - k > 63 or charge > charges[DEAREST]:
                break
            sources[count, 0], sources[count, 1], count = j - k, charge, count + 1
            back, more = step_charge(graph, k, 0, span[3], charges)
            repeated = note_pitch(graph[k]) == note_pitch(graph[k - back])
            if edge > 0 or (passed and not repeated):
                break
            k, charge = k - back, charge + more + charges[REPEAT if repeated else MISSED]
    return count


@inline
def _pitch_error(sung: Any, key: Any, weight: Any, charges: np.ndarray) -> Any:
    """The charge, the error within the octave, and the octaves in semitones."""
    octaves = ((sung - key) * (1 / 12) + _WHOLE - _WHOLE) * 12
    error = sung - key - octaves
    charge = minimum(magnitude(error) * weight, charges[WRONG_PITCH])
    return charge + minimum(magnitude(octaves), charges[OCTAVE]), error, octaves


@inline
def _align(query: Any, graph: Any, onset: Any, span: Any, rows: Any, work: Any, peaks: Any) -> None:
    """Fill `rows`, a ring whose length is a power of two, and each chunk's (score, note, cut)."""
    (profile, charges), first, stop = query, span[1], span[2]
    kinds, lanes = profile.shape[0], profile.shape[2]
    ring, row, (sources, ends) = len(rows) - 1, lanes + WIDTH, work
    zero = fill(load(profile, 0, 16), 0)
    for j in range(first, stop):
        count = _sources(graph, j, span, charges, sources)
        if j == first or j % CHUNK == 0:
            for at in range(0, lanes, WIDTH):
                store(ends, at, zero)
        for at in range(0, lanes, WIDTH):
            best, key, tempo, trail = zero + NEVER, zero, zero, zero
            for source in range(count):
                back, charge = np.int64(sources[source, 0]), sources[source, 1]
                k = j - back
                pitch = note_pitch(graph[k])
                gap = np.int64(onset[j]) - np.int64(onset[k])
                length = _LOG_SECONDS[max(0, min(gap >> 3, 1023))]
                pace = load(profile, LENGTH * lanes + at, 16) - length
                score = load(profile, at, 16) - magnitude(pace) * charges[PACE]
                score = score - (charge + charges[MIDDLE] * (k > 0))
                sung = load(profile, PITCH * lanes + at, 16) - pitch
                key, tempo = if_less(best, score, sung, key), if_less(best, score, pace, tempo)
                trail, best = if_less(best, score, back * WIDTH, trail), maximum(best, score)
                for cuts in range(1, kinds - 1):
                    held = (k & ring) * 4 * row + WIDTH + at - cuts
                    own = (cuts + 1) * PROFILE_ROWS * lanes + at
                    was, went = load(rows, held + KEY * row, 16), load(rows, held + TEMPO * row, 16)
                    wrong, error, octaves = _pitch_error(
                        load(profile, own + PITCH * lanes, 16) - pitch,
                        was,
                        load(profile, own + PITCH_WEIGHT * lanes, 16),
                        charges,
                    )
                    late = load(profile, own + LENGTH * lanes, 16) - length - went
                    off = magnitude(late) * load(profile, own + LENGTH_WEIGHT * lanes, 16)
                    score = load(rows, held, 16) + load(profile, own, 16) - charge
                    score = score - wrong - minimum(off, charges[WRONG_LENGTH])
                    error = minimum(maximum(error, -PITCH_PULLED), PITCH_PULLED)
                    late = minimum(maximum(late, -LENGTH_PULLED), LENGTH_PULLED)
                    was = was + octaves + error * load(profile, own + KEY_PULL * lanes, 16)
                    went = went + late * load(profile, own + TEMPO_PULL * lanes, 16)
                    key, tempo = if_less(best, score, was, key), if_less(best, score, went, tempo)
                    trail = if_less(best, score, back * WIDTH + cuts, trail)
                    best = maximum(best, score)
            here, own = (j & ring) * 4 * row + WIDTH + at, CLOSING * PROFILE_ROWS * lanes + at
            store(rows, here, best)
            store(rows, here + KEY * row, key)
            store(rows, here + TEMPO * row, tempo)
            store(rows, here + TRAIL * row, trail)
            sung = load(profile, own + PITCH * lanes, 16) - note_pitch(graph[j])
            weight = load(profile, own + PITCH_WEIGHT * lanes, 16)
            best = best + load(profile, own, 16) - _pitch_error(sung, key, weight, charges)[0]
            top = load(ends, at, 16)
            store(ends, lanes + at, if_less(top, best, j % CHUNK, load(ends, lanes + at, 16)))
            store(ends, at, maximum(top, best))
        if (j + 1) % CHUNK == 0 or j + 1 == stop:
            cut, peak = 0, peaks[j // CHUNK - first // CHUNK]
            for lane in range(lanes):
                cut = lane if ends[lane] > ends[cut] else cut
            peak[0], peak[1], peak[2] = ends[cut], j - j % CHUNK + ends[lanes + cut], cut


@kernel
def _workspace(query: Any, notes: int) -> Any:
    lanes = query[0].shape[2]
    rows = aligned_zeros(notes * 4 * (lanes + WIDTH), np.float32).reshape(notes, 4, -1)
    rows[:, SCORE, :WIDTH] = NEVER
    return rows, (np.zeros((EDGES + 2, 2), np.float32), np.zeros(2 * lanes, np.float32))


@kernel
def _align_span(query: Any, pieces: Any, span: Any, rows: Any, work: Any, peaks: Any) -> None:
    graph = array_at(pieces[0][span[0]], pieces[2][span[0]], np.uint64)
    onset = array_at(pieces[1][span[0]], pieces[2][span[0]], np.uint32)
    _align(query, graph, onset, span, rows, work, peaks)


@kernel
def find_peaks(query: Any, pieces: Any, spans: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each chunk of the spans: the best score of a path that ends there, or 0 if none is
    positive; its last note; and that note's cut. `offsets` says where each span's chunks start in
    the result, and then where they end."""
    (rows, work), peaks = _workspace(query, 64), np.zeros((offsets[-1], 3))
    for s in range(len(spans)):
        _align_span(query, pieces, spans[s], rows, work, peaks[offsets[s] : offsets[s + 1]])
    return peaks


@kernel
def trace_paths(query: Any, pieces: Any, spans: np.ndarray, ring: int) -> Any:
    """The best path that ends in each span's last chunk. No span is longer than `ring`.

    Returns the scores, and paths[span, cut]: the note of the piece that begins there, or -1.
    """
    (rows, work), peaks = _workspace(query, ring), np.zeros((ring // CHUNK + 2, 3))
    scores, paths = np.zeros(len(spans)), np.full((len(spans), query[0].shape[2]), -1, np.int64)
    for s in range(len(spans)):
        _align_span(query, pieces, spans[s], rows, work, peaks)
        peak = peaks[(spans[s, 2] - 1) // CHUNK - spans[s, 1] // CHUNK]
        scores[s], j, cut, cuts = peak[0], np.int64(peak[1]), np.int64(peak[2]), np.int64(1)
        while scores[s] > 0:
            paths[s, cut] = j
            if cuts == 0:
                break
            back, cuts = divmod(np.int64(rows[j & ring - 1, TRAIL, WIDTH + cut]), WIDTH)
            j, cut = j - back, cut - cuts if cuts else np.int64(query[0][OPENING, OTHER_CUT, cut])
    return scores, paths
