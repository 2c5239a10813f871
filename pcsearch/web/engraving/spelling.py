"""Keys, and the letters of pitches. A spelling is a place on the line of fifths: C 0, G 1, F -1."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcsearch.notes.names import LETTERS, accidental_to_semitones
from pcsearch.readers.notation.spelling import SHARPS_IN_ORDER

#: How much each semitone above the tonic speaks for a key: its triad most, then its scale.
_MAJOR = (3, -2, 2, -2, 2.5, 2, -1, 3, -2, 2, -1.5, 2)
_MINOR = (3, -2, 2, 2.5, -2, 2, -1, 3, 2, -1, 1, 1.5)
#: So many notes at each end of a piece tell its key.
_FRAME_NOTES = 200


class Key(NamedTuple):
    """`fifths` is the signature: sharps, or flats if negative."""

    fifths: int
    minor: bool


def find_key(pitches: Sequence[int]) -> Key:
    counts = np.bincount(np.asarray(pitches, np.int64) % 12, minlength=12)

    def fit(key: Key) -> float:
        profile = np.roll(_MINOR if key.minor else _MAJOR, 7 * key.fifths + 9 * key.minor)
        return float(counts @ profile) - 0.1 * abs(key.fifths)

    return max((Key(fifths, minor) for fifths in range(-6, 7) for minor in (False, True)), key=fit)


def passage_key(piece: Sequence[int], passage: Sequence[int]) -> Key:
    """The piece's key, unless the passage has gone far from it. A far key keeps to the piece's
    side: within A flat major it is A flat minor, and not G sharp minor."""
    opening, ending = piece[:_FRAME_NOTES], piece[-_FRAME_NOTES:]
    home, here = find_key([*opening, *ending]), find_key(passage)
    twins = (fifths for fifths in range(-7, 8) if (fifths - here.fifths) % 12 == 0)
    fifths = min(twins, key=lambda fifths: abs(fifths - home.fifths))
    return home if abs(fifths - home.fifths) < 3 else Key(fifths, here.minor)


def spell(pitch: int, key: Key) -> int:
    """As in the key's scale, or else as the altered degree that is usual in its mode."""
    flattest = key.fifths - (2 if key.minor else 3)
    return flattest + (7 * pitch - flattest) % 12


def name_to_spelling(letter: str, accidental: str) -> int:
    return SHARPS_IN_ORDER.index(letter.upper()) - 1 + 7 * accidental_to_semitones(accidental)


def written(pitch: int, spelling: int) -> tuple[str, int, int]:
    """The letter, the semitones of its accidental, and the letter's octave."""
    alter, place = divmod(spelling + 1, 7)
    letter = SHARPS_IN_ORDER[place]
    return letter, alter, (pitch - alter - LETTERS[letter]) // 12 - 1
