"""Search for the solution of each instance."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from experiments.config import Config
from experiments.config.resolver import Resolver
from experiments.inputs.formats import Instance
from experiments.inputs.instances import InstanceSet, load_instances
from experiments.measuring.outcomes import in_words, total
from experiments.measuring.parallel import Search, memory_share, search_all
from experiments.measuring.resources import Costs, built, described, labels, resources
from experiments.storage.manifests import CIRCUMSTANCES, throughout
from experiments.storage.results import INSTANCES, RESULTS, ROW_FILES, Results, Row, lacked_memory, result_row
from experiments.storage.runs import RunFolder
from experiments.storage.solutions import SOLUTIONS, Samples
from experiments.terminal import progress_bar, say, warn
from search.algorithms.proofs import verified
from search.component import Component
from search.domain import Array, Domain
from search.errors import InputError
from search.expansion import inspect, to_rows
from search.heuristic import Heuristic
from search.result import Result, Status


def run(config: Config) -> Path:
    resolver = Resolver.of(config)
    domain, instances = resolver.domain, load_instances(config, resolver.domain)
    heuristic, search = resolver["heuristic"], resolver["search"]
    if not (search.takes("start") and search.takes("limits")):
        raise InputError(f"search={search.name} must have the parameters start and limits")
    if not search.takes("heuristic"):
        if config.heuristic:
            warn(f"search={search.name} uses no heuristic, so this run has heuristic=zero")
        heuristic = resolver.used["heuristic"] = resolver.heuristic("zero")
    settings = {
        "domain": domain.settings,
        "heuristic": heuristic.pinned(domain).settings,
        "search": search.pinned(domain).settings,
        "instances": instances.settings,
        "limits": vars(config.limits),
        **{key: getattr(config, key) for key in ("seed", "threads", "device", "label")},
    }
    if config.shard is not None:
        settings["shard"], instances = _shard(instances, config.shard)
    this = RunFolder(config, [resolver["domain"].name, heuristic.name, search.name], settings, resolver)
    is_lone_state = config.state is not None and not config.swept
    with this.claim(SOLUTIONS, self_checked=(*ROW_FILES, INSTANCES), fresh=is_lone_state):
        results = Results(this.folder, domain, instances.items, goes_on=not this.replacing)
        if config.limits.memory_mb is None:
            results.forget_below(memory_share(config, 1))
        say(f"{domain.name}: heuristic={heuristic.label}, search={search.label}")
        if search.note:
            say(search.note)
        if results.by_index:
            threads = this.earlier.get("threads", config.cores)
            source = "an earlier run" + f" with threads={threads}" * (threads != config.cores)
            this.say_kept(
                f"{len(results.by_index)} of {len(instances.items)} rows from {source}", "solve them again"
            )
        try:
            if len(results.by_index) < len(instances.items):
                _solve(this, resolver, instances, results)
        finally:
            results.save()
        rows = results.rows
        this.is_final = config.limits.memory_mb is not None or not any(map(lacked_memory, rows))
        this.amend(**labels(config, heuristic, search), figures=_figures(rows))
        this.amend(work=total(rows, "generated"), unit="generated", seconds=total(rows, "seconds"))
    say(in_words(rows))
    say(f"Results: {this.folder / RESULTS}")
    return this.folder


def check(config: Config, resolver: Resolver) -> None:
    """Before a chain begins. hstar's searches check their keys first, and end at once at a dead end."""
    domain, items = load_instances(config, resolver.domain).by_domain(resolver.domain)[0]
    if (search := resolver["search"]).is_users or not search.takes("heuristic"):
        return

    def h(states: Array) -> Array:
        return np.where(inspect(domain, to_rows(domain, states))[0], 0, np.inf)

    stand_in = Heuristic("none", domain, function=h, admissible=True, consistent=True, action_values=h)
    search.mapped(lambda _: stand_in, Component).bind(domain=domain, heuristic=stand_in)(start=items[0].state)


def _shard(instances: InstanceSet, text: str) -> tuple[tuple[int, int], InstanceSet]:
    """The I and N of `shard=I/N`, and every Nth instance, since many sets are sorted by difficulty."""
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= (number := int(match[1])) <= (count := int(match[2])):
        raise InputError(f"shard must be I/N with I from 1 to N, or all/N with -m, not {text!r}")
    if count > len(instances.items):
        raise InputError(f"shard={text}: {instances.name} has only {len(instances.items)} instances")
    return (number, count), replace(instances, items=instances.items[number - 1 :: count])


def _solve(this: RunFolder, resolver: Resolver, instances: InstanceSet, results: Results) -> None:
    """Instances whose goals need a heuristic of their own are searched together, one such group at a time."""
    config, search, made = this.config, resolver["search"], Costs()
    facts: dict[str, Any] = {"instances": instances.name, "unit_costs": resolver.domain.unit_costs}
    facts |= {"search": search.name} | ({"shard": this.settings["shard"]} if config.shard else {})
    if results.by_index:
        facts |= {f"earlier_{key}": throughout(this.earlier, key) for key in CIRCUMSTANCES}

    @cache
    def begun() -> Samples:
        this.record(**facts)
        return Samples(this.folder, resolver.domain)

    def solve_group(domain: Domain, items: dict[int, Instance]) -> None:
        heuristic = built(config, resolver, resolver["heuristic"], domain=domain)
        ready = search.mapped(lambda part: built(config, resolver, part, domain=domain), Component)
        others = [option for option in ready.options.values() if isinstance(option, Heuristic)]
        if is_first := not made:
            facts.update(described(config, resolver, resolver["heuristic"], heuristic, *others))
        facts.update(made.adding(heuristic, *others))
        if is_first and not this.earlier:  # otherwise not before a search has shown that it takes its keys
            begun()
        starts = {index: item.state for index, item in items.items()}
        values = dict(zip(starts, heuristic(np.stack(list(starts.values()))).tolist(), strict=True))

        def finished(index: int, result: Result, memory_mb: float | None) -> None:
            begun().offer(index, items[index], result)  # first, since a kept row is not searched again
            results.add(index, result_row(domain, items[index], values[index], result, memory_mb))
            advance()

        def with_threads(threads: int) -> Search:
            supplied = {"domain": domain, "heuristic": heuristic, "threads": threads}
            return verified(ready.bind(**resources(config, resolver, search) | supplied), domain, heuristic)

        search_all(config, with_threads, starts, finished)
        this.amend(**facts)

    counts = len(results.by_index), len(instances.items)
    with progress_bar("Solving", *counts, alone=config.jobs_at_once == 1) as advance:
        for domain, items in instances.by_domain(resolver.domain):
            if waiting := {index: item for index, item in items.items() if index not in results.by_index}:
                solve_group(domain, waiting)


def _figures(rows: list[Row]) -> dict[str, float | None]:
    """For `objective`. A mean over just the solved instances would reward failing on the hard ones."""
    unsolved = sum(row["status"] != Status.SOLVED for row in rows)
    names = ("cost", "generated", "expanded", "seconds")
    return {"unsolved": unsolved} | {
        name: None if unsolved else total(rows, name) / len(rows) for name in names
    }
