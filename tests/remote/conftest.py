import pytest
from remote.serving import HeldIndex, Running

import pcsearch
from pcsearch import demo


@pytest.fixture(autouse=True)
def _no_token(monkeypatch):
    monkeypatch.delenv("PCSEARCH_TOKEN", raising=False)
    monkeypatch.delenv("PCSEARCH_CAFILE", raising=False)


@pytest.fixture(scope="package")
def index(tmp_path_factory):
    with pcsearch.Index(tmp_path_factory.mktemp("remote") / "music.pcs", create=True) as index:
        index.add(demo.TUNES)
        index.warm_up()
        yield index


@pytest.fixture
def held(index):
    return HeldIndex(index)


@pytest.fixture
def start(held):
    servers = []

    def start(index=held, **options):
        servers.append(Running(index, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def server(start):
    return start()
