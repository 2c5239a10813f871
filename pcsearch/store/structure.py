"""Proving that LMDB can safely be given a file. Each function raises `PageError` if not."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from pcsearch.store.pages import BRANCH, OVERFLOW, Meta, PageError, Pages, Tree

T = TypeVar("T")

_INTEGER_KEYS, _NO_SUBFOLDER = 0x8, 0x4000
_CUT = "it has been cut short"


def steadily(pages: Pages, look: Callable[[Meta], T]) -> T:
    """`look` at the newest commit, and again if another process committed meanwhile: with no
    transaction to hold them, its pages may have been reused."""
    while True:
        metas = pages.meta(0), pages.meta(1)
        try:
            seen = look(_newest(pages, *metas))
        except PageError:
            if metas == (pages.meta(0), pages.meta(1)):
                raise
        else:
            if metas == (pages.meta(0), pages.meta(1)):
                return seen


def _newest(pages: Pages, even: Meta | None, odd: Meta | None) -> Meta:
    if len(pages) < 2:
        raise PageError(_CUT)
    if even is None or odd is None:
        raise PageError("one of its first two pages is unreadable")
    older, newer = sorted((even, odd))
    if (
        even.version % 2
        or newer.version - older.version != min(newer.version, 1)
        or not older.last_page <= newer.last_page < 2**46 // pages.size
        or odd.free.page_size != pages.size
    ):
        raise PageError("its first two pages contradict each other")
    return newer


def verify(pages: Pages, meta: Meta, *, for_writing: bool) -> None:
    """Every page that a reader can reach is sound, and inside the file. The file may end before
    `last_page`, since LMDB does not write pages that it frees in the commit that took them.

    A writer also trusts the list of free pages, and would overwrite a live page found there. It
    takes a page that names a later commit for its own, and would write into the read-only map.
    """
    if meta.main.flags or meta.free.flags & ~_NO_SUBFOLDER != _INTEGER_KEYS:
        raise PageError("its first two pages are unreadable")
    taken, _ = _verify_tree(pages, meta, meta.main, for_writing)
    if not for_writing:
        return
    more, lists = _verify_tree(pages, meta, meta.free, for_writing)
    taken += more
    for start, size in lists:
        listed = np.frombuffer(pages.read(start, size - size % 8), "<i8")
        if not len(listed) or not 0 <= listed[0] < len(listed):
            raise PageError("its list of free pages is unreadable")
        taken.append(listed[1 : 1 + listed[0]])
    numbers = np.sort(np.concatenate(taken))
    if len(numbers) != meta.last_page - 1 or (numbers != np.arange(2, len(numbers) + 2)).any():
        raise PageError("its list of free pages is wrong")


def _verify_tree(
    pages: Pages, meta: Meta, tree: Tree, for_writing: bool
) -> tuple[list[np.ndarray], list[tuple[int, int]]]:
    """The tree's pages, with those of large values if `for_writing`; and where the free tree's
    values lie."""
    lost: list[tuple[bytes, bytes]] = []
    values: list[tuple[int, int]] = []
    taken, entries = [np.zeros(0, int)], 0
    is_main, limit = tree is meta.main, min(len(pages), meta.last_page + 1)
    cause = _CUT if limit <= meta.last_page else "some of its pages are unreadable"
    for kind, numbers, nodes in pages.walk(tree, lost, ordered=is_main):
        taken.append(numbers)
        if lost or (numbers >= limit).any():
            raise PageError(cause)
        if for_writing and (nodes.commit > meta.version).any():
            raise PageError("some of its pages are unreadable")
        if kind == BRANCH:
            if is_main and (np.bincount(nodes.page) < 2).any():
                raise PageError(cause)
            continue
        entries += len(nodes.key)
        large = nodes.flags == 1
        firsts, needed = nodes.link[large], (pages.header + nodes.size[large] - 1) // pages.size + 1
        if (nodes.flags > 1).any() or ((firsts < 2) | (firsts > limit - needed)).any():
            raise PageError(cause)
        if not is_main:
            values += zip(nodes.start.tolist(), nodes.size.tolist(), strict=True)
        if for_writing:
            for first, least, extent in np.column_stack(
                [firsts, needed, nodes.extent[large]]
            ).tolist():
                found, count, commit = pages.heading(first)
                agreed = commit <= meta.version and extent == count * (pages.header == 24)
                if found != OVERFLOW or not agreed or not least <= count <= limit - first:
                    raise PageError(f"page {first} is unreadable")
                taken.append(np.arange(first, first + count))
    if lost or entries != tree.entries:
        raise PageError(cause)
    return taken, values
