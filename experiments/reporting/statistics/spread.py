"""How far a mean may be off, given that both its seeds and its instances are samples.

A value is a seed's effect, plus an instance's, plus noise. The variance among the seeds' means holds the
first and the last. It holds the second too if each seed has its own instances. What seeds share on one
instance is missing from it, and is estimated from their covariance. The two parts are added, each with
Student's t for its own number of draws (Banerjee's rule), since one t for both is too small with few seeds.

Everything is computed for all methods at once. NaN is a missing value.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from search.domain import Array

LEVEL = 0.95
PLACE = ["method", "draw", "instance"]  # the columns that place a row in a design, as whole numbers from 0


class Spread(NamedTuple):
    """Each field has a value for each method."""

    mean: Array
    values: Array  # how many there are
    seeds: Array  # how many
    instances: Array  # how many
    over_seeds: Array  # the squared half-width among the seeds' means; 0 with one seed
    shared: Array  # the variance that `over_seeds` lacks
    over_instances: Array  # the variance, were the seeds fixed
    skew: Array  # of the mean over instances, from -1 to 1

    @property
    def t(self) -> Array:
        return t_quantiles(self.instances - 1)

    @property
    def seed_t(self) -> Array:
        return t_quantiles(self.seeds - 1)

    @property
    def half_width(self) -> Array:
        """Seeds that agree by chance cannot shrink it far below that over the instances alone."""
        both = self.over_seeds + self.t**2 * np.maximum(self.shared, 0)
        floored = np.maximum(both, self.t**2 * self.over_instances / 2)
        return np.sqrt(np.where(self.instances > 1, floored, self.over_seeds))

    @property
    def seed_error(self) -> Array:
        """The part of the standard error that the instances do not explain."""
        variance = self.over_seeds / self.seed_t**2
        return np.sqrt(np.fmax(variance - self.over_instances, 0))

    def beside(self, other: "Spread") -> "Spread":
        """Of a difference of two methods whose seeds are independent. Each spread has one side's seeds."""
        shared = self.shared + other.shared - self.over_instances
        return self._replace(over_seeds=self.over_seeds + other.over_seeds, shared=shared)


class Design:
    """Which method, seed and instance each value belongs to. Methods are numbered from 0 to `count` - 1."""

    def __init__(self, method: Array, seed: Array, instance: Array, count: int) -> None:
        self.method, self.count = method, count
        seeds, instances = _groups(method, seed), _groups(method, instance)
        self._cell = _groups(seeds, instances)
        self._seed, self._instance = _owners(self._cell, seeds), _owners(self._cell, instances)
        self._of_seed, self._of_instance = _owners(seeds, method), _owners(instances, method)

    @classmethod
    def of(cls, rows: pd.DataFrame, count: int) -> "Design":
        method, seed, instance = (rows[name].to_numpy(int) for name in PLACE)
        return cls(method, seed, instance, count)

    @np.errstate(all="ignore")
    def spread(self, values: Array) -> Spread:
        present = ~np.isnan(values)
        size = self._total(self.method, present)
        mean = self._total(self.method, np.where(present, values, 0)) / size
        residuals = values - mean[self.method]
        residuals = np.where(abs(residuals) > 1e-12 * abs(values), residuals, 0)  # rounding is no spread
        sums, counts = np.bincount(self._cell, residuals), np.bincount(self._cell, present)
        by_seed, in_seed = (np.bincount(self._seed, each) for each in (sums, counts))
        by_instance, in_instance = (np.bincount(self._instance, each) for each in (sums, counts))
        seeds = self._total(self._of_seed, in_seed > 0)
        instances = self._total(self._of_instance, in_instance > 0)
        own = sums - counts * np.nan_to_num(by_seed / in_seed)[self._seed]
        products = np.bincount(self._instance, own) ** 2 - np.bincount(self._instance, own**2)
        squares, cubes, crossed = (
            self._total(self._of_instance, each) for each in (by_instance**2, by_instance**3, products)
        )
        per_seed, per_instance = seeds / (seeds - 1) / size**2, instances / (instances - 1)
        among_seeds = t_quantiles(seeds - 1) ** 2 * per_seed * self._total(self._of_seed, by_seed**2)
        over_instances = per_instance * squares / size**2
        return Spread(
            mean,
            size,
            seeds,
            instances,
            np.where(seeds > 1, among_seeds, 0),
            np.where(seeds > 1, per_seed * per_instance * crossed, over_instances),
            over_instances,
            np.nan_to_num(cubes / squares**1.5),
        )

    @np.errstate(all="ignore")
    def among_seeds(self, values: Array, score: Callable[[Array, Array], Array]) -> Array:
        """The variance of `score`, which is given the sum and the number of each seed's values."""
        seed = self._seed[self._cell]
        sums, sizes = np.bincount(seed, np.nan_to_num(values)), np.bincount(seed, ~np.isnan(values))
        scores, method = score(sums, sizes)[sizes > 0], self._of_seed[sizes > 0]
        seeds = np.bincount(method, minlength=self.count)
        return self._total(method, (scores - (self._total(method, scores) / seeds)[method]) ** 2) / (
            seeds - 1
        )

    def _total(self, method: Array, values: Array) -> Array:
        return np.bincount(method, values, self.count).astype(float)


def _groups(first: Array, second: Array) -> Array:
    """A number for each different pair."""
    return pd.factorize(first * (second.max(initial=0) + 1) + second)[0]


def _owners(groups: Array, owner: Array) -> Array:
    """For each group, the `owner` that all its members have."""
    owners = np.zeros(groups.max(initial=-1) + 1, int)
    owners[groups] = owner
    return owners


def t_quantiles(freedom: Array) -> Array:
    return _for_each(t_quantile, freedom)


def variance_factors(freedom: Array) -> Array:
    return _for_each(variance_factor, freedom)


def _for_each(function: Callable[[float], float], freedom: Array) -> Array:
    distinct, places = np.unique(freedom, return_inverse=True)
    return np.array([function(each) for each in distinct.tolist()])[places]


@cache
def t_quantile(freedom: float) -> float:
    """The t that |T| stays below with probability `LEVEL`, to one part in 40,000.

    With t = sqrt(freedom) tan(a), the density of a is a power of cos(a). SciPy has this function, but where
    it is installed numba loads its BLAS at every start, which makes a short solve a fifth slower.
    """
    if not freedom >= 1:
        return np.nan
    angles = np.linspace(0, min(np.pi / 2, 10 / freedom**0.5), 10_001)
    angle = _quantile(angles, lambda a: np.cos(a) ** (freedom - 1), LEVEL)
    return float(freedom**0.5 * np.tan(angle))


@cache
def variance_factor(freedom: float) -> float:
    """The upper end of the interval of a variance, over its estimate: `freedom` / a chi-squared."""
    if not freedom >= 1:
        return np.nan
    ratios = np.linspace(
        0, 1 + 7 / freedom**0.5, 10_001
    )  # of the sample's standard deviation to the true one
    return (
        _quantile(ratios, lambda r: np.exp(freedom * (np.log(r) + (1 - r**2) / 2)) / r, (1 - LEVEL) / 2) ** -2
    )


def _quantile(grid: Array, density: Callable[[Array], Array], level: float) -> float:
    masses = density((grid[1:] + grid[:-1]) / 2)
    return float(np.interp(level, masses.cumsum() / masses.sum(), grid[1:]))
