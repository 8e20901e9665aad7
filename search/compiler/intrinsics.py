"""Machine operations that numba does not expose, as portable LLVM. Arrays are 1-D and contiguous."""

from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_I32, _I64 = ir.IntType(32), ir.IntType(64)


def address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, pointee: Any = None) -> Any:
    """The address of `array[index]`, with no check of bounds or sign, as a pointer to `pointee` if given."""
    pointer = builder.gep(context.make_array(array_type)(context, builder, array).data, [index])
    return pointer if pointee is None else builder.bitcast(pointer, pointee.as_pointer())


def _word(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.gep(address(context, builder, signature.args[0], args[0], _I64(0), _I64), [args[1]])


def _repeated(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), value, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, vector.count)(None))


@intrinsic
def load_word(typing: Any, row: Any, index: Any) -> Any:
    """Bytes 8 * index to 8 * index + 7 of `row`, as a uint64."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_word(context, builder, signature, args), align=1)

    return types.uint64(row, types.intp), build


@intrinsic
def store_word(typing: Any, row: Any, index: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _word(context, builder, signature, args), align=1)
        return context.get_dummy_value()

    return types.void(row, types.intp, types.uint64), build


@intrinsic
def trailing_zeros(typing: Any, bits: Any) -> Any:
    """The position of the lowest set bit; `bits` is not 0."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.uint64(types.uint64), build


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    """How many of the 64 bits are set."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.uint64), build


@intrinsic
def choose(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """One of two integers, with no branch: LLVM would make one, even where it is a coin toss."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), build


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the cache."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = address(context, builder, signature.args[0], args[0], args[1], ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, all_levels, data_cache = _I32(0), _I32(3), _I32(1)
        builder.call(function, [pointer, for_reading, all_levels, data_cache])
        return context.get_dummy_value()

    return types.void(array, types.intp), build


@intrinsic
def atomic_add(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """Add to `array[index]` indivisibly, and return what it held."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = address(context, builder, signature.args[0], args[0], args[1])
        return builder.atomic_rmw("add", pointer, args[2], "acq_rel")

    return array.dtype(array, types.intp, array.dtype), build


@intrinsic
def compare_and_swap(typing: Any, array: Any, index: Any, old: Any, new: Any) -> Any:
    """Indivisibly, write the int64 `new` if `array[index]` is `old`. Returns whether it was."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        outcome = builder.cmpxchg(_word(context, builder, signature, args), *args[2:], "acq_rel", "acquire")
        return builder.extract_value(outcome, 1)

    return types.boolean(array, types.intp, types.int64, types.int64), build


@intrinsic
def store_release(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """Write an int64. A thread that reads it by `load_acquire` also sees all that this one wrote before."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store_atomic(args[2], _word(context, builder, signature, args), "release", 8)
        return context.get_dummy_value()

    return types.void(array, types.intp, types.int64), build


@intrinsic
def load_acquire(typing: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_word(context, builder, signature, args), "acquire", 8)

    return types.int64(array, types.intp), build


@intrinsic
def match_32(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """A uint64 whose bit i, for i below 32, says whether `array[index + i]` is the integer `value`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(args[2].type, 32)
        items = builder.load(address(context, builder, signature.args[0], args[0], args[1], vector), align=1)
        matches = builder.icmp_unsigned("==", items, _repeated(builder, args[2], vector))
        return builder.zext(builder.bitcast(matches, _I32), _I64)

    return types.uint64(array, types.intp, array.dtype), build


@intrinsic
def load_byte(typing: Any, location: Any) -> Any:
    """The uint8 at an address in an array that the caller keeps alive: picks among arrays with no branch."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(builder.inttoptr(args[0], ir.IntType(8).as_pointer()))

    return types.uint8(types.int64), build


@cache
def finder(names: tuple[int, ...]) -> Any:
    """(row, value) -> the name, below 256, of the one cell that holds that uint8."""
    byte, vector = ir.IntType(8), ir.VectorType(ir.IntType(8), len(names))

    @intrinsic
    def find(typing: Any, row: Any, value: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            cells = builder.load(
                address(context, builder, signature.args[0], args[0], _I64(0), vector), align=1
            )
            matches = builder.icmp_unsigned("==", cells, _repeated(builder, args[1], vector))
            places = builder.select(matches, vector(list(names)), vector(None))
            name, kind = f"llvm.vector.reduce.umax.v{len(names)}i8", ir.FunctionType(byte, [vector])
            greatest = cgutils.get_or_insert_function(builder.module, kind, name)
            return builder.zext(builder.call(greatest, [places]), _I64)

        return types.int64(row, types.uint8), build

    return find


@cache
def gatherer(count: int) -> Any:
    """(target, at, source, at, indices, at): target[i] = source[indices[i]] for i below `count`.

    Each uint8 array is used from its `at` on. They may overlap, as all reads come first. The target is
    written in whole words, the last one filled with zeros.
    """

    @intrinsic
    def gather(typing: Any, target: Any, i: Any, source: Any, j: Any, indices: Any, k: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            out, table, keys = (
                address(context, builder, signature.args[n], *args[n : n + 2]) for n in (0, 2, 4)
            )
            words = [_I64(0)] * -(-count // 8)
            for n in range(count):
                key = builder.zext(builder.load(builder.gep(keys, [_I64(n)])), _I64)
                value = builder.zext(builder.load(builder.gep(table, [key])), _I64)
                words[n // 8] = builder.or_(words[n // 8], builder.shl(value, _I64(n % 8 * 8)))
            for n, word in enumerate(words):
                builder.store(word, builder.gep(builder.bitcast(out, _I64.as_pointer()), [_I64(n)]), align=1)
            return context.get_dummy_value()

        return types.void(target, types.intp, source, types.intp, indices, types.intp), build

    return gather
