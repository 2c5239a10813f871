import os
from pathlib import Path

import pytest
from hypothesis import settings

from pcsearch.listening.model import ModelError, model_path

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The unpacked benchmark data, which is not part of the project."""
    folder = os.environ.get("PCSEARCH_DATA")
    if not folder:
        pytest.skip("set PCSEARCH_DATA to the unpacked benchmark data")
    return Path(folder)


@pytest.fixture(scope="session")
def model():
    try:
        return model_path()
    except ModelError as error:
        pytest.skip(str(error))


@pytest.fixture(autouse=True)
def _own_store(tmp_path, monkeypatch):
    """No test may reach the user's store."""
    monkeypatch.setenv("PCSEARCH_STORE", str(tmp_path / "default.pcs"))
