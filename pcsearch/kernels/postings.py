"""Build the two q-gram indexes of a segment.

A q-gram's key is its intervals mod 12, as the digits of a base-12 number, so it is the same in
every key and shorter q-grams are ranges of keys. A posting is a *cell*, the 64 notes in which the
q-gram starts, and a *tag*: its first pitch class in the low four bits and its cost in the high.

- `passage`: every PASSAGE_STEPS intervals of the pitch-class string.
- `melody`: the cheap paths of MELODY_STEPS edges through the voice graph.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcsearch.kernels.jit import inline, kernel
from pcsearch.kernels.voices import EDGES, NAT, edge_back, edge_cost, note_pitch

CELL_BITS = 6
PASSAGE_STEPS, MELODY_STEPS = 5, 4
KEY_STEPS = {"passage": PASSAGE_STEPS, "melody": MELODY_STEPS}
PATHS = 3  # the most that are posted of those that end at one note
PATH_COSTS = (7 * NAT, 9 * NAT // 2, 3 * NAT)  # and what the first, second and third may cost
TAG_COST = 2  # cost units in one step of a tag

_MOD12 = (np.arange(256) - 132) % 12  # of an interval plus 132


class Lists(NamedTuple):
    """The postings of `keys[k]` are the cells and tags from `bounds[k]` to `bounds[k + 1]`."""

    keys: np.ndarray
    bounds: np.ndarray
    cells: np.ndarray
    tags: np.ndarray


@inline
def _entry(key: int, cell: int, tag: int) -> int:
    return key << 24 | cell << 8 | tag


@kernel
def passage_entries(string: np.ndarray, first_cell: int, out: np.ndarray) -> int:
    """Write one piece's entries to `out`, and count them. The last keys end in zeros."""
    key, n = 0, len(string)
    for j in range(1, n + PASSAGE_STEPS):
        step = _MOD12[132 + np.int64(string[j]) - np.int64(string[j - 1])] if j < n else 0
        key = key % 12 ** (PASSAGE_STEPS - 1) * 12 + step
        if j >= PASSAGE_STEPS:
            start = j - PASSAGE_STEPS
            out[start] = _entry(key, first_cell + (start >> CELL_BITS), np.int64(string[start]))
    return n


@kernel
def melody_entries(graph: np.ndarray, first_cell: int, out: np.ndarray) -> int:
    """As `passage_entries`. `out` needs PATHS places a note."""
    # paths[note % 64, edges, rank] is cost << 40 | key << 24 | first note, cheapest first
    paths, none, count = (
        np.empty((64, MELODY_STEPS + 1, PATHS), np.int64),
        (PATH_COSTS[0] + 1) << 40,
        0,
    )
    for j in range(len(graph)):
        note, here = graph[j], j & 63
        for depth in range(MELODY_STEPS + 1):
            for rank in range(PATHS):
                paths[here, depth, rank] = none
        paths[here, 0, 0] = j
        for edge in range(EDGES):
            back = edge_back(note, edge)
            if back == 0:
                break
            cost = edge_cost(note, edge) - edge_cost(note, 0) * 3 // 4
            step = _MOD12[132 + note_pitch(note) - note_pitch(graph[j - back])]
            for depth in range(MELODY_STEPS):
                added = cost << 40 | step * 12 ** (MELODY_STEPS - 1 - depth) << 24
                for rank in range(PATHS):
                    path = paths[(j - back) & 63, depth, rank] + added
                    if path >= paths[here, depth + 1, PATHS - 1]:
                        break
                    for place in range(PATHS):
                        held = paths[here, depth + 1, place]
                        paths[here, depth + 1, place], path = min(held, path), max(held, path)
        for rank in range(PATHS):
            path = paths[here, MELODY_STEPS, rank]
            if path >> 40 <= PATH_COSTS[rank]:
                start = path & 0xFFFFFF
                tag = min(15, (path >> 40) // TAG_COST) << 4 | note_pitch(graph[start]) % 12
                out[count] = _entry(path >> 24 & 0xFFFF, first_cell + (start >> CELL_BITS), tag)
                count += 1
    return count


@kernel
def sort_entries(entries: np.ndarray, keys: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return where each key's list ends, and the cells and tags, by key and then in given order.

    Of a key's entries with one cell and pitch class, the cheapest stands for those next to it.
    """
    ends = np.zeros(keys, np.uint32)
    for entry in entries:
        ends[entry >> 24] += 1
    total = np.int64(0)
    for key in range(keys):
        ends[key], total = total, total + np.int64(ends[key])
    by_key = np.empty(len(entries), np.uint32)
    for entry in entries:
        by_key[ends[entry >> 24]] = entry & 0xFFFFFF
        ends[entry >> 24] += 1
    cells, tags = np.empty(len(entries), np.uint16), np.empty(len(entries), np.uint8)
    start, count = np.int64(0), 0
    for key in range(keys):
        first, stop = count, np.int64(ends[key])
        for k in range(start, stop):
            cell, tag = np.int64(by_key[k]) >> 8, np.int64(by_key[k]) & 255
            twin = count - 1
            while twin >= first and cells[twin] == cell and (tags[twin] ^ tag) & 15:
                twin -= 1
            if twin >= first and cells[twin] == cell:
                tags[twin] = min(np.int64(tags[twin]), tag)
            else:
                cells[count], tags[count] = cell, tag
                count += 1
        ends[key], start = count, stop
    return ends, cells[:count], tags[:count]


def post(channel: str, pieces: Sequence[tuple[np.ndarray, int]]) -> Lists:
    """The lists of a run of pieces, each given as its string or graph, and its first cell."""
    writers = {"passage": (passage_entries, 1), "melody": (melody_entries, PATHS)}
    write_entries, per_note = writers[channel]
    entries, count = np.empty(per_note * sum(len(notes) for notes, _ in pieces), np.int64), 0
    for notes, first_cell in pieces:
        count += write_entries(notes, first_cell, entries[count:])
    return _to_lists(*sort_entries(entries[:count], 12 ** KEY_STEPS[channel]))


def join(runs: Sequence[Lists]) -> Lists:
    """What `post` would give for all the runs at once."""
    if len(runs) == 1:
        return runs[0]
    sizes = np.zeros(12 ** max(KEY_STEPS.values()), np.int64)
    for run in runs:
        sizes[run.keys] += np.diff(run.bounds)
    ends, total = np.cumsum(sizes) - sizes, sizes.sum()
    cells, tags = np.empty(total, np.uint16), np.empty(total, np.uint8)
    for run in runs:
        _append(*run, ends, cells, tags)
    return _to_lists(ends, cells, tags)


@kernel
def _append(
    keys: np.ndarray,
    bounds: np.ndarray,
    cells: np.ndarray,
    tags: np.ndarray,
    ends: np.ndarray,
    all_cells: np.ndarray,
    all_tags: np.ndarray,
) -> None:
    for k in range(len(keys)):
        end = ends[keys[k]]
        for place in range(bounds[k], bounds[k + 1]):
            all_cells[end], all_tags[end] = cells[place], tags[place]
            end += 1
        ends[keys[k]] = end


def _to_lists(ends: np.ndarray, cells: np.ndarray, tags: np.ndarray) -> Lists:
    keys = np.flatnonzero(np.diff(ends, prepend=0)).astype("<u4")
    return Lists(keys, np.append(0, ends[keys]).astype("<u4"), cells, tags)
