"""The five published scores equal a plain dynamic programme, and pruning changes nothing."""

import numpy as np
import plain
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import LCSseq

from pcsearch import Index, QueryError, scores
from pcsearch.search.published.subsequences import Scanner

#: Either side of a 63-bit word, of the 64-note kernel, and of the strides.
LENGTHS = [1, 2, 5, 31, 61, 62, 63, 64, 65, 124, 125, 126, 127, 190]
OPTIONS = {
    "rank=lcs": ("lcs", None, None),
    "rank=si": ("si", None, None),
    "rank=sk": ("sk", None, None),
    "y=2": ("sy", 2, None),
    "y=1.3": ("sy", 1.3, None),
    "window=0.5": ("sd", None, "0.5"),
    "window=1.1": ("sd", None, "1.1"),
    "window=3 y=1": ("sd", 1, "3"),
}
seeds = st.integers(0, 2**32)


def quick_lcs(query, text):
    return LCSseq.similarity(bytes(query), bytes(text))


def string(rng, length):
    return rng.integers(0, rng.choice([1, 2, 4, 12, 12]), length).astype(np.uint8)


@given(seeds)
def test_the_quick_oracle_is_the_plain_one(seed):
    rng = np.random.default_rng(seed)
    query, text = string(rng, rng.integers(1, 150)), string(rng, rng.integers(1, 150))
    assert quick_lcs(query, text) == plain.lcs(query, text)


@given(seeds, st.sampled_from(LENGTHS), st.sampled_from([None, "0.1", "1", "1.1", "2.5"]))
def test_kernels_equal_the_plain_programme(seed, m, d):
    from fractions import Fraction

    rng = np.random.default_rng(seed)
    query = string(rng, m).astype(np.int64)
    query[rng.random(m) < rng.choice([0, 0, 0.1])] = -1
    size = len(plain.windows(range(10**4), m, d)[0]) if d else rng.choice([1, 62, 300])
    lengths = np.sort(np.maximum(1, size + rng.integers(-2, 4, rng.integers(1, 7))))
    texts = [string(rng, length) for length in lengths]
    oracle = plain.lcs if (query < 0).any() else quick_lcs
    right = np.array([plain.score("lcs", query, text, d=d, lcs=oracle) for text in texts])
    need = np.maximum(0, right - rng.choice([-1, 0, 0, 1, 20, 999], len(texts))).astype(np.int64)
    address = np.array([text.ctypes.data for text in texts])
    found = Scanner(query, 12, d and Fraction(d)).scan(address, lengths, need)[0].max(axis=1)
    assert (found <= right).all()
    assert (found == right)[right >= need].all()


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    """Pieces of one note and up, with copies that tie, and a theme that several share."""
    rng = np.random.default_rng(1)
    theme = rng.integers(0, 12, 200).astype(np.uint8)
    texts = [string(rng, length) for length in [1, 1, 2, 3, *rng.integers(4, 520, 36)]]
    for k in range(6):
        kept = theme[rng.random(200) < 0.85]
        texts.append(np.concatenate([string(rng, 40 * k), (kept + k) % 12, string(rng, 30)]))
    texts += [texts[10], texts[10], texts[-1]]
    with Index(tmp_path_factory.mktemp("papers"), create=True) as index:
        plain.fill(index, map(plain.line, texts))
        yield index, texts, theme


@settings(max_examples=40)
@given(
    seeds, st.sampled_from(LENGTHS), st.sampled_from(list(OPTIONS)), st.sampled_from([12, 12, 1])
)
def test_scores_places_and_pruning(collection, seed, m, options, shifts):
    index, texts, theme = collection
    rng = np.random.default_rng(seed)
    query = theme[:m] if rng.random() < 0.5 else string(rng, m)
    rank, y, d = OPTIONS[options]
    text = f"{plain.typed(query)} {options} transpose={'on' if shifts == 12 else 'off'}"
    full = index.search(f"{text} candidates=all top=100")
    right = {
        str(k): plain.score(rank, query, t, y, d, shifts, quick_lcs) for k, t in enumerate(texts)
    }
    assert {hit.title: hit.score for hit in full} == pytest.approx(
        {k: s for k, s in right.items() if s}
    )
    assert [hit.score for hit in full] == sorted((hit.score for hit in full), reverse=True)
    for hit in full[:5]:
        piece, (ours, theirs) = texts[int(hit.title)], np.array(hit.matches).T
        assert ((query[ours] + hit.shift) % 12 == piece[theirs]).all()
        assert (np.diff(ours) > 0).all() and (np.diff(theirs) > 0).all()
        assert len(ours) == plain.score("lcs", query, piece, None, d, shifts, quick_lcs)
        assert (hit.start, hit.end) == (0.25 * theirs[0], 0.25 * (theirs[-1] + 1))
    top = int(rng.choice([1, 3, 10]))
    pruned = index.search(f"{text} top={top}")
    assert [(h.id, h.score, h.shift, h.start) for h in pruned] == [
        (h.id, h.score, h.shift, h.start) for h in full[:top]
    ]
    assert (pruned.ties, pruned.cut) == (full.ties, False)


def test_positions_past_sixteen_bits():
    rng = np.random.default_rng(2)
    query = rng.integers(0, 12, 30)
    text = np.concatenate([rng.integers(0, 2, 66_000), query[:25], [0] * 10])
    assert scores.sd(query, text, d=0.5) == plain.score(
        "sd", query, text[-80:].astype("u1"), d="0.5"
    )


def test_the_window_comes_from_exact_arithmetic(tmp_path):
    """ceil(2 * 1.1 * 100) is 221 in floats. With 220, a window holds 221 notes, not 222."""
    with Index(tmp_path, create=True) as index:
        plain.fill(index, [plain.line([0] * 50 + [1] * 122 + [0] * 50)])
        assert index.search(f"{'C ' * 100} window=1.1 transpose=off")[0].score == 99


def test_candidates_cuts_and_says_so(collection):
    index, _, theme = collection
    found = index.search(f"{plain.typed(theme)} y=2 candidates=7 top=50")
    assert found.cut and {int(hit.title) for hit in found} == {40, 41, 42, 43, 44, 45, 48}


def test_the_order_of_adding_never_shows(collection, tmp_path):
    index, texts, _ = collection
    with Index(tmp_path, create=True) as other:
        for some in np.array_split(np.random.default_rng(3).permutation(len(texts)), 4):
            plain.fill(other, zip(some, [plain.line(texts[k]) for k in some], strict=True))
        for query in ("C D rank=lcs top=30", "C D E F G A B top=30", "C C C D rank=passage"):
            ours, theirs = ([(h.path, h.score) for h in i.search(query)] for i in (index, other))
            assert ours == theirs


@pytest.mark.parametrize("options", [*OPTIONS, "", "rank=melody", "rank=passage"])
def test_an_empty_store(tmp_path, options):
    with Index(tmp_path, create=True) as index:
        found = index.search(f"C D E {options}")
    assert (len(found), found.ties, found.convincing) == (0, 0, False)


def test_at_start_is_refused(collection):
    with pytest.raises(QueryError, match="whole pieces"):
        collection[0].search("C D E y=2 at=start")
