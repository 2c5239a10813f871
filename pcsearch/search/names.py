"""Which of several names for the same music to believe."""

from __future__ import annotations

import numpy as np

from pcsearch.query.terms import Term
from pcsearch.results import Piece
from pcsearch.search.words.vocabulary import Vocabulary
from pcsearch.text.keys import cell_to_texts, text_to_words


def surname(piece: Piece) -> str:
    """The composer's or, without that field, the title's first word, as in "Chopin, Ballade"."""
    for composer in cell_to_texts(piece.metadata.get("composer")):
        if words := text_to_words(composer.partition(",")[0]):
            return words[-1]
    return "".join(text_to_words(piece.title)[:1])


def trust(piece: Piece, vocabulary: Vocabulary | None) -> tuple[bool, bool, bool, int]:
    """Greater for a likelier name: one that a user set, then a score's, then one with a composer,
    then that of the composer of whom the store has most. Famous music is what gets copied under
    wrong names.
    """
    name, count = surname(piece), 0
    if vocabulary is not None and name:
        count = int(np.count_nonzero(vocabulary.qualities(Term(name, 1, ((name, 1.0),)))))
    edited, fields = "title" in piece.source.get("edits", {}), piece.metadata
    return edited, fields.get("kind") == "score", "composer" in fields, count
