"""The keys of the command line. A group stays a mapping until a stage binds it to its target."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil
from platformdirs import user_cache_path

from search.errors import InputError

GROUPS = ("domain", "heuristic", "search", "model", "target", "experiment")
Group = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class InstanceLimits:
    seconds: float | None = None
    nodes: int | None = None
    memory_mb: float | None = None


@dataclass(frozen=True, kw_only=True)
class Config:
    stage: str
    domain: Group = field(default_factory=dict)
    heuristic: Group = field(default_factory=dict)
    search: Group = field(default_factory=dict)
    train: Group = field(default_factory=dict)
    model: Group = field(default_factory=dict)
    target: Group = field(default_factory=dict)
    experiment: Group = field(default_factory=dict)
    instances: str | None = None
    state: str | None = None
    first: int | None = None
    limits: InstanceLimits = InstanceLimits()
    depth: float | None = None
    label: str | None = None
    only: str = ""
    topic: str | None = None
    runs: Path = Path("runs")
    seed: int = 0
    threads: int | None = None
    device: str = "cpu"
    out: Path | None = None
    overwrite: bool = False
    store: Path = field(default_factory=lambda: user_cache_path("hstar") / "store")
    data_dir: Path = field(default_factory=lambda: user_cache_path("hstar") / "data")
    words: tuple[str, ...] = ()  # the overrides that made this config

    def __post_init__(self) -> None:
        counts = {"first": self.first, "threads": self.threads}
        counts |= {f"limits.{name}": value for name, value in vars(self.limits).items()}
        for key, value in counts.items():
            if value is not None and not value > 0:
                raise InputError(f"{key} must be above 0, not {value}")
        if self.seed < 0:
            raise InputError(f"seed must be 0 or more, not {self.seed}")

    @property
    def cores(self) -> int:
        """`threads`, or else the cores that this process may use."""
        process = psutil.Process()
        allowed = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()
        return self.threads or allowed or 1
