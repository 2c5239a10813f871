"""Running functions on a cluster. Dask schedules them, and runs them again when a worker dies."""

from __future__ import annotations

import contextlib
import functools
import logging
import time
from collections.abc import Callable, Collection
from concurrent import futures
from typing import TYPE_CHECKING, Any, TypeAlias

from pcsearch import limits
from pcsearch.errors import CancelledError, ClusterError, PcsearchError
from pcsearch.runtime.threads import Cancel
from pcsearch.store.segments import DERIVATION

if TYPE_CHECKING:
    from distributed import Client, Future

#: A scheduler's address, or a Dask client, which stays its owner's to close.
Scheduler: TypeAlias = "str | Client | None"

_TICK = 0.2  # seconds


class WorkersKilledError(ClusterError):
    """Dask gave up a task, as one worker after another died while it had it."""


class Cluster:
    """A connection to a scheduler. Threads may share it."""

    def __init__(self, scheduler: str | Client) -> None:
        self._owned = isinstance(scheduler, str)
        self.client = _connect(scheduler) if isinstance(scheduler, str) else scheduler
        self._name = f"The Dask scheduler at {self.client.scheduler.address}"

    def close(self) -> None:
        if self._owned:
            self.client.close()

    def threads(self, hosts: Collection[str] = ()) -> int:
        """The threads of all workers, or of those on `hosts`, as of now."""
        try:
            counts = self.client.nthreads()
        except (OSError, RuntimeError, AttributeError) as error:  # the last, of a closed client
            raise self._lost() from error
        return sum(n for worker, n in counts.items() if not hosts or host_of(worker) in hosts)

    def wait_for_workers(self) -> int:
        """The workers' threads, once there are any."""
        since = time.monotonic()
        while not (count := self.threads()):
            self._check_patience(since, ())
            time.sleep(_TICK)
        return count

    def on_each_worker(self, function: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
        """Each worker's answer, by its address. One that fails to give any is left out."""
        try:
            return self.client.run(function, *arguments, on_error="ignore")
        except (OSError, RuntimeError, AttributeError) as error:
            raise self._lost() from error

    def submit(self, work: Callable[..., Any], *held: Future, hosts: Collection[str] = ()) -> Any:
        """Start `work(*results of held)`. Other arguments belong in a `functools.partial`, as Dask
        would take lists and dataclasses apart in search of futures."""
        if self.client.status != "running":
            raise self._lost()
        task = _Task(work, _build())
        return self.client.submit(task, *held, pure=False, workers=sorted(hosts) or None)

    def result(self, future: Future, cancel: Cancel = None, hosts: Collection[str] = ()) -> Any:
        """Wait for a task, but not for ever for a worker that could run it."""
        from distributed import KilledWorker

        staffed = time.monotonic()
        try:
            while True:
                if cancel is not None and cancel():
                    raise CancelledError("The search was cancelled.")
                try:
                    future.exception(_TICK)  # waits, and fetches nothing
                    value = future.result(limits.WORKERLESS_SECONDS)
                    break
                except TimeoutError:
                    if future.status == "error":
                        raise
                if time.monotonic() - staffed > limits.WORKERLESS_SECONDS / 10:
                    staffed = time.monotonic() if self.threads(hosts) else staffed
                    self._check_patience(staffed, hosts)
        except PcsearchError:
            raise
        except KilledWorker as error:
            raise WorkersKilledError(
                f"{error.allowed_failures + 1} Dask workers died at this work. See their logs."
            ) from None
        except futures.CancelledError:
            raise self._lost() from None
        except Exception as error:
            if self.client.status != "running":
                raise self._lost() from error
            raise ClusterError(
                f"A Dask worker failed: {error!r:.300}. Each worker and the scheduler need the "
                "same versions of Python, Dask and pcsearch as this computer."
            ) from error
        if isinstance(value, PcsearchError):
            raise value
        return value

    def _check_patience(self, since: float, hosts: Collection[str]) -> None:
        if time.monotonic() - since > limits.WORKERLESS_SECONDS:
            where = f" on {', '.join(sorted(hosts))}" if hosts else ""
            raise ClusterError(
                f"{self._name} has had no worker{where} for {limits.WORKERLESS_SECONDS} seconds. "
                "Start one with `dask worker`, and try again."
            )

    def _lost(self) -> ClusterError:
        return ClusterError(f"{self._name} is out of reach. Try again when it is back.")


def host_of(worker: str) -> str:
    from distributed.comm import get_address_host

    return get_address_host(worker)


class _Task:
    """Refuses a worker with another pcsearch, whose notes or index might differ from ours.

    An error comes back as the result: where Dask cannot pickle a traceback, its client never
    hears that the task has ended.
    """

    __name__ = "pcsearch"  # Dask's dashboard shows it

    def __init__(self, work: Callable[..., Any], build: str) -> None:
        self.work, self.build = work, build

    def __call__(self, *held: Any) -> Any:
        if _build() != self.build:
            return ClusterError(
                f"A Dask worker has pcsearch {_build()}, and this computer has {self.build}. "
                "Install the same version on both."
            )
        try:
            return self.work(*held)
        except PcsearchError as error:
            return type(error)(*error.args)
        except Exception as error:
            logging.getLogger("pcsearch").exception("A task failed.")
            return ClusterError(f"A Dask worker failed: {error!r:.300}. Its log has the cause.")


@functools.cache
def _build() -> str:
    import importlib.metadata

    return f"{importlib.metadata.version('pcsearch')} (index {DERIVATION})"


def _connect(address: str) -> Client:
    try:
        from distributed import Client
    except ImportError:
        raise ClusterError('A scheduler needs Dask. Run: pip install "dask[distributed]"') from None
    advice = "Give the address that `dask scheduler` prints, such as tcp://localhost:8786."
    if not address.strip():  # Dask would start a cluster of its own
        raise ClusterError(f"The scheduler's address is empty. {advice}")
    # A client with a faulty address stays open. If the garbage collector closes it while Dask
    # starts another, they deadlock. So it is made in two steps, and can be closed here.
    client = Client.__new__(Client)
    try:
        Client.__init__(
            client, address.strip(), timeout=limits.SCHEDULER_SECONDS, set_as_default=False
        )
    except BaseException as error:
        with contextlib.suppress(AttributeError, TimeoutError):
            client.close(limits.WORKERLESS_SECONDS)
        if not isinstance(error, OSError | ValueError | TypeError | RuntimeError):
            raise
        raise ClusterError(f"No Dask scheduler answers at {address}: {error}. {advice}") from None
    return client
