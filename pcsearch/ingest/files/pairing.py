"""Finding the file that a catalogue's row, or a transcription, is named after."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable

from pcsearch.ingest.files.paths import caseless, suffix_of

_MIDI_SUFFIXES = (".mid", ".midi")


def name_to_parts(name: str) -> tuple[str, ...]:
    """Folders and name, blind to case and to the system that wrote them."""
    return tuple(part for part in re.split(r"[/\\]", caseless(name)) if part not in ("", ".", ".."))


class Endings:
    """Paths, by how they end, with and without their suffix."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = list(paths)
        self._by_length: dict[int, dict[tuple[str, ...], list[str]]] = {}

    def find(self, parts: tuple[str, ...], least: int) -> tuple[int, list[str]]:
        """The paths that share the longest ending, of `least` parts or more, and its length."""
        found: tuple[int, list[str]] = (0, [])
        for length in range(max(least, 1), len(parts) + 1):
            if not (paths := self._endings(length).get(parts[-length:])):
                break
            found = (length, paths)
        return found

    def _endings(self, length: int) -> dict[tuple[str, ...], list[str]]:
        if length not in self._by_length:
            whole, bare = defaultdict(list), defaultdict(list)
            for path in self._paths:
                *folders, name = name_to_parts(path)[-length:] or [""]
                whole[(*folders, name)].append(path)
                bare[(*folders, os.path.splitext(name)[0])].append(path)
            self._by_length[length] = {**bare, **whole}
        return self._by_length[length]


def pair(
    recordings: Iterable[str], transcriptions: Iterable[str], notices: list[str]
) -> dict[str, str]:
    """The MIDI file of each recording that has one: the same name, and as many of the same
    folders above it as there are. A doubtful pair is reported, and is not made."""
    endings = Endings(recordings)
    offers: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for midi in transcriptions:
        if suffix_of(midi) in _MIDI_SUFFIXES:
            # Basic Pitch's own command ends its files' names so.
            name = os.path.splitext(midi)[0].removesuffix("_basic_pitch")
            length, fits = endings.find(name_to_parts(name), 1)
            if len({os.path.splitext(path)[0] for path in fits}) > 1:
                notices.append(
                    f"{midi} fits {len(fits)} recordings, so it is paired with none. "
                    "Put it in a folder with the same name as its recording's."
                )
            else:
                for path in fits:
                    offers[path].append((length, midi))
    pairs = {}
    for path, offered in offers.items():
        longest = max(offered)[0]
        best = [midi for length, midi in offered if length == longest]
        if len(best) == 1:
            pairs[path] = best[0]
        else:
            notices.append(f"{path} fits both {best[0]} and {best[1]}, so it is paired with none.")
    return pairs
