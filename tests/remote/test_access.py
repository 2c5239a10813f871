import os
import socket
import stat
import tempfile

import pytest
import trustme
from remote.serving import ELISE, request

import pcsearch
from pcsearch import limits
from pcsearch.remote.address import listen_tcp, text_to_address
from pcsearch.remote.errors import AuthenticationError, ServerError
from pcsearch.remote.server import tls_context
from pcsearch.remote.unix import listen_unix

TOKEN = "clé de sol"


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1"])
def test_any_address_but_loopback_needs_a_token(host, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it was bound"))
    with pytest.raises(ServerError, match="needs a token"):
        listen_tcp(host, 0, has_token=False)


def test_a_port_in_use_is_named(server):
    with pytest.raises(ServerError, match=f"Cannot listen on {server.address}"):
        listen_tcp(server.host, server.port, has_token=False)


def test_nothing_is_answered_before_the_token(start):
    client = start(token=TOKEN).raw()
    assert client.ask(ELISE)["error"]["code"] == -32001
    assert client.ask(request("info"))["error"]["code"] == -32001
    assert client.ask(request("authenticate", {"token": TOKEN}))["result"] is True
    assert client.ask(ELISE + " " * limits.STRANGER_BYTES)["hits"][0]["title"] == "Für Elise"


def test_a_connection_gets_one_guess(start):
    client = start(token=TOKEN).raw()
    batch = [request("authenticate", ["no"]), request("authenticate", [TOKEN]), request("info")]
    assert [reply["error"]["code"] for reply in client.ask(batch)] == [-32001] * 3
    assert client.is_closed()


def test_a_stranger_gets_little_room_and_time(start, monkeypatch):
    server = start(token=TOKEN)
    assert "before authenticate" in server.raw().ask("C" * 5000)["error"]["message"]
    monkeypatch.setattr(limits, "STRANGER_SECONDS", 0.2)
    assert server.raw().is_closed()


def test_the_client_gives_its_token(start, index, monkeypatch):
    server = start(token=TOKEN)
    with pytest.raises(AuthenticationError, match="needs a token"):
        pcsearch.connect(server.address)
    monkeypatch.setenv("PCSEARCH_TOKEN", TOKEN + "\n")
    with pytest.raises(AuthenticationError, match="wrong"):
        pcsearch.connect(server.address, token="no")
    with pcsearch.connect(server.address) as client:
        assert len(client) == len(index)


def test_tls(start, index, tmp_path, monkeypatch):
    authority = trustme.CA()
    ours, theirs, ca = (tmp_path / name for name in ("ours.pem", "theirs.pem", "ca.pem"))
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(ours)
    authority.issue_cert("music.example").private_key_and_cert_chain_pem.write_to_path(theirs)
    server = start(tls=tls_context(ours), token=TOKEN)
    with pcsearch.connect(server.address, token=TOKEN, cafile=ca) as client:
        assert client.search(ELISE) == index.search(ELISE)
    with pytest.raises(ServerError, match="not trusted"):
        pcsearch.connect(f"tls://{server.address}")
    with pytest.raises(ServerError, match="not trusted"):
        pcsearch.connect(start(tls=tls_context(theirs)).address, cafile=ca)
    for mismatch in (server.address, f"tls://{start().address}"):
        with pytest.raises(ServerError, match="tls://"):
            pcsearch.connect(mismatch)
    with pytest.raises(ServerError, match="Cannot use the certificate"):
        tls_context(ca)
    monkeypatch.setenv("PCSEARCH_CAFILE", str(ca))
    with pcsearch.connect(f"tls://{server.address}", token=TOKEN) as client:
        assert len(client) == len(index)


@pytest.mark.skipif(not hasattr(socket, "AF_UNIX"), reason="no Unix sockets")
def test_a_unix_socket_is_private_and_replaces_only_a_stale_one():
    with tempfile.TemporaryDirectory() as folder:  # pytest's paths are too long for macOS
        path = f"{folder}/s"
        with socket.socket(socket.AF_UNIX) as stale:
            stale.bind(path)
        with listen_unix(path):
            assert stat.S_IMODE(os.stat(path).st_mode) == 0o600
            with pytest.raises(ServerError, match="already listens"), listen_unix(path):
                pass
            assert os.path.exists(path)
        assert os.listdir(folder) == []
        with open(path, "w") as file:
            file.write("mine")
        with pytest.raises(ServerError, match="not a socket"), listen_unix(path):
            pass
        assert os.path.getsize(path) == 4


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("localhost:9000", ("localhost", 9000)),
        ("localhost", ("localhost", 7440)),
        (" 9000\n", ("127.0.0.1", 9000)),
        (":9000", ("127.0.0.1", 9000)),
        ("[::1]:9000", ("::1", 9000)),
        ("/run/music", "/run/music"),
        ("music.sock", "music.sock"),
        ("unix:music", "music"),
    ],
)
def test_addresses(text, address):
    assert text_to_address(text) == address


@pytest.mark.parametrize("text", ["", "a:b", "a:70000", "a:0", "http://localhost:8000/", "a b"])
def test_wrong_addresses(text):
    with pytest.raises(ServerError, match="host:port"):
        text_to_address(text)
