"""Every error that pcsearch raises on purpose. Each message tells the user what to do."""

from __future__ import annotations


class PcsearchError(Exception):
    """The base of all the classes below. `exit_code` is what the command ends with."""

    exit_code = 1


class QueryError(PcsearchError, ValueError):
    """A query cannot be understood. `text[start:end]` is the token at fault, where known."""

    exit_code = 2

    def __init__(self, message: str, text: str = "", start: int = 0, end: int = 0) -> None:
        super().__init__(message, text, start, end)
        self.message, self.text, self.start, self.end = message, text, start, end

    def __str__(self) -> str:
        if not self.text:
            return self.message
        first = max(0, self.start - 40)
        line = "".join(c if c.isprintable() else " " for c in self.text[first : self.start + 40])
        carets = "^" * max(1, min(self.end - self.start, 40))
        return f"{line}\n{' ' * (self.start - first)}{carets} {self.message}"


class ReadError(PcsearchError, ValueError):
    """A file, or notes given in memory, cannot be read as music or pass a limit."""

    exit_code = 3


class PieceNotFoundError(PcsearchError, LookupError):
    """The store has no such piece."""

    exit_code = 4


class StoreError(PcsearchError):
    """The store cannot be used as asked."""

    exit_code = 10


class StoreNotFoundError(StoreError):
    """The folder does not exist, or is not a store."""

    exit_code = 11


class StoreDamagedError(StoreError):
    """The store is truncated, or a checksum does not match."""

    exit_code = 12


class StoreFullError(StoreError):
    """The disk, or the store's map, is full. The change was not made."""

    exit_code = 13


class StoreReadOnlyError(StoreError):
    """The store cannot be written to."""

    exit_code = 14


class StoreVersionError(StoreError):
    """A newer pcsearch wrote the store."""

    exit_code = 15


class ClusterError(PcsearchError):
    """A Dask scheduler or its workers cannot be reached, or cannot do the work."""

    exit_code = 30


class CancelledError(PcsearchError):
    """A search was stopped by its `cancel` callback."""

    exit_code = 130
