"""The HTTP API. Whatever reads the store goes through the socket server's `Service`."""

from __future__ import annotations

from starlette.routing import Route

from pcsearch.remote.service import Service
from pcsearch.web.routes.collection import Collection
from pcsearch.web.routes.context import Context
from pcsearch.web.routes.corrections import Corrections
from pcsearch.web.routes.patterns import Patterns
from pcsearch.web.routes.pieces import Pieces
from pcsearch.web.routes.queries import Queries
from pcsearch.web.site import Site


def api_routes(service: Service, site: Site) -> list[Route]:
    context = Context(service, site)
    groups = Queries(context), Collection(context), Pieces(context), Corrections(context)
    return [route for group in (*groups, Patterns(context)) for route in group.routes()]
