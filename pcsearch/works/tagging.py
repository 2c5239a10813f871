"""Writing the fields that a user has set into the tags of recordings."""

from __future__ import annotations

import os
import re
import shutil
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pcsearch.errors import PcsearchError, ReadError
from pcsearch.ingest import Report
from pcsearch.ingest.files.paths import canonical
from pcsearch.ingest.files.walking import walk
from pcsearch.notes.track_lines import lines_to_tracks
from pcsearch.results import Piece
from pcsearch.runtime.aliases import PathLike
from pcsearch.store import Change, Store
from pcsearch.works.sources import is_recording
from pcsearch.works.tapes.formats import cue_sheet
from pcsearch.works.tapes.tracks import Track, Tracklist, field_to_text

TAGS = ("title", "composer", "artist", "album", "genre", "year")
SETTING = "tags"  # by path, the last `Tagging.changes` that were made in place
_NAME_BYTES = 200
_NOT_IN_NAMES = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*\ud800-\udfff]+')
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")  # Windows keeps these names


@dataclass(frozen=True)
class Tagging:
    """One file: where it is written, and each tag's old and new value. Or else its `problem`."""

    path: str
    target: str
    changes: dict[str, list[Any]]
    problem: str = ""


def tag(store: Store, paths: Iterable[PathLike], to: Path | None, dry_run: bool) -> list[Tagging]:
    """See `Index.tag`. Without a folder `to`, the files themselves are changed."""
    files = [path for path in walk(map(canonical, paths)).files if is_recording(Path(path))]
    with store.read() as snapshot:
        found = [snapshot.find("path", path) for path in files]
    pieces = [own[0] for own in found if len(own) == 1 and own[0].source.get("edits")]
    taken: set[str] = set()
    planned = [(piece, _plan(piece, to, taken)) for piece in pieces]
    planned = [(piece, it) for piece, it in planned if to or it.changes or it.problem]
    if dry_run:
        return [it for _, it in planned]
    if to is None and (changes := {it.path: it.changes for _, it in planned if it.changes}):
        with Change(store, "tagging").write() as writer:  # first, so that a crash loses no old tag
            writer.set_setting(SETTING, writer.setting(SETTING, {}) | changes)
    return [it if it.problem else _carry_out(piece, it) for piece, it in planned]


def tagged(store: Store) -> dict[str, Any]:
    with store.read() as snapshot:
        return dict(snapshot.setting(SETTING, {}))


def put_tags_back(store: Store, before: dict[str, Any], report: Report) -> None:
    """Follow an undo, if it took back some of what was `tagged`. A tag changed since is kept."""
    after = tagged(store)
    for path, changes in before.items():
        if after.get(path) != changes:
            try:
                now = _open(path)
                old = {k: was for k, (was, new) in changes.items() if getattr(now, k) == new}
                if old:
                    _write(path, path, old)
                    report.updated += 1
            except (PcsearchError, OSError) as error:
                report.failed.append((path, f"Its tags were not put back: {changes}. {error}"))


def _open(path: str) -> Any:
    try:
        import mediafile
    except ImportError:
        raise PcsearchError("Writing tags needs mediafile: pip install mediafile") from None
    try:
        return mediafile.MediaFile(path)
    except mediafile.UnreadableFileError:
        raise ReadError("Tags cannot be written in this file. Convert it to FLAC.") from None


def _plan(piece: Piece, to: Path | None, taken: set[str]) -> Tagging:
    target = piece.path if to is None else _free_name(piece, to, taken)
    values = {k: piece.metadata.get(k) for k in TAGS if k in piece.source["edits"]}
    values = {k: v if k == "year" else field_to_text(v) or None for k, v in values.items()}
    try:
        now = _open(piece.path) if values else None
    except ReadError as error:
        return Tagging(piece.path, target, {}, str(error))
    changes = {k: [getattr(now, k), new] for k, new in values.items() if getattr(now, k) != new}
    return Tagging(piece.path, target, changes)


def _free_name(piece: Piece, folder: Path, taken: set[str]) -> str:
    """The composer and the title, with a number if that name, or its cue sheet's, is in use."""
    words = " - ".join(filter(None, (field_to_text(piece.metadata.get("composer")), piece.title)))
    stem = _NOT_IN_NAMES.sub("_", words).encode()[:_NAME_BYTES].decode(errors="ignore").strip(" .")
    stem = f"_{stem}" if not stem or _DEVICE.match(stem) else stem
    suffix, name, number = Path(piece.path).suffix, stem, 1
    while name.casefold() in taken or any(
        os.path.lexists(folder / f"{name}{ending}") for ending in (suffix, ".cue")
    ):
        name = f"{stem} ({(number := number + 1)})"
    taken.add(name.casefold())
    return str(folder / f"{name}{suffix}")


def _carry_out(piece: Piece, tagging: Tagging) -> Tagging:
    lines = lines_to_tracks(piece.metadata.get("tracks", []))
    try:
        _write(tagging.path, tagging.target, {k: new for k, (_, new) in tagging.changes.items()})
        if lines and tagging.target != tagging.path:
            tracks = tuple(Track(start, end, "piece", title=name) for start, end, name in lines)
            sheet = cue_sheet(Tracklist(tagging.target, piece.seconds, tracks))
            encoding = "ascii" if sheet.isascii() else "utf-8-sig"
            Path(tagging.target).with_suffix(".cue").write_text(sheet, encoding)
    except (PcsearchError, OSError) as error:
        return replace(tagging, problem=str(error))
    return tagging


def _write(path: str, target: str, values: dict[str, Any]) -> None:
    """Tag a copy, which takes the target's place only if its sound is the same, bit for bit."""
    from pcsearch.readers.audio import sound_hash

    final = Path(os.path.realpath(target))
    if final.exists() and not (os.access(final, os.W_OK) and final.stat().st_mode & 0o200):
        raise ReadError("The file is read-only, so it was left alone.")
    final.parent.mkdir(parents=True, exist_ok=True)
    copy = final.with_name(f".pcsearch-{uuid.uuid4().hex}{final.suffix}")
    try:
        shutil.copyfile(path, copy)
        if values:
            file = _open(str(copy))
            file.update(values)
            try:
                file.save()
            except Exception as error:  # mediafile has several classes for a failure to write
                raise ReadError(f"The tags cannot be written: {error}") from None
            if sound_hash(copy) != sound_hash(Path(path)):
                raise ReadError("Writing tags would alter the sound, so nothing was written.")
        if final.exists():
            shutil.copymode(final, copy)
        with open(copy, "rb+") as written:
            os.fsync(written.fileno())
        copy.replace(final)
    finally:
        copy.unlink(missing_ok=True)
