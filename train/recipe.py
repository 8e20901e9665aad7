"""The settings that decide a run, and so whether a stored one may be gone on with."""

import json
from dataclasses import fields
from typing import Any

from search.domain import Domain
from search.support.provenance import domain_record
from train.settings import ModelSettings, TargetSettings, TrainSettings

BUDGETS = ("train.seconds", "train.steps")
Recipe = dict[str, Any]


def grouped_settings(
    domain: Domain, settings: TrainSettings, model: ModelSettings, target: TargetSettings, seed: int
) -> dict[str, Any]:
    """JSON. A user's own network stands as its fingerprint."""
    groups = {"train": _keys(settings), "model": _keys(model), "target": _keys(target)}
    if model.own is not None:
        fingerprint = model.own.fingerprint(domain, model.architecture(domain).outputs)
        groups["model"] |= {"module": fingerprint, "options": json.loads(json.dumps(model.options))}
    return {**domain_record(domain), **groups, "seed": seed}


def flattened(grouped: dict[str, Any]) -> Recipe:
    """By config key, and without the one key that changes no result."""
    recipe = {key: value for key, value in grouped.items() if key not in ("train", "model", "target")}
    recipe |= {f"{g}.{key}": value for g in ("train", "model", "target") for key, value in grouped[g].items()}
    del recipe["train.checkpoint_seconds"]
    return recipe


def completed(old: Recipe) -> Recipe:
    """A key that is younger than a stored recipe had its default."""
    defaults = {"train": TrainSettings(), "model": ModelSettings(), "target": TargetSettings()}
    return flattened({group: _keys(settings) for group, settings in defaults.items()}) | old


def _keys(settings: Any) -> dict[str, Any]:
    names = (field.name for field in fields(settings) if field.name not in ("module", "options"))
    return {name: getattr(settings, name) for name in names}
