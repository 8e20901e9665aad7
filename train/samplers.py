"""Training states and their labels.

States come from two populations that live from round to round, so that a state costs a few moves and not a
whole walk: random walks away from the goal, and narrow beam searches towards it. Without the second, a
network never sees the states that look easy and are not, which are the ones that a search steers into.
"""

import json
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from search.domain import NO_ACTION, Array, Domain
from search.expansion import goal_rows, inspect, scramble, to_rows, walk
from search.heuristic import Heuristic
from train.searches.beams import Beams, advance, look_ahead, start_beams
from train.settings import TargetSettings

_LEAST_STRIDE = 8  # a walk makes up to a stride of moves between two of its samples
_FROM_WALKS = 0.75  # of the searches start on a walk, so that many reach the goal; the rest start anywhere
_STATES_PER_SOLUTION = 32


class Examples(NamedTuple):
    states: Array  # (count, cells)
    excess: Array  # (count,) float32: the label, less the domain's cheap bound
    regrets: Array  # (count, actions) float32: what each costs more than the best; NaN if it is illegal


class Walks(NamedTuple):
    rows: Array
    last: Array  # action
    moves: Array
    costs: Array


class Sampler:
    """One thread's stream of examples, `size` to a round."""

    def __init__(
        self, domain: Domain, target: TargetSettings, size: int, rng: np.random.Generator, actions: int = 0
    ) -> None:
        self.domain, self.target, self.size, self.rng, self.actions = domain, target, size, rng, actions
        self.length = target.walk_length or domain.walk_length
        starts = max(size // _STATES_PER_SOLUTION, 1) if target.labels == "solutions" else size
        searches = int(starts * target.search_share / target.search_width)
        count = starts - searches * target.search_width
        last, moves = np.full(count, NO_ACTION, np.int32), np.zeros(count, np.int64)
        self.walks = Walks(goal_rows(domain, count, rng), last, moves, np.zeros(count))
        self._walk(rng.integers(self.length, size=count))
        scrambled = scramble(domain, rng.integers(1, self.length + 1, size=searches), rng)
        self.beams = start_beams(to_rows(domain, scrambled), np.arange(searches))
        self.ages = rng.integers(self.length, size=searches)  # spread, so that they never end together

    @property
    def move_cost(self) -> float:
        """The mean cost of a move, which sets the scale of the labels."""
        return float(self.walks.costs.sum() / max(self.walks.moves.sum(), 1)) or 1.0

    def draw(self, heuristic: Heuristic) -> Examples:
        """`heuristic` steers the beams and makes the labels; for exact labels it is the truth."""
        stride = max(_LEAST_STRIDE, self.length // 10)
        self._walk(self.rng.integers(1, stride + 1, size=len(self.walks.rows)))
        rows, searched = np.concatenate([self.walks.rows, self.beams.rows]), self._search(heuristic)
        if self.target.labels == "backup" and self.target.horizon == 1:
            backups = np.concatenate([self._back_up(heuristic, self.walks.rows), searched])
            labels = backups[:, 0]
        else:
            rows, labels = self._label(heuristic, rows)
            backups = self._back_up(heuristic, rows) if self.actions else labels[:, None]
        goals, bounds = inspect(self.domain, rows)
        if self.domain.rules.inverse is None:  # a search may reach a dead end, which is worse than any walk
            most = self.domain.dead_end_excess
            beyond_walks = 2 * self.walks.costs.max() + self.move_cost
            ceiling = np.full(len(rows), beyond_walks) if most is None else bounds + most
            labels, backups = np.minimum(labels, ceiling), np.minimum(backups, ceiling[:, None])
        excess, regrets = np.where(goals, 0.0, labels) - bounds, backups[:, 1:] - backups[:, :1]
        parts = rows[:, : self.domain.rules.cells], excess.astype(np.float32), regrets.astype(np.float32)
        order = np.resize(self.rng.permutation(len(rows)), self.size)
        return Examples(*(part.take(order, axis=0) for part in parts))

    def _back_up(self, heuristic: Heuristic, rows: Array) -> Array:
        return advance(self.domain, heuristic, start_beams(rows, np.arange(len(rows))), 0, self.actions)[0]

    def _label(self, heuristic: Heuristic, rows: Array) -> tuple[Array, Array]:
        """By any target but the one-step backup."""
        domain, target = self.domain, self.target
        if target.labels == "walk_length":
            return rows, self.walks.costs
        if target.labels == "solutions":
            outlook = look_ahead(domain, heuristic, rows, self.length, target.search_width, paths=True)
            goal = goal_rows(domain, 1, self.rng)
            return np.concatenate([goal, outlook.path_rows]), np.append(0.0, outlook.path_costs)
        if target.labels == "exact":
            return rows, heuristic.of_rows(rows)
        return rows, np.minimum(*look_ahead(domain, heuristic, rows, target.horizon, target.search_width)[:2])

    def _walk(self, steps: Array) -> None:
        rows, last, moves, costs = self.walks
        over = (moves >= self.length) | ((last == NO_ACTION) & (moves > 0))
        rows[over] = goal_rows(self.domain, int(over.sum()), self.rng)
        last[over], moves[over], costs[over] = NO_ACTION, 0, 0.0
        costs += walk(self.domain.backward(), rows, last, steps, self.rng)
        moves += steps

    def _search(self, heuristic: Heuristic) -> Array:
        """Take every beam one layer on, and restart those that ended. Returns the old layers' backups."""
        backups, beams = advance(self.domain, heuristic, self.beams, self.target.search_width, self.actions)
        self.ages += 1
        ended = (self.ages > self.length) | (np.bincount(beams.search, minlength=len(self.ages)) == 0)
        ended[self.beams.search[inspect(self.domain, self.beams.rows)[0]]] = True
        self.ages[ended] = 0
        starts = to_rows(self.domain, self.domain.random_states(int(ended.sum()), self.rng))
        on_walks = self.rng.random(len(starts)) < _FROM_WALKS
        starts[on_walks] = self.rng.choice(self.walks.rows, int(on_walks.sum()))
        parts = beams.where(~ended[beams.search]), start_beams(starts, np.flatnonzero(ended))
        self.beams = Beams(*map(np.concatenate, zip(*parts, strict=True)))
        return backups

    def state(self) -> dict[str, Array]:
        random = np.frombuffer(json.dumps(self.rng.bit_generator.state).encode(), np.uint8)
        walks = {f"walks.{name}": array for name, array in self.walks._asdict().items()}
        beams = {f"beams.{name}": array for name, array in self.beams._asdict().items()}
        return {"random": random, "ages": self.ages, **walks, **beams}

    def restore(self, state: Mapping[str, Array]) -> None:
        self.rng.bit_generator.state = json.loads(state["random"].tobytes())
        self.ages = state["ages"]
        self.walks = Walks(*(state[f"walks.{name}"] for name in Walks._fields))
        self.beams = Beams(*(state[f"beams.{name}"] for name in Beams._fields))
