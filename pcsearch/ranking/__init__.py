"""From a query to hits: candidates, rankers and confidence. Importing it loads numba."""

from pcsearch.ranking.job import Job
from pcsearch.ranking.search import search

__all__ = ["Job", "search"]
