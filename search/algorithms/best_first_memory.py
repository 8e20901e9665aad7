"""The arrays of a best-first search: made small, and grown within the memory limit."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from search.algorithms.best_first_kernel import PROGRESS, Batch, Search
from search.algorithms.best_first_pairs import PAIR_FIELDS, PAIRS
from search.algorithms.evaluation import new_evaluation
from search.algorithms.run import Run
from search.domain import Rules
from search.heuristic import Heuristic
from search.structures.node_table import MOST_NODES, extended, grown, new_table, node_dtype, table_bytes
from search.structures.open_list import NO_NODE, OpenList, Queue

_MOST_CHILDREN = 2**22  # of one batch
_FIRST_NODES, _FIRST_POOL_BYTES = 2**12, 2**16 + 2**15
_FACTORS = (2, 1.5, 1.25)  # of growth: the first that the limit allows
_LEAPS = (2**15, 2**18, 2**20, 2**23)  # nodes; up to here, indexing them less often is worth the memory


def new_search(
    run: Run, heuristics: Sequence[Heuristic], open_list: OpenList, weights: tuple[float, float], parents: int
) -> Search | None:
    """Ready to start, with room for the children of `parents` nodes in a batch; None if that is too much."""
    domain, rules, estimator = run.domain, run.domain.rules, heuristics[0].estimator
    h_dtype = np.int32 if estimator is not None and estimator.integral else np.float64
    g_dtype, pairs = np.dtype(domain.cost_dtype), open_list is PAIRS
    fields = PAIR_FIELDS if pairs else (("guide", np.float64),) * (len(heuristics) > 1)
    node, child = _dtypes(rules, g_dtype, h_dtype, fields, domain.branching < 2**15)
    children = 1 if pairs else domain.branching
    room = max(min(parents * children, _MOST_CHILDREN), children, 1)
    capacity, columns = max(_FIRST_NODES, 2 << room.bit_length()), domain.branching * pairs
    if not run.affords(table_bytes(node, capacity) + 8 * capacity * columns):
        return None
    rows = np.empty((room, rules.width), rules.dtype)
    rows[0] = run.row
    length = _FIRST_POOL_BYTES // open_list.entry.itemsize
    pools = tuple(np.empty(length, open_list.entry) for _ in range(open_list.pools))
    search = Search(
        new_table(node, capacity),
        Queue(pools, np.zeros(open_list.marks, np.int64), *weights, np.zeros(1)),
        Batch(run.row.copy(), rows, np.empty(room, child), *np.empty((2, room), np.int32)),
        tuple(new_evaluation(heuristic, room) for heuristic in heuristics),
        np.empty((capacity, columns)),
        np.array([(np.inf, 0, 0, 0, 0, NO_NODE, 0, 0, 0, run.limits.trace)], PROGRESS),
    )
    return search if run.affords(_nbytes(search)) else None


def enlarged(run: Run, search: Search) -> Search | None:
    """The search with more of what it ran out of. None if that and the old copy would pass the limit."""
    table, queue, held = search.table, search.queue, _nbytes(search)
    load = int(search.progress["load"][0])
    if load > len(queue.pools[0]):
        for length in (int(load * factor) for factor in _FACTORS):
            if run.affords(held + length * sum(pool.itemsize for pool in queue.pools)):
                pools = tuple(extended(pool, queue.marks[i], length) for i, pool in enumerate(queue.pools))
                return search._replace(queue=queue._replace(pools=pools))
        return None
    leap = [capacity for capacity in _LEAPS if capacity >= 2 * len(table.nodes)][:1]
    for capacity in (*leap, *(int(len(table.nodes) * factor) for factor in _FACTORS)):
        needed = table_bytes(table.nodes.dtype, capacity) + capacity * search.action_values[0].nbytes
        if capacity <= MOST_NODES and run.affords(held + needed):
            return search._replace(
                table=grown(run.domain.rules, table, capacity, lambda: run.limit_reached(0)),
                action_values=extended(search.action_values, table.count[0], capacity),
            )
    return None


def _nbytes(search: Search) -> int:
    values = (array for evaluation in search.evaluations for array in evaluation[1:])
    arrays = (*search.table, *search.queue.pools, *search.batch, search.action_values, *values)
    return sum(array.nbytes for array in arrays)


@cache
def _dtypes(rules: Rules, g: Any, h: Any, fields: Any, few_actions: bool) -> tuple[Any, Any]:
    """Of a node (24 bytes for the 15-puzzle) and of a child in the batch."""
    path = [("g", g), ("parent", np.int32), ("action", np.int16 if few_actions else np.int32)]
    node = node_dtype(rules, [*fields, ("h", h), *path, ("closed", np.bool_)])
    return node, node_dtype(rules, [("hashed", np.uint64), *path])
