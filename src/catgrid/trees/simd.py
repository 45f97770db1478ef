"""Vectors of 16 numbers for kernels. LLVM lowers them to whatever registers the machine has."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
INT32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, WIDTH))


def emitting(signature: Any, emit: Callable[..., Any]) -> Any:
    """An intrinsic's answer, from a function of the builder, the result's type and the values."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return emit(builder, context.get_value_type(signature.return_type), *values)

    return signature, generate


def shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(INT32, len(picks))(picks))


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def define(operation: Any, for_integers: str, for_floats: str) -> None:
    @type_callable(operation)
    def infer(_: Any) -> Any:
        return lambda a, b: a if isinstance(a, Vector) and a == b else None

    @lower_builtin(operation, Vector, Vector)
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        floating = isinstance(signature.return_type.dtype, types.Float)
        return getattr(builder, for_floats if floating else for_integers)(*values)


define(operator.add, "add", "fadd")
define(operator.sub, "sub", "fsub")
define(operator.mul, "mul", "fmul")
define(operator.truediv, "sdiv", "fdiv")


@intrinsic
def load(_: Any, pointer: Any, index: Any) -> Any:
    def emit(builder: Any, kind: Any, start: Any, offset: Any) -> Any:
        address = builder.bitcast(builder.gep(start, [offset]), kind.as_pointer())
        return builder.load(address, align=1)

    return emitting(Vector(pointer.dtype)(pointer, types.intp), emit)


@intrinsic
def store(_: Any, pointer: Any, index: Any, vector: Any) -> Any:
    def emit(builder: Any, kind: Any, start: Any, offset: Any, value: Any) -> Any:
        address = builder.bitcast(builder.gep(start, [offset]), value.type.as_pointer())
        builder.store(value, address, align=1)
        return kind(None)

    return emitting(types.none(pointer, types.intp, Vector(pointer.dtype)), emit)


@intrinsic
def splat(_: Any, number: Any) -> Any:
    def emit(builder: Any, kind: Any, value: Any) -> Any:
        single = builder.insert_element(kind(None), value, INT32(0))
        return shuffle(builder, single, single, [0] * WIDTH)

    return emitting(Vector(number)(number), emit)


@intrinsic(prefer_literal=True)
def half(_: Any, vector: Any, shift: Any) -> Any:
    """The low (shift 0) or high (shift 32) half of each int64."""

    def emit(builder: Any, kind: Any, value: Any, _: Any) -> Any:
        return builder.trunc(builder.lshr(value, value.type([shift.literal_value] * WIDTH)), kind)

    literal = isinstance(shift, types.IntegerLiteral)
    return emitting(Vector(types.int32)(vector, shift), emit) if literal else None


@intrinsic
def floats(_: Any, vector: Any) -> Any:
    return emitting(Vector(types.float32)(vector), lambda b, kind, value: b.sitofp(value, kind))


@intrinsic(prefer_literal=True)
def where(_: Any, a: Any, comparison: Any, b: Any, yes: Any, no: Any) -> Any:
    """`where(a, ">", b, yes, no)`. A float comparison that starts with "?" also holds for NaN."""

    def emit(builder: Any, kind: Any, left: Any, _: Any, right: Any, *choices: Any) -> Any:
        sign = comparison.literal_value
        compare = builder.fcmp_unordered if sign.startswith("?") else builder.fcmp_ordered
        if isinstance(a.dtype, types.Integer):
            compare = builder.icmp_signed
        return builder.select(compare(sign.lstrip("?"), left, right), *choices)

    literal = isinstance(comparison, types.StringLiteral)
    return emitting(yes(a, comparison, a, yes, yes), emit) if literal else None


@intrinsic
def largest(_: Any, vector: Any) -> Any:
    def emit(builder: Any, kind: Any, value: Any) -> Any:
        for step in (8, 4, 2, 1):
            other = shuffle(builder, value, value, [lane ^ step for lane in range(WIDTH)])
            value = builder.select(builder.fcmp_ordered(">", value, other), value, other)
        return builder.extract_element(value, INT32(0))

    return emitting(vector.dtype(vector), emit)


@intrinsic
def running_sum(_: Any, vector: Any) -> Any:
    def emit(builder: Any, kind: Any, value: Any) -> Any:
        for step in (1, 2, 4):  # within each half, which fills one 512-bit register
            picks = [lane - step if lane % 8 >= step else WIDTH for lane in range(WIDTH)]
            value = builder.add(value, shuffle(builder, value, kind(None), picks))
        return builder.add(value, shuffle(builder, value, kind(None), [WIDTH] * 8 + [7] * 8))

    return emitting(vector(vector), emit)


@intrinsic
def splat_last(_: Any, vector: Any) -> Any:
    return emitting(vector(vector), lambda b, kind, v: shuffle(b, v, v, [WIDTH - 1] * WIDTH))


@intrinsic
def prefetch(_: Any, pointer: Any) -> Any:
    def emit(builder: Any, kind: Any, address: Any) -> Any:
        address = builder.bitcast(address, cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, INT32(0), INT32(3), INT32(1))
        return kind(None)

    return emitting(types.none(pointer), emit)


@intrinsic
def float_from_bits(_: Any, bits: Any) -> Any:
    return emitting(types.float32(types.int32), lambda b, kind, value: b.bitcast(value, kind))
