"""Depth-first branch and bound: best child first, pruning whatever cannot beat the best solution so far.

Where paths can circle, the first dive may wander for ever so long, and its solution prunes nothing. There
the search goes in *passes*, each under a ceiling on f of twice the least f that the one before it cut. The
pass that finds a solution is the last. A domain with no cycles, such as a tour, takes one pass, unbounded.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from search.algorithms.depth_first.ida_kernel import walk_kernel
from search.algorithms.depth_first.ida_steps import Estimates, Moves, Walk
from search.algorithms.depth_first.ordered_steps import OrderedSteps
from search.algorithms.depth_first.ordered_walker import OrderedWalker
from search.algorithms.depth_first.stack import require_pruning
from search.algorithms.run import Run
from search.domain import Array, Domain, Rules
from search.heuristic import Heuristic
from search.jit import Kernel, hook
from search.result import NO_LIMITS, Limits, Result, Status
from search.rounding import noise
from search.structures.automaton import END


def dfbnb(
    domain: Domain,
    heuristic: Heuristic,
    start: Array,
    *,
    prune: str | None = None,
    limits: Limits = NO_LIMITS,
) -> Result:
    """Optimal with an admissible heuristic, consistent or not. `prune` is as for IDA*.

    Each better solution is in `Result.improvements`, and a search that a limit ends returns the best.
    """
    require_pruning(domain, prune)
    run = Run(domain, heuristic, start, limits)
    return run.trivial_result() or _branch(run, heuristic, prune)


def _branch(run: Run, heuristic: Heuristic, prune: str | None) -> Result:
    walker = OrderedWalker(run, heuristic, prune, _kernel, _promising)
    progress, least, cost, actions = walker.progress, walker.h, math.inf, None
    progress["best"] = walker.infinity
    ceiling = math.inf if run.domain.rules.inverse is None else 2 * least
    while least < min(progress["best"], walker.dead_end):
        walker.begin(least, min(ceiling, walker.alive))
        progress["split"] = math.isinf(ceiling)
        while (status := walker.proceed()) == Status.SOLVED:
            cost, actions = walker.g(), walker.path()
            progress["best"] = cost if run.whole_costs else cost - noise(cost)
            progress["expanded"] -= 1  # the walk leaves a goal by expanding it, though it makes no child
            run.improved(cost, heuristic.admissible * min(walker.least_open(), walker.cut(), cost))
        if status is not None:
            progress["expanded"] += walker.g() == cost  # it has not left the goal
            return walker.result(status, actions, min(walker.least_open(), walker.cut()))
        least = max(least, walker.cut())
        ceiling = 2 * least
    if actions is None:
        return walker.result(walker.failure(least), None, 0.0)
    if heuristic.admissible and run.improvements[-1].lower_bound < cost:
        run.improved(cost, cost)
    return walker.result(Status.SOLVED, actions, math.inf)


@cache
def _promising(moves: Moves) -> Moves:
    """Without the moves whose g alone rules them out, so that the heuristic is not asked about those."""
    any_next = moves.next

    @hook
    def next_move(data: Any, walk: Walk, depth: int, cursor: int) -> Any:
        while True:
            action, step, cursor, first = any_next(data, walk, depth, cursor)
            if action == END or walk.frames[np.uintp(depth)].g + step < walk.progress[0].best:
                return action, step, cursor, first

    return moves._replace(next=next_move)


@cache
def _kernel(
    rules: Rules, moves: Moves, estimates: Estimates, steps: OrderedSteps, needs_python: bool
) -> Kernel:
    is_goal, is_cycle, (expand, rank, enter) = rules.is_goal, moves.is_cycle, steps

    @hook
    def improves(data: Any, walk: Walk, g: Any) -> bool:
        return g < walk.progress[0].best and is_goal(data, walk.row)

    @hook
    def advance(data: Any, walk: Walk, node: Any, limits: Any, generated: int, cut: Any) -> Any:
        depth, (ceiling, ends_at_cycle), best = node[0], limits, walk.progress[0].best
        ranks, size = expand(data, walk, node, 0)
        while depth >= 0:
            f = max(ranks[1], walk.frames[np.uintp(depth)].f)
            if f < best and f <= ceiling:
                child = enter(data, walk, depth, ranks[0])
                if not is_cycle(walk, depth):
                    walk.frames[np.uintp(depth + 1)].f = f
                    return child, generated + size, cut
                if ends_at_cycle:  # the pass is given up, and proves nothing
                    depth, cut = -1, 0
            else:
                depth, cut = depth - 1, min(cut, f)
            ranks = rank(walk, max(depth, 0))
        return (depth, node[1], node[2], node[3], node[4]), generated + size, cut

    return walk_kernel(improves, advance, estimates, needs_python)
