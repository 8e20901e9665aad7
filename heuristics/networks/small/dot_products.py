"""The int8 products of the small network's second layer, by each processor's multiply-add instruction.

The sums are exact, so every processor gives the same. Activations lie from 0 to 127, which x86 needs: its
instructions take one operand as unsigned, and AVX2's adds pairs of products in 16 bits.
"""

from collections.abc import Callable
from functools import cache, reduce
from itertools import product
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from heuristics.networks.small.vectors import Vector, pick
from search.compiler.intrinsics import address

_I8, _I16, _I32, _I64 = map(ir.IntType, (8, 16, 32, 64))


class MultiplyAdd(NamedTuple):
    step: Callable[..., Any]  # (builder, sums, x, w) -> each sum, and the products of four bytes
    lanes: int  # of the sums
    rows: int  # of activations, side by side in a register. That leaves fewer lanes to add up at the end


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _portable(builder: Any, sums: Any, x: Any, w: Any) -> Any:
    """LLVM makes this `sdot` on Arm."""
    products = builder.mul(*(builder.sext(each, ir.VectorType(_I32, 16)) for each in (x, w)))
    return _call(builder, "llvm.vector.partial.reduce.add.v4i32.v16i32", sums.type, sums, products)


def _avx2(builder: Any, sums: Any, x: Any, w: Any) -> Any:
    pairs = _call(builder, "llvm.x86.avx2.pmadd.ub.sw", shorts := ir.VectorType(_I16, 16), x, w)
    return builder.add(sums, _call(builder, "llvm.x86.avx2.pmadd.wd", sums.type, pairs, shorts([1] * 16)))


def _vnni(builder: Any, sums: Any, x: Any, w: Any) -> Any:
    return _call(builder, f"llvm.x86.avx512.vpdpbusd.{32 * sums.type.count}", sums.type, sums, x, w)


def multiply_add(features: str) -> MultiplyAdd:
    """For a processor with these features, as LLVM lists them."""
    has = set(features.split(",")).issuperset
    if has(["+avx512vnni", "+avx512bw"]):
        return MultiplyAdd(_vnni, 16, 2)
    if has(["+avx2"]):
        return MultiplyAdd(_vnni if has(["+avxvnni"]) else _avx2, 8, 2)
    return MultiplyAdd(_portable, 4, 1)


def emit(builder: Any, x: Any, w: Any, length: int, how: MultiplyAdd) -> Any:
    """16 int32 lanes: lane 4 r + c is the product of row r at the byte pointer x and row c at w."""
    chunk, sums = ir.VectorType(_I8, 4 * how.lanes // how.rows), ir.VectorType(_I32, how.lanes)

    def load(start: Any, index: Any, row: int) -> Any:
        at = builder.add(index, _I64(row * length // chunk.count))
        return builder.load(builder.gep(builder.bitcast(start, chunk.as_pointer()), [at]), align=1)

    totals = [cgutils.alloca_once(builder, sums) for _ in range(16 // how.rows)]
    for total in totals:
        builder.store(sums(None), total)
    with cgutils.for_range(builder, _I64(length // chunk.count)) as loop:  # each load serves several products
        xs = [load(x, loop.index, row) for row in range(4)]
        xs = [_joined(builder, xs[first : first + how.rows]) for first in range(0, 4, how.rows)]
        ws = [_joined(builder, [load(w, loop.index, row)] * how.rows) for row in range(4)]
        for total, pair in zip(totals, product(xs, ws), strict=True):
            builder.store(how.step(builder, builder.load(total), *pair), total)
    parts = list(map(builder.load, totals))
    whole = _joined(builder, [_added_across(builder, *parts[at : at + 4]) for at in range(0, len(parts), 4)])
    span = chunk.count // 4  # the lanes that each row of x still has
    lanes = [row * span + column for row in range(4) for column in range(4)]
    return reduce(
        builder.add, (pick(builder, whole, whole, [k + lane for lane in lanes]) for k in range(0, span, 4))
    )


def _joined(builder: Any, vectors: list[Any]) -> Any:
    if (half := len(vectors) // 2) == 0:
        return vectors[0]
    first, second = _joined(builder, vectors[:half]), _joined(builder, vectors[half:])
    return pick(builder, first, second, range(2 * first.type.count))


def _added_across(builder: Any, *four: Any) -> Any:
    """Lane 4 k + c is the sum of lanes 4 k to 4 k + 3 of vector c. Adding within 128 bits is cheap."""
    count = four[0].type.count
    evens = [start + lane for start in range(0, count, 4) for lane in (0, 2, count, count + 2)]

    def paired(left: Any, right: Any) -> Any:
        return builder.add(*(pick(builder, left, right, [lane + odd for lane in evens]) for odd in (0, 1)))

    return paired(paired(*four[:2]), paired(*four[2:]))


@cache
def dot_products(length: int) -> Any:
    """(x, i, w, j) -> 16 float32 lanes, of the four rows from x[i] on and the four from w[j] on.

    A row is `length` int8, a multiple of 32.
    """

    @intrinsic
    def dots(typing: Any, x: Any, i: Any, w: Any, j: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            starts = [address(context, builder, signature.args[k], args[k], args[k + 1]) for k in (0, 2)]
            how = multiply_add(context.codegen().magic_tuple()[2])
            return builder.sitofp(
                emit(builder, starts[0], starts[1], length, how), ir.VectorType(ir.FloatType(), 16)
            )

        return Vector(types.float32, 16)(x, types.intp, w, types.intp), build

    return dots
