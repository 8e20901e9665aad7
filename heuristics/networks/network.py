"""The contract of a network: the keys that all have, how its torch module is made, and how search runs it.

A module maps (count, cells) states to (count, 1 + actions) outputs. Training calls these methods of it, if it
has them:

    parameter_groups()     what the optimiser is given in place of `parameters()`
    updating(rate)         a context manager around the optimiser's step; the gradients are in `.grad`
    after_round(states)    without gradients, on some of the round's states

Nothing here imports torch, which takes a second and which search with the small network does not need.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from heuristics.networks.model import MISFIT, Architecture, Model
from heuristics.tables import claim_memory
from search.domain import Array, Domain, Symmetry
from search.errors import InputError, require_positive
from search.heuristic import Heuristic
from search.support.progress import silent

if TYPE_CHECKING:
    from torch import Tensor, nn

_SIZES = ("width", "hidden", "blocks")
_BYTES_A_WEIGHT = 64  # with its gradient, its moments, the other networks, and a checkpoint in the writing


@dataclass(frozen=True, kw_only=True)
class Network(ABC):
    """Its fields are the keys `model.*`."""

    batch_size: int = 1024
    learning_rate: float = 0.001
    decay: float | None = None  # of the rate at each step, in place of a schedule
    calibrate: bool | None = None  # by default, as the loss says
    residual: bool = True  # learn what the domain's cheap bound lacks, and not h itself
    actions: bool = False  # one more output for each action, for Q* and for pruning moves

    kind: ClassVar[str]  # in a model's manifest
    betas: ClassVar[tuple[float, float]] = (0.9, 0.999)  # that suit it, for Adam
    compiled: ClassVar[bool] = False  # runs in kernels: on the CPU, and in hstar's threads and not torch's

    def __post_init__(self) -> None:
        require_positive("model", batch_size=self.batch_size, learning_rate=self.learning_rate)
        if self.decay is not None and not 0 < self.decay <= 1:
            raise InputError(f"model.decay is above 0 and at most 1, not {self.decay}")

    @classmethod
    def of(cls, architecture: Architecture, module: Any = None) -> Self:
        """The network of a stored model. `module` is the code that the user names for it."""
        if module is not None:
            raise InputError(f"it is a {cls.kind} model, so heuristic.module has no use")
        return cls(**{name: getattr(architecture, name) for name in _SIZES if hasattr(cls, name)})

    @property
    def code(self) -> Any:
        """What `of` needs as `module`."""
        return None

    @property
    def settings(self) -> dict[str, Any]:
        """Its keys, as JSON that changes when training would."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def architecture(self, domain: Domain) -> Architecture:
        width, hidden, blocks = (getattr(self, name, 0) for name in _SIZES)
        return Architecture(self.kind, width, hidden, blocks, self.actions * domain.branching, self.residual)

    def inputs(self, domain: Domain) -> tuple[int, int]:
        """How many numbers it reads of a state, and how many values each has."""
        return domain.rules.cells, domain.values

    @abstractmethod
    def new_module(
        self, domain: Domain, outputs: int, move_cost: float = 1.0, device: str = "cpu"
    ) -> "nn.Module":
        """With random weights. `move_cost` is the mean cost of a move, and so the scale of the labels.

        It may be run on `device` only, and the caller moves it there.
        """

    def tensors(self, module: "nn.Module") -> "dict[str, Tensor]":
        """The weights, as a model stores them."""
        return module.state_dict()

    def proof(self, domain: Domain, module: "nn.Module") -> dict[str, Array]:
        """What a model keeps beside the weights, for `require_same`. The module is in evaluation mode."""
        return {}

    def restored(self, domain: Domain, model: Model, device: str = "cpu") -> "nn.Module":
        import torch

        with torch.device("meta"):
            module = self.new_module(domain, model.architecture.outputs)
        try:
            module.load_state_dict(
                {name: torch.from_numpy(t) for name, t in model.tensors.items()}, assign=True
            )
        except RuntimeError as error:
            raise InputError(MISFIT) from error
        return module

    def relabelled(self, model: Model, symmetry: Symmetry) -> Model:
        """The model that values a state as this one values its image."""
        return replace(model, symmetry=symmetry)

    def heuristic(self, domain: Domain, model: Model, device: str = "cpu") -> Heuristic:
        """In torch, a batch at a time."""
        from heuristics.networks.modules import torch_heuristic

        return torch_heuristic(domain, model, self.restored(domain, model, device), device)

    def require_device(self, device: str) -> None:
        if device != "cpu":
            from heuristics.networks.devices import torch_device

            torch_device(device)
            if self.compiled:
                raise InputError(
                    f"the {self.kind} model runs on the CPU; device={device} is for torch models"
                )

    def require_same(self, domain: Domain, model: Model, device: str) -> None:  # noqa: B027
        """Raises InputError if the model shows that other code than this network's was trained."""

    def require_room(self, domain: Domain) -> None:
        """To train. A first layer has a row for each value of each cell: on a graph, for each node."""
        width = self.architecture(domain).width
        weights = math.prod(self.inputs(domain)) * width
        what, advice = f"a first layer of {weights:,} weights", "lower model.width, or bring your own network"
        if weights + width >= 2**31:  # the compiled network's offsets have 32 bits
            raise InputError(f"{what} is beyond the limit of {2**31:,}; {advice}")
        claim_memory(f"training {what}", _BYTES_A_WEIGHT * weights, advice, silent)
