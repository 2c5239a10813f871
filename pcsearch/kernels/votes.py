"""Q-grams vote for windows of pieces, in each shift.

A window is two neighbouring cells, so that no short passage is split between two. A table has a
row for each segment, with the columns named below: addresses, and the sizes of what they point to.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import array_at, inline, kernel
from pcsearch.kernels.lanes import fill, greatest, load, store

KEYS, BOUNDS, CELLS, TAGS, OWNER, KEY_COUNT, POSTING_COUNT, CELL_COUNT, HAS_DEAD = range(9)
LOW, HIGH, FIRST, WEIGHT = range(4)  # of a q-gram: its keys, its first pitch class, its vote

ROW_BITS, WINDOW_BITS = 27, 16
VOTE_SHIFT = 4 + ROW_BITS + WINDOW_BITS
_TOP = 2**16 - 1


@inline
def _first_at_least(keys: np.ndarray, key: int) -> int:
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return low


@inline
def _lists(segment: np.ndarray) -> Any:
    return (
        array_at(segment[BOUNDS], segment[KEY_COUNT] + 1, np.uint32),
        array_at(segment[CELLS], segment[POSTING_COUNT], np.uint16),
        array_at(segment[OWNER], segment[CELL_COUNT], np.int32),
    )


@kernel
def look_up(table: np.ndarray, grams: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each q-gram's lists in each segment, and how many postings of live pieces they hold."""
    lists, counts = np.empty((len(grams), len(table), 2), np.int64), np.zeros(len(grams), np.int64)
    for s in range(len(table)):
        keys = array_at(table[s, KEYS], table[s, KEY_COUNT], np.uint32)
        bounds, cells, owner = _lists(table[s])
        for g in range(len(grams)):
            first = stop = _first_at_least(keys, grams[g, LOW])
            while stop < len(keys) and keys[stop] < grams[g, HIGH]:
                stop += 1
            lists[g, s, 0], lists[g, s, 1] = first, stop
            counts[g] += np.int64(bounds[stop]) - np.int64(bounds[first])
            if table[s, HAS_DEAD]:
                for k in range(bounds[first], bounds[stop]):
                    counts[g] -= owner[cells[k]] < 0
    return lists, counts


@inline
def _cast(
    votes: np.ndarray, cells: np.ndarray, tags: np.ndarray, worths: np.ndarray, coarse: int
) -> None:
    """One list's votes. `worths` has a tag's shift and its worth, then a shift's last vote.

    A window takes a q-gram once however often it is there, or a trill would always win.
    """
    for shift in range(12):
        worths[2, shift] = -2
    for k in range(len(cells)):
        cell, shift, worth = np.int64(cells[k]) >> coarse, worths[0, tags[k]], worths[1, tags[k]]
        since, before = cell - worths[2, shift], worths[3, shift]
        worths[2, shift], worths[3, shift] = cell, worth
        at = np.uint64(cell * 12 + shift)
        votes[at] += max(0, worth - before * (since == 0))
        votes[at - np.uint64(12)] += max(0, worth - before * (since <= 1))


@inline
def _any_allowed(owner: np.ndarray, allowed: np.ndarray) -> bool:
    cell = 0
    while cell < len(owner) and (owner[cell] < 0 or not allowed[owner[cell]]):
        cell += 4  # the fewest that a piece has
    return cell < len(owner)


@kernel
def top_windows(
    table: np.ndarray,
    lists: np.ndarray,
    grams: np.ndarray,
    tag_penalty: int,
    coarse: int,
    shifts: int,
    last: int,
    first_cell: np.ndarray,
    allowed: np.ndarray,
    wanted: int,
) -> np.ndarray:
    """Return a key for each of the `wanted` best windows, and for some more.

    A key holds, from the top: the votes, the window counted down from the piece's first, the row
    counted down, and the shift. So keys order windows the same however pieces lie in segments.
    With `coarse` 1, cells count in pairs. Window 0 ends with the piece's first cell, and none
    after `last` is taken.
    """
    votes, worths = np.zeros(2**16 * 12 + 128, np.uint16), np.zeros((4, 256), np.int64)
    chosen, count = np.empty(8 * wanted + 64, np.int64), 0
    tally, floor, above = np.zeros(_TOP + 1, np.int32), 1, 0
    for s in range(len(table)):
        bounds, cells, owner = _lists(table[s])
        if not _any_allowed(owner, allowed):
            continue
        tags = array_at(table[s, TAGS], table[s, POSTING_COUNT], np.uint8)
        for g in range(len(grams)):
            for cost in range(16):
                for pitch_class in range(12):
                    shift = pitch_class - grams[g, FIRST]
                    worths[0, cost * 16 + pitch_class] = shift + 12 * (shift < 0)
                    worths[1, cost * 16 + pitch_class] = max(
                        1, grams[g, WEIGHT] - cost * tag_penalty
                    )
            for key in range(lists[g, s, 0], lists[g, s, 1]):
                first, stop = bounds[key], bounds[key + 1]
                _cast(votes, cells[first:stop], tags[first:stop], worths, coarse)
        for start in range(0, len(owner) >> coarse, 8):
            some = load(votes, start * 12, 96)
            for window in range(start, start + 8) if greatest(some) >= floor else range(0):
                # The next window's first four shifts come along, and at worst cost a look.
                if greatest(load(votes, window * 12, 16)) < floor or window << coarse >= len(owner):
                    continue
                row = np.int64(owner[window << coarse])
                if row < 0 or not allowed[row]:
                    continue
                within = window - (first_cell[row] >> coarse) + 1
                if count + 12 > len(chosen):
                    chosen = np.concatenate((chosen, chosen))
                for shift in range(shifts if within <= last else 0):
                    vote = np.int64(votes[window * 12 + shift])
                    if vote < floor:
                        continue
                    place = (_TOP - within) << ROW_BITS | (2**ROW_BITS - 1 - row)
                    chosen[count] = vote << VOTE_SHIFT | place << 4 | shift
                    count, above = count + 1, above + 1
                    tally[vote] += 1
                    while above - tally[floor] >= wanted:
                        above, floor = above - tally[floor], floor + 1
            store(votes, start * 12, fill(some, 0))
    return chosen[:count]


def keys_to_windows(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, window and shift in each key from `top_windows`."""
    return ~keys >> 4 & 2**ROW_BITS - 1, ~keys >> 4 + ROW_BITS & _TOP, keys & 15
