"""The threads of one IDA* search, and their combined counts."""

import math
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from search.algorithms.depth_first.ida_walker import NO_TICKETS, Root, Walker, walker_parts
from search.algorithms.depth_first.subtrees import Subtrees
from search.algorithms.run import Run
from search.heuristic import Heuristic
from search.result import Status

_SUBTREES_PER_THREAD = 512  # their sizes differ by orders of magnitude
_NODES_PER_SUBTREE = 256
_NO_SPLIT = -1
_COUNTS = ("expanded", "generated", "evaluated")


class SearchThreads:
    def __init__(self, run: Run, heuristic: Heuristic, elsewhere: Callable[[], int]) -> None:
        """`elsewhere` gives the nodes that count towards the limit beside those of the threads."""
        self._run, self._heuristic, self._elsewhere = run, heuristic, elsewhere
        self._walkers = [Walker(run, heuristic, run.borrow(Walker, lambda: walker_parts(run, heuristic)))]
        self._tickets = self._walkers[0].walk.tickets
        self._counts = Counter[str]()  # of subtrees, less the walkers' repeats of the top of the tree
        self._cut, self._stored = math.inf, 0  # of subtrees
        self._stopped: Status | None = None

    def iterate(self, root: Root, threads: int, size: int | None) -> Status | None:
        """Search all nodes within the bound. The status, if that ends the search.

        `size` is None for a small iteration, which one thread walks. Otherwise it has more nodes than that.
        """
        self._cut = math.inf
        has_one_walker = len(self._walkers) == 1  # more would keep the cuts of their last iteration
        if size is not None and has_one_walker and Subtrees.serve(self._run, self._heuristic, root, threads):
            self._count_then_walk(root, threads, size)
        elif size is not None and threads > 1:
            self._walk_together(root, threads)
        else:
            self._walk(self._walkers[0], root, _NO_SPLIT, 1)
        return self._stopped if self.solution() is None else Status.SOLVED

    def solution(self) -> tuple[int, ...] | None:
        """The first in action order, which one thread would have found: all earlier subtrees are done."""
        found = [walker.actions for walker in self._walkers if walker.actions is not None]
        return min(found) if found else None

    def cut(self) -> float:
        return min(self._cut, *map(Walker.cut, self._walkers))

    def count(self, name: str) -> int:
        total = self._counts[name]
        for walker in self._walkers:
            total += int(walker.progress[name])
        return total

    def counters(self) -> dict[str, int]:
        counters = {name: self.count(name) for name in _COUNTS}
        counters["evaluated"] = 1 + counters["generated" if self._walkers[0].incremental else "evaluated"]
        return counters | {"stored": self.count("deepest") + 2 * len(self._walkers) + self._stored}

    def _count_then_walk(self, root: Root, threads: int, size: int) -> None:
        wanted = max(size // _NODES_PER_SUBTREE, _SUBTREES_PER_THREAD)
        subtrees = Subtrees(self._run, self._heuristic, root, wanted)
        self._in_threads(subtrees.tasks(lambda: self._poll(subtrees.generated), threads))
        self._counts.update(subtrees.counts(self._stopped is None))
        self._cut, self._stored = subtrees.cut, max(self._stored, subtrees.stored)
        self._tickets[0] = subtrees.first_left
        self._walk(self._walkers[0], root, subtrees.split, 1)

    def _walk_together(self, root: Root, threads: int) -> None:
        split, top = self._choose_split(root, threads * _SUBTREES_PER_THREAD)
        self._walkers += [self._new_walker() for _ in range(threads - len(self._walkers))]
        self._tickets[0] = 0
        for walker in self._walkers:
            walker.begin(root, split)
        self._in_threads([partial(walker.finish, self._poll, threads) for walker in self._walkers])
        if self._stopped is None and self.solution() is None:
            self._repeat(top, threads - 1)

    def _new_walker(self) -> Walker:
        walker = Walker(self._run, self._heuristic, walker_parts(self._run, self._heuristic))
        walker.walk = walker.walk._replace(tickets=self._tickets)
        return walker

    def _repeat(self, counts: dict[str, int], times: int) -> None:
        self._counts.subtract({name: times * counts[name] for name in _COUNTS})

    def _choose_split(self, root: Root, subtrees: int) -> tuple[int, dict[str, int]]:
        """A depth with that many subtrees below it, if there is one, and the counts of the tree above."""
        walker, split, met = self._walkers[0], 0, 0
        while True:
            before = {name: self.count(name) for name in _COUNTS}
            self._tickets[0] = NO_TICKETS
            self._walk(walker, root, split, 1)
            top = {name: self.count(name) - before[name] for name in _COUNTS}
            self._repeat(top, 1)
            if not max(met, 1) <= walker.progress["met"] < subtrees:
                return split, top
            split, met = split + 1 + split // 4, int(walker.progress["met"])

    def _walk(self, walker: Walker, root: Root, split: int, threads: int) -> None:
        walker.begin(root, split)
        self._do(partial(walker.finish, self._poll, threads))

    def _in_threads(self, tasks: list[Callable[[], Status | None]]) -> None:
        with ThreadPoolExecutor(len(tasks)) as pool:
            others = [pool.submit(self._do, task) for task in tasks[1:]]
            try:
                self._do(tasks[0])
                for other in others:
                    other.result()
            except KeyboardInterrupt:
                self._stopped = Status.GAVE_UP
                raise

    def _do(self, task: Callable[[], Status | None]) -> None:
        try:
            self._stopped = task() or self._stopped
        except Exception:
            self._stopped = Status.GAVE_UP
            raise

    def _poll(self, more: int = 0) -> tuple[Status | None, int]:
        generated = more + self.count("generated") + self._elsewhere()
        return self._stopped or self._run.limit_reached(generated), generated
