"""Comparing music by its chords in time, which is what arrangements of one work share."""
