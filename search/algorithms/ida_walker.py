"""One thread of IDA*: its arrays, and the loop around its kernel."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from search.algorithms.evaluation import new_evaluation
from search.algorithms.ida_kernel import (
    EVALUATE,
    EXHAUSTED,
    FOUND,
    FULL,
    frame_dtype,
    ida_kernel,
    progress_dtype,
)
from search.algorithms.ida_steps import (
    AUTOMATON_MOVES,
    Walk,
    batch_estimates,
    incremental_estimates,
    plain_moves,
)
from search.algorithms.run import Pace, Run
from search.domain import Array
from search.heuristic import Heuristic
from search.result import Status
from search.structures.automaton import EDGE

NO_TICKETS = 2**62  # no subtree has this number
_FIRST_DEPTHS = 128
_BY_DEPTH = ("frames", "memos", "values")


class Root(NamedTuple):
    """Where an iteration starts."""

    edges: Array
    cursor: int
    h: float
    bound: float


class Walker:
    def __init__(self, run: Run, heuristic: Heuristic, by_automaton: bool, tickets: Array) -> None:
        domain, rules, estimator = run.domain, run.domain.rules, heuristic.estimator
        self._run, self._heuristic, self._pace = run, heuristic, Pace(run)
        moves = AUTOMATON_MOVES if by_automaton else plain_moves(rules)
        self.incremental = estimator is not None and estimator.update is not None
        if estimator is not None and self.incremental:
            estimates, memo_size, branching = incremental_estimates(estimator), estimator.memo_size, 0
        else:
            estimates = batch_estimates(rules, estimator, moves, run.whole_costs)
            memo_size, branching = 0, domain.branching
        number = np.int64 if run.whole_costs else np.float64
        self._infinity = 2**62 if run.whole_costs else math.inf
        self.walk = Walk(
            row=_apart(rules.width, rules.dtype),
            frames=np.empty(_FIRST_DEPTHS, frame_dtype(rules, number)),
            memos=np.zeros((_FIRST_DEPTHS, memo_size), np.int32),
            values=np.empty((_FIRST_DEPTHS, branching), number),
            children=np.empty((branching, rules.width), rules.dtype),
            actions=np.empty(branching, np.int64),
            evaluation=new_evaluation(heuristic, branching),
            edges=np.empty(0, EDGE),
            tickets=tickets,
            progress=_apart(1, progress_dtype(number)),
        )
        self.progress = self.walk.progress[0]
        self.progress["goal_h"] = 0 if heuristic.admissible else self._infinity
        self._kernel = ida_kernel(rules, moves, estimates, estimator is None).specialise(
            domain.data, self.walk, 0
        )
        self.actions: tuple[int, ...] | None = None

    def begin(self, root: Root, split: int) -> None:
        """Stand at the start. The children of nodes at depth `split` need tickets."""
        self.walk, self.actions, progress = self.walk._replace(edges=root.edges), None, self.progress
        self.walk.row[:] = self._run.row
        self.walk.frames[0] = (0, root.h, root.cursor, -1, 0, 0)
        progress["bound"], progress["cut"], progress["split"] = root.bound, self._infinity, split
        progress["depth"], progress["met"], progress["ticket"] = 0, 0, -1

    def cut(self) -> float:
        """The least f above the bound."""
        return math.inf if self.progress["cut"] == self._infinity else float(self.progress["cut"])

    def finish(self, poll: Callable[[], tuple[Status | None, int]], threads: int) -> Status | None:
        """Walk to the end or to a goal. `poll` gives a reason to stop, and the nodes of all threads."""
        run, progress = self._run, self.progress
        while True:
            status, total = poll()
            if status is not None:
                return status
            stride = -((total - self._pace.next_pause(total)) // threads)
            outcome = self._kernel(run.domain.data, self.walk, int(progress["generated"]) + stride)
            if outcome == FOUND:
                self.walk.tickets[0] = NO_TICKETS
                self.actions = tuple(self.walk.frames["action"][: progress["depth"]].tolist())
            if outcome in (FOUND, EXHAUSTED):
                return None
            if outcome == EVALUATE:
                rows = self.walk.children[: progress["staged"]]
                self.walk.evaluation.values[: len(rows)] = self._heuristic.of_rows(rows)
            if outcome == FULL and not self._deepen(threads):
                return Status.MEMORY_LIMIT

    def _deepen(self, threads: int) -> bool:
        arrays = {name: getattr(self.walk, name) for name in _BY_DEPTH}
        if not self._run.affords(3 * threads * sum(array.nbytes for array in arrays.values())):
            return False
        doubled: dict[str, Any] = {name: np.concatenate([array, array]) for name, array in arrays.items()}
        self.walk = self.walk._replace(**doubled)
        return True


def _apart(length: int, dtype: np.dtype[Any]) -> Array:
    """Zeros that share no cache line with another thread's."""
    margin = 128 // dtype.itemsize + 1
    return np.zeros(length + 2 * margin, dtype)[margin:-margin]
