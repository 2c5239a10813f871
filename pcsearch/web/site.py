"""What a server was started with, beyond its store."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field

from pcsearch.demo import Example


@dataclass(frozen=True)
class Site:
    """`add_command` fills this server's store. `run` is another each time that a server starts."""

    examples: Sequence[Example] = ()
    add_command: str = "pcsearch add FOLDER"
    run: str = field(default_factory=lambda: secrets.token_hex(6))
