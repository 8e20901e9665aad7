"""The keys of a run, with their types. conf/config.yaml has their defaults and meanings."""

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf
from platformdirs import user_cache_path

from experiments import CONF
from experiments.options import unknown
from search.errors import InputError
from search.support.machine import allowed_cores

TRAINING_GROUPS = ("model", "sampler", "target", "loss", "optimizer")
COMPONENTS = ("domain", "heuristic", "search", *TRAINING_GROUPS)
GROUPS = (*COMPONENTS, "experiment")
TRAINING_KEYS = ("train", *TRAINING_GROUPS)
Group = dict[str, Any]

OmegaConf.register_new_resolver("preset", lambda default: default, replace=True)
OmegaConf.register_new_resolver("user_cache", lambda name: str(user_cache_path("hstar") / name), replace=True)


@cache
def read_conf(name: str, resolve: bool = True) -> Any:
    """One of hstar's own files."""
    return OmegaConf.to_container(OmegaConf.load(CONF / f"{name}.yaml"), resolve=resolve)


def defaults() -> dict[str, Any]:
    return {k: value for k, value in read_conf("config", False).items() if k not in ("defaults", "hydra")}


def by_key(words: Iterable[str]) -> dict[str, str]:
    """Of words such as `seed=1`. The last of a key wins."""
    return dict(word.partition("=")[::2] for word in words)


def as_words(typed: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(key if key.startswith("~") else f"{key}={text}" for key, text in typed.items())


@dataclass(frozen=True)
class Source:
    """Where a user's config files are, by the names of Hydra's flags."""

    config_dir: Path | None = None
    config_path: Path | None = None
    config_name: str | None = None
    searchpath: tuple[str, ...] = ()  # what `hydra.searchpath` adds

    @property
    def flags(self) -> list[str]:
        given = {key: value for key, value in vars(self).items() if value and key != "searchpath"}
        return [f"--{key.replace('_', '-')}={value}" for key, value in given.items()]

    @property
    def folders(self) -> list[Path]:
        added = (Path(url.removeprefix("file://")) for url in self.searchpath if url.startswith("file://"))
        return [folder for folder in (self.config_dir, self.config_path, *added) if folder]

    @property
    def code_folders(self) -> list[Path]:
        """Where the modules that they name may lie: in their folder, beside it, or in the working one."""
        return [*(each for folder in self.folders for each in (folder, folder.resolve().parent)), Path()]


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
    # The rest are no keys.
    source: Source = Source()
    hydra: Group = field(default_factory=dict)  # Hydra's own node, for `${hydra:...}`
    words: tuple[str, ...] = ()  # the overrides that made this config, as typed
    swept: dict[str, str] = field(default_factory=dict)  # those in which the jobs of its sweep differ
    launch: str = ""  # of the command; it overwrites or retrains a folder once, however often a job is begun
    jobs_at_once: int = 1  # that share this machine's cores and memory
    check_only: bool = False  # the stage stops when it would claim its folder

    def __post_init__(self) -> None:
        counts = {"first": self.first, "threads": self.threads}
        counts |= {f"limits.{name}": value for name, value in vars(self.limits).items()}
        for key, value in counts.items():
            if value is not None and not value > 0:
                raise InputError(f"{key} must be above 0, not {value}")
        for key in self.trained.keys() - (known := defaults()["trained"]):
            raise unknown("key", f"trained.{key}", [f"trained.{name}" for name in known])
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
        command = shlex.join(["hstar", self.stage, *self.source.flags, *self.words])
        return {"command": command, "overrides": self.overrides, "swept": list(self.swept)}
