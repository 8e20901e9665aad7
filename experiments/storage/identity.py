"""What a run is, and what a method is. Both come from content, and never from a path or the words typed.

A run's *settings* hold all that decides its results: each component with its options and the user's code, the
domain, and digests of the files. A *method* is what remains without the instances, the seed, the shard and
the threads, and with each model standing for the way that it was trained.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from heuristics.networks.model import FORMAT, MANIFEST, WEIGHTS
from search.component import Component
from search.support.difference import differences
from search.support.files import content_digest, digest, read_manifest
from search.support.provenance import same_code
from train.run.history import migrated

Settings = dict[str, Any]
_WITHOUT_EFFECT = ("threads", "label")  # on a run's results; a report shows them
_NOT_OF_METHODS = (*_WITHOUT_EFFECT, "domain", "instances", "seed", "shard")


def changed_settings(old: Settings, new: Settings) -> list[str]:
    """In words. None, if a run of the one may go on as a run of the other."""
    return list(differences(_without(old, _WITHOUT_EFFECT), _without(new, _WITHOUT_EFFECT)).values())


def models_in(components: Iterable[Component]) -> dict[str, dict[str, Any]]:
    """What a manifest records of each model that they name, under its digest in the settings."""
    return models_at(path for component in components for path in component.paths)


def models_at(folders: Iterable[Path]) -> dict[str, dict[str, Any]]:
    models = {}
    for folder in (each for each in folders if (each / MANIFEST).is_file() and (each / WEIGHTS).is_file()):
        facts = read_manifest(folder / MANIFEST, FORMAT)
        kept = {name: facts.get(name) for name in ("seed", "settings", "earlier", "code_version")}
        if not same_code(versions := facts.get("code_versions", ())):
            kept["code_version"] = " then ".join(versions)
        models[content_digest(folder)] = kept | {
            "weights": digest([facts.get("sha256"), facts.get("calibration")])
        }
    return models


def recipe_of(model: Mapping[str, Any]) -> Settings:
    """By config key: how it was trained, apart from its seed."""
    further = {"train.earlier": model["earlier"]} if model["earlier"] else {}
    return _without(migrated(model["settings"] or {"weights": model["weights"]}), ("seed",)) | further


def method_of(manifest: Mapping[str, Any]) -> Settings:
    models = manifest.get("models", {})

    def described(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: described(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(described, value))
        return recipe_of(models[value]) if isinstance(value, str) and value in models else value

    read = {"files": sorted(manifest["reads"].values())} if manifest.get("reads") else {}
    return described(_without(manifest["settings"], _NOT_OF_METHODS)) | read


def _without(settings: Settings, keys: Iterable[str]) -> Settings:
    return {key: value for key, value in settings.items() if key not in keys}
