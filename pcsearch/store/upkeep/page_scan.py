"""Finding the sound records of a damaged data file, without LMDB."""

from __future__ import annotations

import bisect
import contextlib
import io
import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgpack
import numpy as np

from pcsearch.store import records, structure
from pcsearch.store.pages import (
    BRANCH,
    FIRST,
    LAST,
    LEAF,
    OVERFLOW,
    PAGE_SIZES,
    Nodes,
    PageError,
    Pages,
)


class PageScan:
    """Where each key's values lie. A key under a sound part of the tree has its one true value.

    For the keys under a lost part, every page of the file is searched. Those keys are `loose`:
    LMDB leaves old pages behind, so they may have several values, or have been deleted.
    """

    def __init__(self, file: io.FileIO) -> None:
        self.pages = _pages_of(file)
        self.places: dict[bytes, list[tuple[int, int]]] = defaultdict(list)
        self._large: dict[bytes, tuple[int, int]] | None = None
        lost: list[tuple[bytes, bytes]] = []
        entries, stale = 0, True
        with contextlib.suppress(PageError):
            meta = structure.steadily(self.pages, lambda meta: meta)
            tree = meta.main
            for kind, _, nodes in self.pages.walk(tree, lost):
                if kind == LEAF:
                    entries += len(nodes.key)
                    self._take(nodes, np.arange(len(nodes.key)))
            # A damaged link to the root may lead to the sound tree of an earlier commit.
            rooted = self.pages.heading(tree.root).commit if tree.root >= 0 else 0
            stale = 0 < rooted < meta.version or (not lost and entries != tree.entries)
        if stale:
            lost.append((FIRST, LAST))
        reached = set() if stale else set(self.places)
        if lost:
            self._search(_widened(lost, reached), reached)
        self.loose = set(self.places) - reached

    def keys(self, prefix: bytes) -> list[bytes]:
        return sorted(key for key in self.places if key.startswith(prefix))

    def values(self, key: bytes) -> Iterator[bytes]:
        return (self.pages.read(*place) for place in self.places.get(key, ()))

    def records(self, key: bytes) -> list[Any]:
        """Those of a key's values that match their checksums."""
        return [records.unseal(key, v) for v in self.values(key) if records.is_sound(key, v)]

    def sealed(self, key: bytes, checksum: bytes | None) -> Any:
        """The record with this checksum, even if no page leads to it any more; or None."""
        for value in itertools.chain(self.values(key), self._unlinked(checksum)):
            if checksum in (None, value[:8]) and records.is_sound(key, value):
                return records.unseal(key, value)
        return None

    def _unlinked(self, checksum: bytes | None) -> Iterator[bytes]:
        """A large value has pages of its own, and its checksum opens the first of them."""
        pages = self.pages
        if self._large is None:
            self._large = {}
            for number in range(2, len(pages)):
                kind, count, _ = pages.heading(number)
                if kind == OVERFLOW:
                    start = number * pages.size + pages.header
                    self._large[pages.read(start, 8)] = start, min(count * pages.size, 2**27)
        if checksum in self._large:
            data = pages.read(*self._large[checksum])
            unpacker = msgpack.Unpacker(io.BytesIO(data[8:]), max_buffer_size=0)
            with contextlib.suppress(ValueError, msgpack.UnpackException):
                unpacker.skip()
            yield data[: 8 + unpacker.tell()]

    def _search(self, lost: list[tuple[bytes, bytes]], reached: set[bytes]) -> None:
        lows, highs = (
            [low for low, _ in lost],
            list(itertools.accumulate((h for _, h in lost), max)),
        )
        for nodes in self._leaves():
            wanted = [
                place
                for place, key in enumerate(nodes.key.tolist())
                if (span := bisect.bisect_right(lows, key)) > 0
                and key <= highs[span - 1]
                and nodes.whole_key(place) not in reached
            ]
            self._take(nodes, np.array(wanted, int))

    def _leaves(self) -> Iterator[Nodes]:
        """The nodes of every page that is a leaf, or was one before its heading was damaged."""
        pages, numbers = self.pages, []
        for number in range(2, len(pages)):
            heading = pages.read(number * pages.size, pages.header)
            own, kind = (int.from_bytes(part, "little") for part in (heading[:8], heading[-6:-4]))
            if kind == LEAF or (own == number and kind not in (BRANCH, OVERFLOW)):
                numbers.append(number)
        for first in range(0, len(numbers), 256):
            batch = np.array(numbers[first : first + 256])
            sound, nodes = pages.nodes(batch, LEAF)
            yield nodes
            yield pages.nodes(batch[~sound], LEAF, whole=False)[1]

    def _take(self, nodes: Nodes, places: np.ndarray) -> None:
        for place in places.tolist():
            if not nodes.key[place].startswith(records.FIND) and nodes.start[place] >= 0:
                where = int(nodes.start[place]), min(int(nodes.size[place]), 2**27)
                if where not in self.places[key := nodes.whole_key(place)]:
                    self.places[key].append(where)


def _widened(lost: list[tuple[bytes, bytes]], reached: set[bytes]) -> list[tuple[bytes, bytes]]:
    """Each range out to the sound keys around it, in order. Its own bounds may be the damage."""
    keys = sorted(reached)
    below, above = [FIRST, *keys], [*keys, LAST]
    return sorted(
        (below[bisect.bisect_right(below, low) - 1], above[bisect.bisect_left(above, high)])
        for low, high in lost
    )


def _pages_of(file: io.FileIO) -> Pages:
    """Without the first page, the layout is the one under which most pages know their numbers."""

    def fit(pages: Pages) -> int:
        kinds = (pages.heading(number).kind for number in range(2, min(len(pages), 4096)))
        return sum(kind in (LEAF, OVERFLOW) for kind in kinds)

    return max((Pages(file, header, size) for size in PAGE_SIZES for header in (24, 16)), key=fit)
