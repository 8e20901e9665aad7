"""Whether a device trains, resumes and searches with each kind of network as the CPU does, and how fast."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from heuristics.learned import learned
from heuristics.networks.model import Model, load_model
from heuristics.networks.network import Network
from heuristics.networks.own import Own
from heuristics.networks.resnet import ResNet
from heuristics.networks.small.network import Small
from search.algorithms.best_first import bwas
from search.domain import Array, Domain
from search.expansion import scramble
from search.result import Limits, Status
from train.loop import train
from train.recipe import Recipe
from train.settings import TrainSettings

SECONDS = 10.0  # of training with each network, if no budget is given
_FIRST_STEPS, _COMPARED, _BATCH, _NODES = 8, 500, 10_000, 200_000
# As shares of the CPU's. They leave room for bfloat16, and a fault gives about 1.
MOST_ERRORS = {"value_error": 0.05, "gradient_error": 0.25}


def perceptron(cells: int, values: int, outputs: int) -> nn.Module:
    """It stands for a user's own."""
    hidden = nn.Linear(8 * cells, 128), nn.ReLU(), nn.Dropout(0.1)
    return nn.Sequential(nn.Embedding(values, 8), nn.Flatten(), *hidden, nn.Linear(128, outputs))


def check_device(
    domain: Domain, device: str, threads: int, seed: int, budget: TrainSettings
) -> Iterator[dict[str, Any]]:
    """A row for each network. The full `resnet` would take minutes on a CPU, so there it is a narrow one."""
    narrow: dict[str, Any] = {"width": 256, "hidden": 64, "batch_size": 1000} if device == "cpu" else {}
    for name, make, where in (
        ("small", Small, "cpu"),
        ("narrow resnet" if narrow else "resnet", partial(ResNet, **narrow), device),
        ("own", partial(Own, module=perceptron), device),
    ):
        recipe = Recipe(model=partial(make, calibrate=False))
        with tempfile.TemporaryDirectory() as out:
            fit = partial(train, domain, Path(out), recipe=recipe, seed=seed, threads=threads, device=where)
            folder, rate = _trained_twice(fit, budget)
            figures = _used(domain, recipe.network, folder, where, threads, np.random.default_rng(seed))
        yield {"network": name, "device": where, "trained_per_second": rate, **figures}


def faults(row: dict[str, Any]) -> list[str]:
    wrong = [name for name, most in MOST_ERRORS.items() if not row[name] <= most]
    return [f"{row['network']}: {name}" for name in wrong + ["solved"] * (not row["solved"])]


def _trained_twice(fit: Callable[..., Path], budget: TrainSettings) -> tuple[Path, float]:
    """The second run goes on from the first one's checkpoint. Its states a second, with all its pauses."""
    first = load_model(fit(settings=TrainSettings(steps=_FIRST_STEPS))).facts
    seconds = budget.seconds or (None if budget.steps else SECONDS)
    more = TrainSettings(
        seconds=seconds and first["seconds"] + seconds, steps=budget.steps and _FIRST_STEPS + budget.steps
    )
    last = load_model(folder := fit(settings=more)).facts
    return folder, (last["states"] - first["states"]) / max(last["seconds"] - first["seconds"], 0.1)


def _used(
    domain: Domain, network: Network, folder: Path, device: str, threads: int, rng: np.random.Generator
) -> dict[str, Any]:
    model, states = load_model(folder), domain.random_states(_BATCH, rng)
    heuristic = learned(domain, folder, module=network.code, device=device, threads=threads)
    on_cpu = learned(domain, folder, module=network.code)
    heuristic(states)  # the first call compiles, or chooses the device's kernels
    started = time.perf_counter()
    values = heuristic(states)
    seconds = time.perf_counter() - started
    limits = Limits(nodes=_NODES)
    near = bwas(domain, heuristic, scramble(domain, np.array([2]), rng)[0], batch_size=100, limits=limits)
    far = bwas(domain, heuristic, states[0], batch_size=_BATCH, limits=limits)
    gradients = partial(_gradients, domain, network, model, states[:_COMPARED])
    return {
        "evaluated_per_second": len(states) / seconds,
        "generated_per_second": far.generated / far.seconds,
        "value_error": _error(values[:_COMPARED], on_cpu(states[:_COMPARED])),
        "gradient_error": 0.0 if network.compiled else _error(gradients(device), gradients("cpu")),
        "solved": near.status == Status.SOLVED,
    }


def _gradients(domain: Domain, network: Network, model: Model, states: Array, device: str) -> Array:
    module = network.restored(domain, model, device).to(device).eval()
    outputs: Tensor = module(torch.from_numpy(states.astype(np.int64)).to(device))
    gradients = torch.autograd.grad(outputs.mean(), list(module.parameters()))
    return torch.cat([gradient.flatten() for gradient in gradients]).cpu().numpy()


def _error(values: Array, expected: Array) -> float:
    return float(np.linalg.norm(values - expected) / (np.linalg.norm(expected) + 1e-30))
