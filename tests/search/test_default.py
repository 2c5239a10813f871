"""What the default ranker finds, where, and how sure it says it is."""

import dataclasses

import numpy as np
import plain
import pytest

from pcsearch import CancelledError, Index, Notes
from pcsearch.demo import EXAMPLES, TUNES
from pcsearch.notes.names import pitch_to_name
from pcsearch.search.channels import blocks, paths

rng = np.random.default_rng(5)
CHORALES = [plain.chorale(rng, 150) for _ in range(30)]
MOVEMENTS = [plain.chorale(rng, 250) for _ in range(3)]
REFRAIN = plain.wander(rng, 18, 72, 83)


def scanning(aligner, notes):
    rounds = tuple(budget._replace(scanned=notes) for budget in aligner.rounds)
    return dataclasses.replace(aligner, rounds=rounds)


def rondo():
    voices = plain.chorale(rng, 150)
    for at, shift in ((10, 0), (60, 2), (120, 0)):
        voices[0][at : at + 18] = REFRAIN + shift
    return voices


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Pieces 0 to 29 are chorales, 30 is a sonata, 31 a clip of its last movement, 32 a rondo."""
    sonata = [np.concatenate(voice) for voice in zip(*MOVEMENTS, strict=True)]
    clip = [voice[100:140] for voice in MOVEMENTS[2]]
    with Index(tmp_path_factory.mktemp("default"), create=True) as index:
        plain.fill(index, [plain.texture(rng, v) for v in (*CHORALES, sonata, clip, rondo())])
        yield index


@pytest.fixture(params=["scanned", "voted"])
def index(request, stored, monkeypatch):
    """A store so small is scanned whole, unless it is made to use its q-grams."""
    if request.param == "voted":
        monkeypatch.setattr(paths, "EXACT", scanning(paths.EXACT, 0))
        monkeypatch.setattr(blocks, "SCAN_PAIRS", 0)
    return stored


@pytest.mark.parametrize("voice", [0, 1, 2])
def test_a_tune_in_any_voice_and_key(index, voice):
    found = index.search(plain.typed(CHORALES[7][voice][40:60] - 5))
    hit = found[0]
    assert (hit.title, hit.shift, found.verdict) == ("7", 5, "match")
    assert (hit.start, hit.end) == pytest.approx((17, 25), abs=0.05)
    assert hit.matches == tuple((i, 3 * (40 + i) + 2 - voice) for i in range(20))
    assert found[1].confidence < 0.5


def test_wrong_missing_extra_and_unknown_notes(index):
    tune = CHORALES[3][0][20:48].tolist()
    tune[4] += 1
    del tune[11]
    tune.insert(18, tune[17] + 2)
    tune[23] = -1
    hit = index.search(plain.typed(tune))[0]
    assert hit.title == "3" and hit.start == pytest.approx(9, abs=0.05)
    assert {0, 10, 11, 23, 27} <= dict(hit.matches).keys() and 4 not in dict(hit.matches)


def test_rhythm_tells_two_settings_apart_at_any_tempo(tmp_path):
    tune, even, dotted = plain.wander(rng, 10), [1, 1] * 5, [3, 1] * 5
    with Index(tmp_path, create=True) as index:
        plain.fill(
            index, [Notes.of(tune, duration=np.array(beats) / 5) for beats in (even, dotted)]
        )
        for title, beats in enumerate((even, dotted)):
            query = " ".join(f"{pitch_to_name(p)}:{b}/4" for p, b in zip(tune, beats, strict=True))
            first, second = index.search(query)
            assert first.title == str(title) and first.score > second.score + 1


def test_other_occurrences(index):
    hit = index.search(plain.typed(REFRAIN))[0]
    places = sorted((round(place.start), place.shift) for place in (hit, *hit.occurrences))
    assert (hit.title, places) == ("32", [(5, 0), (25, 2), (49, 0)])


def test_a_movement_finds_its_sonata_and_a_clip_of_itself(index):
    hits = {hit.title: hit for hit in index.search(notes=plain.texture(rng, MOVEMENTS[2], 0.3))}
    assert list(hits)[:2] == ["30", "31"]
    assert (hits["30"].start, hits["30"].end) == pytest.approx((201, 301), abs=0.1)
    assert [hit.confidence > 0.9 for hit in hits.values()] == [True] * 2 + [False] * (len(hits) - 2)


def test_a_noisy_transcription(index):
    heard = plain.texture(rng, CHORALES[11])[90:300]
    ghosts = rng.choice(len(heard), 60)
    kept = np.append(np.flatnonzero(rng.random(len(heard)) > 0.2), ghosts)
    pitch = heard.pitch[kept] + 19 * (np.arange(len(kept)) >= len(kept) - 60)
    found = index.search(notes=Notes.of(pitch, heard.onset[kept] + rng.uniform(0, 0.07, len(kept))))
    assert found[0].title == "11" and found.convincing


@pytest.mark.parametrize("rhythm", [False, True])
@pytest.mark.parametrize("scanned", [0, 1e6])
def test_a_tune_in_a_transcription_that_lost_a_third(tmp_path, monkeypatch, rhythm, scanned):
    monkeypatch.setattr(paths, "GAPPED", scanning(paths.GAPPED, scanned))
    own = np.random.default_rng(1)
    tunes = [(plain.wander(own, 60), own.choice([0.2, 0.4, 0.6], 60)) for _ in range(40)]
    kept = np.setdiff1d(np.arange(60), [21, 22, 25, 27, 28, 29, 37, 39, 40])
    with Index(tmp_path, create=True) as index:
        plain.fill(index, [Notes.of(p, duration=d, confidence=0.7)[kept] for p, d in tunes])
        pitch, lengths = (column[18:44] for column in tunes[9])
        words = [f"{pitch_to_name(p - 4)}:{d:.1f}" for p, d in zip(pitch, lengths, strict=True)]
        found = index.search(" ".join(words) if rhythm else plain.typed(pitch - 4))
    assert (found[0].title, found[0].shift, found.verdict) == ("9", 4, "match")
    assert found[0].start == pytest.approx(tunes[9][1][:18].sum(), abs=0.01)
    assert [note for _, note in found[0].matches] == list(range(18, 35))
    assert found[1].confidence < 0.5


@pytest.mark.parametrize("notes", [100, 450])
def test_transcriptions_too_many_to_scan(tmp_path, monkeypatch, notes):
    """A ghost follows every fourth note, which breaks the longer q-grams."""
    for name in ("SCAN_PAIRS", "NOISY_PAIRS"):
        monkeypatch.setattr(blocks, name, 0)
    own = np.random.default_rng(2)
    played = [own.integers(48, 84, 600) for _ in range(20)]
    heard = [np.insert(p, np.arange(4, 600, 4), own.integers(48, 84, 149)) for p in played]
    with Index(tmp_path, create=True) as index:
        plain.fill(index, [Notes.of(pitch, confidence=0.6) for pitch in heard])
        found = index.search(plain.typed(played[4][50 : 50 + notes]) + " rank=passage")
    assert found[0].title == "4" and found.convincing


def test_flattened_chords_typed_as_notes(index):
    hit = index.search(plain.typed(index.pitch_classes(13)[150:180] + 3))[0]
    assert (hit.id, hit.shift, hit.matches[0], len(hit.matches)) == (13, 9, (0, 150), 30)


def test_music_that_is_not_there_convinces_nobody(index):
    for _ in range(5):
        assert not index.search(plain.typed(plain.wander(rng, 20))).convincing
    assert index.search(notes=plain.texture(rng, plain.chorale(rng, 200))).verdict == "none"


@pytest.mark.parametrize("query", ["C", "C D", "C D E", "C ? E", 'contour:"*UUD"'])
def test_too_few_notes_fit_many_pieces(index, query):
    found = index.search(query)
    assert found.verdict == "ambiguous" and len(found) == 10


def test_a_contour(index):
    moves = "".join("DRU"[step + 1] for step in np.sign(np.diff(CHORALES[9][0][30:70])))
    assert index.search(f'contour:"*{moves}"')[0].title == "9"


@pytest.mark.parametrize("rank", ["melody", "passage"])
def test_at_start_and_transpose_off(index, rank):
    notes = CHORALES[5][0] if rank == "melody" else index.pitch_classes(6)
    opening, middle = (f"{plain.typed(notes[k : k + 24])} rank={rank}" for k in (0, 90))
    assert index.search(f"{opening} at=start")[0].title == index.search(middle)[0].title == "5"
    assert not index.search(f"{middle} at=start").convincing
    assert index.search(f"{middle} transpose=off")[0].title == "5"
    moved = index.search(f"{plain.typed(notes[90:114] + 1)} rank={rank} transpose=off")
    assert not moved.convincing and {hit.shift for hit in moved} == {0}


def test_forty_copies_are_not_chance(tmp_path):
    with Index(tmp_path, create=True) as index:
        plain.fill(index, [plain.texture(rng, CHORALES[0]) for _ in range(40)])
        assert index.search(plain.typed(CHORALES[0][0][:24])).convincing
        assert index.search("like:1").convincing
        assert index.search("like:1 notes=100..200").convincing


def test_a_store_of_one_piece(tmp_path):
    with Index(tmp_path, create=True) as index:
        plain.fill(index, [plain.texture(rng, CHORALES[0])])
        assert index.search(plain.typed(CHORALES[0][0][30:46])).convincing
        assert index.search(notes=index.notes(1)[60:160]).convincing
        assert not index.search(plain.typed(CHORALES[1][0][30:46])).convincing
        assert not index.search(notes=plain.texture(rng, CHORALES[1])).convincing


def test_a_family_of_tunes(tmp_path):
    """Each variant is made from the last, so the far ones are found through the near ones."""
    tunes, tune = [], plain.wander(rng, 48)
    for shift in range(6):
        tune = np.delete(np.where(rng.random(len(tune)) < 0.15, tune + 2, tune), rng.integers(40))
        tunes.append(tune + shift)
    tunes += [plain.wander(rng, 45) for _ in range(40)]
    with Index(tmp_path, create=True) as index:
        plain.fill(index, [Notes.of(tune, notated=True) for tune in tunes])
        assert {hit.title for hit in index.search("like:1 top=5")} == set("12345")


def test_cancelling(index):
    with pytest.raises(CancelledError):
        index.search("C D E F G", cancel=lambda: True)


def test_the_demo_s_examples(tmp_path):
    with Index(tmp_path, create=True) as index:
        index.add(TUNES)
        for example in EXAMPLES:
            assert index.search(example.query)[0].title == example.title, example.query
