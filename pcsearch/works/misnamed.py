"""The pieces whose name disagrees with that of their group."""

from __future__ import annotations

from collections.abc import Iterable

from pcsearch.results import Piece
from pcsearch.search.names import surname, trust
from pcsearch.search.words.vocabulary import Vocabulary
from pcsearch.store import Store, word_index
from pcsearch.text.keys import text_to_words
from pcsearch.works.duplicates import Group


def misnamed(store: Store, groups: Iterable[Group]) -> list[tuple[Piece, Piece]]:
    """See `Index.misnamed`."""
    with store.read() as snapshot:
        vocabulary = Vocabulary(word_index.read(snapshot))
    pairs: dict[int, tuple[Piece, Piece]] = {}
    for group in groups:
        leader = max(group.pieces, key=lambda piece: trust(piece, vocabulary))
        for piece in group.pieces:
            if not _agree(piece, leader):
                pairs.setdefault(piece.id, (piece, leader))
    return list(pairs.values())


def _agree(piece: Piece, leader: Piece) -> bool:
    """Names agree if their composers do not differ and their titles share half of the shorter."""
    ours, theirs = (set(text_to_words(it.title)) for it in (piece, leader))
    credited = all("composer" in it.metadata or "," in it.title for it in (piece, leader))
    if credited and surname(piece) != surname(leader):
        return False
    return 2 * len(ours & theirs) >= min(len(ours), len(theirs))
