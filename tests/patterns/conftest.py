import pytest

import pcsearch
from pcsearch import demo


@pytest.fixture(scope="package")
def tunes(tmp_path_factory):
    with pcsearch.Index(tmp_path_factory.mktemp("patterns") / "music.pcs", create=True) as index:
        index.add(demo.TUNES)
        yield index


@pytest.fixture
def index(tmp_path):
    with pcsearch.Index(tmp_path / "own.pcs", create=True) as index:
        yield index
