"""Losses: `loss(predicted, batch, **keys)` gives a scalar tensor, a mean over the batch.

`predicted` and `batch.labels` are (count,) costs to go, with the domain's bound added if the network learns a
residual. They are float64, so that adding it rounds nothing away; mps has only float32. `train.batch` lists
what else a batch has.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.nn import functional

from search.errors import InputError, require_positive
from train.batch import Batch

F = TypeVar("F", bound=Callable[..., Any])


def calibrated(loss: F) -> F:
    """Marks a loss whose models are calibrated by default. Calibration would undo a bias that is meant."""
    vars(loss)["calibrated"] = True
    return loss


@calibrated
def mse(predicted: Tensor, batch: Batch) -> Tensor:
    return functional.mse_loss(predicted, batch.labels)


@calibrated
def huber(predicted: Tensor, batch: Batch, delta: float = 1.0) -> Tensor:
    """Squared error up to `delta`, and linear beyond it."""
    require_positive("loss", delta=delta)
    return functional.huber_loss(predicted, batch.labels, delta=delta)


def pinball(predicted: Tensor, batch: Batch, quantile: float = 0.3) -> Tensor:
    """Least at that quantile of the labels. Below 0.5, an overestimate costs more than an underestimate."""
    if not 0 < quantile < 1:
        raise InputError(f"loss.quantile is between 0 and 1, not {quantile}")
    shortfall = batch.labels - predicted
    return torch.maximum(quantile * shortfall, (quantile - 1) * shortfall).mean()


@calibrated
def ranking(
    predicted: Tensor, batch: Batch, weight: float = 1.0, margin: float = 0.5, neighbours: int = 3
) -> Tensor:
    """Squared error, plus a logistic loss on the order of g + h in each group (after Chrestien et al., 2023).

    A state is compared with the next `neighbours` of its group, where their labels' g + h differ by more than
    `margin`. The squared error holds the scale, on which the next labels depend.
    """
    require_positive("loss", weight=weight, margin=margin, neighbours=neighbours)
    groups, g = batch.groups, getattr(batch, "g", 0.0)
    first = torch.arange(len(predicted), device=predicted.device)[:, None]
    second = (first + torch.arange(1, neighbours + 1, device=predicted.device)).clamp(max=len(predicted) - 1)
    f, true_f = g + predicted, g + batch.labels
    gaps, true_gaps = f[second] - f[first], true_f[second] - true_f[first]
    pairs = (groups[first] == groups[second]) & (true_gaps.abs() > margin)
    disorder = functional.softplus(-true_gaps.sign() * gaps) * pairs
    return mse(predicted, batch) + weight * disorder.sum() / pairs.sum().clamp(min=1)
