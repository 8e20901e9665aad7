"""Best-first search. A*, weighted and batched A*, Dijkstra, greedy and focal search are its settings."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from search.algorithms.best_first_kernel import (
    EVALUATE,
    FINISHED,
    FULL,
    Search,
    best_first_kernel,
    frontier_kernel,
)
from search.algorithms.best_first_memory import enlarged, new_search
from search.algorithms.run import Pace, Run, require_count
from search.domain import Array, Domain
from search.errors import InputError
from search.heuristic import Estimator, Heuristic
from search.jit import hook
from search.result import NO_LIMITS, Limits, Result, Status
from search.structures.buckets import BUCKETS
from search.structures.focal_list import FOCAL
from search.structures.open_list import HEAP, NO_NODE, OpenList

# A large A* search waits for memory, unless it expands a few nodes of the same least f together.
_TIES_TOGETHER, _LARGE = 32, 2**15


def astar(
    domain: Domain,
    heuristic: Heuristic,
    start: Array,
    *,
    weight: float = 1.0,
    batch_size: int = 1,
    limits: Limits = NO_LIMITS,
) -> Result:
    """Expand the `batch_size` nodes of least g + weight * h at a time, with ties to the greater g.

    It stops when no open node precedes the best solution. With an admissible heuristic, consistent or not,
    cost <= max(weight, 1) * optimum at every batch size (Hart, Nilsson and Raphael, 1968; Pohl, 1970).
    """
    _require_weight(weight, 0)
    whole = domain.unit_costs and heuristic.estimator is not None and heuristic.estimator.integral
    open_list = BUCKETS if whole and heuristic.admissible and weight == batch_size == 1 else HEAP
    weights = (1.0, max(float(weight), 1e-300))  # 0 times a dead end's infinity would be NaN
    return _search(Run(domain, heuristic, start, limits), [heuristic], open_list, weights, batch_size)


def dijkstra(domain: Domain, start: Array, *, limits: Limits = NO_LIMITS) -> Result:
    """Uniform-cost search: A* with h = 0."""
    return astar(domain, Heuristic("zero", domain, _ZERO, admissible=True), start, limits=limits)


def greedy(
    domain: Domain, heuristic: Heuristic, start: Array, *, batch_size: int = 1, limits: Limits = NO_LIMITS
) -> Result:
    """Expand the nodes of least h, each once, and stop at the first solution. Its cost has no bound."""
    return _search(Run(domain, heuristic, start, limits), [heuristic], HEAP, (0.0, 1.0), batch_size)


def focal(
    domain: Domain,
    heuristic: Heuristic,
    start: Array,
    *,
    bound: Heuristic,
    weight: float = 1.1,
    batch_size: int = 32,
    limits: Limits = NO_LIMITS,
) -> Result:
    """`heuristic` guides the search, and the admissible `bound` proves cost <= weight * lower_bound."""
    _require_weight(weight, 1)
    heuristic.require_domain(domain)
    if not bound.admissible:
        raise InputError(f"focal search needs an admissible heuristic as its bound, and {bound.name} is not")
    run = Run(domain, bound, start, limits)
    return _search(run, [bound, heuristic], FOCAL, (1.0, float(weight)), batch_size)


@hook
def _zero(data: Any, row: Array, memo: Array) -> int:
    return 0


_ZERO = Estimator(_zero)


def _require_weight(weight: float, least: int) -> None:
    if not least <= weight < math.inf:
        raise InputError(f"weight is a finite number from {least} up, not {weight}")


def _search(
    run: Run, heuristics: Sequence[Heuristic], open_list: OpenList, weights: tuple[float, float], size: int
) -> Result:
    require_count("batch_size", size)
    size = int(size)
    if (result := run.trivial_result()) is not None:
        return result
    domain, large_size = run.domain, _TIES_TOGETHER if open_list is BUCKETS else size
    search = new_search(run, heuristics, open_list, weights, large_size)
    if search is None:
        return run.result(Status.MEMORY_LIMIT)
    estimators = tuple(heuristic.estimator for heuristic in heuristics)
    kernel = best_first_kernel(domain.rules, estimators, open_list).specialise(domain.data, search, 1, 1, 1)
    progress, pace, generated, status = search.progress[0], Pace(run), 0, None
    while status is None:
        pause = pace.next_pause(generated)
        if generated < _LARGE:  # the change of size must not depend on the clock
            outcome = kernel(domain.data, search, size, domain.branching, min(pause, _LARGE))
        else:
            outcome = kernel(domain.data, search, large_size, domain.branching, pause)
        generated = int(progress["generated"])
        if outcome == EVALUATE:
            _evaluate(search, heuristics)
        status = Status.SOLVED if outcome == FINISHED else run.limit_reached(generated)
        if status is None and outcome == FULL:
            larger = enlarged(run, search)
            search, status = (search, Status.MEMORY_LIMIT) if larger is None else (larger, None)
    if outcome == EVALUATE:
        kernel(domain.data, search, size, domain.branching, 0)  # stores the last values, and pauses
    return _result(run, search, heuristics, status)


def _evaluate(search: Search, heuristics: Sequence[Heuristic]) -> None:
    rows = search.batch.rows[: search.progress["fresh"][0]]
    for heuristic, evaluation in zip(heuristics, search.evaluations, strict=True):
        if heuristic.estimator is None:
            evaluation.values[: len(rows)] = heuristic.of_rows(rows)


def _result(run: Run, search: Search, heuristics: Sequence[Heuristic], status: Status) -> Result:
    progress, nodes = search.progress[0], search.table.nodes[: search.table.count[0]]
    admissible, actions = heuristics[0].admissible, _path(nodes, int(progress["goal"]))
    if status == Status.SOLVED and actions is None:
        status = Status.UNSOLVABLE if admissible or np.isfinite(nodes["h"]).all() else Status.GAVE_UP
    if not len(nodes):
        bound = 0.0
    elif status == Status.SOLVED and admissible and search.queue.weight <= search.queue.g_weight:
        bound = math.inf
    else:
        bound = frontier_kernel(run.domain.rules)(run.domain.data, nodes, search.batch.parent, admissible)
    bound = max(bound, search.queue.floor.item())  # with an inconsistent h, the least open f can fall
    counters = {name: int(progress[name]) for name in ("expanded", "generated", "reopened")}
    evaluated = len(nodes) * len(heuristics)
    return run.result(status, actions, bound, stored=len(nodes), evaluated=evaluated, **counters)


def _path(nodes: Array, node: int) -> list[int] | None:
    if node == NO_NODE:
        return None
    parents, actions, path = nodes["parent"], nodes["action"], []
    while node:
        path.append(actions.item(node))
        node = parents.item(node)
    return path[::-1]
