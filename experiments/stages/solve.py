"""Search for the solution of each instance."""

from dataclasses import replace
from pathlib import Path

from experiments.config import Config
from experiments.config.choices import Choice, choose, facts_of
from experiments.config.components import describe, heuristic_settings, make_domain, resources
from experiments.inputs.instances import InstanceSet, load_instances
from experiments.measuring.outcomes import in_words, total
from experiments.measuring.parallel import search_all
from experiments.storage.results import RESULTS, ROW_FILES, Results, result_row
from experiments.storage.runs import CIRCUMSTANCES, RunFolder, throughout
from experiments.storage.solutions import SOLUTIONS, Samples
from experiments.terminal import progress_bar, say
from search.domain import Domain
from search.errors import InputError
from search.heuristic import Heuristic
from search.result import Limits, Result, Status


def run(config: Config) -> Path:
    domain_name, domain = make_domain(config)
    instances = load_instances(config, domain)
    heuristic = choose("heuristic", config.heuristic, facts_of(domain))
    search = choose("search", config.search, facts_of(domain) | {"heuristic": heuristic.name})
    if not search.takes("heuristic"):
        heuristic = choose("heuristic", {"name": "zero"}, {})
    settings = {
        "domain": domain.identity,
        "heuristic": heuristic_settings(heuristic, domain),
        "search": search.settings,
        "instances": instances.settings,
        "limits": vars(config.limits),
        **{key: getattr(config, key) for key in ("seed", "threads", "device", "label")},
    }
    if config.part:
        settings["shard"], instances = config.part, _shard(instances, *config.part)
    this = RunFolder.of(config, [domain_name, heuristic.name, search.name], settings)
    with this.claim(SOLUTIONS, self_checked=ROW_FILES, fresh=config.state is not None and not config.swept):
        results = Results(this.folder, domain, instances.items)
        threads = this.earlier.get("threads", config.cores) if results.by_index else config.cores
        if threads > config.cores and config.limits.memory_mb is None:
            results.forget(Status.MEMORY_LIMIT)  # each of fewer threads has more memory
        say(f"{domain.name}: heuristic={heuristic.label}, search={search.label}")
        if search.note:
            say(search.note)
        if results.by_index:
            count = f"{len(results.by_index)} of {len(instances.items)}"
            source = "an earlier run" + f" with threads={threads}" * (threads != config.cores)
            say(f"Keeping {count} rows from {source}; overwrite=true would solve them again.")
        try:
            if len(results.by_index) < len(instances.items):
                _solve(this, domain, heuristic, search, instances, results)
        finally:
            results.save()
    say(in_words(results.rows))
    say(f"Results: {this.folder / RESULTS}")
    return this.folder


def _shard(instances: InstanceSet, number: int, count: int) -> InstanceSet:
    """Every `count`th instance, since many sets are sorted by difficulty."""
    if count > len(instances.items):
        raise InputError(
            f"shard={number}/{count}: {instances.name} has only {len(instances.items)} instances"
        )
    return replace(instances, items=instances.items[number - 1 :: count])


def _solve(
    this: RunFolder, domain: Domain, choice: Choice, search: Choice, instances: InstanceSet, results: Results
) -> None:
    config, items = this.config, instances.items
    starts = {index: item.state for index, item in enumerate(items) if index not in results.by_index}
    workers = min(config.cores, len(starts))
    supplied = resources(config, domain)
    heuristic = choice.bind(**supplied)()
    ready = search.built(**supplied)
    find = ready.bind(domain=domain, heuristic=heuristic, threads=config.cores // workers)
    used = [heuristic, *(option for option in ready.options.values() if isinstance(option, Heuristic))]
    values = heuristic(instances.states).tolist()
    limits = " ".join(f"limits.{key}={value:,.15g}" for key, value in vars(config.limits).items() if value)
    facts = describe(config, domain, choice, heuristic) | {
        "instances": instances.name,
        "bytes": sum(each.nbytes for each in used),
        "build_seconds": sum(each.build_seconds for each in used),
        "unit_costs": domain.unit_costs,
        "search": search.name,
        "search_label": f"{search.label} {limits}".strip(),
    }
    if config.part:
        facts["shard"] = config.part
    if results.by_index:
        facts |= {f"earlier_{key}": throughout(this.earlier, key) for key in CIRCUMSTANCES}
    this.record(**facts)
    samples = Samples(this.folder, domain)
    with progress_bar(
        "Solving", len(results.by_index), len(items), alone=config.jobs_at_once == 1
    ) as advance:

        def finished(index: int, result: Result) -> None:
            samples.offer(index, items[index], result)  # first, since a kept row is not searched again
            results.add(index, result_row(domain, items[index], values[index], result))
            advance()

        search_all(find, starts, Limits(**vars(config.limits)), workers, finished, config.jobs_at_once)
    rows = results.rows
    this.record(**facts, work=total(rows, "generated"), unit="generated", seconds=total(rows, "seconds"))
