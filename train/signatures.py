"""Which parameters of a component are its keys. Nothing here imports torch."""

import inspect
from collections.abc import Callable
from typing import Any

from heuristics.networks.network import Network
from search.component import parameters
from train.settings import TargetSettings

# How many arguments a component of the recipe is called with, and what else any component may ask for by a
# parameter's name. Its other parameters are its keys.
ARGUMENTS = {"model": 3, "sampler": 3, "target": 3, "loss": 2, "optimizer": 1}
_BY_STAGES = ("domain", "heuristic", "start", "limits", "source", "threads", "progress", "device", "data_dir")
SUPPLIED = {
    **dict.fromkeys(("domain", "heuristic", "search"), _BY_STAGES),
    "model": (),
    "sampler": ("heuristic", "truth", "actions", "read_states", "step", "log"),
    "target": ("rng", "count", "truth", "actions", "step", "log"),
    "loss": ("domain", "step", "log"),
    "optimizer": ("network", "module", "move_cost"),
}
_SHARED = {"model": Network, "target": TargetSettings}  # whose fields are keys of every option of the group


def keys_of(group: str, target: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    every = [p for p in parameters(target).values() if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    arguments = [p.name for p in every if p.kind is not p.KEYWORD_ONLY][: ARGUMENTS.get(group, 0)]
    keys = {p.name: p for p in every if p.name not in (*arguments, *SUPPLIED[group])}
    if (
        group == "optimizer"
        and "lr" in keys
        and (is_torchs(target) or keys["lr"].default is inspect.Parameter.empty)
    ):
        keys["lr"] = keys["lr"].replace(default=None, annotation=float | None)  # so model.learning_rate
    return keys | {
        k: p for k, p in (parameters(_SHARED[group]) if group in _SHARED else {}).items() if k not in keys
    }


def is_torchs(target: Any) -> bool:
    return getattr(target, "__module__", "").startswith("torch.")


def is_network(target: Any) -> bool:
    """Otherwise the target of a model makes a torch module, and is the user's."""
    return inspect.isclass(target) and issubclass(target, Network)
