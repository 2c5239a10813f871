"""Files to store: adding, following and removing. docs/collections.md says what users see."""

from pcsearch.ingest.changes.adding import add, add_notes
from pcsearch.ingest.changes.removing import remove
from pcsearch.ingest.changes.syncing import sync
from pcsearch.ingest.report import Report

__all__ = ["Report", "add", "add_notes", "remove", "sync"]
