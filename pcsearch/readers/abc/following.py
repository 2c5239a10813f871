"""The repeats, signs and parts of a tune's first voice hold for the other voices."""

from __future__ import annotations

import itertools

from pcsearch.readers.notation import NOISE, START_SIGNS, Bar, cut_bar


def follow(bars: list[Bar], leader: list[Bar]) -> list[Bar]:
    """Bars are paired by count, which forgives a wrong length, or else by time."""
    if len(bars) == len(leader):
        groups = [[bar] for bar in bars]
    elif any(bar.signs or bar.section or bar.times for bar in leader):
        groups = _by_time(bars, leader)
    else:
        return bars
    unmarked = not any(bar.times for bar in bars)
    for group, lead in zip(groups, leader, strict=True):
        first, last = group[0], group[-1]
        first.section = lead.section
        first.signs |= lead.signs & START_SIGNS
        last.signs |= lead.signs - START_SIGNS
        if unmarked:
            first.opens, last.times = lead.opens, lead.times
            for bar in group:
                bar.ending = lead.ending
    return list(itertools.chain.from_iterable(groups))


def _by_time(bars: list[Bar], leader: list[Bar]) -> list[list[Bar]]:
    """For each of the leader's bars, those that sound with it. A voice that ends early rests."""
    waiting, groups = bars[::-1], []
    for lead in leader:
        group: list[Bar] = []
        left = lead.length
        while waiting and (left > NOISE or not group):
            bar = waiting.pop()
            if bar.length > left + NOISE:
                bar, rest = cut_bar(bar, left)
                waiting.append(rest)
            group.append(bar)
            left -= bar.length
        groups.append(
            [*group, Bar(lead.number, length=left)] if left > NOISE or not group else group
        )
    groups[-1] += waiting[::-1]
    return groups
