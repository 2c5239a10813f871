import itertools

import pytest
from music_files import notes_of

import pcsearch
from pcsearch import ReadError
from pcsearch.ingest.pipeline.workers import Pool, guarded
from pcsearch.readers import Reading, audio


@pytest.fixture
def index(tmp_path):
    with pcsearch.Index(tmp_path / "store.pcs", create=True) as opened:
        yield opened


@pytest.fixture
def music(tmp_path):
    folder = tmp_path.resolve() / "music"
    folder.mkdir()
    return folder


@pytest.fixture
def heard(monkeypatch):
    """The files that were transcribed. The nth gets the notes of seed n."""
    paths, seeds = [], itertools.count(1)

    def transcribe(path, progress, threads):
        paths.append(path.stem)
        if path.stem.startswith("silent"):
            raise ReadError("The recording is silent.")
        progress(0.5)
        return [Reading(notes_of(next(seeds)), {}, {"reader": "test"})]

    monkeypatch.setattr(audio, "read", transcribe)
    monkeypatch.setattr(Pool, "call", lambda _, *request: guarded(*request))
    return paths


@pytest.fixture
def catalogue(tmp_path):
    def write(text):
        (tmp_path / "list.csv").write_text(text, "utf-8")
        return tmp_path / "list.csv"

    return write
