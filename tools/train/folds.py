"""Which real recordings each network is trained on."""

from __future__ import annotations

from pathlib import Path

from tools.support.tasks import read_task


def works(data: Path, task: str) -> list[set[str]]:
    """The recordings of each work that a task names, with those that hold the same tune."""
    groups: list[set[str]] = []
    for case in read_task(data, task):
        names = {*case["relevant"], *case["ignore"]}
        if task == "recordings":  # the movements of one work, and one player's
            stem = tuple(Path(case["id"]).stem.split("-")[:2])
            names.add(str(stem))
        groups = [g for g in groups if not g & names] + [
            names.union(*(g for g in groups if g & names))
        ]
    return sorted(groups, key=min)


def trained_on(data: Path) -> dict[str, set[str]]:
    """Two halves by work; everything; and everything but the songs, which share their singers."""
    tasks = {task: works(data, task) for task in ("band-scores", "recordings", "song-tunes")}
    halves = [set().union(*(w for each in tasks.values() for w in each[n::2])) for n in (0, 1)]
    everything = halves[0] | halves[1]
    no_songs = everything.difference(*tasks["song-tunes"])
    return {"even": halves[0], "odd": halves[1], "all": everything, "no-songs": no_songs}
