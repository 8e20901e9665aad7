"""The jobs under a folder, gathered into one comparison for each stage, domain and instance set."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd

from experiments.config.loader import read_conf
from experiments.inputs.formats import RANDOM
from experiments.reporting import rivals
from experiments.reporting.choices import Choices, Layout, matches, nothing_named, words_of
from experiments.reporting.jobs import RunRecord
from experiments.reporting.methods import Method, group
from experiments.reporting.names import GROUPS, Names, named
from experiments.reporting.output.columns import MEASURES
from experiments.reporting.provenance import facts
from experiments.reporting.statistics.measures import of_evaluations, of_searches
from experiments.reporting.statistics.standings import Standings
from search.support.files import digest


class Comparison(NamedTuple):
    """What the manifests alone say."""

    stage: str
    domain: str
    instances: str
    methods: list[Method]
    names: Names


@dataclass(frozen=True)
class Section:
    stage: str
    domain: str
    instances: str
    methods: list[Method]
    keys: list[str]  # those that tell its methods apart
    summary: pd.DataFrame  # a row for each method, under its place in `methods`
    rows: pd.DataFrame  # as in `Measured`
    common: pd.DataFrame  # as in `Measured`
    groups: "pd.Series[int]"  # of the methods that are shown, in their order
    standings: Standings
    published: list[dict[str, Any]]
    notes: list[str]  # on its names
    layout: Layout

    @cached_property
    def shown(self) -> pd.DataFrame:
        return self.summary.loc[self.groups.index].assign(group=self.groups)

    @property
    def contests(self) -> list[int]:
        """The groups of more than one method."""
        return [int(group) for group in self.groups[self.groups.duplicated()].unique()]

    @property
    def mixes_settings(self) -> bool:
        """Whether no two methods share a setting, so that its one group has several."""
        return len(self.shown) > 1 and self.shown["setting_key"].is_unique

    @property
    def jobs(self) -> list[RunRecord]:
        return [job for method in self.methods for job in method.jobs]

    @property
    def repeats(self) -> list[RunRecord]:
        return [job for method in self.methods for job in method.repeats]


def comparisons(jobs: list[RunRecord], root: Path, layout: Layout) -> list[Comparison]:
    """Smaller boards first. Two sets, graphs or maps of one name are told apart by what is in them."""
    groups: dict[tuple[str, str, str, str], list[RunRecord]] = defaultdict(list)
    for job in jobs:
        if name := job.instances:
            content, identity = map(job.manifest["settings"].get, ("instances", "domain"))
            seeded = content is None or name.startswith(RANDOM)
            key = digest([identity, None if seeded else content["digest"]])
            groups[job.stage, job.manifest["domain"], name, key].append(job)
    namesakes = Counter(key[:3] for key in groups)
    found = []
    for (stage, domain, name, key), alike in sorted(groups.items()):
        names = named(methods := group(alike), root)
        names = names._replace(table=rivals.described(names.table, names.keys, methods, layout))
        instances = name + f" ({key[:8]})" * (namesakes[stage, domain, name] > 1)
        found.append(Comparison(stage, domain, instances, methods, names))
    return found


def measured(comparison: Comparison, layout: Layout) -> Section:
    """Marks each job whose outputs are not all there as unfinished."""
    stage, domain, instances, methods, (names, keys, notes) = comparison
    measures, rows, common, values = (of_searches if stage == "solve" else of_evaluations)(methods)
    summary = names.join([pd.DataFrame(map(_described, methods)), measures])
    if keys:
        summary = rivals.in_order(summary, ["short_label", "short_search"], keys)
    else:  # from the weakest to the strongest
        measure = "generated" if stage == "solve" else "mae"
        summary = summary.sort_values(measure, ascending=False, kind="stable", na_position="first")
    groups = rivals.grouped(summary, keys)
    published = published_on(domain, instances) if stage == "solve" else []
    if any(matches(text, words_of(row)) for text in layout.rows for row in names.to_dict("records")):
        published = [each for each in published if any(matches(text, words_of(each)) for text in layout.rows)]
    standings = Standings(summary, groups, values)
    return Section(
        stage,
        domain,
        instances,
        methods,
        keys,
        summary,
        rows,
        common,
        groups,
        standings,
        published,
        notes,
        layout,
    )


def _described(method: Method) -> dict[str, Any]:
    begun = [job for job in method.jobs if job.begun]
    first, runs = (begun or method.jobs)[0].manifest, method.runs
    return {
        "admissible": first.get("admissible"),
        "runs": len(runs),
        "incomplete_runs": sum(any(job.status != "finished" for job in run) for run in runs),
        **{n: fmean(job.manifest[n] for job in begun) if begun else None for n in ("build_seconds", "bytes")},
        **facts([job.manifest for job in begun], [job.seed for job in begun]),
    }


def published_on(domain: str, instances: str) -> list[dict[str, Any]]:
    """The figures for the whole set, and for exactly this part of it."""
    published = read_conf("published")
    return [
        figure | {"credit": published["sources"][figure["source"]]}
        for figure in published["figures"]
        if figure["domain"] == domain
        and figure["instances"] in (instances, instances.partition(", first ")[0])
    ]


def require_named(choices: Choices, compared: list[Comparison]) -> None:
    """Each method and key that the user names must be in some table, or a typing error would go unseen."""
    layout, keys = choices.table, [key for each in compared for key in each.names.keys]
    methods = [row for each in compared for row in each.names.table.to_dict("records")]
    figures = [figure for each in compared for figure in published_on(each.domain, each.instances)]
    for key, texts, rows in (
        ("baseline", [choices.baseline], methods),
        ("table.rows", layout.rows, methods + figures),
    ):
        for text in filter(None, texts):
            if not any(matches(text, words_of(row)) for row in rows):
                raise nothing_named(key, text, (row["name"] for row in methods))
    if layout.across not in (None, *GROUPS, *keys):
        raise nothing_named("table.across", str(layout.across), [*GROUPS, *keys])
    labels = [row[name] for row in methods for name in ("short_label", "short_search") if row[name]]
    labels += [figure["label"] for figure in figures]
    for name in layout.new_names.keys() - {
        *labels,
        *(text.split(" ")[0] for text in labels),
        *keys,
        *GROUPS,
        *MEASURES,
    }:
        raise nothing_named("table.names", name, [*labels, *keys])
