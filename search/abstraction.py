"""An abstraction: a domain's own moves, made on states from which all but a pattern has been forgotten.

If each move between two states is also a move between their projections, or leaves them equal, then the
distance of a projection is a consistent heuristic (Culberson and Schaeffer, 1998). If no move is paid for in
two abstractions, their distances may be added (Yang, Culberson, Holte, Zahavi and Felner, 2008).
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from search.domain import ILLEGAL, Array, Domain, Rules
from search.expansion import to_rows
from search.jit import Hook, Kernel, hook

VALUES = 256  # a projection may write any byte


class Abstraction(Domain):
    """The space that a pattern's table is searched in. Its moves are the domain's backward ones.

    `rules` are those moves, for cells below VALUES. `project(state, keep)` works in place, and `keep[item]`
    is true for the pattern's items. With `mover(state, action)`, a move is free unless that item is kept.
    The pattern is data, so all patterns share their kernels.
    """

    values = VALUES

    def __init__(
        self, domain: Domain, pattern: tuple[int, ...], rules: Rules, project: Hook, mover: Hook | None
    ) -> None:
        keep = np.zeros(max(VALUES, rules.cells), np.bool_)
        keep[list(pattern)] = True
        self.name, self.pattern = f"the pattern {list(pattern)} of {domain.name}", pattern
        self.identity = {"domain": domain.identity, "pattern": list(pattern)} | (
            {"mover": True} if mover else {}
        )
        self.project, self.rules = _projected(rules, project, mover)  # (data, row)
        self.data, self.branching = (domain.backward().data, keep), domain.backward().branching
        self.unit_costs, self.cost_dtype = domain.unit_costs and mover is None, domain.cost_dtype
        self.goal, self._goals = self.projected(domain.goal[None])[0], self.projected(domain.goals)

    @property
    def goals(self) -> Array:
        return np.unique(self._goals, axis=0)

    def projected(self, states: Array) -> Array:
        _projector(self.project)(self.data, rows := to_rows(self, states))
        return rows[:, : self.rules.cells]

    def backward(self) -> Domain:
        return self

    def format(self, state: Array) -> str:
        return " ".join(map(str, state.tolist()))

    def parse(self, text: str) -> Array:
        raise NotImplementedError

    def format_moves(self, start: Array, actions: Sequence[int]) -> str:
        raise NotImplementedError

    def random_states(self, count: int, rng: np.random.Generator) -> Array:
        raise NotImplementedError


@cache
def _projected(rules: Rules, project: Hook, mover: Hook | None) -> tuple[Hook, Rules]:
    cells, move, price = rules.cells, rules.apply, rules.cost

    @hook
    def forget(data: Any, row: Array) -> None:
        project(row[:cells], data[1])

    @hook
    def apply(data: Any, row: Array, action: int) -> None:
        move(data[0], row, action)
        forget(data, row)

    @hook
    def cost(data: Any, row: Array, action: int) -> Any:
        return price(data[0], row, action)

    if mover is None:
        return forget, replace(rules, apply=apply, cost=cost)

    @hook
    def own_cost(data: Any, row: Array, action: int) -> Any:
        step = cost(data, row, action)
        if step < 0:
            return ILLEGAL
        item = mover(row[:cells], action)
        return step if 0 <= item < len(data[1]) and data[1][item] else 0

    return forget, replace(rules, apply=apply, cost=own_cost)


@cache
def _projector(project: Hook) -> Kernel:
    def project_all(data: Any, rows: Array) -> None:
        for i in range(len(rows)):
            project(data, rows[i])

    return Kernel(project_all)
