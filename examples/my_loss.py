"""A loss for which an overestimate costs more than an underestimate."""

import torch


def cautious(predicted, batch, log, penalty: float = 3.0):
    errors = predicted - batch.labels
    log("share_over", (errors > 0).float().mean())  # a curve in TensorBoard: loss/share_over
    return (torch.where(errors > 0, penalty, 1.0) * errors.square()).mean()
