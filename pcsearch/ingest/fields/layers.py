"""How the user's fields lie over those of a piece's file.

A piece's `metadata` is the sum. Its `source` has each layer, and under `overridden` the file's own
values that they hide, so any layer can be changed without reading the file.
"""

from __future__ import annotations

from typing import Any

from pcsearch.results import Piece

#: From the lowest up: a pattern's fields, a catalogue's, and edits. In a layer, None removes.
LAYERS = ("pattern", "catalogue", "edits")
#: These were given to the music. A pattern's fields only follow from the path.
GIVEN = ("catalogue", "edits")

Layers = dict[str, dict[str, Any]]


def layers_of(piece: Piece, names: tuple[str, ...] = LAYERS) -> Layers:
    return {name: piece.source[name] for name in names if piece.source.get(name)}


def own_metadata(piece: Piece) -> dict[str, Any]:
    """The metadata that the piece's file gives."""
    covered = {field for layer in layers_of(piece).values() for field in layer}
    own = {field: value for field, value in piece.metadata.items() if field not in covered}
    return own | piece.source.get("overridden", {})


def with_layers(own: dict[str, Any], source: dict[str, Any], layers: Layers) -> dict[str, Any]:
    """A piece's `metadata` and `source`, with just these layers over the file's own fields."""
    source = {key: value for key, value in source.items() if key not in (*LAYERS, "overridden")}
    over: dict[str, Any] = {}
    for name in LAYERS:
        if layers.get(name):
            source[name] = layers[name]
            over |= layers[name]
    if over:
        source["overridden"] = {field: own[field] for field in over if field in own}
    kept = {f: value for f, value in (own | over).items() if value is not None or f not in over}
    return {"metadata": kept, "source": source}


def relayered(piece: Piece, layers: Layers) -> dict[str, Any]:
    """As `with_layers`, with the piece's other layers as they are."""
    return with_layers(own_metadata(piece), piece.source, layers_of(piece) | layers)


def joined(lower: Layers, upper: Layers) -> Layers:
    """The fields of both. Where they differ, `upper` counts."""
    return {name: lower.get(name, {}) | upper.get(name, {}) for name in lower | upper}
