import dataclasses

import numpy as np
import plain
import pytest
from singers import hum, song

from pcsearch import Index, Notes
from pcsearch.errors import PcsearchError
from pcsearch.notes.track import Track
from pcsearch.remote.wire import decode, encode, json_to_notes, notes_to_json
from pcsearch.search.channels.sung import candidates

SONGS = 40


def accompanied(tune):
    """Over a broken chord of three notes to each of the tune's."""
    under = (tune.onset[:, None] + tune.duration[:, None] * np.arange(3) / 3).ravel()
    pitch = np.append(tune.pitch + 7, np.resize([43, 50, 47, 55], len(under)))
    velocity = np.repeat([90, 55], [len(tune), len(under)])
    return Notes.of(
        pitch, np.append(tune.onset, under), np.append(tune.duration, 0 * under + 0.1), velocity
    )


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    with Index(tmp_path_factory.mktemp("sung"), create=True) as index:
        plain.fill(index, [accompanied(song(n)) if n % 2 else song(n) for n in range(SONGS)])
        yield index


@pytest.mark.parametrize(
    "manner", [{}, {"slip": 2}, {"drift": -2.5}, {"pace": 0.6}, {"pace": 1.8, "key": 19.5}]
)
@pytest.mark.parametrize("number", [4, 7])
def test_a_hum_finds_its_place_in_a_line_or_in_polyphony(index, number, manner):
    results = index.search(notes=hum(song(number)[20:38], **manner))
    assert (results[0].id, results[0].channel, results.verdict) == (number + 1, "sung", "match")
    assert results[0].start == pytest.approx(song(number).onset[20], abs=1.1)


def test_matches_pair_the_notes_that_were_sung(index):
    notes = hum(song(6)[:16], key=-3, drift=0, error=0.05)
    hit = index.search("transpose=on", notes=notes)[0]
    asked, found = np.array(hit.matches).T
    assert hit.shift == 3
    assert len(asked) >= 14
    assert (notes.pitch[asked] + 3 == song(6).pitch[found]).all()


def test_a_tune_that_is_not_there_is_no_match(index):
    verdicts = [index.search(notes=hum(song(100 + n)[:16], n)).verdict for n in range(12)]
    assert verdicts.count("match") <= 1


def test_options_apply(index):
    def finds(query, notes):
        return any(hit.id == 9 and hit.confidence > 0.5 for hit in index.search(query, notes=notes))

    opening, late = hum(song(8)[:18], key=-12, drift=0), hum(song(8)[28:], key=3, drift=0)
    assert finds("at=start transpose=off", opening)
    assert finds("", late)
    assert not finds("at=start", late)
    assert not finds("transpose=off", late)
    pitch, duration = (
        np.r_[getattr(song(2), c)[:18], getattr(song(8), c)[:18]] for c in ("pitch", "duration")
    )
    both = hum(Notes.of(pitch, duration=duration), pace=1)
    assert finds(f"time={song(2).onset[18]}..", both)
    assert not finds(f"time=..{song(2).onset[18]}", both)


def test_the_index_leads_to_what_a_scan_finds(index, monkeypatch):
    hums = [hum(song(n)[10:30], n) for n in range(10)]
    scanned = [index.search(notes=notes)[0] for notes in hums]
    monkeypatch.setattr(candidates, "SMALL_STORE", 0)
    monkeypatch.setattr(candidates, "ROUNDS", [candidates.Budget(0, 4, 6, 1e5, 0, 20, 1)])
    for notes, hit in zip(hums, scanned, strict=True):
        results = index.search(notes=notes)
        assert results.cut
        assert (results[0].id, results[0].start) == (hit.id, hit.start)


@pytest.mark.parametrize("frames", [0, 1, 13, 40, 5000])
def test_any_track_can_be_searched(index, frames):
    rng = np.random.default_rng(frames)
    for pitch in (np.full(frames, 60), 60 + np.cumsum(rng.normal(0, 0.3, frames)) % 30):
        track = Track.of(pitch, np.zeros(frames), rng.random(frames))
        notes = dataclasses.replace(Notes.of([60, 62], duration=30), track=track)
        assert index.search(notes=notes).verdict != "match"


def test_a_track_crosses_the_wire_whole(index):
    notes = hum(song(4)[:16])
    sent = json_to_notes(decode(encode(notes_to_json(notes))))
    assert index.search(notes=sent).hits == index.search(notes=notes).hits


@pytest.mark.parametrize(
    "track",
    [
        [],
        {"pitch": [60]},
        {"pitch": [60, 61], "noise": [0], "level": [1]},
        {"pitch": [600], "noise": [0], "level": [1]},
        {"pitch": ["60"], "noise": [0], "level": [1]},
        {"pitch": 60, "noise": 0, "level": 1},
    ],
)
def test_a_faulty_track_is_refused(track):
    with pytest.raises(PcsearchError, match="track"):
        json_to_notes({"pitch": [60], "track": track})
