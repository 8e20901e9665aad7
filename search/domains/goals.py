"""Any goal, by relabelling: the way to it is the way to a standard goal, with the pieces renamed.

A relabelled domain is the standard one in another notation. It has the same identity, rules and arrays, and
so the same kernels, tables and models. Only `parse`, `format` and `format_moves` differ, and speak of the
pieces and moves as the user does.
"""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from search.domain import Array, Domain, Symmetry
from search.errors import InputError

Goal = str | Sequence[Any]  # a state as `parse` reads it, or the list of its cells


class AnyGoal(Domain):
    _relabelling: Symmetry | None = None  # from the states as they are typed
    _standard: Self | None = None

    @abstractmethod
    def _read(self, text: str) -> Array:
        """The state, with its pieces named as they are typed."""

    @abstractmethod
    def _toward(self, goal: str) -> Self:
        """`toward`, for a standard domain."""

    def _write(self, typed: Array) -> str:
        return " ".join(map(str, typed.tolist()))

    def parse(self, text: str) -> Array:
        return self.from_typed(self._read(text))

    def format(self, state: Array) -> str:
        return self._write(self.as_typed(state))

    def from_typed(self, states: Array) -> Array:
        return states if self._relabelling is None else self._relabelling(np.asarray(states))

    def as_typed(self, states: Array) -> Array:
        return states if self._relabelling is None else self._relabelling.inverse()(np.asarray(states))

    @property
    def standard(self) -> Self:
        return self._standard or self

    def toward(self, goal: str) -> Domain:
        if self.is_users or "rules_digest" in self.identity:  # their moves may tell the pieces apart
            return super().toward(goal)
        other = self.standard._toward(goal)
        return self if other.settings == self.settings else other

    def _relabelled(self, typed_goal: str, relabelling: Symmetry | None = None, **members: Any) -> Self:
        other = copy.copy(self)
        other.name, other.typed_goal = f"{self.name} toward {typed_goal}", typed_goal
        vars(other).update(members, _standard=self, _relabelling=relabelling)
        return other

    def adopt(self, goal: Goal | None) -> None:
        """Ends the constructor of a standard domain that was given another goal."""
        if goal is not None:
            try:
                self.__dict__ = dict(vars(copy.copy(self).toward(as_text(goal))))
            except InputError as error:
                raise InputError(f"domain.goal: {error}") from None


def as_text(goal: Goal) -> str:
    return goal if isinstance(goal, str) else " ".join(map(str, np.ravel(np.array(goal, object))))


def renaming(typed: Array, standard: Array, cells: Array | None = None) -> Symmetry:
    """Takes the goal `typed` to `standard`, if some new name for each value does. `cells` move the board."""
    cells = np.arange(len(typed)) if cells is None else cells
    values = np.zeros(int(typed.max()) + 1, np.uint8)
    values[typed] = standard[cells]
    return Symmetry(cells, values)
