"""How predictable each note of a query is, which is how little finding it proves."""

from __future__ import annotations

import numpy as np

from pcsearch.kernels.jit import kernel

MEMORY = 96  # notes
CUES = 8


@kernel
def describe_choices(string: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What speaks for each pitch class at each note. Wildcards (below 0) count as C.

    Returns pairs[note, pitch class], the interval before and the one to it as a number below 144,
    and cues[note, pitch class, CUES]: whether it has just been heard, and whether it came next
    when the latest notes, or the latest intervals, were heard before.
    """
    m = len(string)
    pairs, cues = np.zeros((m, 12), np.int64), np.zeros((m, 12, CUES), np.float32)
    steps = np.zeros(m, np.int64)
    same_notes, same_steps = np.zeros(MEMORY + 1, np.int64), np.zeros(MEMORY + 1, np.int64)
    for i in range(1, m):
        last = max(0, string[i - 1])
        steps[i] = (max(0, string[i]) - last) % 12
        for pitch_class in range(12):
            pairs[i, pitch_class] = steps[i - 1] * 12 + (pitch_class - last) % 12
        for back in range(1, min(i, MEMORY) + 1):
            heard = max(0, string[i - back])
            cues[i, heard, 0] = 1
            if back <= 8:
                cues[i, heard, 1] = 1
            if back <= 24:
                cues[i, heard, 2] += 2 / min(i + 4, 24)
            for cue, run in ((3, 1), (4, 3), (5, 6)):
                if same_notes[back] >= run:
                    cues[i, heard, cue] = 1
            for cue, run in ((6, 2), (7, 5)):
                if same_steps[back] >= run:
                    cues[i, (last + steps[i - back]) % 12, cue] = 1
            same_notes[back] = (same_notes[back] + 1) * (string[i] == string[i - back])
            same_steps[back] = (same_steps[back] + 1) * (steps[i] == steps[i - back])
    return pairs, cues
