"""How kernels are compiled, and how they reach the store's arrays."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit, types
from numba.core import config, event
from numba.core.caching import FunctionCache
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from pcsearch.runtime import compiling


@functools.cache
def _sources(module: str) -> bytes:
    """A digest of a kernel module and of all those that it imports."""
    source = Path(__file__).with_name(f"{module}.py").read_bytes()
    imported = re.findall(rb"^from pcsearch\.kernels\.(\w+) import", source, re.MULTILINE)
    return hashlib.sha256(source + b"".join(_sources(name.decode()) for name in imported)).digest()


class _Cache(FunctionCache):
    """numba's own cache misses a change in an inlined function of another file."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        module = self._py_func.__module__.rpartition(".")[2]
        return super()._index_key(signature, codegen), _sources(module), config.BOUNDSCHECK


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, to run without the GIL. Cached, if any cache folder is writable."""
    compiled = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with contextlib.suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return compiled


def inline(function: Callable[..., Any]) -> Any:
    """A step of a kernel. It allocates nothing, so it needs no reference counting."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return njit(forceinline=True, error_model="numpy", **options)(function)


@njit(nogil=True)
def aligned_zeros(size: int, dtype: Any) -> np.ndarray:
    """Starts on a cache line, as numba's own arrays may not. A vector across two loads slowly."""
    array = np.zeros(size + 64, dtype)
    first = -np.int64(array.ctypes.data) % 64 // array.itemsize
    return array[first : first + size]


@intrinsic
def array_at(_: Any, address: Any, length: Any, dtype: Any) -> Any:
    """The array of `length` items at a memory address, which the caller keeps alive.

    A table of addresses lets one call run over pieces that lie in different LMDB values.
    """
    kind = types.Array(dtype.instance_type, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(kind)(context, builder)
        size = context.get_constant(types.intp, kind.dtype.bitwidth // 8)
        data = builder.inttoptr(args[0], array.data.type)
        populate_array(array, data, [args[1]], [size], size, meminfo=None)
        return array._getvalue()

    return kind(types.int64, types.intp, dtype), emit


class _Announcer(event.Listener):
    def on_start(self, _: event.Event) -> None:
        compiling.announce()

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
