"""From a network's output to h: add the domain's bound to a residual, calibrate, and pin the goal to 0."""

from functools import cache
from typing import Any

import numpy as np

from heuristics.networks.model import Model
from search.domain import Array, Domain, Rules
from search.expansion import to_rows
from search.jit import Hook, Kernel, hook


@cache
def calibration_hook(rules: Rules) -> Hook:
    is_goal, bound = rules.is_goal, rules.bound

    @hook
    def value(
        data: Any, row: Array, output: float, curve: Array, per_spacing: float, residual: bool
    ) -> float:
        cheap = bound(data, row)
        least = cheap if residual else 0
        position = (least + max(output, 0.0)) * per_spacing
        piece = np.intp(position) if position < len(curve) - 2 else len(curve) - 2
        low, high = curve[np.uintp(piece)], curve[np.uintp(piece + 1)]
        h = low + (position - piece) * (high - low)
        if output != output:
            return output  # the caller reports NaN
        return 0.0 if cheap == 0 and is_goal(data, row) else max(h, least)

    return value


def calibrated(domain: Domain, model: Model, states: Array, outputs: Array) -> Array:
    values, curve = outputs.astype(np.float64), np.array(model.calibration.curve, np.float64)
    rows, per_spacing = to_rows(domain, states), 1 / model.calibration.spacing
    _kernel(domain.rules)(domain.data, rows, values, curve, per_spacing, model.architecture.residual)
    return values


@cache
def _kernel(rules: Rules) -> Kernel:
    value = calibration_hook(rules)

    def calibrate_all(
        data: Any, rows: Array, values: Array, curve: Array, per_spacing: float, residual: bool
    ) -> None:
        for i in range(len(rows)):
            values[i] = value(data, rows[i], values[i], curve, per_spacing, residual)

    return Kernel(calibrate_all)
