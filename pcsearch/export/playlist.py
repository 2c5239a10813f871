"""Hits as a playlist."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from pcsearch.results import Hit
from pcsearch.text.cells import one_line


def hits_to_m3u(hits: Iterable[Hit]) -> str:
    """Extended M3U, of the hits that have files. VLC starts each recording where its match does."""
    lines = ["#EXTM3U"]
    for hit in hits:
        if hit.path:
            lines.append(f"#EXTINF:-1,{one_line(hit.title)}")
            if hit.start >= 1:
                lines.append(f"#EXTVLCOPT:start-time={hit.start:.1f}")
            plain = one_line(hit.path) == hit.path or not Path(hit.path).is_absolute()
            lines.append(one_line(hit.path) if plain else Path(hit.path).as_uri())
    return "\n".join(lines) + "\n"
