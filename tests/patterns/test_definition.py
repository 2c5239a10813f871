"""Each kind of pattern gives just what the plain scan gives."""

import itertools

import numpy as np
import plain_patterns as plain
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from plain_patterns import Wanted

import pcsearch
from pcsearch import Notes
from pcsearch.notes.names import pitch_to_name

PITCHES = (48, 60, 62, 63, 64, 65, 72, 74)  # few, so that patterns recur


def random_piece(rng, size, parts, chordal, notated):
    gaps = rng.choice([0, 0.25, 0.25, 0.5] if chordal or parts else [0.25, 0.5], size)
    onset = np.cumsum(gaps) + (0 if notated else rng.uniform(0, 0.06, size))
    return Notes.of(
        rng.choice(PITCHES, size),
        onset,
        rng.choice([0.1, 0.25, 0.25, 0.5, 0.8] if chordal else [0.1, 0.25], size),
        part=rng.integers(0, parts, size) if parts else None,
        notated=notated,
    )


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    rng = np.random.default_rng(1)
    kinds = itertools.product((0, 2), (False, True), (False, True))
    pieces = [random_piece(rng, 70 if k == 1 else 24, *kind) for k, kind in enumerate(kinds)]
    pieces.append(Notes.of([60]))
    with pcsearch.Index(tmp_path_factory.mktemp("find") / "s", create=True) as index:
        yield index, {index.add_notes(notes, title="x").id: notes for notes in pieces}


def to_text(pattern):
    def word(note):
        name = "?" if note.pitch is None else pitch_to_name(note.pitch, note.octave)
        return name + (f":{note.length}" if note.length else "")

    return " ".join(map(word, pattern))


def agree(store, text, patterns, **options):
    index, pieces = store
    found = list(index.find(text))
    assert [(o.id, o.notes[0], o.notes[-1], o.errors, o.shift) for o in found] == [
        (key, *one)
        for key, notes in pieces.items()
        for one in plain.find(notes, patterns, **options)
    ]
    for one in found:
        notes, path = pieces[one.id], list(one.notes)
        assert notes.pitch[path].tolist() == list(one.pitches)
        assert one.start == notes.onset[path[0]]
        assert one.end == pytest.approx(notes.onset[path[-1]] + notes.duration[path[-1]])
    return found


@st.composite
def patterns(draw, sizes=(2, 4), timed=True):
    octaves = draw(st.sampled_from([st.just(False), st.just(True), st.booleans()]))
    lengths = st.sampled_from([1, 1, 2, None]) if timed and draw(st.booleans()) else st.none()
    pattern = []
    for k in range(draw(st.integers(*sizes))):
        pitch = draw(st.sampled_from(PITCHES + (None,) * (k != 1)))
        octave = pitch is not None and draw(octaves)
        pattern.append(
            Wanted(pitch if octave or pitch is None else pitch % 12, octave, draw(lengths))
        )
    return pattern


voices = st.sampled_from(["outer", "top", "bass", "any"])


@given(patterns(), voices, st.booleans(), st.booleans())
def test_exact_and_diatonic(store, pattern, voice, diatonic, transpose):
    text = f"{to_text(pattern)} voice={voice} transpose={transpose}"
    text += " intervals=diatonic" * diatonic
    agree(store, text, [pattern], voice=voice, diatonic=diatonic, transpose=transpose)


@settings(max_examples=40)
@given(patterns((3, 6)), voices, st.integers(1, 2), st.booleans())
def test_errors(store, pattern, voice, errors, diatonic):
    errors = 1 if len(pattern) < 5 else errors
    assume(2 * errors < sum(note.pitch is not None for note in pattern))
    voice = (
        voice if len(pattern) < 5 else voice.replace("any", "outer")
    )  # or the plain scan is slow
    text = f"{to_text(pattern)} voice={voice} errors={errors}" + " intervals=diatonic" * diatonic
    agree(store, text, [pattern], voice=voice, errors=errors, diatonic=diatonic)


@settings(max_examples=25)
@given(patterns(), voices)
def test_forms(store, pattern, voice):
    assume(len({note.octave for note in pattern if note.pitch is not None}) == 1)
    axis = next(note.pitch for note in pattern if note.pitch is not None)
    inverted = [n if n.pitch is None else n._replace(pitch=2 * axis - n.pitch) for n in pattern]
    forms = [pattern, inverted, pattern[::-1], inverted[::-1]]
    agree(store, f"{to_text(pattern)} forms=all voice={voice}", forms, voice=voice)


@settings(max_examples=25)
@given(patterns((2, 2)), patterns((2, 2)), patterns((2, 2)), st.integers(0, 2), voices)
def test_gaps_and_alternatives(store, head, one, other, gap, voice):
    text = f"{to_text(head)} ?{{0,{gap}}} ({to_text(one)}|{to_text(other[1:])}) voice={voice}"
    ways = [head + [Wanted(None)] * n + end for n in range(gap + 1) for end in (one, other[1:])]
    agree(store, text, ways, voice=voice)


@settings(max_examples=25)
@given(st.lists(st.sampled_from([1, 2, 3]), min_size=2, max_size=4), voices, st.integers(0, 1))
def test_rhythm_alone(store, lengths, voice, errors):
    errors *= len(lengths) > 2
    text = f'rhythm:"{" ".join(map(str, lengths))}" voice={voice} errors={errors}'
    agree(store, text, [[Wanted(None, False, n) for n in lengths]], voice=voice, errors=errors)


@settings(max_examples=20)
@given(st.text("UDR", min_size=1, max_size=4))
def test_contour(store, code):
    index, pieces = store
    expected = []
    for key, notes in pieces.items():
        (line,) = plain.lines_of(notes, "top")
        steps = "".join("RUD"[step] for step in np.sign(np.diff([c[0].pitch for c in line])))
        expected += [
            (key, line[k][0].index) for k in range(len(steps)) if steps.startswith(code, k)
        ]
    assert [(o.id, o.notes[0]) for o in index.find(f'contour:"*{code}" voice=top')] == expected


@pytest.mark.parametrize(
    ("pitch", "errors", "length"),
    [
        ([60, 62, 66, 63, 71], 0, 5),
        ([60, 62, 50, 63, 71], 1, 5),
        ([60, 62, 63, 71], 1, 4),
        ([60, 50, 62, 66, 63, 71], 1, 6),
    ],
)
def test_one_statement_is_one_occurrence(index, pitch, errors, length):
    index.add_notes(Notes.of([40, *pitch, 40]), title="x")
    found = index.find("C D F# Eb B errors=1")
    assert [(one.errors, len(one.notes)) for one in found] == [(errors, length)]
