"""A run's clock, which goes on from a checkpoint and leaves compilation out."""

import time

from search.jit import compile_seconds
from train.settings import DEFAULT_SECONDS, TrainSettings

_CALIBRATION_SHARE = 0.08  # of the time, up to a limit
_MOST_CALIBRATION_SECONDS = 60.0


class Budget:
    def __init__(self, settings: TrainSettings, calibrate: bool, spent: float) -> None:
        self.steps = settings.steps
        self._limit = settings.seconds or (float("inf") if settings.steps else DEFAULT_SECONDS)
        share = _CALIBRATION_SHARE * self._limit
        self._for_calibration = min(share, _MOST_CALIBRATION_SECONDS) if calibrate else 0.0
        self._for_validation = 0.0
        self._origin = time.perf_counter() - compile_seconds() - spent

    @property
    def seconds(self) -> float:
        """To be read by the thread that trains."""
        return time.perf_counter() - compile_seconds() - self._origin

    @property
    def seconds_left(self) -> float:
        """Before the final validation must begin."""
        return self._limit - self._for_validation - self.seconds

    def note_validation(self, seconds: float) -> None:
        """The longest is kept back for the final one, up to half of the time."""
        self._for_validation = min(max(self._for_validation, seconds), self._limit / 2)

    def used(self, step: int) -> float:
        """The share of the budget for fitting that is gone. No budget is too small for one step."""
        if not step:
            return 0.0
        for_fitting = self._limit - self._for_calibration - self._for_validation
        return max(self.seconds / for_fitting, step / self.steps if self.steps else 0.0)
