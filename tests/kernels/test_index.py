"""The voice graph, the postings and the votes against plain twins."""

import collections
import itertools

import numpy as np
import plain
from hypothesis import given, settings
from hypothesis import strategies as st

from pcsearch import Index, Notes
from pcsearch.kernels import postings, voices, votes
from pcsearch.kernels.voice_features import FEATURES, GRACE, LONGEST_SECONDS, REACH, all_edges
from pcsearch.notes import notes_to_chords
from pcsearch.query import parse
from pcsearch.search.candidates import GramLists, string_to_grams
from pcsearch.search.request import Request
from pcsearch.store import segments

seeds = st.integers(0, 2**32)


def performance(rng, count):
    onset = np.cumsum(
        rng.choice([0, 0.01, 0.03, 0.12, 0.4, 7], count, p=[0.3, 0.1, 0.1, 0.3, 0.19, 0.01])
    )
    return Notes.of(
        rng.integers(40, 90, count), onset, rng.random(count), rng.integers(20, 110, count)
    )


def edges_of(note):
    pairs = [(int(note) >> 12 * edge & 63, int(note) >> 12 * edge + 6 & 63) for edge in range(4)]
    return [(back, cost) for back, cost in pairs if back]


@settings(max_examples=15)
@given(seeds, st.sampled_from([1, 2, 63, 64, 65, 150]))
def test_the_graph_keeps_the_network_s_four_best_edges(seed, count):
    notes = performance(np.random.default_rng(seed), count)
    chord = notes_to_chords(notes)
    graph, (features, possible) = voices.voice_graph(notes, chord), all_edges(notes, chord)
    w = voices.network()
    odds = np.maximum(features @ w[:, :FEATURES].T + w[:, FEATURES], 0) @ w[:, -1]
    costs = voices.NAT * np.logaddexp(0, -odds)
    for j, note in enumerate(graph):
        gaps = {
            back: notes.onset[j] - notes.onset[j - back] for back in range(1, min(j, REACH) + 1)
        }
        backs = [
            b
            for b, gap in gaps.items()
            if gap < LONGEST_SECONDS and (chord[j - b] < chord[j] or gap > GRACE)
        ]
        assert (np.flatnonzero(possible[j]) + 1).tolist() == backs
        best = sorted(costs[j, back - 1] for back in backs)[:4]
        assert sum(c < 62 for c in best) <= len(edges_of(note)) <= sum(c < 63 for c in best)
        for (back, cost), right in zip(edges_of(note), best, strict=False):
            assert back in backs and abs(cost - right) < 1 and abs(costs[j, back - 1] - right) < 0.4
        assert int(note) >> 48 & 127 == notes.pitch[j]


@settings(max_examples=15)
@given(seeds, st.sampled_from([1, 4, 5, 70, 140]))
def test_melody_postings_are_the_cheapest_paths(seed, count):
    notes = performance(np.random.default_rng(seed), count)
    graph, pitch = voices.voice_graph(notes, notes_to_chords(notes)), notes.pitch.tolist()

    def paths(j, steps):
        if not steps:
            return [(0, 0, j)]
        edges = edges_of(graph[j])
        return [
            (
                so_far + cost - edges[0][1] * 3 // 4,
                key * 12 + (pitch[j] - pitch[j - back]) % 12,
                first,
            )
            for back, cost in edges
            for so_far, key, first in paths(j - back, steps - 1)
        ]

    right = [
        (key, 2 + first // 64, min(15, cost // postings.TAG_COST) * 16 + pitch[first] % 12)
        for j in range(count)
        for (cost, key, first), limit in zip(sorted(paths(j, 4)), postings.PATH_COSTS, strict=False)
        if cost <= limit
    ]
    out = np.empty(3 * count, np.int64)
    found = out[: postings.melody_entries(graph, 2, out)].tolist()
    assert [(entry >> 24, entry >> 8 & 0xFFFF, entry & 255) for entry in found] == right


@settings(max_examples=15)
@given(seeds, st.sampled_from(["passage", "melody"]), st.sets(st.integers(1, 5), min_size=1))
def test_joined_runs_equal_one_run(seed, channel, cuts):
    rng, pieces = np.random.default_rng(seed), []
    for number, count in enumerate(rng.permutation([1, 3, 40, 130, 130, 250])):
        columns = segments.prepare(performance(rng, count)).columns
        pieces.append((columns[segments.CHANNELS[channel]], 2 + 6 * number))
        pieces[-1][0].flags.writeable = False
    runs = [pieces[a:b] for a, b in itertools.pairwise([0, *sorted(cuts), 6])]
    joined = postings.join([postings.post(channel, run) for run in runs])
    for found, right in zip(joined, postings.post(channel, pieces), strict=True):
        assert (found.dtype, found.tolist()) == (right.dtype, right.tolist())


@settings(max_examples=15)
@given(seeds, st.sampled_from([0, 1]), st.sampled_from([1, 7, 10**4]))
def test_votes_over_several_segments_with_dead_pieces(tmp_path_factory, seed, coarse, wanted):
    rng = np.random.default_rng(seed)
    texts = [rng.integers(0, 3, length) for length in (900, 700, 300, 129, 128, 64, 6, 1)]
    query = (texts[0][100:112] + 3) % 12
    with Index(tmp_path_factory.mktemp("votes"), create=True) as index:
        for some in ([0, 1, 2, 3], [4, 5], [6, 7]):
            plain.fill(index, zip(some, [plain.line(texts[k]) for k in some], strict=True))
        index.remove(3)
        with index.store.read() as snapshot:
            corpus = index.store.corpus(snapshot)
            parsed = parse(plain.typed(query))
            request = Request(snapshot, corpus, parsed, parsed.pattern, corpus.id != 4)
            lists = GramLists.of(corpus, "passage", string_to_grams(request.string, "passage", 5))
            keys = np.sort(lists.top_windows(request, wanted, coarse=coarse))[::-1]
    tally = collections.Counter()
    for (key, _, first, weight), count in zip(lists.grams.tolist(), lists.counts, strict=True):
        steps, places = [key // 12**k % 12 for k in range(4, -1, -1)], set()
        for row, piece_id in enumerate(corpus.id):
            text = texts[piece_id - 1]
            played = [*np.diff(text) % 12, *[0] * 5]
            places |= {
                (row, j // 64, (p - first) % 12)
                for j, p in enumerate(text)
                if played[j : j + 5] == steps
            }
        assert count == len(places)
        for place in {(r, (cell >> coarse) + k, s) for r, cell, s in places for k in (0, 1)}:
            tally[place] += weight * request.allowed[place[0]]
    right = sorted(
        (+tally).items(), key=lambda item: (-item[1], item[0][1], item[0][0], -item[0][2])
    )
    places = zip(*votes.keys_to_windows(keys), strict=True)
    assert list(zip(places, keys >> votes.VOTE_SHIFT, strict=True)) == right[:wanted]
