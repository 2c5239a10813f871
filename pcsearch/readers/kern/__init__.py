"""Humdrum **kern, which is written at sounding pitch. Each segment of a file is a piece.

The default expansion list, `*>[A,A,B]`, gives the order of play; without one, the bar lines do.
"""

from __future__ import annotations

import dataclasses
import html
import re
from dataclasses import dataclass, field
from pathlib import Path

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.readers.files import read_text, text_to_lines
from pcsearch.readers.headers import to_reading
from pcsearch.readers.kern.records import records_to_header
from pcsearch.readers.kern.tokens import parse_token
from pcsearch.readers.notation import (
    NOISE,
    Bar,
    Note,
    bars_to_notes,
    check_bars,
    check_letters,
    check_notes,
    digits_to_ending,
    unfold_sections,
)
from pcsearch.readers.reading import Reading

_RECORD = re.compile(r"!!! ?([A-Z]{3})\d{0,2}(@@?[\w-]*)?\s?:(.*)")


@dataclass
class _Spine:
    #: None for lyrics, dynamics and other spines that are not **kern.
    part: int | None
    drums: bool = False
    ossia: bool = False
    end: float = 0
    graces: int = 0


@dataclass
class _Score:
    spines: list[_Spine]
    bars: list[Bar] = field(default_factory=lambda: [Bar(0)])
    order: list[str] = field(default_factory=list)
    numbered: bool = False
    section: str = ""


def read(path: Path) -> list[Reading]:
    return text_to_readings(read_text(path, limits.TEXT_BYTES))


def text_to_readings(text: str) -> list[Reading]:
    check_letters(text)
    scores: list[_Score] = []
    headers: list[dict[str, list[str]]] = [{}]
    for number, line in enumerate(text_to_lines(text), 1):
        line = line.strip()
        open_score = bool(scores and scores[-1].spines)
        if line.startswith("!!!!SEGMENT") and len(headers) == len(scores):
            headers.append({})
        elif record := _RECORD.match(line):
            # One @ marks a translation, and two the original language.
            code = record[1] + "@" * ((record[2] or "").count("@") == 1)
            headers[-1].setdefault(code, []).append(html.unescape(record[3][:1000]))
        elif line.startswith("**") and not open_score:
            kinds = line.split()
            parts = iter(range(kinds.count("**kern") - 1, -1, -1))  # the lowest staff is first
            scores.append(_Score([_Spine(next(parts) if k == "**kern" else None) for k in kinds]))
            headers += [{}] * (len(scores) - len(headers))
        elif line and line[0] != "!" and open_score:
            _read_line(scores[-1], re.split("\t+", line), number)
    if not scores:
        raise ReadError("This is not a valid kern file: no line starts a **kern spine.")
    played, count = [], 0
    for score in scores:
        played.append(unfold_sections(score.bars, score.order, repeats=False))
        check_notes(count := count + sum(len(bar.notes) + 1 for bar in played[-1]))
    return [
        to_reading(bars_to_notes(bars), "kern", records_to_header(records))
        for bars, records in zip(played, headers, strict=False)
    ]


def _read_line(score: _Score, tokens: list[str], number: int) -> None:
    if tokens[0][0] == "=":
        _read_bar_line(score, tokens[0])
    elif len(tokens) != len(score.spines):
        if set(tokens) != {"*-"}:
            raise ReadError(
                f"Line {number} has {len(tokens)} spines where {len(score.spines)} are open. "
                "In kern, tabs separate the spines."
            )
        score.spines = []
    elif tokens[0][0] == "*":
        _read_interpretations(score, tokens)
    else:
        _read_data(score, tokens)


def _read_data(score: _Score, tokens: list[str]) -> None:
    bar = score.bars[-1]
    now = bar.length
    timed = graced = False
    for spine, token in zip(score.spines, tokens, strict=True):
        if spine.part is None or token == ".":
            continue
        length, notes = parse_token(token)
        if length:
            timed, spine.end, spine.graces = True, now + length, 0
        elif notes:
            graced = True
            spine.graces += 1
        for own, pitch, tied, join in () if spine.drums or spine.ossia else notes:
            bar.notes.append(Note(now, own, pitch, spine.part, spine.graces, tied, join))
    # The next line is when the first of the sounding notes ends.
    if timed and not (graced and any(s.graces and s.end <= now + NOISE for s in score.spines)):
        bar.length = min((s.end for s in score.spines if s.end > now + NOISE), default=now)


def _split(score: _Score) -> Bar:
    """The bar that starts now, as a continuation of the last."""
    last = score.bars[-1]
    if last.length:
        check_bars(len(score.bars))
        for spine in score.spines:
            spine.end -= last.length
        score.bars.append(Bar(last.number, last.beat + last.length, ending=last.ending))
    return score.bars[-1]


def _read_bar_line(score: _Score, token: str) -> None:
    bar = _split(score)
    if re.search(r":[|!]", token) and len(score.bars) > 1:
        score.bars[-2].times = 2
        bar.ending = bar.ending if bar.section else frozenset()
    if re.search(r"[|!]:", token):
        bar.opens = True
        bar.ending = bar.ending if bar.section else frozenset()
    if found := re.search(r"\d{1,9}", token):
        if not score.numbered and len(score.bars) == 2:
            score.bars[0].number = max(0, int(found[0]) - 1)
        bar.number, bar.beat, score.numbered = int(found[0]), 0, True
    elif not score.numbered and bar.beat:
        score.bars[0].number = score.bars[0].number or 1
        bar.number, bar.beat = score.bars[-2].number + 1, 0


def _read_interpretations(score: _Score, tokens: list[str]) -> None:
    if tokens[0].startswith("*>["):
        score.order = [name.strip() for name in tokens[0][3:].rstrip("]").split(",")]
    elif tokens[0].startswith("*>") and "[" not in tokens[0]:
        bar = _split(score)
        bar.section = tokens[0][2:]
        # A1 and A2 after A are its endings.
        rest = bar.section.removeprefix(score.section) if score.section else ""
        bar.ending = digits_to_ending(rest) if rest.isdecimal() else frozenset()
        score.section = score.section if bar.ending else bar.section
    spines: list[_Spine] = []
    exchanged: list[int] = []
    for place, (spine, token) in enumerate(zip(score.spines, tokens, strict=True)):
        if tempo := re.match(r"\*MM(\d+(\.\d+)?)", token):
            score.bars[-1].tempos.append((score.bars[-1].length, float(tempo[1])))
        elif token.startswith("*clef"):
            spine.drums = token.startswith("*clefX")
        elif token.startswith(("*S/", "*S-", "*Xstrophe")):
            spine.ossia = token == "*S/ossia"
        elif token == "**kern":
            spine.part = place
        elif token == "*x":
            exchanged.append(len(spines))
        if token == "*v" and place and tokens[place - 1] == "*v":
            spines[-1].end = max(spines[-1].end, spine.end)
            spines[-1].ossia &= spine.ossia
        elif token != "*-":
            spines.append(spine)
        if token in ("*^", "*+"):
            spines.append(dataclasses.replace(spine) if token == "*^" else _Spine(None))
    for left, right in zip(exchanged[::2], exchanged[1::2], strict=False):
        spines[left], spines[right] = spines[right], spines[left]
    score.spines = spines
