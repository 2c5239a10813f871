"""The index of melody evidence: a sketch of about three steps a second, scanned 64 at a time.

A *step* is a stretch of frames in which the tune is likeliest to stay on one pitch class. For each
step the sketch has the cost of taking it for each of the twelve classes, and of passing over it.
So a note that the listener thought second likeliest is still found, as no q-gram would find it.
"""

from __future__ import annotations

import numpy as np

from pcsearch.kernels.jit import aligned_zeros, array_at, kernel
from pcsearch.kernels.lanes import add_saturating, fill, greatest, load, minimum, store
from pcsearch.notes.evidence import CHANCES, PITCH

WIDTH = 64
#: A cost is given for each block of steps in which the tune may end.
BLOCK = 32
ROWS, PASS = 13, 12
NEVER = 255
#: The costs of a note that shares the step of the one before, and of one that is not there.
SHARED, MISSING = 3, 9
#: In hundredths of a nat: what the line of steps gains in a frame, and pays for each change. All
#: is worked out in integers, so that every CPU derives the same sketch.
_GAINS, _CHANGE = np.rint(100 * np.log(CHANCES + 0.08)).astype(np.int64), 120
_SURE = 15**2
#: By the chances of two frames, added up; and the least weight of a step that costs 2, 3 and so on.
_COSTS = np.rint(-3 * np.log(np.arange(2 * _SURE + 1) / (2 * _SURE) + 0.02)).astype(np.uint8)
_WEIGHTS = np.rint(_SURE * np.expm1(np.arange(1.5, 9) / 2.5))


@kernel
def _steps(frames: np.ndarray) -> np.ndarray:
    """The first frame of each step, and the end, by Viterbi."""
    total, began = np.zeros(12, np.int64), np.zeros(12, np.int64)
    best_began = np.zeros(len(frames), np.int64)
    for t in range(len(frames)):
        changed = total.max() - _CHANGE
        for c in range(12):
            if total[c] < changed:
                total[c], began[c] = changed, t
            total[c] += _GAINS[frames[t, c] >> 4]
        best_began[t] = began[total.argmax()]
    edges = [len(frames)]
    while edges[-1]:
        edges.append(best_began[edges[-1] - 1])
    return np.array(edges[::-1])


def evidence_to_sketch(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The costs, ROWS by steps; and each step's first frame. Steps are added after the end, up to
    a multiple of WIDTH, which cost NEVER."""
    edges = _steps(frames)
    held = (frames[:, :PITCH] >> 4).astype(np.int16) ** 2
    pairs = held + np.vstack([held[1:], held[-1:]])
    weight = np.add.reduceat(held, edges[:-1], dtype=np.int32).max(axis=1)
    count = len(edges) - 1
    costs = np.full((ROWS, -(-(count + 1) // WIDTH) * WIDTH), NEVER, np.uint8)
    costs[:PASS, :count] = _COSTS[np.maximum.reduceat(pairs, edges[:-1])].T
    costs[PASS, :count] = 1 + np.searchsorted(_WEIGHTS, weight)
    return costs, np.pad(edges, (0, costs.shape[1] - len(edges)), "edge").astype("<u4")


@kernel
def scan(
    address: np.ndarray, steps: np.ndarray, tune: np.ndarray, shifts: int, out: np.ndarray
) -> None:
    """For each block of each piece in turn, and each shift: the least cost of a path that spells
    `tune` and ends there. A negative pitch class fits any step."""
    stride = steps.max() + WIDTH
    rows = aligned_zeros(2 * 12 * stride, np.uint8)
    for row in range(2 * 12):
        rows[row * stride : row * stride + WIDTH] = NEVER
    passes = np.full(stride, NEVER, np.uint8)
    block = 0
    for piece in range(len(address)):
        count = steps[piece]
        costs = array_at(address[piece], ROWS * count, np.uint8)
        for at in range(0, count, WIDTH):
            store(passes, WIDTH + at, load(costs, PASS * count + at, WIDTH))
        for i in range(len(tune)):
            for shift in range(shifts):
                now = (i % 2 * 12 + shift) * stride + WIDTH
                before = ((i + 1) % 2 * 12 + shift) * stride + WIDTH
                own, known = (tune[i] + shift) % 12 * count, NEVER * (tune[i] >= 0)
                for at in range(0, count, WIDTH):
                    cost = minimum(load(costs, own + at, WIDTH), known)
                    if i:
                        same = load(rows, before + at, WIDTH)
                        way = load(rows, before + at - 3, WIDTH)
                        way = add_saturating(way, load(passes, WIDTH + at - 2, WIDTH))
                        way = minimum(way, load(rows, before + at - 2, WIDTH))
                        way = add_saturating(way, load(passes, WIDTH + at - 1, WIDTH))
                        way = minimum(way, load(rows, before + at - 1, WIDTH))
                        way = minimum(way, add_saturating(same, SHARED))
                        cost = minimum(add_saturating(way, cost), add_saturating(same, MISSING))
                    store(rows, now + at, cost)
        for at in range(0, count, BLOCK):
            for shift in range(shifts):
                last = load(rows, ((len(tune) - 1) % 2 * 12 + shift) * stride + WIDTH + at, BLOCK)
                out[block, shift] = NEVER - greatest(fill(last, NEVER) - last)
            block += 1


@kernel
def blocks_to_frames(address: np.ndarray, blocks: np.ndarray, back: int) -> np.ndarray:
    """For blocks of the pieces whose steps' first frames are at `address`: the frames from `back`
    steps before each block to its last."""
    out = np.empty((len(blocks), 2), np.int64)
    for n in range(len(blocks)):
        stop = (blocks[n] + 1) * BLOCK
        starts = array_at(address[n], 4 * stop, np.uint8)
        for side, step in enumerate((max(stop - BLOCK - back, 0), stop - 1)):
            # Byte by byte, as these need not be aligned.
            out[n, side] = (starts[4 * step : 4 * step + 4] << 8 * np.arange(4)).sum()
    return out
