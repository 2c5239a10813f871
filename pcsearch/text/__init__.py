"""Titles, names and paths as words that can be compared, for the store and for queries alike."""
