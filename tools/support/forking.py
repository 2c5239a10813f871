"""Children forked from one warm process, which start in no time. For POSIX systems."""

import contextlib
import os
import signal
import sys
import traceback
from collections.abc import Callable


def start(work: Callable[[], object]) -> int:
    """The child leads a process group of its own, and exits with 0 unless `work` raises."""
    sys.stdout.flush()
    child = os.fork()
    if child:
        with contextlib.suppress(OSError):
            os.setpgid(child, child)
        return child
    try:
        os.setpgid(0, 0)
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def wait(child: int) -> int:
    """The exit code, or minus the signal that ended the child."""
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def kill(child: int) -> int:
    """End a child, with any workers that it started."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child, signal.SIGKILL)
    return wait(child)
