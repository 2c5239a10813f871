"""What a server was started with, beyond its store."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field

from pcsearch.demo import Example
from pcsearch.web.following import Follower


@dataclass(frozen=True)
class Site:
    """With no `examples`, they are made from the collection. `add_command` fills this server's
    store. Only a `writable` one takes corrections. `run` is another each time a server starts."""

    examples: Sequence[Example] = ()
    add_command: str = "pcsearch add FOLDER"
    writable: bool = False
    follower: Follower | None = None
    run: str = field(default_factory=lambda: secrets.token_hex(6))
