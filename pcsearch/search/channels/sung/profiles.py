"""A lattice as the two alignment kernels want it."""

from __future__ import annotations

import numpy as np

from pcsearch.kernels import melody, sung
from pcsearch.kernels.voices import NAT
from pcsearch.search.channels.profiles import log_times, nats_to_units
from pcsearch.search.channels.sung.lattice import KEPT_REACH, Lattice
from pcsearch.search.weights import WEIGHTS

_RISES = np.arange(-24, 25)[:, None]


def head_start(lattice: Lattice) -> float:
    """What every path is given, so that any that fits a part of the query scores above 0."""
    return float(10 + WEIGHTS["sung"]["charges"]["unsung"] * lattice.seconds)


def sung_profile(
    lattice: Lattice, charges: dict[str, float] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The profile and the charges of `kernels/sung.py`. Any `charges` replace the usual."""
    cost, count, times = WEIGHTS["sung"]["charges"] | (charges or {}), len(lattice), lattice.times
    cuts, pitch_weight, length_weight = (
        np.arange(count),
        lattice.pitch_weight,
        lattice.length_weight,
    )
    cutting = cost["cutting"] * np.maximum(lattice.onward, -cost["worst_cutting"])
    cutting[lattice.onward == sung.NEVER] = sung.NEVER
    pitched = cutting + cost["gain"] + cost["pitch"] * np.log(pitch_weight)
    # Early notes pull hardest, since little is known yet of the key and the tempo.
    least_pull = 1 / np.cumsum(np.exp(lattice.likely))[:, None]
    rows = np.stack(
        [
            pitched + cost["length"] * np.log(length_weight),
            lattice.pitch,
            cost["pitch"] * pitch_weight,
            np.maximum(pitch_weight / (pitch_weight + cost["key_hold"]), least_pull),
            lattice.length,
            cost["length"] * length_weight,
            np.maximum(length_weight / (length_weight + cost["tempo_hold"]), least_pull),
        ]
    )
    lanes = -(-count // sung.WIDTH) * sung.WIDTH
    profile = np.zeros((2 + KEPT_REACH, sung.PROFILE_ROWS, lanes), np.float32)
    profile[:, sung.GAIN] = sung.NEVER
    for span in range(1, min(KEPT_REACH + 1, count)):
        profile[1 + span, :, span:count] = rows[:, cuts[:-span], cuts[span:]]

    before = cost["cutting"] * lattice.likely - cost["unsung"] * (times - times[0])
    opening = cutting + before[:, None] + head_start(lattice)
    closing = pitched - cost["unsung"] * (times[-1] - times)
    first, last = opening.argmax(axis=0), closing.argmax(axis=1)
    for kind, gains, at, other in (
        (sung.OPENING, opening, (first, cuts), first),
        (sung.CLOSING, closing, (cuts, last), last),
    ):
        profile[kind, :, :count] = rows[:, *at]
        profile[kind, sung.GAIN, :count], profile[kind, sung.OTHER_CUT, :count] = gains[at], other
    return profile, np.array([cost[name] for name in sung.CHARGES], np.float32)


def rough_profile(lattice: Lattice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The likeliest notes as a tune for `kernels/melody.py`, which is several times as quick.
    Only the steps count, so one shift stands for all."""
    cost, cuts = WEIGHTS["sung"]["rough_charges"], lattice.likeliest[: melody.WIDTH + 1]
    notes, m = (cuts[:-1], cuts[1:]), len(cuts) - 1
    doubt = 1 / lattice.pitch_weight[notes]
    weight = 2 * cost["pitch"] / (doubt[1:] + doubt[:-1])
    off = np.abs(_RISES - np.diff(lattice.pitch[notes]))
    wrong = np.minimum(off * weight, np.abs(off - 12) * weight + cost["octave"])
    profile = np.zeros((melody.PROFILE_ROWS, melody.WIDTH), np.int16)
    profile[:12] = -(2**13)
    profile[:12, :m] = nats_to_units(cost["gain"])
    steps = profile[melody.SHAPE - 24 : melody.SHAPE + 25]
    steps[:, : m - 1] = -nats_to_units(np.minimum(wrong, cost["wrong_pitch"]))
    passed = cost["extra"] + np.exp(lattice.likely[cuts[1:-2]])
    profile[melody.PASS, 2:m] = nats_to_units(passed) + 4 * melody.EXTRA
    scale, lengths = cost["rhythm"] * NAT * melody.UNIT, lattice.length[notes]
    profile[melody.PACE, : m - 1] = 6000 + scale * (lengths - lengths.mean())[:-1]
    missed = nats_to_units([cost["missing"], cost["repeat"]]) + 4 * melody.MISSING
    costs = np.array([*missed, round(16 * cost["own"]), nats_to_units(cost["off_beat"]), 1])
    return profile, costs, log_times(scale)
