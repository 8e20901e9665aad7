"""The contract of a problem.

A *state* is a vector of `cells` small integers. Kernels work on *rows*: a state, then any cells that the
domain derives from it for speed (a tile puzzle keeps the blank's position), then zeros up to a multiple of
eight bytes. Packing, hashing, expansion, walks, replay and network inputs are derived from this, once.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from search.compiler.snapshots import freeze_hooks
from search.errors import InputError
from search.inputs import InputStructure
from search.jit import Hook, hook

if TYPE_CHECKING:
    from search.abstraction import Abstraction
    from search.heuristic import Heuristic

Array = NDArray[Any]
ILLEGAL = -1
NO_ACTION = -1
_PROJECT = "; a Puzzle gets them from its function `project`"


@hook
def derive_nothing(data: Any, row: Array) -> None:
    pass


@hook
def no_bound(data: Any, row: Array) -> int:
    return 0


@hook
def unit_cost(data: Any, row: Array, action: int) -> int:
    return 1


def fixed_count(count: int) -> Hook:
    """The `action_count` of a domain in which every state has as many."""

    @hook
    def action_count(data: Any, row: Array) -> int:
        return count

    return action_count


@dataclass(frozen=True)
class Rules:
    """The compiled half of a domain. Domains with equal rules share kernels, and differ only in `data`."""

    cells: int
    bits: int  # every cell, derived ones too, is below 2**bits
    action_count: Hook  # (data, row) -> n: the actions worth trying are 0 .. n-1
    cost: Hook  # (data, row, action) -> its cost, at least 0, or ILLEGAL
    apply: Hook  # (data, row, action): makes a legal move in place
    is_goal: Hook  # (data, row) -> bool
    bound: Hook = no_bound  # (data, row) -> a cheap estimate that is admissible and consistent
    derived: int = 0  # how many derived cells follow the state
    derive: Hook = derive_nothing  # (data, row): fills them in
    inverse: tuple[int, ...] | None = None  # the action that undoes each one, at the same cost
    partial_inverse: tuple[int, ...] | None = None  # in its place, with NO_ACTION where none undoes one
    redundant: tuple[tuple[int, int], ...] = ()  # pairs of actions that a random walk never makes in a row

    def __post_init__(self) -> None:
        freeze_hooks(self)

    @property
    def undoing(self) -> tuple[int, ...] | None:
        """`inverse`, or else `partial_inverse`."""
        return self.inverse or self.partial_inverse

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.uint8 if self.bits <= 8 else np.uint16 if self.bits <= 16 else np.uint32)

    @property
    def words(self) -> int:
        """The size of a row in 64-bit words."""
        return -(-(self.cells + self.derived) * self.dtype.itemsize // 8)

    @property
    def width(self) -> int:
        """The size of a row in cells."""
        return self.words * 8 // self.dtype.itemsize


class Symmetry(NamedTuple):
    """A map of states that keeps the distance to the goal: image[cells[c]] = values[c, state[c]]."""

    cells: Array
    values: Array  # (cells, values), or (values,) if all cells have the same map

    def __call__(self, states: Array) -> Array:
        images = np.empty_like(states)
        each_cell = () if self.values.ndim == 1 else (np.arange(len(self.cells)),)
        images[..., self.cells] = self.values[*each_cell, states]
        return images

    def inverse(self) -> "Symmetry":
        cells, values = np.argsort(self.cells), np.argsort(self.values)
        return Symmetry(cells, values if values.ndim == 1 else values[cells])

    @property
    def inputs(self) -> Array:
        """The image of each pair (cell, value), numbered cell * values + value."""
        return (self.cells[:, None] * self.values.shape[-1] + self.values).ravel()


class Ranking(NamedTuple):
    """A numbering of states, with no gaps, that covers all the solvable ones."""

    size: int
    rank: Hook  # (data, row) -> its number, or a negative number for an unsolvable state that has none
    unrank: Hook  # (data, number, row): writes the state, but not the derived cells
    formula: str = ""  # of the size, for messages
    data: tuple[Any, ...] | None = None  # what its hooks are given in place of the domain's


@dataclass(frozen=True)
class Features:
    """Small integers that are worked out from a state, which a network may read in place of its cells."""

    name: str  # a model records it, so it must change whenever their meaning does
    count: int
    values: int  # each is in range(values), and that is at most 256
    write: Hook  # (data, row, out, work): fills the uint8 out[:count]
    work_size: int = 0  # of `work`, an int32 array that starts as zeros, and may serve as a cache

    def __post_init__(self) -> None:
        freeze_hooks(self)


class Domain(ABC):
    name: str  # for messages and tables
    identity: dict[str, Any]  # JSON; equal exactly when states, moves, costs and goal are
    rules: Rules
    data: tuple[Any, ...] = ()  # the first argument of every hook
    goal: Array  # (cells,)
    values: int  # the cells of a state are in range(values)
    branching: int  # the greatest action count
    walk_length: int  # of the random walks that make training states; above most distances
    dead_end_excess: float | None = None  # if given, training labels stop this far above `rules.bound`
    mean_distance: float | None = None  # of `random_states`, if it is known and beyond a quick search's reach
    unit_costs: bool = True
    cost_dtype: type[np.generic] = np.int32  # float64 unless all path costs are integers below 2**30
    cost_precision: float = 0.0  # how far, as a share, the domain has rounded real costs of moves
    implied_value: int | None = None  # a value whose place follows from the others, so networks skip it
    mirror: Symmetry | None = None  # a symmetry of the domain that is its own inverse
    in_every_pattern: tuple[int, ...] = ()  # items that decide which moves are legal, such as a blank
    projects: bool = False  # whether its pattern databases come from `abstraction`
    typed_goal: str | None = None  # if `parse` relabels states: the goal that it reads as `goal`
    typed_items: Mapping[int, int] = MappingProxyType({})  # then: the `pattern_items` that it renames

    @abstractmethod
    def parse(self, text: str) -> Array:
        """The state that a person typed. Raises InputError with the cause."""

    @abstractmethod
    def format(self, state: Array) -> str:
        """The text that `parse` reads."""

    @abstractmethod
    def format_moves(self, start: Array, actions: Sequence[int]) -> str: ...

    @abstractmethod
    def random_states(self, count: int, rng: np.random.Generator) -> Array:
        """(count, cells), uniform over the solvable states."""

    @property
    def whole_costs(self) -> bool:
        return self.unit_costs or self.cost_dtype is np.int32

    @property
    def is_users(self) -> bool:
        """Whether a user wrote part of it. Its tables are then checked before they prove anything."""
        return not type(self).__module__.startswith("search.domains.")

    @property
    def goals(self) -> Array:
        """(count, cells): where backward searches and walks begin. A domain may have more than `goal`."""
        return self.goal[None]

    def random_goals(self, count: int, rng: np.random.Generator) -> Array:
        """(count, cells): where the walks that make training states begin."""
        goals = self.goals
        return goals[rng.integers(len(goals), size=count)]

    @property
    def sources(self) -> dict[str, Any]:
        """JSON by config key: what decides `goals` and `random_states` beside the identity."""
        return {}

    @property
    def most_states(self) -> int | None:
        """For a domain with no ranking: no more states than this can reach the `goals`."""
        return None

    @property
    def fewest_states(self) -> int | None:
        """To let exact distances do without a ranking: about so many states are solvable, or more."""
        return 1 if self.is_users and type(self).ranking is Domain.ranking else None

    def recall(self, source: Callable[[dict[str, Any], Callable[[], Array]], tuple[Array, float]]) -> None:  # noqa: B027
        """May keep in a `TableSource` what `random_states` has to work out first."""

    def toward(self, goal: str) -> "Domain":
        """The same moves with the goal that a person typed; this domain itself, if that is its own.

        Where the other keeps this identity, every table and model serves it: see `search.domains.goals`.
        """
        if len(self.goals) > 1 or not np.array_equal(self.parse(goal), self.goal):
            raise InputError(f"{goal[:60]!r} is not the goal of {self.name}, which takes no other")
        return self

    @property
    def standard(self) -> "Domain":
        """The domain of this identity that relabels nothing."""
        return self

    def from_typed(self, states: Array) -> Array:
        """As `parse` does, for arrays of the numbers that a person would type."""
        return states

    def as_typed(self, states: Array) -> Array:
        return states

    @property
    def settings(self) -> dict[str, Any]:
        """The identity, with the goal as it was given. Results go by this."""
        return self.identity | ({"goal": self.typed_goal} if self.typed_goal else {})

    def require_valid(self, state: Array) -> None:
        """Raises InputError for cells that are in range but make no state. Kernels trust a state."""
        self.parse(self.format(state))

    def why_unsolvable(self, state: Array) -> str | None:
        """The reason, where it is known without a search that `state` cannot reach the goal."""
        return None

    def backward(self) -> "Domain":
        """The domain with every move reversed."""
        if self.rules.inverse is None:
            raise InputError(f"{self.name} has no backward moves")
        return self

    def ranking(self) -> Ranking:
        """Lets a plain array hold a value for every state."""
        raise InputError(f"{self.name} has no numbering of its states")

    def features(self) -> Features:
        """What the small network reads with `model.features=true`."""
        raise InputError(f"{self.name} has no features, so model.features must be false")

    def input_structure(self) -> InputStructure:
        """What `model=tied` ties its weights by."""
        same = np.arange(self.rules.cells * self.values)
        symmetries = [same] if self.mirror is None else [same, self.mirror.inputs.astype(np.int64)]
        return InputStructure.plain(self.rules.cells, self.values, symmetries)

    def exact_formula(self) -> "Heuristic | None":
        """The true cost to go, if it can be computed with no table. Raises InputError past its limits."""
        return None

    def pattern_ranking(self, pattern: tuple[int, ...]) -> Ranking:
        """An abstraction that follows only some `pattern_items`, which gives the domain pattern databases.

        States share a number if those items stand alike in them, and each move must treat such states alike.
        `unrank` writes any row with that number.
        """
        raise InputError(
            f"{self.name} has no patterns, so it has no pattern databases" + _PROJECT * self.is_users
        )

    def abstraction(self, pattern: tuple[int, ...], additive: bool) -> "Abstraction":
        """In place of `pattern_ranking`, if the domain `projects`. `additive` lets others' moves be free."""
        raise NotImplementedError

    def shared_move(self, patterns: Sequence[tuple[int, ...]]) -> str | None:
        """Says which move may change the numbers of two of the patterns. If none can, their tables add up."""
        return f"a move of {self.name} may change several patterns"

    @property
    def pattern_items(self) -> Sequence[int]:
        """What a pattern may hold. Default patterns are runs of these, so the most telling come first."""
        return range(self.values)

    @property
    def partitions(self) -> dict[str, list[list[int]]]:
        """Sets of patterns that have a name. The first, if there is one, is the default."""
        return {}

    @property
    def traits(self) -> dict[str, Any]:
        """JSON that a model keeps beside the identity, where that is a digest of more than a model needs."""
        return {}

    def symmetry_to(self, identity: dict[str, Any]) -> Symmetry | None:
        """A map from this domain's states to those of the different domain with that identity and traits."""
        return None

    def approximation_to(self, identity: dict[str, Any]) -> Symmetry | None:
        """Such a map that changes distances by a few moves, which will do to guide a search."""
        return None

    def contexts(self, states: Array) -> Array | None:
        """(count,) small integers, if which moves are legal, and what they do, depends on nothing but these.

        Two move sequences that agree on one state must agree on every state of the same context, as those of
        a puzzle whose pieces all differ do. Depth-first search then skips one of them.
        """
        return None
