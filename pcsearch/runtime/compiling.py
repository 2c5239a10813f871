"""Lets a front end say that kernels are being compiled, without importing numba itself."""

from __future__ import annotations

import contextlib
from collections.abc import Callable

_listeners: list[Callable[[], None]] = []


def on_first_compile(listener: Callable[[], None]) -> None:
    """Call `listener` once, from any thread, if a kernel is missing from numba's cache."""
    _listeners[:] = [listener]


def announce() -> None:
    with contextlib.suppress(IndexError):
        _listeners.pop()()
