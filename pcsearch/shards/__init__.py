"""Several stores searched as one. docs/cluster.md says what users see."""

from pcsearch.shards.shards import Shards

__all__ = ["Shards"]
