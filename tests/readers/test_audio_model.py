"""Fetching, with the real pip and a stand-in wheel in a local folder."""

import hashlib
import os
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from pcsearch.listening import model

CONTENT = b"weights"


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    path = tmp_path / "index" / "basic_pitch-0.4.0-py2.py3-none-any.whl"
    path.parent.mkdir()
    with zipfile.ZipFile(path, "w") as archive:
        info = "basic_pitch-0.4.0.dist-info"
        archive.writestr(model.MEMBER, CONTENT)
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\n")
        archive.writestr(
            f"{info}/METADATA", "Metadata-Version: 2.1\nName: basic-pitch\nVersion: 0.4.0\n"
        )
    monkeypatch.setattr(model, "WHEEL_SHA256", hashlib.sha256(path.read_bytes()).hexdigest())
    monkeypatch.setattr(model, "MODEL_SHA256", hashlib.sha256(CONTENT).hexdigest())
    monkeypatch.setattr(model.platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    monkeypatch.delenv("PCSEARCH_MODEL", raising=False)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", path.parent.as_uri())
    return path


def test_racing_fetches_leave_one_good_file_that_needs_no_index(wheel):
    with ThreadPoolExecutor(2) as pool:
        (path,) = set(pool.map(lambda _: model.model_path(), range(2)))
    assert list(path.parent.iterdir()) == [path]
    wheel.unlink()
    assert model.model_path().read_bytes() == CONTENT


def test_a_damaged_cache_is_fetched_again(wheel):
    model.model_path().write_bytes(CONTENT[:3])
    assert model.model_path().read_bytes() == CONTENT


def test_a_wheel_with_another_hash_is_refused(wheel, tmp_path):
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.writestr("extra", "")
    with pytest.raises(model.ModelError, match="wrong hash"):
        model.model_path()
    assert not list((tmp_path / "cache").iterdir())


def test_with_no_index_the_error_says_what_to_do_and_pip_runs_once(wheel, monkeypatch):
    wheel.unlink()
    for _ in range(2):
        with pytest.raises(model.ModelError, match=r"No matching distribution.*PCSEARCH_MODEL"):
            model.model_path()
        monkeypatch.setattr(model, "_download", None)


def test_the_error_has_the_reason_that_pip_gave(wheel, monkeypatch):
    with socket.socket() as closed:  # bound, so that nobody else has the port, but not listening
        closed.bind(("127.0.0.1", 0))
        monkeypatch.delenv("PIP_NO_INDEX")
        monkeypatch.delenv("PIP_EXTRA_INDEX_URL", raising=False)
        monkeypatch.setenv(
            "PIP_INDEX_URL", f"http://ann:secret@127.0.0.1:{closed.getsockname()[1]}"
        )
        wheel.unlink()
        with pytest.raises(
            model.ModelError, match=r"(?i)connect.*Connect to the network"
        ) as caught:
            model.model_path()
    assert "secret" not in str(caught.value)


def test_the_users_own_copy_is_checked(wheel, tmp_path, monkeypatch):
    path = tmp_path / "nmp.onnx"
    monkeypatch.setenv("PCSEARCH_MODEL", str(path))
    with pytest.raises(model.ModelError, match="not the transcription model"):
        model.model_path()
    path.write_bytes(CONTENT)
    assert model.model_path() == path
