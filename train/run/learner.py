"""The network in training, with its loss and its optimiser."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from heuristics.networks.devices import seeded, widest_float
from heuristics.networks.modules import to_arrays
from search.domain import Array, Domain
from search.errors import InputError
from search.user_code.errors import raised
from train.batch import TensorBatch
from train.checkpoint import Groups
from train.distributed import ProcessGroup
from train.recipe import Recipe
from train.run.calls import Calls
from train.run.snapshots import Snapshot, Snapshots

_PLAIN = "plain"  # the part of an optimiser's state that is not tensors, as JSON


class Learner:
    def __init__(
        self, domain: Domain, recipe: Recipe, move_cost: float, seed: int, team: ProcessGroup, calls: Calls
    ) -> None:
        self.domain, self.recipe, self.network, self.team = domain, recipe, recipe.network, team
        self.architecture = self.network.architecture(domain)
        with seeded(seed, team.device):
            module = self.network.new_module(domain, self.architecture.outputs, move_cost, str(team.device))
        self.module: Any = module
        module.to(team.device).train()
        self.snapshots = Snapshots(domain, self.network, module, team.device)
        self.parameters: list[Tensor] = [each for each in module.parameters() if each.requires_grad]
        self.loss = calls.bound("loss", recipe.loss, domain=domain)

        groups = getattr(module, "parameter_groups", self.parameters.copy)()
        rate = {"lr": recipe.learning_rate} if recipe.optimizer.takes("lr") else {}
        part = replace(recipe.optimizer, options=recipe.optimizer.options | rate)
        make = calls.bound("optimizer", part, network=self.network, module=module, move_cost=move_cost)
        try:
            self.optimizer: torch.optim.Optimizer = make(groups)
            self._full_rates = [group["lr"] for group in self.optimizer.param_groups]
        except (ValueError, TypeError, AttributeError) as error:
            raise self._unfit(error) from error
        self.rate, self.losses, self.outputs = 0.0, list[Tensor](), torch.zeros(1)

    def set_rate(self, factor: float) -> None:
        for group, full in zip(self.optimizer.param_groups, self._full_rates, strict=True):
            group["lr"] = full * factor
        self.rate = self._full_rates[0] * factor

    def predict(self, batch: TensorBatch) -> tuple[Tensor, Tensor | None]:
        """The costs to go, and the squared error of the outputs for actions if there are any."""
        outputs = self.module(batch.states)
        self.outputs, predicted = outputs.detach(), outputs[:, 0].to(widest_float(outputs.device))
        if self.architecture.residual:
            predicted = predicted + batch.bounds
        if not self.architecture.actions:
            return predicted, None
        errors = (outputs[:, 1:] - batch.action_gaps.nan_to_num()) * batch.action_gaps.isfinite()
        return predicted, errors.square().mean()

    def gradients(self, loss: Any, action_loss: Tensor | None) -> list[Tensor]:
        """The loss, then its gradients. Unlike `backward`, several threads can do this at once."""
        if not (isinstance(loss, Tensor) and loss.numel() == 1 and loss.requires_grad):
            got = (
                f"a tensor of shape {tuple(loss.shape)}" if isinstance(loss, Tensor) else type(loss).__name__
            )
            raise InputError(
                f"loss={self.recipe.loss.name} must return one number as a tensor, computed in torch from "
                f"`predicted`; it returned {got}"
            )
        total = loss if action_loss is None else loss + action_loss
        gradients = torch.autograd.grad(total, self.parameters, materialize_grads=True)
        return [total.detach().float(), *(gradient.to_dense().contiguous() for gradient in gradients)]

    def step(self, shares: Sequence[list[Tensor]]) -> None:
        """One update, by the mean of what `gradients` gave in every thread and process."""
        loss, *gradients = total = shares[0]
        for share in shares[1:]:
            torch._foreach_add_(total, share)
        self.team.add_up(total)
        if (count := len(shares) * self.team.size) > 1:
            torch._foreach_div_(total, count)
        for parameter, gradient in zip(self.parameters, gradients, strict=True):
            parameter.grad = gradient
        with self.module.updating(self.rate) if hasattr(self.module, "updating") else nullcontext():
            try:
                self.optimizer.step()
            except (TypeError, RuntimeError) as error:  # it wants a closure, or sparse gradients
                raise self._unfit(error) from error
        self.losses.append(loss.reshape(()))  # reading it now would wait for a GPU

    def after_round(self, states: Array) -> bool:
        """Are all weights finite?"""
        if hasattr(self.module, "after_round"):
            with torch.no_grad():
                self.module.after_round(torch.from_numpy(states).to(self.team.device))
        self.team.follow(self.module)
        return all(parameter.detach().sum().isfinite() for parameter in self.parameters)

    def snapshot(self) -> Snapshot:
        return self.snapshots.of(self.network.tensors(self.module))

    def state(self) -> Groups:
        state = self.optimizer.state_dict()["state"]
        flat = {f"{index}.{name}": value for index, values in state.items() for name, value in values.items()}
        moments = to_arrays({name: value for name, value in flat.items() if isinstance(value, Tensor)})
        try:
            plain = json.dumps({name: value for name, value in flat.items() if name not in moments})
        except TypeError as error:
            raise self._unfit(error) from error
        weights = to_arrays({**dict(self.module.named_buffers()), **self.module.state_dict()})
        return {"learner": weights, "optimizer": moments | {_PLAIN: np.frombuffer(plain.encode(), np.uint8)}}

    def restore(self, groups: Groups) -> None:
        weights = {name: torch.tensor(array) for name, array in groups["learner"].items()}
        self.module.load_state_dict({name: weights[name] for name in self.module.state_dict()})
        for name, buffer in self.module.named_buffers():  # also those that a model does not keep
            buffer.copy_(weights.get(name, buffer))
        flat = {name: torch.tensor(array) for name, array in groups["optimizer"].items()}
        flat |= json.loads(bytes(flat.pop(_PLAIN, b"{}")))
        state: dict[int, dict[str, Any]] = defaultdict(dict)
        for key, value in flat.items():
            index, _, name = key.partition(".")
            state[int(index)][name] = value
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": dict(state)})

    def _unfit(self, error: Exception) -> InputError:
        return InputError(f"optimizer={self.recipe.optimizer.name} cannot be used: {raised(error) or error}")
