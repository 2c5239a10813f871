"""Verovio's part. It holds the interpreter's lock, so the server runs it in a worker process."""

from __future__ import annotations

import functools
import re
from typing import Any

from pcsearch.errors import ReadError

_OPTIONS = {
    "inputFrom": "mei",
    "font": "Leland",
    "breaks": "none",
    "header": "none",
    "footer": "none",
    "adjustPageHeight": True,
    "smuflTextFont": "none",
    "svgFormatRaw": True,
    "svgRemoveXlink": True,
    "spacingStaff": 7,
    "pageMarginTop": 10,
    "pageMarginBottom": 20,
    "pageMarginRight": 4,
}
#: A tune's staff keeps its place as notes are added, and runs on past the last of them.
TUNE = {"scale": 52, "pageMarginLeft": 0, "spacingLinear": 0.2, "measureMinWidth": 15}
BARS = {"scale": 36, "pageMarginLeft": 30, "spacingLinear": 0.25, "measureMinWidth": 15}


@functools.cache
def _toolkit() -> Any:
    import verovio

    verovio.enableLog(verovio.LOG_OFF)
    return verovio.toolkit()


def mei_to_svg(mei: str, layout: dict[str, float]) -> str:
    """With no style sheet: the page's policy allows only its own."""
    toolkit = _toolkit()
    toolkit.setOptions(_OPTIONS | layout)
    if not toolkit.loadData(mei):
        raise ReadError("These notes cannot be engraved.")
    return re.sub(r"<style.*?</style>", "", toolkit.renderToSVG(1), flags=re.DOTALL)
