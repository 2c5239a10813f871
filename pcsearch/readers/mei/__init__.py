"""MEI 3 to 5. The movements of a file follow one another in one piece."""

from __future__ import annotations

import itertools
import re
from pathlib import Path
from xml.etree.ElementTree import Element

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.readers.files import read_bytes
from pcsearch.readers.headers import filled, join_values, title_fields, to_reading
from pcsearch.readers.mei.links import Links, children, find
from pcsearch.readers.mei.score import Score
from pcsearch.readers.notation import Bar, bars_to_notes, check_bars, check_notes, unfold
from pcsearch.readers.reading import Reading
from pcsearch.readers.xml import bytes_to_tree

_SUBTITLES = ("subordinate", "subtitle", "sub")
#: Inside a title or a name, these are not part of it.
_ASIDES = ("titlePart", "title", "annot", "date", "identifier")


def read(path: Path) -> list[Reading]:
    return tree_to_readings(bytes_to_tree(read_bytes(path, limits.XML_BYTES)))


def tree_to_readings(root: Element) -> list[Reading]:
    """Each document of a corpus is a piece."""
    documents = root.findall("mei") or [root]
    readings, count = [], 0
    for document in documents:
        music = next(document.iter("music"), None)
        if music is None:
            raise ReadError("This is not an MEI score: it has no <music>.")
        old = bool(re.match(r"[23]", document.get("meiversion", root.get("meiversion", ""))))
        notes = bars_to_notes(*_music_to_voices(music, old))
        check_notes(count := count + len(notes))
        readings.append(to_reading(notes, "mei", _header(document)))
    return readings


def _music_to_voices(music: Element, old: bool) -> list[list[Bar]]:
    """The bars as played: of the score, or of each part where a movement has no score."""
    links = Links.of(music)
    scores: list[Score] = []
    voices: list[list[Bar]] = []
    now, count = 0.0, 0
    for movement in music.iter("mdiv"):
        if movement.find("mdiv") is not None:
            continue
        start = now
        for place, part in enumerate(find(movement, "score")[:1] or find(movement, "part")):
            if place == len(scores):
                scores.append(Score(links, old, sum(len(score.staves) for score in scores)))
            score = scores[place]
            score.bars, score.spans = [], {}
            score.read_section(part)
            codas = [bar for bar in score.bars if "coda" in bar.signs]
            if len(codas) == 2:
                codas[0].signs |= {"tocoda"}
            played = _expand(score, part)
            check_bars(count := count + len(played))
            voices.append([Bar(0, length=start), *played])
            now = max(now, start + sum(bar.length for bar in played))
    return voices


def _expand(score: Score, movement: Element) -> list[Bar]:
    """The bars as played: by a section's first `<expansion>`, and elsewhere by the repeat signs."""
    played: list[Bar] = []
    done = 0
    for section in (s for s in movement.iter() if s.find("expansion") is not None):
        names = section.findall("expansion")[0].get("plist", "").split()
        listed = [score.links.by_id.get(name.lstrip("#")) for name in names]
        order = [score.spans[element] for element in listed if element in score.spans]
        if not order or len(order) < len(names):
            continue
        start, stop = min(span.start for span in order), max(span.stop for span in order)
        if start >= done:
            check_bars(len(played) + sum(span.stop - span.start for span in order))
            played += unfold(score.bars[done:start])
            played += [bar for span in order for bar in score.bars[span]]
            done = stop
    return played + unfold(score.bars[done:])


def _own_text(element: Element) -> str:
    inner = ("" if child.tag in _ASIDES else _own_text(child) for child in children(element))
    tails = (child.tail or "" for child in children(element))
    space = " " if element.tag not in ("rend", "title") or element.find("lb") is not None else ""
    return space.join([element.text or "", *itertools.chain(*zip(inner, tails, strict=True))])


def _header(root: Element) -> dict[str, str]:
    def first(*paths: str) -> list[str]:
        """The texts at the first path that has any."""
        groups = (filled(map(_own_text, root.iterfind(f"meiHead/{path}"))) for path in paths)
        return next(filter(None, groups), [])

    def people(role: str, *roles: str) -> str:
        tags = [role, *(f"*[@role='{name}']" for name in (role, *roles))]
        places = ("fileDesc/titleStmt//", "*/work//", "/")
        return join_values(first(*(place + tag for place in places for tag in tags)))

    found = root.findall("meiHead/fileDesc/titleStmt/title") + root.findall("meiHead/*/work/title")
    found += root.findall("meiHead/*/work/titleStmt/title")
    parts = [part for title in found for part in title if part.tag in ("titlePart", "title")]
    main = [part for part in parts if part.get("type") == "main"]
    main += [title for title in found if title.get("type") not in _SUBTITLES]
    titles = filled(map(_own_text, main))
    rest = filled(_own_text(part) for part in found + parts if part not in main)
    date = root.find("meiHead//work/creation/date")
    dated = "" if date is None else date.get("isodate") or date.get("notbefore") or date.text
    return title_fields(titles or rest[:1]) | {
        "subtitle": join_values(rest if titles else rest[1:]),
        "composer": people("composer", "creator", "cmp"),
        "lyricist": people("lyricist", "lyr"),
        "arranger": people("arranger", "arr"),
        "year": dated or join_values(first("/work/creation")),
    }
