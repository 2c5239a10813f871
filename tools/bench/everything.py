"""Time every feature through every interface, on one store.

    python -m tools.bench.everything DATA STORE [--only searches interfaces changes formats]
    python -m tools.bench.everything DATA NEW_STORE --build FOLDER...

`--build` times `pcsearch add`, and follows the memory of all its processes (on Linux). `changes`
adds pieces to STORE and removes them again. Prints Markdown rows.
"""

import argparse
import itertools
import shutil
import statistics
import subprocess
import tempfile
import time
import urllib.parse
from collections.abc import Callable
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import psutil

import pcsearch
from pcsearch.demo import TUNES
from pcsearch.notes.names import pitch_to_name
from pcsearch.query import quote
from tools.support.servers import PROGRAM, serving
from tools.support.tasks import read_task

ELISE = "E D# E D# E B D C A C E A B"
TASKS = ("themes", "themes-rhythm", "themes-8", "scores-20-middle", "scores-100-middle")


def report(name: str, times: list[float]) -> None:
    worst = f"{1000 * np.percentile(times, 95):,.0f}" if len(times) >= 20 else ""
    print(f"| {name} | {1000 * statistics.median(times):,.1f} | {worst} |", flush=True)


def timed(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def command(*words: object) -> None:
    done = subprocess.run([*PROGRAM, *map(str, words)], capture_output=True, text=True)
    if done.returncode not in (0, 5):
        raise SystemExit(done.stderr)


def searches(data: Path, store: Path) -> None:
    random = np.random.default_rng(0).integers(48, 84, 20_000)
    score = data / "scores" / "Chopin-Barcarolle.mid"
    forms = {
        "one note": "E",
        "three notes": "C D E",
        "one note, 200 times": "C " * 200,
        "one note, 20,000 times": "C " * 20_000,
        "a scale of 70 notes": "C D E F G A B " * 10,
        "one note and wildcards": "C " + "? " * 30,
        "mostly wildcards": "C ? ? ? E ? ? ? G ? ? ? " * 20,
        "20,000 random notes": " ".join(pitch_to_name(int(pitch)) for pitch in random),
        "chords": "[C E G] [F A C] [G B D] [C E G]",
        "`abc:`": 'abc:"e^de^deB=dcA2CEAB2"',
        "`pae:`": "pae:\"''8ExDEDE'B''nDC'4A\"",
        "`solfege:`": 'solfege:"mi mi fa sol sol fa mi re do do re mi"',
        "`intervals:`": 'intervals:"-1 +1 -1 +1 -5 +3 -2 -3"',
        "`contour:`": 'contour:"*DUDUDUDDDUUU"',
        "`at=start`": f"{ELISE} at=start",
        "`like:`, 200 notes": "like:1 notes=1..200",
        "`file:`, a score": f"file:{quote(str(score))}",
        "`file:`, a clip": f"file:{quote(str(data / 'recordings' / 'bach-goldberg-01.flac'))}",
        "with a filter": f"{ELISE} title:sonata",
        "a filter alone": "title:sonata",
    }
    rankers = ("passage", "melody", "lcs", "si", "sk", "sy", "sd", "sbdg", "sbdl")
    forms |= {f"`rank={name}`, 13 notes": f"{ELISE} rank={name}" for name in rankers}
    with pcsearch.Index(store) as index:
        index.warm_up()
        for task in TASKS:
            report(f"`{task}`", [timed(index.search, c["query"]) for c in read_task(data, task)])
        for name, query in forms.items():
            report(name, [timed(index.search, query) for _ in range(3)])


def interfaces(data: Path, store: Path) -> None:
    import pexpect

    queries = [case["query"] for case in read_task(data, "themes")[::4]]

    def through(name: str, search: Callable[[str], object]) -> None:
        search(ELISE)
        report(f"a theme, {name}", [timed(search, query) for query in queries])

    with pcsearch.Index(store) as index:
        through("library", index.search)
    with serving(store) as address, pcsearch.connect(address) as client:
        through("socket", client.search)
    with serving(store, "web") as address:
        connection = HTTPConnection(urllib.parse.urlsplit(address).netloc)

        def fetch(query: str) -> None:
            connection.request("GET", f"/api/search?q={urllib.parse.quote(query)}")
            assert b'"hits"' in connection.getresponse().read()

        through("HTTP", fetch)
    prompts, words = [], [*PROGRAM[1:], "--store", str(store)]
    with tempfile.TemporaryDirectory() as home:
        environment = {"HOME": home, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        for _ in range(3):
            start, repl = time.perf_counter(), pexpect.spawn(PROGRAM[0], words, env=environment)
            repl.expect("pcsearch>")
            prompts.append(time.perf_counter() - start)
            if len(prompts) < 3:
                repl.close()
        repl.delaybeforesend = None

        def type_in(query: str) -> None:
            repl.send(f"{query}\r")
            repl.expect("%")
            repl.expect("pcsearch>")

        through("REPL", type_in)
        repl.close()
    report("the REPL's prompt appears", prompts)
    for words in (["--help"], ["info"], ["search", ELISE]):
        where = [] if words == ["--help"] else ["--store", store]
        report(f"`pcsearch {words[0]}`", [timed(command, *words, *where) for _ in range(5)])


def changes(data: Path, store: Path) -> None:
    with pcsearch.Index(store) as index, tempfile.TemporaryDirectory() as folder:
        files = [shutil.copy(path, folder) for path in sorted(data.glob("scores/*"))[::7]]
        index.add(files[0])
        report("`add`, one MIDI file", [timed(index.add, file) for file in files[1:]])
        report("the first search, which maps the store", [timed(index.search, ELISE)])
        index.remove(files[0])
        report("the first search after a change", [timed(index.search, ELISE)])
        report("`remove`, one piece", [timed(index.remove, file) for file in files[1:]])
        report("`sync`, nothing to do", [timed(index.sync) for _ in range(3)])
        report("`pcsearch sync`, nothing to do", [timed(command, "sync", "--store", store)])
        strings = Path(folder) / "strings.tsv"
        report("`pcsearch export`, strings", [timed(command, "export", strings, "--store", store)])
    report("`pcsearch check --quick`", [timed(command, "check", "--quick", "--store", store)])


def formats(data: Path, _store: Path) -> None:
    samples = {
        "MIDI": sorted(data.glob("musicnet/*.mid")),
        "kern": sorted(data.glob("folk/*.krn")),
        "MusicXML": sorted(data.glob("formats/musicxml/*ml")),
        ".mxl": sorted(data.glob("formats/mxl/*.mxl")),
        "ABC, 31 tunes each": [TUNES],
    }
    for (name, files), count in itertools.product(samples.items(), (1, 1000)):
        count = min(count, 100) if name in (".mxl", "ABC, 31 tunes each") else count
        with tempfile.TemporaryDirectory() as folder:
            (music := Path(folder) / "music").mkdir()
            for number, file in zip(range(count), itertools.cycle(files), strict=False):
                shutil.copy(file, music / f"{number}{file.suffix}")
            seconds = timed(command, "add", music, "--store", Path(folder) / "new.pcs")
        report(f"`pcsearch add`, {count:,} of {name}", [seconds])


def build(store: Path, folders: list[Path]) -> None:
    """Memory is what is not shared, which leaves out the mapped store."""
    start, totals, workers = time.perf_counter(), [], []
    adding = psutil.Popen([*PROGRAM, "add", "--store", str(store), *map(str, folders)])
    while adding.poll() is None:
        try:
            workers = workers if len(totals) % 100 else adding.children(recursive=True)
            sizes = [process.memory_info() for process in (adding, *workers)]
        except psutil.NoSuchProcess:
            workers = []
            continue
        totals.append(sum(size.rss - size.shared for size in sizes) // 10**6)
        time.sleep(0.002)  # a peak is brief, and a short run must not miss it
    seconds, size = time.perf_counter() - start, (store / "data.mdb").stat().st_size
    print(f"{seconds:.1f} s, {max(totals)} MB of memory at most, a store of {size / 1e6:,.0f} MB")
    print("The most in each tenth of the time:", *map(max, np.array_split(totals, 10)))


def main() -> None:
    parts = {part.__name__: part for part in (searches, interfaces, changes, formats)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--build", nargs="+", type=Path)
    args = parser.parse_args()
    if args.build:
        return build(args.store, args.build)
    print("| | Median, ms | 95th percentile |\n|---|---|---|")
    for name in args.only:
        parts[name](args.data.resolve(), args.store.resolve())


if __name__ == "__main__":
    main()
