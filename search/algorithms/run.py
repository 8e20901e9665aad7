"""What surrounds every search: its clock, its limits, the trivial cases, and the replay of its solution."""

import math
import operator
import threading
import time
from collections.abc import Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np

from search.domain import Array, Domain
from search.errors import InputError
from search.expansion import inspect, replay, to_rows
from search.heuristic import Heuristic
from search.jit import compile_seconds
from search.result import Improvement, Limits, Result, Status
from search.rounding import cheaper, rounded_up
from search.support.machine import MEGABYTE, free_megabytes

MISDECLARED = "the costs of moves break the domain's `unit_costs` or `cost_dtype`; see `hstar check`"
_SURELY_FREE = 64 * MEGABYTE  # asking the system would cost more than a small search
_PAUSE_SECONDS = 0.02


class Run:
    def __init__(self, domain: Domain, heuristic: Heuristic, start: Array, limits: Limits) -> None:
        heuristic.require_domain(domain)
        self.domain, self.limits = domain, limits
        self._started, self._compiled_before = time.perf_counter(), compile_seconds()
        self._thread, self._compiling = threading.get_ident(), 0.0
        self.start = np.asarray(start)
        self.row = to_rows(domain, self.start[None])[0]
        domain.require_valid(self.start)
        self.h = float(heuristic.of_rows(self.row[None])[0])
        goals, bounds = inspect(domain, self.row[None])
        self._at_goal = bool(goals[0])
        self._bound = max(float(bounds[0]), self.h if heuristic.admissible else 0.0)
        self._improvements: list[Improvement] = []
        self.whole_costs = domain.unit_costs or domain.cost_dtype is np.int32

    def trivial_result(self) -> Result | None:
        """The answer, if it needs no search."""
        if self._at_goal:
            return self.result(Status.SOLVED, ())
        if reason := self.domain.why_unsolvable(self.start):
            return self.result(Status.UNSOLVABLE, reason=reason)
        return self.result(Status.UNSOLVABLE) if math.isinf(self._bound) else None

    @property
    def compile_seconds(self) -> float:
        """Of the thread that began the run; other threads see its latest reading."""
        if threading.get_ident() == self._thread:
            self._compiling = compile_seconds() - self._compiled_before
        return self._compiling

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started - self.compile_seconds

    def limit_reached(self, generated: int) -> Status | None:
        limits = self.limits
        if limits.cancel is not None and limits.cancel.is_set():
            return Status.GAVE_UP
        if limits.nodes is not None and generated >= limits.nodes:
            return Status.NODE_LIMIT
        if limits.seconds is not None and self.seconds >= limits.seconds:
            return Status.TIME_LIMIT
        return None

    def next_pause(self, generated: int, stride: int) -> int:
        """The count of generated nodes at which a kernel should return next."""
        return generated + stride if self.limits.nodes is None else min(generated + stride, self.limits.nodes)

    @cached_property
    def most_bytes(self) -> float:
        """That the search's arrays may take in all."""
        return (free_megabytes() if self.limits.memory_mb is None else self.limits.memory_mb) * MEGABYTE

    def affords(self, nbytes: float) -> bool:
        return (self.limits.memory_mb is None and nbytes <= _SURELY_FREE) or nbytes <= self.most_bytes

    def cost(self, actions: Sequence[int]) -> float:
        """Of a solution, by replaying it."""
        costs = replay(self.domain, self.start, actions)[1]
        if self.whole_costs and (costs != (1 if self.domain.unit_costs else costs.round())).any():
            raise InputError(MISDECLARED)
        # In order, as a kernel adds them. From Python 3.12, `sum` would round otherwise.
        return reduce(operator.add, costs.tolist(), 0.0)

    def result(
        self, status: Status, actions: Sequence[int] | None = None, bound: float = 0.0, **counters: Any
    ) -> Result:
        """`bound` is what the search proved: the optimum is the solution's cost or else at least that."""
        cost, bound = None, math.inf if status == Status.UNSOLVABLE else self.tightened(bound)
        if actions is not None:
            actions = tuple(map(int, actions))
            cost = self.cost(actions)
            bound = _at_most(bound, cost)
        counters |= {"seconds": self.seconds, "compile_seconds": self.compile_seconds}
        counters |= {"improvements": self._improvements}
        return Result(status=status, actions=actions, cost=cost, lower_bound=bound, **counters)

    def improved(self, cost: float, bound: float) -> None:
        """Note a better solution, or a better proof for the same one."""
        self._improvements.append(Improvement(self.seconds, cost, _at_most(self.tightened(bound), cost)))

    def tightened(self, bound: float) -> float:
        """At least the bound of the start, and rounded up where costs are whole."""
        bound = max(bound, self._bound)
        return float(rounded_up(bound)) if self.whole_costs else bound


class Pace:
    """Spaces the pauses of one thread's kernel by time, whatever a node costs."""

    def __init__(self, run: Run) -> None:
        self._run, self._stride = run, 256
        self._generated, self._time = 0, time.perf_counter()

    def next_pause(self, generated: int) -> int:
        now, done = time.perf_counter(), generated - self._generated
        if done > 0:
            self._stride = min(int(done * _PAUSE_SECONDS / (now - self._time + 1e-9)) + 1, 64 * self._stride)
        self._generated, self._time = generated, now
        return self._run.next_pause(generated, self._stride)


def _at_most(bound: float, cost: float) -> float:
    return bound if cheaper(bound, cost) else cost


def require_count(name: str, value: int) -> None:
    if not isinstance(value, int | np.integer) or not 1 <= value <= 2**26:
        raise InputError(f"{name} is a whole number from 1 to {2**26:,}, not {value}")
