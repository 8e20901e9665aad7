"""The settings of a stored model or checkpoint: in today's keys, and against those of a new command.

Nothing here imports torch, so reports can use it.
"""

from dataclasses import asdict
from typing import Any

from heuristics.learned import same_rules
from search.support.difference import differences
from train.checkpoint import Groups
from train.settings import TargetSettings
from train.signatures import ARGUMENTS

Settings = dict[str, Any]
_FIRST_KEY = "model.kind"  # only the settings of hstar 0.1 have it
_NETWORKS = {
    "small": ("Small", ["blocks"]),
    "resnet": ("ResNet", ["weight_decay", "symmetric"]),
    "own": ("Own", ["width", "hidden", "blocks", "weight_decay", "symmetric", "module", "options"]),
}
_FIXED_THEN = {
    "sampler": "mixture",
    "sampler._target_": "train.Mixture",
    **dict.fromkeys(("sampler.search_share", "sampler.search_width", "sampler.walk_length")),
    "sampler.search_length": None,
    "sampler.curriculum": False,
    "loss": "mse",
    "loss._target_": "train.mse",
    "optimizer": "adam",
    "optimizer._target_": "train.adam",
    **dict.fromkeys(("optimizer.lr", "optimizer.betas")),
    "optimizer.eps": 1e-8,
    "model.residual": True,
    "train.schedule": "linear",
    "train.warmup_steps": 50,
}


def migrated(stored: Settings) -> Settings:
    """The `settings` of a model or checkpoint of any version, as this one would record them."""
    if _FIRST_KEY not in stored:
        return stored
    defaults = {f"target.{key}": value for key, value in asdict(TargetSettings()).items()}
    settings = {**defaults, "model.weight_decay": 0.1, "model.actions": False, **_FIXED_THEN, **stored}
    kind, labels = settings.pop(_FIRST_KEY), settings.pop("target.labels")
    network, unused = _NETWORKS[kind]
    settings |= {"model": kind, "model._target_": f"heuristics.{network}"}
    settings |= {"model.features": False} if kind == "small" else {}
    settings |= {f"model.options.{key}": value for key, value in stored.get("model.options", {}).items()}
    if "model.module" in stored:  # a fingerprint that left out helpers and constants
        settings["model._code_"] = stored["model.module"]
    if labels == "backup":
        name = "horizon" if stored["target.horizon"] > 1 else "value_iteration"
        name, labels = "deepcubea" if settings["target.refresh_loss"] else name, "value_iteration"
    else:
        name, _ = labels, settings.pop("target.horizon")
    settings |= {"target": name, "target._target_": f"train.{labels}"}
    return {key: value for key, value in settings.items() if key.removeprefix("model.") not in unused}


def migrated_groups(groups: Groups) -> Groups:
    """The arrays of a checkpoint of any version."""
    if "optimizer" in groups:
        return groups
    learner = {name: array for name, array in groups["learner"].items() if not name.startswith("adam.")}
    if "centre" in learner and "shares" in learner:
        learner["centring.shares"] = learner.pop("shares")
    # Gradients were added up over the shards, and are now their mean.
    shards = sum(name.startswith("sampler") for name in groups)
    divisors = {"exp_avg": shards, "exp_avg_sq": shards**2, "step": 1}
    moments = {
        name.removeprefix("adam."): array / divisors[name.rpartition(".")[2]]
        for name, array in groups["learner"].items()
        if name.startswith("adam.")
    }
    kept = {name: group for name, group in groups.items() if not name.startswith("upcoming")}
    return kept | {"learner": learner, "optimizer": moments}


def changes(stored: Settings, settings: Settings) -> dict[str, str]:
    """In words, by key. An option's name decides nothing; where it is another, that is all that is said."""
    old = dict(migrated(stored))
    if _FIRST_KEY in stored:  # its fingerprints cannot be made again. A network is known by its outputs too
        old |= {key: settings[key] for key in old.keys() & settings.keys() & {"model._code_"}}
        if same_rules(old["domain"], settings["domain"]):
            old["domain"] = settings["domain"]
    found = differences(old, settings)
    for group in ARGUMENTS:
        name, marks = found.pop(group, None), {f"{group}._code_", f"{group}._target_"} & found.keys()
        if name and marks:
            found = {key: text for key, text in found.items() if not key.startswith(f"{group}.")} | {
                group: name
            }
        elif f"{group}._code_" in marks:
            found[f"{group}._code_"] = f"the code of {group}={settings[group]} has changed"
    return found
