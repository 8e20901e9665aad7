"""The keys of a run, with their types. conf/config.yaml has their defaults and meanings."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from experiments.config.loader import DEFAULTS, Loader
from experiments.config.overrides import Typed, as_words
from experiments.options import unknown
from search.errors import InputError
from search.support.machine import allowed_cores

Group = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class InstanceLimits:
    seconds: float | None = None
    nodes: int | None = None
    memory_mb: float | None = None


@dataclass(frozen=True, kw_only=True)
class Config:
    """A group stays as it was given, until a `Resolver` makes a component of it."""

    stage: str
    domain: Group
    heuristic: Group
    search: Group
    model: Group
    sampler: Group
    target: Group
    loss: Group
    optimizer: Group
    experiment: Group
    train: Group
    trained: Group
    retrain: bool
    instances: str | None
    state: str | None
    first: int | None
    shard: str | None
    limits: InstanceLimits
    depth: float | None
    label: str | None
    objective: str | None
    topic: str | None
    runs: Path
    title: str | None
    baseline: str | None
    table: Group
    only: str
    remove: str | None
    seed: int
    threads: int | None
    device: str
    out: Path | None
    overwrite: bool
    store: Path
    data_dir: Path
    hydra: Group
    # The rest are no keys.
    loader: Loader = field(compare=False)
    typed: Typed  # the overrides that made this config
    launch: str  # of the command; it overwrites or retrains a folder once, however often a job is begun
    swept: Typed = field(default_factory=dict)  # those in which the jobs of its sweep differ
    jobs_at_once: int = 1  # that share this machine's cores and memory
    check_only: bool = False  # the stage stops when it would claim its folder

    def __post_init__(self) -> None:
        limits = {f"limits.{name}": value for name, value in vars(self.limits).items()}
        for key, value in {"first": self.first, "threads": self.threads, **limits}.items():
            if value is not None and not value > 0:
                raise InputError(f"{key} must be above 0, not {value}")
        for key in self.trained.keys() - DEFAULTS["trained"]:
            raise unknown("key", f"trained.{key}", [f"trained.{name}" for name in DEFAULTS["trained"]])
        if self.seed < 0:
            raise InputError(f"seed must be 0 or more, not {self.seed}")

    @property
    def cores(self) -> int:
        """`threads`, or else this job's share of the cores."""
        return self.threads or max(allowed_cores() // self.jobs_at_once, 1)

    @property
    def overrides(self) -> Typed:
        return {key: text for key, text in self.typed.items() if key != "out"}

    @property
    def origin(self) -> dict[str, Any]:
        """What a manifest says of the command."""
        command = shlex.join(["hstar", self.stage, *self.loader.flag_words, *as_words(self.typed)])
        return {"command": command, "overrides": self.overrides, "swept": list(self.swept)}
