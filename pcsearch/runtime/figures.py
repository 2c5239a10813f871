"""Figures, drawn by matplotlib, which is an optional dependency."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Any, BinaryIO

from pcsearch.errors import PcsearchError

SUFFIXES = (".svg", ".png", ".pdf")


def new_figure(width: float = 7, height: float = 4) -> Any:
    """A figure of that many inches, which needs no display, and which a notebook shows."""
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise PcsearchError("Plots need matplotlib: pip install matplotlib") from None

    class Shown(Figure):
        def _repr_png_(self) -> bytes:
            self.savefig(image := io.BytesIO(), format="png")
            return image.getvalue()

    return Shown((width, height), layout="constrained")


def save(figure: Any, path: Path, file: BinaryIO | None = None) -> None:
    """To the path, or in its format to a file. The same figure gives the same SVG file, whose text
    stays text."""
    import matplotlib

    kind = path.suffix.lower()[1:]
    with matplotlib.rc_context({"svg.hashsalt": "pcsearch", "svg.fonttype": "none"}):
        figure.savefig(
            file or path, format=kind, metadata={"Date": None} if kind == "svg" else None
        )
