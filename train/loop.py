"""A training run: rounds, curves and checkpoints, then calibration and the model's folder."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter

from heuristics.learned import from_model
from heuristics.networks.model import MANIFEST
from heuristics.networks.modules import torch_device
from search.domain import Domain
from search.errors import InputError
from search.heuristic import Heuristic
from search.provenance import code_version, hardware
from train.budget import Budget
from train.calibration import calibrate
from train.checkpoint import read_checkpoint, write_checkpoint
from train.settings import ModelSettings, TargetSettings, TrainSettings
from train.training import Training
from train.validation import Validation

CHECKPOINT = "checkpoint.safetensors"
_POINTS = 40  # on a curve, at least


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

    `truth` gives exact distances, for the curves and for `labels="exact"`.
    """
    where, folder, checkpoint = torch_device(device), Path(out, "model"), Path(out, CHECKPOINT)
    if model.kind == "small" and where.type != "cpu":
        raise InputError(f"the small model trains on the CPU; device={device} is for model=resnet")
    recipe = {
        "domain": domain.identity,
        **domain.sources,
        "seed": seed,
        "train.seconds": settings.seconds,
        "train.steps": settings.steps,
    }
    for group, values in (("model", model), ("target", target)):
        recipe |= {f"{group}.{key}": value for key, value in asdict(values).items()}
    groups, saved = (
        read_checkpoint(checkpoint) if checkpoint.exists() else ({}, {"recipe": recipe, "seconds": 0.0})
    )
    if changed := [
        f"{k} was {v}, is {recipe.get(k)}" for k, v in saved["recipe"].items() if recipe.get(k) != v
    ]:
        raise InputError(
            f"{checkpoint} was made with other settings ({'; '.join(changed)}). Choose another out=."
        )
    if (folder / MANIFEST).exists():
        if not groups:
            raise InputError(
                f"{folder} already holds a model, and no checkpoint is beside it. Choose another out=."
            )
        progress(f"Training had finished, after {saved['states']:,} states.")
        return folder

    version = code_version()  # now, since a checkout may move on while this trains
    budget = Budget(settings, model.calibrate, saved["seconds"])
    with _workers(threads, model) as pool:
        training = Training(domain, model, target, seed, threads, where, truth)
        if groups:
            training.restore(groups, saved)
            progress(f"Going on from step {training.step:,}.")
        validation = Validation(domain, truth)

        def save() -> None:
            groups, counts = training.state()
            write_checkpoint(checkpoint, groups, {"recipe": recipe, "seconds": budget.seconds, **counts})

        # TensorBoard drops what a broken run logged after its checkpoint.
        with SummaryWriter(str(out), purge_step=training.step + 1) as writer:
            for scalars in _fit(training, budget, pool, save, settings.checkpoint_seconds):
                scalars |= validation(from_model(domain, training.learner.snapshot(), device=device))
                _log(writer, scalars, training.step)
                progress(_LINE.format(budget.seconds, training.step, *(scalars[key] for key in _SHOWN)))

            trained = training.learner.snapshot()
            if model.calibrate:
                raw, rng = from_model(domain, trained, device=device), np.random.default_rng([seed, 1])
                calibration = calibrate(
                    domain, raw, training.states, rng, pool, budget.limit - budget.seconds
                )
                trained = replace(trained, calibration=calibration)
            final = validation(from_model(domain, trained, device=device))
            _log(
                writer, {name.replace("validation/", "final/"): x for name, x in final.items()}, training.step
            )

    facts: dict[str, Any] = {
        "domain": domain.identity,
        "domain_name": domain.name,
        "seed": seed,
        "settings": recipe,
    }
    facts |= {"steps": training.step, "states": training.states, "seconds": round(budget.seconds, 1)}
    facts |= {"threads": threads, "device": device, "hardware": hardware(), "code_version": version}
    replace(trained, facts=facts).save(folder)
    return folder


_SHOWN = ("train/loss", "validation/mean_error", "validation/greedy_solve_rate", "train/states_per_second")
_LINE = "{:5.0f} s  step {:<7,} loss {:.3f}  error {:+.2f}  greedy solves {:.0%}  {:,.0f} states/s"


def _fit(
    training: Training, budget: Budget, pool: Executor, save: Callable[[], None], checkpoint_seconds: float
) -> Iterator[dict[str, float]]:
    """Run rounds until the budget is spent, and yield their figures now and then."""
    saved_at = logged_at = budget.seconds
    used = logged_use = budget.used(training.step)
    logged_states, losses = training.states, []
    save()
    while used < 1:
        losses.append(training.run_round(pool, used, budget.steps))
        used, now = budget.used(training.step), budget.seconds
        if used >= 1 or now - logged_at > 30 or (used - logged_use > 1 / _POINTS and now - logged_at > 1):
            yield {
                "train/loss": float(np.mean(losses)),
                "train/states_per_second": (training.states - logged_states) / (now - logged_at),
                "train/learning_rate": training.learner.rate,
            }
            logged_at, logged_use, logged_states, losses = now, used, training.states, []
        if used >= 1 or now - saved_at > checkpoint_seconds:
            save()
            saved_at = now


def _log(writer: SummaryWriter, scalars: dict[str, float], step: int) -> None:
    for name, value in scalars.items():
        writer.add_scalar(name, value, step)
    writer.flush()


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
