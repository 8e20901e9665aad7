"""The network in training and its optimiser."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor, nn

from heuristics.networks.model import Model
from heuristics.networks.modules import new_module, seeded
from heuristics.networks.small.centring import Centring
from heuristics.networks.small.module import SmallNetwork
from search.domain import Array, Domain
from train.distributed import ProcessGroup
from train.samplers import Examples
from train.settings import ModelSettings

_WARM_UP_STEPS = 50
_FALLING_SHARE = 0.7  # of the budget, over which the learning rate falls to 0


class Learner:
    def __init__(
        self, domain: Domain, settings: ModelSettings, move_cost: float, seed: int, team: ProcessGroup
    ) -> None:
        self.architecture = architecture = settings.architecture(domain)
        self.domain, self.settings, self.team, self.rate = domain, settings, team, 0.0
        with seeded(seed, team.device):
            if own := settings.own:
                made = own.new(domain, architecture.outputs)
                own.require_restorable(domain, architecture.outputs, made)
            else:
                made = new_module(domain, architecture, move_cost)
        self.module = made.to(team.device).train()
        self.parameters: list[Tensor] = [each for each in self.module.parameters() if each.requires_grad]
        self.mirror = domain.mirror if settings.tied else None
        if self.mirror is not None:
            self._mirrored_rows = torch.from_numpy(self.mirror.inputs)
            with torch.no_grad():
                self._symmetrise(self.parameters)
                for parameter in self.parameters:  # keep the mean of the biases and the spread of the weights
                    parameter *= 0.5 if parameter.ndim == 1 else 0.5**0.5
        self.centring: Centring | None = None
        if isinstance(self.module, SmallNetwork):
            self.centring = Centring(self.module.first, self.module.first_bias)
            decays = {
                self.module.first: settings.weight_decay,
                self.module.second.weight: settings.weight_decay,
            }
            groups = [{"params": each, "weight_decay": decays.get(each, 0.0)} for each in self.parameters]
            eps = 1e-8 * move_cost**2  # as the gradients scale, or small costs would not be learned
            self.optimiser: torch.optim.Optimizer = torch.optim.AdamW(
                groups, betas=(0.9, 0.99), eps=eps, fused=True
            )
        else:
            self.optimiser = torch.optim.Adam(self.parameters, fused=True)

    def set_rate(self, step: int, began: int, budget_used: float) -> None:
        """A run that is trained further warms up again, from the step where that `began`, to the rate that
        a new run would have at this share of the budget."""
        if self.settings.decay is None:
            warmth = min((step - began + 1) / _WARM_UP_STEPS, 1)
            factor = warmth * min(max(1 - budget_used, 0) / _FALLING_SHARE, 1)
        else:
            factor = self.settings.decay**step
        self.rate = self.settings.learning_rate * factor
        for group in self.optimiser.param_groups:
            group["lr"] = self.rate

    def step(self, shards: Sequence[Examples], pool: Executor) -> float:
        """One update by the mean squared error of a batch. Each shard's gradient has a thread of its own."""
        others = [pool.submit(self._gradients, shard) for shard in shards[1:]]
        loss, *gradients = self._gradients(shards[0])
        for other in others:
            torch._foreach_add_([loss, *gradients], other.result())
        self.team.add_up([loss, *gradients])
        self._symmetrise(gradients)
        for parameter, gradient in zip(self.parameters, gradients, strict=True):
            parameter.grad = gradient  # Adam does not mind that these are sums and not means
        with self.centring.update() if self.centring else nullcontext():
            self.optimiser.step()
        return loss.item() / (len(shards) * self.team.size)

    def _symmetrise(self, tensors: list[Tensor]) -> None:
        """Weights that start symmetric and get symmetric gradients stay so, and each state teaches twice."""
        if self.mirror is not None:
            assert isinstance(self.module, SmallNetwork)
            torch._foreach_add_(tensors, self.module.mirrored(tensors, self._mirrored_rows))

    def _gradients(self, shard: Examples) -> list[Tensor]:
        states, excess, regrets = (torch.from_numpy(array).to(self.team.device) for array in shard)
        outputs = self.module(states)
        loss = nn.functional.mse_loss(outputs[:, 0], excess)
        if self.architecture.actions:
            errors = (outputs[:, 1:] - regrets.nan_to_num()) * regrets.isfinite()
            loss = loss + errors.square().mean()
        gradients = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        return [loss.detach(), *(gradient.to_dense().contiguous() for gradient in gradients)]

    def after_round(self, states: Array) -> bool:
        """End a round: keep the small network in shape on these states. Are all weights finite?"""
        if isinstance(self.module, SmallNetwork) and self.centring:
            both = states if self.mirror is None else np.concatenate([states, self.mirror(states)])
            self.centring.observe(both)
            self.module.after_round(torch.from_numpy(both))
        self.team.follow(self.module)
        return all(parameter.detach().sum().isfinite() for parameter in self.parameters)

    def snapshot(self) -> Model:
        tensors, own = _to_arrays(self.module.state_dict()), self.settings.own
        if own is not None:
            tensors = own.probed(self.domain, self.architecture.outputs, tensors)
        return Model(self.architecture, tensors, own=own)

    def state(self) -> dict[str, Array]:
        moments = self.optimiser.state_dict()["state"]
        flat = {f"adam.{i}.{name}": tensor for i, group in moments.items() for name, tensor in group.items()}
        shares = {"shares": self.centring.shares} if self.centring else {}
        return _to_arrays({**self.module.state_dict(), **flat, **shares})

    def restore(self, state: Mapping[str, Array]) -> None:
        tensors = {name: torch.tensor(array) for name, array in state.items()}
        moments: dict[int, dict[str, Tensor]] = {}
        for name in [name for name in tensors if name.startswith("adam.")]:
            _, index, moment = name.split(".")
            moments.setdefault(int(index), {})[moment] = tensors.pop(name)
        if self.centring:
            self.centring.shares = tensors.pop("shares", self.centring.shares)
        self.module.load_state_dict(tensors)
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})


def _to_arrays(tensors: Mapping[str, Tensor]) -> dict[str, Array]:
    return {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}
