"""Looking after a store. Each function takes the store's path."""

from pcsearch.store.upkeep.checking import Findings, check
from pcsearch.store.upkeep.copying import backup
from pcsearch.store.upkeep.reindexing import reindex
from pcsearch.store.upkeep.restoring import Restored, restore
from pcsearch.store.upkeep.salvaging import Salvaged, salvage

__all__ = ["Findings", "Restored", "Salvaged", "backup", "check", "reindex", "restore", "salvage"]
