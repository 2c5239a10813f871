import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pcsearch
from pcsearch import Notes, QueryError
from pcsearch.notes.chords import KINDS, TRIADS, chord_to_symbol, word_to_chord

SONG = "C Am Dm G7 C F Bdim E Am D7 G Cm Ab Fm G C"


def played(chords, rng, broken=False, **how):
    """Each chord for two seconds, in a random voicing."""
    pitch, onset = [], []
    for k, (root, kind) in enumerate(chords):
        tones = [48 + (root + step) % 12 + 12 * rng.integers(3) for step in KINDS[kind][0]]
        pitch += [tones[n % len(tones)] for n in range(8)] if broken else tones
        onset += [2 * k + n / 4 for n in range(8)] if broken else [2 * k] * len(tones)
    return Notes.of(pitch, onset, 0.25 if broken else 2, **how)


def chords_of(text):
    return list(map(word_to_chord, text.split()))


CHORDS = chords_of("C Dm G G7 Am Dm7 Bdim Bm7b5 Fmaj7 D")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    rng = np.random.default_rng(2)
    chords = [CHORDS[k] for k in rng.integers(len(CHORDS), size=400)]
    with pcsearch.Index(tmp_path_factory.mktemp("chords") / "s", create=True) as index:
        index.add_notes(played(chords, rng, notated=True), title="x")
        yield index, chords


def merged(chords):
    """(place, root, kind) of each run of one triad."""
    runs = itertools.groupby(enumerate(chords), lambda it: (it[1][0], it[1][1] & TRIADS))
    runs = [(root, list(run)) for (root, _), run in runs]
    return [(r[0][0], root, np.bitwise_or.reduce([c[1] for _, c in r])) for root, r in runs]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(CHORDS), min_size=1, max_size=3), st.booleans())
def test_progressions_are_what_a_plain_scan_gives(store, wanted, transpose):
    (index, chords), expected = store, []
    line, pattern = merged(chords), merged(wanted)
    for k, shift in itertools.product(
        range(len(line) - len(pattern) + 1), range(12 * transpose or 1)
    ):
        pairs = zip(line[k:], pattern, strict=False)
        if all(a[1] == (b[1] + shift) % 12 and a[2] & b[2] == b[2] for a, b in pairs):
            expected.append((2 * line[k][0], shift))
    text = f'chords:"{" ".join(chord_to_symbol(*c) for c in wanted)}" transpose={transpose}'
    assert [(one.start, one.shift) for one in index.find(text)] == expected


@pytest.mark.parametrize(
    ("numerals", "symbols"),
    [
        ("ii-V7-I", "Dm G7 C"),
        ("i VI iio V i", "Cm Ab Ddim G Cm"),
        ("I V7/V viiø7 bVII", "C D7 Bm7b5 Bb"),
        ("i VII viio7", "Cm Bb Bdim7"),
        ("C G7 C", "C G7 C"),
    ],
)
def test_chords_need_no_prefix(index, numerals, symbols):
    assert f"({symbols})" in index.find(numerals).reading


@pytest.mark.parametrize(
    "text", ['"C Csus4"', '"C/E F"', '"I V6"', '"ii V" voice=top', '"I V" transpose=off']
)
def test_what_cannot_be_found_is_refused(index, text):
    with pytest.raises(QueryError):
        index.find(f"chords:{text}")


def test_broken_chords_among_stray_notes(index):
    rng = np.random.default_rng(3)
    clean = played(chords_of(SONG), rng, broken=True)
    strays = np.arange(0.6, 32, 2)
    pitch, onset = np.r_[clean.pitch, rng.integers(70, 90, 16)], np.r_[clean.onset, strays]
    index.add_notes(Notes.of(pitch, onset, np.r_[clean.duration, [0.08] * 16]), title="x")
    assert [(round(one.start), one.names) for one in index.find("ii V7 I")] == [
        (4, "Dm G7 C"),
        (16, "Am D7 G"),
    ]


def test_passing_notes_and_the_root_of_a_diminished_seventh(index):
    slices = [(60, 64, 67), (60, 62, 67), (62, 65, 68, 71), (60, 63, 67)]
    onset = [k for k, chord in enumerate(slices) for _ in chord]
    index.add_notes(Notes.of(sum(slices, ()), onset, 1, notated=True), title="x")
    assert [one.names for one in index.find("C Bdim7 Cm")] == ["C Bdim7 Cm"]


def test_search_matches_only_what_few_pieces_hold(index):
    rng = np.random.default_rng(4)
    song = index.add_notes(played(chords_of(SONG), rng), title="song")
    assert index.search("ii V I").verdict == "none"
    for _ in range(4):
        index.add_notes(played(chords_of("Em A D G D"), rng), title="other")
    results = index.search(SONG)
    assert (results.verdict, [(hit.id, hit.channel) for hit in results]) == (
        "match",
        [(song.id, "chords")],
    )
    assert index.search(SONG.replace("Bdim", "Bb"))[0].id == song.id
    assert (index.search("ii V I").verdict, len(index.search("ii V I"))) == ("ambiguous", 5)
    for _ in range(3):
        index.add_notes(played(chords_of(SONG), rng), title="cover")
    assert index.search(SONG).verdict == "ambiguous"


def test_search_by_rhythm(tunes):
    results = tunes.search('rhythm:"q q q q q q q q q q q q q. e h"')
    assert "Joy" in results[0].title and results[0].channel == "rhythm"
    assert tunes.search('rhythm:"1 1 2"').verdict == "ambiguous"
