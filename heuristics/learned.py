"""A trained network as a heuristic. It is never admissible, and never below the domain's cheap bound."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from heuristics.networks.model import FORMAT, MANIFEST, MISFIT, Calibration, Model, load_model
from heuristics.networks.output import calibrated
from heuristics.networks.small.compiled import BLOCK, network, quantise
from search.domain import Array, Domain
from search.errors import InputError
from search.heuristic import Heuristic
from search.support.files import read_manifest

SHIPPED = Path(__file__).parent / "models"


def learned(
    domain: Domain,
    model: Annotated[Path | None, lambda domain: shipped_model(domain)] = None,
    *,
    module: Annotated[Any, "not a setting"] = None,
    device: str = "cpu",
    threads: int | None = None,
    conservative: bool = False,
) -> Heuristic:
    """`model` is a folder that training wrote; by default, the one that ships for the domain.

    A model of the user's own network needs that again as `module`, the source of an `OwnNetwork`.
    `threads` sets torch's, for the whole process, if the model runs in torch.
    The `conservative` form is lowered until it overestimated hardly any state of its calibration.
    """
    folder = shipped_model(domain) if model is None else Path(model)
    if folder is None:
        raise InputError(f"no model ships for {domain.name}: train one, and give it as heuristic.model")
    loaded = load_model(folder)
    if loaded.architecture.kind == "own":
        if module is None:
            raise InputError(
                f"{folder} holds the weights of your own network: give its code as heuristic.module"
            )
        from heuristics.networks.own import OwnNetwork  # torch takes a second to import

        options = loaded.facts.get("settings", {}).get("model.options", {})
        loaded = replace(loaded, own=OwnNetwork(module, options))
    elif module is not None:
        raise InputError(f"{folder} is a {loaded.architecture.kind} model, so heuristic.module has no use")
    if not _same_rules(identity := loaded.facts.get("domain", {}), domain.identity):
        if (symmetry := domain.symmetry_to(identity)) is None:
            raise InputError(
                f"{folder} is a model of {loaded.facts.get('domain_name')}, not of {domain.name}"
            )
        loaded = loaded.relabelled(symmetry)
    if conservative and loaded.calibration.margin is None:
        raise InputError(f"{folder} was not calibrated, so it has no conservative form")
    if threads and loaded.architecture.kind != "small":
        from heuristics.networks.modules import use_threads

        use_threads(threads)
    return from_model(domain, loaded, device=device, conservative=conservative)


def _same_rules(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """A user's domain keeps its models through any edit that leaves the digest of its rules as it was."""
    return one.get("rules_digest", one) == other.get("rules_digest", other)


def shipped_model(domain: Domain) -> Path | None:
    for manifest in sorted(SHIPPED.glob(f"*/{MANIFEST}")):
        identity = read_manifest(manifest, FORMAT)["domain"]
        if identity == domain.identity or domain.symmetry_to(identity) is not None:
            return manifest.parent
    return None


def from_model(domain: Domain, model: Model, *, device: str = "cpu", conservative: bool = False) -> Heuristic:
    """The small network runs inside the kernels on any `device`; the others run in torch."""
    calibration = model.calibration
    if conservative:
        calibration = calibration._replace(
            curve=tuple(np.subtract(calibration.curve, calibration.margin or 0))
        )
    small = model.architecture.kind == "small"
    heuristic = (
        _compiled(domain, model, calibration) if small else _in_torch(domain, model, calibration, device)
    )
    return replace(
        heuristic,
        action_values=heuristic.action_values if model.architecture.actions and not model.symmetry else None,
        build_seconds=model.facts.get("seconds", 0.0),
    )


def _compiled(domain: Domain, model: Model, calibration: Calibration) -> Heuristic:
    _, width, hidden, _, actions = model.architecture
    shapes = {
        "first": (domain.rules.cells * domain.values, width),
        "first_bias": (width,),
        "second.weight": (hidden, width / 2),
        "second.bias": (hidden,),
        "centre": (width / 2,),
        "last.weight": (1 + actions, hidden),
        "last.bias": (1 + actions,),
        "scale": (),
    }
    found = {name: tensor.shape for name, tensor in model.tensors.items() if tensor.dtype == np.float32}
    if found != shapes or width % BLOCK or hidden % 4:  # the kernels check no index
        raise InputError(MISFIT)
    estimator, kernel = network(domain.rules, domain.values, domain.implied_value, width, hidden)
    weights = quantise(domain, model.tensors, calibration)

    def action_values(rows: Array) -> Array:
        values = np.empty((len(rows), actions))
        kernel((domain.data, weights), rows, estimator.new_memo(), values)
        return values

    data = (domain.data, weights)
    return Heuristic("learned", domain, estimator, data, action_values=action_values, nbytes=weights.nbytes)


def _in_torch(domain: Domain, model: Model, calibration: Calibration, device: str) -> Heuristic:
    from heuristics.networks.modules import batch_function, restored_module  # torch takes a second to import

    outputs_of = batch_function(restored_module(domain, model), device)

    def evaluate(states: Array) -> Array:
        images = model.symmetry(states) if model.symmetry else states
        return calibrated(domain, calibration, states, outputs_of(images)[:, 0])

    def action_values(rows: Array) -> Array:
        outputs = outputs_of(states := rows[:, : domain.rules.cells])
        return calibrated(domain, calibration, states, outputs[:, 0])[:, None] + outputs[:, 1:]

    nbytes = sum(tensor.nbytes for tensor in model.tensors.values())
    return Heuristic("learned", domain, function=evaluate, action_values=action_values, nbytes=nbytes)
