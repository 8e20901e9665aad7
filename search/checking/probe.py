"""A domain's hooks, called one at a time with bounds checks, so that a fault has a state and an action."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core.errors import NumbaError

from search.compiler.frozen import frozen_values
from search.compiler.snapshots import checked_hook
from search.domain import Array, Domain
from search.errors import InputError
from search.jit import Hook, Kernel
from search.user_code.errors import at_source, raised, users_code

# What each hook takes after `data`, and whether it returns a number.
_FORMS = {
    "action_count": ("row", True),
    "cost": ("row, action", True),
    "apply": ("row, action", False),
    "is_goal": ("row", True),
    "bound": ("row", True),
    "derive": ("row", False),
    "rank": ("row", True),
    "unrank": ("number, row", False),
}
_NUMBERS = (types.Integer, types.Float, types.Boolean)
RULES = ("action_count", "cost", "apply", "is_goal", "bound", "derive")


class Fault(Exception):
    """A breach of the contract. The message is the counterexample."""


class MadeMoves(NamedTuple):
    """The legal moves of some rows, in the order of the rows."""

    parents: Array  # positions in those rows
    actions: Array
    costs: Array
    rows: Array


class Probe:
    def __init__(self, domain: Domain) -> None:
        self.domain, self.rules = domain, domain.rules

    def compile(self, name: str) -> Any:
        """Raises InputError if a user's hook does not compile, or has the wrong form."""
        function, (arguments, returns) = self._hook(name), _FORMS[name]
        row = np.zeros(self.rules.width, self.rules.dtype)
        cause = None
        try:
            compiled = _caller(function, arguments).dispatcher(self.domain.data, row, 0)
            if not returns or isinstance(compiled.nopython_signatures[0].return_type, _NUMBERS):
                return _caller(function, arguments).specialise(self.domain.data, row, 0)
        except (NumbaError, TypeError) as error:
            cause = error
        misfit = f"{name} has the wrong parameters" + ", or does not always return a number" * returns
        if codes := users_code(frozen_values(function, set())):
            code = next((code for code in codes if code.co_name == name), codes[0])
            misfit = at_source(code.co_filename, code.co_firstlineno, misfit)
        raise InputError(misfit) from cause

    def call(self, name: str, rows: Array, numbers: Array | None = None) -> Array:
        """The hook's results for each row, with its action or number. Only a hook with none changes rows."""
        compiled, data, before = self.compile(name), self.domain.data, rows.copy()
        rows = rows.copy() if _FORMS[name][1] else rows
        arguments, results = [0] * len(rows) if numbers is None else numbers.tolist(), []
        try:
            for row, number in zip(rows, arguments, strict=True):
                results.append(compiled(data, row, number))
        except Exception as error:
            row, number = before[len(results)], arguments[len(results)]
            where = {"cost": f" with action {number}", "apply": f" with action {number}"}.get(name, "")
            subject = f"number {number}" if name == "unrank" else self.show(row)
            raise Fault(
                f"{name} fails on {subject}{where}: {self._cause(name, row, number, error)}"
            ) from error
        if _FORMS[name][1]:
            require(
                (rows == before).all(axis=1), lambda i: f"{name} changes the row of {self.show(before[i])}"
            )
        return np.array(results)

    def rows(self, states: Array, source: str) -> Array:
        """`source` says where the states came from."""
        states, cells = np.asarray(states), self.rules.cells
        if states.ndim != 2 or states.shape[1] != cells or states.dtype.kind not in "iu":
            raise Fault(
                f"{source} must be integers of shape (count, {cells}), not {states.dtype} {states.shape}"
            )
        self._require_range(states, lambda i: f"{source} include")
        rows = np.zeros((len(states), self.rules.width), self.rules.dtype)
        rows[:, :cells] = states
        if self.rules.derived:
            self.call("derive", rows)
        return rows

    def moves(self, rows: Array) -> MadeMoves:
        counts, most = self.call("action_count", rows).astype(np.int64), self.domain.branching
        require(
            counts <= most, lambda i: f"{self.show(rows[i])} has {counts[i]} actions; branching is {most}"
        )
        parents, actions = np.nonzero(np.arange(counts.max(initial=0)) < counts[:, None])
        return self.make(rows, parents, actions)

    def make(self, rows: Array, parents: Array, actions: Array) -> MadeMoves:
        """Those of the given moves that are legal."""
        costs = self.call("cost", rows[parents], actions).astype(np.float64)
        legal = ~(costs < 0)
        moves = MadeMoves(parents[legal], actions[legal], costs[legal], rows[parents[legal]])
        self.call("apply", moves.rows, moves.actions)
        self._require_costs(moves.costs, lambda i: self.show_move(rows, moves, i))
        self._require_rows(moves.rows, lambda i: f"{self.show_move(rows, moves, i)} leads to")
        return moves

    def show(self, row: Array) -> str:
        state = row[: self.rules.cells]
        try:
            return f"`{self.domain.format(state)}`"
        except Exception:  # the state may be none, or `format` the faulty part
            return f"the cells {state.tolist()}"

    def show_move(self, rows: Array, moves: MadeMoves, i: int) -> str:
        return f"action {moves.actions[i]} from {self.show(rows[moves.parents[i]])}"

    def _hook(self, name: str) -> Hook:
        return getattr(self.rules if name in RULES else self.domain.ranking(), name)

    def _cause(self, name: str, row: Array, number: int, error: Exception) -> str:
        """Compiled code has no traceback, so the hook runs once more in Python to give the line."""
        arguments = {"row": (row,), "row, action": (row, number), "number, row": (number, row)}
        with suppress(Exception), np.errstate(all="ignore"):
            try:
                self._hook(name)(
                    self.domain.data, *(a.copy() if a is row else a for a in arguments[_FORMS[name][0]])
                )
            except type(error) as again:
                return raised(again) or str(again)
        return f"{type(error).__name__}: {error}"

    def _require_costs(self, costs: Array, move: Callable[[int], str]) -> None:
        require(np.isfinite(costs), lambda i: f"{move(i)} costs {costs[i]}; an illegal move costs ILLEGAL")
        if self.domain.unit_costs:
            require(costs == 1, lambda i: f"{move(i)} costs {costs[i]:g}, but unit_costs is true")
        elif self.domain.cost_dtype is np.int32:
            require(costs % 1 == 0, lambda i: f"{move(i)} costs {costs[i]:g}, but cost_dtype is int32")

    def _require_range(self, states: Array, lead: Callable[[int], str]) -> None:
        values = self.domain.values
        require(
            ((states >= 0) & (states < values)).all(axis=1),
            lambda i: f"{lead(i)} the cells {states[i].tolist()}, but values are from 0 to {values - 1}",
        )

    def _require_rows(self, rows: Array, lead: Callable[[int], str]) -> None:
        cells, end, bits = self.rules.cells, self.rules.cells + self.rules.derived, self.rules.bits
        self._require_range(rows[:, :cells], lead)
        require(
            ~rows[:, end:].any(axis=1), lambda i: f"{lead(i)} a row that is not zero past its {end} cells"
        )
        fresh = self.rows(rows[:, :cells], "states")
        require(
            (fresh == rows).all(axis=1),
            lambda i: (
                f"{lead(i)} {self.show(rows[i])} with the derived cells {rows[i, cells:end].tolist()}, "
                f"where derive gives {fresh[i, cells:end].tolist()}"
            ),
        )
        require(rows.max(axis=1) <= 2**bits - 1, lambda i: f"{lead(i)} a cell of more than {bits} bits")


def require(holds: Array | np.bool_, message: Callable[[int], str]) -> None:
    """Raises a Fault for the first position at which `holds` is false."""
    if not np.all(holds):
        raise Fault(message(int(np.argmin(holds))))


@cache
def _caller(unchecked: Hook, arguments: str) -> Kernel:
    function = checked_hook(unchecked)

    def of_row(data: Any, row: Array, number: int) -> Any:
        return function(data, row)

    def of_action(data: Any, row: Array, number: int) -> Any:
        return function(data, row, number)

    def of_number(data: Any, row: Array, number: int) -> Any:
        return function(data, number, row)

    return Kernel({"row": of_row, "row, action": of_action, "number, row": of_number}[arguments])
