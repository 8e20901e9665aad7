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
from train.beams import Beams, advance, look_ahead, start_beams
from train.settings import TargetSettings

_PATIENCE, _KICK = 16, 6  # layers between checks of a search's progress; moves that free it
_STRIDE = 8  # the most moves of a walk between two of its samples
_STATES_PER_SOLUTION = 32


class Examples(NamedTuple):
    states: Array  # (count, cells)
    excess: Array  # (count,) float32: the label, less the domain's cheap bound


class Walks(NamedTuple):
    rows: Array
    last: Array  # action
    moves: Array
    costs: Array


class Sampler:
    """One thread's stream of examples, `size` to a round."""

    def __init__(self, domain: Domain, target: TargetSettings, size: int, rng: np.random.Generator) -> None:
        self.domain, self.target, self.size, self.rng = domain, target, size, rng
        self.length = target.walk_length or domain.walk_length
        starts = max(size // _STATES_PER_SOLUTION, 1) if target.labels == "solutions" else size
        searches = int(starts * target.search_share / target.search_width)
        count = starts - searches * target.search_width
        last, moves = np.full(count, NO_ACTION, np.int32), np.zeros(count, np.int64)
        self.walks = Walks(goal_rows(domain, count, rng), last, moves, np.zeros(count))
        self._walk(rng.integers(self.length, size=count))
        scrambled = scramble(domain, rng.integers(1, self.length + 1, size=searches), rng)
        self.beams = start_beams(to_rows(domain, scrambled), np.arange(searches))
        self.marks = np.full(searches, np.inf)  # each search's h at its last check
        self.ages = rng.integers(self.length, size=searches)  # spread, so that they never end together

    @property
    def move_cost(self) -> float:
        """The mean cost of a move, which sets the scale of the labels."""
        return float(self.walks.costs.sum() / max(self.walks.moves.sum(), 1)) or 1.0

    def draw(self, heuristic: Heuristic) -> Examples:
        """`heuristic` steers the beams and makes the labels; for exact labels it is the truth."""
        self._walk(self.rng.integers(1, _STRIDE + 1, size=len(self.walks.rows)))
        rows = np.concatenate([self.walks.rows, self.beams.rows])
        rows, labels = self._label(heuristic, rows, self._search(heuristic))
        goals, bounds = inspect(self.domain, rows)
        excess = np.where(goals, 0.0, labels) - bounds
        order = np.resize(self.rng.permutation(len(rows)), self.size)
        return Examples(
            rows[:, : self.domain.rules.cells].take(order, axis=0), excess[order].astype(np.float32)
        )

    def _label(self, heuristic: Heuristic, rows: Array, beam_backups: Array) -> tuple[Array, Array]:
        domain, target = self.domain, self.target
        if target.labels == "walk_length":
            return rows, self.walks.costs
        if target.labels == "solutions":
            outlook = look_ahead(domain, heuristic, rows, self.length, target.search_width, paths=True)
            goal = goal_rows(domain, 1, self.rng)
            return np.concatenate([goal, outlook.path_rows]), np.append(0.0, outlook.path_costs)
        if target.labels == "exact":
            labels = heuristic.of_rows(rows)
        elif target.horizon > 1:
            labels = np.minimum(*look_ahead(domain, heuristic, rows, target.horizon, target.search_width)[:2])
        else:
            walkers = start_beams(self.walks.rows, np.arange(len(self.walks.rows)))
            labels = np.concatenate([advance(domain, heuristic, walkers, 0)[0], beam_backups])
        if domain.rules.inverse is None:  # a search may reach a dead end, which is then worse than any walk
            labels = np.minimum(labels, 2 * self.walks.costs.max() + 1)
        return rows, labels

    def _walk(self, steps: Array) -> None:
        rows, last, moves, costs = self.walks
        over = (moves >= self.length) | ((last == NO_ACTION) & (moves > 0))
        rows[over] = goal_rows(self.domain, int(over.sum()), self.rng)
        last[over], moves[over], costs[over] = NO_ACTION, 0, 0.0
        costs += walk(self.domain.backward(), rows, last, steps, self.rng)
        moves += steps

    def _search(self, heuristic: Heuristic) -> Array:
        """Take every beam one layer on, and restart those that ended. Returns the old layers' backups."""
        backups, beams = advance(self.domain, heuristic, self.beams, self.target.search_width)
        self.ages += 1
        ended = (self.ages > self.length) | (np.bincount(beams.search, minlength=len(self.ages)) == 0)
        ended[self.beams.search[inspect(self.domain, self.beams.rows)[0]]] = True
        self.ages[ended], self.marks[ended] = 0, np.inf
        starts = to_rows(self.domain, self.domain.random_states(int(ended.sum()), self.rng))
        kicked = self._kick(beams, ~ended & (self.ages % _PATIENCE == 0))
        fresh = start_beams(starts, np.flatnonzero(ended))
        ended[kicked.search] = True
        parts = beams.where(~ended[beams.search]), kicked, fresh
        self.beams = Beams(*map(np.concatenate, zip(*parts, strict=True)))
        return backups

    def _kick(self, beams: Beams, due: Array) -> Beams:
        """New beams, a few random moves away, for the `due` searches whose h has stopped falling.

        Left to circle, they would fill the batches with the same few states and never near the goal.
        """
        best = beams.where((np.diff(beams.search, prepend=-1) != 0) & due[beams.search])
        h = best.f - best.g
        stuck = best.where(h >= self.marks[best.search] - self.move_cost)
        self.marks[best.search], self.marks[stuck.search] = h, np.inf
        walk(self.domain, stuck.rows, stuck.banned, np.full(len(stuck.rows), _KICK), self.rng)
        return start_beams(stuck.rows, stuck.search)

    def state(self) -> dict[str, Array]:
        random = np.frombuffer(json.dumps(self.rng.bit_generator.state).encode(), np.uint8)
        walks = {f"walks.{name}": array for name, array in self.walks._asdict().items()}
        beams = {f"beams.{name}": array for name, array in self.beams._asdict().items()}
        return {"random": random, "ages": self.ages, "marks": self.marks, **walks, **beams}

    def restore(self, state: Mapping[str, Array]) -> None:
        self.rng.bit_generator.state = json.loads(state["random"].tobytes())
        self.ages, self.marks = state["ages"], state["marks"]
        self.walks = Walks(*(state[f"walks.{name}"] for name in Walks._fields))
        self.beams = Beams(*(state[f"beams.{name}"] for name in Beams._fields))
