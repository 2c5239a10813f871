"""Keeping the memory of a long import level. Without glibc, this does nothing."""

from __future__ import annotations

import ctypes
import platform


def trim() -> None:
    """Give back the holes that a batch has left in the heaps. No setting of malloc is changed."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
