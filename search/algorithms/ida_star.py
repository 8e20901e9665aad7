"""Iterative-deepening A* (Korf, 1985): optimal search in memory proportional to the depth."""

import math

from search.algorithms.depth_first.ida_threads import SearchThreads
from search.algorithms.depth_first.ida_walker import Root
from search.algorithms.depth_first.stack import (
    FEW_SEQUENCES,
    MANY_SEQUENCES,
    first_move,
    require_pruning,
    start_h,
)
from search.algorithms.run import Run, require_count
from search.domain import Array, Domain
from search.heuristic import Heuristic
from search.result import NO_LIMITS, Iteration, Limits, Result, Status
from search.rounding import noise

# A search earns the larger automaton, and its threads, by the nodes that it has generated.
_LARGE = 2**16


def ida_star(
    domain: Domain,
    heuristic: Heuristic,
    start: Array,
    *,
    prune: str | None = None,
    threads: int = 1,
    limits: Limits = NO_LIMITS,
) -> Result:
    """Optimal with an admissible heuristic, consistent or not. The moves are the same for any `threads`.

    `prune="parent"` skips only the move back. `"sequences"`, the default for domains that have `contexts`,
    inverses and unit costs, also skips move sequences that others duplicate.
    """
    require_count("threads", threads)
    require_pruning(domain, prune)
    run = Run(domain, heuristic, start, limits)
    # A Python function holds the GIL, and may not be safe in threads.
    threads = 1 if heuristic.estimator is None else threads
    return run.trivial_result() or _deepen(run, heuristic, prune != "parent", threads)


def _deepen(run: Run, heuristic: Heuristic, sequences: bool, threads: int) -> Result:
    workers, iterations = SearchThreads(run, heuristic), []
    bound = h = start_h(run.h, run.whole_costs)
    dead_end, before, is_large = start_h(math.inf, run.whole_costs), 0, None
    while bound < dead_end:
        if is_large != (before >= _LARGE):
            is_large = before >= _LARGE
            edges, cursor = first_move(run, sequences * (MANY_SEQUENCES if is_large else FEW_SEQUENCES))
        root = Root(edges, cursor, h, bound if run.whole_costs else bound + noise(bound))
        status = workers.iterate(root, threads if is_large else 1)
        iterations.append(Iteration(bound, (generated := workers.count("generated")) - before))
        if status is not None:
            break
        bound, before = workers.cut(), generated
    else:
        status = Status.UNSOLVABLE if heuristic.admissible or math.isinf(bound) else Status.GAVE_UP
    return run.result(
        status,
        workers.solution(),
        bound if heuristic.admissible else 0.0,
        frontier=math.inf if heuristic.admissible and status == Status.SOLVED else 0.0,
        iterations=iterations,
        **workers.counters(),
    )
