"""The keys of the command line. A group stays a mapping until a stage binds it to its target."""

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from search.errors import InputError
from search.support.machine import allowed_cores

GROUPS = ("domain", "heuristic", "search", "model", "target", "experiment")
TRAINING_KEYS = ("train", "model", "target")
NOT_KEYS = ("stage", "words", "swept", "config_dir", "jobs_at_once", "check_only")
Group = dict[str, Any]


def by_key(words: Iterable[str]) -> dict[str, str]:
    """Of words such as `seed=1`. The last of a key wins."""
    return dict(word.partition("=")[::2] for word in words)


def as_words(typed: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(key if key.startswith("~") else f"{key}={text}" for key, text in typed.items())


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
    shard: str | None = None
    limits: InstanceLimits = InstanceLimits()
    depth: float | None = None
    label: str | None = None
    only: str = ""
    topic: str | None = None
    runs: Path = Path("runs")
    baseline: str | None = None
    remove: str | None = None
    seed: int = 0
    threads: int | None = None
    device: str = "cpu"
    out: Path | None = None
    overwrite: bool = False
    store: Path = field(default_factory=lambda: user_cache_path("hstar") / "store")
    data_dir: Path = field(default_factory=lambda: user_cache_path("hstar") / "data")
    words: tuple[str, ...] = ()  # the overrides that made this config, as typed
    swept: dict[str, str] = field(default_factory=dict)  # those in which the jobs of its sweep differ
    config_dir: Path | None = None
    jobs_at_once: int = 1  # that share this machine's cores and memory
    check_only: bool = False  # the stage stops when it would claim its folder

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
        """`threads`, or else this job's share of the cores."""
        return self.threads or max(allowed_cores() // self.jobs_at_once, 1)

    @property
    def overrides(self) -> dict[str, str]:
        return {key: value for key, value in by_key(self.words).items() if key != "out"}

    @property
    def part(self) -> tuple[int, int] | None:
        """The I and N of `shard=I/N`."""
        if self.shard is None:
            return None
        match = re.fullmatch(r"(\d+)/(\d+)", self.shard)
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise InputError(f"shard must be I/N with I from 1 to N, or all/N with -m, not {self.shard!r}")
        return int(match[1]), int(match[2])

    @property
    def origin(self) -> dict[str, Any]:
        """What a manifest says of the command."""
        flags = [f"--config-dir={self.config_dir}"] if self.config_dir else []
        command = shlex.join(["hstar", self.stage, *flags, *self.words])
        return {"command": command, "overrides": self.overrides, "swept": list(self.swept)}
