"""Bars as they are printed, to bars as they are played."""

from __future__ import annotations

import bisect
import collections
import dataclasses
import itertools
from collections.abc import Sequence

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.readers.notation.bars import START_SIGNS, Bar, check_bars

_JUMPS = frozenset({"dacapo", "dalsegno"})


def unfold(bars: list[Bar]) -> list[Bar]:
    """Follow repeats, endings and jumps. After a jump, repeats are taken only if they say so.

    A repeat with no opening sign goes back to the end of the one before, or to the start.
    """
    check_bars(len(bars))
    if (most := max((bar.times for bar in bars), default=0)) > limits.REPEAT_TIMES:
        raise ReadError(
            f"A passage is played {most:,} times; the limit is {limits.REPEAT_TIMES:,}."
        )
    if not most and not any(bar.signs or bar.ending or bar.occasional for bar in bars):
        return bars
    passes = _bracket_passes(bars)
    played: list[Bar] = []
    seen: collections.Counter[int] = collections.Counter()
    places = _named_places(bars)
    again = [at for at, bar in enumerate(bars) if bar.after_jump]
    jumps_taken: set[int] = set()
    codas = [at for at, bar in enumerate(bars) if "coda" in bar.signs]
    at = start = segno = jump = steps = 0
    turn, jumped, repeating = 1, False, False
    while at < len(bars):
        check_bars(steps := steps + 1)
        bar = bars[at]
        after_endings = at > 0 and bars[at - 1].ending and not bar.ending
        if at != start and (bar.opens or after_endings) and not (bar.ending and turn > 1):
            start, turn = at, 1
        if bar.ending:
            last = max(2, *passes[at])
            now = last if jumped and not repeating and at in seen else turn
            # However faulty the numbers, every bar is played once.
            if (
                now not in bar.ending
                and (at in seen or now in passes[at])
                and not (jumped and at not in seen)
            ):
                at += 1
                continue
        seen[at] += 1
        extra = [note for when, note in bar.occasional if seen[at] in when]
        played.append(dataclasses.replace(bar, notes=bar.notes + extra) if extra else bar)
        if "segno" in bar.signs:
            segno = at
        following = at + 1
        if bar.times and (repeating or not jumped) and turn < (last if bar.ending else bar.times):
            at, turn = start, turn + 1
            continue
        if jumped and "fine" in bar.signs and at not in jumps_taken:
            # What stands after the jump is another movement, or a coda with no sign.
            following, jumped = jump + 1, False
        elif jumped and "tocoda" in bar.signs:
            coda = bisect.bisect(codas, jump)
            following, jumped = (codas[coda] if coda < len(codas) else jump + 1), False
            following = places.get(("coda", bar.names.get("tocoda", "")), following)
        elif bar.signs & _JUMPS and at not in jumps_taken:
            jumps_taken.add(jump := at)
            target = places.get(("segno", bar.names.get("dalsegno", "")), segno)
            following, jumped = (target if "dalsegno" in bar.signs else 0), True
            repeating = bisect.bisect(again, at) > bisect.bisect_left(again, following)
        elif jumped and at == jump:
            jumped, start, turn = False, following, 1
        if following != at + 1 or (bar.times and (not bar.ending or turn >= last)):
            start, turn = following, 1
        at = following
    return played


def unfold_sections(bars: list[Bar], order: Sequence[str], *, repeats: bool) -> list[Bar]:
    """Play the named sections in the given order, each with its own `repeats` if asked.

    An order that names a missing section is set aside for the repeat signs.
    """
    sections: dict[str, list[Bar]] = {"": []}
    current = sections[""]
    for bar in bars:
        if bar.section:
            current = sections.setdefault(bar.section, [])
        current.append(bar)
    if not order or not sections.keys() >= set(order):
        return unfold(bars)
    if repeats:
        sections = {name: unfold(section) for name, section in sections.items()}
    check_bars(sum(len(sections[name]) for name in order))
    return [bar for name in ("", *order) for bar in sections[name]]


def _named_places(bars: list[Bar]) -> dict[tuple[str, str], int]:
    """Where each segno and coda is that alone has its name. Movements may reuse a name."""
    found = collections.defaultdict(list)
    for at, bar in enumerate(bars):
        for sign in bar.signs & START_SIGNS & bar.names.keys():
            found[sign, bar.names[sign]].append(at)
    return {key: places[0] for key, places in found.items() if len(places) == 1}


def _bracket_passes(bars: list[Bar]) -> list[frozenset[int]]:
    """For each bar, all the passes that its run of brackets names."""
    passes: list[frozenset[int]] = []
    for _, group in itertools.groupby(bars, lambda bar: bool(bar.ending)):
        endings = [bar.ending for bar in group]
        passes += [frozenset().union(*set(endings))] * len(endings)
    return passes
