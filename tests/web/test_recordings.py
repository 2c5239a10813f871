"""Only what was indexed is played, and only this machine learns where it lies."""

import asyncio
import contextlib
import json
import os

import av
import httpx
import pytest
from music_files import write_midi
from web.conftest import ELISE, save, serving, tones

import pcsearch
from pcsearch.export import export
from pcsearch.remote.service import Service
from pcsearch.web.server import create_app


def get(index, url, peer="127.0.0.1", **headers):
    """The application is called in this process, so `peer` can be any address."""

    async def ask():
        with contextlib.closing(Service(index, token="t")) as service:
            transport = httpx.ASGITransport(create_app(service), client=(peer, 1))
            async with httpx.AsyncClient(
                transport=transport, base_url="http://localhost"
            ) as client:
                return await client.get(url, headers={"Authorization": "Bearer t"} | headers)

    return asyncio.run(ask())


@pytest.fixture
def index(tmp_path):
    write_midi(tmp_path / "heard" / "air.mid", 1)
    (tmp_path / "music").mkdir()
    save(tmp_path / "music" / "air.flac", tones(ELISE))
    save(tmp_path / "private.flac", tones(ELISE[::-1]))
    (tmp_path / "private.txt").write_text("private")
    with pcsearch.Index(tmp_path / "music.pcs", create=True) as index:
        assert index.add(tmp_path / "music", transcriptions=tmp_path / "heard").added == 1
        yield index


@pytest.mark.parametrize("form", ["audio", "wav"])
@pytest.mark.parametrize(
    "other", ["private.txt", "private.flac", "pipe", "music/air.flac", "heard"]
)
def test_a_link_in_a_recordings_place_is_not_served(index, tmp_path, form, other):
    assert get(index, f"/api/pieces/1/{form}").status_code == 200
    path = tmp_path / "music" / "air.flac"
    if other == "pipe" and hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / other)
    path.unlink()
    missing = get(index, f"/api/pieces/1/{form}")
    path.symlink_to(tmp_path / other)
    response = get(index, f"/api/pieces/1/{form}")
    assert (response.status_code, response.content) == (404, missing.content)


def test_a_running_server_notices_a_file_that_is_written_over(index, tmp_path):
    with serving(index.path) as address, httpx.Client(base_url=address, trust_env=False) as client:
        assert client.get("/api/pieces/1/audio").status_code == 200
        (tmp_path / "music" / "air.flac").write_bytes((tmp_path / "private.flac").read_bytes())
        assert client.get("/api/pieces/1/audio").status_code == 404


def test_new_tags_do_not_silence_a_recording(index, tmp_path):
    path, tagged = tmp_path / "music" / "air.flac", tmp_path / "tagged.flac"
    with av.open(str(path)) as source:
        encoder = source.metadata["encoder"].encode()
    tagged.write_bytes(path.read_bytes().replace(encoder, b"x" * len(encoder)))
    assert tagged.read_bytes() != path.read_bytes()
    tagged.replace(path)
    assert get(index, "/api/pieces/1/audio").content == path.read_bytes()


@pytest.mark.parametrize(("name", "status"), [("music/air.flac", 200), ("private.flac", 404)])
def test_an_import_cannot_name_another_recording(index, tmp_path, name, status):
    export(index, tmp_path / "all.jsonl")
    line = json.loads((tmp_path / "all.jsonl").read_text())
    (tmp_path / "all.jsonl").write_text(json.dumps(line | {"path": str(tmp_path / name)}))
    with pcsearch.Index(tmp_path / "other.pcs", create=True) as other:
        assert other.add(tmp_path / "all.jsonl").added == 1
        assert other.sync() == pcsearch.Report(unchanged=1)
        for form in ("audio", "wav"):
            assert get(other, f"/api/pieces/1/{form}").status_code == status


AFAR = [{"peer": "192.0.2.7"}, {"Host": "music.example"}, {"X-Forwarded-For": "192.0.2.7"}]


@pytest.mark.parametrize("client", AFAR)
@pytest.mark.parametrize("url", ["search?q=kind:audio", "info", "pieces/1", "values?field=path"])
def test_a_client_from_afar_sees_no_absolute_path(index, tmp_path, url, client):
    assert tmp_path.name in get(index, f"/api/{url}").text
    text = get(index, f"/api/{url}", **client).text
    assert tmp_path.name not in text
    assert ('["music"]' if url == "info" else '"music/air.flac"') in text


@pytest.mark.parametrize("url", ["info", "pieces/1/notes", "pieces/1/audio"])
def test_nor_in_an_error(index, tmp_path, monkeypatch, url):
    def fail(*_):
        raise pcsearch.StoreDamagedError(f"{tmp_path} is damaged.")

    for method in ("info", "notes", "piece"):
        monkeypatch.setattr(index, method, fail)
    assert tmp_path.name in get(index, f"/api/{url}").text
    error = get(index, f"/api/{url}", **AFAR[0]).json()["error"]
    assert tmp_path.name not in error["message"] and error["data"]["type"] == "StoreDamagedError"
