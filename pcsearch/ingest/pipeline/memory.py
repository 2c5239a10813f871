"""Keeping the memory of a long import level. With another C library than glibc, this does nothing.

Once glibc has seen a large block freed, it serves blocks of up to 32 MB from its heaps. Batch after
batch, the holes that they leave there add up to a fifth of an import's memory.
"""

from __future__ import annotations

import contextlib
import ctypes
import platform
from collections.abc import Iterator

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # the options of mallopt(3)
_MAPPED, _KEPT = 2**18, 2**21  # the smallest block outside the heaps, and the free end of a heap
_GLIBC_MAPPED = 2**25

#: What `lean` does, for a process that is yet to start.
LEAN_ENVIRONMENT = {"MALLOC_MMAP_THRESHOLD_": str(_MAPPED), "MALLOC_TRIM_THRESHOLD_": str(_KEPT)}


@contextlib.contextmanager
def lean() -> Iterator[None]:
    """Large blocks go back to the system as they are freed.

    glibc cannot be told to choose its thresholds again, so they end at the most that it chooses.
    """
    _set_thresholds(_MAPPED, _KEPT)
    try:
        yield
    finally:
        _set_thresholds(_GLIBC_MAPPED, 2 * _GLIBC_MAPPED)


def trim() -> None:
    """Give back the holes between small blocks."""
    _call("malloc_trim", 0)


def _set_thresholds(mapped: int, kept: int) -> None:
    _call("mallopt", _M_MMAP_THRESHOLD, mapped)
    _call("mallopt", _M_TRIM_THRESHOLD, kept)


def _call(name: str, *arguments: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None)[name](*arguments)
