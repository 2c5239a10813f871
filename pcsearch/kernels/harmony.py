"""Local alignment of chroma frames. Lanes are 32 neighbouring frames of a piece.

A pair of frames gains its likeness less a hurdle. A step moves on by one frame on both sides, or,
for a charge, by two on one side, so a path follows a tempo between half and twice the query's. No
step stays on a frame, so a cell depends on earlier rows only, and a row is filled at once.

*Costs* are the hurdle and the charge, on a scale where `UNIT` is a perfect likeness.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.chroma import UNIT
from pcsearch.kernels.jit import aligned_zeros, inline, kernel
from pcsearch.kernels.lanes import (
    add_saturating,
    fill,
    greatest,
    load,
    maximum,
    slide,
    store,
    sub_saturating,
)

WIDTH = 32
NEVER = 2**16  # a price for a jump that no score reaches
_BIAS = 2 * UNIT  # keeps a likeness positive, as the lanes are unsigned


def frames_to_planes(frames: np.ndarray) -> np.ndarray:
    """planes[vector, pitch class, lane], with silence after the last frame."""
    padded = np.pad(frames, ((0, -len(frames) % WIDTH), (0, 0)))
    return np.ascontiguousarray(padded.reshape(-1, WIDTH, 12).transpose(0, 2, 1))


@inline
def _row(frame: Any, planes: Any, width: int, costs: Any, table: Any, rows: Any, falls: Any) -> Any:
    """One frame of the query against a piece. Returns the greatest score in each lane.

    `rows` are where this row and the two before it start in the table, and `falls` is what those
    two must lose first.
    """
    here, last, older = rows
    hurdle, charge = costs[0] + _BIAS, costs[1]
    top = last_before = older_before = fill(load(table, 0, 32), 0)
    c0, c1, c2, c3, c4, c5 = frame[0], frame[1], frame[2], frame[3], frame[4], frame[5]
    c6, c7, c8, c9, c10, c11 = frame[6], frame[7], frame[8], frame[9], frame[10], frame[11]
    for t in range(0, width, WIDTH):
        at = 12 * t
        dot = load(planes, at, 32) * c0 + load(planes, at + 32, 32) * c1 + _BIAS * UNIT
        dot = dot + load(planes, at + 64, 32) * c2 + load(planes, at + 96, 32) * c3
        dot = dot + load(planes, at + 128, 32) * c4 + load(planes, at + 160, 32) * c5
        dot = dot + load(planes, at + 192, 32) * c6 + load(planes, at + 224, 32) * c7
        dot = dot + load(planes, at + 256, 32) * c8 + load(planes, at + 288, 32) * c9
        dot = dot + load(planes, at + 320, 32) * c10 + load(planes, at + 352, 32) * c11
        above = sub_saturating(load(table, last + t, 32), falls[0])
        far_above = sub_saturating(load(table, older + t, 32), falls[1])
        skipped = maximum(slide(last_before, above, 2), slide(older_before, far_above, 1))
        way = maximum(slide(last_before, above, 1), sub_saturating(skipped, charge))
        score = sub_saturating(add_saturating(way, dot >> 6), hurdle)
        store(table, here + t, score)
        top, last_before, older_before = maximum(top, score), above, far_above
    return top


@inline
def _widen(narrow: np.ndarray, wide: np.ndarray) -> None:
    for k in range(len(narrow)):
        wide[k] = narrow[k]


@kernel
def best_scores(query: np.ndarray, planes: np.ndarray, spans: np.ndarray, costs: Any) -> np.ndarray:
    """The best local alignment of the query with each (first vector, stop, shift) of `planes`."""
    longest = WIDTH
    for s in range(len(spans)):
        longest = max(longest, WIDTH * (spans[s, 1] - spans[s, 0]))
    wide, table = aligned_zeros(12 * longest, np.uint16), aligned_zeros(3 * longest, np.uint16)
    twice = np.concatenate((query, query), axis=1).astype(np.uint16)
    scores = np.zeros(len(spans), np.int64)
    for s in range(len(spans)):
        first, stop, turn = spans[s, 0], spans[s, 1], 12 - spans[s, 2]
        width = WIDTH * (stop - first)
        if s == 0 or first != spans[s - 1, 0] or stop != spans[s - 1, 1]:
            _widen(planes[first:stop].ravel(), wide)
        top, rows = fill(load(table, 0, 32), 0), (0, width, 2 * width)
        for t in range(0, 3 * width, WIDTH):
            store(table, t, top)
        for i in range(len(query)):
            top = maximum(top, _row(twice[i, turn:], wide, width, costs, table, rows, (0, 0)))
            rows = (rows[2], rows[0], rows[1])
        scores[s] = greatest(top)
    return scores


@kernel
def best_path(query: np.ndarray, planes: np.ndarray, costs: Any, jump: int) -> np.ndarray:
    """The passages of a piece that the query follows, one after another, each for the price of a
    `jump`. With `NEVER`, the best local alignment alone.

    Returns rows of (query's frame, piece's frame, gain less charge, 1 where a passage starts).
    Scores are kept relative to the best total so far less a jump, so 0 is where a passage starts.
    """
    m, width = len(query), WIDTH * len(planes)
    wide, table = aligned_zeros(12 * width, np.uint16), aligned_zeros((m + 2) * width, np.uint16)
    _widen(planes.ravel(), wide)
    tops, falls = np.zeros(m + 2, np.int64), np.zeros(m + 2, np.int64)  # row i + 2 is frame i
    for i in range(2, m + 2):
        rows = (i * width, (i - 1) * width, (i - 2) * width)
        fallen = (falls[i - 1], falls[i - 1] + falls[i - 2])
        tops[i] = greatest(_row(query[i - 2], wide, width, costs, table, rows, fallen))
        falls[i] = max(tops[i] - jump, 0)
    cells, path, count = table.reshape(m + 2, width), np.empty((m, 4), np.int64), 0
    if jump == NEVER:
        falls[np.argmax(tops)] = tops.max()
    i = m + 1
    while i >= 2:
        if not falls[i]:
            i -= 1
            continue
        j, way = int(np.argmax(cells[i])), 1
        while way:
            way, back, left = 0, 1, 0
            for up, across, charge in ((1, 1, 0), (1, 2, costs[1]), (2, 1, costs[1])):
                fallen = falls[i - 1] + (up - 1) * falls[i - 2]
                if j >= across and np.int64(cells[i - up, j - across]) - fallen - charge > way:
                    way = np.int64(cells[i - up, j - across]) - fallen - charge
                    back, left = up, across
            gain = np.int64(cells[i, j]) - way - (costs[1] if back + left > 2 else 0)
            count += 1
            path[m - count] = (i - 2, j, gain, np.int64(way == 0))
            i, j = i - back, j - left
    return path[m - count :]


@kernel
def pair_notes(
    classes: np.ndarray, times: np.ndarray, string: np.ndarray, onsets: np.ndarray, slack: float
) -> np.ndarray:
    """The longest common subsequence of two strings of pitch classes, in which only notes within
    `slack` of each other may pair (Hunt and Szymanski). `onsets` never fall.

    Returns path[i]: the note of `string` for note i of `classes`, or -1.
    """
    firsts, stops = np.searchsorted(onsets, times - slack), np.searchsorted(onsets, times + slack)
    ends, tails = np.empty((2, len(classes) + 1), np.int64)  # of the best chain of each length
    links: list[Any] = [(-1, -1, -1)]
    length: Any = 0
    tails[0] = 0
    for i in range(len(classes)):
        for j in range(stops[i] - 1, firsts[i] - 1, -1):
            if string[j] == classes[i]:
                k = np.searchsorted(ends[:length], j)
                if k == length or j < ends[k]:
                    links.append((i, j, tails[k]))
                    ends[k], tails[k + 1], length = j, len(links) - 1, max(length, k + 1)
    path, link = np.full(len(classes), -1, np.int64), tails[length]
    while link:
        i, j, link = links[link]
        path[i] = j
    return path
