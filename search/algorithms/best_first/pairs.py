"""What makes best-first search Q*: its open list gives (node, action) pairs, and each makes one child.

The pairs of a node leave in a fixed order, by (cost + weight * the child's estimate, action). So only the
first that is left needs an entry in the heap, and taking it queues the next. Of the pairs that are left, a
node keeps the first in `next` and its `guide`, and the least cost + estimate in `h`. With none, it is closed.
"""

from functools import cache
from typing import Any

import numpy as np

from search.algorithms.best_first.kernel import Search, Steps, stage_hook
from search.algorithms.best_first.open_list import HEAP, NO_NODE, Queue, least_open, pop_from, push_to
from search.algorithms.evaluation import checked
from search.domain import NO_ACTION, Array, Rules
from search.expansion import copy_hook, undoing_hook
from search.jit import hook
from search.rounding import cheaper, rounded
from search.structures.packing import packing

PAIR_FIELDS = (("guide", np.float64), ("next", np.int32))


@hook
def _push(queue: Queue, nodes: Array, node: int) -> None:
    record = nodes[np.uintp(node)]
    if not record.closed:
        push_to(queue, 0, rounded(record.g + record.guide), record.g, node)


@hook
def _take(queue: Queue, nodes: Array, incumbent: float, taken: int) -> int:
    """An entry that was made before its node's g fell is not that of the node's next pair."""
    while cheaper(least_open(queue, 0, nodes), incumbent):
        priority = queue.pools[0][0].priority
        node = pop_from(queue, 0)
        if priority == rounded(nodes[np.uintp(node)].g + nodes[np.uintp(node)].guide):
            return node
    return NO_NODE


PAIRS = HEAP._replace(push=_push, take=_take)


@cache
def single_actions(rules: Rules) -> Steps:
    action_count, cost, apply, unpack = rules.action_count, rules.cost, rules.apply, packing(rules).unpack
    copy, undoing, stage = copy_hook(rules), undoing_hook(rules), stage_hook(rules)

    @hook
    def choose_next(data: Any, search: Search, node: int, last_guide: float, last: int) -> None:
        """Among the pairs that follow (last_guide, last). `batch.parent` is the node's row."""
        record, row = search.table.nodes[np.uintp(node)], search.batch.parent
        back, chosen, least_guide, least_h = undoing(record.action), NO_ACTION, np.inf, np.inf
        for action in range(action_count(data, row)):
            step = cost(data, row, action)
            if step >= 0 and action != back:
                estimate = checked(search.action_values[np.uintp(node), action] - step)
                guide = step + search.queue.weight * estimate
                if guide > last_guide or (guide == last_guide and action > last):
                    least_h = min(least_h, step + estimate)
                    if guide < least_guide or chosen == NO_ACTION:
                        chosen, least_guide = action, guide
        record.next, record.guide, record.closed = chosen, least_guide, chosen == NO_ACTION
        record.h = 0 if record.closed else least_h

    @hook
    def prepare(data: Any, search: Search, node: int) -> None:
        unpack(data, search.table.nodes[np.uintp(node)].key, search.batch.parent)
        choose_next(data, search, node, -1.0, NO_ACTION)

    @hook
    def expand(data: Any, search: Search, node: int, count: int) -> int:
        record, row = search.table.nodes[np.uintp(node)], search.batch.parent
        action, child = int(np.int64(record.next)), search.batch.rows[np.uintp(count)]
        unpack(data, record.key, row)
        copy(row, child)
        apply(data, child, action)
        choose_next(data, search, node, record.guide, action)
        _push(search.queue, search.table.nodes, node)
        return stage(search, count, record.g + cost(data, row, action), node, action)

    return Steps(prepare, expand)
