import shutil
import subprocess

import numpy as np
import pytest
from bands import RATE, band, save

from pcsearch.listening import melody, network
from pcsearch.listening.listeners import listen
from pcsearch.notes import evidence


def heard(path):
    return evidence.unpack(listen(path).evidence[evidence.MELODY])


@pytest.mark.parametrize("cents", [0, -40])
def test_the_tune_is_heard_over_chords_at_its_true_time(model, tmp_path, cents):
    tune = [72, 76, 74, 79, 77, 76, 71, 72] * 4
    held, starts, pitch = heard(save(tmp_path / "a.wav", band(tune, 0.5, cents=cents)))
    assert len(held) == pytest.approx(20 * (1 + 0.5 * len(tune)), abs=1)
    middles = 25 + 10 * np.arange(len(tune))
    assert np.mean(pitch[middles] == tune) > 0.9
    assert np.median(held[middles, np.mod(tune, 12)]) > 0.5
    late = [starts[m - 9 : m, p % 12].argmax() - 4 for m, p in zip(middles, tune, strict=True)]
    assert abs(np.median(late[-8:])) <= 1
    assert held[:10].sum(axis=1).max() < 0.2


def test_noise_and_beats_have_no_tune(model, tmp_path):
    t = np.arange(6 * RATE) / RATE
    noise = np.random.default_rng(0).standard_normal(len(t)) * 0.2
    beats = noise * np.exp(-30 * (t % 0.25)) + np.sin(400 * t) * np.exp(-25 * (t % 0.5))
    held, starts, _ = heard(save(tmp_path / "a.wav", np.r_[noise, beats]))
    assert held.sum(axis=1).mean() < 0.1
    assert starts.sum() < 3


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_speech_has_no_tune(model, tmp_path):
    text = "Ladies and gentlemen, the concert will begin in five minutes. Please take your seats."
    subprocess.run(["espeak-ng", "-v", "es", "-w", tmp_path / "a.wav", text], check=True)
    assert heard(tmp_path / "a.wav")[0].sum(axis=1).mean() < 0.1


def test_the_edges_of_windows_do_not_show(monkeypatch):
    planes = np.random.default_rng(0).integers(0, 90, (200, 20, 104), np.uint8)
    whole = melody.planes_to_chances(melody.load_weights(), planes)
    monkeypatch.setattr(melody, "_WINDOW_FRAMES", 2 * network.REACH)
    parts = melody.planes_to_chances(melody.load_weights(), planes)
    assert parts[:, :2] == pytest.approx(whole[:, :2], abs=1e-3)
