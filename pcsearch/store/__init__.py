"""The store: one LMDB environment that holds pieces, and what is derived from them."""

from pcsearch.store.bin import Bin, Binned
from pcsearch.store.segments import Prepared, prepare
from pcsearch.store.snapshot import Snapshot
from pcsearch.store.store import Change, Store
from pcsearch.store.writer import Writer

__all__ = ["Bin", "Binned", "Change", "Prepared", "Snapshot", "Store", "Writer", "prepare"]
