"""The contract of a heuristic: a batch of states in, their estimated costs to go out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np

from search.compiler.snapshots import freeze_hooks
from search.domain import Array, Domain
from search.errors import InputError
from search.expansion import as_rows, to_rows
from search.jit import Hook, Kernel, hook


@dataclass(frozen=True)
class Estimator:
    """The hooks of a compiled heuristic. `data` is the heuristic's own, `memo` an int32 array of the caller.

    A memo starts as zeros and belongs to one thread. `estimate` may leave in it what `update` needs to know
    of that row; a heuristic without `update` may use it as a cache from call to call. `update` is given
    a finite h, and returns an integer from 0 up.
    """

    estimate: Hook  # (data, row, memo) -> h
    update: Hook | None = None  # (data, row, action, h, memo, child_memo) -> the child's h, before the move
    estimate_many: Hook | None = None  # (data, rows, count, memo, out), if that beats one row at a time
    memo_size: int = 0
    integral: bool = True  # h is an integer, so never infinite

    def __post_init__(self) -> None:
        freeze_hooks(self)

    def new_memo(self, *shape: int) -> Array:
        return np.zeros((*shape, self.memo_size), np.int32)


@hook
def _zero(data: Any, row: Array, memo: Array) -> int:
    return 0


@hook
def _still_zero(data: Any, row: Array, action: int, h: int, memo: Array, child_memo: Array) -> int:
    return 0


ZERO = Estimator(_zero, _still_zero)


@dataclass(frozen=True, eq=False)
class Heuristic:
    """Has either an `estimator`, which runs inside the kernels, or a `function` of (count, cells) states.

    Infinity marks a proved dead end. Only an `admissible` heuristic ever proves a bound.
    """

    name: str
    domain: Domain
    estimator: Estimator | None = None
    data: tuple[Any, ...] = ()
    function: Callable[[Array], Any] | None = None
    admissible: bool = False
    consistent: bool = False
    nbytes: int = 0  # of its tables or weights
    build_seconds: float = field(default=0.0, compare=False)  # to build or train them
    # (count, width) rows -> (count, branching) floats, without making the children: for each action, its cost
    # plus the estimate of its child. The value of an illegal action means nothing.
    action_values: Callable[[Array], Array] | None = None

    def __call__(self, states: Array) -> Array:
        """(count,) float64 for (count, cells) states."""
        return self.of_rows(to_rows(self.domain, states))

    def of_rows(self, rows: Array) -> Array:
        if self.estimator is not None:
            rows, values = as_rows(self.domain, rows), np.empty(len(rows))
            is_sound = self._evaluate(self.data, rows, self.estimator.new_memo(), values)
        elif len(rows):
            assert self.function is not None
            values = np.asarray(self.function(rows[:, : self.domain.rules.cells].copy()), np.float64)
            if values.shape != (len(rows),):
                raise InputError(
                    f"heuristic {self.name} returned shape {values.shape} for {len(rows)} states, "
                    f"not ({len(rows)},)"
                )
            is_sound, values = not np.count_nonzero(values != values), np.maximum(values, 0.0)
        else:
            return np.empty(0)
        if not is_sound:
            raise InputError(f"heuristic {self.name} returned NaN")
        return values

    def along(self, path: Array, actions: Array) -> Array:
        """The values of the rows of a path, as `update` gives them from move to move."""
        assert self.estimator is not None
        values = np.zeros(len(path))
        _updating_kernel(self.estimator)(self.data, path, actions, self.estimator.new_memo(2), values)
        return values

    @cached_property
    def _evaluate(self) -> Kernel:
        return _kernel(self.estimator)

    def of_actions(self, rows: Array) -> Array:
        assert self.action_values is not None
        values, shape = np.asarray(self.action_values(rows)), (len(rows), self.domain.branching)
        if values.shape != shape:
            raise InputError(
                f"heuristic {self.name} returned action values of shape {values.shape}, not {shape}"
            )
        return values

    def require_domain(self, domain: Domain) -> None:
        if self.domain is not domain and self.domain.identity != domain.identity:
            raise InputError(f"heuristic {self.name} was made for {self.domain.name}, not {domain.name}")


@cache
def batch_hook(estimator: Estimator) -> Hook:
    """(data, rows, count, memo, out): the values of the first `count` rows."""
    if estimator.estimate_many is not None:
        return estimator.estimate_many
    estimate = estimator.estimate

    @hook
    def estimate_each(data: Any, rows: Array, count: int, memo: Array, out: Array) -> None:
        for i in range(count):
            out[i] = estimate(data, rows[i], memo)

    return estimate_each


@cache
def _kernel(estimator: Estimator) -> Kernel:
    estimate_many = batch_hook(estimator)

    def evaluate(data: Any, rows: Array, memo: Array, out: Array) -> bool:
        estimate_many(data, rows, len(rows), memo, out)
        is_sound = True
        for i in range(len(rows)):
            is_sound &= out[i] == out[i]
            out[i] = max(out[i], 0.0)
        return is_sound

    return Kernel(evaluate)


@cache
def _updating_kernel(estimator: Estimator) -> Kernel:
    estimate, update = estimator.estimate, estimator.update
    assert update is not None

    def follow(data: Any, path: Array, actions: Array, memos: Array, out: Array) -> None:
        out[0] = max(estimate(data, path[0], memos[0]), 0)
        for i in range(len(actions)):
            if out[i] < np.inf:
                out[i + 1] = update(data, path[i], actions[i], int(out[i]), memos[i & 1], memos[~i & 1])

    return Kernel(follow)
