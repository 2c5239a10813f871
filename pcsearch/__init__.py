"""A search engine for music."""
