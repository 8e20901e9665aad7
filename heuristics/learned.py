"""A trained network as a heuristic. It is never admissible."""

from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

import numpy as np

from heuristics.networks.model import FORMAT, MANIFEST, Architecture, Calibration, load_model
from heuristics.networks.network import Network
from search.component import NOT_A_SETTING
from search.domain import Domain
from search.errors import InputError
from search.heuristic import Heuristic
from search.support.files import read_manifest

SHIPPED = Path(__file__).parent / "models"
# By name, since all but the first import torch.
_NETWORKS = {"small": "small.network:Small", "resnet": "resnet:ResNet", "own": "own:Own"}
_TRAIN = "To train one, run `hstar train` with the same domain keys, and give its folder as heuristic.model"
# For the keys of an identity whose values would tell nobody anything.
_IN_WORDS = {
    "generators": "other generators",
    "like colours": "a goal in which other positions have the same colour",
    "sha256": "another goal or other generators",
    "rules_digest": "other code or data for the goal, the moves or the bound",
    "edges": "other edges",
    "map": "another map",
}


def learned(
    domain: Domain,
    model: Annotated[Path | None, lambda domain: shipped_model(domain)] = None,
    *,
    module: Annotated[Any, NOT_A_SETTING] = None,
    device: str = "cpu",
    threads: int | None = None,
    conservative: bool = False,
    calibrated: bool | None = None,
) -> Heuristic:
    """`model` is a folder that training wrote; by default, the one that ships for the domain.

    A model of the user's own network needs that again as `module`: a file, a dotted name or an object.
    `threads` sets torch's, for the whole process, if the model runs in torch.
    The `conservative` form is lowered until it overestimated hardly any state of its calibration.
    With `calibrated=False` the values are the network's own, even if the model has a calibration.
    """
    folder = shipped_model(domain) if model is None else Path(model)
    if folder is None:
        raise InputError(f"no model ships for {domain.name}. {_TRAIN}")
    loaded = load_model(folder)
    try:
        network = network_of(loaded.architecture, module)
    except InputError as error:
        raise InputError(f"{folder}: {error}") from error
    if not same_rules(loaded.facts.get("domain", {}), domain.identity):
        symmetry = domain.symmetry_to(trained_for := _trained_for(loaded.facts))
        if symmetry is None and not conservative:  # whose margin holds only for the model's own goal
            symmetry = domain.approximation_to(trained_for)
        if symmetry is None:
            raise InputError(_misfit(folder, loaded.facts, domain))
        loaded = network.relabelled(loaded, symmetry)
    calibration = Calibration() if calibrated is False else loaded.calibration
    if (calibrated or conservative) and calibration.margin is None:
        raise InputError(f"{folder} is not calibrated, so it has no calibrated or conservative form")
    if conservative:
        calibration = calibration._replace(
            curve=tuple(np.subtract(calibration.curve, calibration.margin or 0))
        )
    network.require_device(device)
    if threads and not network.compiled:
        from heuristics.networks.devices import use_threads

        use_threads(threads)
    heuristic = network.heuristic(domain, replace(loaded, calibration=calibration), device)
    return replace(heuristic, build_seconds=loaded.facts.get("seconds", 0.0))


def network_of(architecture: Architecture, module: Any = None) -> Network:
    if architecture.kind not in _NETWORKS:
        raise InputError(f"its {MANIFEST} is damaged")
    return resolve_name(f"heuristics.networks.{_NETWORKS[architecture.kind]}").of(architecture, module)


def same_rules(stored: dict[str, Any], identity: dict[str, Any]) -> bool:
    """A user's domain keeps its models through any edit that leaves the digest of its rules as it was."""
    if "rules_digest" in stored:
        return stored["rules_digest"] == identity.get("rules_digest")
    return stored == {key: value for key, value in identity.items() if key not in ("rules_digest", "code")}


def shipped_model(domain: Domain) -> Path | None:
    for manifest in sorted(SHIPPED.glob(f"*/{MANIFEST}")):
        identity = read_manifest(manifest, FORMAT)["domain"]
        if identity == domain.identity or domain.symmetry_to(identity) or domain.approximation_to(identity):
            return manifest.parent
    return None


def _trained_for(facts: dict[str, Any]) -> dict[str, Any]:
    return facts.get("domain", {}) | facts.get("domain_traits", {})


def _misfit(folder: Path, facts: dict[str, Any], domain: Domain) -> str:
    theirs, ours = _trained_for(facts), domain.identity | domain.traits
    keys = ["domain"] if theirs.get("domain") != ours["domain"] else [*domain.traits, *domain.identity]
    key = next((key for key in keys if key in theirs and theirs[key] != ours[key]), "domain")
    difference = _IN_WORDS.get(key) or f"{key} {theirs.get(key)}, not {ours[key]}"
    return (
        f"{folder} is a model of {facts.get('domain_name')}, not of {domain.name}: it was trained with "
        f"{difference}. {_TRAIN}"
    )
