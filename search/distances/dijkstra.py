"""Distances to the goal of the states near it, held in a hash table: for any costs, and without a ranking.

Where all moves cost one, nodes are found in the order of their distance, and the node table is the queue.
"""

from functools import cache
from typing import Any

import numpy as np

from search.domain import Array, Domain, Rules
from search.errors import InputError
from search.expansion import copy_hook, to_rows
from search.jit import Kernel, hook
from search.structures.heap import ENTRY, heap_pop, heap_push
from search.structures.node_table import (
    MOST_NODES,
    extended,
    grown,
    new_table,
    node_dtype,
    table_bytes,
    table_hooks,
)
from search.structures.packing import packing, unpacker
from search.support.machine import MEGABYTE, free_megabytes
from search.support.progress import Progress, silent

_EXPANDED_AT_ONCE = 2**18  # Ctrl-C is heard between these
_FIELDS: list[tuple[str, Any]] = [("distance", np.float64)]
_STATE = np.dtype([("expanded", np.int64), ("queued", np.int64), ("distance", np.float64)])


def backward_distances(
    domain: Domain, depth: float = np.inf, progress: Progress = silent, most: float = np.inf
) -> Array:
    """A record for each state within `depth` of a goal: its packed `key` and its `distance`.

    It may end, with distances unsettled, once it has more than `most`.
    """
    backward, rules, weighted = domain.backward(), domain.rules, not domain.unit_costs
    kernel, room = _dijkstra_kernel(backward.rules, weighted), backward.branching + 1
    goals, key = to_rows(domain, domain.goals), np.zeros(packing(rules).words, np.uint64)
    table = new_table(node_dtype(rules, _FIELDS), size := 1023 + room + len(goals))
    heap, state = np.empty(size, ENTRY), np.zeros(1, _STATE)
    rows = np.concatenate([goals, goals[:1]])  # at least two, which the kernel goes on to work in
    while not kernel(backward.data, table, heap, state, float(depth), room, rows, key):
        count, (_, queued, distance) = int(table.count[0]), state[0].item()
        if count > most:
            break
        progress(f"distance {distance:g}: {count:,} states")
        if queued + room > len(heap):
            heap = extended(heap, queued, 2 * len(heap))
        if count + room > len(table.nodes):
            capacity = 2 << (len(table.nodes) - 1).bit_length()
            if (
                capacity > MOST_NODES
                or table_bytes(table.nodes.dtype, capacity) > free_megabytes() * MEGABYTE
            ):
                raise InputError(
                    f"memory is full with {count:,} states of {domain.name}; a depth of {distance:g} fits"
                )
            table = grown(rules, table, capacity)
    return table.nodes[: table.count[0]]


def node_bytes(domain: Domain) -> int:
    """About what `backward_distances` needs for a state."""
    return table_bytes(node_dtype(domain.rules, _FIELDS), 1024) // 1024


def states_of(domain: Domain, nodes: Array) -> Array:
    """(count, cells) for the records that `backward_distances` returned."""
    rows = np.zeros((len(nodes), domain.rules.width), domain.rules.dtype)
    unpacker(domain.rules)(domain.data, nodes["key"], rows)
    return rows[:, : domain.rules.cells]


@cache
def _dijkstra_kernel(rules: Rules, weighted: bool) -> Kernel:
    action_count, cost, apply, copy = rules.action_count, rules.cost, rules.apply, copy_hook(rules)
    (_, pack, unpack, digest, _), (_, find, add) = packing(rules), table_hooks(rules)

    @hook
    def reach(table: Any, heap: Array, state: Any, row: Array, key: Array, distance: float) -> None:
        pack(row, key)
        node = find(table, key, digest(key))
        if node < 0:
            node = add(table, key, digest(key), node)
        elif table.nodes[node].distance <= distance:
            return
        table.nodes[node].distance = distance
        if weighted:
            heap_push(heap, state.queued, distance, 0, node)
            state.queued += 1

    @hook
    def take(table: Any, heap: Array, state: Any) -> int:
        """The nearest node that is not expanded yet, or -1."""
        if not weighted:
            return state.expanded if state.expanded < table.count[0] else -1
        while state.queued:
            node, distance = heap[0].node, heap[0].priority
            heap_pop(heap, state.queued)
            state.queued -= 1
            if distance == table.nodes[node].distance:
                return node
        return -1

    def run(
        data: Any, table: Any, heap: Array, states: Array, depth: float, room: int, rows: Array, key: Array
    ) -> bool:
        state, row, child = states[0], rows[0], rows[1]
        if table.count[0] == 0:
            for goal in range(len(rows)):
                reach(table, heap, state, rows[goal], key, 0.0)
        for _ in range(_EXPANDED_AT_ONCE):
            if table.count[0] + room > len(table.nodes) or state.queued + room > len(heap):
                break
            node = take(table, heap, state)
            if node < 0:
                return True
            state.expanded += 1
            state.distance = table.nodes[node].distance
            unpack(data, table.nodes[node].key, row)
            for action in range(action_count(data, row)):
                step = cost(data, row, action)
                if step >= 0 and state.distance + step <= depth:
                    copy(row, child)
                    apply(data, child, action)
                    reach(table, heap, state, child, key, state.distance + step)
        return False

    return Kernel(run)
