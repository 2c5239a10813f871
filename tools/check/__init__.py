"""Checks too slow for the tests, or that need the benchmark data."""
