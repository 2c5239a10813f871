"""The words of a query to terms: what to look up for each, and how much it counts.

Weights come from the lexicon and not from a store's statistics, so a piece has the same score in
any store, and the hits of several stores can be merged.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pcsearch.query.lexicon import CATALOGUES, GIVEN_NAMES, KINDS, NUMBER_WORDS, SMALL_WORDS
from pcsearch.text.keys import MODES, TONIC, join_initials, text_to_words

#: Weights: of a name or any other word, a work's number, a kind of piece, a key, and so on.
_WORD, _NUMBER, _KIND, _KEY, _GIVEN_NAME, _PART, _SMALL_WORD = 1.0, 0.8, 0.6, 0.5, 0.4, 0.3, 0.1

_LEFT_OUT = re.compile(r"(?<!\S)[-−]([^\W\d_]{2,})(?!\S)")
_ELIDED = re.compile(r"(?i)\b(?:[ld]|dell|all)['’](?=\w)|(?<=\w)['’]s\b")


@dataclass(frozen=True)
class Term:
    """A piece has the term as well as it has the best of `keys`, each a key and its quality.

    With `loose`, words that begin with `text`, or are spelled nearly so, count too. A piece fits a
    query if it has every term that is `needed`.
    """

    text: str
    weight: float
    keys: tuple[tuple[str, float], ...]
    loose: bool = False
    needed: bool = True


def split_left_out(text: str) -> tuple[list[str], list[str]]:
    """The words to look for, and those after a minus."""
    wanted = _ELIDED.sub("", _LEFT_OUT.sub(" ", text))
    wanted = join_initials(wanted)
    return text_to_words(wanted), text_to_words(" ".join(_LEFT_OUT.findall(text)))


def words_to_terms(words: list[str]) -> list[Term]:
    terms = list(dict.fromkeys(_terms(words)))
    if any(term.needed for term in terms):
        return terms
    return [Term(term.text, term.weight, term.keys) for term in terms]


def _terms(words: list[str]) -> Iterator[Term]:
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if word.isdigit():
            yield _number(word, before, words)
        elif after.isdigit() and (word in CATALOGUES or word == "no") and before != "in":
            continue
        elif TONIC.fullmatch(word) and (after in MODES or before == "in" or word[1:]):
            yield _key(word, after)
        elif not (word in MODES and TONIC.fullmatch(before)):
            yield _word(word)


def _number(number: str, before: str, words: list[str]) -> Term:
    """The 5 of `symphony 5` is rather No. 5 than Op. 5. A long number is telling wherever it is."""
    is_long = len(number) > 2
    if before in CATALOGUES:
        keys = [(f"{number} {before}", 1.0), (number, 0.7 if is_long else 0.2)]
        return Term(f"{before} {number}", _WORD, tuple(keys))
    keys = [(f"{number} no", 1.0), (number, 1.0 if is_long else 0.2 if before == "no" else 0.6)]
    keys += [(f"{number} {word}", 1.0) for word in words if word.isalpha() and len(word) > 2]
    is_part = before == "no" and "op" in words  # often filed with the whole of its opus
    return Term(
        f"no {number}" if before == "no" else number, _PART if is_part else _NUMBER, tuple(keys)
    )


def _key(tonic: str, after: str) -> Term:
    if after in MODES:
        return Term(f"{tonic} {after}", _KEY, ((f"={tonic} {after}", 1.0),))
    return Term(tonic, _KEY, ((f"={tonic} major", 1.0), (f"={tonic} minor", 0.9), (tonic, 0.7)))


def _word(word: str) -> Term:
    keys = [(word, 1.0)]
    if word in SMALL_WORDS or (len(word) == 1 and word.isascii()):
        return Term(word, _SMALL_WORD, (*keys, (f".{word}", 1.0)), needed=False)
    if word in NUMBER_WORDS:
        keys += [(f"{NUMBER_WORDS[word]} no", 0.9), (NUMBER_WORDS[word], 0.5)]
        return Term(word, _NUMBER, tuple(keys))
    if word in GIVEN_NAMES:
        return Term(word, _GIVEN_NAME, (*keys, (f".{word[0]}", 0.45)), loose=True)
    if kind := KINDS.get(word) or KINDS.get(word.removesuffix("s")):
        return Term(word, _KIND, (*keys, *((other, 0.9) for other in kind)), loose=True)
    if len(word) <= 3 and word.isascii():
        return Term(word, _KIND, (*keys, (f".{word}", 0.9)), loose=True)
    return Term(word, _WORD, tuple(keys), loose=True)
