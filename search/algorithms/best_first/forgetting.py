"""Makes room in a batched search that has filled its memory, by dropping its worst open nodes.

What remains is what a beam would hold: the nodes that were expanded, and the best of the others. If
that is still too much, only the expanded nodes on the paths to those stay.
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


def forget(rules: Rules, search: Search, batch_size: int, dead_branches: bool = False) -> int:
    """In place, with the table's index as scratch. Returns how many nodes it dropped."""
    table, before = search.table, search.table.count.item()
    best = max(int(search.queue.marks[0] * _KEPT_SHARE), batch_size)
    words = table.nodes.view(np.uint32).reshape(len(table.nodes), -1)
    _COMPACT(table, words, search.queue, search.progress, best, dead_branches)
    reindex(rules, table)
    return before - table.count.item()


@hook
def _keep_path(nodes: Array, node: int, kept: Array) -> None:
    while not kept[node]:
        kept[node], node = 1, int(np.int64(nodes[node].parent))


def _compact(
    table: NodeTable, words: Array, queue: Queue, progress: Array, best: int, dead_branches: bool
) -> None:
    """`words` are the nodes, as rows to copy."""
    nodes, numbers, goal, count = table.nodes, table.slots, progress[0].goal, 0
    numbers[:] = 0
    numbers[0] = 1
    _keep_path(nodes, max(goal, 0), numbers)
    for node in range(0 if dead_branches else table.count[0]):
        if nodes[node].closed:
            _keep_path(nodes, node, numbers)
    heap_all(queue)
    for _ in range(best):
        if least_open(queue, 0, nodes) < np.inf:
            _keep_path(nodes, int(np.int64(pop_from(queue, 0))), numbers)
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
