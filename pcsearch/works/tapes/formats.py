"""A tracklist in the formats that players and editors read."""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Callable

from pcsearch.errors import PcsearchError
from pcsearch.notes.display import confidence_to_text, printable, seconds_to_clock
from pcsearch.text.cells import cell, one_line
from pcsearch.works.tapes.tracks import Tracklist

CUE_TRACKS, CUE_FRAMES = 99, 75  # at most; and in a second
_CUE_TYPES = {".mp3": "MP3", ".aif": "AIFF", ".aiff": "AIFF"}  # players take WAVE for all others


def table(found: Tracklist) -> str:
    return "".join(
        f"{seconds_to_clock(t.start)} to {seconds_to_clock(t.end)}\t{printable(t.label)}"
        + ("\n" if t.id is None else f"\t{confidence_to_text(t.confidence)}\tid {t.id}\n")
        for t in found
    )


def spreadsheet(found: Tracklist) -> str:
    text = io.StringIO()
    rows = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    names = "start end kind title composer first_bar last_bar confidence id path"
    rows.writerow(names.split())
    for t in found:
        named = [*(t.bars or ("", "")), t.confidence, t.id, cell(t.path)] if t.id else [""] * 5
        rows.writerow([t.start, t.end, t.kind, cell(t.title), cell(t.composer), *named])
    return text.getvalue()


def cue_sheet(found: Tracklist) -> str:
    """A track for each stretch of music. What lies between them is the next one's pregap."""

    def quoted(text: str) -> str:  # the format has no escapes
        return '"' + one_line(text).replace('"', "'") + '"'

    def position(seconds: float) -> str:
        whole, frames = divmod(round(seconds * CUE_FRAMES), CUE_FRAMES)
        return f"{whole // 60:02}:{whole % 60:02}:{frames:02}"

    name, music, end = os.path.basename(found.path), found.music, 0.0
    if not 0 < len(music) <= CUE_TRACKS:
        raise PcsearchError(
            f"A cue sheet holds 1 to {CUE_TRACKS} tracks, not {len(music)}. Use another format."
        )
    lines = [f"FILE {quoted(name)} {_CUE_TYPES.get(os.path.splitext(name)[1].lower(), 'WAVE')}"]
    for number, track in enumerate(music, 1):
        lines += [f"  TRACK {number:02} AUDIO", f"    TITLE {quoted(track.name)}"]
        if track.composer:
            lines.append(f"    SONGWRITER {quoted(track.composer)}")
        if position(end) != position(track.start):
            lines.append(f"    INDEX 00 {position(end)}")
        lines.append(f"    INDEX 01 {position(track.start)}")
        end = track.end
    return "\n".join(lines) + "\n"


def audacity_labels(found: Tracklist) -> str:
    return "".join(f"{t.start:.6f}\t{t.end:.6f}\t{one_line(t.label)}\n" for t in found)


def chapters(found: Tracklist) -> str:
    """FFmpeg's metadata file."""
    lines = [";FFMETADATA1"]
    for t in found:
        title = re.sub(r"[=;#\\]", r"\\\g<0>", one_line(t.label))
        times = f"START={round(1000 * t.start)}", f"END={round(1000 * t.end)}"
        lines += ["[CHAPTER]", "TIMEBASE=1/1000", *times, f"title={title}"]
    return "\n".join(lines) + "\n"


#: Each format's writer, and the suffix that stands for it.
FORMATS: dict[str, tuple[Callable[[Tracklist], str], str]] = {
    "table": (table, ""),
    "csv": (spreadsheet, ".csv"),
    "cue": (cue_sheet, ".cue"),
    "labels": (audacity_labels, ".txt"),
    "chapters": (chapters, ".ffmetadata"),
}
