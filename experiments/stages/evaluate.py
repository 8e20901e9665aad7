"""Compare a heuristic with exact distances: over the whole space, or on instances whose optima are known."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from experiments.config import Config
from experiments.config.resolver import Resolver
from experiments.inputs.formats import at_optimum
from experiments.inputs.instances import InstanceSet, load_instances
from experiments.measuring.quality import (
    BY_DISTANCE,
    BY_INSTANCE,
    QUALITY,
    by_distance,
    by_instance,
    overall,
    tally,
)
from experiments.measuring.resources import built, described, table_resources
from experiments.reporting.output.columns import readable
from experiments.storage.files import write_csv
from experiments.storage.runs import RunFolder
from experiments.terminal import say, show_table
from heuristics.exact import distance_table, exact
from search.domain import Array, Domain
from search.errors import InputError
from search.expansion import inspect, to_rows

_BATCH = 10_000  # instances, whose successors are held at once


def run(config: Config) -> Path:
    if config.first and not config.instances:
        raise InputError("first takes part of the instances, and evaluate was given none")
    resolver = Resolver.of(config)
    domain, choice = resolver.domain, resolver["heuristic"]
    instances = None if config.instances is None else load_instances(config, domain)
    settings = {
        "domain": domain.identity,
        "heuristic": resolver.pinned(choice).settings,
        "instances": instances and instances.settings,
        "label": config.label,
    }
    this = RunFolder(config, [resolver["domain"].name, choice.name], settings, resolver)
    with this.claim(QUALITY, BY_DISTANCE, BY_INSTANCE):
        if this.skips():
            return this.folder
        batches: Callable[[], Iterable[tuple[Array, ...]]]
        if instances:
            tolerances = np.array([item.tolerance for item in instances.items], float)
            columns = (instances.states, _optima(instances, domain), tolerances)
            parts = (np.array_split(each, len(each) // _BATCH + 1) for each in columns)
            batches = list(zip(*parts, strict=True)).copy
        else:
            advice = "give instances= with optima to evaluate on a sample"
            batches = distance_table(domain, advice=advice, **table_resources(config)).batches
        heuristic = built(config, resolver, choice)
        truth = None if instances else exact(domain, **table_resources(config))
        started = time.perf_counter()
        totals = tally(heuristic, batches(), truth)
        seconds, quality = time.perf_counter() - started, overall(totals)
        if choice.takes("calibrated"):  # calibration can hide what a loss did, so both are given
            keys = {key: False for key in ("calibrated", "conservative") if choice.takes(key)}
            raw = built(config, resolver, replace(choice, options=choice.options | keys))
            figures = overall(tally(raw, batches()))
            quality |= {f"raw_{name}": figures[name] for name in ("mean_h", "mae", "overestimate_rate")}
        facts = described(config, resolver, choice, heuristic)
        facts["instances"] = instances.name if instances else "all states"
        this.record(
            **facts,
            work=int(quality["states"]),
            unit="states",
            seconds=seconds,
            figures={name: float(value) for name, value in quality.items() if not np.isnan(value)},
        )
        if instances:
            ids, states = [item.id for item in instances.items], list(map(domain.format, instances.states))
            listed = by_instance(heuristic, batches()).assign(id=ids, state=states)
            write_csv(this.folder / BY_INSTANCE, listed.to_dict("records"))
        write_csv(this.folder / BY_DISTANCE, by_distance(totals).to_dict("records"))
        write_csv(this.folder / QUALITY, [{"heuristic": choice.name, **quality, "label": facts["label"]}])
    show_table(readable([{"label": facts["label"], **quality}]))
    say(f"Quality: {this.folder / QUALITY}")
    return this.folder


def _optima(instances: InstanceSet, domain: Domain) -> Array:
    """Refuses those that cannot be right, as when the file was made for another goal."""
    if missing := [item.id for item in instances.items if item.optimal in (None, np.inf)]:
        raise InputError(
            f"evaluate needs each instance's `optimal`, and {len(missing)} of {instances.name} have none "
            f"(the first has id {missing[0]}). An optimal `hstar solve` writes them to instances.csv."
        )
    optima = np.array([item.optimal for item in instances.items])
    _, bounds = inspect(domain, to_rows(domain, instances.states))
    for item, optimal, bound in zip(instances.items, optima, bounds, strict=True):
        reason = domain.why_unsolvable(item.state)
        if reason or (optimal < bound and not at_optimum(bound, optimal, item.tolerance)):
            cause = reason or f"it is at least {bound:g} from the goal"
            raise InputError(
                f"{instances.name}, id {item.id}: optimal cannot be {optimal:g} in {domain.name}: {cause}"
            )
    return optima
