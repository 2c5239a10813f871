"""How near each kernel comes to the most 512-bit operations that one core can do.

    python -m tools.bench.kernels

The limit is measured too, with independent operations on registers. A kernel's operations are the
arithmetic that its inner loop needs; loads, stores and all else count against it.
"""

import tempfile
import timeit

import numpy as np
from numba import njit

from pcsearch import Index, Notes
from pcsearch.kernels import gapped, lcs, melody, voice_features, voices, windows
from pcsearch.kernels.lanes import load, multiply_add, store
from pcsearch.notes import notes_to_chords
from pcsearch.query import parse
from pcsearch.search.channels.blocks import Blocks
from pcsearch.search.channels.profiles import gapped_profile, melody_profile
from pcsearch.search.request import Request

ROUNDS, NOTES = 10**6, 20_000


@njit
def _add(data):
    a, b = load(data, 0, 128), load(data, 128, 128)
    for _ in range(ROUNDS):
        a = a + b
        b = b ^ a
    store(data, 0, b)


@njit
def _multiply_add(data):
    a, b = load(data, 0, 256), load(data, 256, 256)
    for _ in range(ROUNDS):
        a = multiply_add(a, 0.5, b)
    store(data, 0, a)


def rate(count: float, work) -> float:
    work()
    return count / min(timeit.repeat(work, number=1, repeat=40))


def report(name: str, items: str, speed: float, operations: float, limit: float) -> None:
    print(f"| {name} | {speed / 1e9:,.4g} billion {items} | {speed * operations / limit:.0%} |")


def main() -> None:
    rng = np.random.default_rng(0)
    integer = rate(16 * ROUNDS, lambda: _add(np.arange(256, dtype=np.uint32)))
    floating = rate(16 * ROUNDS, lambda: _multiply_add(np.ones(512, np.float32)))
    print(f"Limits: {integer / 1e9:.1f} billion integer, {floating / 1e9:.1f} billion multiply-add")

    query, texts = rng.integers(0, 12, 5040), rng.integers(0, 12, (10, 5000), np.uint8)
    pieces = (texts.ctypes.data + 5000 * np.arange(10), np.full(10, 5000), np.zeros(10, np.int64))
    masks, symbols = lcs.match_masks(query), windows.lane_symbols(query[:300], 12, 5000)
    speed = rate(12 * 5040 * texts.size, lambda: lcs.lcs_scan(masks, 5040, *pieces))
    report("Whole-piece LCS", "cells", speed, 6 / (8 * 63), integer)
    speed = rate(12 * 300 * texts.size, lambda: windows.window_scan(*symbols, *pieces, 661, 2))
    report("Windows", "cells", speed, 3 / 30, integer)

    notes = Notes.of(rng.integers(40, 90, NOTES), np.cumsum(rng.choice([0, 0, 0.2], NOTES)))
    chord = notes_to_chords(notes)
    speed = rate(NOTES * voice_features.REACH, lambda: voices.voice_graph(notes, chord))
    report("Voice graph", "edges", speed, voices.network().size / 16, floating)
    with tempfile.TemporaryDirectory() as folder, Index(folder, create=True) as index:
        index.add_notes(notes, title="random")
        with index.store.read() as snapshot:
            corpus = index.store.corpus(snapshot)
            long, short = (parse(" ".join(rng.choice(list("CDEFGAB"), m))) for m in (128, 20))
            requests = [
                Request(snapshot, corpus, q, q.pattern, np.ones(1, bool)) for q in (long, short)
            ]
            spans = np.array([(0, first, first + 512, 0) for first in range(0, 2**14, 128)])
            blocks, tune = Blocks(requests[0]), melody_profile(requests[1])
            speed = rate(128 * 512 * len(spans), lambda: blocks.align(0, spans))
            report("Local LCS", "cells", speed, 11 / 32, integer)
            columns = corpus.voices
            offsets = np.arange(len(spans) + 1) * (512 // melody.CHUNK)
            speed = rate(512 * len(spans), lambda: melody.find_peaks(tune, columns, spans, offsets))
            report("Melody alignment", "notes", speed, 6 * voices.EDGES + 10, integer)
            tune = gapped_profile(requests[1])
            speed = rate(512 * len(spans), lambda: gapped.find_peaks(tune, columns, spans, offsets))
            report("Gapped alignment", "notes", speed, 18 * voices.EDGES * gapped.STRIDES, integer)


if __name__ == "__main__":
    main()
