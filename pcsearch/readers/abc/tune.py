"""The lines of one ABC tune: its fields, its directives and its voices."""

from __future__ import annotations

import re

from pcsearch.errors import ReadError
from pcsearch.notes import Notes
from pcsearch.readers.abc import fields
from pcsearch.readers.abc.following import follow
from pcsearch.readers.abc.music import is_prose, read_music
from pcsearch.readers.abc.voice import Voice
from pcsearch.readers.headers import join_values, title_fields
from pcsearch.readers.notation import bars_to_notes, check_notes, unfold_sections

#: "A:|" is music, not a field; "w:|" is a line of words.
FIELD = re.compile(r"([A-Za-z+]):(?:(?![|:])|(?<=[wWsrNH+]:))(.*)")
_METADATA = {"C": "composer", "R": "rhythm", "O": "origin", "B": "book", "S": "source"}
_VOICES = 256


def fields_to_header(texts: dict[str, list[str]]) -> dict[str, str]:
    header = {
        name: join_values(texts[letter]) for letter, name in _METADATA.items() if letter in texts
    }
    return title_fields(texts.get("T", ())) | header


class Tune:
    def __init__(self) -> None:
        #: The values of the fields that are metadata, by letter; and the one that `+:` continues.
        self.texts: dict[str, list[str]] = {}
        self.continued = ""
        #: What `U:` made each letter stand for.
        self.symbols: dict[str, str] = {}
        self.parts: set[str] = set()
        #: Holds the header's settings, which each voice starts from.
        self.defaults = Voice()
        self.voices: dict[str, Voice] = {}
        self.declared: dict[str, str] = {}
        self.voice = self.defaults
        self.in_body = self.has_unit = self.in_text = self.ended = False
        self.order = self.tempo = ""

    def read_line(self, line: str, *, strict: bool = False) -> None:
        if line.startswith("%%"):
            self._read_directive(line[2:1000])
            return
        if not line and self.in_body and not strict:
            self.ended = True
        line = re.split(r"(?<!\\)%", line, maxsplit=1)[0].strip()
        if not line or self.in_text:
            return
        if found := FIELD.match(line):
            self.read_field(found[1], found[2].strip())
        # An empty line ends a tune, but music that was pasted with double spacing goes on.
        elif strict or not (is_prose(line) or (self.ended and "|" not in line)):
            self._start_body()
            read_music(self, line, strict=strict)

    def read_field(self, name: str, text: str) -> None:
        text, voice = text[:1000], self.voice
        self.continued = self.continued if name == "+" else name
        if name == "T" or name in _METADATA:
            self.texts.setdefault(name, []).append(fields.unescape(text))
        elif name == "+" and (values := self.texts.get(self.continued)):
            values[-1] = f"{values[-1]} {fields.unescape(text)}"[:1000]
        elif name == "U" and (found := re.match(r"([~H-Wh-w])\s*=\s*(\S+)", text)):
            self.symbols[found[1]] = found[2]
        elif name == "K":
            voice.key = fields.text_to_key(text, voice.key)
            voice.set_clef(text)
            voice.accidentals = {}
            self._start_body()
        elif name == "M":
            voice.meter = fields.text_to_meter(text)
        elif name == "L":
            voice.unit, self.has_unit = fields.text_to_unit(text), True
        elif name == "Q" and self.in_body:
            voice.bars[-1].tempos.append((voice.now, fields.text_to_tempo(text, voice.unit)))
        elif name == "Q":
            self.tempo = text
        elif name == "P" and self.in_body:
            if self.order and text:
                self._start_part(text[0])
        elif name == "P":
            self.order = fields.text_to_order(text)
        elif name == "V" and text:
            self._read_voice(*[*text.split(maxsplit=1), ""][:2])
        elif name == "I":
            self._read_directive(text)
        # Fields between the header and the first note or V: hold for every voice.
        if name in "KML" and self.in_body and self._nothing_yet():
            self.defaults.key, self.defaults.meter = self.voice.key, self.voice.meter
            self.defaults.unit = self.voice.unit

    def to_notes(self) -> Notes:
        voices = list(self.voices.values())
        played = []
        count = 0
        for voice in voices:
            voice.close_chord(1)
            voice.end_line()
            voice.split()
            if len(voice.coda_exits) == 2:  # the first of two coda signs means "to coda"
                voice.coda_exits[0].signs |= {"tocoda"}
        for voice in voices:
            if voice is not voices[0]:
                voice.bars = follow(voice.bars, voices[0].bars)
            played.append(unfold_sections(voice.bars, self.order, repeats=True))
            check_notes(count := count + sum(len(bar.notes) + 1 for bar in played[-1]))
        return bars_to_notes(*played)

    def _start_part(self, name: str) -> None:
        """The first voice holds the marks. Where each voice has them, the others' are repeats."""
        leader = next(iter(self.voices.values()))
        if name not in self.parts or self.voice is leader:
            leader.split().section = name
            self.parts.add(name)

    def _nothing_yet(self) -> bool:
        return list(self.voices) == [""] and len(self.voice.bars) == 1 and not self.voice.now

    def _start_body(self) -> None:
        if self.in_body:
            return
        self.in_body = True
        if not self.has_unit and 0 < self.defaults.bar_length < 3:
            self.defaults.unit = 0.25
        self.voice = self.voices[""] = self.defaults.fork(0)
        self.voice.drums = self.defaults.drums
        self.voice.set_clef(next(iter(self.declared.values()), ""))
        self.voice.bars[0].tempos.append((0, fields.text_to_tempo(self.tempo, self.voice.unit)))

    def _read_voice(self, name: str, text: str) -> None:
        if not self.in_body:
            self.declared[name] = text
            return
        if name not in self.voices:
            if len(self.voices) == _VOICES:
                raise ReadError(f"A tune can have {_VOICES} voices.")
            # Music before the first V: belongs to the first voice.
            first = next(iter(self.declared), name if self._nothing_yet() else "1")
            if "" in self.voices and name == first:
                self.voices = {key or name: voice for key, voice in self.voices.items()}
            else:
                self.voices[name] = self.defaults.fork(len(self.voices))
                self.voices[name].set_clef(self.declared.get(name, ""))
        self.voice = self.voices[name]
        self.voice.set_clef(text)

    def _read_directive(self, text: str) -> None:
        words = text.split()
        if words[:1] in (["begintext"], ["beginps"], ["beginsvg"]):
            self.in_text = True
        elif text.startswith("end"):
            self.in_text = False
        elif words[:1] == ["propagate-accidentals"] and len(words) > 1:
            self.voice.propagate = self.defaults.propagate = words[1]
        elif words == ["MIDI", "nobarlines"]:  # early music, where each accidental is for one note
            self.voice.propagate = self.defaults.propagate = "not"
        elif words == ["MIDI", "channel", "10"] and self.in_body:
            self.voice.drums = True
        elif found := re.match(r"MIDI\s+transpose\s+([-+]?\d{1,2})", text):
            self.voice.shifts["transpose"] = int(found[1])
