"""Files to store: adding, following and undoing. docs/collections.md says what users see."""

from pcsearch.ingest.changes.adding import add, add_notes
from pcsearch.ingest.changes.editing import edit
from pcsearch.ingest.changes.removing import remove
from pcsearch.ingest.changes.syncing import sync
from pcsearch.ingest.changes.undoing import binned, empty_bin, undo
from pcsearch.ingest.report import Report

__all__ = ["Report", "add", "add_notes", "binned", "edit", "empty_bin", "remove", "sync", "undo"]
