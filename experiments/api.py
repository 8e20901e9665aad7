"""The stages as Python calls, for notebooks. They take the command line's keys, and give DataFrames."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from experiments.config import GROUPS, NOT_KEYS, Config
from experiments.config.choices import choose, facts_of, option
from experiments.config.components import make_domain, resources
from experiments.measuring.quality import QUALITY
from experiments.options import construct, parameters, unknown
from experiments.stages import COMMON_KEYS, STAGES, run_stage
from experiments.stages.distances import LAYERS
from experiments.stages.pdb import TABLES
from experiments.storage.files import cell_text
from experiments.storage.results import RESULTS
from search.domain import Domain
from search.errors import InputError
from search.heuristic import Heuristic

_TEXT_COLUMNS = ("id", "state", "moves", "reason", "iterations", "improvements", "label", "table")


class Lab:
    """A domain, and the keys that its runs share, such as `seed`, `threads` and `store`.

    A group is a name, as in `search="beam"`, or a dict, as in `search={"name": "beam", "width": 64}`.
    The domain may also be a `Domain`. A DataFrame has its run's folder as `attrs["folder"]`.
    """

    def __init__(self, domain: str | Mapping[str, Any] | Domain | None = None, **keys: Any) -> None:
        self._keys = {"domain": domain, **keys}
        self._config("solve", {})  # so that a bad key fails here

    @cached_property
    def domain(self) -> Domain:
        return make_domain(self._config("solve", {}))[1]

    def heuristic(self, name: str | None = None, **keys: Any) -> Heuristic:
        """For the functions of `search.algorithms`, or to call on states. Its tables come from the store."""
        config = self._config("solve", {"heuristic": {"name": name, **keys} if name else keys})
        choice = choose("heuristic", config.heuristic, facts_of(self.domain))
        return choice.bind(**resources(config, self.domain))()

    def distances(self, **keys: Any) -> pd.DataFrame:
        """How many states lie at each distance."""
        return _read(self._run("distances", keys) / LAYERS)

    def pdb(self, **keys: Any) -> pd.DataFrame:
        """Build a pattern database into the store. A row for each of its tables."""
        return _read(self._run("pdb", keys) / TABLES)

    def train(self, **keys: Any) -> Path:
        """Returns the model's folder. `steps=` and `seconds=` are short for those keys of `train`."""
        budget = {key: keys.pop(key) for key in ("steps", "seconds") if key in keys}
        if budget:
            keys["train"] = {**keys.get("train", self._keys.get("train", {})), **budget}
        return self._run("train", keys) / "model"

    def evaluate(self, **keys: Any) -> pd.DataFrame:
        """One row: the heuristic against exact distances."""
        return _read(self._run("evaluate", keys) / QUALITY)

    def solve(self, **keys: Any) -> pd.DataFrame:
        """A row for each instance."""
        return _read(self._run("solve", keys) / RESULTS)

    def _run(self, stage: str, keys: Mapping[str, Any]) -> Path:
        known = (*STAGES[stage].keys, *COMMON_KEYS)
        for key in keys.keys() - known:
            raise unknown(f"key of {stage}", key, known)
        return run_stage(self._config(stage, keys))

    def _config(self, stage: str, keys: Mapping[str, Any]) -> Config:
        given = {key: _plain(value) for key, value in {**self._keys, **keys}.items() if value is not None}
        for key in given.keys() & NOT_KEYS:
            raise unknown("key", key, parameters(Config).keys() - NOT_KEYS)
        groups = {key: _group(key, given[key]) for key in GROUPS if key in given}
        words = [word for key, value in given.items() for word in _words(key, value)]
        return construct(Config, {**given, **groups, "stage": stage, "words": words})


def _group(group: str, value: Any) -> dict[str, Any]:
    """What Hydra would make of it."""
    if group == "domain" and isinstance(value, Domain):
        return {"name": value.identity.get("domain", "own"), "object": value}
    keys = {"name": value} if isinstance(value, str) else value
    if not isinstance(keys, dict):
        hint = '; for your own network, give model={"module": ...}' if group == "model" else ""
        raise InputError(f"{group} is a name or a dict of keys, not {type(value).__name__}{hint}")
    others = {key: item for key, item in keys.items() if key != "name"}
    return (option(group, keys["name"]) if "name" in keys else {}) | others


def _plain(value: Any) -> Any:
    """Paths, tuples and numpy's numbers as the types that the command line gives."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return str(value) if isinstance(value, Path) else value


def _words(key: str, value: Any) -> Iterator[str]:
    """The same keys as one would type them, for the run's manifest."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _words(key if name == "name" else f"{key}.{name}", item)
    else:
        yield f"{key}={_typed(value)}"


def _typed(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_typed, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_typed(item)}" for key, item in value.items()) + "}"
    if isinstance(value, bool | None):
        return "null" if value is None else str(value).lower()
    is_object = not isinstance(value, str | int | float)
    return f"<{getattr(value, '__name__', type(value).__name__)}>" if is_object else str(value)


def _read(path: Path) -> pd.DataFrame:
    """Text stays as it was, so a node may be called NA or 007."""
    text = dict.fromkeys(_TEXT_COLUMNS, cell_text)
    frame = pd.read_csv(path, converters=text, keep_default_na=False, na_values=[""])
    frame.attrs["folder"] = str(path.parent)
    return frame
