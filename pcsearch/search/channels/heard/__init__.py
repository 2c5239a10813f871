"""A tune, matched with the melody evidence of recordings. docs/audio.md has the method."""
