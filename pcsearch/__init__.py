"""A search engine for music."""

from pcsearch.index import Index

__all__ = ["Index"]
