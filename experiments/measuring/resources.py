"""What a stage gives the components that it builds, and what it records of them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from experiments.config import Config
from experiments.config.overrides import top_key
from experiments.config.resolver import Resolver
from experiments.stages.catalogue import TRAINING_KEYS
from experiments.storage.identity import models_in
from experiments.storage.store import Store
from experiments.terminal import occasional
from search.checking.table_checks import spot_check_heuristic
from search.component import Component
from search.domain import Array, Domain
from search.errors import InputError
from search.heuristic import Heuristic
from search.support.files import digest
from search.user_code.fingerprint import fingerprint, is_own


def table_resources(config: Config, *components: Component) -> dict[str, Any]:
    """The keyword arguments of whatever builds a table. One that a user's code builds is known by that."""

    progress = occasional()

    def source(spec: dict[str, Any], build: Callable[[], Array]) -> tuple[Array, float]:
        own = [part.settings for component in components for part in component.walk() if part.is_users]
        is_theirs = own and is_own(getattr(build, "func", build))
        code = {"code": digest([own, fingerprint(build, within=(progress,))])} if is_theirs else {}
        return Store(config.store).table(spec | code, build)

    return {"source": source, "threads": config.cores, "progress": progress}


def resources(config: Config, resolver: Resolver, *components: Component) -> dict[str, Any]:
    """What a heuristic may ask for by the name of a parameter."""
    return {"domain": resolver.domain, "device": config.device, **table_resources(config, *components)}


def built(config: Config, resolver: Resolver, component: Component, **supplied: Any) -> Heuristic:
    heuristic = component.bind(**resources(config, resolver, component) | supplied)()
    if not isinstance(heuristic, Heuristic):
        raise InputError(f"heuristic={component.name} must give a Heuristic, not {type(heuristic).__name__}")
    if any(part.is_users for part in component.walk()):
        _require_goal(heuristic, resolver.domain)
        if config.stage == "solve":  # the others prove nothing
            spot_check_heuristic(heuristic)
    return heuristic


def _require_goal(heuristic: Heuristic, of_run: Domain) -> None:
    """A user's function may have a goal written into it, and the states that it gets may be relabelled."""
    domain = heuristic.domain
    if domain.typed_goal or domain.identity != of_run.identity:
        here, *elsewhere = heuristic(np.stack([domain.goal, domain.as_typed(domain.goal), of_run.goal]))
        if here > 0 and 0 in elsewhere:
            raise InputError(
                f"heuristic {heuristic.name} is for another goal: in the states of {domain.name} that it is "
                f"given, the goal is {domain.goal.tolist()}. Take that from `domain.goal`, or get the states "
                "as they were typed from `domain.as_typed`"
            )


class Costs(set[tuple[int, float]]):
    """The bytes and build time of the heuristics for each goal. A model that serves several counts once."""

    def adding(self, *made: Heuristic) -> dict[str, float]:
        self.add((sum(each.nbytes for each in made), sum(each.build_seconds for each in made)))
        return {"bytes": sum(cost[0] for cost in self), "build_seconds": sum(cost[1] for cost in self)}


def labels(config: Config, component: Component, search: Component | None = None) -> dict[str, Any]:
    """For a manifest: the names of a run, and by config key the pieces that a report may show as columns.

    A chain's own model goes by the training keys that were swept, and not by its path.
    """
    trained = config.trained.get("model") and Path(config.trained["model"]).expanduser()

    def pathless(part: Component) -> Component:
        return part.mapped(lambda path: None if path == trained else path, Path).mapped(pathless, Component)

    own = {f"heuristic.{key}": piece for key, piece in pathless(component).label_pieces.items()}
    varied = (key for key in config.swept if trained and top_key(key) in (*TRAINING_KEYS, "experiment"))
    own |= {key: f"{key}={config.swept[key]}" for key in varied}
    facts = {"label": config.label or " ".join([component.name, *own.values()]), "label_pieces": own}
    if search is None:
        return facts
    others = {f"search.{key}": piece for key, piece in pathless(search).label_pieces.items()}
    others |= {
        f"limits.{key}": f"limits.{key}={value:,.15g}" for key, value in vars(config.limits).items() if value
    }
    return facts | {"search_label": " ".join([search.name, *others.values()]), "label_pieces": own | others}


def described(config: Config, resolver: Resolver, component: Component, *made: Heuristic) -> dict[str, Any]:
    """What a run's manifest tells the report. `made` are its heuristic, then any of the search's."""
    in_torch = any(heuristic.estimator is None for heuristic in made)
    parts = [part.pinned(resolver.domain) for part in (component, *resolver.used.values())]
    takes_device = any(part.takes("device") for each in parts for part in each.walk())
    return {
        "domain": resolver.domain.name,
        "heuristic": component.name,
        **labels(config, component, resolver.used.get("search")),
        "seed": config.seed,
        "device": config.device if in_torch and takes_device else "cpu",
        "admissible": made[0].admissible,
        **Costs().adding(*made),
        "models": models_in(parts),
    }
