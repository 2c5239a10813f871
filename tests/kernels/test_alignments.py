"""The alignment kernels against plain twins."""

import contextlib
import functools
import itertools

import numpy as np
import plain
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcsearch import Index, Notes
from pcsearch.kernels import gapped, melody, occurrences, passage, variants
from pcsearch.kernels.chains import chain_blocks
from pcsearch.query import parse
from pcsearch.search.channels.blocks import Blocks
from pcsearch.search.channels.profiles import gapped_profile, melody_profile
from pcsearch.search.request import Request
from pcsearch.search.weights import WEIGHTS

seeds = st.integers(0, 2**32)


@pytest.fixture(scope="module")
def make_request(tmp_path_factory):
    rng = np.random.default_rng(0)
    pieces = [plain.texture(rng, plain.chorale(rng, count)) for count in (1, 2, 11, 22, 45)]
    for count in (1, 33, 70):
        onset, sure = np.cumsum(rng.choice([0.02, 0.1, 0.3, 0.6], count)), rng.random(count)
        pieces.append(Notes.of(plain.wander(rng, count), onset, 0.3, confidence=sure))
    with contextlib.ExitStack() as stack:
        index = stack.enter_context(Index(tmp_path_factory.mktemp("kernels"), create=True))
        plain.fill(index, pieces)
        snapshot = stack.enter_context(index.store.read())
        corpus = index.store.corpus(snapshot)
        allowed = np.ones(len(corpus), bool)
        yield lambda text: Request(snapshot, corpus, parse(text), parse(text).pattern, allowed)


def column(request, name, row):
    """A piece's column, found by its id and not by the addresses that kernels use."""
    columns = request.corpus.segments[0].columns
    owners = np.repeat(columns["pieces"]["id"], columns["pieces"]["length"])
    return [int(value) for value in columns[name][owners == request.corpus.id[row]]]


def some_spans(rng, request, count):
    rows = rng.integers(len(request.corpus), size=count)
    first = rng.integers(request.corpus.length[rows]) * rng.integers(2, size=count)
    stop = rng.integers(first + 1, request.corpus.length[rows] + 1)
    return np.column_stack([rows, first, stop, rng.choice([0, 0, 5, 11], count)])


def some_query(rng, request, m, lengths=False):
    """Notes of a piece's top, with faults."""
    pitch = [note >> 48 & 127 for note in column(request, "graph", request.corpus.length.argmax())]
    pitch = np.resize(pitch[2::3] if rng.random() < 0.6 else pitch, m)
    pitch = np.where(rng.random(m) < 0.15, rng.integers(60, 72, m), pitch)
    words = [plain.typed([p]) + str(p // 12 - 1) * lengths for p in pitch]
    words = [word if k == 0 or rng.random() > 0.05 else "?" for k, word in enumerate(words)]
    return " ".join(f"{word}:{rng.choice([1, 1, 1, 2])}" if lengths else word for word in words)


def plain_passage(block, charges, graph, shift):
    bits = [1 << ((note >> 48 & 127) - shift) % 12 for note in graph]
    best, before = 0, [0] * (len(block) + 1)
    for j, bit in enumerate(bits):
        close = functools.reduce(int.__or__, bits[max(0, j - 2) : j + 4])
        here = [0]
        for i, (wanted, around, near, far, gain) in enumerate(block.tolist()):
            stray = int(charges[0 if bit & around else 1, graph[j] >> 56 & 127])
            matched = before[i] + gain if bit & wanted else 0
            here.append(
                max(matched, before[i + 1] - stray, here[i] - (near if close & wanted else far))
            )
        best, before = max(best, *here), here
    return best


@settings(max_examples=25)
@given(seeds, st.sampled_from([1, 2, 9, 40]), st.sampled_from([1, 31, 33]))
def test_passage_alignment(make_request, seed, m, count):
    rng = np.random.default_rng(seed)
    request = make_request(some_query(rng, make_request("C"), m))
    blocks, spans = Blocks(request), some_spans(rng, request, count)
    scores, ends, paths = blocks.align(0, spans, trace=True)
    assert scores.tolist() == blocks.align(0, spans)[0].tolist()
    for (row, first, stop, shift), score, end, path in zip(
        spans.tolist(), scores, ends, paths, strict=True
    ):
        graph = column(request, "graph", row)
        assert score == plain_passage(blocks.notes, blocks.charges, graph[first:stop], shift)
        notes = path[path >= 0]
        assert bool(score) == bool(len(notes)) and (np.diff(notes) > 0).all()
        assert not score or (first <= notes[0] and notes[-1] == end)
        assert blocks.notes[path >= 0, passage.GAIN].sum() >= score
        for wanted, note in zip(request.string[path >= 0], notes, strict=True):
            assert wanted < 0 or ((graph[note] >> 48 & 127) - shift) % 12 == wanted


def plain_melody(tune, graph, onset, first, stop, shift, m):
    """Scores carry their move in the low four bits, which settles ties as the kernel does."""
    profile, costs, logs = (array.tolist() for array in tune)
    score, tempo = {}, {}
    for j in range(first, stop):
        pitch, own = graph[j] >> 48 & 127, (graph[j] >> 6 & 63) * costs[melody.OWN] >> 4
        for i in range(m):
            gain = profile[(pitch - shift) % 12][i]
            moves = [(0, 0), (gain, 0)]
            for edge in range(4):
                k, cost = j - (graph[j] >> 12 * edge & 63), graph[j] >> 12 * edge + 6 & 63
                if k == j or k < first:
                    continue
                cost = 16 * (cost - own - 1) + edge + 1
                rise = max(-24, min(24, pitch - (graph[k] >> 48 & 127)))
                moves.append(
                    (score[k, i] - cost - costs[melody.MISSED if rise else melody.REPEATED], 0)
                )
                if i >= 2:
                    moves.append((score[k, i - 2] - cost - profile[melody.PASS][i] + gain, 0))
                if i >= 1:
                    pace, old = profile[melody.PACE][i - 1] * costs[melody.TIMED], tempo[k, i - 1]
                    new = logs[max(0, onset[j] - onset[k])] - pace if pace else old
                    off = min(abs(new - (old or new)), costs[melody.OFF_BEAT]) // 16 * 16
                    stepped = score[k, i - 1] - cost + profile[melody.SHAPE + rise][i - 1] - off
                    moves.append((stepped + gain, ((old or new) + new) // 2))
            best, tempo[j, i] = max(moves)
            score[j, i] = best // 16 * 16
    return max(score.values()) // 16


def plain_gapped(tune, graph, onset, duration, first, stop, m):
    profile, costs, logs, holds = (array.tolist() for array in tune)
    score, tempo = {}, {}
    for j in range(first, stop):
        pitch, doubt = graph[j] >> 48 & 127, 127 - (graph[j] >> 56 & 127)
        own = (graph[j] >> 6 & 63) * costs[gapped.OWN] + doubt * costs[gapped.DOUBT] >> 4
        for i in range(m):
            moves = [(15, 0)]
            for edge, stride in itertools.product(range(4), range(min(4, i))):
                k, cost = j - (graph[j] >> 12 * edge & 63), graph[j] >> 12 * edge + 6 & 63
                if k == j or k < first:
                    continue
                rise = pitch - (graph[k] >> 48 & 127)
                while abs(rise) > 24:
                    rise -= 12 if rise > 0 else -12
                old = tempo[k, i - 1 - stride]
                new = logs[max(0, onset[j] - onset[k])] - profile[gapped.PACE + stride][i]
                off = min(abs(new - (old or new)), costs[gapped.OFF_BEAT])
                total = (
                    score[k, i - 1 - stride] + profile[gapped.STEP + 4 * (rise + 24) + stride][i]
                )
                total -= 16 * (off // 16 + cost * costs[gapped.EDGE] // 256)
                moves.append((total + 15 - 4 * edge - stride, ((old or new) + new) // 2))
            best, tempo[j, i] = max(moves, key=lambda move: move[0])
            gain = (
                profile[pitch % 12][i] + profile[gapped.LENGTH][i] * holds[min(duration[j], 1500)]
            )
            score[j, i] = (best // 16 * 16 + gain + own) // 16 * 16
    return max(0, *score.values()) // 16


def best_paths(kernels, tune, request, rng):
    """For some spans: the span, its piece's columns, and the kernel's best score and path."""
    spans, corpus = some_spans(rng, request, 3), request.corpus
    spans[0] = corpus.length.argmax(), 0, corpus.length.max(), 0
    offsets = np.append(0, np.cumsum((spans[:, 2] - 1) // 32 - spans[:, 1] // 32 + 1))
    peaks = np.split(kernels.find_peaks(tune, corpus.voices, spans, offsets), offsets[1:-1])
    for (row, first, stop, shift), own in zip(spans.tolist(), peaks, strict=True):
        span = np.array([[row, first, min(stop, (first // 32 + own.argmax() + 1) * 32), shift]])
        ends = np.maximum(first, (span[:, 2] - 1) // 32 * 32)
        (score,), (path,) = kernels.trace_paths(
            tune, corpus.voices, span, ends, request.string, 256
        )
        notes = path[path >= 0]
        assert score == own.max() and bool(score) == bool(len(notes))
        assert (np.diff(notes) > 0).all() and ((first <= notes) & (notes < span[0, 2])).all()
        columns = [column(request, name, row) for name in ("graph", "onset", "duration")]
        yield (first, stop, int(span[0, 3])), columns, score, path


@settings(max_examples=30)
@given(seeds, st.sampled_from([1, 2, 3, 12, 31, 32, 33, 34, 65]), st.booleans())
def test_melody_alignment(make_request, seed, m, lengths):
    rng = np.random.default_rng(seed)
    request = make_request(some_query(rng, make_request("C"), m, lengths))
    tune = melody_profile(request)
    for span, columns, score, _ in best_paths(melody, tune, request, rng):
        assert score == plain_melody(tune, *columns[:2], *span, m)


@settings(max_examples=25)
@given(seeds, st.sampled_from([1, 2, 5, 12, 32, 33, 36, 48]), st.booleans(), st.booleans())
def test_gapped_alignment(make_request, seed, m, lengths, in_key):
    rng = np.random.default_rng(seed)
    request = make_request(
        some_query(rng, make_request("C"), m, lengths) + " transpose=off" * in_key
    )
    tune = gapped_profile(request)
    for (first, stop, shift), columns, score, path in best_paths(gapped, tune, request, rng):
        assert score == plain_gapped(tune, *columns, first, stop, m)
        heard = [(columns[0][note] >> 48 & 127) - shift for note in path[path >= 0]]
        assert np.array_equal(np.mod(heard, 12), request.string[path >= 0])
        assert not (score and in_key and shift)


def plain_likeness(a, b, shift, w):
    def alike(x, y):
        apart = abs(y[0] - x[0] - shift)
        pitch = 1 if not apart else w["step" if apart <= 2 else "third" if apart <= 4 else "far"]
        length = w["length"] * min(abs(x[1] - y[1]), 1.2) * x[5] * y[5]
        return pitch - length - w["place"] * min(abs(x[2] - y[2]), 0.3) - w["turn"] * (x[3] != y[3])

    @functools.cache
    def best(i, j):
        moves = [best(i - 1, j - 1) + alike(a[i - 1], b[j - 1])] if i and j else []
        moves += [best(k, j) - w["open"] - w["extend"] * (i - k) for k in range(i)]
        moves += [best(i, k) - w["open"] - w["extend"] * (j - k) for k in range(j)]
        return max(moves, default=0)

    return best(len(a), len(b)) / np.sqrt(len(a) * len(b))


@settings(max_examples=10)
@given(seeds, st.integers(1, 30))
def test_whole_tune_alignment(make_request, seed, m):
    rng, corpus, w = (
        np.random.default_rng(seed),
        make_request("C").corpus,
        WEIGHTS["family"]["charges"],
    )
    pieces = corpus.voices
    rows = np.resize(np.flatnonzero(corpus.length <= 33), rng.choice([5, 18]))
    a = variants.describe_tune(
        plain.wander(rng, m, 66, 74), rng.uniform(1, 3, m), np.zeros(m, bool)
    )
    weights = np.array([w[name] for name in variants.WEIGHTS], np.float32)
    for row, likeness, shift, _ in zip(
        rows, *variants.compare_tunes(a, pieces, rows, 1, weights), strict=True
    ):
        b = variants.stored_tune(pieces, row)
        right = [plain_likeness(a.tolist(), b.tolist(), shift + up, w) for up in (-24, -12, 0)]
        assert min(abs(likeness - value) for value in right) < 1e-4


@given(seeds)
def test_a_chain_is_worth_what_its_links_are(seed):
    rng = np.random.default_rng(seed)
    at, end = np.sort(rng.integers(1, 8, 14)) * 128, rng.integers(0, 1500, 14)
    worth = rng.uniform(-5, 40, 14)
    totals, before = chain_blocks(np.zeros(14, np.int64), at, end, worth, 15, 10)
    for k in range(14):
        in_step = {
            t: totals[t]
            - 10 * abs(np.log((end[k] - end[t]) / (at[k] - at[t])))
            - np.log((at[k] - at[t]) / 64)
            for t in range(14)
            if at[t] < at[k] and end[t] < end[k]
        }
        reached = totals[k] - worth[k]
        assert reached >= max([-15, *in_step.values()]) - 1e-9
        ways = [-15] if before[k] < 0 else [totals[before[k]] - 15, in_step.get(before[k], -1e9)]
        assert min(abs(reached - way) for way in ways) < 1e-9


def plain_slips(graph, string, shift):
    """For each note, the fewest slips with which a path to it spells the whole tune."""
    slips = []
    for j, note in enumerate(graph):
        before = [slips[j - back] for edge in range(4) if (back := note >> 12 * edge & 63)]
        here = []
        for i, wanted in enumerate(string):
            wrong = wanted >= 0 and ((note >> 48 & 127) - shift - wanted) % 12 != 0
            stepped = min([i, *(row[i - 1] for row in before if i)]) + wrong
            here.append(
                min([stepped, *(row[i] + 1 for row in before), *(s + 1 for s in here[-1:])])
            )
        slips.append(here)
    return [row[-1] for row in slips]


@settings(max_examples=25)
@given(seeds, st.sampled_from([1, 3, 5, 9, 13, 32]), st.sampled_from([0, 1]))
def test_every_occurrence_with_few_slips_is_found(make_request, seed, m, few):
    request = make_request(some_query(np.random.default_rng(seed), make_request("C"), m))
    rows, masks = request.rows, occurrences.tune_to_masks(request.string, None, 12)
    ends = occurrences.find_ends(masks, m, request.corpus.voices, rows, few)
    for row in rows:
        graph, found = column(request, "graph", row), ends[ends[:, 0] == row, 1:].tolist()
        slips = np.array([plain_slips(graph, request.string, shift) for shift in range(12)])
        most = min(m // 4, occurrences.MOST_SLIPS, max(slips.min(), few))
        assert all(slips[shift, note] == count <= most for note, shift, count in found)
        for shift, note in zip(*np.nonzero(slips <= most), strict=True):
            assert any(s == shift and abs(n - note) <= 2 * m for n, s, _ in found)
