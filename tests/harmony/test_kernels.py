"""The harmony kernels against plain twins."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pcsearch import Index, Notes
from pcsearch.harmony.frames import COARSE, FINE, notes_to_frames, spans_to_planes
from pcsearch.kernels import chroma, harmony

seeds = st.integers(0, 2**32)
COSTS = HURDLE, CHARGE = FINE.costs


def plain_frames(notes, scale, count):
    margin = scale.reach + 1
    edges = np.arange(-margin, count + margin)[:, None]
    start = notes.onset * scale.rate
    end = start + (np.minimum(notes.duration, chroma.LONGEST) + chroma.RELEASE) * scale.rate
    sounding = np.maximum(np.minimum(end, edges + 1) - np.maximum(start, edges), 0)
    weights = chroma.HEIGHT[notes.pitch] * notes.confidence**2
    energy = sounding * weights @ np.eye(12)[notes.pitch % 12]
    level = (energy[1:-1] + scale.blur * (energy[:-2] + energy[2:])) ** 0.75
    level -= level.mean(axis=1, keepdims=True)
    level /= np.linalg.norm(level, axis=1, keepdims=True) + chroma.QUIET
    for t in range(count):
        here = level[t + scale.reach]
        frame = here - chroma.KEY_SHARE * level[t : t + 2 * scale.reach + 1].mean(axis=0)
        yield chroma.UNIT * frame * np.linalg.norm(here) / (np.linalg.norm(frame) + 1e-9)


def plain_total(query, frames, jump=None):
    """The best local alignment or, with a `jump`, the best sum of several, each less a jump."""
    gains = query.astype(int) @ frames.T.astype(int) // chroma.UNIT - HURDLE
    table, total = np.full((len(query) + 2, len(frames) + 2), -(10**6)), 0
    for i, row in enumerate(gains):
        for j, gain in enumerate(row):
            way = max(table[i + 1, j + 1], table[i, j + 1] - CHARGE, table[i + 1, j] - CHARGE)
            table[i + 2, j + 2] = gain + max(way, 0 if jump is None else total - jump)
        total = max(total, table[i + 2].max())
    return total


def some_frames(rng, count):
    """Few kinds of frame, so that there are long alignments."""
    kinds = np.random.default_rng(0).normal(size=(4, 12))
    kinds *= chroma.UNIT / np.linalg.norm(kinds, axis=1, keepdims=True)
    return kinds[rng.integers(4, size=count)].astype(np.int8)


@settings(max_examples=15)
@given(seeds, st.sampled_from([COARSE, FINE]))
def test_frames_of_notes_and_of_any_stored_span_are_the_plain_ones(tmp_path_factory, seed, scale):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(1, 150))
    onset, duration = rng.uniform(0, 60, count), rng.choice([0, 0.1, 0.7, 12], count)
    sure = rng.integers(40, 128, count) / 127
    notes = Notes.of(rng.integers(30, 100, count), onset, duration, confidence=sure)
    frames = notes_to_frames(notes, scale)
    assert np.abs(frames - np.array([*plain_frames(notes, scale, len(frames))])).max() <= 1
    first = int(rng.integers(len(frames)))
    with Index(tmp_path_factory.mktemp("frames") / "store", create=True) as index:
        index.add_notes(notes, title="random")
        with index.store.read() as snapshot:
            span = np.array([[0, first, len(frames)]])
            planes, _ = spans_to_planes(index.store.corpus(snapshot), span, scale)
    stored = planes.transpose(0, 2, 1).reshape(-1, 12)[: len(frames) - first]
    assert np.abs(stored - frames[first:]).max() <= 1


@given(seeds, st.integers(1, 30), st.integers(1, 100))
def test_best_scores(seed, m, n):
    rng = np.random.default_rng(seed)
    query, frames = np.roll(some_frames(rng, m), -5, axis=1), some_frames(rng, n)
    planes = harmony.frames_to_planes(frames)
    n = len(planes)
    spans = np.array([[0, n, 5], [0, n, 0], [n // 2, n, 5], [0, n // 3, 11]])
    expected = [plain_total(np.roll(query, by, 1), frames[32 * a : 32 * b]) for a, b, by in spans]
    assert harmony.best_scores(query, planes, spans, COSTS).tolist() == expected


@given(seeds, st.integers(1, 60), st.integers(1, 70), st.sampled_from([None, 60, 200]))
def test_best_path_is_legal_and_worth_the_plain_total(seed, m, n, jump):
    rng = np.random.default_rng(seed)
    query, frames = some_frames(rng, m), some_frames(rng, n)
    planes = harmony.frames_to_planes(frames)
    i, j, gains, starts = harmony.best_path(query, planes, COSTS, jump or harmony.NEVER).T
    steps = np.column_stack([np.diff(i, prepend=-1), np.diff(j, prepend=-1)])
    assert {*map(tuple, steps[starts == 0])} <= {(1, 1), (1, 2), (2, 1)}
    assert (steps[:, 0] > 0).all()
    charges = CHARGE * ((steps.sum(axis=1) > 2) & (starts == 0))
    likeness = (query[i].astype(int) * frames[j]).sum(axis=1) // chroma.UNIT
    assert gains.tolist() == (likeness - HURDLE - charges).tolist()
    assert gains.sum() - (jump or 0) * starts.sum() == plain_total(query, frames, jump)


@given(seeds, st.integers(1, 30), st.integers(1, 30))
def test_pair_notes(seed, m, n):
    rng = np.random.default_rng(seed)
    classes, string = rng.integers(3, size=m), rng.integers(3, size=n)
    times, onsets = np.sort(rng.uniform(0, 9, m)), np.sort(rng.uniform(0, 9, n))
    may = (classes[:, None] == string) & (abs(times[:, None] - onsets) < 1)
    table = np.zeros((m + 1, n + 1), int)
    for i, j in np.ndindex(m, n):
        table[i + 1, j + 1] = max(table[i, j + 1], table[i + 1, j], table[i, j] + may[i, j])
    path = harmony.pair_notes(classes, times, string, onsets, 1.0)
    paired = np.flatnonzero(path >= 0)
    assert len(paired) == table[m, n]
    assert may[paired, path[paired]].all()
    assert (np.diff(path[paired]) > 0).all()
