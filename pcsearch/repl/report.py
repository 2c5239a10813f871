"""What an `add` or a `sync` did, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pcsearch.notes.display import counted
from pcsearch.repl.terminal import say, warn

if TYPE_CHECKING:
    from pcsearch.ingest import Report


def print_problems(report: Report) -> None:
    for notice in report.notices:
        warn(notice)
    for path, why in report.failed:
        warn(f"{path}: {why}")


def print_report(report: Report, pieces: int) -> None:
    print_problems(report)
    names = ("added", "updated", "moved", "removed", "unchanged")
    counts = [f"{count:,} {name}" for name in names if (count := getattr(report, name))]
    if report.restored:
        counts[0] += f" ({report.restored:,} from the bin)"
    if report.failed:
        counts.append(f"{counted(len(report.failed), 'file')} not read")
    if report.planned is not None:
        for action, path, before in report.planned:
            say(action, path, *filter(None, [before]))
        say(f"A dry run, so nothing was changed. It would be: {', '.join(counts) or 'the same'}.")
        return
    say(f"{', '.join(counts) or 'Nothing changed'}. The store has {counted(pieces, 'piece')}.")
