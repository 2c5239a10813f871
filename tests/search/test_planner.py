"""Channels join by one line, and neither `top=` nor a filter changes what is found."""

import os
import threading

import numpy as np
import plain
import pytest

from pcsearch import Index, Notes
from pcsearch.search import background, registry
from pcsearch.search.channel import Channel, Turn
from pcsearch.search.matches import Matches, Places

rng = np.random.default_rng(11)
MOTIF = np.array([76, 75, 76, 75, 76, 71, 74, 72, 69])


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """Piece 0 states the motif 15 times, close together. The rest are too many to scan."""
    tune = np.concatenate([np.append(MOTIF, plain.wander(rng, 4 + k % 3)) for k in range(15)])
    pieces = [Notes.of(tune), *(plain.texture(rng, plain.chorale(rng, 40)) for _ in range(700))]
    with Index(tmp_path_factory.mktemp("planner"), create=True) as index:
        plain.fill(index, pieces)
        yield index


def longest_piece(request):
    """The whole of a toy channel: it is sure of the longest piece."""
    row = request.rows[[request.corpus.length[request.rows].argmax()]]
    place = Places(np.array([3]), np.full((1, len(request.string)), -1), np.array([[1.0, 2.5]]))
    yield Matches(row, np.array([40.0]), lambda rows: [place] * len(rows))


@pytest.mark.parametrize(("turn", "joins"), [(Turn.AT_ONCE, True), (Turn.IN_DOUBT, False)])
def test_a_channel_is_one_module_and_one_line(index, monkeypatch, turn, joins):
    toy = Channel("toy", lambda _: turn, longest_piece)
    monkeypatch.setattr(registry, "CHANNELS", [*registry.CHANNELS, toy])
    hit = index.search(plain.typed(plain.wander(rng, 14)))[0]
    assert (hit.title, hit.channel, hit.shift, hit.start, hit.end) == ("0", "toy", 3, 1, 2.5)
    assert hit.confidence > 0.99
    sure = index.search(notes=index.notes(9))
    assert ("toy" in {hit.channel for hit in sure}) == joins


@pytest.mark.parametrize("count", [4, 9, 20, 70])
def test_a_longer_top_only_adds_hits(index, count):
    query = plain.typed(plain.wander(rng, count))
    *shorter, longest = (index.search(f"{query} top={top}") for top in (1, 10, 450, 1000))
    assert len(longest) > 450
    for results in shorter:
        assert results.hits == longest[: len(results)] and results.verdict == longest.verdict
    assert [hit.score for hit in longest] == sorted((hit.score for hit in longest), reverse=True)


@pytest.mark.parametrize("narrowing", ["", "id:1", "id:1..300", "top=1000"])
def test_every_occurrence_whatever_the_filter(index, narrowing):
    hit = index.search(f"{plain.typed(MOTIF)} {narrowing}")[0]
    firsts = sorted(place.matches[0][1] for place in (hit, *hit.occurrences))
    assert firsts == np.cumsum([0, *(13 + k % 3 for k in range(14))]).tolist()
    assert (hit.title, hit.occurrence_count) == ("0", 15)


def test_occurrences_too_many_to_list_are_counted(index):
    hit = index.search("E id:1 transpose=off")[0]
    assert len(hit.occurrences) < 15
    assert hit.occurrence_count == np.count_nonzero(index.pitch_classes(1) == 4) > 45


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_during_another_thread_s_search(index, monkeypatch):
    inside, leave, surprises = threading.Event(), threading.Event(), background.surprises
    index.search("C D E G")

    def wait_inside(string):
        if not inside.is_set():
            inside.set()
            leave.wait()
        return surprises(string)

    monkeypatch.setattr(background, "surprises", wait_inside)
    (thread := threading.Thread(target=index.search, args=["C D E G"])).start()
    inside.wait()
    if not (child := os.fork()):
        threading.Timer(60, os._exit, [2]).start()
        try:
            os._exit(0 if index.search("C D E G") else 1)
        finally:
            os._exit(3)
    leave.set()
    thread.join()
    assert os.waitpid(child, 0)[1] == 0
