"""Sweeps and chains of stages: their jobs, and the processes that run them."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any


def grid(axes: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Each combination of the values. The last key varies fastest."""
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
