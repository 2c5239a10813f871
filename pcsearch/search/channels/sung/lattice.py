"""A pitch track as a lattice: every likely way to cut it into notes, with its odds."""

from __future__ import annotations

import dataclasses
import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcsearch.kernels import segments, sung
from pcsearch.notes import Notes
from pcsearch.notes.track import FRAME_SECONDS, Track
from pcsearch.runtime.caching import cached
from pcsearch.search.weights import WEIGHTS

REACH = 12  # a segment passes fewer cuts than this
KEPT_REACH = 4  # and it spans no more than this of the likely ones
SALIENCE = np.array([3.0, 1.5, 0.5, 1.0, 0.5, 0.5])  # of each of a cut's cues
LEAST_SALIENCE = 0.5
UNCLEAR_NOISE = 0.45  # a frame with more has no pitch
DOUBT = 2.0  # nats: how unlikely a cut may be and still be kept
LONGEST_SECONDS = 20
_MARGIN = 0.1  # seconds around the notes, for the scoop into the first


@dataclass(frozen=True, eq=False)
class Segments:
    """All that is measured of a track. `times` has each cut's frame, and then the end's."""

    times: np.ndarray
    pitch: np.ndarray
    cues: np.ndarray

    @property
    def exists(self) -> np.ndarray:
        count = len(self.pitch)
        return np.arange(count)[:, None] + np.arange(REACH) < count


def track_to_segments(track: Track) -> Segments | None:
    """None if nothing is sung."""
    if len(track) < 2 * segments.NEAREST:
        return None
    heard = (track.noise < UNCLEAR_NOISE) & (track.loudness > 0.05)
    joined = heard[1:] & heard[:-1] & (np.abs(np.diff(track.pitch)) < 1.5)
    run = np.append(0, np.cumsum(~joined))
    clear = np.bincount(run, track.voiced)[run]
    frames = np.flatnonzero(heard & (clear >= segments.SHORTEST_RUN))
    if len(frames) < 2 * segments.NEAREST:
        return None
    pitch, noise = track.pitch[frames].astype(float), track.noise.astype(float)
    level = np.log(track.loudness.astype(float) + 0.02)
    steadiness = 1 / (1 + (np.gradient(pitch) / 0.15) ** 2)
    weight = (0.1 + steadiness) * np.exp(level[frames].clip(max=0) / 2) * (1 - noise[frames])
    cues = segments.describe_cuts(frames, pitch, weight, level, noise)
    # Vibrato is a step from near, but not from further off.
    agreed = cues.copy()
    agreed[:, 3] = np.minimum(cues[:, 3], 1.5 * cues[:, 4])
    cuts = segments.choose_cuts(agreed @ SALIENCE, LEAST_SALIENCE)
    times = np.append(frames, frames[-1] + 1)[cuts]
    voice = np.stack([pitch, weight, steadiness, level[frames], np.sqrt(noise[frames])])
    cut_cues = np.vstack([cues, cues[:1]])[cuts]
    return Segments(times, *segments.describe_segments(cuts, times, cut_cues, voice, REACH))


def judge(cues: np.ndarray, network: dict[str, Any]) -> np.ndarray:
    """For each segment: its score as a note, and the logs of how exact its pitch and length are."""
    hidden = np.tanh(cues @ np.asarray(network["hidden"]) + network["bias"])
    return np.asarray(hidden @ np.asarray(network["output"]) + network["offset"])


@dataclass(frozen=True, eq=False)
class Lattice:
    """The likely cuts, and arrays [first cut, last cut] of the segments between them.

    `onward` is the log-probability that the note which starts at the first cut ends at the last,
    and `likely` that a note starts at a cut at all. `cuts` are their places among all cuts.
    """

    cuts: np.ndarray
    times: np.ndarray
    likely: np.ndarray
    onward: np.ndarray
    pitch: np.ndarray
    pitch_weight: np.ndarray
    length: np.ndarray
    length_weight: np.ndarray

    def __len__(self) -> int:
        return len(self.cuts)

    @property
    def seconds(self) -> float:
        return float(self.times[-1] - self.times[0])

    @property
    def table(self) -> np.ndarray:
        """As `kernels/sung_paths.py` takes it."""
        return np.stack(
            [self.onward, self.pitch, self.pitch_weight, self.length, self.length_weight]
        )

    @cached
    def likeliest(self) -> np.ndarray:
        """The cuts of the likeliest notes, and then the end."""
        best, after = np.zeros(len(self)), np.zeros(len(self), np.int64)
        for cut in range(len(self) - 2, -1, -1):
            ways = self.onward[cut, cut + 1 :] + best[cut + 1 :]
            after[cut] = cut + 1 + ways.argmax()
            best[cut] = ways[after[cut] - cut - 1]
        cuts = [0]
        while cuts[-1] < len(self) - 1:
            cuts.append(int(after[cuts[-1]]))
        return np.array(cuts)

    @property
    def told(self) -> float:
        """Roughly how many of the steps say anything: a monotone fits many tunes a little."""
        steps = np.diff(self.pitch[self.likeliest[:-1], self.likeliest[1:]])
        return float(np.log1p(np.abs(steps).clip(0.5, 5) - 0.5).sum())


def segments_to_lattice(found: Segments, judged: np.ndarray, doubt: float) -> Lattice:
    """Cuts whose log-probability is below `-doubt` are left out, unless lanes are to spare."""
    scores = np.ascontiguousarray(judged[..., 0])
    to, onward = segments.sum_paths(scores)
    likely = to + onward - onward[0]
    kept = likely > -doubt - 2
    # A likely note must stay within reach, however many doubtful cuts it passes.
    starts, passed = np.nonzero(found.exists)
    whole = to[starts] + scores[starts, passed] + onward[starts + passed + 1] - onward[0]
    for a, d in np.column_stack([starts, passed])[(whole > -2) & (passed >= KEPT_REACH)].tolist():
        inner = a + 1 + np.argsort(-np.where(kept, likely, -np.inf)[a + 1 : a + d + 1])
        kept[inner[KEPT_REACH - 1 :]] = False
    lanes = -(-np.count_nonzero(kept & (likely > -doubt)) // sung.WIDTH) * sung.WIDTH
    cuts = np.sort(np.argsort(-np.where(kept, likely, -np.inf))[: min(lanes, kept.sum())])
    first, passed = cuts[:, None], cuts - cuts[:, None] - 1
    at = np.minimum(first, len(scores) - 1), passed.clip(0, REACH - 1)
    exists = (passed >= 0) & (passed < REACH)
    times = found.times[cuts] * FRAME_SECONDS
    return Lattice(
        cuts,
        times,
        likely[cuts],
        np.where(exists, scores[at] + onward[cuts] - onward[first], sung.NEVER),
        found.pitch[at],
        np.exp(judged[..., 1][at]),
        np.log((times - times[:, None]).clip(0.03)),
        np.exp(judged[..., 2][at]),
    )


def notes_to_segments(notes: Notes | None) -> Segments | None:
    """Of the stretch of their track that the notes cover, or of its opening if that is long."""
    if notes is None or notes.track is None:
        return None
    start, end = notes.onset[0] - _MARGIN, min(notes.seconds, notes.onset[0] + LONGEST_SECONDS)
    first, stop = max(0, int(start / FRAME_SECONDS)), int((end + _MARGIN) / FRAME_SECONDS)
    return _stretch_to_segments(notes.track, first, stop)


@functools.lru_cache(maxsize=2)  # each channel asks
def _stretch_to_segments(track: Track, first: int, stop: int) -> Segments | None:
    found = track_to_segments(track[first:stop])
    return found and dataclasses.replace(found, times=found.times + first)


def notes_to_lattice(notes: Notes | None) -> Lattice | None:
    """None if the notes have no track, or too little is sung in it."""
    found = notes_to_segments(notes)
    if found is None or len(found.times) < 3:
        return None
    return segments_to_lattice(found, judge(found.cues, WEIGHTS["sung"]["network"]), DOUBT)
