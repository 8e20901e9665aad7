"""The one rule for costs that are equal but for rounding.

Equal sums of real costs differ in their last bits with the order of the terms. Taken at face value, that
would reopen nodes, split ties and spoil proofs, so values that agree to about 12 digits are equal. Whole
numbers are exact below `EXACT`. The hooks but `rounded` take numbers or arrays, in kernels and in Python.
"""

from typing import Any

import numpy as np

from search.errors import InputError
from search.jit import hook

EXACT = 2.0**53  # from here up, a float64 lacks some whole numbers
_NOISE, _MOST_NOISE = 2.0**-40, 2.0**-4  # relative; absolute
_NEAR_WHOLE = 1e-9  # a small estimate may be a difference of large terms, and carry their noise
_HALF, _KEPT = np.uint64(2**11), np.uint64(2**64 - 2**12)  # of the bits of a float64


@hook
def noise(cost: Any) -> Any:
    """How far from `cost` an equal one may lie."""
    return np.minimum(cost * _NOISE, _MOST_NOISE)


@hook
def cheaper(cost: Any, other: Any) -> Any:
    """Whether `cost` is below `other` by more than rounding."""
    return cost < other - noise(other)


@hook
def overestimates(h: Any, cost: Any, tolerance: Any = 0.0) -> Any:
    """Whether `h` is above `cost`, which may be off by `tolerance`. False if either is NaN."""
    return cheaper(cost + tolerance, h)


@hook
def equal(cost: Any, other: Any, tolerance: Any = 0.0) -> Any:
    """Whether neither is above the other. False if either is NaN."""
    differ = overestimates(cost, other, tolerance) | overestimates(other, cost, tolerance)
    return np.logical_not(differ | np.isnan(cost) | np.isnan(other))


@hook
def rounded(priority: float) -> float:
    """Without the bits that are noise, so that ties are ties."""
    nearest = np.uint64((np.float64(priority).view(np.uint64) + _HALF) & _KEPT).view(np.float64)
    return nearest if priority * _NOISE < _MOST_NOISE else priority


@hook
def rounded_up(bound: Any) -> Any:
    """The least whole number that is not below `bound`, but for rounding."""
    return np.ceil(bound - np.maximum(noise(abs(bound)), _NEAR_WHOLE)) + 0.0


def require_exact(cost: float) -> None:
    """A sum below `EXACT` is right, and is rightly compared with any greater one."""
    if cost >= EXACT:
        raise InputError(
            f"a path costs {cost:.16g}, and costs add up exactly only below 2^53 = {EXACT:,.0f}; "
            "divide all costs by a common factor"
        )
