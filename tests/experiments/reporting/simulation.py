"""How often each kind of interval covers a known truth, and how much wider it is than it needs to be.

    python -m tests.experiments.reporting.simulation

prints the two grids that the intervals were developed on, and then one that is held out: change no interval
to suit it. A value is made of a seed's effect, an instance's and noise, and then bent into the shape of a
real measure. Each trial is one method of a `Design`.
"""

from functools import reduce
from itertools import product
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from experiments.reporting.statistics import intervals
from experiments.reporting.statistics.shares import share
from experiments.reporting.statistics.spread import Design


def _shares(*truths):
    return {
        f"share of {p:.0%}": (share, lambda x, p=p: 1.0 * (x < NormalDist().inv_cdf(p)), p) for p in truths
    }


_NORMAL = np.linspace(-7, 7, 2801)
_BELOW = np.array([NormalDist().cdf(x) for x in _NORMAL])


def _below(normal):
    return np.interp(normal, _NORMAL, _BELOW)


# Each has the interval, the measure as a function of a standard normal, and its true value.
KINDS = {
    "cost": (intervals.amount, lambda x: 50 + 5 * x, 50),
    "nodes of A*": (intervals.amount, np.exp, np.exp(1 / 2)),
    "nodes of IDA*": (intervals.amount, lambda x: np.exp(1.7 * x), np.exp(1.7**2 / 2)),
    "geometric mean": (intervals.geometric, lambda x: x, 1),
    "median": (intervals.median, np.exp, 1),
    "difference": (intervals.mean, lambda x: x, 0),
    **_shares(0.5, 0.8, 0.96),
}
OTHER_KINDS = {
    "log-normal": (intervals.amount, lambda x: np.exp(1.35 * x), np.exp(1.35**2 / 2)),
    "mostly easy": (intervals.amount, lambda x: 1 + 100 * np.maximum(x, 0) ** 2, 51),
    **_shares(0.1, 0.7, 0.93, 0.99),
}
HELD_OUT_KINDS = {
    "uniform cost": (intervals.amount, lambda x: 20 + 10 * _below(x), 25),
    "exponential nodes": (intervals.amount, lambda x: -np.log(_below(x)), 1),
    "log-normal nodes": (intervals.amount, lambda x: np.exp(1.5 * x), np.exp(1.5**2 / 2)),
    "geometric mean": (intervals.geometric, lambda x: 2 * x + 0.2 * x**2, np.exp(0.2)),
    "median": (intervals.median, lambda x: np.exp(2 * x), 1),
    "rate": (intervals.rate, lambda x: _below(x) ** 2, 1 / 3),
    **_shares(0.4, 0.75, 0.88, 0.95, 0.98),
}
# The parts of the variance that come from the seed and from the instance. The rest is noise.
SOURCES = {"instances": (0.0, 0.9), "both": (0.05, 0.6), "seeds": (0.3, 0.3)}
OTHER_SOURCES = {"mixed": (0.15, 0.5), "noise": (0.02, 0.1)}
HELD_OUT_SOURCES = {"calm": (0.01, 0.75), "unsteady": (0.2, 0.4)}  # whose effects are logistic, not normal


class Outcome(NamedTuple):
    coverage: float
    excess: float  # the factor by which all intervals could shrink about their values, and still cover 95%


def simulate(seeds, instances, sources, *, fixed_set, trials, kinds=KINDS):
    """With one seed an interval speaks of that seed alone, so seeds then have no effect."""
    rng = np.random.default_rng([seeds, instances])
    of_seed, of_instance = (SOURCES | OTHER_SOURCES | HELD_OUT_SOURCES)[sources]
    of_seed *= seeds > 1
    scales = np.sqrt([of_seed, of_instance, 1 - of_seed - of_instance])
    sizes = [(trials, seeds, 1), (trials, 1 if fixed_set else seeds, instances), (trials, seeds, instances)]
    draw = rng.logistic if sources in HELD_OUT_SOURCES else rng.normal
    normal = sum(scale * draw(size=size) for scale, size in zip(scales, sizes, strict=True))
    if sources in HELD_OUT_SOURCES:
        normal = _made_normal(normal, scales)
    trial, seed, instance = np.indices(normal.shape).reshape(3, -1)
    design = Design(trial, seed, instance if fixed_set else instance + seed * instances, trials)
    return {
        name: judged(kind(design, shape(normal.ravel())), truth)
        for name, (kind, shape, truth) in kinds.items()
    }


def _made_normal(sums, scales):
    """Sums of logistic effects with those scales, bent into standard normals so that the truths hold."""
    grid = np.linspace(-30, 30, 3001)
    masses = [np.diff(np.tanh(grid / scale / 2)) / 2 for scale in scales if scale]
    below = reduce(np.convolve, masses).cumsum()
    ends = (np.arange(len(below)) + 1 - len(below) / 2) * (grid[1] - grid[0])
    return np.interp(sums, ends, np.interp(below, _BELOW, _NORMAL))


def judged(estimate, truth):
    """A trial without an interval is a miss."""
    value, low, high = estimate
    with np.errstate(all="ignore"):
        needed = (truth - value) / (np.where(truth > value, high, low) - value)
    needed = np.nan_to_num(np.where(truth == value, 0, needed), nan=np.inf)
    return Outcome(np.mean((low <= truth) & (truth <= high)), 1 / np.quantile(needed, 0.95, method="higher"))


def show(kinds, all_seeds, trials_by_instances, all_sources):
    print("seeds instances sources set | coverage and excess of: " + ", ".join(kinds))
    for seeds, instances, sources, fixed in product(
        all_seeds, trials_by_instances, all_sources, (True, False)
    ):
        if seeds > 1 or (fixed and sources == next(iter(all_sources))):
            trials = trials_by_instances[instances]
            outcomes = simulate(
                seeds, instances, sources, fixed_set=fixed, trials=trials, kinds=kinds
            ).values()
            figures = "  ".join(f"{coverage:6.1%} {excess:.2f}" for coverage, excess in outcomes)
            print(
                f"{seeds:2} {instances:4} {sources:9} {'fixed ' if fixed else 'random'} | {figures}",
                flush=True,
            )


if __name__ == "__main__":
    show(KINDS, (1, 3, 5, 10), {10: 4000, 100: 1500, 1000: 600}, SOURCES)
    show(OTHER_KINDS, (1, 2, 4, 7, 15), {25: 3000, 250: 1500}, OTHER_SOURCES)
    show(HELD_OUT_KINDS, (1, 3, 5, 10), {15: 4000, 60: 2500, 400: 1000}, HELD_OUT_SOURCES)
