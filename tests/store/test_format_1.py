import json
import lzma
from pathlib import Path

import pcsearch
from pcsearch.notes import Notes
from pcsearch.notes.notes import COLUMNS
from pcsearch.results import Piece
from pcsearch.store import upkeep

FOLDER = Path(__file__).with_name("format_1")


def test_a_store_of_format_1_opens_whole(tmp_path):
    """If `check` disagrees with the notes here, `segments.DERIVATION` has to rise."""
    data = lzma.decompress((FOLDER / "data.mdb.xz").read_bytes())
    (tmp_path / "data.mdb").write_bytes(data)
    expected = json.loads((FOLDER / "expected.json").read_text())
    assert expected[0][1].keys() == {*COLUMNS, "notated"}
    with pcsearch.Index(tmp_path) as index:
        assert list(index.pieces()) == [Piece(**piece) for piece, _ in expected]
        for piece, notes in expected:
            assert index.notes(piece["id"]) == Notes.of(**notes)
        assert (index.info()["format"], list(index.info()["folders"])) == (1, ["/music"])
        assert index.search("E D# E D# E B D C A")[0].title == "Für Elise"
        assert index.search("E E F G G F E D C C D E rank=sd")[0].title == "Ode to Joy"
        assert upkeep.check(tmp_path).problems == []
        assert (tmp_path / "data.mdb").read_bytes() == data, "reading changes nothing"
        assert index.add_notes(Notes.of([60, 62]), title="New").id == 6
        assert index.info()["format"] == 2
        assert upkeep.reindex(tmp_path) == 5
