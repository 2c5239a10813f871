"""Searching titles, fields and paths by words. docs/queries.md says what fits."""
