import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from remote.serving import ELISE, ENDLESS, ODE, wait_until

import pcsearch
from pcsearch import demo, limits
from pcsearch.query import quote
from pcsearch.remote.errors import ServerError
from pcsearch.remote.wire import decode, encode


@pytest.fixture
def client(server):
    with pcsearch.connect(server.address) as client:
        yield client


def test_reading_is_as_on_the_index(client, index, monkeypatch):
    monkeypatch.setattr(limits, "SERVER_PAGE", 4)
    assert (len(client), client.info()) == (len(index), index.info())
    assert list(client.pieces()) == list(index.pieces())
    assert [piece.id for piece in client.pieces(2, 6)] == [3, 4, 5, 6, 7, 8]
    assert client.piece(np.int64(3)) == index.piece(3)
    assert all(client.notes(piece.id) == index.notes(piece.id) for piece in index.pieces())
    assert client.notes(3).pitch.dtype == client.pitch_classes(3).dtype == np.uint8
    assert client.pitch_classes(3).tolist() == index.pitch_classes(3).tolist()
    assert client.fields() == index.fields()
    assert client.field_values("composer", "be") == index.field_values("composer", "be") != []


def test_threads_get_their_own_answers(client, index):
    queries = [example.query for example in demo.EXAMPLES] + ["like:2 notes=3..20 y=2"]
    wanted = index.search_many(queries)
    assert client.search_many(queries) == wanted
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(client.search, queries * 6)) == wanted * 6


@pytest.mark.parametrize("part", ["", "notes=3..12", "time=0:01..0:05 notes=4.."])
def test_a_file_is_read_on_this_side(client, index, tmp_path, part):
    path = tmp_path / "ode.abc"
    path.write_text("X:1\nL:1/4\nK:C\nEEFG|GFED|CCDE|E>DD2|\n")
    query = f"file:{quote(str(path))} {part}"
    assert client.search(query) == index.search(query)
    assert client.search(part, notes=index.notes(2)) == index.search(part, notes=index.notes(2))


@pytest.mark.parametrize(
    ("method", "argument"),
    [
        ("search", "C G H# B"),
        ("search", "colour:red"),
        ("search", ""),
        ("search", "like:9999"),
        ("search", 'file:"missing.mid"'),
        ("piece", 9999),
        ("notes", -1),
        ("pitch_classes", "1"),
    ],
)
def test_errors_are_those_of_the_index(client, index, method, argument):
    raised = []
    for reader in (client, index):
        with pytest.raises(pcsearch.PcsearchError) as caught:
            getattr(reader, method)(argument)
        raised.append((caught.type, str(caught.value)))
    assert raised[0] == raised[1]


def test_cancel_reaches_the_server(client, held, index):
    with pytest.raises(pcsearch.CancelledError):
        client.search(ENDLESS, cancel=lambda: bool(held.started))
    wait_until(lambda: held.cancelled)
    assert client.search(ODE) == index.search(ODE)


def test_a_dropped_connection_is_opened_again(client, server, index, monkeypatch):
    monkeypatch.setattr(limits, "SERVER_IDLE_SECONDS", 0.3)
    assert len(client) == len(index)
    wait_until(lambda: not server.server.connections)
    assert len(client) == len(index)
    server.close()
    with pytest.raises(ServerError, match="Cannot reach"):
        len(client)


def test_a_client_can_be_pickled_and_stays_closed(client, index):
    with pickle.loads(pickle.dumps(client)) as copy:
        assert len(copy) == len(index)
    with pytest.raises(ServerError, match="closed"):
        copy.info()


def test_a_path_that_is_not_unicode_crosses_the_wire():
    assert decode(encode({"path": "caf\udce9.mid"})) == {"path": "caf\udce9.mid"}


def test_the_client_loads_no_numba(server):
    script = (
        f"import sys, pcsearch; hits = pcsearch.connect({server.address!r}).search({ELISE!r});"
        "print(len(hits), {'numba', 'lmdb', 'av'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"3 set()"
