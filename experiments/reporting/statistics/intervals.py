"""The kinds of 95% confidence interval. Each stays within what its measure can be.

Each function takes a `Design` and a value for each of its rows, and gives an `Estimate` for each method.
Where all values are equal there is no spread to go by, and no interval. Shares have their own module.
tests/experiments/reporting/simulation.py measures how often each kind covers the truth.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from experiments.reporting.statistics.spread import Design, Spread
from search.domain import Array

# How far a long tail lengthens an interval. They are fitted by simulation, to tails as long as those of IDA*.
_PER_ERROR, _PER_SKEW, _LONGEST_TAIL = 2.5, 1.0, 3.0


class Estimate(NamedTuple):
    value: Array
    low: Array
    high: Array

    def mapped(self, function: Callable[[Array], Array]) -> "Estimate":
        """`function` must rise."""
        return Estimate(*map(function, self))


Kind = Callable[[Design, Array], Estimate]


def mean(design: Design, values: Array) -> Estimate:
    """Of values that may have either sign."""
    return around(design.spread(values))


def around(spread: Spread) -> Estimate:
    """Student's interval, with the end on the side of the skew moved out by Johnson's term."""
    width = _or_nan(spread.half_width)
    shift = np.nan_to_num(spread.skew * (2 * spread.t**2 + 1) / 6 * spread.over_instances**0.5)
    return Estimate(
        spread.mean, spread.mean - width + np.minimum(shift, 0), spread.mean + width + np.maximum(shift, 0)
    )


@np.errstate(all="ignore")
def amount(design: Design, values: Array, least: float = 0.0) -> Estimate:
    """The mean of values that are never below `least`, such as counts of nodes.

    A few hard instances make up most of such a mean. A small sample tends to lack them, and then shows both
    too low a mean and too little spread. So the interval is made on a logarithmic scale, and its upper end
    moves out with the sample's relative error and its skew. So it does for a few bad seeds, with their own t.
    """
    spread = design.spread(values)
    excess = np.where(spread.mean > least, spread.mean - least, np.nan)
    width = _or_nan(spread.half_width) / excess
    errors = np.array([spread.over_instances**0.5, spread.seed_error]) / excess
    stretch = 1 + _PER_ERROR * errors + _PER_SKEW * np.maximum(spread.skew, 0)
    tails = np.array([spread.t, spread.seed_t]) * errors * np.sqrt(stretch**2 - 1)
    tail = np.minimum(np.nan_to_num(tails).max(axis=0), _LONGEST_TAIL)
    return Estimate(
        spread.mean, least + excess / np.exp(width), least + excess * np.exp(np.hypot(width, tail))
    )


def geometric(design: Design, logarithms: Array) -> Estimate:
    return mean(design, logarithms).mapped(np.exp)


def rate(design: Design, values: Array, least: float = 0.0) -> Estimate:
    """The mean of values that each lie between `least` and 1."""
    return mean(design, values).mapped(lambda end: np.clip(end, least, 1))


def median(design: Design, values: Array) -> Estimate:
    """Woodruff's interval: the quantiles at the ends of the interval of the share below the median."""
    order = np.lexsort((values, design.method))  # a missing value comes last
    sizes = np.bincount(design.method, minlength=design.count)
    starts, present = sizes.cumsum() - sizes, np.bincount(design.method, ~np.isnan(values), design.count)

    def quantile(shares: Array) -> Array:
        places = starts + np.clip(shares * present - 0.5, 0, np.maximum(present - 1, 0))
        found = np.interp(places, np.arange(len(values) + 1), np.append(values[order], np.nan))
        return np.where(present > 0, found, np.nan)

    middle = quantile(np.full(design.count, 0.5))
    below = design.spread(np.sign(values - middle[design.method]) / 2)
    width = _or_nan(below.half_width) * np.sqrt(1 - 1 / np.maximum(below.instances, 2))  # its mean is known
    low, high = quantile(0.5 - width), quantile(0.5 + width)
    return Estimate(middle, np.where(low < high, low, np.nan), np.where(low < high, high, np.nan))


def estimated(values: pd.DataFrame, kinds: Mapping[str, Kind], count: int) -> pd.DataFrame:
    """For each of `count` methods, the columns of `values` that `kinds` names, with their intervals."""
    design = Design.of(values, count)
    return as_columns({name: kind(design, values[name].to_numpy(float)) for name, kind in kinds.items()})


def as_columns(estimates: Mapping[str, Estimate]) -> pd.DataFrame:
    """A row for each method. `<name>_ci` is half the distance from `<name>_low` to `<name>_high`."""
    return pd.DataFrame(
        {
            name + end: column
            for name, (value, low, high) in estimates.items()
            for end, column in (("", value), ("_low", low), ("_high", high), ("_ci", (high - low) / 2))
        }
    )


def _or_nan(width: Array) -> Array:
    return np.where(width > 0, width, np.nan)
