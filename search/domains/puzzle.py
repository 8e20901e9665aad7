"""A whole domain from a goal and a few plain functions of a state: the short way to write one's own."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from search.abstraction import VALUES, Abstraction
from search.compiler.snapshots import checked_hook
from search.distances.dijkstra import backward_distances, states_of
from search.domain import ILLEGAL, Array, Domain, Rules, fixed_count, no_bound
from search.domains.permutations import equals_hook, inverse_fault, parse_numbers
from search.errors import InputError
from search.expansion import scramble
from search.jit import hook
from search.rounding import rounded_up
from search.user_code.errors import at_source
from search.user_code.rules_digest import backward_digest, defined_by, rules_digest

OfMove = Callable[[Array, int], Any]
MOST_LISTED = 1_000_000  # solvable states, for random ones to be drawn from them all
_GREATEST_BOUND = 2**20  # in unit moves; more stands for a dead end, and is as admissible as this


class Puzzle(Domain):
    """The functions are compiled, with bounds checks, and so are those that they call.

    `apply(state, action)` makes a move in place; `legal` and `cost` take the same arguments, and `bound` a
    state. Without them every move is legal and costs 1. `moves` is the names of the actions, or their number.
    Tables and training need `inverse`, or else a `backward` puzzle whose moves are these reversed.

    `project(state, keep)` gives pattern databases. It forgets in place each item for which `keep[item]` is
    false, and the moves must work on what is left. `patterns` are the default ones. Where a move changes
    several projections, `mover(state, action)` names the one item that pays for it, so that tables add up.
    """

    is_users = True

    def __init__(
        self,
        *,
        goal: Sequence[int] | Array,
        moves: int | Sequence[str],
        apply: OfMove,
        legal: OfMove | None = None,
        cost: OfMove | None = None,
        bound: Callable[[Array], float] | None = None,
        inverse: Sequence[int] | None = None,
        backward: "Puzzle | None" = None,
        values: int | None = None,
        walk_length: int = 100,
        project: Callable[[Array, Array], None] | None = None,
        patterns: Iterable[Iterable[int]] = (),
        mover: OfMove | None = None,
    ) -> None:
        cells = np.asarray(goal)
        if cells.ndim != 1 or cells.dtype.kind not in "iu" or not len(cells):
            raise ValueError("goal must be a flat list of whole numbers")
        self.values = int(cells.max() + 1 if values is None else values)
        if not 0 <= cells.min() <= cells.max() < self.values <= VALUES:
            raise ValueError(f"the goal's cells must be from 0 and below values, at most {VALUES}")
        self.goal, self.walk_length, self._backward = cells.astype(np.uint8), walk_length, backward
        self.move_names = list(map(str, range(moves) if isinstance(moves, int | np.integer) else moves))
        self.branching, self.unit_costs = len(self.move_names), cost is None
        if not self.branching or walk_length < 1:
            raise ValueError("moves and walk_length must be at least 1")
        undoing = None if inverse is None else tuple(map(int, inverse))
        if fault := inverse_fault(undoing, self.branching):
            raise ValueError(fault)
        for function in (apply, legal, cost, mover):
            _require_parameters(function, "state", "action")
        _require_parameters(bound, "state")
        _require_parameters(project, "state", "keep")
        self._patterns = [list(map(int, pattern)) for pattern in patterns]
        self.projects = project is not None and type(self).pattern_ranking is Domain.pattern_ranking
        if (self._patterns or mover) and not project:
            raise ValueError("patterns and mover need project")
        self._project, self._mover = checked_hook(project), checked_hook(mover)
        self.cost_dtype = np.int32 if self.unit_costs else np.float64
        self._functions = functions = tuple(map(checked_hook, (apply, legal or _always, cost or _one, bound)))
        self.rules = _rules(tuple(cells.tolist()), self.values, self.branching, undoing, *functions)
        self.data = (np.empty((0, len(cells)), np.uint8),)  # not read, but in the digest of stored models
        self.name = f"puzzle ({(rules := rules_digest(self))[:8]})"
        self.identity = {"domain": "python", "rules_digest": rules, "code": backward_digest(self)}

    def parse(self, text: str) -> Array:
        numbers = parse_numbers(text)
        if len(numbers) != len(self.goal) or max(numbers) >= self.values:
            raise InputError(
                f"a state of {self.name} is {len(self.goal)} numbers from 0 to {self.values - 1}"
            )
        return np.array(numbers, np.uint8)

    def format(self, state: Array) -> str:
        return " ".join(map(str, state.tolist()))

    def format_moves(self, start: Array, actions: Sequence[int]) -> str:
        return " ".join(self.move_names[action] for action in actions)

    def random_states(self, count: int, rng: np.random.Generator) -> Array:
        """Uniform if the states are few enough to list, and otherwise the ends of long walks."""
        if len(self._listed):
            return self._listed[rng.integers(len(self._listed), size=count)]
        return scramble(self, rng.integers(10 * self.walk_length, 11 * self.walk_length + 1, count), rng)

    def recall(self, source: Callable[..., tuple[Array, float]]) -> None:
        if type(self).random_states is Puzzle.random_states:
            spec = {"table": "states", "domain": self.identity, "most": MOST_LISTED, "auxiliary": True}
            self._listed = source(spec, lambda: self._listed)[0]

    def backward(self) -> Domain:
        return self._backward or super().backward()

    def abstraction(self, pattern: tuple[int, ...], additive: bool) -> Abstraction:
        source = self._backward or self
        rules = _rules(
            tuple(self.goal.tolist()), VALUES, source.branching, None, *source._functions[:3], None
        )
        mover = (source._mover or self._mover) if additive else None
        try:
            return Abstraction(self, pattern, rules, self._project, mover)
        except IndexError:
            raise InputError(
                f"`project` of {self.name} uses an index that is out of range, on the goal"
            ) from None

    @property
    def pattern_items(self) -> Sequence[int]:
        """A projection may take its items to be cells or values."""
        return range(max(self.values, len(self.goal) * self.projects))

    @property
    def partitions(self) -> dict[str, list[list[int]]]:
        """None without backward moves, since no table can be built then."""
        has_tables = self._patterns and (self._backward or self.rules.inverse)
        return {"-".join(str(len(each)) for each in self._patterns): self._patterns} if has_tables else {}

    @cached_property
    def _listed(self) -> Array:
        """The solvable states in rising order, or none if they are too many."""
        if len(nodes := backward_distances(self, most=MOST_LISTED)) > MOST_LISTED:
            nodes = nodes[:0]
        states = states_of(self, nodes)
        return states[np.lexsort(states.T[::-1])]


def _require_parameters(function: Callable[..., Any] | None, *names: str) -> None:
    if function is not None and len(inspect.signature(function).parameters) != len(names):
        code = getattr(function, "py_func", function).__code__
        message = f"{code.co_name} must take ({', '.join(names)})"
        raise InputError(at_source(code.co_filename, code.co_firstlineno, message))


def _always(state: Array, action: int) -> bool:
    return True


def _one(state: Array, action: int) -> int:
    return 1


@cache
def _rules(goal: tuple[int, ...], values: int, actions: int, inverse: Any, *functions: Any) -> Rules:
    move, is_legal, price, estimate = functions
    cells, whole = len(goal), price is checked_hook(_one)

    @hook
    def cost(data: Any, row: Array, action: int) -> Any:
        if not is_legal(row[:cells], action):
            return ILLEGAL
        step = price(row[:cells], action) + 0
        if not 0 <= step < np.inf:
            raise InputError("a move's cost is negative or not finite; `hstar check` shows the move")
        return step

    @hook
    def apply(data: Any, row: Array, action: int) -> None:
        move(row[:cells], action)
        greatest = row[0]
        for cell in range(cells if values < VALUES else 0):
            greatest = max(greatest, row[cell])
        if greatest >= values:
            raise InputError("a move leaves a cell outside range(values); `hstar check` shows the move")

    @hook
    def bound(data: Any, row: Array) -> float:
        return float(estimate(row[:cells]))

    @hook
    def whole_bound(data: Any, row: Array) -> int:
        return int(rounded_up(min(bound(data, row), _GREATEST_BOUND)))

    return Rules(
        cells=cells,
        bits=max((values - 1).bit_length(), 1),
        action_count=defined_by(fixed_count(actions), actions),
        cost=defined_by(cost, is_legal, price),
        apply=defined_by(apply, move),
        is_goal=defined_by(equals_hook(np.array(goal)), goal),
        bound=no_bound if estimate is None else defined_by(whole_bound if whole else bound, estimate),
        inverse=inverse,
    )
