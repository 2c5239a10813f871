"""A store's strings, notes and metadata, in the formats of other tools."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from pcsearch.errors import PcsearchError
from pcsearch.runtime.aliases import PathLike, Progress

if TYPE_CHECKING:
    from pcsearch.index import Index

__all__ = ["CONTENTS", "FORMATS", "export"]

CONTENTS = ("strings", "notes", "metadata")
#: Each format's suffixes, and what it holds unless told otherwise.
FORMATS = {
    "text": ((".txt", ".tsv"), "strings"),
    "csv": ((".csv",), "strings"),
    "jsonl": ((".jsonl", ".ndjson"), "notes"),
    "parquet": ((".parquet",), "strings"),
    "midi": ((".mid", ".midi"), "notes"),
}


def export(
    index: Index,
    to: PathLike | BinaryIO,
    *,
    format: str | None = None,
    what: str | None = None,
    where: str = "",
    overwrite: bool = False,
    progress: Progress = None,
) -> int:
    """Write one consistent state of the store, and return how many pieces that was.

    `to` is a file or a binary stream; for MIDI, a folder, or a file if there is one piece.
    `format` is one of `FORMATS`, by default that of the suffix, and text for a stream. `what` is
    one of `CONTENTS`. `where` holds filters, such as `composer:bach`. A file that exists is
    replaced only with `overwrite` and a piece to write, and never if it is a catalogue, belongs to
    a store, or is where a piece comes from.
    """
    from pcsearch.export import midi, parquet, plain
    from pcsearch.export.selection import Selection
    from pcsearch.export.targets import writing

    target = Path(os.path.expanduser(to)) if isinstance(to, str | os.PathLike) else to
    format = format or (_format_of(target) if isinstance(target, Path) else "text")
    if format not in FORMATS:
        raise PcsearchError(f"There is no format {format!r}. Choose from {', '.join(FORMATS)}.")
    what = what or FORMATS[format][1]
    choices = ("notes",) if format == "midi" else CONTENTS
    if what not in choices:
        raise PcsearchError(f"{format} cannot hold {what!r}. Choose from {', '.join(choices)}.")
    writers = {
        "text": plain.write_text,
        "csv": plain.write_csv,
        "jsonl": plain.write_lines,
        "parquet": parquet.write,
        "midi": midi.write_one,
    }
    with index.store.read() as snapshot:
        selection = Selection(snapshot, where, progress)
        if isinstance(target, Path):
            if format == "midi" and target.suffix.lower() not in FORMATS["midi"][0]:
                midi.write_folder(selection, target, overwrite)
            else:
                with writing(target, selection, overwrite) as file:
                    writers[format](selection, what, file)
            return len(selection.pieces)
        try:
            writers[format](selection, what, target)
            return len(selection.pieces)
        except OSError as error:
            failure = error
    raise failure  # out here, so that a closed pipe is not taken for a fault of the store


def _format_of(path: Path) -> str:
    for name, (suffixes, _) in FORMATS.items():
        if path.suffix.lower() in suffixes:
            return name
    known = ", ".join(suffixes[0] for suffixes, _ in FORMATS.values())
    raise PcsearchError(f"End the file's name with one of {known}, or name the format.")
