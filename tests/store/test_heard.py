import ctypes

import numpy as np

from pcsearch import Index, Notes
from pcsearch.store import segments
from pcsearch.store.corpus import Corpus
from pcsearch.store.upkeep.checking import check


def test_evidence_follows_its_piece_through_merges_and_removals(tmp_path):
    rng, given = np.random.default_rng(0), {}
    with Index(tmp_path / "a.pcs", create=True) as index:
        for number in range(12):
            frames = rng.integers(0, 256, (40 * number, 13 if number % 3 else 5), np.uint8)
            prepared = segments.prepare(Notes.of(rng.integers(40, 80, 20)), {"melody": frames})
            with index.store.write() as writer:
                piece = writer.add(prepared, "", {"title": "a", "kind": "audio"}, {})
                given[piece.id] = frames.tobytes() if number % 3 else b""
                if number % 4 == 3:
                    del given[writer.remove(piece.id - 2).id]
        with index.store.read() as snapshot:
            corpus = Corpus(snapshot)
            runs = zip(corpus.address["frames"].tolist(), corpus.frames.tolist(), strict=True)
            found = [ctypes.string_at(address, 13 * count) for address, count in runs]
        assert dict(zip(corpus.id.tolist(), found, strict=True)) == given
    assert check(tmp_path / "a.pcs").sound
