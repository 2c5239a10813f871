import json
import lzma
from pathlib import Path

import pcsearch
from pcsearch.notes import Notes
from pcsearch.store import upkeep

HERE = Path(__file__).parent


def test_a_store_of_format_2_opens_whole(tmp_path):
    """make_format_2.py says what it holds. Undoing its changes gives the pieces of format 1."""
    data = lzma.decompress((HERE / "format_2" / "data.mdb.xz").read_bytes())
    (tmp_path / "data.mdb").write_bytes(data)
    expected = json.loads((HERE / "format_1" / "expected.json").read_text())
    with pcsearch.Index(tmp_path) as index:
        assert upkeep.check(tmp_path).problems == []
        assert [hit.id for hit in index.search("E D# E D# E B D C A shelf:7")] == [1]
        assert [binned.piece.id for binned in index.bin()] == [4]
        assert (index.undo().restored, index.undo().updated) == (1, 1)
        assert list(index.pieces()) == [pcsearch.Piece(**piece) for piece, _ in expected]
        for piece, notes in expected:
            assert index.notes(piece["id"]) == Notes.of(**notes)
        with index.store.read() as snapshot:
            for number in (2, 4):
                assert snapshot.evidence(number)["ramp"][19].tolist() == [57, 58, 59]
