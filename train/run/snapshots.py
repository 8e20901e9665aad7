"""Copies of the network in training: to make labels, to validate and to store."""

import copy
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor, nn

from heuristics.networks.model import Model
from heuristics.networks.modules import to_arrays, torch_heuristic
from heuristics.networks.network import Network
from search.domain import Array, Domain
from search.heuristic import Heuristic


class Snapshot(NamedTuple):
    heuristic: Heuristic
    model: Callable[[], Model]


class Snapshots:
    """One of a torch network stays on its device. Its weights come to the host only when they are stored."""

    def __init__(self, domain: Domain, network: Network, module: nn.Module, device: torch.device) -> None:
        self._domain, self._network, self._device = domain, network, str(device)
        self._architecture = network.architecture(domain)
        # A module that has been trained may hold activations, which cannot be copied.
        self._untrained = nn.Module() if network.compiled else copy.deepcopy(module).eval()
        self._names = list(network.tensors(module))

    def of(self, weights: Mapping[str, Tensor]) -> Snapshot:
        domain, network, architecture = self._domain, self._network, self._architecture
        if network.compiled:
            model = Model(architecture, to_arrays(weights))
            return Snapshot(network.heuristic(domain, model), lambda: model)
        module = copy.deepcopy(self._untrained)
        module.load_state_dict(weights)
        return Snapshot(
            torch_heuristic(domain, Model(architecture, {}), module, self._device),
            cache(
                lambda: Model(architecture, to_arrays(module.state_dict()) | network.proof(domain, module))
            ),
        )

    def restored(self, tensors: Mapping[str, Array]) -> Snapshot:
        return self.of({name: torch.tensor(tensors[name]) for name in self._names})
