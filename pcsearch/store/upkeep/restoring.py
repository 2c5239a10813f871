"""`restore`: make a store hold what a backup holds, while other programs have it open."""

from __future__ import annotations

import contextlib
import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from pcsearch.errors import StoreError, StoreFullError, StoreReadOnlyError, StoreVersionError
from pcsearch.runtime.aliases import PathLike, Progress
from pcsearch.runtime.batching import batches
from pcsearch.store import folder, segments
from pcsearch.store.bin import Bin
from pcsearch.store.failures import damaged, translated
from pcsearch.store.snapshot import Snapshot
from pcsearch.store.store import Change, Store
from pcsearch.store.upkeep import copying
from pcsearch.store.upkeep.checking import check
from pcsearch.store.write_lock import WriteLock
from pcsearch.store.writer import Writer


@dataclass(frozen=True)
class Restored:
    """`set_aside` is the folder that has the store's old files, if they could not be changed."""

    pieces: int
    set_aside: Path | None = None


def restore(path: PathLike, backup: PathLike, *, progress: Progress = None) -> Restored:
    """A sound store is changed in one commit, which `undo` reverses. A damaged one is set aside."""
    target, source = folder.absolute(path), folder.absolute(backup)
    if source.name == folder.DATA:
        source = source.parent
    if not check(source, derive=False).sound:
        raise damaged(source, "it was not restored")
    if not (target / folder.DATA).exists() and not (target / folder.LOCK).exists():
        return Restored(copying.backup(source, target))
    if target.samefile(source):
        raise StoreError(f"{target} is the store itself. Name a backup of it.")
    if not _is_sound(target):
        return _replace_files(target, source)
    with Store(source).read() as snapshot, Change(Store(target), "restore").write() as writer:
        _copy_pieces(writer, snapshot, progress)
        _copy_bin(writer, snapshot)
        for name in sorted({*writer.state["settings"], *snapshot.state["settings"]}):
            writer.set_setting(name, snapshot.setting(name, {}))
        if snapshot.state["next_id"] > writer.state["next_id"]:
            writer.set_state(next_id=snapshot.state["next_id"])
        return Restored(writer.state["pieces"])


def _is_sound(path: Path) -> bool:
    try:
        return check(path, derive=False).sound
    except (StoreVersionError, StoreReadOnlyError, StoreFullError):
        raise
    except StoreError:
        if not (path / folder.WRITE_LOCK).exists():  # it may be another program's
            raise
        return False


def _copy_pieces(writer: Writer, source: Snapshot, progress: Progress) -> None:
    for piece_id in [piece.id for piece in writer.each_piece() if not source.has(piece.id)]:
        writer.remove(piece_id)
    done = 0
    for batch in batches(
        source.each_piece(), lambda p: segments.cells_of(p.note_count), segments.CELLS
    ):
        if progress:
            progress(done, source.state["pieces"], batch[0].path)
        done += len(batch)
        others = []
        for piece in batch:
            if writer.has(piece.id) and writer.version(piece.id) == source.version(piece.id):
                writer.update(
                    piece.id, path=piece.path, metadata=piece.metadata, source=piece.source
                )
            else:
                others.append(piece)
        for piece, prepared in zip(others, source.prepare(p.id for p in others), strict=True):
            writer.add(prepared, piece.path, piece.metadata, piece.source, replacing=piece.id)


def _copy_bin(writer: Writer, source: Snapshot) -> None:
    for binned in Bin(source):
        if Bin(writer).get(binned.version) is None:
            values = [bytes(source.transaction.get(key, b"")) for key, _ in binned.content_keys()]
            Bin(writer).copy(binned, values)
            writer.set_state()


def _replace_files(target: Path, source: Path) -> Restored:
    """Programs that have the old files open keep them, and turn to the new at their next call."""
    with translated(target), contextlib.ExitStack() as stack:
        draft = Path(tempfile.mkdtemp(prefix=".restoring-", dir=target))
        stack.callback(shutil.rmtree, draft, ignore_errors=True)
        pieces = copying.backup(source, draft)
        stack.enter_context(WriteLock.of(target).take())
        aside = Path(tempfile.mkdtemp(prefix=time.strftime("damaged-%Y-%m-%d-"), dir=target))
        with contextlib.suppress(FileNotFoundError):
            (target / folder.DATA).rename(aside / folder.DATA)
        (target / folder.LOCK).unlink(missing_ok=True)
        (draft / folder.DATA).replace(target / folder.DATA)
        folder.flush(target)
    return Restored(pieces, aside)
