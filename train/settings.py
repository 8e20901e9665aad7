"""The keys `train.*`, and the keys `target.*` that every target has. Nothing here imports torch."""

from dataclasses import dataclass
from typing import Literal

from search.errors import InputError, require_positive

DEFAULT_SECONDS = 180.0
BUDGETS = ("train.seconds", "train.steps")


@dataclass(frozen=True, kw_only=True)
class TrainSettings:
    """With both budgets, the first to run out ends the run; with neither, it takes DEFAULT_SECONDS."""

    seconds: float | None = None  # all but compilation and set-up, so validation and calibration too
    steps: int | None = None
    checkpoint_seconds: float = 10.0
    schedule: Literal["linear", "cosine", "constant"] = "linear"  # of the learning rate
    warmup_steps: int = 50

    def __post_init__(self) -> None:
        require_positive("train", seconds=self.seconds, steps=self.steps)
        require_positive("train", checkpoint_seconds=self.checkpoint_seconds)
        if self.warmup_steps < 0:
            raise InputError(f"train.warmup_steps is at least 0, not {self.warmup_steps}")


@dataclass(frozen=True, kw_only=True)
class TargetSettings:
    refresh_steps: int = 8  # between renewals of the frozen network, which makes the labels
    refresh_loss: float | None = None  # renew it only when the loss is below this
    # The states that suit the target. A sampler's key of the same name takes this value if it is null.
    search_share: float = 0.5  # of the states come from beam searches, and the rest from random walks
    search_width: int = 4  # of those beams, and of the target's own
    walk_length: int | None = None  # by default the domain's

    def __post_init__(self) -> None:
        require_positive(
            "target", **{key: value for key, value in vars(self).items() if key != "search_share"}
        )
        if not 0 <= self.search_share < 1:
            raise InputError(f"target.search_share is at least 0 and below 1, not {self.search_share}")
