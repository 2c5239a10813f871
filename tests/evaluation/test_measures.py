"""The measures equal trec_eval's, and the statistics give known values."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcsearch import QueryError
from pcsearch.evaluation import Case, Run, trec
from pcsearch.evaluation.measures import MEASURES, holm, intervals, measure, paired_p
from pcsearch.evaluation.report import run_to_table
from pcsearch.evaluation.sweeps import sweep_to_options


@given(st.integers(0, 2**32))
def test_measures_equal_those_of_trec_eval_on_the_files_we_write(seed):
    ir_measures = pytest.importorskip("ir_measures")
    rng = np.random.default_rng(seed)
    names = [f"folder/Für Elise {k}.mid" for k in range(rng.choice([5, 40, 150]))]

    def some(least):
        return tuple(rng.permutation(names)[: rng.integers(least, len(names))].tolist())

    cases = tuple(Case(str(k), "C", some(0)[: rng.choice([1, 3, 200])]) for k in range(6))
    run = Run("", cases, tuple(some(0) for _ in cases))
    spelt = [{"MAP": "AP", "MRR": "RR"}.get(name, name.capitalize()) for name in MEASURES]
    parts = [name.partition("@") for name in spelt]  # its own parser fails from Python 3.14
    theirs = [vars(ir_measures)[n] @ int(k) if k else vars(ir_measures)[n] for n, _, k in parts]
    qrels = list(ir_measures.read_trec_qrels(trec.cases_to_qrels(cases)))
    ranked = list(ir_measures.read_trec_run(trec.run_to_trec(run, "tag") + "\n"))
    right = np.full((len(cases), len(MEASURES)), np.nan)
    for found in ir_measures.pytrec_eval.iter_calc(theirs, qrels, ranked):
        right[int(found.query_id), theirs.index(found.measure)] = found.value
    assert run_to_table(run) == pytest.approx(right)


def test_a_worked_example():
    found = measure(["x", "a", "y", "b"], ["a", "b", "c"])
    assert found["MAP"] == pytest.approx((1 / 2 + 2 / 4) / 3)
    assert [found[name] for name in ("MRR", "success@1", "success@10", "P@20")] == [0.5, 0, 1, 0.1]


def test_intervals():
    assert intervals(np.ones((10, 1)))[0] == pytest.approx([0.7225, 1], abs=1e-4)
    assert intervals((np.arange(10) < 8)[:, None] * 1.0)[0] == pytest.approx([0.4902, 0.9433], 1e-3)
    values = np.random.default_rng(0).random((400, 1))
    normal = values.mean() + np.array([-1.96, 1.96]) * values.std() / 20
    assert intervals(values)[0] == pytest.approx(normal, abs=0.002)


def test_the_paired_test():
    assert paired_p(np.array([0.5, 0.1, 0.2, 0.3, 0.4, 0])) == 2 / 32
    assert paired_p(np.zeros(50)) == 1
    # With equal sizes it is the sign test, and 20 of 30 has p = 0.0987.
    assert paired_p(np.repeat([0.1, -0.1], [20, 10])) == pytest.approx(0.0987, abs=0.01)
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


@pytest.mark.parametrize(
    ("sweep", "options"),
    [
        ("y=1..1.3:0.1", "y=1.0 y=1.1 y=1.2 y=1.3"),
        ("Y = 0.9..1.1", "y=0.9 y=1.0 y=1.1"),
        ("window=0.5, 2..4", "window=0.5 window=2 window=3 window=4"),
        ("rank=si,sk", "rank=si rank=sk"),
    ],
)
def test_sweeps(sweep, options):
    assert sweep_to_options(sweep) == options.split()


@pytest.mark.parametrize("sweep", ["", "y", "y=", "y=3..1", "y=1..3:0", "y=0..999999999:.000001"])
def test_bad_sweeps(sweep):
    with pytest.raises(QueryError, match="sweep"):
        sweep_to_options(sweep)
