"""The runs under a folder, gathered into one comparison for each stage, domain and instance set."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from experiments.choices import read_conf
from experiments.files import digest
from experiments.quality import BY_DISTANCE, QUALITY
from experiments.reporting.anytime import curves, cut_short
from experiments.reporting.effort import METHOD, commonly_solved, of_method, summarise, with_optima
from experiments.results import read_rows
from experiments.runs import find_runs

Runs = list[tuple[Path, dict[str, Any]]]
_NUMBERS = ("cost", "optimal", "tolerance", "lower_bound", "expanded", "generated", "seconds", "h")


@dataclass(frozen=True)
class Section:
    stage: str
    domain: str
    instances: str
    runs: Runs
    summary: pd.DataFrame  # a row for each method; runs that differ only in their seed are one method
    points: pd.DataFrame  # evaluate: a row for each method and distance; solve: the commonly solved instances
    published: list[dict[str, Any]] = field(default_factory=list)
    curves: pd.DataFrame = field(default_factory=pd.DataFrame)  # of cost against time


def collect(root: Path) -> list[Section]:
    qualities = [run for run in find_runs(root, "evaluate") if (run[0] / QUALITY).exists()]
    return [
        *(_quality(*key, runs) for key, runs in _comparable(qualities, root)),
        *(_effort(*key, runs) for key, runs in _comparable(find_runs(root, "solve"), root)),
    ]


def _comparable(runs: Runs, root: Path) -> Iterator[tuple[tuple[str, str], Runs]]:
    """Smaller boards first. Two files of one name are told apart by what is in them."""
    groups: dict[tuple[str, str, str], Runs] = defaultdict(list)
    for folder, manifest in runs:
        name, content = manifest["instances"], manifest["settings"]["instances"]
        seeded = content is None or name.startswith("random:")
        manifest["label"] = manifest["label"].replace(f"={root}/", "=")
        groups[manifest["domain"], name, "" if seeded else content["digest"]].append((folder, manifest))
    for (domain, name, content), group in sorted(groups.items()):
        _tell_apart([manifest for _, manifest in group])
        namesakes = sum(key[:2] == (domain, name) for key in groups)
        yield (domain, name if namesakes == 1 else f"{name} ({content[:8]})"), group


def _tell_apart(manifests: list[dict[str, Any]]) -> None:
    """A default label names a file or a model by its path, which may have held other things in turn."""
    namesakes = defaultdict(list)
    for manifest in manifests:
        if manifest["settings"].get("label") is None:
            content = digest([manifest["settings"].get(group) for group in ("heuristic", "search")])
            namesakes[tuple(map(manifest.get, METHOD))].append((manifest, content))
    for group in namesakes.values():
        if len({content for _, content in group}) > 1:
            for manifest, content in group:
                manifest["label"] += f" ({content[:8]})"


def _method(runs: Runs) -> dict[str, Any]:
    manifests = pd.DataFrame([manifest for _, manifest in runs])
    names = [
        name for name in ("heuristic", "label", "search", "search_label", "admissible") if name in manifests
    ]
    return {**manifests.iloc[0][names], "runs": len(runs), **manifests[["build_seconds", "bytes"]].mean()}


def _by_method(runs: Runs) -> dict[tuple[str, ...], Runs]:
    methods: dict[tuple[str, ...], Runs] = defaultdict(list)
    for run in runs:
        methods[tuple(run[1][name] for name in METHOD if name in run[1])].append(run)
    return methods


def _quality(domain: str, instances: str, runs: Runs) -> Section:
    summary, points = [], []
    for (label,), group in _by_method(runs).items():
        figures = pd.concat(
            pd.read_csv(folder / QUALITY).drop(columns=["heuristic", "label"]) for folder, _ in group
        )
        spread = {"max_overestimate": figures["max_overestimate"].max(), "mae_sd": figures["mae"].std()}
        summary.append(_method(group) | figures.mean().to_dict() | spread)
        curves = pd.concat(pd.read_csv(folder / BY_DISTANCE) for folder, _ in group).groupby("distance")
        points.append(
            curves.agg({"mean_h": "mean", "min_h": "min", "max_h": "max"}).reset_index().assign(label=label)
        )
    table = pd.DataFrame(summary).sort_values("mae", ascending=False, kind="stable")
    return Section("evaluate", domain, instances, runs, table, pd.concat(points))


def _effort(domain: str, instances: str, runs: Runs) -> Section:
    records = [
        row | {name: manifest[name] for name in (*METHOD, "unit_costs")}
        for folder, manifest in runs
        for row in read_rows(folder)
    ]
    rows = pd.DataFrame(
        records, columns=["state", "status", "improvements", *_NUMBERS, *METHOD, "unit_costs"]
    )
    rows = with_optima(
        rows.replace({name: {"": "nan"} for name in _NUMBERS}).astype(dict.fromkeys(_NUMBERS, float))
    )
    common, summary = commonly_solved(rows), []
    for method, group in _by_method(runs).items():
        attempted = sum(manifest["settings"]["instances"]["count"] for _, manifest in group)
        own, own_common = of_method(rows, method), of_method(common, method)
        counts = {"attempted": attempted, "finished": len(own)}
        summary.append(_method(group) | counts | summarise(own, own_common) | cut_short(own))
    table = pd.DataFrame(summary).sort_values(
        "generated", ascending=False, kind="stable", na_position="first"
    )
    return Section(
        "solve", domain, instances, runs, table, common, _published(domain, instances), curves(rows)
    )


def _published(domain: str, instances: str) -> list[dict[str, Any]]:
    """The figures for the whole set, and for exactly this part of it."""
    published = read_conf("published")
    return [
        figure | {"credit": published["sources"][figure["source"]]}
        for figure in published["figures"]
        if figure["domain"] == domain
        and figure["instances"] in (instances, instances.partition(", first ")[0])
    ]
