"""The store, the engraver and the server's settings, as every route reaches them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import anyio
import anyio.to_process
from starlette.requests import Request

from pcsearch.errors import ReadError
from pcsearch.remote.privacy import Paths
from pcsearch.remote.service import Service, bind
from pcsearch.web.engraving import svg
from pcsearch.web.exchange import RestartedError, is_local, while_connected
from pcsearch.web.site import Site

T = TypeVar("T")

#: The most notes in one reply, beyond the chord that it ends with.
PASSAGE_NOTES = 4000


class Context:
    def __init__(self, service: Service, site: Site) -> None:
        self.service, self.index, self.site = service, service.index, site
        self._engraver = anyio.CapacityLimiter(1)

    async def call(self, request: Request, method: str, parameters: Any = None) -> Any:
        """One of the socket's methods, which hide paths from a client that is not local."""
        return await self.service.call(method, parameters, local=is_local(request))

    async def run(self, request: Request, work: Callable[[Callable[[], bool]], T]) -> T:
        """`work(cancel)`, for as long as the client waits. Pass any paths through `hide`."""
        return await while_connected(request, self.service.run(work))

    def hide(self, request: Request, data: Any) -> Any:
        return data if is_local(request) else Paths(lambda: self.index.info()["folders"]).hide(data)

    async def engrave(self, mei: str, layout: dict[str, float]) -> str:
        try:
            with anyio.fail_after(self.service.scheduler.seconds):
                return await anyio.to_process.run_sync(
                    svg.mei_to_svg, mei, layout, cancellable=True, limiter=self._engraver
                )
        except (anyio.BrokenWorkerProcess, TimeoutError):
            raise ReadError("These notes cannot be engraved.") from None

    def piece_id(self, request: Request) -> int:
        if request.query_params.get("run", self.site.run) != self.site.run:
            raise RestartedError("The server has restarted, perhaps with other music. Try again.")
        text = request.path_params["id"]
        given = int(text) if text.isdecimal() and len(text) < 20 else text
        return bind("A piece", {"id": (int, ...)}, [given])[0]
