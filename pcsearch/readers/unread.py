"""Kinds of music file that are not read, and how to convert each."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class UnreadKind:
    """`name` fits before the word "files". `advice` is a sentence."""

    name: str
    advice: str


_OWN_EXPORT = "Export MusicXML from the program that wrote them."
_MUSESCORE = "Convert them with MuseScore: mscore FILE -o FILE.mscz"
_KINDS = (
    (".sib", "Sibelius", _OWN_EXPORT),
    (".mus .musx .etf", "Finale", _OWN_EXPORT),
    (".dorico", "Dorico", _OWN_EXPORT),
    (".enc", "Encore", _OWN_EXPORT),
    (".tef", "TablEdit", _OWN_EXPORT),
    (".tg", "TuxGuitar", _OWN_EXPORT),
    (".cap .capx", "Capella", _MUSESCORE),
    (".gp .gp3 .gp4 .gp5 .gpx .gtp", "Guitar Pro", _MUSESCORE),
    (".ptb", "Power Tab", _MUSESCORE),
    (".ove .scw", "Overture", _MUSESCORE),
    (".bww", "Bagpipe Music Writer", _MUSESCORE),
    (".mgu .sgu", "Band-in-a-Box", _MUSESCORE),
    (".nwc .nwctxt", "NoteWorthy Composer", "Export MIDI from NoteWorthy Composer."),
    (".ly", "LilyPond", r"Add \midi { } to each \score and run lilypond, which then writes MIDI."),
    (
        ".pdf .djvu",
        "PDF or DjVu",
        "If they are sheet music, a recognition program such as Audiveris makes MusicXML of them.",
    ),
    (
        ".als .cpr .cwp .flp .ptx .rpp .wrk",
        "sequencer project",
        "Export MIDI or audio from the program that wrote them.",
    ),
    (".it .s3m .xm", "tracker module", "Make audio of them: openmpt123 --render FILE"),
    (".mrc .marc", "binary MARC", "Make MARCXML of them: yaz-marcdump -o marcxml FILE > FILE.xml"),
    (".m4p .aa .aax", "copy-protected audio", "Use a copy that is not protected."),
    (".zip .7z .rar .tar .tgz", "archive", "Unpack them first."),
)
#: By suffix, in lower case.
UNREAD = {
    suffix: UnreadKind(name, advice)
    for suffixes, name, advice in _KINDS
    for suffix in suffixes.split()
}
