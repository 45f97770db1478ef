"""Vectors of 16 numbers for kernels. LLVM lowers them to whatever registers the machine has."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
SMALL_TABLE = 4 * WIDTH  # entries that `look_up` holds in registers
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


MASK = Vector(types.boolean)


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


def compare(builder: Any, dtype: Any, sign: str, left: Any, right: Any) -> Any:
    """A float comparison that starts with "?" also holds for NaN."""
    if isinstance(dtype, types.Integer):
        return builder.icmp_signed(sign, left, right)
    method = builder.fcmp_unordered if sign.startswith("?") else builder.fcmp_ordered
    return method(sign.lstrip("?"), left, right)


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
define(operator.and_, "and_", "")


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
def half(_: Any, vector: Any, which: Any) -> Any:
    """The low (0) or high (1) half of each int64, on a little-endian machine."""

    def emit(builder: Any, kind: Any, value: Any, _: Any) -> Any:
        halves = builder.bitcast(value, ir.VectorType(INT32, 2 * WIDTH))
        return shuffle(builder, halves, halves, list(range(which.literal_value, 2 * WIDTH, 2)))

    literal = isinstance(which, types.IntegerLiteral)
    return emitting(Vector(types.int32)(vector, which), emit) if literal else None


@intrinsic
def widened(_: Any, vector: Any) -> Any:
    """Bytes as int32."""
    return emitting(Vector(types.int32)(vector), lambda b, kind, value: b.zext(value, kind))


@intrinsic
def floats(_: Any, vector: Any) -> Any:
    return emitting(Vector(types.float32)(vector), lambda b, kind, value: b.sitofp(value, kind))


@intrinsic
def doubles(_: Any, vector: Any) -> Any:
    """float32 as float64."""
    return emitting(Vector(types.float64)(vector), lambda b, kind, value: b.fpext(value, kind))


@intrinsic(prefer_literal=True)
def mask(_: Any, a: Any, comparison: Any, b: Any) -> Any:
    """`mask(a, ">", b)`, lane by lane."""

    def emit(builder: Any, kind: Any, left: Any, _: Any, right: Any) -> Any:
        return compare(builder, a.dtype, comparison.literal_value, left, right)

    literal = isinstance(comparison, types.StringLiteral)
    return emitting(MASK(a, comparison, a), emit) if literal else None


@intrinsic
def where(_: Any, condition: Any, yes: Any, no: Any) -> Any:
    return emitting(yes(MASK, yes, yes), lambda builder, kind, *values: builder.select(*values))


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    def emit(builder: Any, kind: Any, left: Any, right: Any) -> Any:
        return builder.select(compare(builder, a.dtype, ">", left, right), left, right)

    return emitting(a(a, a), emit)


@intrinsic
def count_true(_: Any, condition: Any) -> Any:
    def emit(builder: Any, kind: Any, value: Any) -> Any:
        return builder.ctpop(builder.zext(builder.bitcast(value, ir.IntType(WIDTH)), kind))

    return emitting(types.int64(MASK), emit)


@intrinsic
def compress(_: Any, vector: Any, condition: Any) -> Any:
    """The chosen 32-bit lanes, moved to the front in order."""

    def emit(builder: Any, kind: Any, value: Any, chosen: Any) -> Any:
        name = f"llvm.experimental.vector.compress.v{WIDTH}i32"
        return call(builder, name, kind, value, chosen, kind(ir.Undefined))

    return emitting(vector(vector, MASK), emit)


@intrinsic
def backwards(_: Any, vector: Any) -> Any:
    return emitting(vector(vector), lambda b, kind, v: shuffle(b, v, v, list(range(WIDTH))[::-1]))


def load_each(builder: Any, kind: Any, start: Any, offsets: Any, stride: Any = None) -> Any:
    result = kind(ir.Undefined)
    for lane in map(INT32, range(WIDTH)):
        offset = builder.zext(builder.load(builder.gep(offsets, [lane])), ir.IntType(64))
        offset = builder.mul(offset, stride) if stride else offset
        result = builder.insert_element(result, builder.load(builder.gep(start, [offset])), lane)
    return result


@intrinsic
def gather(_: Any, pointer: Any, indices: Any, stride: Any) -> Any:
    """`pointer[indices[j] * stride]` by plain loads: gather instructions are slow on many CPUs."""
    return emitting(Vector(pointer.dtype)(pointer, indices, types.intp), load_each)


@intrinsic
def look_up(_: Any, table: Any, indices: Any) -> Any:
    """`gather` from SMALL_TABLE float32 that no kernel writes: two permutations with AVX-512."""

    def permute(builder: Any, kind: Any, start: Any, offsets: Any) -> Any:
        lanes, vectors = ir.VectorType(INT32, WIDTH), builder.bitcast(start, kind.as_pointer())
        picks = builder.load(builder.bitcast(offsets, lanes.as_pointer()), align=1)
        parts = [builder.load(builder.gep(vectors, [INT32(j)]), align=1) for j in range(4)]
        for part in parts:  # so that loops load them once
            part.set_metadata("invariant.load", builder.module.add_metadata([]))
        name = "llvm.x86.avx512.vpermi2var.ps.512"
        low, high = (call(builder, name, kind, parts[j], picks, parts[j + 1]) for j in (0, 2))
        return builder.select(builder.icmp_signed("<", picks, lanes(2 * WIDTH)), low, high)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wide = "+avx512f" in context.codegen().magic_tuple()[2].split(",")
        kind = context.get_value_type(signature.return_type)
        return (permute if wide else load_each)(builder, kind, *values)

    return Vector(types.float32)(table, indices), generate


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
