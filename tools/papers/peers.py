"""Other systems beside pcsearch, on the same queries and the same pieces. `tools.papers` runs it.

A peer is tried with several settings and credited with its best on these very queries, which
favours it. Its cost is the CPU time of that setting. Indexing and reading files are not counted.
"""

import functools
import importlib.util
import itertools
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import music21

from pcsearch import Index, Notes
from pcsearch.evaluation import Case, Run, report
from pcsearch.evaluation.runs import kept
from pcsearch.notes.lines import top_line
from pcsearch.query import parse
from pcsearch.query.files import file_to_notes
from tools.papers import peers_chroma as chroma
from tools.papers.bench import Bench
from tools.support.tasks import short_name

#: Gives a score for each piece's name. Higher is better.
Scorer = Callable[[Case], dict[str, float]]

THEME_PIECES = 100
THEME_NOTES = 24


def run(bench: Bench) -> None:
    bench.keep("folk", lambda: _folk(bench))
    bench.keep("themes-rhythm", lambda: _themes(bench))
    for name in ("recordings", "recordings-theme", "recordings-opening", "rendered-test"):
        bench.keep(name, lambda name=name: _recordings(bench, name))


def _summary(cases: tuple[Case, ...], scorer: Scorer) -> dict:
    scorer(cases[0])  # compiles
    start = time.process_time()
    scores = [scorer(case) for case in cases]
    seconds = (time.process_time() - start) / len(cases)
    orders = (sorted(found, key=found.get, reverse=True) for found in scores)
    summary = report([Run("", cases, tuple(map(kept, orders, cases)))])["runs"][0]
    return summary | {"cpu_seconds": seconds}


def _contest(
    cases: tuple[Case, ...],
    pieces: dict[str, Notes],
    music: dict[str, Notes],
    peers: dict[str, dict[str, Scorer]],
) -> dict:
    """`music` has the notes of the cases that are not typed."""
    with tempfile.TemporaryDirectory() as folder, Index(Path(folder, "s"), create=True) as index:
        for name, notes in pieces.items():
            index.add_notes(notes, title=name)

        def ours(case: Case) -> dict[str, float]:
            typed = "" if case.id in music else case.query
            hits = index.search(f"{typed} top={100 + len(case.ignore)}", notes=music.get(case.id))
            return {hit.title: hit.score for hit in hits}

        index.warm_up()
        return {"pieces": len(pieces), "systems": compare(cases, ours, peers)}


def compare(cases: tuple[Case, ...], ours: Scorer, peers: dict[str, dict[str, Scorer]]) -> dict:
    """A summary for pcsearch, and for the best setting of each peer."""
    results = {"pcsearch": _summary(cases, ours) | {"setting": "default"}}
    for peer, settings in peers.items():
        tried = {setting: _summary(cases, scorer) for setting, scorer in settings.items()}
        best = max(tried, key=lambda setting: tried[setting]["MAP"])
        results[peer] = tried[best] | {"setting": best}
        results[peer]["tried"] = {setting: tried[setting]["MAP"] for setting in tried}
    return results


def _pieces(bench: Bench, task_name: str, choose: Callable[[list[str]], list[str]]) -> dict:
    with bench.open(task_name) as index:
        ids = {short_name(piece.path): piece.id for piece in index.pieces()}
        return {name: index.notes(ids[name]) for name in choose(sorted(ids))}


def _files(bench: Bench, cases: tuple[Case, ...]) -> dict[str, Notes]:
    files = {case.id: parse(case.query).file for case in cases}
    return {name: file_to_notes(bench.data / file) for name, file in files.items() if file}


def _themes(bench: Bench) -> dict:
    cases = bench.task("themes-rhythm", 8).cases
    right = [case.relevant[0] for case in cases]

    def choose(names: list[str]) -> list[str]:
        others = random.Random(0).sample(names, THEME_PIECES)
        return list(dict.fromkeys(right + others))[: max(THEME_PIECES, len(set(right)))]

    pieces = _pieces(bench, "themes", choose)
    cases = tuple(
        Case(c.id, c.query, tuple(name for name in c.relevant if name in pieces), c.ignore)
        for c in cases
    )
    settings = {}
    for voices, rate in (("all notes", 5), ("top line", 5), ("top line", 10)):
        frames = {
            name: chroma.of_notes(notes[top_line(notes)] if voices == "top line" else notes, rate)
            for name, notes in pieces.items()
        }
        settings[f"{voices}, {rate} frames/s"] = chroma.scorer(frames, rate, {})
    return _contest(cases, pieces, {}, {"libfmp": settings})


def _recordings(bench: Bench, name: str) -> dict:
    """`recordings-opening` is the start of each score's top line, with its rhythm and tempo."""
    rendered, opening = name == "rendered-test", name == "recordings-opening"
    cases = bench.task("recordings" if opening else name, 8 if rendered else 1).cases
    music = _files(bench, cases)
    if opening:
        whole = {case.id for case in bench.task("recordings-theme").cases}
        cases = tuple(case for case in cases if case.id in whole)
        music = {key: notes[top_line(notes)[:THEME_NOTES]] for key, notes in music.items()}
    wanted = tuple(case.relevant[0] for case in cases) if rendered else "recordings/"
    pieces = _pieces(bench, name, lambda names: [n for n in names if n.startswith(wanted)])

    def settings(extractors: tuple[str, ...]) -> dict[str, Scorer]:
        found = {}
        rates = (1, 2) if rendered else (2, 5, 8.33) if name == "recordings" else (12.5, 25)
        for extractor, rate in itertools.product(extractors, rates):
            frames = {
                piece: chroma.of_audio(bench.data / piece, extractor, rate, bench.scratch)
                for piece in pieces
            }
            found[f"{extractor}, {rate} frames/s"] = chroma.scorer(frames, rate, music)
        return found

    peers = {"libfmp": settings(("STFT", "CQT"))}
    if importlib.util.find_spec("ctc_chroma") and not rendered:
        peers["ctc-chroma"] = settings(chroma.CTC_MODELS)
    return _contest(cases, pieces, music, peers)


def _folk(bench: Bench) -> dict:
    """music21 scores pairs of segments. A tune gets the mean of each query segment's best."""
    cases, search = bench.task("folk", 4).cases, music21.search
    pieces = _pieces(bench, "folk", list)
    tunes = {name: music21.converter.parse(bench.data / name).stripTies() for name in pieces}
    in_c = {name: _in_c(tune) for name, tune in tunes.items()}
    encodings = {
        "pitches in C": (in_c, search.translateStreamToStringNoRhythm),
        "degrees and rhythm in C": (in_c, search.translateDiatonicStreamToString),
        "intervals and rhythm": (tunes, search.translateIntervalsAndSpeed),
    }

    def score(segments: dict[str, list[str]], case: Case) -> dict[str, float]:
        totals = dict.fromkeys(segments, 0.0)
        for ours in segments[parse(case.query).file]:
            matcher = search.segment.getDifflibOrPyLev(ours)
            for name, theirs in segments.items():
                totals[name] += max(matcher.set_seq1(one) or matcher.ratio() for one in theirs)
        return totals

    settings = {}
    for encoding, (size, overlap) in itertools.product(encodings, ((30, 12), (1000, 0))):
        streams, algorithm = encodings[encoding]
        cut = {"segmentLengths": size, "overlap": overlap, "algorithm": algorithm}
        segments = {
            name: search.segment.translateMonophonicPartToSegments(stream, **cut)[0]
            for name, stream in streams.items()
        }
        length = "whole tunes" if size == 1000 else f"segments of {size}"
        settings[f"{encoding}, {length}"] = functools.partial(score, segments)
    return _contest(cases, pieces, _files(bench, cases), {"music21": settings})


def _in_c(tune: music21.stream.Stream) -> music21.stream.Stream:
    """Moved so that its tonic is C, and its mean pitch is about a third above middle C."""
    tonic = (tune[music21.key.Key].first() or tune.analyze("key")).tonic
    mean = sum(pitch.midi for pitch in tune.pitches) / len(tune.pitches)
    start = music21.pitch.Pitch(tonic.name, octave=round((mean - 3 - tonic.pitchClass) / 12) - 1)
    return tune.transpose(music21.interval.Interval(start, music21.pitch.Pitch("C4")))
