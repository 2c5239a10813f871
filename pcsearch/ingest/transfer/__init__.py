"""Pieces that come from another store, with no file of music read."""
