"""Short vectors as values in kernels.

These are LLVM's own vectors, of any length: the compiler splits one over as many NEON or AVX registers as it
needs, so a sum stays in registers across a loop. Nothing here names an instruction set.
"""

from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.extending import intrinsic, models, register_model

from search.compiler.intrinsics import address

_I32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, element: Any, lanes: int) -> None:
        self.element, self.lanes = element, lanes
        super().__init__(f"Vector({element}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.lanes))


def pick(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    lanes = list(lanes)
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_I32, len(lanes)), lanes))


def _as_vector(context: Any, builder: Any, value: Any, value_type: Any, kind: Vector) -> Any:
    """A scalar operand stands for itself in every lane."""
    if isinstance(value_type, Vector):
        return value
    scalar = context.cast(builder, value, value_type, kind.element)
    one = builder.insert_element(ir.Constant(context.get_value_type(kind), ir.Undefined), scalar, _I32(0))
    return pick(builder, one, one, [0] * kind.lanes)


@cache
def loader(dtype: Any, lanes: int) -> Any:
    """(array, index) -> `lanes` values of `dtype` from array[index] on, whatever the array's type."""
    kind = Vector(from_dtype(np.dtype(dtype)), lanes)

    @intrinsic
    def load(typing: Any, array: Any, index: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            pointee = context.get_value_type(kind)
            return builder.load(
                address(context, builder, signature.args[0], args[0], args[1], pointee), align=1
            )

        return kind(array, types.intp), build

    return load


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = address(context, builder, signature.args[0], args[0], args[1], args[2].type)
        builder.store(args[2], pointer, align=1)
        return context.get_dummy_value()

    return types.void(array, types.intp, vector), build


def _lanewise(on_integers: str, on_floats: str) -> Any:
    def operation(typing: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            method = getattr(builder, on_floats if isinstance(left.element, types.Float) else on_integers)
            return method(args[0], _as_vector(context, builder, args[1], right, left))

        return left(left, right), build

    return intrinsic(operation)


add = _lanewise("add", "fadd")
subtract = _lanewise("sub", "fsub")
multiply = _lanewise("mul", "fmul")
shift_right = _lanewise("lshr", "")  # fills with zeros


@intrinsic
def clip(typing: Any, vector: Any, low: Any, high: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats, value = isinstance(vector.element, types.Float), args[0]
        compare = builder.fcmp_ordered if floats else builder.icmp_signed
        for outside, limit, limit_type in (("<", args[1], low), (">", args[2], high)):
            limit = _as_vector(context, builder, limit, limit_type, vector)
            value = builder.select(compare(outside, value, limit), limit, value)
        return value

    return vector(vector, low, high), build


@intrinsic
def where_unclipped(typing: Any, clipped: Any, high: Any, vector: Any) -> Any:
    """`vector` in the lanes where the integers `clipped` lie strictly between 0 and `high`, else 0."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        above = builder.icmp_signed(">", args[0], args[0].type(None))
        below = builder.icmp_signed("<", args[0], _as_vector(context, builder, args[1], high, clipped))
        return builder.select(builder.and_(above, below), args[2], args[2].type(None))

    return vector(clipped, high, vector), build


def _conversion(element: Any, convert: Any) -> Any:
    def operation(typing: Any, vector: Any) -> Any:
        kind = Vector(element, vector.lanes)

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return convert(builder, args[0], context.get_value_type(kind))

        return kind(vector), build

    return intrinsic(operation)


def _round(builder: Any, floats: Any, result: Any) -> Any:
    """Adding 1.5 * 2**23 leaves the nearest integer in the low bits of a float."""
    shifted = builder.fadd(floats, floats.type([1.5 * 2**23] * result.count))
    return builder.trunc(builder.bitcast(shifted, ir.VectorType(_I32, result.count)), result)


to_bytes = _conversion(types.int8, ir.IRBuilder.trunc)  # the low byte of each lane
to_floats = _conversion(types.float32, ir.IRBuilder.sitofp)
to_shorts = _conversion(types.int16, _round)
widen = _conversion(types.int32, ir.IRBuilder.sext)


@intrinsic
def interleave(typing: Any, evens: Any, odds: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        count = evens.lanes
        return pick(builder, args[0], args[1], [lane // 2 + lane % 2 * count for lane in range(2 * count)])

    return Vector(evens.element, 2 * evens.lanes)(evens, odds), build


@intrinsic
def differing_lanes(typing: Any, left: Any, right: Any) -> Any:
    """A uint64 with bit i set where lane i differs. At most 64 lanes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.icmp_unsigned("!=", *args), ir.IntType(left.lanes))
        return builder.zext(bits, ir.IntType(64))

    return types.uint64(left, right), build
