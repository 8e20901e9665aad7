"""One thread of IDA*: the loop around its kernel."""

from collections.abc import Callable
from typing import NamedTuple

from search.algorithms.depth_first.ida_kernel import (
    EXHAUSTED,
    FOUND,
    PAUSED,
    frame_dtype,
    ida_kernel,
    progress_dtype,
)
from search.algorithms.depth_first.stack import Parts, Stack, cost_type, estimates_of, moves_of, new_parts
from search.algorithms.run import Pace, Run
from search.domain import Array
from search.heuristic import Heuristic
from search.result import Status

NO_TICKETS = 2**62  # no subtree has this number
Poll = Callable[[], tuple[Status | None, int]]  # gives a reason to stop, and the nodes of all threads


class Root(NamedTuple):
    """Where an iteration starts."""

    edges: Array
    cursor: int
    h: float
    bound: float


def drive(step: Callable[[int], int], poll: Poll, pace: Pace, threads: int) -> int | Status:
    """Calls `step` with one thread's share of the nodes until the next pause, while it gives PAUSED.

    Returns its last outcome, or the poll's reason to stop.
    """
    while True:
        status, total = poll()
        if status is not None:
            return status
        if (outcome := step(-((total - pace.next_pause(total)) // threads))) != PAUSED:
            return outcome


def walker_parts(run: Run, heuristic: Heuristic) -> Parts:
    rules, number, moves = run.domain.rules, cost_type(run), moves_of(run)
    kernel = ida_kernel(rules, moves, estimates_of(run, heuristic, moves), heuristic.estimator is None)
    return new_parts(run, heuristic, kernel, frame_dtype(rules, number), progress_dtype(number))


class Walker(Stack):
    actions: tuple[int, ...] | None = None

    def begin(self, root: Root, split: int) -> None:
        """Stand at the start. The children of nodes at depth `split` need tickets."""
        if self.walk.edges is not root.edges:
            self.walk = self.walk._replace(edges=root.edges)
        walk, progress, self.actions = self.walk, self.progress, None
        walk.row[:] = self._run.row
        walk.frames[0] = (0, root.h, root.cursor, -1, 0, 0)
        progress["bound"], progress["cut"], progress["split"] = root.bound, self.infinity, split
        progress["depth"], progress["met"], progress["ticket"] = 0, 0, -1

    def finish(self, poll: Poll, threads: int) -> Status | None:
        """Walk to the end or to a goal."""
        while not isinstance(outcome := drive(self._step, poll, self._pace, threads), Status):
            if outcome == FOUND:
                self.walk.tickets[0] = NO_TICKETS
                self.actions = self.path()
            if outcome in (FOUND, EXHAUSTED):
                return None
            if not self.serve(outcome, threads):
                return Status.MEMORY_LIMIT
        return outcome

    def _step(self, nodes: int) -> int:
        return self._kernel(self._run.domain.data, self.walk, int(self.progress["generated"]) + nodes)
