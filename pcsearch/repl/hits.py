"""The commands that show, play and save a hit."""

from __future__ import annotations

import itertools
import os
import sys
from pathlib import Path

from pcsearch.errors import PcsearchError, QueryError, ReadError
from pcsearch.notes.display import counted, printable, seconds_to_clock, shift_to_text
from pcsearch.repl import sound, speaker
from pcsearch.repl.paths import typed_path
from pcsearch.repl.session import Session
from pcsearch.repl.table import place_to_text
from pcsearch.repl.terminal import console, say, tell, warn
from pcsearch.results import Hit, Occurrence

#: Playing goes on to the end of the match, within these bounds.
_LEAST_SECONDS, _MOST_SECONDS = 15, 60


def choose(session: Session, words: str) -> tuple[Hit, Hit | Occurrence]:
    """The hit and the occurrence that `2` or `2 3` names; by default, the last chosen."""
    results, numbers = session.searched.results, words.split()
    if not results:
        raise QueryError("The last search found nothing.")
    if len(numbers) > 2 or not all(word.isdecimal() and len(word) < 10 for word in numbers):
        raise QueryError("Give a hit's number, from the # column, as in /show 2.")
    number, which = [*map(int, numbers), 1][:2] if numbers else session.chosen
    if not 1 <= number <= len(results):
        raise QueryError(f"Choose a hit from 1 to {len(results)}, by the # column.")
    hit = results[number - 1]
    places: list[Hit | Occurrence] = [hit, *hit.occurrences]
    if not 1 <= which <= len(places):
        raise QueryError(f"Hit {number} has {counted(len(places), 'occurrence')}.")
    session.chosen = (number, which)
    return hit, places[which - 1]


def show(session: Session, words: str) -> None:
    from pcsearch.repl.roll import pairing, piano_roll, with_heard

    hit, place = choose(session, words)
    notes, pattern, shown = session.store.notes(hit.id), session.pattern(), console()
    if any(index >= len(notes) for _, index in place.matches):
        raise PcsearchError("This piece has changed since the search. Search again.")
    notes, place = with_heard(notes, place, pattern)
    shown.print(printable(hit.title), style="bold")
    fields = [f"{name}: {value}" for name, value in hit.metadata.items() if name != "title"]
    tell("  ".join([f"id: {hit.id}", *fields])[: 3 * shown.width], "dim")
    if hit.path:
        shown.print(printable(hit.path), style="dim", soft_wrap=True)
    height = max(12, min(30, shown.height - 12))
    ascii_only = shown.options.ascii_only or shown.legacy_windows or not sys.stdout.isatty()
    for line in piano_roll(notes, place, shown.width, height, ascii_only=ascii_only):
        shown.print(line, no_wrap=True, overflow="crop")
    if pattern is None:
        return
    if place.matches and pattern.notes is None:
        shown.print(*pairing(pattern, notes, place, shown.width), sep="\n")
    stretch = f"from {seconds_to_clock(place.start)} to {seconds_to_clock(place.end)}"
    count = f"{len(dict(place.matches)):,} of {counted(len(pattern), 'note')} matched"
    tell(f"{count if place.matches else 'Matched'} {stretch}, {_key(place.shift)}.")
    if hit.occurrences:
        places: list[Hit | Occurrence] = [hit, *hit.occurrences]
        listed = [f"({n}) {_occurrence(other)}" for n, other in enumerate(places, 1)]
        tell(f"Occurrences: {'  '.join(listed)}")
        number, which = session.chosen
        tell(f"/show {number} {which % len(places) + 1} shows the next.", "dim")


def play(session: Session, words: str) -> None:
    about = _prepare(session, words)
    assert session.sound is not None
    try:
        speaker.play(session.sound[1], lambda: tell(f"Playing {about}. Ctrl-C stops."))
    except KeyboardInterrupt:
        say()


def save(session: Session, words: str) -> None:
    if session.sound is None:
        _prepare(session, "" if session.searched.results else "query")
    assert session.sound is not None
    name, samples = session.sound
    if words:
        path = typed_path(words)
        path = path if path.suffix.lower() == ".wav" else Path(f"{path}.wav")
    else:
        names = (f"{name}{f'-{n}' if n > 1 else ''}.wav" for n in itertools.count(1))
        path = Path(next(itertools.filterfalse(os.path.lexists, names)))
    speaker.save(samples, path)
    say(f"Wrote {path.absolute()}")


def _prepare(session: Session, words: str) -> str:
    """Make the session's sound, and say what it is."""
    if words.lower() in ("query", "q"):
        pattern = session.pattern()
        if pattern is None:
            raise QueryError("The last query has no notes.")
        notes = sound.pattern_to_notes(pattern)
        start = float(notes.onset[0]) if len(notes) else 0
        session.sound = ("query", sound.synthesise(notes, start, _MOST_SECONDS))
        return "the query"
    hit, place = choose(session, words)
    seconds = min(max(place.end - place.start + 2, _LEAST_SECONDS), _MOST_SECONDS)
    samples = None
    if hit.metadata.get("kind") == "audio" and hit.path and not session.remote:
        try:
            samples = sound.recording(Path(hit.path), place.start, seconds)
        except ReadError as error:
            warn(f"{hit.path}: {error} Its notes are used instead.")
    if samples is None:
        samples = sound.synthesise(session.store.notes(hit.id), place.start, seconds)
    session.sound = (f"piece-{hit.id}", samples)
    return f"{hit.title} from {place_to_text(place)}"


def _key(shift: int) -> str:
    text = shift_to_text(shift)
    if not shift:
        return "in the query's key"
    return f"{counted(abs(int(text)), 'semitone')} {'up' if int(text) > 0 else 'down'}"


def _occurrence(place: Hit | Occurrence) -> str:
    return place_to_text(place) + (f" key {shift_to_text(place.shift)}" if place.shift else "")
