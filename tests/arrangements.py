"""Seeded chord progressions, and arrangements of them that share few runs of notes."""

import numpy as np
from music_files import write_wave

from pcsearch import Index, Notes
from pcsearch.ingest.pipeline.heard import hear
from pcsearch.readers import Reading, audio

SCALE = np.array([0, 2, 4, 5, 7, 9, 11])
LATE = np.array([0, 0.01, 0.1, 0.3, 0.5, 0.7])  # shares of a chord, at which its notes start


def progression(seed, bars=32):
    """Two triads a bar, as pitch classes, with now and then a borrowed one."""
    rng = np.random.default_rng(seed)
    roots = np.cumsum(rng.integers(1, 7, 2 * bars))
    chords = SCALE[(roots[:, None] + [0, 2, 4]) % 7]
    return (chords + rng.choice([0, 0, 0, 0, 2, 3], (2 * bars, 1))) % 12


def hymn(chords, beat=1.0):
    """Block chords, with bar numbers."""
    onset = np.repeat(np.arange(len(chords)), 3)
    pitch = (chords + np.array([48, 60, 60])).ravel()
    return Notes.of(pitch, onset * beat, beat, bar=onset // 2 + 1, beat=onset % 2, notated=True)


def broken(chords, beat=1.0, shift=0, start=0.0, seed=0):
    """The chords broken in a random order, as a transcriber might hear them.

    `beat` may give each chord's own length.
    """
    rng = np.random.default_rng(seed)
    lengths = np.broadcast_to(beat, len(chords))[:, None]
    onset = start + np.cumsum(lengths)[:, None] - lengths + lengths * LATE
    pitch = rng.permuted(np.tile(chords, 2), axis=1) + shift + 12 * rng.integers(4, 7, onset.shape)
    duration = np.broadcast_to(lengths * (1 - LATE), onset.shape)
    return Notes.of(pitch.ravel(), onset.ravel(), duration.ravel(), confidence=0.8)


def joined(*parts):
    columns = ("pitch", "onset", "duration")
    return Notes.of(
        *(np.concatenate([getattr(part, name) for part in parts]) for name in columns),
        confidence=0.8,
    )


#: Hymn 3; with no gap, hymn 5 from bar 9; unknown music; and hymn 8 with a false start, run fast.
TAPE = joined(
    broken(progression(3), start=10),
    broken(progression(5)[16:], shift=5, start=74),
    broken(progression(77), start=140),
    broken(np.concatenate([progression(8)[:22], progression(8)]), 0.93, shift=1, start=208),
)


def write_tapes(folder, store):
    """Ten hymns in the store, and two recordings of noise that it remembers as their music."""
    with Index(store, create=True) as index:
        for n in range(1, 11):
            fields = {"composer": f"Composer {n}", "kind": "score"}
            index.add_notes(hymn(progression(n)), title=f"Hymn {n}", metadata=fields)
        for seed, (name, notes) in enumerate(
            {"reel": TAPE, "single": broken(progression(2))}.items()
        ):
            source = {"listeners": audio.versions(), "seconds": notes.seconds}
            source |= {"reader": audio.READER, "version": audio.VERSION}
            path = write_wave(folder / "tapes" / f"{name}.wav", seed)
            hear(index.store, path, lambda: Reading(notes, {}, source))  # noqa: B023


def shelf(folder, monkeypatch):
    """The default store of the tests, with those tapes in the working folder."""
    monkeypatch.chdir(folder)
    write_tapes(folder, folder / "default.pcs")
    return Index(folder / "default.pcs")
