"""The ways of typing music. A new one is a `Notation` here, and a line in `NOTATIONS`."""

from pcsearch.query.notations import chords, letters, rhythm, scale, scores, steps

#: Where two can read a text with the same doubt, the earlier is tried first.
NOTATIONS = {
    notation.name: notation
    for notation in (
        scores.ABC,
        scores.PLAINE_AND_EASIE,
        letters.LETTERS,
        letters.GERMAN,
        scale.SOLFEGE,
        scale.MIDI_NUMBERS,
        scale.DEGREES,
        steps.INTERVALS,
        steps.CONTOUR,
        rhythm.RHYTHM,
        chords.CHORDS,
    )
}

#: What may be written `name:value` and is music, not a filter: an example and a line of help.
FORMS = {
    "file": ('"a.mxl"', "The music of a score, a MIDI file or a recording."),
    "like": ("42", "The music of the stored piece with this id."),
} | {name: (it.example, it.help) for name, it in NOTATIONS.items() if it.prefixed}
