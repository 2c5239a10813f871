"""Fuzzers and crash tests."""
