import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import pcsearch
from pcsearch import limits
from pcsearch.store import records

DOCS = Path(__file__).parents[2] / "docs"
UNITS = {
    "": 1,
    "seconds": 1,
    "minutes": 60,
    "hours": 3600,
    "KiB": 2**10,
    "MiB": 2**20,
    "GiB": 2**30,
}


def test_the_layout_example_reads_the_strings_without_pcsearch(store):
    (example,) = re.findall(r"```python\n(.*?)```", (DOCS / "store.md").read_text("utf-8"), re.S)
    assert re.findall(r"import (\w+)", example) == ["zlib", "lmdb", "msgpack"]
    printed = subprocess.check_output(
        [sys.executable, "-c", example], cwd=store.path.parent, text=True
    )
    index = pcsearch.Index(store.path)
    expected = [f"{p.id} {p.title} {index.pitch_classes(p.id).tolist()}" for p in index.pieces()]
    assert printed.splitlines() == expected and len(expected) == 11


def test_the_layout_names_every_key_and_field(store):
    page = (DOCS / "store.md").read_text("utf-8")
    with store.read() as snapshot:
        names = {re.match(rb"[a-z]+[/-]?", key)[0].decode() for key in snapshot.keys(b"")}
        for kind in (records.PIECE, records.NOTES):
            names |= snapshot.load(records.numbered(kind, 1), "").keys()
    assert [name for name in names if f"`{name}`" not in page] == []


def test_every_limit_is_stated_truly():
    page = (DOCS / "limits.md").read_text("utf-8")
    rows = re.findall(r"\| ([\d,]+) ?(\w*) \| `([\w.]+)` \|", page)
    stated = {name: int(number.replace(",", "")) * UNITS[unit] for number, unit, name in rows}
    actual = {name: value for name, value in vars(limits).items() if name.isupper()}
    actual |= {name: pkgutil.resolve_name(f"pcsearch.{name}") for name in stated if "." in name}
    assert stated == actual


@pytest.mark.skipif(sys.platform == "win32", reason="the tool forks")
def test_input_past_each_limit_is_refused(python):
    printed = python("-m", "tools.check.limits", "--seconds", 120)
    assert printed.endswith(" 0 failures\n")
