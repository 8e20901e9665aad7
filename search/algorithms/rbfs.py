"""Recursive best-first search (Korf, 1993): best-first order in memory proportional to the depth.

A node is searched while its best option is within its bound, the least f elsewhere. It is then forgotten,
and that option's f is backed up as its own. A backed-up f is above the bound that the node was entered
under, and is never computed, only copied: so rounding cannot make the search go round in circles.
"""

from functools import cache
from typing import Any

import numpy as np

from search.algorithms.depth_first.ida_kernel import arrival_hook, walk_kernel
from search.algorithms.depth_first.ida_steps import Estimates, Moves, Walk
from search.algorithms.depth_first.ordered_steps import OrderedSteps
from search.algorithms.depth_first.ordered_walker import OrderedWalker
from search.algorithms.depth_first.stack import require_pruning
from search.algorithms.run import Run
from search.domain import Array, Domain, Rules
from search.heuristic import Heuristic
from search.jit import Kernel, hook
from search.result import NO_LIMITS, Limits, Result, Status


def rbfs(
    domain: Domain,
    heuristic: Heuristic,
    start: Array,
    *,
    prune: str | None = None,
    limits: Limits = NO_LIMITS,
) -> Result:
    """Optimal with an admissible heuristic, consistent or not. `prune` is as for IDA*."""
    require_pruning(domain, prune)
    run = Run(domain, heuristic, start, limits)
    if result := run.trivial_result():
        return result
    walker = OrderedWalker(run, heuristic, prune, _kernel)
    if walker.h >= walker.dead_end:
        return walker.result(walker.failure(walker.h), None, 0.0)
    walker.begin(walker.h, walker.alive)
    status = walker.proceed()
    if status is None:
        return walker.result(walker.failure(walker.cut()), None, 0.0)
    if status == Status.SOLVED:
        return walker.result(status, walker.path(), np.inf)
    return walker.result(status, None, walker.least_open())


@cache
def _kernel(
    rules: Rules, moves: Moves, estimates: Estimates, steps: OrderedSteps, needs_python: bool
) -> Kernel:
    is_cycle, (expand, rank, enter) = moves.is_cycle, steps

    @hook
    def advance(data: Any, walk: Walk, node: Any, limits: Any, generated: int, cut: Any) -> Any:
        depth, frame = node[0], walk.frames[np.uintp(node[0])]
        # An f above g + h was backed up, so it holds for every child.
        (place, least, second), size = expand(data, walk, node, frame.f if frame.f > node[2] + node[3] else 0)
        while True:
            if least > frame.bound:
                while least > frame.bound:
                    if depth == 0:
                        return (-1, node[1], node[2], node[3], node[4]), generated + size, least
                    depth, frame = depth - 1, walk.frames[np.uintp(depth - 1)]
                    walk.options[np.uintp(depth), np.uintp(frame.place)].f = least
                    least = min(least, frame.second)
                place, least, second = rank(walk, depth)
            child = enter(data, walk, depth, place)
            if not is_cycle(walk, depth):
                frame.second, walk.frames[np.uintp(depth + 1)].bound = second, min(frame.bound, second)
                return child, generated + size, cut
            place, least, second = rank(walk, depth)

    return walk_kernel(arrival_hook(rules), advance, estimates, needs_python)
