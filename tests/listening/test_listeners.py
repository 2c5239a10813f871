import numpy as np
import pytest
from bands import save

from pcsearch.listening import listeners
from pcsearch.listening.listener import Heard, Listener
from pcsearch.readers import audio


@pytest.fixture
def registry():
    before = list(listeners.LISTENERS)
    yield listeners.LISTENERS
    listeners.LISTENERS[:] = before


def test_a_listener_is_one_module_and_one_line(model, registry, tmp_path):
    def follow(blocks):
        return (np.abs(block.samples).max(axis=1, keepdims=True) for block in blocks)

    def conclude(recording, parts, notes):
        return Heard(evidence={"level": (255 * np.concatenate(parts)).astype(np.uint8)})

    registry.append(Listener("toy", 7, conclude, follow))
    tone = np.sin(np.arange(22_050) * 2 * np.pi * 440 / 22_050)
    path = save(tmp_path / "a.wav", np.r_[np.zeros(22_050), tone])
    hearing = listeners.listen(path)
    assert hearing.evidence["level"][[40, 130], 0].tolist() == [0, 127]
    assert hearing.transcriber == "basic-pitch"
    assert 69 in hearing.notes.pitch
    assert audio.versions()["toy"] == 7


def test_listeners_keep_in_step_so_that_few_blocks_are_held():
    at, apart = {"quick": 0, "slow": 0}, []

    def listener(name, every):
        def follow(blocks):
            for at[name] in blocks:
                apart.append(abs(at["quick"] - at["slow"]))
                if at[name] % every == 0:
                    yield at[name]

        return Listener(name, 1, None, follow)

    parts = listeners._follow([listener("quick", 1), listener("slow", 10)], iter(range(1000)))
    assert parts == {"quick": list(range(1000)), "slow": list(range(0, 1000, 10))}
    assert max(apart) <= 10
