"""Notes, pitch names, and standardisation to pitch classes."""

from pcsearch.notes.notes import Notes
from pcsearch.notes.standardise import notes_to_chords, notes_to_pitch_classes

__all__ = ["Notes", "notes_to_chords", "notes_to_pitch_classes"]
