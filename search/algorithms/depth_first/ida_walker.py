"""One thread of IDA*: the loop around its kernel."""

from collections.abc import Callable
from typing import NamedTuple

from search.algorithms.depth_first.ida_kernel import EXHAUSTED, FOUND, frame_dtype, ida_kernel, progress_dtype
from search.algorithms.depth_first.stack import Stack, cost_type, moves_of
from search.algorithms.run import Pace, Run
from search.domain import Array
from search.heuristic import Heuristic
from search.result import Status

NO_TICKETS = 2**62  # no subtree has this number


class Root(NamedTuple):
    """Where an iteration starts."""

    edges: Array
    cursor: int
    h: float
    bound: float


class Walker(Stack):
    def __init__(self, run: Run, heuristic: Heuristic, tickets: Array) -> None:
        rules, number = run.domain.rules, cost_type(run)
        moves = moves_of(run)
        super().__init__(run, heuristic, moves, frame_dtype(rules, number), progress_dtype(number))
        self.walk, self._pace = self.walk._replace(tickets=tickets), Pace(run)
        kernel = ida_kernel(rules, moves, self.estimates, heuristic.estimator is None)
        self._kernel = kernel.specialise(run.domain.data, self.walk, 0)
        self.actions: tuple[int, ...] | None = None

    def begin(self, root: Root, split: int) -> None:
        """Stand at the start. The children of nodes at depth `split` need tickets."""
        self.walk, self.actions, progress = self.walk._replace(edges=root.edges), None, self.progress
        self.walk.row[:] = self._run.row
        self.walk.frames[0] = (0, root.h, root.cursor, -1, 0, 0)
        progress["bound"], progress["cut"], progress["split"] = root.bound, self.infinity, split
        progress["depth"], progress["met"], progress["ticket"] = 0, 0, -1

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
                self.actions = self.path()
            if outcome in (FOUND, EXHAUSTED):
                return None
            if not self.serve(outcome, threads):
                return Status.MEMORY_LIMIT
