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
        raise InputError(f"no model ships for {domain.name}: train one, and give it as heuristic.model")
    loaded = load_model(folder)
    try:
        network = network_of(loaded.architecture, module)
    except InputError as error:
        raise InputError(f"{folder}: {error}") from error
    if not same_rules(identity := loaded.facts.get("domain", {}), domain.identity):
        if (symmetry := domain.symmetry_to(identity)) is None:
            raise InputError(
                f"{folder} is a model of {loaded.facts.get('domain_name')}, not of {domain.name}"
            )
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
        if identity == domain.identity or domain.symmetry_to(identity) is not None:
            return manifest.parent
    return None
