"""How the user's fields lie over those of a piece's file."""

from __future__ import annotations

from typing import Any

from pcsearch.results import Piece


def own_metadata(piece: Piece) -> dict[str, Any]:
    """The metadata that the piece would have with no catalogue."""
    listed = piece.source.get("catalogue", {})
    own = {field: value for field, value in piece.metadata.items() if field not in listed}
    return own | piece.source.get("overridden", {})


def with_catalogue(
    own: dict[str, Any], source: dict[str, Any], listed: dict[str, Any]
) -> dict[str, Any]:
    """A piece's `metadata` and `source`, with a catalogue's fields laid over the file's own."""
    source = {key: value for key, value in source.items() if key not in ("catalogue", "overridden")}
    if listed:
        source |= {"catalogue": listed, "overridden": {f: own[f] for f in listed if f in own}}
    return {"metadata": own | listed, "source": source}
