"""Ctrl-C as the program starts and ends. Only a program may call these, never the library."""

from __future__ import annotations

import signal
import sys
from types import FrameType


def defer_during_imports() -> None:
    """Raise `KeyboardInterrupt` only once the import under way has ended, or on a second Ctrl-C.

    Inside an import, numpy and others turn it into an `ImportError`, or Python prints and drops it.
    """
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)


def end_quietly() -> None:
    """While Python shuts down, nothing would catch a `KeyboardInterrupt`."""
    if signal.getsignal(signal.SIGINT) is _interrupt:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def _interrupt(_: int, frame: FrameType | None) -> None:
    outermost = None
    while frame is not None:
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            outermost = frame
        frame = frame.f_back
    if outermost is None or sys.getprofile() is not None:
        sys.setprofile(None)
        raise KeyboardInterrupt

    def raise_on_return(frame: FrameType, event: str, _: object) -> None:
        if frame is outermost and event == "return":
            raise KeyboardInterrupt  # which also takes this function off

    sys.setprofile(raise_on_return)
