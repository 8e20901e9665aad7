"""The best network of a run, which becomes the model if training has clearly made it worse since.

Networks are judged by their greedy solve rate, since the loss also climbs in sound runs.
"""

from dataclasses import dataclass, field
from typing import Any

from search.domain import Array
from train.validation import GREEDY_SEARCHES

_FIRST_MILESTONE = 256
_LEAST_FALL, _STANDARD_ERRORS = 0.1, 3


@dataclass
class Best:
    step: int = 0
    solve_rate: float = 0.0
    latest_solve_rate: float = 0.0
    tensors: dict[str, Array] = field(default_factory=dict)

    @property
    def facts(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "tensors"}

    def consider(self, step: int, solve_rate: float, tensors: dict[str, Array]) -> None:
        self.latest_solve_rate = solve_rate
        if solve_rate >= self.solve_rate:
            self.step, self.solve_rate, self.tensors = step, solve_rate, tensors

    @property
    def beats_latest(self) -> bool:
        """By more than chance explains."""
        variance = sum(p * (1 - p) for p in (self.solve_rate, self.latest_solve_rate)) / GREEDY_SEARCHES
        return self.solve_rate - self.latest_solve_rate >= max(_LEAST_FALL, _STANDARD_ERRORS * variance**0.5)


def passes_milestone(before: int, step: int) -> bool:
    """Candidates come at powers of two and never by the clock, so that equal runs choose alike."""
    return step >= _FIRST_MILESTONE and step.bit_length() > before.bit_length()
