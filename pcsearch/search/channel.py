"""What a channel is: one way to match a query with pieces."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pcsearch.search.matches import Matches
from pcsearch.search.request import Request


class Turn(enum.Enum):
    """When a channel joins a search."""

    AT_ONCE = enum.auto()
    IN_DOUBT = enum.auto()  # only if the others find nothing sure
    NEVER = enum.auto()


@dataclass(frozen=True)
class Channel:
    """`name` is the one that hits show, and that of its file in `search/weights`.

    `rounds` yields what it has found, and if asked again spends more, and yields all that it has
    found by then. What it yields must not depend on `top=`. `ranker` is the `rank=`, beside
    `auto`, that it serves. A hum goes only to channels that `takes_tracks`, if the ranker has any.
    """

    name: str
    turn: Callable[[Request], Turn]
    rounds: Callable[[Request], Iterator[Matches]]
    ranker: str = "auto"
    takes_tracks: bool = False
