"""Which channels run, and how far."""

from __future__ import annotations

from collections.abc import Iterator

from pcsearch.search import registry
from pcsearch.search.calibration import fuse
from pcsearch.search.channel import Turn
from pcsearch.search.matches import Matches, Ranking
from pcsearch.search.request import Request

SETTLED = 1.0  # log-odds of a first hit that needs no more work
ANYWHERE = 300  # a query that so many pieces hold whole tells none apart


class Plan:
    """The channels that suit a request, each with what it has found so far."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.found: dict[str, Matches] = {}
        channels = [c for c in registry.CHANNELS if request.query.rank in ("auto", c.ranker)]
        if request.is_hum:
            channels = [c for c in channels if c.takes_tracks] or channels
        self._turns = {c.name: turn for c in channels if (turn := c.turn(request)) != Turn.NEVER}
        self._rounds = {c.name: c.rounds(request) for c in channels if c.name in self._turns}

    def joining(self, turn: Turn) -> list[str]:
        return [name for name, own in self._turns.items() if own == turn]

    def advance(self, names: list[str]) -> bool:
        """Give each of these channels another round. False if none had one."""
        rounds = {name: next(self._rounds[name], None) for name in names}
        self.found |= {name: found for name, found in rounds.items() if found is not None}
        return any(found is not None for found in rounds.values())


def rankings(request: Request) -> Iterator[Ranking]:
    """The answer; and then, for a caller who wants more pieces than it has, ever wider ones."""
    plan, ranking = Plan(request), None
    first, second = plan.joining(Turn.AT_ONCE), plan.joining(Turn.IN_DOUBT)
    for names in (first, [] if request.quick else first, second):
        if plan.advance([name for name in names if name not in plan.found or plan.found[name].cut]):
            ranking = fuse(request, plan.found)
            if ranking.top_score >= SETTLED or ranking.count_whole() > ANYWHERE:
                break
    if ranking is not None:
        yield ranking
    while not request.quick and plan.advance(list(plan.found)):
        yield fuse(request, plan.found)
