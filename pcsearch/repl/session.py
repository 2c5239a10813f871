"""What the REPL remembers: its store, its settings and the last search."""

from __future__ import annotations

import dataclasses
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent import futures
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from pcsearch.errors import PcsearchError, QueryError
from pcsearch.notes import Notes
from pcsearch.query import Pattern, Query, music_of, parse
from pcsearch.repl import background
from pcsearch.repl.settings import Settings
from pcsearch.repl.terminal import COMPILING, console
from pcsearch.results import Results
from pcsearch.runtime import compiling

if TYPE_CHECKING:
    import numpy as np

    from pcsearch.demo import Example
    from pcsearch.index import Index

T = TypeVar("T")

NO_STORE = "There is no music here yet. Type /add and a folder, or leave and run: pcsearch demo"


@dataclass(frozen=True)
class Search:
    """`notes` is what was sung, or the music of the query's `file:`, which is read only once."""

    query: Query
    notes: Notes | None
    results: Results


@dataclass
class Session:
    """`index` is None until the first `/add` makes the store, by calling `writable`.

    That function raises where the user may not add. `chosen` is the hit and the occurrence that
    were last shown or played, counted from 1.
    """

    index: Index | None
    writable: Callable[[], Index]
    name: str
    remote: bool = False
    examples: Sequence[Example] = ()
    settings: Settings = field(default_factory=Settings)
    last: Search | None = None
    chosen: tuple[int, int] = (1, 1)
    sound: tuple[str, np.ndarray] | None = None
    warming: futures.Future[Any] | None = None
    compiling: bool = False

    @property
    def store(self) -> Index:
        if self.index is None:
            raise PcsearchError(NO_STORE)
        return self.index

    @property
    def searched(self) -> Search:
        if self.last is None:
            raise QueryError("Search first: type some notes, such as E D# E D# E B D C A.")
        return self.last

    @property
    def still_compiling(self) -> bool:
        return self.compiling and self.warming is not None and not self.warming.done()

    def warm_up(self) -> None:
        """Get ready to search, in the background. A failure shows again in the search itself."""
        if self.warming is None and self.index is not None:
            compiling.on_first_compile(lambda: setattr(self, "compiling", True))
            self.warming = background.start(self.index.warm_up)

    def search(self, text: str, sing: Callable[[], Notes] | None = None) -> Search:
        """`sing` gives the music, once the text is known to be sound."""
        parse(text)  # so that an error points into what was typed
        query = parse(self.settings.apply(text))
        notes = sing() if sing else None
        if notes is None and query.file is not None:
            notes = self.run("Reading", lambda _: music_of(query))
        self.last = Search(query, notes, self._results(query, query.text, notes))
        self.chosen, self.sound = (1, 1), None
        return self.last

    def more(self) -> int:
        """Lengthen the last results by a page, and say how many there were."""
        last = self.searched
        seen = {hit.id for hit in last.results}
        top = len(seen) + last.query.top
        results = self._results(last.query, f"{last.query.text} top={top}", last.notes)
        # Hits keep their numbers, even if the store has changed meanwhile.
        hits = (*last.results, *(hit for hit in results if hit.id not in seen))[:top]
        self.last = dataclasses.replace(last, results=dataclasses.replace(last.results, hits=hits))
        return len(seen)

    def pattern(self) -> Pattern | None:
        """The music of the last search, if it had any."""
        query, notes = (
            self.searched.query.read_as(self.searched.results.choice),
            self.searched.notes,
        )
        if query.like is not None:
            notes = self.store.notes(query.like)
        return query.pattern if notes is None else Pattern.from_notes(query.excerpt(notes))

    def wait_until_warm(self) -> None:
        if self.warming is not None:
            self._wait("Getting ready", self.warming)

    def _results(self, query: Query, text: str, notes: Notes | None) -> Results:
        index = self.store
        if query.pattern is not None or query.like is not None or notes is not None:
            self.wait_until_warm()
        return self.run("Searching", lambda cancel: index.search(text, notes=notes, cancel=cancel))

    def run(self, label: str, work: Callable[[Callable[[], bool]], T]) -> T:
        """At the prompt, Ctrl-C comes back at once, whatever the work is in the middle of."""
        cancelled = threading.Event()
        if self.warming is None:
            return work(cancelled.is_set)
        future = background.start(lambda: work(cancelled.is_set))
        try:
            self._wait(label, future)
        finally:
            cancelled.set()
        return future.result()

    def _wait(self, label: str, future: futures.Future[Any]) -> None:
        if futures.wait([future], 0.2).done:
            return
        from rich.text import Text

        with console(sys.stderr).status(label, spinner="line") as status:
            # In short waits, as Windows does not interrupt a long one.
            while not future.done():
                doing = COMPILING if self.still_compiling else f"{label}."
                status.update(Text(f"{doing} Ctrl-C cancels."))
                futures.wait([future], 0.1)
