"""Running rounds until the budget is spent, and when to pause for a point on the curves or a checkpoint."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from train.run.best import passes_milestone
from train.run.budget import Budget
from train.run.training import Training

_POINTS = 40  # on a curve, where time allows
_LEAST_GAP, _LONGEST_GAP = 1.0, 30.0  # seconds between points
_PAUSE_SHARE = 0.1  # of the time, at most, for the points that go by the clock


class Point(NamedTuple):
    scalars: dict[str, float]
    is_candidate: bool  # for the best network: at a milestone, or the last


def run_rounds(
    training: Training, budget: Budget, pool: Executor, save: Callable[[], object], checkpoint_seconds: float
) -> Iterator[Point]:
    """Every process of a team runs this, by the leader's clock."""

    def clock() -> tuple[float, float]:
        return training.team.lead(lambda: (budget.used(training.step), budget.seconds))

    def is_over() -> bool:
        """Within a round only a lone process reads the clock, since a team would need a message each step."""
        return budget.used(training.step) >= 1 if training.team.size == 1 else training.step == budget.steps

    used, now = clock()
    saved_at, logged_at, logged_use, logged_states, losses = now, now, used, training.states, []
    pause = speed = 0.0
    save()
    while used < 1:
        before = training.step
        losses.append(training.run_round(pool, used, is_over))
        used, now = clock()
        gap, is_candidate = now - logged_at, used >= 1 or passes_milestone(before, training.step)
        is_due = gap > _LONGEST_GAP or (used - logged_use > 1 / _POINTS and gap > _LEAST_GAP)
        if is_candidate or (is_due and pause < _PAUSE_SHARE * gap):
            if gap > _LEAST_GAP or not speed:  # a shorter gap may be one round, and cut short
                speed = (training.states - logged_states) / gap
            rate = training.learner.rate
            scalars = {"loss": float(np.mean(losses)), "states_per_second": speed, "learning_rate": rate}
            yield Point(scalars, is_candidate)
            logged_at = clock()[1]
            logged_use, logged_states, losses, pause = used, training.states, [], logged_at - now
            budget.note_validation(pause)
        if used >= 1 or now - saved_at > checkpoint_seconds:
            save()
            saved_at = now
