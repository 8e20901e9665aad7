"""Best-first search. A* (weighted, batched, anytime), Dijkstra, greedy, focal and Q* are its settings."""

import dataclasses
import math
from functools import partial

from search.algorithms.best_first.batched import BatchedEngine
from search.algorithms.best_first.batches import BATCHES
from search.algorithms.best_first.buckets import BUCKETS
from search.algorithms.best_first.engine import best_first
from search.algorithms.best_first.focal_list import FOCAL
from search.algorithms.best_first.levels import LEVELS
from search.algorithms.best_first.open_list import HEAP, Order
from search.algorithms.best_first.pairs import PAIRS
from search.algorithms.best_first.rounds import improve
from search.algorithms.run import Run, require_count
from search.domain import Array, Domain
from search.errors import InputError
from search.heuristic import ZERO, Heuristic
from search.result import NO_LIMITS, Limits, Result


def astar(
    domain: Domain,
    heuristic: Heuristic,
    start: Array,
    *,
    weight: float = 1.0,
    batch_size: int = 1,
    limits: Limits = NO_LIMITS,
) -> Result:
    """Expand the `batch_size` nodes of least g + weight * h at a time, with ties to the deeper node.

    It stops when no open node precedes the best solution. With an admissible heuristic, consistent or not,
    cost <= max(weight, 1) * optimum at every batch size (Hart, Nilsson and Raphael, 1968; Pohl, 1970).
    """
    _require_weight(weight, 0)
    open_list = HEAP
    if heuristic.estimator is not None and heuristic.admissible and weight == batch_size == 1:
        open_list = BUCKETS if domain.unit_costs and heuristic.estimator.integral else LEVELS
    run = Run(domain, heuristic, start, limits)
    return best_first(run, [heuristic], open_list, _order(weight), batch_size)


def bwas(
    domain: Domain,
    heuristic: Heuristic,
    start: Array,
    *,
    weight: float = 10.0,
    batch_size: int = 4096,
    taper: float = 0.0,
    margin: float | None = None,
    threads: int = 1,
    limits: Limits = NO_LIMITS,
) -> Result:
    """Batched weighted A* (Agostinelli et al., 2019): `astar` with its bound, made for large batches.

    A heuristic errs less near the goal, so a batch has batch_size x (the least h of the latest children /
    the start's h) ** taper nodes. With a `margin`, their priorities are within weight x margin of the least.
    `threads` share the evaluation, and change neither the moves nor the counts.
    With an inadmissible heuristic, a search that fills its memory forgets its worst open nodes and goes on.
    """
    _require_weight(weight, 0)
    require_count("threads", threads)
    for name, value in ("taper", taper), ("margin", margin or 0):
        if not 0 <= value < math.inf:
            raise InputError(f"{name} is at least 0, not {value}")
    order = _order(weight)._replace(
        taper=float(taper), span=math.inf if margin is None else float(weight * margin)
    )
    run, drive = Run(domain, heuristic, start, limits), partial(BatchedEngine.finish, threads=int(threads))
    return best_first(run, [heuristic], BATCHES, order, batch_size, drive, BatchedEngine)


def dijkstra(domain: Domain, start: Array, *, limits: Limits = NO_LIMITS) -> Result:
    """Uniform-cost search: A* with h = 0."""
    return astar(domain, Heuristic("zero", domain, ZERO, admissible=True), start, limits=limits)


def greedy(
    domain: Domain, heuristic: Heuristic, start: Array, *, batch_size: int = 1, limits: Limits = NO_LIMITS
) -> Result:
    """Expand the nodes of least h, each once, and stop at the first solution. Its cost has no bound."""
    return best_first(Run(domain, heuristic, start, limits), [heuristic], HEAP, Order(0.0, 1.0), batch_size)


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
    return best_first(run, [bound, heuristic], FOCAL, _order(weight), batch_size)


def anytime(
    domain: Domain,
    heuristic: Heuristic,
    start: Array,
    *,
    weight: float = 3.0,
    decay: float = 0.5,
    batch_size: int = 1,
    limits: Limits = NO_LIMITS,
) -> Result:
    """Weighted A* that goes on, with the same nodes, at ever lower weights (Likhachev et al., 2003).

    Each round keeps the share `decay` of the weight's excess over 1, and the last is A*: so with an
    admissible heuristic, consistent or not, it ends with a proof. See `Result.improvements`.
    """
    _require_weight(weight, 1)
    if not 0 <= decay < 1:
        raise InputError(f"decay is at least 0 and below 1, not {decay}")
    run = Run(domain, heuristic, start, limits)
    return best_first(run, [heuristic], HEAP, _order(weight), batch_size, partial(improve, decay=decay))


def qstar(
    domain: Domain,
    heuristic: Heuristic,
    start: Array,
    *,
    weight: float = 1.0,
    batch_size: int = 1,
    limits: Limits = NO_LIMITS,
) -> Result:
    """Take the `batch_size` (node, action) pairs of least g + cost + weight * the child's estimate.

    The estimates are the node's `action_values`, so a child is made only when its pair is taken. If they are
    admissible, cost <= max(weight, 1) * optimum (Agostinelli et al., "A* search without expansions").
    """
    _require_weight(weight, 0)
    if heuristic.action_values is None:
        raise InputError(
            f"qstar needs a value for each action, and heuristic {heuristic.name} has none. Train a network "
            "with `hstar train model.actions=true out=DIR`, then use heuristic.model=DIR/model"
        )
    run, of_actions = Run(domain, heuristic, start, limits), dataclasses.replace(heuristic, estimator=None)
    return best_first(run, [of_actions], PAIRS, _order(weight), batch_size)


def _order(weight: float) -> Order:
    return Order(1.0, max(float(weight), 1e-300))  # 0 times a dead end's infinity would be NaN


def _require_weight(weight: float, least: int) -> None:
    if not least <= weight <= 1e15:  # a product that overflowed would pass for a dead end
        raise InputError(f"weight is a number from {least} to 1e15, not {weight}")
