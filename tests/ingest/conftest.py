import pytest

import pcsearch


@pytest.fixture
def index(tmp_path):
    with pcsearch.Index(tmp_path / "store.pcs", create=True) as opened:
        yield opened


@pytest.fixture
def music(tmp_path):
    folder = tmp_path.resolve() / "music"
    folder.mkdir()
    return folder
