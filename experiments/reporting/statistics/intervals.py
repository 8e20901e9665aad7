"""95% confidence intervals of means, for every method at once.

The values are a frame with a column for each measure, and an index with the level `method`. An interval is
given as its half-width. NaN is a missing value, and the width where there is too little to estimate one.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

LEVEL = 0.95


class Spread(NamedTuple):
    variance: pd.DataFrame  # of each method's mean
    freedom: pd.DataFrame

    @property
    def half_width(self) -> pd.DataFrame:
        return self.freedom.map(t_quantile) * self.variance**0.5


def spread(values: pd.DataFrame, over: str) -> Spread:
    """Takes the members of the index level `over` as the independent draws.

    If each has as many values, this is Student's interval of their means. If not, it is the cluster-robust
    interval, which stays centred on the mean of all values.
    """
    methods = values.groupby("method")
    sums = (values - methods.transform("mean")).groupby(["method", over]).sum(min_count=1)
    draws = sums.groupby("method").count().astype(float)
    draws = draws.where(draws > 1)
    squares = (sums**2).groupby("method").sum()
    return Spread(squares * draws / (draws - 1) / methods.count() ** 2, draws - 1)


def welch(first: Spread, second: Spread) -> Spread:
    """Of the difference of two independent means. One without an interval counts as exact."""
    variance = first.variance.add(second.variance, fill_value=0)
    shares = [(each.variance**2 / each.freedom).fillna(0) for each in (first, second)]
    return Spread(variance, variance**2 / (shares[0] + shares[1]))


def with_intervals(values: pd.DataFrame) -> pd.DataFrame:
    """Each method's means, and in the columns `<measure>_ci` their intervals over the level `seed`."""
    return values.groupby("method").mean().join(spread(values, "seed").half_width.add_suffix("_ci"))


@cache
def t_quantile(freedom: float) -> float:
    """The t that |T| stays below with probability `LEVEL`, to one part in 40,000.

    With t = sqrt(freedom) tan(a), the density of a is a power of cos(a). SciPy has this function, but where
    it is installed numba loads its BLAS at every start, which makes a short solve a fifth slower.
    """
    if not freedom >= 1 - 1e-9:
        return np.nan
    angles = np.linspace(0, min(np.pi / 2, 10 / freedom**0.5), 10_001)
    density = np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1)
    return float(freedom**0.5 * np.tan(np.interp(LEVEL, density.cumsum() / density.sum(), angles[1:])))
