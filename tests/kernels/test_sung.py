"""The kernels for sung queries against plain twins."""

import itertools

import numpy as np
import plain
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from singers import hum, song

from pcsearch.kernels import segments, sung
from pcsearch.kernels.evidence_graph import evidence_to_graph
from pcsearch.kernels.voices import NAT, voice_graph
from pcsearch.notes import evidence, notes_to_chords
from pcsearch.search.channels.sung.lattice import notes_to_lattice
from pcsearch.search.channels.sung.paths import chunk_offsets
from pcsearch.search.channels.sung.profiles import sung_profile

seeds = st.integers(0, 2**32)


@given(seeds, st.integers(1, 7))
def test_paths_are_summed_over_every_way_to_cut(seed, count):
    scores = np.random.default_rng(seed).normal(size=(count, 3))
    ways = (
        list(itertools.pairwise([0, *inner, count]))
        for size in range(count)
        for inner in itertools.combinations(range(1, count), size)
    )
    total = sum(
        np.exp(sum(scores[a, b - a - 1] for a, b in way))
        for way in ways
        if all(b - a <= 3 for a, b in way)
    )
    to, onward = segments.sum_paths(scores)
    assert to[-1] == pytest.approx(np.log(total)) == onward[0]


def plain_sources(graph, pitch, j, line, cost):
    def edges(note):
        if line:
            return [(note - 1, 0)]
        bits = [int(graph[note]) >> 12 * edge for edge in range(4)]
        own = bits[0] >> 6 & 63
        return [
            (note - (b & 63), (((b >> 6 & 63) - own) * cost["edge"] + own * cost["own"]) / NAT)
            if b & 63
            else (-1, 0)
            for b in bits
        ]

    found = edges(j)
    (k, charge), passed = found[0], 0
    while k >= 0 and passed < 2 and (before := edges(k)[0])[0] >= 0:
        repeated = pitch[k] == pitch[before[0]]
        if passed and not repeated:
            break
        k, passed = before[0], passed + 1
        charge += before[1] + cost["repeat" if repeated else "missed"]
        found.append((k, charge))
    return [(k, charge) for k, charge in found if k >= max(0, j - 63) and charge <= cost["dearest"]]


def plain_best(profile, cost, graph, pitch, onset, line):
    def pitched(segment, k, key):
        error = segment[sung.PITCH] - pitch[k] - key
        error -= (octaves := 12 * round(error / 12))
        charge = min(abs(error) * segment[sung.PITCH_WEIGHT], cost["wrong_pitch"])
        key += octaves + segment[sung.KEY_PULL] * min(max(error, -2), 2)
        return segment[sung.GAIN] - charge - cost["octave"] * (octaves != 0), key

    paths, best = {}, 0
    for j in range(len(pitch)):
        sources = plain_sources(graph, pitch, j, line, cost)
        for cut in range(profile.shape[2]):
            ways = [(sung.NEVER, 0, 0)]
            for k, charge in sources:
                length = np.log(0.008 * min(max((onset[j] - onset[k]) // 8, 4), 1023))
                gain, sang, _, _, held, _, _ = profile[sung.OPENING, :, cut]
                gain -= cost["tempo"] * abs(held - length) + cost["middle"] * (k > 0)
                ways.append((gain - charge, sang - pitch[k], held - length))
                for cuts in range(1, min(len(profile) - 1, cut + 1)):
                    segment, (score, key, tempo) = profile[1 + cuts, :, cut], paths[k, cut - cuts]
                    gain, key = pitched(segment, k, key)
                    late = segment[sung.LENGTH] - length - tempo
                    gain -= min(abs(late) * segment[sung.LENGTH_WEIGHT], cost["wrong_length"])
                    tempo += segment[sung.TEMPO_PULL] * min(max(late, -0.7), 0.7)
                    ways.append((score + gain - charge, key, tempo))
            score, key, _ = paths[j, cut] = max(ways)
            best = max(best, score + pitched(profile[sung.CLOSING, :, cut], j, key)[0])
    return best


@settings(max_examples=10)
@given(seeds, st.booleans(), st.integers(4, 20))
def test_the_alignment_is_that_of_its_plain_twin(seed, line, count):
    rng = np.random.default_rng(seed)
    notes = song(seed, 70) if line else plain.texture(rng, plain.chorale(rng, 22))
    query = sung_profile(notes_to_lattice(hum(song(seed + seed % 2, 70)[45 : 45 + count], seed)))
    graph = voice_graph(notes, notes_to_chords(notes))
    onset = np.rint(notes.onset * 1000).astype(np.uint32)
    pieces = tuple(np.array([n]) for n in (graph.ctypes.data, onset.ctypes.data, len(notes), 0))
    spans = np.array([[0, 0, len(notes), line]])
    peaks = sung.find_peaks(query, pieces, spans, chunk_offsets(spans, sung.CHUNK))
    cost = dict(zip(sung.CHARGES, query[1].tolist(), strict=True))
    best = plain_best(
        query[0].astype(float), cost, graph, notes.pitch.tolist(), onset.tolist(), line
    )
    assert peaks[:, 0].max() == pytest.approx(best, abs=0.01)
    spans[0, 2] = peaks[peaks[:, 0].argmax(), 1] + 1
    (score,), (path,) = sung.trace_paths(query, pieces, spans, 256)
    assert score == peaks[:, 0].max()
    assert (np.diff(path[path >= 0]) > 0).all()
    assert path.max() == spans[0, 2] - 1


def test_clear_evidence_becomes_a_chain_of_its_notes():
    tune = song(1, 20)
    first = np.rint(tune.onset * evidence.FRAMES_A_SECOND).astype(int)
    pitch = np.repeat(tune.pitch, np.diff(first, append=first[-1] + 10))
    held, starts = 0.9 * np.eye(12)[pitch % 12], np.zeros((len(pitch), 12))
    starts[first, tune.pitch % 12] = 0.8
    frames = evidence.pack(held, starts, pitch)
    graph, onset = evidence_to_graph(
        frames.ctypes.data, 0, len(frames), np.array([0.04, 1, 0.25, 1.5])
    )
    assert (graph >> 48 & 127).tolist() == tune.pitch.tolist()
    assert onset.tolist() == (first * 50).tolist()
    assert (graph[1:] & 63 == 1).all()
