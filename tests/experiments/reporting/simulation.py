"""How often each kind of interval covers a known truth, and how much wider it is than it needs to be.

    python -m tests.experiments.reporting.simulation

prints the grid that the intervals' constants were fitted on, and then one that they were not. A value is made
of a seed's effect, an instance's and noise, all normal, and then bent into the shape of a real measure. Each
trial is one method of a `Design`.
"""

from itertools import product
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from experiments.reporting.statistics import intervals
from experiments.reporting.statistics.spread import Design


def _shares(*truths):
    return {
        f"share of {p:.0%}": (intervals.share, lambda x, p=p: 1.0 * (x < NormalDist().inv_cdf(p)), p)
        for p in truths
    }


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
# The parts of the variance that come from the seed and from the instance. The rest is noise.
SOURCES = {"instances": (0.0, 0.9), "both": (0.05, 0.6), "seeds": (0.3, 0.3)}
OTHER_SOURCES = {"mixed": (0.15, 0.5), "noise": (0.02, 0.1)}


class Outcome(NamedTuple):
    coverage: float
    excess: float  # the factor by which all intervals could shrink about their values, and still cover 95%


def simulate(seeds, instances, sources, *, fixed_set, trials, kinds=KINDS):
    """With one seed an interval speaks of that seed alone, so seeds then have no effect."""
    rng, (of_seed, of_instance) = (
        np.random.default_rng([seeds, instances]),
        (SOURCES | OTHER_SOURCES)[sources],
    )
    of_seed *= seeds > 1
    normal = (
        of_seed**0.5 * rng.normal(size=(trials, seeds, 1))
        + of_instance**0.5 * rng.normal(size=(trials, 1 if fixed_set else seeds, instances))
        + (1 - of_seed - of_instance) ** 0.5 * rng.normal(size=(trials, seeds, instances))
    )
    trial, seed, instance = np.indices(normal.shape).reshape(3, -1)
    design = Design(trial, seed, instance if fixed_set else instance + seed * instances, trials)
    return {
        name: judged(kind(design, shape(normal.ravel())), truth)
        for name, (kind, shape, truth) in kinds.items()
    }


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
