"""Small files, written after bug reports and the formats' specifications."""

import json
from pathlib import Path

import pytest

from pcsearch.readers import is_music, read

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_case(name):
    expected = dict(EXPECTED[name])
    why = expected.pop("why")
    (reading,) = read(CASES / name)
    notes = {"pitch": reading.notes.pitch.tolist(), "onset": reading.notes.onset.tolist()}
    assert {key: (reading.metadata | notes).get(key) for key in expected} == expected, why
    assert is_music(CASES / name)
