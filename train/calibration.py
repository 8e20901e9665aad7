"""Putting a trained network's values on the scale of true distances.

Value iteration makes a small network read high. It settles where the best move lowers the value by the move's
cost *on average*, and a network that often misses the best move gets there by stretching its scale. The order
of states stays good. So a rising curve is fitted from the network's values to the costs of solutions that it
finds itself, which are upper bounds and nearly exact. A beam search with unit costs is not changed by it.

On the 3x3x3 cube those solutions are several turns too long. There the known mean distance sets the scale.
"""

import time
from concurrent.futures import Executor

import numpy as np

from heuristics.networks.model import Calibration
from search.algorithms.beam import beam
from search.domain import Array, Domain
from search.expansion import scramble
from search.heuristic import Heuristic
from search.result import Limits

_PIECES = 8
_OVERESTIMATED = 0.002  # the share of the far states that the conservative form may overestimate here
_MOST_STATES, _FEWEST_STATES = 4000, 50
_MOST_NODES = 200_000_000


def spread_states(domain: Domain, count: int, rng: np.random.Generator) -> Array:
    """States at all depths, in random order: a third uniform, the rest from walks of mostly short length."""
    steps = 1 + (domain.walk_length * rng.random(count - count // 3) ** 2).astype(np.int64)
    return rng.permutation(
        np.concatenate([domain.random_states(count // 3, rng), scramble(domain, steps, rng)])
    )


def calibrate(
    domain: Domain,
    heuristic: Heuristic,
    nodes: int,
    rng: np.random.Generator,
    pool: Executor,
    seconds: float,
) -> Calibration:
    """Spends about `nodes` generated nodes on beam searches, and starts none after `seconds`."""
    if domain.mean_distance is not None:
        return _to_the_mean(domain, heuristic, domain.mean_distance, rng)
    states = spread_states(domain, _MOST_STATES, rng)
    values = heuristic(states)
    depth = values.mean() + 1 if domain.unit_costs else domain.walk_length / 2
    layers = min(nodes, _MOST_NODES) / (depth * domain.branching / 2)
    # More nodes go equally into more states and wider beams, and longer solutions need the wider beams.
    count = int(np.clip(64 * layers**0.5 / depth, _FEWEST_STATES, _MOST_STATES))
    width = int(max(layers / count, 4))
    limits = Limits(nodes=width * domain.branching * domain.walk_length)

    compiling = beam(domain, heuristic, states[values.argmax()], width=width, limits=limits)
    deadline = time.perf_counter() + seconds - 2 * compiling.seconds

    def cost(index: int) -> float | None:
        if index >= _FEWEST_STATES and time.perf_counter() > deadline:
            return None
        return beam(domain, heuristic, states[index], width=width, limits=limits).cost

    costs = np.array(list(pool.map(cost, range(count))), np.float64)
    solved = np.isfinite(costs)
    if solved.sum() < _FEWEST_STATES // 2 or not values[:count][solved].any():
        return Calibration()
    return fit_curve(values[:count][solved], costs[solved])


def _to_the_mean(domain: Domain, heuristic: Heuristic, mean: float, rng: np.random.Generator) -> Calibration:
    """A straight line. The margin is from walks shorter than the mean, which are nearly shortest paths."""
    usual = float(heuristic(domain.random_states(_MOST_STATES, rng)).mean())
    if not usual:
        return Calibration()
    steps = rng.integers(int(mean / 2), int(mean) + 1, _MOST_STATES)
    errors = heuristic(scramble(domain, steps, rng)) * mean / usual - steps
    return Calibration((0.0, mean), usual, _margin(errors))


def _margin(errors: Array) -> float:
    return max(float(np.quantile(errors, 1 - _OVERESTIMATED, method="higher")), 0.0)


def fit_curve(values: Array, costs: Array) -> Calibration:
    """Least absolute error, by reweighted least squares, so that a search that strayed counts for little."""
    spacing = float(values.max()) / _PIECES
    ramps = np.clip(values[:, None] / spacing - np.arange(_PIECES), 0, 1)  # the curve is the sum of its rises
    bends = np.diff(np.eye(_PIECES), axis=0)  # a piece with few states follows its neighbours
    weights, unit = np.ones(len(values)), max(float(costs.max()), 1e-9) / 100
    for _ in range(30):
        weighted = ramps.T * weights
        rises = np.linalg.solve(weighted @ ramps + bends.T @ bends, weighted @ costs)
        weights = unit / np.maximum(abs(ramps @ rises - costs), unit)
    rises = np.maximum(rises, spacing / 100)
    errors = (ramps @ rises - costs)[values >= np.median(values)]
    return Calibration((0.0, *np.cumsum(rises).tolist()), spacing, _margin(errors))
