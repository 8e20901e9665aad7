"""The rounds of anytime search. Each is weighted A* on the nodes that the one before it left open.

A round ends when no open node has g + weight * h below the best solution's cost, so a node whose g + h is not
below it is never expanded again, and is left out when the heap is made for the next weight.
"""

import math

from search.algorithms.best_first.engine import Engine
from search.algorithms.best_first.open_list import HEAP, Queue
from search.domain import Array
from search.jit import Kernel
from search.result import Result, Status
from search.rounding import cheaper

_LEAST_EXCESS = 0.01  # of a weight over 1; below it, A* ends the search
_push = HEAP.push


def improve(engine: Engine, decay: float) -> Result:
    run, progress = engine.run, engine.progress
    actions, cost, bound = None, math.inf, 0.0
    progress["reported"] = cost
    while True:
        status = engine.advance()
        before = cost, bound
        if (path := engine.path()) is not None and cheaper(found := run.cost(path), cost):
            actions, cost = path, found
        progress["incumbent"] = progress["reported"] = cost
        bound = max(bound, run.tightened(min(engine.lower_bound(status), cost)))
        if actions is not None and (cost, bound) != before:
            run.improved(cost, bound)
        if actions is not None and not cheaper(bound, cost):
            return engine.result(Status.SOLVED, actions, cost)
        weight = engine.search.queue.weight
        if status == Status.SOLVED and weight > 1:
            proved = cost / bound if 0 < bound < math.inf else weight  # a greater weight has nothing to add
            excess = decay * (min(weight, proved) - 1) if actions else 0.0
            _reorder(engine, 1.0 + (excess if excess >= _LEAST_EXCESS else 0.0))
            status = None
        if status := status or run.limit_reached(int(progress["generated"])):
            return engine.result(status, actions, bound)


def _reorder(engine: Engine, weight: float) -> None:
    queue = engine.search.queue._replace(weight=weight)
    engine.search = engine.search._replace(queue=queue)
    _REQUEUE(queue, engine.nodes, float(engine.progress["incumbent"]))


def _requeue(queue: Queue, nodes: Array, incumbent: float) -> None:
    """Each of these nodes had an entry, so the heap does not grow."""
    queue.marks[0] = 0
    for node in range(len(nodes)):
        if (nodes[node].g + nodes[node].h < incumbent) & (not nodes[node].closed):
            _push(queue, nodes, node)


_REQUEUE = Kernel(_requeue)
