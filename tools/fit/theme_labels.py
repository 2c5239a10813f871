"""Find the notes that play a theme in a piece known to hold it. The result is model-labelled.

The theme comes with octaves and rhythm, which pin it down well enough that nothing fitted is
needed: the labels do not depend on the voice graph that they are used to fit.
"""

import numpy as np
from numba import njit

from pcsearch.kernels.voice_features import GRACE, LONGEST_SECONDS, REACH
from pcsearch.notes import Notes, notes_to_chords

MATCH, SKIP, OCTAVE, UNDER, PASSED, RUSHED = 4.0, 3.0, 3.5, 0.3, 0.15, 3.5


@njit(cache=True, nogil=True)
def _align(theme, beats, pitch, onset, chord):
    n, m = len(pitch), len(theme)
    score, tempo = np.zeros((n, m), np.float32), np.full((n, m), np.nan, np.float32)
    source = np.full((n, m, 2), -1, np.int32)
    for j in range(n):
        own = MATCH - UNDER * (j + 1 < n and chord[j + 1] == chord[j])
        for k in range(j - 1, max(-1, j - REACH - 1), -1):
            if not GRACE * (chord[k] == chord[j]) < onset[j] - onset[k] < LONGEST_SECONDS:
                continue
            step = pitch[j] - pitch[k]
            for stride in (1, 2):
                for i in range(stride, m):
                    off = theme[i] - theme[i - stride] - step
                    if off != 0 and abs(off) != 12:
                        continue
                    pace = np.log((onset[j] - onset[k]) / (beats[i] - beats[i - stride]))
                    before = tempo[k, i - stride]
                    drift = 0.0 if np.isnan(before) else pace - before
                    total = score[k, i - stride] + own - PASSED * abs(chord[j] - chord[k] - 1)
                    total -= OCTAVE * (off != 0) + SKIP * (stride - 1)
                    total -= RUSHED * min(abs(drift), 1.2)
                    if total > score[j, i]:
                        score[j, i], tempo[j, i] = total, pace - 0.7 * drift
                        source[j, i, 0], source[j, i, 1] = k, i - stride
    return score, source


def find_theme(theme: np.ndarray, beats: np.ndarray, notes: Notes, most: int = 4) -> list:
    """The theme's clear occurrences, each an array of (note of the piece, note of the theme)."""
    pitch = notes.pitch.astype(np.int64)
    score, source = _align(
        theme.astype(np.int64), beats, pitch, notes.onset, notes_to_chords(notes)
    )
    ends = score.max(axis=1)
    floor = max(0.55 * MATCH * (len(theme) - 1), 0.85 * ends.max())
    used, found = np.zeros(len(notes), bool), []
    for j in np.argsort(-ends)[:200]:
        if ends[j] < floor or len(found) == most:
            break
        path = [(j, score[j].argmax())]
        while source[path[-1]][0] >= 0:
            path.append(tuple(source[path[-1]]))
        first = path[-1][0]
        close = np.median(-np.diff(np.array(path)[:, 0])) <= 12  # or it is there by chance
        if close and not used[first : j + 1].any():
            used[first : j + 1] = True
            found.append(np.array(path[::-1]))
    return found
