"""Files to store: adding, following and removing. docs/collections.md says what users see."""

from pcsearch.ingest.adding import add, add_notes
from pcsearch.ingest.removing import remove
from pcsearch.ingest.report import Report
from pcsearch.ingest.syncing import sync

__all__ = ["Report", "add", "add_notes", "remove", "sync"]
