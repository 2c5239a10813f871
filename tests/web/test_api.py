"""The HTTP API, its guard, and the command."""

import io
import os
import socket
import tempfile
import wave

import httpx
import numpy as np
import pytest

import pcsearch
from pcsearch import limits
from pcsearch.cli import main
from pcsearch.listening.decoding import decode
from pcsearch.remote.wire import decode as from_json
from pcsearch.remote.wire import encode
from tools.support.servers import serving

ELISE = "E D# E D# E B D C A"


def test_search_gives_the_object_of_the_library(client, collection):
    with pcsearch.Index(collection.store) as index:
        expected = from_json(encode(index.search(ELISE).to_json()))
    assert expected["hits"][0]["title"] == "Für Elise"
    assert client.get("/api/search", params={"q": ELISE}).json() == expected
    assert client.post("/api/search", json={"query": ELISE}).json() == expected


def test_words_are_searched_and_outlast_the_music(client):
    found = client.get("/api/search", params={"q": "elise fuer"}).json()
    assert found["hits"][0]["title"] == "Für Elise"
    assert found["reading"] == 'Read as the words "elise fuer".'
    kept = client.get("/api/filters", params={"q": "chopin -waltz C D E F top=3"}).json()
    assert kept == {"query": "chopin -waltz top=3"}
    for text in ("do re mi:2", "1 1 5 0", "K:D |:FA dA:|", "fur elise", "C D #4:2"):
        assert "<svg" in client.get("/api/preview", params={"q": text}).json()["svg"]


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/api/search", 400, "as q"),
        ("/api/search?q=C+H%23", 400, "not a note"),
        ("/api/search?q=file:clip.wav", 400, "opens no files"),
        ("/api/search?q=C+D+top=5000", 400, "top=1000"),
        ("/api/preview?q=like:9999", 404, "9999"),
        ("/api/pieces/9999", 404, "9999"),
        ("/api/pieces/one/audio", 400, "whole number"),
        (f"/api/pieces/{'9' * 19}/notes", 400, "whole number"),
        ("/api/pieces/1/notes?start=nan", 400, "start"),
        ("/api/pieces/1/audio", 404, "not a recording"),
        ("/api/pieces/1/wav", 404, "not a recording"),
        ("/api/pieces/1/score?start=9999", 422, "no bars"),
        ("/api/values", 400, "field"),
        ("/api/read", 405, "Not Allowed"),
        ("/static/..%2Fguard.py", 404, "Not Found"),
    ],
)
def test_a_bad_request_is_told_the_cause(client, path, status, cause):
    response = client.get(path)
    assert response.status_code == status
    assert cause in response.json()["error"]["message"]


@pytest.mark.parametrize("body", [b"", b"[1]", b"\xff", b'{"query": 3}', b'{"q": "C"}'])
def test_a_bad_body_is_refused(client, body):
    for path in ("/api/search", "/api/preview", "/api/filters"):
        assert client.post(path, content=body).status_code == 400


@pytest.mark.parametrize(
    "kept",
    [
        "id:1..100 TOP = 3",
        '-"album artist":gould',
        "title:“Für Elise”|'The Trout' título: like:4",
        'title:"a abc:B"',
    ],
)
def test_filters_outlast_the_music(client, kept):
    for text in (f"Ebb:2 C4:1 {kept} rest:1", f'abc:"A2 F" time=1..2 {kept} top=x title:"open'):
        assert client.get("/api/filters", params={"q": text}).json() == {"query": kept}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1234"}, 200),
        ({"Host": "[::1]:1234"}, 200),
        ({"Host": "localhost:1234", "Origin": "http://localhost:1234"}, 200),
        ({"Host": "music.example"}, 403),
        ({"Host": "127.0.0.1.music.example"}, 403),
        ({"Origin": "http://music.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_other_sites_are_refused(client, headers, status):
    response = client.get("/api/info", headers=headers)
    assert response.status_code == status
    assert response.headers["content-security-policy"].startswith("default-src 'none'")


@pytest.mark.parametrize(
    ("token", "status"), [("", 401), ("Bearer no", 401), ("Bearer open sesame", 200)]
)
def test_a_token_guards_the_whole_api(private_address, collection, token, status):
    with httpx.Client(base_url=private_address, trust_env=False) as client:
        for path in ("search?q=C+D+E", "info", f"pieces/{collection.tunes['.wav'].id}/audio"):
            assert (
                client.get(f"/api/{path}", headers={"Authorization": token}).status_code == status
            )


def test_an_open_address_needs_a_token(collection, capsys, monkeypatch):
    monkeypatch.delenv("PCSEARCH_TOKEN", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listened"))
    assert main(["web", "--store", str(collection.store), "--host", "0.0.0.0"]) == 20
    assert "token" in capsys.readouterr().err


def test_the_command_serves_the_page(collection):
    with serving(collection.store, "web") as address:
        assert address.startswith("http://127.0.0.1:")
        assert "<title>pcsearch</title>" in httpx.get(address, trust_env=False, timeout=60).text


def test_a_recording_is_served_in_ranges(client, collection):
    tune = collection.tunes[".flac"]
    response = client.get(f"/api/pieces/{tune.id}/audio", headers={"Range": "bytes=100-199"})
    assert (response.status_code, response.headers["content-type"]) == (206, "audio/flac")
    assert response.content == tune.path.read_bytes()[100:200]


@pytest.mark.parametrize("suffix", [".aiff", ".flac"])
def test_ranges_of_the_decoded_sound_are_those_of_the_whole(client, collection, suffix):
    path = f"/api/pieces/{collection.tunes[suffix].id}/wav"
    whole = client.get(path).content
    with wave.open(io.BytesIO(whole)) as sound:
        assert (sound.getnframes(), sound.getnchannels()) == (21 * 44_100, 2)
    parts = {
        "0-1": whole[:2],
        "41-99": whole[41:100],
        "3000003-": whole[3000003:],
        "-9": whole[-9:],
    }
    for asked, part in parts.items():
        response = client.get(path, headers={"Range": f"bytes={asked}"})
        assert response.status_code == 206
        assert response.content == part
    assert client.get(path, headers={"Range": f"bytes={len(whole)}-"}).status_code == 416


@pytest.mark.parametrize("suffix", [".wma", ".mp3"])
def test_a_decoded_range_is_the_sound_at_that_second(client, collection, suffix):
    tune, first = collection.tunes[suffix], 44 + 15 * 44_100 * 4
    asked = {"Range": f"bytes={first}-{first + 44_100 * 4 - 1}"}
    sent = np.frombuffer(client.get(f"/api/pieces/{tune.id}/wav", headers=asked).content, "<i2")
    whole = np.concatenate(list(decode(tune.path, 44_100)))
    lag = np.correlate(whole[14 * 44_100 : 17 * 44_100 : 9], sent[::18] / 1.0).argmax() * 9 / 44_100
    assert lag == pytest.approx(1, abs=0.06)


def test_uploads_are_read_capped_and_not_kept(client, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 100)

    def send(name, content):
        return client.post("/api/read", params={"name": name}, content=content)

    assert send("../Tune.ABC", b"X:1\nK:D\nDEF").json()["pitch"] == [62, 64, 66]
    assert send("a.mid", b"junk").status_code == send("a.pdf", b"junk").status_code == 422
    assert send("a.mid", bytes(101)).status_code == 413
    assert send("a.mid", iter([bytes(60)] * 2)).status_code == 413
    assert not [name for name in os.listdir(tmp_path) if name.startswith("pcsearch-upload")]


def test_a_passage_has_the_notes_that_sound_in_it(client, collection):
    tune = collection.tunes[".mid"]
    notes = client.get(f"/api/pieces/{tune.id}/notes?start=6.1&end=6.9").json()
    assert notes["index"] == [20, 21, 22]
    assert notes["pitch"] == tune.pitches[20:23].tolist()


def test_no_text_of_a_query_or_piece_is_in_an_engraving(client):
    svg = client.get("/api/preview", params={"q": 'C D title:"<b>Elise"'}).json()["svg"]
    assert svg.count('class="note ') == 2
    assert "Elise" not in svg + client.get("/api/pieces/1/score").text
