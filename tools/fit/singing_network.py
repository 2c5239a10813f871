"""Fit the network that judges a track's segments, on real hums aligned with their tunes.

Its first output is the score of a semi-Markov random field, under which the notes of the alignment
should be likely. The other two are the logs of the rates of Laplace distributions, for the errors
of pitch and of length against the running key and tempo.
"""

import numpy as np
import scipy.optimize

from pcsearch.kernels import segments, sung
from pcsearch.search.channels.sung.lattice import REACH, notes_to_segments
from tools.data.hums import Alignment, Hum

HIDDEN = 12
DECAY = 3.0
#: Densities of plain mistakes: 4 % over 8 semitones, and 3 % over 2.5 in log length.
MISTAKES = np.array([0.04 / 8, 0.03 / 2.5])


def errors_of(found: Alignment) -> np.ndarray:
    """[note, pitch or length], for all but the first and last notes, as the kernel sees them."""
    first, last = found.cuts[:-1], found.cuts[1:]
    pitch = found.lattice.pitch[first, last] - found.tune.pitch[:-1]
    length = found.lattice.length[first, last] - np.log(np.diff(found.tune.onset).clip(0.03))
    pulls = found.profile[np.minimum(last - first, len(found.profile) - 1), :, last]
    key, tempo, errors = pitch[0], length[0], []
    for i in range(1, len(pitch)):
        key += 12 * np.rint((pitch[i] - key) / 12)
        errors.append((pitch[i] - key, length[i] - tempo))
        key += pulls[i, sung.KEY_PULL] * np.clip(
            errors[-1][0], -sung.PITCH_PULLED, sung.PITCH_PULLED
        )
        late = np.clip(errors[-1][1], -sung.LENGTH_PULLED, sung.LENGTH_PULLED)
        tempo += pulls[i, sung.TEMPO_PULL] * late
    return np.abs(errors)


def _expected(scores: np.ndarray) -> tuple[float, np.ndarray]:
    """The log of the sum over all ways to cut, and each segment's probability."""
    to, onward = segments.sum_paths(scores)
    ends = np.arange(1, len(scores) + 1)[:, None] + np.arange(REACH)
    after = np.append(onward, np.full(REACH, -np.inf))[ends]
    return onward[0], np.exp(to[:-1, None] + scores + after - onward[0]).ravel()


def fit(aligned: list[tuple[Hum, Alignment]]) -> dict[str, list]:
    cues, blocks, notes, errors = [], [], [], []
    for hum, found in aligned:
        cuts, start = found.lattice.cuts[found.cuts], blocks[-1].stop if blocks else 0
        cues.append(np.concatenate(notes_to_segments(hum.notes).cues[cuts[0] : cuts[-1]]))
        blocks.append(slice(start, start + len(cues[-1])))
        notes.append(start + (cuts[:-1] - cuts[0]) * REACH + np.diff(cuts) - 1)
        errors.append(errors_of(found))
    x, errors = np.concatenate(cues), np.concatenate(errors)
    notes, measured = np.concatenate(notes), np.concatenate([own[1:] for own in notes])
    mean, spread = x.mean(axis=0), x.std(axis=0) + 0.05
    x = ((x - mean) / spread).astype(np.float32)
    shapes = [(x.shape[1], HIDDEN), (HIDDEN,), (HIDDEN, 3), (3,)]
    bounds = np.cumsum([np.prod(shape) for shape in shapes])

    def layers(v: np.ndarray) -> list[np.ndarray]:
        return list(map(np.reshape, np.split(v, bounds[:-1]), shapes))

    def loss(v: np.ndarray) -> tuple[float, np.ndarray]:
        first, bias, second, offset = layers(v.astype(np.float32))
        hidden = np.tanh(x @ first + bias)
        y = (hidden @ second + offset).astype(float)
        value, slope = -y[notes, 0].sum(), np.zeros(y.shape, np.float32)
        for block in blocks:
            total, slope[block, 0] = _expected(y[block, 0].reshape(-1, REACH).copy())
            value += total
        slope[notes, 0] -= 1
        rate = np.exp(y[measured, 1:].clip(-5, 5))
        density = rate / 2 * np.exp(-rate * errors)
        value -= np.log(density + MISTAKES).sum()
        slope[measured, 1:] = density / (density + MISTAKES) * (rate * errors - 1)
        back = slope @ second.T * (1 - hidden**2)
        value += DECAY * ((first**2).sum() + 0.3 * (second**2).sum())
        by_first, by_second = (
            x.T @ back + 2 * DECAY * first,
            hidden.T @ slope + 0.6 * DECAY * second,
        )
        parts = by_first, back.sum(axis=0), by_second, slope.sum(axis=0)
        return value, np.concatenate([part.ravel() for part in parts], dtype=float)

    start = np.random.default_rng(0).normal(0, 0.1, bounds[-1])
    best = scipy.optimize.minimize(
        loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 100}
    )
    first, bias, second, offset = layers(best.x)
    fitted = first / spread[:, None], bias - mean / spread @ first, second, offset
    names = "hidden", "bias", "output", "offset"
    return {name: layer.round(3).tolist() for name, layer in zip(names, fitted, strict=True)}
