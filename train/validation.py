"""How good a network is while it trains. The loss says little, since the network makes its own labels."""

import numpy as np

from heuristics.formulas import domain_bound
from search.algorithms.best_first import astar
from search.domain import Domain
from search.expansion import scramble, to_rows
from search.heuristic import Heuristic
from search.result import Limits, Status
from train.beams import look_ahead
from train.calibration import spread_states

_STATES, _PROVED_STATES, _PROOF_NODES = 1000, 100, 50_000


class Validation:
    """Without `truth`, errors are measured on states near enough for a short A* to prove their distance."""

    def __init__(self, domain: Domain, truth: Heuristic | None) -> None:
        rng = np.random.default_rng(0)  # the same states for every run, so that curves compare
        self.domain, self.states = domain, spread_states(domain, _STATES, rng)
        self.starts = to_rows(domain, self.states[:200])
        if truth is not None:
            self.distances = truth(self.states)
            return
        bound = domain_bound(domain)
        states = scramble(domain, rng.integers(1, min(domain.walk_length, 60) + 1, _PROVED_STATES), rng)
        results = [astar(domain, bound, state, limits=Limits(nodes=_PROOF_NODES)) for state in states]
        proved = np.array([result.status == Status.SOLVED for result in results])
        self.states, self.distances = states[proved], np.array([r.cost for r in results], np.float64)[proved]

    def __call__(self, heuristic: Heuristic) -> dict[str, float]:
        errors = heuristic(self.states) - self.distances
        found = look_ahead(self.domain, heuristic, self.starts, self.domain.walk_length, width=1).found
        return {
            "validation/mean_absolute_error": float(abs(errors).mean()),
            "validation/mean_error": float(errors.mean()),
            "validation/overestimate_rate": float((errors > 1e-6).mean()),
            "validation/greedy_solve_rate": float(np.isfinite(found).mean()),
        }
