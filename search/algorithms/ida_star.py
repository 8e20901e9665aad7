"""Iterative-deepening A* (Korf, 1985): optimal search in memory proportional to the depth."""

import math

from search.algorithms.depth_first.guide import Guide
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
from search.rounding import cheaper, noise

# A search earns the larger automaton, and its threads, by the nodes that it has generated.
_LARGE = 2**16


def ida_star(
    domain: Domain,
    heuristic: Heuristic,
    start: Array,
    *,
    prune: str | None = None,
    guide: Heuristic | None = None,
    threads: int = 1,
    limits: Limits = NO_LIMITS,
) -> Result:
    """Optimal with an admissible heuristic, consistent or not. The moves are the same for any `threads`.

    `prune="parent"` skips only the move back. `"sequences"`, the default for domains that have `contexts`,
    inverses and unit costs, also skips move sequences that others duplicate.

    A `guide`, admissible or not, finds a solution first, so that only the bounds below its cost are searched.
    Its nodes count.
    """
    require_count("threads", threads)
    require_pruning(domain, prune)
    if guide is not None:
        guide.require_domain(domain)
    run = Run(domain, heuristic, start, limits)
    guidance = Guide(run, guide, threads)
    # A Python function holds the GIL, and may not be safe in threads.
    threads = 1 if heuristic.estimator is None else threads
    return run.trivial_result() or _deepen(run, heuristic, guidance, prune != "parent", threads)


def _deepen(run: Run, heuristic: Heuristic, guide: Guide, sequences: bool, threads: int) -> Result:
    workers, iterations = SearchThreads(run, heuristic, lambda: guide.counts["generated"]), []
    bound = h = start_h(run.h, run.whole_costs)
    dead_end, is_large, status, found = start_h(math.inf, run.whole_costs), None, None, None
    step, before, refuted = 0.0, 0, 0  # the bound's last rise; nodes in all, and in iterations with no goal
    while bound < dead_end and status is None:
        if cheaper(bound, guide.cost):
            guide.search_if_due(refuted, before)
        if not cheaper(bound, guide.cost):
            status = Status.SOLVED
            break
        if is_large != (refuted >= _LARGE):
            is_large = refuted >= _LARGE
            edges, cursor = first_move(run, sequences * (MANY_SEQUENCES if is_large else FEW_SEQUENCES))
        # Of the two iterations that may be left below the guide's solution, the second does the work of both.
        leaps = run.whole_costs and bound + step < guide.cost <= bound + 2 * step
        tried = guide.cost - 1 if leaps else bound
        root = Root(edges, cursor, h, tried if run.whole_costs else tried + noise(tried))
        status = workers.iterate(root, threads, refuted if is_large else None)
        iterations.append(Iteration(tried, workers.count("generated") - before))
        before += iterations[-1].generated
        if status is None:
            step, bound, refuted = workers.cut() - tried, workers.cut(), refuted + iterations[-1].generated
        elif (found := workers.solution()) is not None and leaps:
            guide.offer(found)
            status = found = None
    if status is None:
        is_proved = heuristic.admissible or math.isinf(bound)
        status = Status.SOLVED if guide.actions else Status.UNSOLVABLE if is_proved else Status.GAVE_UP
    counters = workers.counters()
    for name, count in guide.counts.items():
        counters[name] += count
    counters["stored"] = max(counters["stored"], guide.stored)
    return run.result(
        status,
        guide.actions if found is None else found,
        bound if heuristic.admissible else 0.0,
        frontier=math.inf if heuristic.admissible and status == Status.SOLVED else 0.0,
        iterations=iterations,
        **counters,
    )
