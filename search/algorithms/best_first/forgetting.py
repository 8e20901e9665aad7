"""Makes room in a batched search that has filled its memory, by dropping its worst open nodes.

What remains is what a beam would hold: the nodes that were expanded, and the best of the others.
"""

import numpy as np

from search.algorithms.best_first.batches import BATCHES, heap_all
from search.algorithms.best_first.kernel import Search
from search.algorithms.best_first.open_list import NO_NODE, Queue, least_open, pop_from
from search.domain import Array, Rules
from search.jit import Kernel, hook
from search.structures.node_table import NodeTable, reindex

_KEPT_SHARE = 1 / 8  # of the open list, and at least a batch
_push = BATCHES.push


def forget(rules: Rules, search: Search, batch_size: int) -> int:
    """In place, with the table's index as scratch. Returns how many nodes it dropped."""
    table, before = search.table, search.table.count.item()
    best = max(int(search.queue.marks[0] * _KEPT_SHARE), batch_size)
    _COMPACT(
        table, table.nodes.view(np.uint32).reshape(len(table.nodes), -1), search.queue, search.progress, best
    )
    reindex(rules, table)
    return before - table.count.item()


@hook
def _mark(nodes: Array, count: int, queue: Queue, best: int, kept: Array) -> None:
    kept[:] = 0
    kept[0] = 1
    for node in range(1, count):
        kept[node] |= nodes[node].closed
        kept[nodes[node].parent] = 1  # it may have been reopened
    heap_all(queue)
    for _ in range(best):
        if least_open(queue, 0, nodes) < np.inf:
            kept[pop_from(queue, 0)] = 1


def _compact(table: NodeTable, words: Array, queue: Queue, progress: Array, best: int) -> None:
    """`words` are the nodes, as rows to copy."""
    nodes, numbers, goal, count = table.nodes, table.slots, progress[0].goal, 0
    _mark(nodes, table.count[0], queue, best, numbers)
    if goal != NO_NODE:
        numbers[goal] = 1
    for node in range(table.count[0]):
        if numbers[node]:
            for k in range(words.shape[1]):
                words[count, k] = words[node, k]
            numbers[node] = count
            count += 1
    table.count[0], progress[0].goal = count, NO_NODE if goal == NO_NODE else np.int64(numbers[goal])
    queue.marks[:] = 0
    for node in range(1, count):
        nodes[node].parent = numbers[nodes[node].parent]
    for node in range(count):
        if not nodes[node].closed:
            _push(queue, nodes, node)
    heap_all(queue)


_COMPACT = Kernel(_compact)
