"""What stays with a piece when the notes at its path change, and what it may have to give back.

Other music that takes over a file's path takes over its id and its given fields too, since the
file may just have been rewritten. The piece is then an *heir*, and its source has what it
`inherited`. Should the first music turn up again, the heir gives all that back.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.ingest.fields.layers import (
    GIVEN,
    LAYERS,
    joined,
    layers_of,
    own_metadata,
    relayered,
    with_layers,
)
from pcsearch.results import Piece
from pcsearch.store import Snapshot, Writer, records

#: The entries of a source that belong to the piece, and not to what was read from its file.
#: A `copy` came when the store already had its contents. `former` is the path of a file that was
#: deleted, whose piece then moved to a copy of it.
OF_THE_PIECE = (*LAYERS, "overridden", "inherited", "copy", "former")
_RUN = 6  # notes

Contents = tuple[str, str]


def contents_of(source: dict[str, Any]) -> Contents:
    """What a file is known by under any name: its sound, or else its bytes."""
    field = "sound_hash" if "sound_hash" in source else "hash"
    return field, source.get(field, "")


def carried_over(
    snapshot: Snapshot, old: Piece, source: dict[str, Any], notes: dict[str, Any]
) -> dict[str, Any]:
    """The source of the piece that follows `old`, without its layers. `notes` is its record."""
    marks = {key: old.source[key] for key in ("inherited", "copy", "former") if key in old.source}
    same = ("hash", "sound_hash", "notes_hash")
    if any(key in source and source[key] == old.source.get(key) for key in same):
        return source | marks
    pitches = snapshot.note_column(old.id, "pitch"), records.record_to_column(notes, "pitch")
    if _is_same_music(*pitches):
        return source | {key: marks[key] for key in marks.keys() & {"inherited"}}
    return source | {"inherited": layers_of(old, GIVEN)}


def is_heir(piece: Piece) -> bool:
    return "inherited" in piece.source


def disinherited(piece: Piece) -> dict[str, Any]:
    """Its `metadata` and `source`, with only the fields that were given to this music."""
    source = dict(piece.source)
    inherited, layers = source.pop("inherited", {}), layers_of(piece)
    for name, layer in inherited.items():
        fields = layers.get(name, {}).items()
        layers[name] = {f: value for f, value in fields if f not in layer or layer[f] != value}
    return with_layers(own_metadata(piece), source, layers)


def share_fields(writer: Writer, path: str, copied: list[int]) -> None:
    """A file was copied, as a backup, and then edited. Its pieces followed their contents to the
    copy, so the edited ones get the same fields, where they are still the same music."""
    earlier: dict[Any, Piece] = {}
    for piece in map(writer.piece, filter(writer.has, copied)):
        earlier |= dict.fromkeys(_signs(piece), piece)
    for piece in writer.find("path", path) if earlier else ():
        for old in filter(None, map(earlier.get, _signs(piece))):
            pitches = (writer.note_column(p.id, "pitch") for p in (old, piece))
            if _signs(old)[0] == _signs(piece)[0] or _is_same_music(*pitches):
                layers = joined(layers_of(old, GIVEN), layers_of(piece))
                writer.update(piece.id, **relayered(piece, layers))
                break


def _signs(piece: Piece) -> list[Any]:
    """What a tune of an edited file may be known by, the surest first."""
    return [piece.source.get("notes_hash"), own_metadata(piece)["title"], piece.source.get("tune")]


def _is_same_music(*pitches: Any) -> bool:
    """Whether most of the shorter one's runs of notes are in the other: an edit, or a part."""
    if min(map(len, pitches)) < _RUN:
        return False
    weights = 128 ** np.arange(_RUN, dtype=np.int64)
    first, second = (np.unique(np.convolve(p.astype(np.int64), weights, "valid")) for p in pitches)
    return 2 * len(np.intersect1d(first, second, assume_unique=True)) > min(len(first), len(second))
