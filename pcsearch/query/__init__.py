"""The query language: text to `Query`. docs/queries.md is the reference."""

from pcsearch.query.files import music_of
from pcsearch.query.highlight import TOKEN_KINDS, tokens
from pcsearch.query.notations import FORMS, NOTATIONS
from pcsearch.query.options import OPTIONS, RANKERS, Option
from pcsearch.query.parser import parse
from pcsearch.query.pattern import ANY, Pattern
from pcsearch.query.query import Filter, Query, Range
from pcsearch.query.syntax import quote

__all__ = [
    "ANY",
    "FORMS",
    "NOTATIONS",
    "OPTIONS",
    "RANKERS",
    "TOKEN_KINDS",
    "Filter",
    "Option",
    "Pattern",
    "Query",
    "Range",
    "music_of",
    "parse",
    "quote",
    "tokens",
]
