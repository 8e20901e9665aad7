"""Rows to keys of few 64-bit words and back.

Cells of up to four bits are packed by shifting whole words of the row into each other's spare bits, so the
15-puzzle's key is `word0 | word1 << 4`. Words that hold only derived cells are left out.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from search.compiler.intrinsics import load_word, store_word
from search.domain import Array, Rules
from search.jit import Hook, Kernel, hook

_FIBONACCI = np.uint64(0x9E3779B97F4A7C15)


class Packing(NamedTuple):
    words: int  # in a key
    pack: Hook  # (row, key)
    unpack: Hook  # (data, key, row)
    digest: Hook  # (key) -> uint64 hash, best in its high bits
    equal: Hook  # (key, key) -> bool


@cache
def packing(rules: Rules) -> Packing:
    bits, derive = rules.bits, rules.derive
    row_words = -(-rules.cells * rules.dtype.itemsize // 8)
    share = max(8 // bits, 1)  # row words in one key word
    words = -(-row_words // share)
    mask = np.uint64(2**64 - 1 if share == 1 else 0x0101010101010101 * (2**bits - 1))

    @hook
    def pack(row: Array, key: Array) -> None:
        for k in range(words):
            word = np.uint64(0)
            for i in range(min(share, row_words - k * share)):
                word |= load_word(row, k * share + i) << np.uint64(i * bits)
            key[k] = word

    @hook
    def unpack(data: Any, key: Array, row: Array) -> None:
        for i in range(row_words):
            store_word(row, i, (key[i // share] >> np.uint64(i % share * bits)) & mask)
        derive(data, row)

    @hook
    def digest(key: Array) -> Any:
        mixed = np.uint64(0)
        for k in range(words):
            mixed = (mixed ^ key[k]) * _FIBONACCI
            mixed ^= mixed >> np.uint64(32)  # a product alone never carries high bits downwards
        # One product spreads a lattice of keys, such as the cells of a map, more evenly than chance does.
        return mixed if words == 1 else mixed * _FIBONACCI

    @hook
    def equal(first: Array, second: Array) -> bool:
        difference = np.uint64(0)
        for k in range(words):
            difference |= first[k] ^ second[k]
        return difference == 0

    return Packing(words, pack, unpack, digest, equal)


@cache
def unpacker(rules: Rules) -> Kernel:
    """(data, keys, rows): unpacks each key into its row, whose padding must be zeros."""
    unpack = packing(rules).unpack

    def unpack_all(data: Any, keys: Array, rows: Array) -> None:
        for i in range(len(keys)):
            unpack(data, keys[i], rows[i])

    return Kernel(unpack_all)
