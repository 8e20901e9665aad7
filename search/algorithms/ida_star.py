"""Iterative-deepening A* (Korf, 1985): optimal search in memory proportional to the depth."""

import json
import math
import threading

import numpy as np

from search.algorithms.ida_steps import finite_h
from search.algorithms.ida_team import Team
from search.algorithms.ida_walker import Root
from search.algorithms.run import Run, require_count
from search.domain import Array, Domain
from search.errors import InputError
from search.heuristic import Heuristic
from search.jit import preparing
from search.result import NO_LIMITS, Iteration, Limits, Result, Status
from search.structures.automaton import EDGE, Automaton, build_automaton, contexts_of, has_automaton

# A search earns the larger automaton, and its threads, by the nodes that it has generated.
_FEW_SEQUENCES, _MANY_SEQUENCES, _LARGE = 2**14, 2**18, 2**16

_automata: dict[tuple[str, int], Automaton] = {}
_building = threading.Lock()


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
    if prune not in (None, "parent", "sequences"):
        raise InputError(f"prune is parent or sequences, not {prune!r}")
    if prune == "sequences" and not has_automaton(domain):
        raise InputError(f"prune=sequences is not sound for {domain.name}; use prune=parent")
    run = Run(domain, heuristic, start, limits)
    # A Python function holds the GIL, and may not be safe in threads.
    threads = 1 if heuristic.estimator is None else threads
    return run.trivial_result() or _deepen(run, heuristic, prune != "parent", threads)


def _deepen(run: Run, heuristic: Heuristic, sequences: bool, threads: int) -> Result:
    domain, by_automaton = run.domain, has_automaton(run.domain)
    context = int(contexts_of(domain, run.row[None])[0]) if by_automaton else 0
    team, iterations = Team(run, heuristic, by_automaton), []
    bound = h = finite_h(run.h, run.whole_costs)
    dead_end, edges, cursor = finite_h(math.inf, run.whole_costs), np.empty(0, EDGE), 0
    while bound < dead_end:
        before = team.count("generated")
        is_large = before >= _LARGE
        if by_automaton:
            edges, starts = _automaton(domain, sequences * (_MANY_SEQUENCES if is_large else _FEW_SEQUENCES))
            if context not in starts:
                return run.result(Status.UNSOLVABLE)
            cursor = starts[context]
        status = team.iterate(Root(edges, cursor, h, bound), threads if is_large else 1)
        iterations.append(Iteration(float(bound), team.count("generated") - before))
        if status is not None:
            break
        bound = team.cut()
    else:
        status = Status.UNSOLVABLE if heuristic.admissible or math.isinf(bound) else Status.GAVE_UP
    proved = bound if heuristic.admissible else 0.0
    return run.result(status, team.solution(), proved, iterations=iterations, **team.counters())


def _automaton(domain: Domain, sequences: int) -> Automaton:
    key = json.dumps(domain.identity, sort_keys=True), sequences
    if key not in _automata:
        with preparing(), _building:
            if key not in _automata:
                _automata[key] = build_automaton(domain, sequences)
    return _automata[key]
