"""Running rounds until the budget is spent, and when to pause for a point on the curves or a checkpoint."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from train.run.best import passes_milestone
from train.run.budget import Budget
from train.run.training import STEPS_IN_A_ROUND, Training
from train.settings import TrainSettings

Round = Callable[[Training, Iterable[int]], None]
_POINTS = 40  # on a curve, where time allows
_LEAST_GAP, _LONGEST_GAP = 1.0, 30.0  # seconds between points, if the budget is of seconds
_PAUSE_SHARE = 0.1  # of the time, at most, for those points
_FIRST_POINT, _FEWEST_STEPS, _MOST_STEPS = 32, 256, 2048  # and between points, if the budget is of steps
_DETAILED = 4  # every so many of those have the costlier figures


class Point(NamedTuple):
    scalars: dict[str, float]  # by their curves' names
    is_candidate: bool  # for the best network: at a milestone, or the last
    details: bool | None  # None: if time allows


def run_rounds(
    training: Training, run_round: Round, settings: TrainSettings, budget: Budget, save: Callable[[], object]
) -> Iterator[Point]:
    """Every process of a team runs this, by the leader's clock."""
    spacing = int(np.clip((settings.steps or 0) // _POINTS, _FEWEST_STEPS, _MOST_STEPS))
    spacing -= spacing % STEPS_IN_A_ROUND

    def clock() -> tuple[float, float]:
        return training.team.lead(lambda: (budget.used(training.step), budget.seconds))

    def at_fixed_point() -> bool:
        """With a budget of steps the points never go by the clock, so that runs can be compared at each."""
        step = training.step
        return (
            bool(settings.steps) and step >= _FIRST_POINT and (step.bit_count() == 1 or step % spacing == 0)
        )

    def is_over() -> bool:
        """Within a round only a lone process reads the clock, since a team would need a message each step."""
        spent = budget.used(training.step) >= 1 if training.team.size == 1 else training.step == budget.steps
        return spent or at_fixed_point()

    used, now = clock()
    saved_at, logged_at, logged_use, logged_states, losses = now, now, used, training.states, []
    pause = speed = 0.0
    save()
    while used < 1:
        before = training.step
        with closing(training.steps(settings, used, is_over)) as steps:
            run_round(training, steps)
        losses.append(training.loss)
        used, now = clock()
        gap, is_candidate = now - logged_at, used >= 1 or passes_milestone(before, training.step)
        if settings.steps:
            is_due = at_fixed_point()
            details = training.step <= _FIRST_POINT or training.step % (_DETAILED * spacing) == 0
        else:
            is_late = gap > _LONGEST_GAP or (used - logged_use > 1 / _POINTS and gap > _LEAST_GAP)
            is_due, details = is_late and pause < _PAUSE_SHARE * gap, None
        if is_candidate or is_due:
            if gap > _LEAST_GAP or not speed or len(losses) >= _FIRST_POINT // STEPS_IN_A_ROUND:
                speed = (training.states - logged_states) / gap  # not of one round, which may be cut short
            scalars = {"loss": float(np.mean(losses)), "states_per_second": speed}
            scalars |= {
                "learning_rate": training.learner.rate,
                "frozen_age": training.step - training.frozen_at,
            }
            curves = {
                f"train/{name}": value for name, value in scalars.items()
            } | training.calls.take_logged()
            yield Point(curves, is_candidate, details)
            logged_at = clock()[1]
            logged_use, logged_states, losses, pause = used, training.states, [], logged_at - now
            budget.note_validation(pause)
        if used >= 1 or now - saved_at > settings.checkpoint_seconds:
            save()
            saved_at = now
