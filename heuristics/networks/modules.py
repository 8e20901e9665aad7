"""Torch modules as heuristics, through the batch form."""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor, nn

from heuristics.networks.devices import require_working, torch_device, turn_on
from heuristics.networks.model import Model
from heuristics.networks.output import calibrated
from search.domain import Array, Domain
from search.heuristic import Heuristic

_AT_ONCE = 10_000


def to_arrays(tensors: Mapping[str, Tensor]) -> dict[str, Array]:
    """Copies."""
    return {name: tensor.detach().to("cpu", copy=True).numpy() for name, tensor in tensors.items()}


def batch_function(module: nn.Module, device: str = "cpu") -> Callable[[Array], Array]:
    """Moves the module to the device and into evaluation mode. It gets int64 (count, cells) states."""
    require_working(where := torch_device(device))
    module.to(where).eval()

    def evaluate(states: Array) -> Array:
        # Bytes are widened on the device. Torch does little with the wider unsigned types.
        sent = torch.from_numpy(states.astype(np.uint8 if states.dtype == np.uint8 else np.int64))
        with turn_on(where), torch.inference_mode():
            values = torch.cat([module(part.long()) for part in sent.to(where).split(_AT_ONCE)]).cpu()
        return values.double().numpy()

    return evaluate


def torch_heuristic(domain: Domain, model: Model, module: nn.Module, device: str) -> Heuristic:
    """The weights are the module's. `model` says what its outputs mean."""
    outputs_of = batch_function(module, device)

    def evaluate(states: Array) -> Array:
        images = model.symmetry(states) if model.symmetry else states
        return calibrated(domain, model, states, outputs_of(images)[:, 0])

    def action_values(rows: Array) -> Array:
        outputs = outputs_of(states := rows[:, : domain.rules.cells])
        return calibrated(domain, model, states, outputs[:, 0])[:, None] + outputs[:, 1:]

    # A symmetry does not say how it maps actions.
    actions = action_values if model.architecture.actions and not model.symmetry else None
    return Heuristic("learned", domain, function=evaluate, action_values=actions, nbytes=_bytes(module))


def module_heuristic(domain: Domain, module: nn.Module, *, device: str = "cpu") -> Heuristic:
    """Any module that maps (count, cells) states to (count,) or (count, 1) costs to go."""
    network = batch_function(module, device)

    def evaluate(states: Array) -> Array:
        values = network(states)
        return values[:, 0] if values.shape[1:] == (1,) else values

    return Heuristic("learned", domain, function=evaluate, nbytes=_bytes(module))


def _bytes(module: nn.Module) -> int:
    return sum(tensor.nbytes for tensor in module.state_dict().values())
