"""Ctrl-C while a module loads."""

from __future__ import annotations

import signal
import threading
from types import FrameType

_RETRY_SECONDS = 0.01


def defer_during_imports() -> None:
    """Let an import finish before `KeyboardInterrupt` is raised. Only a program may call this.

    Inside an import, numpy and others turn it into an `ImportError`, or Python prints and drops it.
    """
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)


def _interrupt(_: int, frame: FrameType | None) -> None:
    while frame is not None and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    if frame is None:
        raise KeyboardInterrupt
    timer = threading.Timer(_RETRY_SECONDS, _again)
    timer.daemon = True
    timer.start()


def _again() -> None:
    if hasattr(signal, "pthread_kill"):  # which also wakes the main thread if it waits
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    else:
        signal.raise_signal(signal.SIGINT)
