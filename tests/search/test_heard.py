import numpy as np
import pytest
from bands import band, line_to_evidence, save

from pcsearch import Index, Notes
from pcsearch.notes.names import pitch_to_name
from pcsearch.query import parse
from pcsearch.repl.roll import with_heard
from pcsearch.search.channels.heard import channel as heard
from pcsearch.store import segments

TUNE = np.array([67, 72, 71, 74, 72, 76, 77, 74, 69, 71, 67, 65, 64, 69, 62, 60])
FRAMES = np.array([5, 15, 5, 10, 10, 20, 5, 5, 10, 10, 15, 5, 10, 5, 5, 20])


def typed(pitches=TUNE, rhythm=False):
    names = [pitch_to_name(pitch, rhythm) for pitch in pitches]
    return " ".join(f"{n}:{f / 10}" if rhythm else n for n, f in zip(names, FRAMES, strict=False))


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """Forty recordings whose notes have lost the tune. `late` has it at 30 s, two semitones up,
    and again at 68 s, five up; `early` opens with it."""
    rng = np.random.default_rng(0)

    def other(count):
        return 66 + np.cumsum(rng.integers(-4, 5, count)) % 14, np.resize([5, 10, 15, 10], count)

    lines = {f"other {n}": [other(200)] for n in range(38)}
    lines["late"] = [other(60), (TUNE + 2, FRAMES), other(60), (TUNE + 5, FRAMES), other(30)]
    lines["early"] = [(TUNE, FRAMES + 2), other(150)]
    with Index(tmp_path_factory.mktemp("heard") / "a.pcs", create=True) as index:
        with index.store.write() as writer:
            for title, parts in lines.items():
                pitches, frames = map(np.concatenate, zip(*parts, strict=True))
                onset = (np.cumsum(frames) - frames) / 20
                kept = np.where(np.arange(len(pitches)) % 4 == 0, pitches, 39)
                evidence = {"melody": line_to_evidence(pitches, frames, rng)}
                prepared = segments.prepare(Notes.of(kept, onset), evidence)
                writer.add(prepared, "", {"title": title, "kind": "audio"}, {"noisy": True})
        yield index


@pytest.mark.parametrize("rhythm", [False, True])
def test_a_tune_that_the_notes_have_lost_is_found_in_the_evidence(index, rhythm):
    results = index.search(typed(rhythm=rhythm))
    hits = {hit.title: hit for hit in results[:2]}
    assert (hits.keys(), results.verdict) == ({"early", "late"}, "match")
    assert results[2].confidence < 0.5
    hit = hits["late"]
    first, second = sorted([hit, *hit.occurrences], key=lambda place: place.start)
    assert (hit.channel, first.shift, second.shift) == ("heard", 2, 5)
    assert [first.start, second.start] == pytest.approx([30, 67.75], abs=0.06)
    assert 36.8 < first.end <= 37.8
    assert first.matches == ((0, 60), (4, 64), (8, 68), (12, 72))
    assert [pitch for pitch, _, _ in first.heard] == (TUNE + 2).tolist()


def test_options_narrow_the_search(index):
    def found(options):
        return [hit.title for hit in index.search(options) if hit.confidence > 0.5]

    assert found(f"{typed()} at=start") == ["early"]
    assert found(f"{typed()} transpose=off") == ["early"]
    assert found(f"{typed(TUNE + 2)} transpose=off") == ["late"]
    assert found(f"{typed()} title:late") == ["late"]
    assert found(typed(TUNE[::-1])) == []


def test_wildcards_and_a_wrong_note_are_passed(index):
    names = typed().split()
    names[3], names[9], names[12] = "?", "?", "F#"
    assert {hit.title for hit in index.search(" ".join(names))[:2]} == {"early", "late"}


def test_the_sketch_keeps_the_right_windows_among_very_few(index, monkeypatch):
    monkeypatch.setattr(heard, "WINDOWS", (8,))
    assert {hit.title for hit in index.search(typed())[:2]} == {"early", "late"}


def test_from_sound_to_hit(model, tmp_path):
    save(tmp_path / "band.wav", band([72, 72, 72, 72, *TUNE + 7], 0.4))
    with Index(tmp_path / "a.pcs", create=True) as index:
        index.add(tmp_path / "band.wav")
        assert index.search(typed()).verdict == "match"
        (hit,) = index.search(typed())
    assert (hit.shift, hit.start) == (7, pytest.approx(2.6, abs=0.15))
    assert len(hit.matches) >= 14


def test_the_roll_marks_the_heard_notes_that_fit(index):
    names = typed().split()
    names[5] = "F#"
    hit = next(hit for hit in index.search(" ".join(names)) if hit.title == "early")
    notes, place = with_heard(index.notes(hit.id), hit, parse(" ".join(names)).pattern)
    assert {k: notes.pitch[n] for k, n in place.matches} == {
        k: TUNE[k] for k in range(16) if k != 5
    }
