"""Fields from the names of files and folders, by a pattern such as `{composer}/{year} {title}`."""

from __future__ import annotations

import functools
import os
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from pcsearch.errors import ReadError
from pcsearch.ingest.fields.names import OURS, text_to_field
from pcsearch.ingest.files.paths import ancestors_in
from pcsearch.readers import SUFFIXES

_PLACE = re.compile(r"(\{[^{}]*\}|\*)")


@functools.lru_cache
def compile_pattern(pattern: str) -> tuple[list[str], list[re.Pattern[str]]]:
    """The fields, and an expression for each folder and for the name, without its suffix."""
    stem, suffix = os.path.splitext(pattern)
    text = stem if suffix.lower() in (*SUFFIXES, ".*") else pattern
    fields: list[str] = []
    expressions = []
    for part in _parts(text):
        pieces = _PLACE.split(part)
        literals, places = pieces[::2], pieces[1::2]
        if any("{" in literal or "}" in literal for literal in literals) or "" in literals[1:-1]:
            raise ReadError(
                f"{pattern!r} is not a pattern. Put each field in braces, with something between "
                "them: {composer} - {title}"
            )
        expression = re.escape(literals[0])
        for place, (name, literal) in enumerate(zip(places, literals[1:], strict=True), 1):
            field = text_to_field(name[1:-1])
            fields += [field] if field else []
            body = r"(\d{3,4})" if field == "year" else "(.+?)" if field else ".*?"
            step = body + re.escape(literal)
            # A field ends at the first separator, so a name that does not fit fails at once.
            expression += step if place == len(places) else f"(?>{step})"
        expressions.append(re.compile(expression, re.IGNORECASE | re.DOTALL))
    if not fields or len(set(fields)) < len(fields) or {*fields} & {*OURS, "kind"}:
        raise ReadError(
            f"The pattern {pattern!r} must name each of its fields once, as in "
            "{composer}/{title}, and none may be id, path or kind."
        )
    return fields, expressions


def path_to_fields(path: str, pattern: str) -> dict[str, Any]:
    """Nothing if the path does not end as the pattern does. Underscores become spaces."""
    fields, expressions = compile_pattern(pattern)
    stem = os.fsencode(os.path.splitext(path)[0]).decode(errors="replace")
    parts = _parts(stem)[-len(expressions) :]
    matches = [e.fullmatch(part) for e, part in zip(expressions, parts, strict=False)]
    if len(parts) < len(expressions) or not all(matches):
        return {}
    texts = (" ".join(t.replace("_", " ").split()) for m in matches if m for t in m.groups())
    return {f: int(t) if f == "year" else t for f, t in zip(fields, texts, strict=True) if t}


def fields_by_pattern(path: str, patterns: Mapping[str, str]) -> dict[str, Any]:
    """By the pattern of the file itself, or else of the nearest folder that has one."""
    if not patterns:
        return {}
    scope = path if path in patterns else next(ancestors_in(path, patterns), None)
    return path_to_fields(path, patterns[scope]) if scope and patterns[scope] else {}


def fields_for(source: dict[str, Any], fields: dict[str, Any]) -> dict[str, Any]:
    """The tunes of a file of many keep their own titles."""
    return {f: value for f, value in fields.items() if f != "title" or "tune" not in source}


def _parts(path: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", unicodedata.normalize("NFC", path)) if part]
