"""Where each track begins and ends.

A performance often has an introduction or a close that its score lacks, so a track takes in the
music around its spot, up to a break or to other music.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pcsearch.notes import Notes
from pcsearch.works.tapes.spotting import Spot

SCRAP = 14.0  # seconds of unnamed music beside a spot that are taken to belong to it
SECTION, SAME_KEY = 45.0, 0.6  # and so many, if their pitch classes correlate so well with its
LEAD_IN, RING = 2.2, 4.5  # seconds that a track takes in before and after its notes
BREATH = 2.0  # seconds without music that do not end unknown music, or a scrap


@dataclass
class Stretch:
    """Music, with its spots if it has a name."""

    start: float
    end: float
    spots: list[Spot]


def stretches(notes: Notes, runs: np.ndarray, spots: list[Spot]) -> list[Stretch]:
    """All the tape's music, in order."""
    named: list[Stretch] = []
    for spot in spots:
        if named and _carries_on(named[-1], spot, runs):
            named[-1] = Stretch(named[-1].start, spot.end, [*named[-1].spots, spot])
        else:
            named.append(Stretch(spot.start, spot.end, [spot]))
    music: list[Stretch] = []
    for before, after in zip([None, *named], [*named, None], strict=True):
        low, high = before.end if before else 0.0, after.start if after else np.inf
        some = runs[np.searchsorted(runs[:, 1], low) : np.searchsorted(runs[:, 0], high)]
        rest = [Stretch(max(start, low), min(end, high), []) for start, end in some.tolist()]
        music += [*_share_out(notes, before, rest, after), *([after] if after else [])]
    return _with_margins(music)


def _with_margins(music: list[Stretch]) -> list[Stretch]:
    """A last chord rings on after its notes, and a first may be led in by a drum or a breath."""
    for before, after in zip(music, [*music[1:], None], strict=False):
        gap = after.start - before.end if after else np.inf
        before.end += min(RING, gap * RING / (RING + LEAD_IN))
    for earliest, part in zip([0.0, *(part.end for part in music)], music, strict=False):
        part.start = max(part.start - LEAD_IN, earliest)
    return music


def _carries_on(track: Stretch, spot: Spot, runs: np.ndarray) -> bool:
    """The same piece again is the same track, unless it starts anew after a pause."""
    last = track.spots[-1]
    if spot.row != last.row or spot.start - track.end > SECTION:
        return False
    onwards = spot.paths[0].times[0, 1] > last.paths[-1].times[-1, 1] - SCRAP
    sounding = np.diff(np.clip(runs, track.end, spot.start)).sum()
    return bool(onwards or spot.start - track.end - sounding < BREATH)


def _share_out(
    notes: Notes, before: Stretch | None, rest: list[Stretch], after: Stretch | None
) -> list[Stretch]:
    """Give the neighbours what is theirs of the music between them. Returns what is left."""

    def claim(track: Stretch | None, part: Stretch) -> float:
        """Above 0 if the part can belong to the track, and higher the better it fits."""
        if track is None or max(part.start - track.end, track.start - part.end) > BREATH:
            return 0
        fit, length = _profile(notes, track) @ _profile(notes, part), part.end - part.start
        return 2 + fit if length < SCRAP or (length < SECTION and fit > SAME_KEY) else 0

    if before and after and len(rest) == 1 and claim(before, rest[0]) and claim(after, rest[0]):
        before.end = after.start = _turning_point(notes, before, rest[0], after)
        return []
    while (
        before
        and rest
        and claim(before, rest[0]) > (claim(after, rest[0]) if len(rest) == 1 else 0)
    ):
        if after and rest[0].start > before.end and _reaches(rest, after):
            break
        before.end = rest.pop(0).end
    while after and rest and claim(after, rest[-1]):
        after.start = rest.pop().start
    unknown = rest[:1]
    for part in rest[1:]:
        if part.start - unknown[-1].end < BREATH:
            unknown[-1].end = part.end
        else:
            unknown.append(part)
    return [part for part in unknown if part.end - part.start >= SCRAP / 2]


def _reaches(rest: list[Stretch], after: Stretch) -> bool:
    return after.start - rest[0].start < SCRAP and rest[-1].end >= after.start


def _turning_point(notes: Notes, before: Stretch, part: Stretch, after: Stretch) -> float:
    """Where music with no break in it stops being in the one key and starts being in the other."""
    inside = notes[(notes.onset >= part.start) & (notes.onset < part.end)]
    leaning = (_profile(notes, before) - _profile(notes, after))[inside.pitch % 12]
    sums = np.r_[0, np.cumsum(leaning * inside.duration)]
    return float(np.r_[inside.onset, part.end][sums.argmax()])


def _profile(notes: Notes, part: Stretch) -> np.ndarray:
    inside = slice(*np.searchsorted(notes.onset, [part.start, part.end]))
    profile = np.bincount(notes.pitch[inside] % 12, notes.duration[inside], 12).astype(float)
    profile -= profile.mean()
    return np.asarray(profile / (np.linalg.norm(profile) + 1e-9))
