"""Single instructions for kernels."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from catgrid.trees.simd import INT32, call, compare, emitting


def choice(sign: str) -> Any:
    """`min` or `max` of two numbers. Numba compiles its own afresh for each pair of types."""

    @intrinsic
    def choose(typing: Any, a: Any, b: Any) -> Any:
        common = typing.unify_types(a, b)

        def emit(builder: Any, kind: Any, left: Any, right: Any) -> Any:
            return builder.select(compare(builder, common, sign, right, left), right, left)

        return emitting(common(common, common), emit)

    return choose


lesser, greater = choice("<"), choice(">")


@intrinsic
def prefetch(_: Any, pointer: Any) -> Any:
    def emit(builder: Any, kind: Any, address: Any) -> Any:
        address = builder.bitcast(address, cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, INT32(0), INT32(3), INT32(1))
        return kind(None)

    return emitting(types.none(pointer), emit)


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set, or 64."""
    return emitting(types.int64(types.int64), lambda b, kind, v: b.cttz(v, cgutils.false_bit))


@intrinsic
def highest_bit(_: Any, bits: Any) -> Any:
    def emit(builder: Any, kind: Any, value: Any) -> Any:
        return builder.sub(kind(63), builder.ctlz(value, cgutils.false_bit))

    return emitting(types.int64(types.int64), emit)


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    return emitting(types.int64(types.int64), lambda builder, kind, value: builder.ctpop(value))


@intrinsic
def float_from_bits(_: Any, bits: Any) -> Any:
    return emitting(types.float32(types.int32), lambda b, kind, value: b.bitcast(value, kind))
