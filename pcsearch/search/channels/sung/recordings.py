"""The `sung_heard` channel: a sung query against the melody evidence of recordings.

The evidence's sketch chooses stretches, and each becomes a small voice graph of its own. In this
module a path's note is its onset in milliseconds, times 128, plus its pitch.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pcsearch.kernels import sketch
from pcsearch.kernels.evidence import nearest_notes, opening_ends
from pcsearch.kernels.evidence_graph import CHARGES, evidence_to_graph
from pcsearch.runtime.threads import run_all
from pcsearch.search.candidates import in_any_shift
from pcsearch.search.channel import Channel, Turn
from pcsearch.search.channels.heard import paths as heard_paths
from pcsearch.search.channels.heard.tune import Tune
from pcsearch.search.channels.sung import channel
from pcsearch.search.channels.sung.lattice import Lattice, notes_to_lattice
from pcsearch.search.channels.sung.paths import CUE_NAMES, Paths, best_paths
from pcsearch.search.matches import Matches, Places
from pcsearch.search.request import OPENING, Request
from pcsearch.search.weights import WEIGHTS

#: For each round: the frames that are aligned whole, or else the sketch's blocks; and the paths.
ROUNDS = ((12_000, 24, 60), (1_000_000, 3000, 300))
SKETCHED_NOTES = 24
MARGIN_FRAMES = 60
#: The graph has doubtful notes between the true ones, so it shows no pauses.
_PAUSES = [CUE_NAMES.index(cue) for cue in ("after_pause", "long_last")]
_PLACE = [CUE_NAMES.index(cue) for cue in ("opens_piece", "near_opening", "depth", "piece_length")]


def _stretches(request: Request, whole: int, blocks: int) -> tuple[np.ndarray, bool]:
    """Rows of (row, first frame, stop, 0), and whether they leave anything out."""
    corpus = request.corpus
    rows = request.rows[corpus.frames[request.rows] > 0]
    if corpus.frames[rows].sum() <= whole or request.query.candidates == "all":
        return np.column_stack([rows, 0 * rows, corpus.frames[rows], 0 * rows]), False
    opening = request.part(np.arange(min(len(request.string), SKETCHED_NOTES)))
    found = heard_paths.scan(request, Tune.of(opening.pattern, has_rhythm=False), rows)
    which = heard_paths.cheapest(found, blocks) // request.shifts
    rows = found.rows[which]
    starts = corpus.address["step_starts"][rows]
    first, stop = sketch.blocks_to_frames(starts, found.numbers[which], found.back).T
    stop = np.minimum(stop + MARGIN_FRAMES, corpus.frames[rows])
    return in_any_shift(np.column_stack([rows, first, stop, 0 * rows])), True


def _paths_in(request: Request, lattice: Lattice, stretches: np.ndarray, wanted: int) -> Paths:
    corpus, charges = request.corpus, WEIGHTS["sung_heard"]["charges"]
    costs = np.array([charges[name] for name in CHARGES], float)
    graphs = run_all(
        lambda span: evidence_to_graph(corpus.address["frames"][span[0]], span[1], span[2], costs),
        stretches.tolist(),
        request.cancel,
    )
    graph, onset = (np.concatenate(column) for column in zip(*graphs, strict=True))
    counts = np.array([len(own) for own, _ in graphs])
    firsts, some = np.cumsum(counts) - counts, np.flatnonzero(counts)
    pieces = graph.ctypes.data + 8 * firsts, onset.ctypes.data + 4 * firsts, counts, 0 * counts
    spans = np.column_stack([some, 0 * some, counts[some], 0 * some])
    found = best_paths(lattice, pieces, spans, wanted, request.cancel, charges)
    at, rows = firsts[found.rows, None] + found.notes, stretches[found.rows, 0]
    notes = onset[at].astype(np.int64) << 7 | (graph[at] >> 48 & 127).astype(np.int64)
    found = found._replace(rows=rows, notes=np.where(found.notes < 0, -1, notes))
    seconds = (found.firsts >> 7) / 1000
    place = 0 * rows, 1 / (1 + seconds / 8), np.log1p(seconds / 4), np.log(corpus.frames[rows])
    found.cues[:, _PAUSES] = 0
    found.cues[:, _PLACE] = np.column_stack(place)
    late = 1000 * seconds > opening_ends(heard_paths.note_columns(request), rows, OPENING)
    return channel.asked_for(request, found, late)


def find_paths(request: Request, lattice: Lattice) -> Iterator[tuple[Paths, bool]]:
    """For each round, the best paths, and whether any of the evidence went unscanned."""
    for whole, blocks, wanted in ROUNDS:
        stretches, cut = _stretches(request, whole, blocks)
        if len(stretches):
            yield _paths_in(request, lattice, stretches, channel.traced(request, wanted)), cut
        if not cut:
            return


def _to_places(request: Request, lattice: Lattice, found: Paths) -> Places:
    shifts, notes, *_ = channel.to_places(request, lattice, found)
    paths, seconds, heard = np.full(notes.shape, -1), np.zeros((len(notes), 2)), []
    for n, own in enumerate(notes):
        sung = np.flatnonzero(own >= 0)
        pitch, starts = own[sung] & 127, own[sung] >> 7
        edges = np.append(starts, starts[-1] + 500)
        columns = heard_paths.note_columns(request)
        paths[n, sung] = nearest_notes(
            columns, found.rows[n : n + 1], pitch[None] % 12, edges[None]
        )
        seconds[n], times = edges[[0, -1]] / 1000, (starts / 1000, np.diff(edges) / 1000)
        heard.append(tuple(zip(*(column.tolist() for column in (pitch, *times)), strict=True)))
    return Places(shifts, paths, seconds, heard=heard)


def _rounds(request: Request) -> Iterator[Matches]:
    if lattice := notes_to_lattice(request.pattern.notes):
        for found, cut in find_paths(request, lattice):
            yield channel.weigh(request, lattice, found, cut, "sung_heard", _to_places)


def _turn(request: Request) -> Turn:
    suits = request.is_sung and request.corpus.frames[request.rows].any()
    return Turn.AT_ONCE if suits else Turn.NEVER


SUNG_HEARD = Channel("sung_heard", _turn, _rounds, "melody", takes_tracks=True)
