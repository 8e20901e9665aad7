"""The loop around the kernel of a depth-first search that goes to the best child first."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from search.algorithms.depth_first.ida_kernel import EXHAUSTED, FOUND
from search.algorithms.depth_first.ida_steps import Estimates, Moves
from search.algorithms.depth_first.ordered_steps import OrderedSteps, ordered_steps, records
from search.algorithms.depth_first.stack import (
    FEW_SEQUENCES,
    Parts,
    Stack,
    cost_type,
    estimates_of,
    first_move,
    moves_of,
    new_parts,
    path_memo_size,
    start_h,
)
from search.algorithms.run import Run
from search.domain import Rules
from search.heuristic import Heuristic
from search.jit import Kernel
from search.result import Result, Status


class OrderedWalker(Stack):
    def __init__(
        self,
        run: Run,
        heuristic: Heuristic,
        prune: str | None,
        kernel: Callable[[Rules, Moves, Estimates, OrderedSteps, bool], Kernel],
        narrowed: Callable[[Moves], Moves] = lambda moves: moves,
    ) -> None:
        def parts() -> Parts:
            rules, number, moves = run.domain.rules, cost_type(run), narrowed(moves_of(run))
            estimates = estimates_of(run, heuristic, moves)
            steps = ordered_steps(rules, moves, estimates, number, path_memo_size(heuristic))
            made = kernel(rules, moves, estimates, steps, heuristic.estimator is None)
            return new_parts(run, heuristic, made, *records(rules, number))

        super().__init__(run, heuristic, run.borrow(kernel, parts))
        self.h, self.dead_end = start_h(run.h, run.whole_costs), start_h(math.inf, run.whole_costs)
        self.alive = self.dead_end - 1 if run.whole_costs else self.dead_end / 2  # bounds every other f
        edges, self._cursor = first_move(run, 0 if prune == "parent" else FEW_SEQUENCES)
        self.walk = self.walk._replace(edges=edges)

    def begin(self, f: float, bound: float) -> None:
        """Stand at the start, whose f is that."""
        self.walk.row[:] = self._run.row
        root, progress = self.walk.frames[0], self.progress
        root["g"], root["h"], root["f"], root["bound"] = 0, self.h, f, bound
        root["cursor"], root["resume"] = self._cursor, 0
        progress["depth"], progress["bound"], progress["cut"] = 0, bound, self.infinity

    def proceed(self) -> Status | None:
        """Walk to a goal, which gives SOLVED, to a limit, or to the end, which gives None."""
        run = self._run
        while True:
            generated = int(self.progress["generated"])
            if status := run.limit_reached(generated):
                return status
            outcome = self._kernel(run.domain.data, self.walk, self._pace.next_pause(generated))
            if outcome in (FOUND, EXHAUSTED):
                return Status.SOLVED if outcome == FOUND else None
            if not self.serve(outcome):
                return Status.MEMORY_LIMIT

    def g(self) -> float:
        return float(self.walk.frames["g"][self.progress["depth"]])

    def least_open(self) -> float:
        """The least f of the current node and the options still open. A node's f holds for all below it."""
        depth = self.progress["depth"]
        frames, options = self.walk.frames[: depth + 1], self.walk.options["f"][:depth]
        listed = np.arange(options.shape[1]) < frames["size"][:-1, None]
        least = np.append(options.min(axis=1, initial=self.infinity, where=listed), 0)
        return float(np.maximum(least, np.maximum.accumulate(frames["f"])).min())

    def failure(self, least: float) -> Status:
        """Of a search that ended with no solution, and left only dead ends, whose least f is that."""
        return Status.UNSOLVABLE if self._heuristic.admissible or math.isinf(least) else Status.GAVE_UP

    def result(self, status: Status, actions: Sequence[int] | None, bound: float) -> Result:
        progress = self.progress
        return self._run.result(
            status,
            actions,
            frontier=bound if self._heuristic.admissible else 0.0,
            expanded=int(progress["expanded"]),
            generated=int(progress["generated"]),
            evaluated=1 + int(progress["evaluated"] + self.incremental * progress["generated"]),
            stored=1 + int(progress["held"]),
        )
