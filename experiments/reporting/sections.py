"""The jobs under a folder, gathered into one comparison for each stage, domain and instance set."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from experiments.choices import read_conf
from experiments.quality import BY_DISTANCE, QUALITY
from experiments.reporting.effort import COUNTS, commonly_solved, summarise, with_optima
from experiments.reporting.intervals import with_intervals
from experiments.reporting.jobs import Job, whole_runs
from experiments.reporting.methods import Method, group, named
from experiments.reporting.provenance import facts
from experiments.results import JOURNAL, RESULTS, read_rows
from search.errors import InputError
from search.files import digest

_TEXTS = ("state", "status", "improvements")
_NUMBERS = ("cost", "optimal", "tolerance", "lower_bound", "expanded", "generated", "seconds", "h")


@dataclass(frozen=True)
class Section:
    stage: str
    domain: str
    instances: str
    methods: list[Method]
    keys: list[str]  # the swept ones that tell its methods apart
    along: str | None  # one of them that is a number
    summary: pd.DataFrame  # a row for each method, under its place in `methods`
    rows: pd.DataFrame  # evaluate: one for each method and distance; solve: those of results.csv
    common: pd.DataFrame  # solve: the rows of commonly solved instances
    published: list[dict[str, Any]]

    @property
    def jobs(self) -> list[Job]:
        return [job for method in self.methods for job in method.jobs]


def collect(jobs: list[Job], root: Path) -> list[Section]:
    """Marks each job whose outputs are not all there as unfinished."""
    sections = []
    for stage, measure in (("evaluate", _quality), ("solve", _effort)):
        for (domain, instances), alike in _comparable([job for job in jobs if job.stage == stage]):
            methods = group(alike, root)
            names, keys, along = named(methods)
            measures, rows, common = measure(methods)
            summary = pd.DataFrame(map(_described, methods)).join([names, measures])
            published = _published(domain, instances) if stage == "solve" else []
            summary = _sorted(summary, keys, "generated" if stage == "solve" else "mae")
            sections.append(
                Section(stage, domain, instances, methods, keys, along, summary, rows, common, published)
            )
    return sections


def _comparable(jobs: list[Job]) -> Iterator[tuple[tuple[str, str], list[Job]]]:
    """Smaller boards first. Two sets, graphs or maps of one name are told apart by what is in them."""
    groups: dict[tuple[str, str, str], list[Job]] = defaultdict(list)
    for job in jobs:
        if name := job.manifest.get("instances"):
            content, identity = map(job.manifest["settings"].get, ("instances", "domain"))
            seeded = content is None or name.startswith("random:")
            groups[
                job.manifest["domain"], name, digest([identity, None if seeded else content["digest"]])
            ].append(job)
    for (domain, name, content), alike in sorted(groups.items()):
        namesakes = sum(key[:2] == (domain, name) for key in groups)
        yield (domain, name if namesakes == 1 else f"{name} ({content[:8]})"), alike


def _described(method: Method) -> dict[str, Any]:
    begun = [job for job in method.jobs if job.begun]
    first, runs = (begun or method.jobs)[0].manifest, whole_runs(method.jobs)
    return {
        **{name: first.get(name) for name in ("heuristic", "search", "admissible")},
        "label": method.label,
        "search_label": method.search_label,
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


def _quality(methods: list[Method]) -> tuple[pd.DataFrame, ...]:
    totals: list[dict[str, float]] = []
    curves: list[dict[str, float]] = []
    for number, method in enumerate(methods):
        for job in method.jobs:
            if job.begun and (job.folder / QUALITY).exists():
                totals += (r | {"method": number, "seed": job.seed} for r in _numbers(job.folder / QUALITY))
                curves += (row | {"method": number} for row in _numbers(job.folder / BY_DISTANCE))
            elif job.status == "finished":
                job.status = "unfinished"
    if not totals:
        return pd.DataFrame(columns=["mae", "seeds_used"]), pd.DataFrame(), pd.DataFrame()
    values = pd.DataFrame(totals).set_index(["method", "seed"])
    groups = values.groupby("method")
    summary = with_intervals(values).drop(columns=["states_ci", "mean_true_ci", "max_overestimate_ci"])
    summary = summary.assign(max_overestimate=groups["max_overestimate"].max(), mae_sd=groups["mae"].std())
    summary["seeds_used"] = values.reset_index().groupby("method")["seed"].nunique()
    bands = pd.DataFrame(curves).groupby(["method", "distance"])
    rows = bands.agg({"mean_h": "mean", "min_h": "min", "max_h": "max"}).reset_index()
    return summary, rows, pd.DataFrame()


def _numbers(path: Path) -> list[dict[str, float]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    try:
        return [{k: float(v or "nan") for k, v in r.items() if k not in ("heuristic", "label")} for r in rows]
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}") from error


def _effort(methods: list[Method]) -> tuple[pd.DataFrame, ...]:
    records = [
        (number, job.seed, job.manifest["unit_costs"], *record)
        for number, method in enumerate(methods)
        for job in method.jobs
        if job.begun
        for record in _results(job)
    ]
    types = {"method": int, "seed": object, "unit_costs": bool} | dict.fromkeys(_TEXTS, str)
    types |= dict.fromkeys(_NUMBERS, float)
    rows = with_optima(pd.DataFrame(records, columns=list(types)).astype(types))
    common = commonly_solved(rows)
    summary = summarise(rows, common).reindex(range(len(methods)))
    summary[COUNTS] = summary[COUNTS].fillna(0).astype(int)
    summary.insert(0, "attempted", [len(whole_runs(m.jobs)) * _count(m.jobs[0]) for m in methods])
    return summary, rows, common


def _results(job: Job) -> list[tuple[Any, ...]]:
    rows = read_rows(job.folder)
    if (job.folder / JOURNAL).exists():  # a kill may have left a row in both files
        rows = list({(row["id"], row["state"]): row for row in rows}.values())
    index, shards = job.shard
    expected = len(range(index - 1, _count(job), shards))
    if len(rows) < expected and job.status in ("finished", "planned"):
        job.status, job.message = "unfinished", f"{len(rows)} of {expected} instances tried"
    try:
        return [
            (*(row.get(name, "") for name in _TEXTS), *(float(row.get(name) or "nan") for name in _NUMBERS))
            for row in rows
        ]
    except ValueError as error:
        raise InputError(f"{job.folder / RESULTS} is damaged: {error}") from error


def _count(job: Job) -> int:
    return job.manifest["settings"]["instances"]["count"]


def _published(domain: str, instances: str) -> list[dict[str, Any]]:
    """The figures for the whole set, and for exactly this part of it."""
    published = read_conf("published")
    return [
        figure | {"credit": published["sources"][figure["source"]]}
        for figure in published["figures"]
        if figure["domain"] == domain
        and figure["instances"] in (instances, instances.partition(", first ")[0])
    ]
