"""The bulk of a large iteration of IDA*: its subtrees, up to the first that has a goal.

The threads count them in batches, which is quicker than a walk. A walk then does the top of the tree and the
subtree with the goal. So the moves and the counts are those of one walk over the whole tree.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from search.algorithms.depth_first.ida_kernel import EXHAUSTED, FOUND
from search.algorithms.depth_first.ida_walker import NO_TICKETS, Poll, Root, drive
from search.algorithms.depth_first.stack import WHOLE_INFINITY, apart, cut_of, is_incremental, path_memo_size
from search.algorithms.depth_first.subtree_kernel import (
    LEVEL,
    PROGRESS,
    Forest,
    Stacks,
    node_dtype,
    subtree_kernel,
)
from search.algorithms.run import Pace, Run
from search.domain import Array
from search.heuristic import Heuristic
from search.result import Status
from search.structures.automaton import has_automaton

_BATCH = 512  # moves
_TOP = 2**16  # nodes of the top of the tree, at most
_COUNTS = np.dtype([("expanded", np.int64), ("generated", np.int64)], align=True)


class Subtrees:
    """Those of one iteration: about as many as `wanted`. Their roots are the children of depth `split`."""

    def __init__(self, run: Run, heuristic: Heuristic, root: Root, wanted: int) -> None:
        assert heuristic.estimator is not None
        self._run, self._heuristic, self._root = run, heuristic, root
        self._node = node_dtype(run.domain.rules, heuristic.estimator.memo_size)
        self._kernel = subtree_kernel(run.domain.rules, heuristic.estimator, run.domain.branching)
        self.split, roots = self._top(wanted)
        self._forest, self._stacks, self._goals = self._forest_of(roots), list[Stacks](), list[int]()

    @staticmethod
    def serve(run: Run, heuristic: Heuristic, root: Root, threads: int) -> bool:
        if not (is_incremental(heuristic) and has_automaton(run.domain)):
            return False
        each = node_dtype(run.domain.rules, path_memo_size(heuristic)).itemsize + 8 * run.domain.branching
        return run.affords(each * (_TOP + threads * _BATCH * _depths(root)))

    def tasks(self, poll: Poll, threads: int) -> list[Callable[[], Status | None]]:
        """One for each thread. It gives the limit that stopped it, if one did."""
        nodes = _BATCH * _depths(self._root)
        self._stacks = [self._new_stacks(nodes, _BATCH, self.split + 1) for _ in range(threads)]
        return [partial(self._count, stacks, poll, threads) for stacks in self._stacks]

    @property
    def first_left(self) -> int:
        """To the walk: the number of the first subtree with a goal, or else of the one after the last."""
        return min(self._goals, default=len(self._forest.roots))

    @property
    def generated(self) -> int:
        """So far, by all threads."""
        return sum(self._each("generated"))

    def counts(self, is_finished: bool) -> dict[str, int]:
        """If no limit stopped the threads, only of the subtrees before `first_left`."""
        counts = self._forest.counts[: self.first_left if is_finished else None]
        return {name: int(counts[name].sum()) for name in ("expanded", "generated")}

    @property
    def cut(self) -> float:
        return cut_of(min(self._each("cut")), WHOLE_INFINITY)

    @property
    def stored(self) -> int:
        return self._top_nodes + sum(self._each("most"))

    def _each(self, name: str) -> list[int]:
        return [stacks.progress[name].item() for stacks in self._stacks]

    def _top(self, wanted: int) -> tuple[int, Array]:
        """A whole depth at a time, which keeps a walk's order. A goal this near is left to the walk."""
        stacks, forest = self._new_stacks(_TOP, _TOP, 0), self._forest_of(np.zeros(1, self._node))
        forest.roots[0], progress = (self._root.h, self._root.cursor, self._run.row, 0), stacks.progress[0]
        while True:
            outcome = self._step(forest, stacks, 1)
            depth, self._top_nodes = int(progress["depth"]), int(progress["most"])
            if outcome in (FOUND, EXHAUSTED):
                return -1, stacks.nodes[:0]
            (first, _), (last, moves) = stacks.levels[depth : depth + 2].tolist()
            if last - first >= wanted or last + moves >= _TOP:
                return depth - 1, stacks.nodes[first:last]

    def _count(self, stacks: Stacks, poll: Poll, threads: int) -> Status | None:
        outcome = drive(partial(self._step, self._forest, stacks), poll, Pace(self._run), threads)
        if outcome == FOUND:
            self._forest.tickets[0] = NO_TICKETS
            self._goals.append(stacks.progress["ticket"].item())
        return outcome if isinstance(outcome, Status) else None

    def _step(self, forest: Forest, stacks: Stacks, nodes: int) -> int:
        pause = stacks.progress["generated"].item() + nodes
        return self._kernel(self._run.domain.data, self._heuristic.data, forest, stacks, pause)

    def _forest_of(self, roots: Array) -> Forest:
        return Forest(roots, np.zeros(len(roots), _COUNTS), np.zeros(1, np.int64), self._root.edges)

    def _new_stacks(self, nodes: int, batch: int, root_g: int) -> Stacks:
        progress, goal_h = apart(1, PROGRESS), 0 if self._heuristic.admissible else WHOLE_INFINITY
        progress[0] = self._root.bound, WHOLE_INFINITY, goal_h, root_g, -1, 0, 0, 0
        moves, kept = np.empty(nodes * self._run.domain.branching, np.uint64), np.empty(batch, np.uint64)
        levels = apart(_depths(self._root), LEVEL)
        return Stacks(np.empty(nodes, self._node), moves, levels, kept, progress)


def _depths(root: Root) -> int:
    """That the stacks need room for: g is at most the bound."""
    return int(root.bound) + 3
