"""Exact patterns: every occurrence, counted. docs/patterns.md has the definition."""
