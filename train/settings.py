"""What a training run can be told. These are the config groups `train`, `model` and `target`."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from heuristics.networks.model import Architecture, Kind
from heuristics.networks.small.compiled import BLOCK
from search.domain import Domain
from search.errors import InputError

if TYPE_CHECKING:
    from heuristics.networks.own import OwnNetwork

DEFAULT_SECONDS = 180.0


def _require_positive(group: str, settings: object, *names: str) -> None:
    for name in names:
        if (value := getattr(settings, name)) is not None and not 0 < value < float("inf"):
            raise InputError(f"{group}.{name} must be above 0, not {value}")


@dataclass(frozen=True, kw_only=True)
class TrainSettings:
    """With both budgets, the first to run out ends the run; with neither, it takes DEFAULT_SECONDS."""

    seconds: float | None = None  # all but compilation and set-up, so validation and calibration too
    steps: int | None = None
    checkpoint_seconds: float = 10.0

    def __post_init__(self) -> None:
        _require_positive("train", self, "seconds", "steps", "checkpoint_seconds")


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    kind: Kind = "small"
    width: int = 256
    hidden: int = 32
    blocks: int = 0
    batch_size: int = 2048
    learning_rate: float = 3e-3
    weight_decay: float = 0.1  # of the small network's first two layers, as in AdamW
    decay: float | None = None  # of the rate at each step; by default it falls to 0 as the budget ends
    symmetric: bool = True  # tie the small network's weights, so that a state and its mirror image read alike
    calibrate: bool = True
    actions: bool = False  # one more output for each action, for Q* and for pruning moves
    module: Any = None  # the source of an OwnNetwork
    options: dict[str, Any] = field(default_factory=dict)  # and its keyword arguments

    def __post_init__(self) -> None:
        _require_positive("model", self, "width", "hidden", "batch_size", "learning_rate", "decay")
        if not 0 <= self.weight_decay < float("inf"):
            raise InputError(f"model.weight_decay is at least 0, not {self.weight_decay}")
        if self.kind == "resnet" and (self.batch_size < 2 or self.blocks < 0):
            raise InputError("the resnet needs a model.batch_size of 2 or more, and model.blocks from 0 up")
        if (self.decay or 0) > 1:
            raise InputError(f"model.decay is at most 1, not {self.decay}")
        if self.kind == "small" and (self.width % BLOCK or self.hidden % 4 or self.blocks):
            raise InputError(
                f"the small model needs a width that {BLOCK} divides, a hidden that 4 divides, and no blocks"
            )
        if self.kind != "own" and (self.module is not None or self.options):
            raise InputError(f"model.module and model.options are for model=own, not {self.kind}")
        if self.kind == "own" and self.module is None:
            raise InputError("model=own needs model.module, a Python file with a function make_network")
        try:
            json.dumps(self.options)
        except TypeError as error:
            raise InputError(f"model.options are stored with the model as JSON: {error}") from error
        for name in ("width", "hidden", "blocks") if self.kind == "own" else ():
            if getattr(self, name) != getattr(ModelSettings, name):
                raise InputError(f"your own network takes its sizes as options, such as model.options.{name}")

    @cached_property
    def own(self) -> "OwnNetwork | None":
        if self.kind != "own":
            return None
        from heuristics.networks.own import OwnNetwork  # torch takes a second to import

        return OwnNetwork(self.module, self.options)

    @property
    def tied(self) -> bool:
        """Half of the blocks mirror the other half, so their number must be even. Actions have no mirror."""
        return self.symmetric and self.kind == "small" and self.width % (2 * BLOCK) == 0 and not self.actions

    def architecture(self, domain: Domain) -> Architecture:
        return Architecture(self.kind, self.width, self.hidden, self.blocks, self.actions * domain.branching)


@dataclass(frozen=True, kw_only=True)
class TargetSettings:
    labels: Literal["backup", "walk_length", "exact", "solutions"] = "backup"
    horizon: int = 1  # moves that a backup looks ahead
    search_share: float = 0.5  # of the states come from beam searches, and the rest from random walks
    search_width: int = 4  # of those beams, of a longer backup, and of the searches for solutions
    walk_length: int | None = None  # by default the domain's
    refresh_steps: int = 8  # between renewals of the network that labels
    refresh_loss: float | None = None  # renew it only when the loss is below this

    def __post_init__(self) -> None:
        _require_positive(
            "target", self, "horizon", "search_width", "walk_length", "refresh_steps", "refresh_loss"
        )
        if not 0 <= self.search_share < 1:
            raise InputError(f"target.search_share is at least 0 and below 1, not {self.search_share}")
        if self.search_share and self.labels == "walk_length":
            raise InputError("only random walks have a length: set target.search_share=0")
