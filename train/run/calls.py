"""Calling a component with what it asks for by name: the run's objects, the current `step`, and `log`."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from statistics import fmean
from typing import Any

from search.component import Component
from train.signatures import SUPPLIED


class Calls:
    def __init__(self, supplied: Mapping[str, Any]) -> None:
        self.step, self._supplied = 0, supplied
        self._logged: dict[str, list[float]] = defaultdict(list)

    def bound(self, group: str, part: Component, **more: Any) -> Callable[..., Any]:
        offered = {**self._supplied, **more, "log": partial(self._log, group)}
        function = part.bind(**{name: value for name, value in offered.items() if name in SUPPLIED[group]})
        if part.takes("step") and "step" in SUPPLIED[group]:
            return lambda *arguments: function(*arguments, step=self.step)
        return function

    def take_logged(self) -> dict[str, float]:
        """The mean of each scalar since the last call."""
        logged, self._logged = self._logged, defaultdict(list)
        return {name: fmean(values) for name, values in list(logged.items()) if values}

    def _log(self, group: str, name: str, value: Any) -> None:
        self._logged[f"{group}/{name}"].append(value.item() if hasattr(value, "item") else float(value))
