"""Verovio's part. It holds the interpreter's lock, so the server runs it in a worker process."""

from __future__ import annotations

import contextlib
import functools
import importlib.resources
import re
from pathlib import Path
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
TUNE = {"scale": 52, "pageMarginLeft": 0, "spacingLinear": 0.22}
BARS = {"scale": 38, "pageMarginLeft": 30, "spacingLinear": 0.27}
#: The page colours the music, and its policy allows no other style sheet. The dot marks a section.
_UNWANTED = re.compile(r'<style.*?</style>| color="black"|<ellipse cx="0" cy="0"[^>]*>', re.DOTALL)


@functools.cache
def _toolkit() -> Any:
    import verovio

    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit(False)
    toolkit.setResourcePath(".")
    return toolkit


def _fonts_folder() -> Path:
    return Path(str(importlib.resources.files("verovio")), "data")


def mei_to_svg(mei: str, layout: dict[str, float]) -> str:
    # On Windows, Verovio cannot open a path with a letter beyond ASCII, as a user's name may have.
    with contextlib.chdir(_fonts_folder()):
        toolkit = _toolkit()
        toolkit.setOptions(_OPTIONS | layout)
        if not toolkit.loadData(mei):
            raise ReadError("These notes cannot be engraved.")
        return _UNWANTED.sub("", toolkit.renderToSVG(1))
