"""What a client beyond loopback is told: never where a file lies on the server's machine."""

from __future__ import annotations

import functools
import logging
import re
from collections.abc import Callable, Iterable
from typing import Any

from pcsearch.errors import ClusterError, PcsearchError, QueryError, StoreError

#: Either system's, as an import can bring paths from the other.
_ROOT = re.compile(r"[/\\]|[A-Za-z]:[/\\]")
_PATH_IN_TEXT = re.compile(r"(?<![\w.*/])(?:(?:file:/*)?/[^\s/]+/|[A-Za-z]:[/\\]|\\\\)\S+")


class Paths:
    """Shortens paths to start at their followed folder's name, or else to the file's name."""

    def __init__(self, folders: Callable[[], Iterable[str]]) -> None:
        self._folders = functools.cache(lambda: {_parts(folder) for folder in folders()})

    def shorten(self, path: str) -> str:
        parts = _parts(path)
        if len(parts) < 2 and "." not in path and parts not in self._folders():
            return path  # a title can start with a stroke
        ends = (end for end in range(1, len(parts)) if parts[:end] in self._folders())
        return "/".join(parts[next(ends, len(parts)) - 1 :])

    def hide(self, data: Any) -> Any:
        """Plain data with every absolute path shortened, under whatever name it stands."""
        if isinstance(data, str):
            return self.shorten(data) if _ROOT.match(data) else data
        if isinstance(data, dict):
            return {self.hide(key): self.hide(value) for key, value in data.items()}
        if isinstance(data, list | tuple) and not set(map(type, data)) <= {int, float}:
            return [self.hide(item) for item in data]
        return data


def _parts(path: str) -> tuple[str, ...]:
    return tuple(filter(None, re.split(r"[/\\]", _ROOT.sub("", path, count=1))))


def discreet(error: PcsearchError) -> PcsearchError:
    """An error of the same class. A message that may name a path goes to the log instead."""
    typed = error.text if isinstance(error, QueryError) else ""
    message = error.message if isinstance(error, QueryError) else str(error)
    paths = (path.rstrip("\"'.,:") for path in _PATH_IN_TEXT.findall(message))
    if not isinstance(error, StoreError | ClusterError) and all(path in typed for path in paths):
        return error
    logging.getLogger("pcsearch").error("A request failed: %s", message)
    return type(error)("The server cannot answer this request. Its log has the cause.")
