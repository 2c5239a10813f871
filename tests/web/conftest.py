"""A small collection, served on loopback, and a Chromium that looks at it."""

import contextlib
import threading
from types import SimpleNamespace

import av
import httpx
import numpy as np
import pytest

import pcsearch
from pcsearch.demo import EXAMPLES, TUNES
from pcsearch.listening.decoding import sound_hash
from pcsearch.notes import Notes
from pcsearch.notes.names import pitch_to_name
from pcsearch.readers import read
from pcsearch.remote.address import HOST, listen_tcp
from pcsearch.remote.service import Service
from pcsearch.store import Store, prepare
from pcsearch.web.server import create_app, create_server
from pcsearch.web.site import Site
from tools.bench.web import QUIET, find_chromium

RATE, BEAT = 44_100, 0.3
MARKUP = '<img src=x onerror="document.title=1"><b>Air</b> & </svg>"'
ELISE = [76, 75, 76, 75, 76, 71, 74, 72, 69, 60, 64, 69, 71]
CODECS = {".wav": "pcm_s16le", ".aiff": "pcm_s16be", ".wma": "wmav2", ".flac": "flac"}
CODECS |= {".m4a": "aac", ".mp3": "libmp3lame"}


def tones(pitches):
    t = np.arange(int(BEAT * RATE)) / RATE
    envelope = np.minimum(t / 0.01, 1) * np.exp(-2 * t) * np.minimum((BEAT - t) / 0.03, 1)
    hertz = 440 * 2 ** ((np.array(pitches)[:, None] - 69) / 12)
    return (
        0.3 * envelope * sum(np.sin(2 * np.pi * k * hertz * t) / k**2 for k in (1, 2, 3))
    ).ravel()


def save(path, samples):
    with av.open(str(path), "w") as container:
        varying = {"abr": "1"} if path.suffix == ".mp3" else {}
        codec = CODECS[path.suffix]
        stream = container.add_stream(codec, RATE, varying, layout="stereo", bit_rate=128_000)
        for start in range(0, len(samples), 1152):
            block = np.tile(np.float32(samples[start : start + 1152]), (2, 1))
            frame = av.AudioFrame.from_ndarray(block, "fltp", "stereo")
            frame.sample_rate, frame.pts = RATE, start
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


@pytest.fixture(scope="session")
def collection(tmp_path_factory):
    """The demo's scores, and random tunes. Each tune's `query` is at 6 s."""
    folder = tmp_path_factory.mktemp("web")
    tunes = {}
    with contextlib.closing(Store(folder / "music.pcs", create=True)) as store, store.write() as to:
        for reading in read(TUNES):
            to.add(prepare(reading.notes), str(TUNES), reading.metadata, reading.source)
        for seed, suffix in enumerate([*CODECS, ".mid", ".ogg"]):
            pitches = np.random.default_rng(seed).integers(60, 76, 70)
            path = folder / f"tune{suffix}"
            source = {"seconds": 70 * BEAT}
            if suffix in CODECS:
                source["sound_hash"] = sound_hash(save(path, tones(pitches)))
            metadata = {"title": f"Tune {suffix}", "kind": "audio"}
            if suffix == ".mid":
                metadata = {"title": MARKUP, "composer": MARKUP, "kind": "midi"}
            notes = Notes.of(pitches, duration=BEAT)
            piece = to.add(prepare(notes), str(path), metadata, source)
            query = " ".join(map(pitch_to_name, pitches[20:34]))
            tunes[suffix] = SimpleNamespace(id=piece.id, path=path, pitches=pitches, query=query)
    clip = save(folder / "clip.wav", np.pad(tones(ELISE), (RATE // 2, 0)))
    return SimpleNamespace(store=folder / "music.pcs", tunes=tunes, clip=clip, markup=MARKUP)


@contextlib.contextmanager
def serving(store, token=None, *, port=0, **site):
    with (
        pcsearch.Index(store) as index,
        contextlib.closing(Service(index, token=token)) as service,
        listen_tcp(HOST, port, has_token=False) as listener,
    ):
        index.warm_up()
        address = f"http://{HOST}:{listener.getsockname()[1]}"
        server = create_server(create_app(service, site=Site(EXAMPLES, **site)))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve():
    return serving


@pytest.fixture(scope="session")
def address(collection):
    with serving(collection.store) as address:
        yield address


@pytest.fixture(scope="session")
def private_address(collection):
    with serving(collection.store, "open sesame") as address:
        yield address


@pytest.fixture
def empty_address(tmp_path):
    pcsearch.Index(tmp_path / "empty.pcs", create=True).close()
    with serving(tmp_path / "empty.pcs") as address:
        yield address


@pytest.fixture(scope="session")
def client(address):
    with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
        yield client


# Playwright runs an event loop in this thread, so it must be gone before other modules' tests.
@pytest.fixture(scope="module")
def browser(collection):
    from playwright.sync_api import sync_playwright

    chromium = find_chromium()
    if not chromium:
        pytest.skip("put Chromium on PATH, or set PCSEARCH_CHROMIUM")
    microphone = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={collection.clip}%noloop",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET + microphone)


@pytest.fixture
def page(browser, address, request):
    """A script's error, or a breach of the content policy, fails the test."""
    options = getattr(request, "param", {"viewport": {"width": 1280, "height": 800}})
    with browser.new_context(base_url=address, **options) as context:
        context.set_default_timeout(60_000)
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda m: "Content Security Policy" in m.text and faults.append(m.text))
        yield page
        assert not faults
