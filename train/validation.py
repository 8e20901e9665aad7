"""How good a network is while it trains. The loss says little, since the network makes its own labels."""

import numpy as np

from heuristics.formulas import domain_bound
from search.algorithms.best_first import astar
from search.domain import Array, Domain
from search.expansion import scramble, to_rows
from search.heuristic import Heuristic
from search.result import Limits, Status
from search.rounding import overestimates
from train.calibration import spread_states
from train.searches.beams import Outlook, look_ahead

_STATES, _PROVED_STATES, _PROOF_NODES = 1000, 100, 50_000
GREEDY_SEARCHES, _SEARCHES, _SEARCH_WIDTH = 200, 32, 16
_PATIENCE = 32  # without it, searches that go round in circles would take most of the time
_BANDS = 4


class Validation:
    """Without `truth`, errors are measured on states near enough for a short A* to prove their distance."""

    def __init__(self, domain: Domain, truth: Heuristic | None) -> None:
        rng = np.random.default_rng(0)  # the same states for every run, so that curves compare
        self.domain, states = domain, spread_states(domain, _STATES, rng)
        self._starts = to_rows(domain, states[:GREEDY_SEARCHES])
        self._instances = to_rows(domain, domain.random_states(_SEARCHES, np.random.default_rng(1)))
        if truth is not None:
            distances = truth(states)
        else:
            bound = domain_bound(domain)
            states = scramble(domain, rng.integers(1, min(domain.walk_length, 60) + 1, _PROVED_STATES), rng)
            results = [astar(domain, bound, state, limits=Limits(nodes=_PROOF_NODES)) for state in states]
            distances = np.array([r.cost if r.status == Status.SOLVED else np.inf for r in results], float)
        known = np.isfinite(distances)
        self.states, self.distances = states[known], distances[known]

    def figures(self, heuristic: Heuristic, values: Array) -> dict[str, float]:
        """`values` are the heuristic's, of `states`."""
        found, errors = self._look(heuristic, self._starts, 1).found, values - self.distances
        return {
            "mean_absolute_error": float(abs(errors).mean()),
            "mean_error": float(errors.mean()),
            "overestimate_rate": float(overestimates(values, self.distances).mean()),
            "greedy_solve_rate": float(np.isfinite(found).mean()),
        }

    def by_distance(self, errors: Array) -> dict[str, float]:
        """The mean error in equal bands of true distance, from near to far."""
        bands = (banded(self.distances, _BANDS) == band for band in range(_BANDS))
        return {
            f"{number}: {self.distances[at].min():g} to {self.distances[at].max():g}": float(
                errors[at].mean()
            )
            for number, at in enumerate(bands, 1)
            if at.any()
        }

    def search(self, heuristic: Heuristic) -> dict[str, float]:
        """Narrow beams from random states. The length is of those solved, and the nodes are of all."""
        outlook = self._look(heuristic, self._instances, _SEARCH_WIDTH)
        costs = outlook.found[np.isfinite(outlook.found)]
        length = {"search_length": float(costs.mean())} if len(costs) else {}
        return {
            "search_solve_rate": len(costs) / _SEARCHES,
            **length,
            "search_nodes": outlook.expanded / _SEARCHES,
        }

    def _look(self, heuristic: Heuristic, rows: Array, width: int) -> Outlook:
        return look_ahead(self.domain, heuristic, rows, self.domain.walk_length, width, patience=_PATIENCE)


def banded(distances: Array, count: int) -> Array:
    """Which of `count` equal bands, from 0 to the greatest, each distance lies in."""
    return np.digitize(distances, np.linspace(0, distances.max(initial=0), count + 1)[1:-1])
