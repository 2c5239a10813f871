"""Searching by words, and the choice between readings."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from pcsearch import Index, Notes, Shards
from pcsearch.errors import QueryError
from pcsearch.query.terms import Term
from pcsearch.results import Piece, Results
from pcsearch.search.words.vocabulary import Vocabulary
from pcsearch.store import word_index
from pcsearch.text.folding import words_to_sounds

PIECES = [
    {"title": "Für_Elise", "composer": "Beethoven, Ludwig van"},
    {"title": "Symphony No.2, Op.5", "composer": "Bruch"},
    {"title": "Symphony No. 5 in C minor, Op.67", "composer": "Beethoven, L. van"},
    {"title": "Chopin, Frédéric, Nocturnes, Op.9"},
    {"title": "Rachmaninoff, Sergei, Prelude in C-sharp minor"},
    {"title": "Bach, Johann Christian, Air"},
    {"title": "Bach, Johann Sebastian, Toccata"},
    {"title": "Isle joyeuse, L'", "album": "Debussy at home"},
    {"title": "Boil Them Cabbage Down"},
    {"title": "Piano Sonata No.14, Op.27 No.2", "composer": "Beethoven"},
    {"title": "Walzer, Op.39", "composer": "Чайковский"},
    {"title": "Cello study"},
]
ELISE = [76, 75, 76, 75, 76, 71, 74, 72, 69, 60, 64, 69, 71, 64, 68, 71, 72]
TUNE = "E D# E D# E B D C A C E A B E G# B C"


def fill(path, numbers):
    with Index(path, create=True) as index:
        for number in numbers:
            rng, fields = random.Random(number), dict(PIECES[number])
            pitches = ELISE * (number == 0) + [rng.randint(60, 76) for _ in range(60)]
            index.add_notes(Notes.of(pitches), title=fields.pop("title"), metadata=fields)
    return path


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    with Index(fill(tmp_path_factory.mktemp("words") / "all.pcs", range(len(PIECES)))) as opened:
        yield opened


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *((text, 0) for text in ("fur elise", "ELISE FUER", "elise ludwig beethoven", "für eli")),
        *((text, 2) for text in ("symphony 5", "Beethoven's 5th", "fifth symphony", "c-Moll")),
        ("ludwig van beethoven symphony", 2),
        ("Beethoven: Symphony No. 5", 2),
        ("symphony op5", 1),
        ("symphony -beethoven", 1),
        ("symphony composer:bruch", 1),
        *((text, 3) for text in ("chopin nocturne", "noct", "chopni nocturne", "shopin")),
        *((text, 4) for text in ("rachmaninov", "Rakhmaninow", "prelude c# minor", "cis-moll")),
        *((text, 6) for text in ("JS Bach", "J. S. Bach", "bach j s", "sebastian bach")),
        *((text, 7) for text in ("l'isle joyeuse", "the joyeuse", "debussy")),
        *((text, 8) for text in ("cabbage", '"cabbage"')),
        ("moonlight sonata", 9),
        *((text, 10) for text in ("waltz", "чайковский")),
    ],
)
def test_words_find_their_piece_first(index, text, number):
    results = index.search(text)
    assert (results.verdict, results.ranker) == ("listing", "words")
    assert results[0].title == PIECES[number]["title"] and results[0].confidence >= 0.5


@pytest.mark.parametrize(
    "text",
    [
        "xyzzy",
        "hello",
        "celo",
        "celol",
        "symphony no 67",
        "chopin xyzzy",
        "chopin op 10",
        "symphony 7",
    ],
)
def test_words_that_fit_nothing_give_no_confident_hit(index, text):
    results = index.search(text)
    assert results.verdict == "none" and all(hit.confidence < 0.5 for hit in results)
    assert results.advice.startswith("No piece fits the words.")


def test_a_nickname_names_only_its_work(index):
    assert [hit.id for hit in index.search("moonlight")] == [10]
    assert not index.search("appassionata")


def test_a_listing_counts_the_pieces_that_fit(index):
    results = index.search("beethoven top=2")
    assert (len(results), results.ties) == (2, 3)
    assert [hit.id for hit in index.search("chopin nocturne")] == [4]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("fur elise", 'Read as the words "fur elise".'),
        ("chopin xyzzy", 'The first hit lacks "xyzzy".'),
        ("tune.mid", "write file:"),
        ("cabbage", 'Read as the words "cabbage". Also tried: note names (C A B B A G E)'),
        ("do re mi", "Read as solfège (C D E)."),
        ("like:1 id:2..", "Read as the music of piece 1 and the filter id:2..."),
    ],
)
def test_the_reading_is_told(index, text, said):
    results = index.search(text)
    assert said in Results.from_json(results.to_json()).reading


def test_the_convincing_reading_is_taken(index):
    results = index.search("E Dis E Dis E B D C A C E A B E Gis B C")
    assert results.convincing and results.reading.startswith("Read as Dutch")
    results = index.search("E Es E Es E B D C A C E A B E As B C")
    assert results.choice == 1 and len(results[0].matches) == len(ELISE)
    assert "Also tried: German" in results.reading


def test_words_narrow_a_search_for_music(index):
    assert {hit.id for hit in index.search(f"beethoven {TUNE}")} <= {1, 3, 10}
    assert {hit.id for hit in index.search("bach", notes=index.notes(7))} <= {6, 7}


@pytest.mark.parametrize(("words", "said"), [("xyzzy", "No piece fits"), ("chopin", "has this")])
def test_words_that_mislead_are_left_out(index, words, said):
    results = index.search(f"{words} {TUNE}")
    assert results.convincing and results[0].id == 1 and said in results.reading


def test_a_mistyped_field_is_still_an_error(index):
    with pytest.raises(QueryError, match="Did you mean composer"):
        index.search("compser:bach")


def test_shards_answer_as_one_store(index, tmp_path):
    def seen(results):
        hits = sorted((hit.score, hit.title) for hit in results)
        return results.verdict, results.ties, results.reading, hits

    parts = [fill(tmp_path / f"{k}.pcs", range(k, len(PIECES), 2)) for k in range(2)]
    with Shards(parts) as shards:
        for text in ("beethoven", "chopin nocturne", "cabbage", "bach xyzzy", "Bach: Toccata"):
            assert seen(shards.search(text)) == seen(index.search(text))
        assert {hit.title for hit in shards.search("chopin C D E F")} <= {PIECES[3]["title"]}
        assert "left out" in shards.search(f"chopin {TUNE}").reading


WORDS = st.text("bcdkt", min_size=7, max_size=11)


@given(st.lists(WORDS, min_size=1, max_size=30), WORDS, st.integers(0, 9))
def test_pruning_loses_no_near_spelling(titles, word, place):
    titles += [word[:place] + "t" + word[place + 1 :], word[:place] + word[place + 2 :]]
    pieces = [Piece(3000 * k, "", {"title": t}, {}, 1, 1.0) for k, t in enumerate(titles)]
    vocabulary = Vocabulary(word_index.derived(pieces))
    found = vocabulary.ids[np.flatnonzero(vocabulary.qualities(Term(word, 1, ((word, 1),), True)))]
    sound, *sounds = words_to_sounds([text.encode() for text in (word, *titles)])
    assert found.tolist() == [
        piece.id
        for piece, other in zip(pieces, sounds, strict=True)
        if piece.title.startswith(word) or OSA.distance(sound, other) <= 1 + (len(word) >= 9)
    ]
