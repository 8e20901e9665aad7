"""The domain, heuristic and search that a config asks for."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from experiments.config import Config
from experiments.config.choices import Choice, choose
from experiments.inputs.instances import implied_keys
from experiments.storage.store import Store
from experiments.terminal import occasional
from heuristics.maximum import maximum
from search.domain import Domain
from search.heuristic import Heuristic


def make_domain(config: Config) -> tuple[str, Domain]:
    """Its config name too. The instances fill in what the user left open, such as the goal or the map."""
    if isinstance(made := config.domain.get("object"), Domain):  # from the Python API
        return config.domain["name"], made
    choice = choose("domain", implied_keys(config), {})
    return choice.name, choice.bind(data_dir=config.data_dir)()


def heuristic_settings(choice: Choice, domain: Domain) -> dict[str, Any]:
    """A shipped model counts by its weights too, since a release may bring others."""

    def pinned(part: Choice) -> Choice:
        if part.name == "learned" and part.options["model"] is None:
            from heuristics.learned import shipped_model

            return dataclasses.replace(part, options=part.options | {"model": shipped_model(domain)})
        return part.with_parts(pinned)

    return pinned(choice).settings


def table_resources(config: Config) -> dict[str, Any]:
    """The keyword arguments of whatever builds a table."""
    return {"source": Store(config.store).table, "threads": config.cores, "progress": occasional()}


def resources(config: Config, domain: Domain) -> dict[str, Any]:
    """What a heuristic may ask for by the name of a parameter."""
    return {"domain": domain, "device": config.device, **table_resources(config)}


def describe(config: Config, domain: Domain, choice: Choice, heuristic: Heuristic) -> dict[str, Any]:
    """What a run's manifest tells the report."""
    return {
        "domain": domain.name,
        "heuristic": choice.name,
        "label": config.label or choice.label,
        "seed": config.seed,
        "admissible": heuristic.admissible,
        "bytes": heuristic.nbytes,
        "build_seconds": heuristic.build_seconds,
    }


def maximum_of(parts: Sequence[Heuristic]) -> Heuristic:
    """The target of `heuristic=max`, whose key is `heuristic.parts`."""
    return maximum(parts)
