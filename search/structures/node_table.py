"""An arena of nodes, each state stored once and known by its number, with a hash index over it.

The index is open addressing with linear probing, at most half full. A slot is 32 bits: the node's number
plus one in as many bits as the index needs, and more of the hash in the rest, so that a probe seldom reads
a node that does not match. Equality is always decided on the whole key. Numpy asks the system for huge
pages for arrays of 4 MiB and more.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from search.compiler.intrinsics import prefetch
from search.domain import Array, Rules
from search.jit import Hook, Kernel, hook
from search.structures.packing import packing

MOST_NODES = 2**30
_INDEXED_AT_ONCE = 2**19  # Ctrl-C and limits are heard between these
_REGION_BITS = 8


class NodeTable(NamedTuple):
    nodes: Array  # (capacity,) records: `key`, and the fields that the search asked for
    slots: Array  # (a power of two, at least twice the capacity,) uint32; 0 is empty
    count: Array  # type: ignore[assignment]  # (1,) int64


class TableHooks(NamedTuple):
    touch: Hook  # (table, hash): prefetches the slot
    find: Hook  # (table, key, hash) -> the node's number, or a negative number for `add`
    add: Hook  # (table, key, hash, what `find` just returned) -> the new node's number


def node_dtype(rules: Rules, fields: Sequence[tuple[str, Any]] = ()) -> np.dtype[Any]:
    return np.dtype([("key", np.uint64, (packing(rules).words,)), *fields], align=True)


def table_bytes(dtype: np.dtype[Any], capacity: int) -> int:
    return capacity * dtype.itemsize + 4 * _slot_count(capacity)


def new_table(dtype: np.dtype[Any], capacity: int) -> NodeTable:
    return NodeTable(np.empty(capacity, dtype), _empty_slots(capacity), np.zeros(1, np.int64))


def grown(rules: Rules, table: NodeTable, capacity: int, stop: Callable[[], Any] = bool) -> NodeTable:
    """A larger table with the same nodes under the same numbers; `table` itself if `stop()` comes true."""
    count = int(table.count[0])
    larger = NodeTable(extended(table.nodes, count, capacity), _empty_slots(capacity), table.count)
    return larger if _index(rules, larger, stop) else table


def reindex(rules: Rules, table: NodeTable) -> None:
    """After its nodes have moved."""
    table.slots.fill(0)
    _index(rules, table, bool)


def _index(rules: Rules, table: NodeTable, stop: Callable[[], Any]) -> bool:
    """Enters all its nodes in its empty slots, unless `stop()` comes true."""
    count = table.count.item()
    entries = np.empty(min(count, _INDEXED_AT_ONCE), np.uint64)
    for first in range(0, count, _INDEXED_AT_ONCE):
        if stop():
            return False
        _indexer(rules)(table, first, entries[: count - first], np.zeros(2**_REGION_BITS + 1, np.uint32))
    return True


def extended(array: Array, used: int, capacity: int) -> Array:
    """A longer array that starts with the first `used` items. The rest takes no memory until written."""
    longer = np.empty((capacity, *array.shape[1:]), array.dtype)
    longer[:used].view(np.uint8)[:] = array[:used].view(np.uint8)  # records would be copied field by field
    return longer


def _slot_count(capacity: int) -> int:
    return 2 << (capacity - 1).bit_length()


def _empty_slots(capacity: int) -> Array:
    # Not np.zeros: some Linux versions split a huge page that is read before it is first written.
    return np.full(_slot_count(capacity), 0, np.uint32)


@hook
def _home(table: NodeTable, hashed: Any) -> Any:
    return ((hashed >> np.uint64(32)) * np.uint64(len(table.slots))) >> np.uint64(32)


@hook
def _tag(table: NodeTable, hashed: Any) -> Any:
    return np.uint32(hashed & ~np.uint64(len(table.slots) - 1))


@cache
def table_hooks(rules: Rules) -> TableHooks:
    words, equal = packing(rules).words, packing(rules).equal

    @hook
    def touch(table: NodeTable, hashed: Any) -> None:
        prefetch(table.slots, _home(table, hashed))

    @hook
    def find(table: NodeTable, key: Array, hashed: Any) -> int:
        mask, tag, slot = np.uint64(len(table.slots) - 1), _tag(table, hashed), _home(table, hashed)
        while table.slots[slot]:
            node = np.uint64(table.slots[slot] ^ tag) - np.uint64(1)
            if node < mask and equal(table.nodes[node].key, key):
                return int(np.int64(node))
            slot = (slot + np.uint64(1)) & mask
        return ~int(np.int64(slot))

    @hook
    def add(table: NodeTable, key: Array, hashed: Any, missing: int) -> int:
        node = table.count[0]
        table.count[0] = node + 1
        table.slots[np.uintp(~missing)] = _tag(table, hashed) | np.uint32(node + 1)
        for k in range(words):
            table.nodes[np.uintp(node)].key[k] = key[k]
        return node

    return TableHooks(touch, find, add)


@cache
def _indexer(rules: Rules) -> Kernel:
    digest = packing(rules).digest

    def index(table: NodeTable, first: int, entries: Array, starts: Array) -> None:
        """A node for each of the `entries`, region by region: at random, most would miss the TLB."""
        mask, count, region = np.uint64(len(table.slots) - 1), len(entries), np.uint64(64 - _REGION_BITS)
        for node in range(first, first + count):
            starts[(digest(table.nodes[np.uintp(node)].key) >> region) + np.uint64(1)] += 1
        for i in range(1, len(starts)):
            starts[i] += starts[i - 1]
        for node in range(first, first + count):
            hashed = digest(table.nodes[np.uintp(node)].key)
            content = np.uint64(_tag(table, hashed) | np.uint32(node + 1))
            entries[starts[hashed >> region]] = (_home(table, hashed) << np.uint64(32)) | content
            starts[hashed >> region] += 1
        for i in range(count):
            prefetch(table.slots, entries[np.uintp(min(i + 32, count - 1))] >> np.uint64(32))
            slot = entries[np.uintp(i)] >> np.uint64(32)
            while table.slots[slot]:
                slot = (slot + np.uint64(1)) & mask
            table.slots[slot] = np.uint32(entries[np.uintp(i)])

    return Kernel(index)
