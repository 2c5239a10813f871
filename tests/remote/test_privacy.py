"""A client beyond loopback sees no absolute path."""

import json

import pytest
from remote.serving import ELISE, request

import pcsearch
from pcsearch.demo import TUNES
from pcsearch.remote import connection
from pcsearch.remote.privacy import Paths, discreet

CALLS = [
    ELISE,
    request("search", [ELISE]),
    request("piece", [1]),
    request("field_values", ["path"]),
    [request("pieces"), request("info")],
]


@pytest.fixture
def afar(monkeypatch):
    return lambda: monkeypatch.setattr(connection, "is_loopback", lambda _: False)


@pytest.mark.parametrize("call", CALLS)
def test_replies(server, afar, call):
    folder = json.dumps(str(TUNES.resolve().parent))[1:-1]
    assert folder in json.dumps(server.raw().ask(call))
    afar()
    reply = json.dumps(server.raw().ask(call))
    assert folder not in reply and f'"{TUNES.name}"' in reply


@pytest.mark.parametrize("kind", [pcsearch.StoreDamagedError, pcsearch.ReadError])
def test_errors_keep_their_class(server, held, afar, kind, caplog):
    def fail(*_, **__):
        raise kind("/home/ann/my music.pcs cannot be read.")

    held.search = fail
    assert "/home/ann" in server.raw().ask(ELISE)["error"]["message"]
    afar()
    with pcsearch.connect(server.address) as client, pytest.raises(kind, match="log") as caught:
        client.search(ELISE)
    assert "ann/" not in str(caught.value) and "/home/ann" in caplog.text


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("/home/ann/music/bach/air.mid", "music/bach/air.mid"),
        ("/home/ann/music", "music"),
        ("/home/ann/musical/air.mid", "air.mid"),
        ("/scores", "scores"),
        ("/air.mid", "air.mid"),
        (r"C:\Users\José\Music\a b\air.mid", "Music/a b/air.mid"),
        (r"\\nas\ann\air.mid", "air.mid"),
        ("AC/DC", "AC/DC"),
        ("/ˈmjuːzɪk/", "/ˈmjuːzɪk/"),
        ("", ""),
    ],
)
def test_a_path_starts_at_its_followed_folder(path, shown):
    paths = Paths(lambda: ["/home/ann/music", "/scores", r"C:\Users\José\Music"])
    assert paths.hide({"any": [{"name": path}, 3]}) == {"any": [{"name": shown}, 3]}


@pytest.mark.parametrize(
    "error",
    [
        pcsearch.QueryError("Write C/2 or /4, or path:*/live/*."),
        pcsearch.QueryError('"/my/own" is not a note.', "C D /my/own", 4, 11),
        pcsearch.PieceNotFoundError("There is no piece 7."),
    ],
)
def test_advice_still_reaches_the_client(error):
    assert discreet(error) is error
