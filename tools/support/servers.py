"""Run `pcsearch serve` or `pcsearch web` on loopback, for the length of a benchmark."""

import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

PROGRAM = [sys.executable, "-m", "pcsearch"]


@contextlib.contextmanager
def serving(store: Path, command: str = "serve", *more: str) -> Iterator[str]:
    """The server's address. It has a process of its own."""
    words = [*PROGRAM, command, *more, "--store", str(store), "--port", "0", "--json"]
    environment = {name: value for name, value in os.environ.items() if name != "PCSEARCH_TOKEN"}
    with subprocess.Popen(words, stdout=subprocess.PIPE, env=environment) as server:
        try:
            yield json.loads(server.stdout.readline() or sys.exit("No server started."))["address"]
        finally:
            server.terminate()
