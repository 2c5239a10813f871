"""LMDB's file, read without LMDB.

LMDB follows the offsets in its pages on trust, so a damaged or truncated file can end the process
with a signal. This module uses plain reads and checks every offset. The layout is that of
`MDB_page`, `MDB_node` and `MDB_meta` in LMDB's mdb.c, on a 64-bit little-endian machine.
"""

from __future__ import annotations

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

BRANCH, LEAF, OVERFLOW = 1, 2, 4
#: Keys are compared by their first 32 bytes. These two lie before and after all of ours.
FIRST, LAST = b"", b"\xff" * 32
PAGE_SIZES = (4096, 16384, 8192, 32768, 65536)

_MAGIC = 0xBEEFC0DE
_DATA_VERSIONS = {16: 1, 24: 3}  # by the size of a page's header: LMDB 0.9, and 1.0
_META = struct.Struct("<II16x" + "IHH24xQq" * 2 + "QQ")
_NODE = np.dtype([("size", "<u4"), ("flags", "<u2"), ("key_size", "<u2"), ("key", "u1", 32)])
_KEY_MASKS = np.tri(33, 32, -1, np.uint8)
_BATCH_BYTES = 2**21


class PageError(Exception):
    """The file's structure is unsound."""


class Tree(NamedTuple):
    page_size: int
    flags: int
    depth: int
    entries: int
    root: int


class Meta(NamedTuple):
    """One of the two first pages, which commits write in turn."""

    version: int
    last_page: int
    free: Tree
    main: Tree


class Heading(NamedTuple):
    """A page's `kind` is 0 if it lacks its own number. `extent` is of a value that it opens."""

    kind: int
    extent: int
    commit: int


@dataclass(frozen=True)
class Nodes:
    """The entries of some sound pages, in order.

    `page` says which of the pages each is from. A value is `size` bytes at `start` in the file.
    `link` is a branch's child, or the first of a large value's own pages, or else 0.
    LMDB 1.0 also notes the `commit` that wrote the node's page, and the `extent` of a large value
    in pages. Under 0.9 both are 0.
    """

    page: np.ndarray
    key: np.ndarray
    key_size: np.ndarray
    flags: np.ndarray
    start: np.ndarray
    size: np.ndarray
    link: np.ndarray
    commit: np.ndarray
    extent: np.ndarray

    def whole_key(self, place: int) -> bytes:
        return bytes(self.key[place]).ljust(self.key_size[place], b"\0")


@dataclass(frozen=True)
class Pages:
    file: io.FileIO
    header: int
    size: int

    @classmethod
    def of(cls, file: io.FileIO) -> Pages:
        for header in _DATA_VERSIONS:
            meta = cls(file, header, 0).meta(0)
            if meta is not None and meta.free.page_size in PAGE_SIZES:
                return cls(file, header, meta.free.page_size)
        raise PageError("its first page is missing or unreadable")

    def __len__(self) -> int:
        return self.file.seek(0, io.SEEK_END) // self.size

    def read(self, start: int, size: int) -> bytes:
        size = min(size, self.file.seek(0, io.SEEK_END) - start)
        self.file.seek(start if size > 0 else 0)
        return self.file.read(max(size, 0))

    def meta(self, number: int) -> Meta | None:
        data = self.read(number * self.size + self.header, _META.size)
        if len(data) < _META.size:
            return None
        magic, data_version, *trees, last_page, version = _META.unpack(data)
        if (magic, data_version) != (_MAGIC, _DATA_VERSIONS[self.header]):
            return None
        return Meta(version, last_page, Tree(*trees[:5]), Tree(*trees[5:]))

    def heading(self, number: int) -> Heading:
        data = self.read(number * self.size, self.header)
        if len(data) < self.header or int.from_bytes(data[:8], "little") != number:
            return Heading(0, 0, 0)
        kind, extent = struct.unpack("<HI", data[-6:])
        return Heading(kind, extent, int.from_bytes(data[8:-8], "little"))

    def walk(
        self, tree: Tree, lost: list[tuple[bytes, bytes]], *, ordered: bool = True
    ) -> Iterator[tuple[int, np.ndarray, Nodes]]:
        """Batches of a tree's pages, as (kind, page numbers, nodes), each level in key order.
        The range of keys under each unsound page is put in `lost`."""
        if tree.root == -1:
            return
        if not 1 <= tree.depth <= 32:
            lost.append((FIRST, LAST))
            return
        level = np.array([(tree.root, FIRST, LAST)], "i8, S32, S32")
        step = _BATCH_BYTES // self.size
        for kind in [BRANCH] * (tree.depth - 1) + [LEAF]:
            below = [level[:0]]
            if len(level) > len(self):  # a page leads back to itself
                lost.append((FIRST, LAST))
                return
            for first in range(0, len(level), step):
                numbers, low, high = (
                    level[name][first : first + step] for name in ("f0", "f1", "f2")
                )
                sound, nodes = self.nodes(numbers, kind, (low, high) if ordered else None)
                lost += zip(low[~sound].tolist(), high[~sound].tolist(), strict=True)
                yield kind, numbers[sound], nodes
                if kind == BRANCH:
                    children = np.empty(len(nodes.key), level.dtype)
                    closes = np.diff(nodes.page, append=-1) != 0
                    children["f0"], children["f1"] = nodes.link, nodes.key
                    children["f2"] = np.where(closes, high[nodes.page], np.roll(nodes.key, -1))
                    below.append(children)
            level = np.concatenate(below)

    def nodes(
        self,
        numbers: np.ndarray,
        kind: int,
        bounds: tuple[np.ndarray, np.ndarray] | None = None,
        *,
        whole: bool = True,
    ) -> tuple[np.ndarray, Nodes]:
        """Which of these pages are sound ones of this kind, with keys that rise within `bounds`;
        and the nodes of those. Unless `whole`, no page's heading is believed: all that looks like
        a node is returned."""
        count, size, header = len(numbers), self.size, self.header
        base = header if header == 24 else 0  # where a page's offsets count from
        data = np.zeros(count * size + 80, np.uint8)
        view, limit = data.data, len(self)
        for place, number in enumerate(numbers.tolist()):
            if 2 <= number < limit:
                self.file.seek(number * size)
                self.file.readinto(view[place * size : (place + 1) * size])

        def at(offsets: np.ndarray, dtype: str | np.dtype) -> np.ndarray:
            return np.ndarray((len(data) - 40,), dtype, data, strides=(1,))[offsets]

        origins = np.arange(count) * size
        found, lower, upper = (at(origins + header - back, "<u2").astype(int) for back in (6, 4, 2))
        lower, upper = lower + base, upper + base
        entries = (lower - header) // 2
        sound = (at(origins, "<i8") == numbers) & (found == kind) & (entries > 0)
        sound &= (lower <= upper) & (upper <= size) & (lower % 2 == 0)
        entries[~sound] = 0
        if not whole:
            entries[:], upper[:] = size // 20, header
        page = np.repeat(np.arange(count), entries)
        rank = np.arange(len(page)) - (np.cumsum(entries) - entries)[page]
        offset = at(origins[page] + header + 2 * rank, "<u2").astype(int) + base
        node = at(origins[page] + np.minimum(offset, size), "V40").view(_NODE)
        key_size, flags, value_size = (node[n].astype(int) for n in ("key_size", "flags", "size"))
        key = (node["key"] * _KEY_MASKS[np.minimum(key_size, 32)]).view("S32").ravel()
        value = offset + 8 + key_size + (key_size & 1 if base else 0)
        commit, extent = at(origins[page] + 8, "<u8") * bool(base), np.zeros(len(page), np.int64)
        if kind == BRANCH:
            link, end = value_size | flags << 32, value
        else:
            large, within = flags & 1 > 0, origins[page] + np.minimum(value, size)
            link = np.where(large, at(within, "<i8"), 0)
            extent = at(within + 16, "<i8") * (large & bool(base))
            end = value + np.where(large, 24 if base else 8, value_size)
        end += end & 1
        wrong = (offset < upper[page]) | (end > size) | (offset & 1 > 0)
        sound &= np.bincount(page, end - offset, count) == size - upper  # nodes fill their room
        if bounds is not None:
            low, high = bounds[0][page], bounds[1][page]
            if kind == BRANCH:
                key = np.where(rank == 0, low, key)  # LMDB ignores a branch's first key
            wrong |= (key < np.where(rank == 0, low, np.roll(key, 1))) | (key > high)
        sound[page[wrong]] = False
        start = np.where(link != 0, link * size + header, numbers[page] * size + value)
        columns = (page, key, key_size, flags, start, value_size, link, commit, extent)
        return sound, Nodes(*(column[sound[page] if whole else ~wrong] for column in columns))

    def get(self, tree: Tree, key: bytes) -> bytes | None:
        """The value under a key of at most 32 bytes, or None."""
        number = tree.root
        for level in range(min(tree.depth, 32), 0, -1):
            sound, nodes = self.nodes(np.array([number]), LEAF if level == 1 else BRANCH)
            if not sound[0]:
                raise PageError(f"page {number} is missing or unreadable")
            place = int(np.count_nonzero(nodes.key[1:] <= key))
            number = nodes.link[place]
            if level == 1 and nodes.whole_key(place) == key:
                return self.read(int(nodes.start[place]), int(nodes.size[place]))
        return None
