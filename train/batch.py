"""What samplers, targets and losses hand to each other: states, and arrays with an entry for each.

    states        (count, cells)
    rows          the states with the cells that the domain derives, as `search.expansion` takes them
    walk_costs    of the random walk from the goal that made the state
    backups       (count, 1 + actions): one-step backups that a search has made already, or NaN
    groups        equal for states that compete: siblings, or the layer of one search
    paths         equal for the states of one solution
    g             the cost from the start of the group's or the path's search
    distances     the true costs to go, infinite at a dead end
    ceilings      what labels are cut to, in place of the domain's own ceiling

A sampler or target gives those that it knows, and any of its own. These are added for the loss:

    labels        the costs to go that the network should give
    bounds        the domain's cheap lower bound
    action_gaps   (count, actions): what each action costs more than the best one; NaN if it is illegal
"""

from typing import Any

import numpy as np
import torch

from heuristics.networks.devices import widest_float
from search.domain import Array
from search.errors import InputError

_SOURCES = {
    "walk_costs": "Only random walks have them: use sampler=walks, or target.search_share=0",
    "groups": "sampler=siblings gives them, as do sampler=searches and a mixture with searches",
    "paths": "target=solutions gives them",
}


class MissingArray(InputError, AttributeError):
    pass


class Batch:
    """Its arrays are its attributes."""

    def __init__(self, states: Any = None, **arrays: Any) -> None:
        self.arrays: dict[str, Array] = arrays if states is None else {"states": states, **arrays}

    def __getattr__(self, name: str) -> Any:
        if name not in (arrays := vars(self).get("arrays", {})):
            hint = _SOURCES.get(name, f"It has {', '.join(arrays)}")
            raise MissingArray(f"the batch has no {name}. {hint}")
        return arrays[name]

    def __len__(self) -> int:
        return len(next(iter(self.arrays.values())))

    def with_arrays(self, **arrays: Any) -> "Batch":
        return Batch(**self.arrays | arrays)

    def take(self, indices: Array) -> "Batch":
        return Batch(**{name: array.take(indices, axis=0) for name, array in self.arrays.items()})

    def shuffled(self, count: int, rng: np.random.Generator, together: str | None = None) -> "Batch":
        """Cut or repeated to `count`. States with one value of the array `together` stay side by side."""
        order = rng.permutation(len(self))
        if together is not None:
            numbers = np.unique(self.arrays[together], return_inverse=True)[1]
            order = np.argsort(order[numbers], kind="stable")
        return self.take(np.resize(order, count))


class TensorBatch(Batch):
    """The part of a batch for one step, as a loss sees it. An array becomes a tensor when it is read."""

    def __init__(self, batch: Batch, part: slice, device: torch.device) -> None:
        super().__init__(**{name: array[part] for name, array in batch.arrays.items()})
        self.device = device

    def __getattr__(self, name: str) -> torch.Tensor:
        tensor = torch.from_numpy(super().__getattr__(name))
        dtype = widest_float(self.device) if tensor.dtype == torch.float64 else tensor.dtype
        vars(self)[name] = tensor = tensor.to(dtype).to(self.device)
        return tensor

    def was_read(self, name: str) -> bool:
        return name in vars(self)
