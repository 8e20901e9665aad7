"""hstar's own optimisers, and the schedule of the learning rate.

An optimiser is `optimizer(params, lr, **keys)`: any class of `torch.optim`, or a function that returns one.
"""

import math
from collections.abc import Callable
from typing import Any

import torch

from heuristics.networks.network import Network
from search.errors import require_positive
from train.settings import TrainSettings
from train.whitening import WhitenedAdam

_FALLING_SHARE = 0.7  # of the budget, over which the linear schedule falls to 0
_SCHEDULES: dict[str, Callable[[float], float]] = {
    "linear": lambda used: min((1 - used) / _FALLING_SHARE, 1),
    "cosine": lambda used: (1 + math.cos(math.pi * used)) / 2,
    "constant": lambda used: 1.0,
}


def adam(
    params: Any,
    network: Network,
    move_cost: float,
    lr: float | None = None,
    betas: tuple[float, ...] | None = None,
    eps: float = 1e-8,
) -> torch.optim.Optimizer:
    """`eps` is for moves that cost 1. It scales as the gradients do, or small costs would not be learned."""
    return torch.optim.Adam(params, **_adams_keys(network, move_cost, lr, betas, eps))


def whitened(
    params: Any,
    network: Network,
    move_cost: float,
    rank: int = 64,
    lr: float | None = None,
    betas: tuple[float, ...] | None = None,
    eps: float = 1e-8,
) -> torch.optim.Optimizer:
    require_positive("optimizer", rank=rank)
    return WhitenedAdam(params, rank, **_adams_keys(network, move_cost, lr, betas, eps))


def _adams_keys(
    network: Network, move_cost: float, lr: float | None, betas: tuple[float, ...] | None, eps: float
) -> dict[str, Any]:
    first, second = betas or network.betas
    rate = lr or network.learning_rate
    return {"lr": rate, "betas": (first, second), "eps": eps * move_cost**2, "fused": True}


def rate_factor(settings: TrainSettings, decay: float | None, step: int, began: int, used: float) -> float:
    """Of the full learning rate, when that share of the budget is `used`.

    A run that is trained further warms up again, from the step where that `began`.
    """
    if decay is not None:
        return decay**step
    warmth = min((step - began + 1) / max(settings.warmup_steps, 1), 1)
    return warmth * _SCHEDULES[settings.schedule](min(used, 1))
