"""Compare a heuristic with exact distances: over the whole space, or on instances whose optima are known."""

import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from experiments.config import Config
from experiments.config.resolver import Resolver
from experiments.inputs.formats import Instance, at_optimum
from experiments.inputs.instances import InstanceSet, load_instances
from experiments.measuring.quality import (
    BY_DISTANCE,
    BY_INSTANCE,
    QUALITY,
    by_distance,
    by_instance,
    joined,
    overall,
    tally,
)
from experiments.measuring.resources import Costs, built, described, table_resources
from experiments.reporting.output.columns import readable
from experiments.storage.files import write_csv
from experiments.storage.runs import RunFolder
from experiments.terminal import say, show_table
from heuristics.exact import distance_table, exact
from search.domain import Array, Domain
from search.errors import InputError
from search.expansion import inspect, to_rows

Batches = Callable[[], Iterable[tuple[Array, ...]]]
_BATCH = 10_000  # instances, whose successors are held at once


def run(config: Config) -> Path:
    if config.first and not config.instances:
        raise InputError("first takes part of the instances, and evaluate was given none")
    resolver = Resolver.of(config)
    domain, choice = resolver.domain, resolver["heuristic"]
    instances = None if config.instances is None else load_instances(config, domain)
    settings = {
        "domain": domain.settings,
        "heuristic": choice.pinned(domain).settings,
        "instances": instances and instances.settings,
        "label": config.label,
    }
    this = RunFolder(config, [resolver["domain"].name, choice.name], settings, resolver)
    with this.claim(QUALITY, BY_DISTANCE, BY_INSTANCE):
        if this.skips():
            return this.folder
        totals, raw_totals, seconds, made = [], [], 0.0, Costs()
        listed: dict[int, dict[Any, Any]] = {}
        for own, items, batches in _batches(config, domain, instances):
            heuristic = built(config, resolver, choice, domain=own)
            truth = None if items else exact(domain, **table_resources(config))
            started = time.perf_counter()
            totals.append(tally(heuristic, batches(), truth))
            seconds, costs = seconds + time.perf_counter() - started, made.adding(heuristic)
            if items:
                rows = zip(items.items(), by_instance(heuristic, batches()).to_dict("records"), strict=True)
                listed |= {index: row | _names(own, item) for (index, item), row in rows}
            if choice.takes("calibrated"):  # calibration can hide what a loss did, so both are given
                keys = {key: False for key in ("calibrated", "conservative") if choice.takes(key)}
                raw = built(config, resolver, replace(choice, options=choice.options | keys), domain=own)
                raw_totals.append(tally(raw, batches()))
        quality = overall(joined(totals))
        if raw_totals:
            figures = overall(joined(raw_totals))
            quality |= {f"raw_{name}": figures[name] for name in ("mean_h", "mae", "overestimate_rate")}
        facts = described(config, resolver, choice, heuristic) | costs
        facts["instances"] = instances.name if instances else "all states"
        this.record(
            **facts,
            work=int(quality["states"]),
            unit="states",
            seconds=seconds,
            figures={name: float(value) for name, value in quality.items() if not np.isnan(value)},
        )
        if listed:
            write_csv(this.folder / BY_INSTANCE, [listed[index] for index in sorted(listed)])
        write_csv(this.folder / BY_DISTANCE, by_distance(joined(totals)).to_dict("records"))
        write_csv(this.folder / QUALITY, [{"heuristic": choice.name, **quality, "label": facts["label"]}])
    show_table(readable([{"label": facts["label"], **quality}]))
    say(f"Quality: {this.folder / QUALITY}")
    return this.folder


def check(config: Config, resolver: Resolver) -> None:
    """Before a chain begins."""
    if config.instances:
        _batches(config, resolver.domain, load_instances(config, resolver.domain))


def _batches(
    config: Config, domain: Domain, instances: InstanceSet | None
) -> list[tuple[Domain, dict[int, Instance], Batches]]:
    """For each domain that needs a heuristic of its own, with its instances by their index."""
    if instances is None:
        advice = "give instances= with optima to evaluate on a sample"
        return [(domain, {}, distance_table(domain, advice=advice, **table_resources(config)).batches)]
    if missing := [item.id for item in instances.items if item.optimal in (None, np.inf)]:
        raise InputError(
            f"evaluate needs each instance's `optimal`, and {len(missing)} of {instances.name} have none "
            f"(the first has id {missing[0]}). An optimal `hstar solve` writes them to instances.csv; "
            "take out any instance that it finds unsolvable."
        )
    return [
        (own, items, _listed(instances.name, own, items.values()))
        for own, items in instances.by_domain(domain)
    ]


def _names(domain: Domain, item: Instance) -> dict[str, str]:
    """A report knows an instance by `state`, so that holds its own goal too."""
    return {
        "id": item.id,
        "state": (item.domain or domain).format(item.state) + f" to {item.goal}" * bool(item.goal),
    }


def _listed(name: str, domain: Domain, items: Collection[Instance]) -> Batches:
    """Refuses optima that cannot be right, as when the file was made for another goal."""
    states, optima = np.stack([item.state for item in items]), np.array([item.optimal for item in items])
    _, bounds = inspect(domain, to_rows(domain, states))
    for item, optimal, bound in zip(items, optima, bounds, strict=True):
        reason = (own := item.domain or domain).why_unsolvable(item.state)
        if reason or (optimal < bound and not at_optimum(bound, optimal, item.tolerance)):
            cause = reason or f"it is at least {bound:g} from the goal"
            raise InputError(f"{name}, id {item.id}: optimal cannot be {optimal:g} in {own.name}: {cause}")
    columns = (states, optima, np.array([item.tolerance for item in items], float))
    return list(zip(*(np.array_split(each, len(each) // _BATCH + 1) for each in columns), strict=True)).copy
