"""The stages as Python calls, for notebooks. They take the command line's keys, and give DataFrames."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from experiments.config import Config
from experiments.config.loader import DEFAULTS, Loader
from experiments.config.overrides import escaped
from experiments.config.resolver import compose, resolving
from experiments.measuring.quality import QUALITY
from experiments.measuring.resources import built
from experiments.options import unknown
from experiments.stages.catalogue import COMPONENTS, keys_read_by
from experiments.stages.distances import LAYERS
from experiments.stages.pdb import TABLES
from experiments.stages.running import run_stage
from experiments.storage.files import cell_text
from experiments.storage.results import RESULTS
from search.domain import Domain
from search.errors import InputError
from search.heuristic import Heuristic
from search.support.signatures import parameters

_TEXT_COLUMNS = (
    "id",
    "state",
    "goal",
    "moves",
    "reason",
    "iterations",
    "improvements",
    "label",
    "table",
    "seeds",
)


class Lab:
    """A domain, and the keys that its runs share, such as `seed`, `threads` and `store`.

    A group is a name, as in `search="beam"`; a dict, as in `search={"name": "beam", "width": 64}`; or a
    function or object of your own. `config_dir` is a folder of your own options. A DataFrame has its run's
    folder as `attrs["folder"]`.
    """

    def __init__(self, domain: Any = None, *, config_dir: str | Path | None = None, **keys: Any) -> None:
        self._config_dir = config_dir and Path(config_dir).expanduser()
        self._keys = {"domain": domain, **keys}
        self._config("solve", {})  # so that a bad key fails here

    def __fingerprint__(self) -> tuple[Any, ...]:
        """What a user's function that names this lab depends on. Its seed and folders would split rows."""
        return self.domain, self._keys.get("heuristic")

    @cached_property
    def domain(self) -> Domain:
        with resolving(self._config("solve", {})) as resolver:
            return resolver.domain

    def heuristic(self, name: Any = None, **keys: Any) -> Heuristic:
        """For the functions of `search.algorithms`, or to call on states. Its tables come from the store."""
        config = self._config("solve", {"heuristic": (_group("heuristic", name) if name else {}) | keys})
        with resolving(config) as resolver:
            resolver.domain = self.domain
            return built(config, resolver, resolver["heuristic"])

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

    def report(self, runs: str | Path | None = None, **keys: Any) -> pd.DataFrame:
        """Write the report of the runs below a folder, and return its summary.csv."""
        return _read(self._run("report", keys | ({"runs": runs} if runs else {})) / "summary.csv")

    def _run(self, stage: str, keys: Mapping[str, Any]) -> Path:
        for key in keys.keys() - {*(known := keys_read_by(stage)), "experiment"}:
            raise unknown(f"key of {stage}", key, known)
        folder = run_stage(self._config(stage, keys))
        assert folder is not None
        return folder

    def _config(self, stage: str, keys: Mapping[str, Any]) -> Config:
        given = {key: _plain(value) for key, value in {**self._keys, **keys}.items() if value is not None}
        for key in given.keys() - DEFAULTS:
            raise unknown("key", key, DEFAULTS)
        given |= {key: _group(key, given[key]) for key in COMPONENTS if key in given}
        dotted = dict(pair for key, value in given.items() for pair in _dotted(key, value))
        typed = {key: _typed(value) for key, value in dotted.items()}
        return compose(Loader({"config_dir": self._config_dir}), stage, typed, escaped(dotted))


class _Ready:
    """The target of a component that is already made."""

    def __init__(self, made: Callable[[Domain], Any], name: str) -> None:
        self._made, self.__name__ = made, name

    def __call__(self, domain: Any = None) -> Any:
        return self._made(domain)


def _group(group: str, value: Any) -> dict[str, Any]:
    """The keys that the command line would have."""
    if isinstance(value, str | dict):
        return {"name": value} if isinstance(value, str) else _with_parts(value)
    if isinstance(value, Domain | Heuristic):
        name = (
            value.name
            if isinstance(value, Heuristic)
            else getattr(value, "identity", {}).get("domain", "own")
        )
        return {"_target_": _Ready(lambda _: value, name)}
    if not callable(value) or hasattr(value, "state_dict"):
        hint = '; for a module that you have made, give model={"module": ...}' if group == "model" else ""
        raise InputError(f"{group} is a name, a dict of keys or a function, not {type(value).__name__}{hint}")
    if group == "heuristic" and "domain" not in parameters(value):  # a function of a batch of states
        name = getattr(value, "__name__", "own")
        return {"_target_": _Ready(lambda domain: Heuristic(name, domain, function=value), name)}
    return {"_target_": value}


def _with_parts(keys: dict[str, Any]) -> dict[str, Any]:
    """A heuristic inside another component may be an object too."""

    def part(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(part, value))
        return _group("heuristic", value) if isinstance(value, Heuristic) else value

    return {key: part(value) for key, value in keys.items()}


def _plain(value: Any) -> Any:
    """Paths, tuples and numpy's numbers as the types that the command line gives."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return str(value) if isinstance(value, Path) else value


def _dotted(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict):
        yield key, value
        return
    if "name" in value:
        yield key if "_target_" not in value else f"{key}.name", value["name"]
    yield from ((f"{key}.{name}", item) for name, item in value.items() if name != "name")


def _typed(value: Any) -> str:
    """As one would type it, for the run's manifest."""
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
