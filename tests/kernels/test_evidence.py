import itertools

import numpy as np
import pytest

from pcsearch.kernels import evidence, sketch
from pcsearch.notes.evidence import unpack


def random_frames(rng, count):
    levels = (16 * rng.random((2, count, 12)) ** 4).astype(np.uint8)
    return np.column_stack([levels[0] << 4 | levels[1], rng.integers(40, 90, count, np.uint8)])


def plain_scan(costs, tune, shift):
    """The least cost of spelling the tune, by the step where it ends."""
    costs, row = costs.astype(int), None
    for note in tune:
        own = costs[(note + shift) % 12] * (note >= 0)
        row = (
            own
            if row is None
            else np.array(
                [
                    min(
                        row[k] + sketch.MISSING,
                        row[k] + sketch.SHARED + own[k],
                        *(
                            row[j] + costs[sketch.PASS, j + 1 : k].sum() + own[k]
                            for j in range(max(k - 3, 0), k)
                        ),
                    )
                    for k in range(len(own))
                ]
            )
        )
    return row.clip(0, sketch.NEVER)


@pytest.mark.parametrize("seed", range(6))
def test_the_scan_of_sketches_is_the_plain_one(seed):
    rng = np.random.default_rng(seed)
    pieces = [sketch.evidence_to_sketch(random_frames(rng, n))[0] for n in (400, 1, 130)]
    tune, shifts = rng.integers(-1, 12, rng.integers(1, 30)), (1, 12)[seed % 2]
    steps = np.array([costs.shape[1] for costs in pieces])
    out = np.empty((steps.sum() // sketch.BLOCK, shifts), np.uint8)
    sketch.scan(np.array([costs.ctypes.data for costs in pieces]), steps, tune, shifts, out)
    for shift in range(shifts):
        plain = np.concatenate([plain_scan(costs, tune, shift) for costs in pieces])
        assert out[:, shift].tolist() == plain.reshape(-1, sketch.BLOCK).min(axis=1).tolist()


def test_a_sketch_has_a_step_for_each_change_of_pitch_class():
    frames = np.zeros((30, 13), np.uint8)
    frames[np.arange(30), np.repeat([0, 4, 4, 7, 0], 6)] = 0xF0
    costs, starts = sketch.evidence_to_sketch(frames)
    assert starts[:6].tolist() == [0, 6, 18, 24, 30, 30]
    assert costs[:12, :4].argmin(axis=0).tolist() == [0, 4, 7, 0]
    assert (costs[:, 4:] == sketch.NEVER).all()


def rough_log2(x):
    fraction, exponent = np.frexp(x)
    return exponent + 2 * fraction - 2


def plain_terms(frames, row, start, end):
    held, struck, _ = unpack(frames)
    best = held.max(axis=1)
    own, onset = (best, struck.sum(axis=1)) if row < 0 else (held[:, row], struck[:, row])
    behind = rough_log2(best + evidence.BEHIND_FLOOR) - rough_log2(own + evidence.BEHIND_FLOOR)
    return [
        rough_log2(np.pad(onset, 1)[start : start + 3] @ [0.6, 1, 0.6] + evidence.ONSET_FLOOR),
        rough_log2(own[start : start + 3].sum() / 3 + evidence.HEAD_FLOOR),
        *(each[start:end].sum() for each in (behind, struck, held)),
    ]


@pytest.mark.parametrize("seed", range(6))
def test_the_alignment_is_the_best_of_all_paths(seed):
    rng = np.random.default_rng(seed)
    frames, tune, shift = random_frames(rng, 37), rng.integers(-1, 12, 3), rng.integers(12)
    latest = (37, 4)[seed % 2]
    lengths, charges = rng.integers(1, 9, (2, 3, 3)), rng.random((2, 3, 3), np.float32)
    lengths[:, :, 0] = 2
    plan = tune, lengths, charges, rng.normal(0, 1, (2, 3, 5)).astype(np.float32)
    rows = np.where(tune < 0, -1, (tune + shift) % 12)
    paths = []
    for tempo, first, *choices in itertools.product(range(2), range(latest + 1), *[(1, 2)] * 3):
        edges = np.cumsum([first, *lengths[tempo, range(3), choices]]).tolist()
        if edges[-1] <= 37:
            terms = [plain_terms(frames, rows[i], *edges[i : i + 2]) for i in range(3)]
            score = (plan[3][tempo] * terms).sum() - charges[tempo, range(3), choices].sum()
            paths.append((score, edges, tempo))
    score, edges, tempo = max(paths)

    windows, out = np.array([[frames.ctypes.data, 37, shift, latest]]), np.empty((1, 2, 3), "f4")
    evidence.best_ends(windows, plan, 3, out)
    assert out[0, 0] == pytest.approx([score, edges[-1], tempo], abs=1e-3)
    second = max(path for path in paths if abs(path[1][-1] - edges[-1]) >= 3)
    assert out[0, 1, 0] == pytest.approx(second[0], abs=1e-3)

    traced, terms = np.empty((1, 4), np.int64), np.empty((1, 3, 6), np.float32)
    evidence.trace(windows, np.array([edges[-1]]), np.array([tempo]), plan, traced, terms)
    assert traced[0].tolist() == edges
    plain = [plain_terms(frames, rows[i], *edges[i : i + 2]) for i in range(3)]
    assert terms[0, :, :5] == pytest.approx(np.array(plain), abs=1e-3)
