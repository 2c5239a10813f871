"""ABC 2.1. Each tune of a file is a piece; chord symbols and ornament signs are not played."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.notes import Notes
from pcsearch.readers.abc.tune import FIELD, Tune, fields_to_header
from pcsearch.readers.files import bytes_to_text, read_bytes, text_to_lines
from pcsearch.readers.headers import tidy, to_reading
from pcsearch.readers.notation import check_letters
from pcsearch.readers.reading import Reading, with_faults

_Lines = list[tuple[int, str]]
_FILE_HEADER_LINES = 100
#: Fields but X:, comments, chord symbols and decorations.
_WORDS = re.compile(rb'\n[A-WYZa-z+]:(?![|:])[^\r\n]*|%[^\r\n]*|"[^"\r\n]*+"|![a-z]++!')


def read(path: Path) -> list[Reading]:
    data = read_bytes(path, limits.TEXT_BYTES)
    declared = re.search(rb"(?:%%|I:) ?abc-charset +([\w-]{1,30})", data)
    return text_to_readings(bytes_to_text(data, declared[1].decode() if declared else ""))


def text_to_notes(text: str) -> Notes:
    """A fragment, which needs no header: by default the key is C and the unit an eighth.

    >>> text_to_notes("[K:D] A2 FA").pitch
    array([69, 66, 69], dtype=uint8)
    """
    check_letters(text)
    tune = Tune()
    for line in text_to_lines(text):
        tune.read_line(line.strip(), strict=True)
    if not _has_notes(tune):
        raise ReadError("This ABC has no notes. On one line, a key goes in brackets: [K:D] A2 FA")
    return tune.to_notes()


def text_to_readings(text: str) -> list[Reading]:
    """The tunes of a file. Those with no notes, such as entries of an index, are passed over."""
    _check_count(_count_letters(text))
    shared, tunes = _split_tunes(text)
    readings, faults = [], []
    count = 0
    for lines in filter(None, tunes):
        tune = Tune()
        number = lines[0][0]
        try:
            check_letters("".join(line for _, line in lines))
            for number, line in shared:  # noqa: B007 (the message below needs the number)
                tune.read_line(line)
            inherited, tune.texts = tune.texts, {}
            for number, line in lines:  # noqa: B007
                tune.read_line(line)
            if not _has_notes(tune):
                continue
            number = lines[0][0]
            notes = tune.to_notes()
        except ReadError as error:
            title = tidy(tune.texts.get("T", [""])[0])[:60]
            faults.append(f"Line {number}{f' ({title})' if title else ''}: {error}")
            continue
        _check_count(count := count + len(notes))
        readings.append(to_reading(notes, "abc", fields_to_header(inherited | tune.texts)))
    if not readings and not faults:
        raise ReadError(
            "The file has no ABC tune with notes. A tune has X:, T: and K:, then music."
        )
    return with_faults(readings, faults)


def _count_letters(text: str) -> int:
    """The note letters of a file, as often as repeat signs play them, without parsing it."""
    data = np.frombuffer(_WORDS.sub(b"", f"\n{text}\n".encode(errors="replace")), np.uint8)
    letters = (data | 32) - np.uint8(ord("a")) < 7
    # A run of colons before a bar line repeats all since the run before, or since the tune's X:.
    edges = np.flatnonzero(np.diff(data == ord(":"), prepend=False))
    first, after = edges[::2], edges[1::2]
    stretches = np.add.reduceat(letters, np.append(0, first), dtype=np.int64)
    return int(stretches.sum() + stretches[:-1] @ ((after - first) * (data[after] == ord("|"))))


def _check_count(notes: int) -> None:
    if notes > limits.FILE_NOTES:
        raise ReadError(f"The tunes pass the limit of {limits.FILE_NOTES:,} notes in a file.")


def _has_notes(tune: Tune) -> bool:
    return any(bar.notes for voice in tune.voices.values() for bar in voice.bars)


def _split_tunes(text: str) -> tuple[_Lines, list[_Lines]]:
    """The file's header and each tune. Where `X:` is left out, `T:` after a gap starts a tune."""
    lines = [line.strip().lstrip("\ufeff") for line in text_to_lines(text)]
    numbered = any(re.match(r"X\s?:", line) for line in lines)
    blocks: list[_Lines] = [[]] if numbered else [[], []]
    keyed = False
    for number, line in enumerate(lines, 1):
        if re.match(r"X\s?:", line) or (
            keyed and not numbered and line.startswith("T:") and not lines[number - 2]
        ):
            blocks.append([])
            keyed = False
        keyed |= line.startswith("K:")
        blocks[-1].append((number, line))
    if any(line.startswith("K:") for _, line in blocks[0]) and any("|" in t for _, t in blocks[0]):
        return [], blocks
    shared = [
        (number, line)
        for number, line in blocks[0]
        if line.startswith(("%%propagate", "%%MIDI")) or (FIELD.match(line) and line[0] not in "KT")
    ]
    return shared[:_FILE_HEADER_LINES], blocks[1:]
