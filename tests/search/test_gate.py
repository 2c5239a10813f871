"""Retrieval may not get worse, and no weight may change unmeasured. `gate.py` has the figures."""

import gate
import numpy as np
import pytest

from pcsearch.search.weights import WEIGHTS

RECORDED = gate.recorded()
KINDS = [kind for kind in RECORDED if kind != "tasks"]


@pytest.fixture(scope="module")
def seeded(tmp_path_factory):
    index, kinds = gate.seeded_store(tmp_path_factory.mktemp("gate"))
    with index:
        yield lambda kind: gate.seeded_figures(index, kinds[kind])


def moved(figures, kind):
    """Another CPU may round an edge's cost the other way, in a search or two."""
    return np.count_nonzero(abs(np.subtract(figures["odds"], RECORDED[kind]["odds"])) > 0.01) > 3


@pytest.mark.parametrize("kind", KINDS)
def test_seeded_retrieval_is_as_recorded(seeded, kind):
    figures = seeded(kind)
    assert figures["MRR"] >= RECORDED[kind]["MRR"] - 0.025
    assert not moved(figures, kind), "The log-odds have changed. See tests/gate.py."


@pytest.mark.parametrize("channel", ["melody", "gapped"])
def test_the_gate_notices_any_cue_negated(seeded, monkeypatch, channel):
    kinds = [kind for kind in KINDS if ("noise" in kind) == (channel == "gapped")]
    for cue, weight in WEIGHTS[channel]["cues"].items():
        with monkeypatch.context() as patch:
            patch.setitem(WEIGHTS[channel]["cues"], cue, -weight)
            assert any(moved(seeded(kind), kind) for kind in kinds), cue


def test_a_sample_of_each_task_is_no_worse(data, model, tmp_path):
    figures = gate.sampled_figures(data, tmp_path)
    assert figures.keys() == RECORDED["tasks"].keys()
    assert {task: f for task, f in figures.items() if f < RECORDED["tasks"][task] - 0.035} == {}
