"""A trained network as a heuristic. It is never admissible, and never below the domain's cheap bound."""

from pathlib import Path

import numpy as np

from heuristics.networks.compiled import estimator, quantise
from heuristics.networks.model import FORMAT, MANIFEST, Model, load_model
from heuristics.networks.output import calibrated
from search.domain import Array, Domain
from search.errors import InputError
from search.files import read_manifest
from search.heuristic import Heuristic

SHIPPED = Path(__file__).parent / "models"


def learned(
    domain: Domain, model: Path | None = None, *, device: str = "cpu", conservative: bool = False
) -> Heuristic:
    """`model` is a folder that training wrote; by default, the one that ships for the domain.

    The `conservative` form is lowered until it overestimated hardly any state of its calibration.
    """
    folder = shipped_model(domain) if model is None else Path(model)
    if folder is None:
        raise InputError(f"no model ships for {domain.name}: train one, and give it as heuristic.model")
    loaded = load_model(folder)
    if (identity := loaded.facts.get("domain", {})) != domain.identity:
        if (symmetry := domain.symmetry_to(identity)) is None:
            raise InputError(
                f"{folder} is a model of {loaded.facts.get('domain_name')}, not of {domain.name}"
            )
        loaded = loaded.relabelled(symmetry)
    if conservative and loaded.calibration.margin is None:
        raise InputError(f"{folder} was not calibrated, so it has no conservative form")
    return from_model(domain, loaded, device=device, conservative=conservative)


def shipped_model(domain: Domain) -> Path | None:
    for manifest in sorted(SHIPPED.glob(f"*/{MANIFEST}")):
        identity = read_manifest(manifest, FORMAT)["domain"]
        if identity == domain.identity or domain.symmetry_to(identity) is not None:
            return manifest.parent
    return None


def from_model(domain: Domain, model: Model, *, device: str = "cpu", conservative: bool = False) -> Heuristic:
    """The small network runs inside the kernels on any `device`; the large one runs in torch."""
    calibration = model.calibration
    if conservative:
        calibration = calibration._replace(
            curve=tuple(np.subtract(calibration.curve, calibration.margin or 0))
        )
    seconds, nbytes = model.facts.get("seconds", 0.0), sum(t.nbytes for t in model.tensors.values())
    if model.architecture.kind == "small":
        _, width, hidden, _ = model.architecture
        hooks = estimator(domain.rules, domain.values, domain.implied_value, width, hidden)
        weights = quantise(domain, model.tensors, calibration)
        return Heuristic(
            "learned", domain, hooks, (domain.data, weights), nbytes=weights.nbytes, build_seconds=seconds
        )

    from heuristics.networks.modules import batch_function, restored_module  # torch takes a second to import

    network = batch_function(restored_module(domain, model), device)

    def evaluate(states: Array) -> Array:
        return calibrated(domain, calibration, states, network(states))

    return Heuristic("learned", domain, function=evaluate, nbytes=nbytes, build_seconds=seconds)
