"""Portable SIMD vectors for numba.

Each operation emits plain LLVM vector IR, which LLVM lowers to AVX-512, AVX2 or NEON, so one
kernel source serves every CPU. A plain number may stand for a vector that holds it in every lane.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model


class Lanes(types.Type):
    """`count` integers or float32s, held in vector registers."""

    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        self.kind = "f" if dtype == types.float32 else "s" if dtype.signed else "u"
        super().__init__(f"Lanes({dtype}, {count})")

    @property
    def llvm(self) -> ir.VectorType:
        item = ir.FloatType() if self.kind == "f" else ir.IntType(self.dtype.bitwidth)
        return ir.VectorType(item, self.count)


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.llvm)


def _pointer(context: Any, builder: Any, kind: Any, args: Any, lanes: Lanes) -> Any:
    array, offset = context.make_array(kind)(context, builder, args[0]), args[1]
    if context.enable_boundscheck:
        for index in (offset, builder.add(offset, offset.type(lanes.count - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [offset]), lanes.llvm.as_pointer())


def _shuffle(builder: Any, low: Any, high: Any, order: Any) -> Any:
    mask = ir.Constant(ir.VectorType(cgutils.int32_t, len(order)), list(order))
    return builder.shuffle_vector(low, high, mask)


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    if isinstance(kind, Lanes):
        return value
    empty = ir.Constant(lanes.llvm, ir.Undefined)
    item = context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(empty, item, cgutils.int32_t(0))
    return _shuffle(builder, first, empty, [0] * lanes.count)


def _call(builder: Any, name: str, lanes: Lanes, *args: Any, result: Any = None) -> Any:
    suffix = f"v{lanes.count}{'f' if lanes.kind == 'f' else 'i'}{lanes.dtype.bitwidth}"
    kind = ir.FunctionType(result or lanes.llvm, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}")
    return builder.call(function, args)


def _lanewise(build: Callable[..., Any], *kinds: Any) -> Any:
    """Type and emit an operation whose result is shaped like the vectors among its arguments."""
    lanes = next(kind for kind in kinds if isinstance(kind, Lanes))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, signature.args, strict=True)
        return build(builder, lanes, *(_spread(context, builder, *pair, lanes) for pair in pairs))

    return lanes(*map(types.unliteral, kinds)), emit


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, offset: Any, count: Any) -> Any:
    """Read `count` items of a contiguous array, from a flat offset."""
    lanes = Lanes(array.dtype, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, array, args, lanes), align=1)

    return lanes(array, types.intp, count), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _pointer(context, builder, array, args, value), align=1)

    return types.void(array, types.intp, value), emit


@intrinsic
def fill(_: Any, like: Any, number: Any) -> Any:
    """A vector shaped as `like`, with `number` in every lane."""
    return _lanewise(lambda builder, lanes, _, value: value, like, number)


@intrinsic
def concat(_: Any, low: Any, high: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _shuffle(builder, args[0], args[1], range(2 * low.count))

    return Lanes(low.dtype, 2 * low.count)(low, high), emit


@intrinsic(prefer_literal=True)
def slide(_: Any, before: Any, vector: Any, by: Any) -> Any:
    """Move each lane `by` lanes up. The last lanes of `before` come in at the bottom."""
    first = vector.count - by.literal_value

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _shuffle(builder, args[0], args[1], range(first, first + vector.count))

    return vector(before, vector, by), emit


@intrinsic
def greatest(_: Any, vector: Any) -> Any:
    """The greatest lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = f"vector.reduce.{vector.kind}max"
        return _call(builder, name, vector, args[0], result=vector.llvm.element)

    return vector.dtype(vector), emit


@intrinsic
def count_ones(_: Any, vector: Any) -> Any:
    return _lanewise(lambda builder, lanes, a: _call(builder, "ctpop", lanes, a), vector)


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    return _lanewise(lambda builder, lanes, *abc: _call(builder, "fmuladd", lanes, *abc), a, b, c)


@intrinsic
def rough_log2(_: Any, vector: Any) -> Any:
    """log2 of positive floats, exact at powers of two and linear between them."""

    def build(builder: Any, lanes: Lanes, a: Any) -> Any:
        bits = builder.sitofp(builder.bitcast(a, Lanes(types.int32, lanes.count).llvm), a.type)
        scaled = builder.fmul(bits, a.type([2.0**-23] * lanes.count))
        return builder.fsub(scaled, a.type([127.0] * lanes.count))

    return _lanewise(build, vector)


@intrinsic
def magnitude(_: Any, vector: Any) -> Any:
    """Of floats."""
    return _lanewise(lambda builder, lanes, a: _call(builder, "fabs", lanes, a), vector)


def _compare(builder: Any, lanes: Lanes, comparison: str, a: Any, b: Any) -> Any:
    method = {"f": "fcmp_ordered", "s": "icmp_signed", "u": "icmp_unsigned"}[lanes.kind]
    return getattr(builder, method)(comparison, a, b)


def _choose(comparison: str) -> Any:
    def build(builder: Any, lanes: Lanes, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(_compare(builder, lanes, comparison, a, b), then, otherwise)

    return intrinsic(lambda _, a, b, then, otherwise: _lanewise(build, a, b, then, otherwise))


def _binary(build: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a, b: _lanewise(build, a, b))


def _extreme(comparison: str) -> Any:
    return _binary(
        lambda builder, lanes, a, b: builder.select(
            _compare(builder, lanes, comparison, a, b), a, b
        )
    )


def _saturating(name: str) -> Any:
    return _binary(
        lambda builder, lanes, a, b: _call(builder, f"{lanes.kind}{name}.sat", lanes, a, b)
    )


if_equal, if_less = _choose("=="), _choose("<")
minimum, maximum = _extreme("<"), _extreme(">")
add_saturating, sub_saturating = _saturating("add"), _saturating("sub")


def _define(python_operator: Callable[..., Any], name: str) -> None:
    binary = _binary(
        lambda builder, lanes, a, b: getattr(builder, "f" * (lanes.kind == "f") + name)(a, b)
    )

    def choose(a, b):  # type: ignore[no-untyped-def]  # numba wants it to match the lambda
        if isinstance(a, Lanes) or isinstance(b, Lanes):
            return lambda a, b: binary(a, b)

    overload(python_operator, jit_options={"forceinline": True})(choose)


for _operator, _name in {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.truediv: "div",
    operator.and_: "and_",
    operator.or_: "or_",
    operator.xor: "xor",
    operator.rshift: "lshr",
}.items():
    _define(_operator, _name)
