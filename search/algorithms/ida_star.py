"""Iterative-deepening A* (Korf, 1985): optimal search in memory proportional to the depth."""

import math

from search.algorithms.depth_first.ida_steps import finite_h
from search.algorithms.depth_first.ida_threads import SearchThreads
from search.algorithms.depth_first.ida_walker import Root
from search.algorithms.depth_first.stack import FEW_SEQUENCES, MANY_SEQUENCES, first_move, require_pruning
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
    bound = h = finite_h(run.h, run.whole_costs)
    dead_end = finite_h(math.inf, run.whole_costs)
    while bound < dead_end:
        before = workers.count("generated")
        is_large = before >= _LARGE
        edges, cursor = first_move(run, sequences * (MANY_SEQUENCES if is_large else FEW_SEQUENCES))
        status = workers.iterate(Root(edges, cursor, h, bound + noise(bound)), threads if is_large else 1)
        iterations.append(Iteration(float(bound), workers.count("generated") - before))
        if status is not None:
            break
        bound = workers.cut()
    else:
        status = Status.UNSOLVABLE if heuristic.admissible or math.isinf(bound) else Status.GAVE_UP
    proved = 0.0 if not heuristic.admissible else math.inf if status == Status.SOLVED else bound
    return run.result(status, workers.solution(), proved, iterations=iterations, **workers.counters())
