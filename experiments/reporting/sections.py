"""The jobs under a folder, gathered into one comparison for each stage, domain and instance set."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd

from experiments.config import read_conf
from experiments.reporting.jobs import RunRecord
from experiments.reporting.methods import Method, group
from experiments.reporting.names import named
from experiments.reporting.provenance import facts
from experiments.reporting.statistics.measures import of_evaluations, of_searches
from search.support.files import digest


class Comparison(NamedTuple):
    stage: str
    domain: str
    instances: str
    jobs: list[RunRecord]


@dataclass(frozen=True)
class Section:
    stage: str
    domain: str
    instances: str
    methods: list[Method]
    keys: list[str]  # those that tell its methods apart
    along: str | None  # one of them that is a number
    summary: pd.DataFrame  # a row for each method, under its place in `methods`
    rows: pd.DataFrame  # evaluate: one for each method and distance; solve: those of results.csv
    common: pd.DataFrame  # solve: the rows of commonly solved instances
    published: list[dict[str, Any]]
    notes: list[str]  # on its names

    @property
    def jobs(self) -> list[RunRecord]:
        return [job for method in self.methods for job in method.jobs]

    @property
    def repeats(self) -> list[RunRecord]:
        return [job for method in self.methods for job in method.repeats]


def comparisons(jobs: list[RunRecord]) -> list[Comparison]:
    """Smaller boards first. Two sets, graphs or maps of one name are told apart by what is in them."""
    groups: dict[tuple[str, str, str, str], list[RunRecord]] = defaultdict(list)
    for job in jobs:
        if name := job.instances:
            content, identity = map(job.manifest["settings"].get, ("instances", "domain"))
            seeded = content is None or name.startswith("random:")
            key = digest([identity, None if seeded else content["digest"]])
            groups[job.stage, job.manifest["domain"], name, key].append(job)
    namesakes = Counter(key[:3] for key in groups)
    return [
        Comparison(stage, domain, name + f" ({key[:8]})" * (namesakes[stage, domain, name] > 1), alike)
        for (stage, domain, name, key), alike in sorted(groups.items())
    ]


def measured(comparison: Comparison, root: Path) -> Section:
    """Marks each job whose outputs are not all there as unfinished."""
    stage, domain, instances, jobs = comparison
    methods, solving = group(jobs), stage == "solve"
    names, keys, along, notes = named(methods, root)
    measures, rows, common = (of_searches if solving else of_evaluations)(methods)
    summary = pd.DataFrame(map(_described, methods)).join([names, measures])
    summary = _sorted(summary, keys, "generated" if solving else "mae")
    published = _published(domain, instances) if solving else []
    return Section(stage, domain, instances, methods, keys, along, summary, rows, common, published, notes)


def _described(method: Method) -> dict[str, Any]:
    begun = [job for job in method.jobs if job.begun]
    first, runs = (begun or method.jobs)[0].manifest, method.runs
    return {
        **{name: first.get(name) for name in ("heuristic", "search", "admissible")},
        "runs": len(runs),
        "incomplete_runs": sum(any(job.status != "finished" for job in run) for run in runs),
        **{n: fmean(job.manifest[n] for job in begun) if begun else None for n in ("build_seconds", "bytes")},
        **facts([job.manifest for job in begun], [job.seed for job in begun]),
    }


def _sorted(summary: pd.DataFrame, keys: list[str], measure: str) -> pd.DataFrame:
    """A sweep by its values; anything else from the weakest method to the strongest."""
    if not keys:
        return summary.sort_values(measure, ascending=False, kind="stable", na_position="first")
    numbers = summary[keys].apply(pd.to_numeric, errors="coerce").add_prefix("number ")
    order = ["short_label", "short_search", *(name for key in keys for name in (f"number {key}", key))]
    return summary.loc[summary.join(numbers).sort_values(order, na_position="first").index]


def _published(domain: str, instances: str) -> list[dict[str, Any]]:
    """The figures for the whole set, and for exactly this part of it."""
    published = read_conf("published")
    return [
        figure | {"credit": published["sources"][figure["source"]]}
        for figure in published["figures"]
        if figure["domain"] == domain
        and figure["instances"] in (instances, instances.partition(", first ")[0])
    ]
