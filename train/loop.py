"""A training run: rounds, curves and checkpoints, then calibration and the model's folder."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from heuristics.learned import from_model
from search.blame import blaming
from search.changes import changes
from search.domain import Domain
from search.errors import InputError
from search.heuristic import Heuristic
from search.jit import preparing
from search.provenance import code_version, hardware
from train.budget import Budget
from train.calibration import calibrate
from train.checkpoint import write_checkpoint
from train.curves import Curves, write_settings
from train.folder import CHECKPOINT, MODEL, open_run
from train.recipe import flattened, grouped_settings
from train.settings import ModelSettings, TargetSettings, TrainSettings
from train.team import Team
from train.training import Training
from train.validation import Validation

_POINTS = 40  # on a curve, at least
_LEAST_FALL = 0.1  # of the greedy solve rate: 20 of its 200 states


def train(
    domain: Domain,
    out: Path,
    *,
    settings: TrainSettings = TrainSettings(),
    model: ModelSettings = ModelSettings(),
    target: TargetSettings = TargetSettings(),
    seed: int = 0,
    threads: int = 1,
    device: str = "cpu",
    truth: Heuristic | None = None,
    progress: Callable[[str], None] = lambda line: None,
) -> Path:
    """Train in `out`, or go on from its checkpoint, and return the model's folder.

    `truth` gives exact distances, for the curves and for `labels="exact"`. Under `torchrun` every process
    calls this, and has `threads` of its own.
    """
    out, team = Path(out), Team(device)
    if model.kind == "small" and team.device.type != "cpu":
        raise InputError(f"the small model trains on the CPU; device={device} is for model=resnet")
    recipe = flattened(grouped_settings(domain, settings, model, target, seed))
    if (start := team.lead(lambda: open_run(out, recipe, progress))) is None:
        return out / MODEL
    facts, where = start.facts, {"threads": threads, "processes": team.size, "device": device}
    version = code_version()  # now, since a checkout may move on while this trains
    budget = Budget(settings, model.calibrate, facts["seconds"])
    with _workers(threads, model) as pool, blaming(model.own is not None), ExitStack() as stack:
        training = Training(domain, model, target, seed, threads, team, truth)
        if start.groups:
            training.restore(start.groups, facts)
        if team.rank:
            for _ in _fit(training, budget, pool, training.state, settings.checkpoint_seconds):
                pass
            return team.lead(lambda: out / MODEL)
        if start.groups:
            progress(f"Going on from step {training.step:,}.")
        if moved := changes(facts.get("where", where), where):
            progress(f"The weights will not be those of an unbroken run: {'; '.join(moved.values())}.")
        write_settings(out, recipe | {"domain": domain.name} | where)
        with preparing():  # which the budget leaves out
            validation = Validation(domain, truth)
        curves = Curves(out, training.step, facts.get("events"), validation, lambda: budget.seconds)
        stack.enter_context(closing(curves))

        def save() -> None:
            groups, counts = training.state()
            facts.update(counts, seconds=budget.seconds, where=where, events=curves.sizes())
            write_checkpoint(out / CHECKPOINT, groups, facts)

        for scalars, last in _fit(training, budget, pool, save, settings.checkpoint_seconds):
            curves.add(training.step, {f"train/{name}": value for name, value in scalars.items()})
            scalars |= curves.validate("validation", training.step, training.heuristic(), last=last)
            progress(_LINE.format(seconds=budget.seconds, step=training.step, **scalars))
            facts["best_solve_rate"] = max(facts.get("best_solve_rate", 0.0), scalars["greedy_solve_rate"])

        trained = training.learner.snapshot()
        if model.calibrate:
            rng, seconds = np.random.default_rng([seed, 1]), budget.limit - budget.seconds
            calibration = calibrate(domain, training.heuristic(), training.states, rng, pool, seconds)
            trained = replace(trained, calibration=calibration)
        final = curves.validate("final", training.step, from_model(domain, trained, device=device), last=True)
    if warning := decline(facts.get("best_solve_rate", 0.0), final["greedy_solve_rate"]):
        progress(warning)
    record: dict[str, Any] = {"domain": domain.identity, "domain_name": domain.name, "seed": seed}
    record |= {"settings": recipe, "earlier": facts.get("earlier", [])}
    record |= {"steps": training.step, "states": training.states, "seconds": round(budget.seconds, 1)}
    record |= {**where, "hardware": hardware(), "code_version": version}
    replace(trained, facts=record).save(out / MODEL)
    return team.lead(lambda: out / MODEL)  # the others have waited for this


def decline(best: float, final: float) -> str | None:
    """Judged by the greedy solve rate, since the loss also climbs in sound runs, as their labels spread."""
    if final < best / 2 and best - final >= _LEAST_FALL:
        return (
            f"Warning: the network got worse. Greedy search solved {best:.0%} at best, and {final:.0%} "
            "in the end. Try a lower model.learning_rate."
        )
    return None


_LINE = (
    "{seconds:5.0f} s  step {step:<7,} loss {loss:.3f}  error {mean_error:+.2f}  "
    "greedy solves {greedy_solve_rate:.0%}  {states_per_second:,.0f} states/s"
)


def _fit(
    training: Training, budget: Budget, pool: Executor, save: Callable[[], object], checkpoint_seconds: float
) -> Iterator[tuple[dict[str, float], bool]]:
    """Run rounds until the budget is spent. Now and then, yield figures and whether they are the last."""

    def clock() -> tuple[float, float]:
        return training.team.lead(lambda: (budget.used(training.step), budget.seconds))

    used, now = clock()
    saved_at, logged_at, logged_use, logged_states, losses = now, now, used, training.states, []
    save()
    while used < 1:
        losses.append(training.run_round(pool, used, budget.steps))
        used, now = clock()
        if used >= 1 or now - logged_at > 30 or (used - logged_use > 1 / _POINTS and now - logged_at > 1):
            speed = (training.states - logged_states) / (now - logged_at)
            rate = training.learner.rate
            yield (
                {"loss": float(np.mean(losses)), "states_per_second": speed, "learning_rate": rate},
                used >= 1,
            )
            logged_at, logged_use, logged_states, losses = now, used, training.states, []
        if used >= 1 or now - saved_at > checkpoint_seconds:
            save()
            saved_at = now


@contextmanager
def _workers(threads: int, model: ModelSettings) -> Iterator[Executor]:
    """The small network's operations are too short for torch's own threads, so it gets ours instead."""
    before, own = torch.get_num_threads(), 1 if model.kind == "small" else threads
    torch.set_num_threads(own)
    pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(own,))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(before)
