"""A training run: rounds, curves and checkpoints, then calibration and the model's folder."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from heuristics.networks.modules import use_threads
from search.domain import Domain
from search.errors import InputError
from search.heuristic import Heuristic
from search.jit import compile_seconds, preparing
from search.support.difference import differences
from search.support.provenance import code_version, hardware
from search.user_code.errors import user_errors
from train.calibration import calibrate
from train.checkpoint import write_checkpoint
from train.curves import Curves, write_settings
from train.distributed import ProcessGroup
from train.recipe import flattened, grouped_settings
from train.run.best import Best
from train.run.budget import Budget
from train.run.folder import CHECKPOINT, MODEL, open_run
from train.run.rounds import run_rounds
from train.run.training import Training
from train.settings import ModelSettings, TargetSettings, TrainSettings
from train.validation import Validation

_LINE = (
    "{seconds:5.0f} s  step {step:<7,} loss {loss:.3f}  error {mean_error:+.2f}  "
    "greedy solves {greedy_solve_rate:.0%}  {states_per_second:,.0f} states/s"
)
_DECLINE = (
    "The model is the network of step {step:,}, whose greedy search solved {solve_rate:.0%}: the last one "
    "solved {latest_solve_rate:.0%}. A lower model.learning_rate may keep it from getting worse."
)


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
    out, team = Path(out), ProcessGroup(device)
    if model.kind == "small" and team.device.type != "cpu":
        raise InputError(f"the small model trains on the CPU; device={device} is for model=resnet")
    recipe = flattened(grouped_settings(domain, settings, model, target, seed))
    if (start := team.lead(lambda: open_run(out, recipe, progress))) is None:
        return out / MODEL
    facts, where = start.facts, {"threads": threads, "processes": team.size, "device": device}
    version = code_version()  # now, since a checkout may move on while this trains
    budget, compiled = Budget(settings, model.calibrate, facts["seconds"]), compile_seconds()
    with _workers(threads, model) as pool, user_errors(model.own is not None):
        with preparing():  # which the budget leaves out; the optimiser alone imports for a second
            training = Training(domain, model, target, seed, threads, team, truth)
            if start.groups:
                training.restore(start.groups, facts)
        if team.rank:
            for _ in run_rounds(training, budget, pool, training.state, settings.checkpoint_seconds):
                pass
            return team.lead(lambda: out / MODEL)
        if start.groups:
            progress(f"Going on from step {training.step:,}.")
        if moved := differences(facts.get("where", where), where):
            progress(f"The weights will not be those of an unbroken run: {'; '.join(moved.values())}.")
        write_settings(out, recipe | {"domain": domain.name} | where)
        with preparing():
            validation = Validation(domain, truth)
        curves = Curves(out, training.step, facts.get("events"), validation, lambda: budget.seconds)
        best = Best(**facts.get("best", {}), tensors=start.groups.get("best", {}))

        def save() -> None:
            groups, counts = training.state()
            facts.update(counts, seconds=budget.seconds, where=where, events=curves.sizes(), best=best.facts)
            write_checkpoint(out / CHECKPOINT, groups | {"best": best.tensors}, facts)

        for scalars, is_candidate in run_rounds(training, budget, pool, save, settings.checkpoint_seconds):
            curves.add(training.step, {f"train/{name}": value for name, value in scalars.items()})
            network = training.learner.snapshot()
            scalars |= curves.validate("validation", training.step, training.heuristic(network))
            progress(_LINE.format(seconds=budget.seconds, step=training.step, **scalars))
            if is_candidate:
                best.consider(training.step, scalars["greedy_solve_rate"], network.tensors)

        trained, kept_step = training.learner.snapshot(), training.step
        if best.beats_latest:
            trained, kept_step = replace(trained, tensors=best.tensors), best.step
            progress(_DECLINE.format(**best.facts))
        if model.calibrate:
            rng, heuristic = np.random.default_rng([seed, 1]), training.heuristic(trained)
            calibration = calibrate(domain, heuristic, training.states, rng, pool, budget.seconds_left)
            trained = replace(trained, calibration=calibration)
        curves.validate("final", training.step, training.heuristic(trained), last=True)
    record: dict[str, Any] = {"domain": domain.identity, "domain_name": domain.name, "seed": seed}
    record |= {"settings": recipe, "earlier": facts.get("earlier", [])}
    record |= {"steps": training.step, "kept_step": kept_step, "states": training.states}
    record |= {"seconds": round(budget.seconds, 1), "compile_seconds": round(compile_seconds() - compiled, 1)}
    record |= {**where, "hardware": hardware(), "code_version": version}
    replace(trained, facts=record).save(out / MODEL)
    return team.lead(lambda: out / MODEL)  # the others have waited for this


@contextmanager
def _workers(threads: int, model: ModelSettings) -> Iterator[Executor]:
    """The small network's operations are too short for torch's own threads, so it gets ours instead."""
    before, with_onednn = torch.get_num_threads(), torch.backends.mkldnn.enabled
    use_threads(own := 1 if model.kind == "small" else threads)
    pool = ThreadPoolExecutor(threads, initializer=use_threads, initargs=(own,))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(before)
        torch.backends.mkldnn.enabled = with_onednn
