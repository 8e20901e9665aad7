"""The 95% interval of a share, such as that of the instances that were solved.

Everything here speaks of the rarer outcome, and calls it a failure. So the upper end is the one towards 50%.
"""

import numpy as np

from experiments.reporting.statistics.intervals import Estimate
from experiments.reporting.statistics.spread import Design, Spread, t_quantile, variance_factors
from search.domain import Array

_Z = t_quantile(1e9)
# Seeds whose logits have the variance v pull the logit of their mean towards 0 by sqrt(1 + _PULL * v).
_PULL = (16 * 3**0.5 / (15 * np.pi)) ** 2


@np.errstate(all="ignore")
def share(design: Design, values: Array) -> Estimate:
    """Of values that are 0 or 1: Wilson's interval, for as many independent trials as would give the same
    spread (Korn and Graubard).

    With one seed that is all, with a continuity correction. Without it, some shares are covered only 84% of
    the time. With more seeds half of it is enough, at the lower end, since their t covers the rest.
    """
    spread = design.spread(values)
    is_low = spread.mean <= 0.5
    failing = np.where(is_low, spread.mean, 1 - spread.mean)
    variance, unbiased = failing * (1 - failing), 1 - 1 / spread.instances
    # Each is a variance of the share, in units of that of one trial: so 1 / an effective number of trials.
    fixed = np.fmax(spread.over_instances * unbiased / variance, 1 / spread.values)
    shared = np.fmax(spread.shared * unbiased / variance, 0)
    seeds = np.fmax(spread.over_seeds / variance, 0)  # times t squared

    is_alone = spread.seeds == 1
    whole = np.maximum(seeds + _Z**2 * shared, _Z**2 * fixed)
    # More failures bring more spread, so the lower end needs t only for what noise does not explain.
    needed = _Z**2 * fixed + np.fmax(seeds - spread.seed_t**2 * (fixed - shared), 0)
    low = np.minimum(
        _wilson(np.maximum(failing - np.where(is_alone, 1 / 2, 1 / 4) * fixed, 0), _Z**2 * fixed, -1),
        _wilson(failing, needed + 2 * failing * (whole - needed), -1),
    )
    high = np.where(
        is_alone,
        _wilson(
            np.minimum(failing + fixed / 2, 1), _Z**2 * np.where(failing > 0, fixed, 1 / spread.instances), 1
        ),
        _with_bad_seeds(design, values, spread, failing, whole),
    )
    ends = np.where(is_low, [low, high], [1 - high, 1 - low])
    return Estimate(spread.mean, *np.clip(ends, 0, 1))


def _with_bad_seeds(design: Design, values: Array, spread: Spread, failing: Array, weight: Array) -> Array:
    """The upper end. Rare failures come mostly from a few bad seeds, and a sample that lacks those shows too
    few failures and too little spread. So the end also allows for the greatest variance among the seeds'
    logits that the sample leaves likely. The two distances add as squares (the MOVER of Zou and Donner).

    A few failures say little of how they cluster. So those that were not seen may strike all seeds of an
    instance at once, and weigh the more, the fewer seeds there are.
    """
    unseen = np.maximum(_Z**2 / spread.instances, _Z * spread.seed_t / spread.values)
    high = _logit(_wilson(failing, weight, 1, np.maximum(weight, unseen)))
    centre = _logit(np.maximum(failing, 0.5 / spread.values))
    among = _PULL * design.among_seeds(values, lambda ones, size: _logit((ones + 0.5) / (size + 1)))
    pulled = centre * np.sqrt((1 + among) / (1 + among * variance_factors(spread.seeds - 1)))
    return 1 / (1 + np.exp(-centre - np.hypot(high - centre, pulled - centre)))


def _wilson(found: Array, weight: Array, side: int, further: Array | None = None) -> Array:
    """The p on that side with (p - found)² = weight * p * (1 - p), where `weight` is z² / trials.

    `further` is the weight of the part of p * (1 - p) that lies beyond found * (1 - found).
    """
    further = weight if further is None else further
    shift = further * (0.5 - found)
    return found + (shift + side * np.sqrt(shift**2 + weight * found * (1 - found) * (1 + further))) / (
        1 + further
    )


def _logit(shares: Array) -> Array:
    return np.log(shares / np.maximum(1 - shares, 0))
