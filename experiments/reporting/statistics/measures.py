"""The numbers of each method, from the CSV files of its runs.

Both functions give a section's `summary`, `rows` and `common`, and mark the jobs that lack results.
"""

import csv
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from experiments.measuring.quality import BY_DISTANCE, QUALITY
from experiments.reporting.jobs import RunRecord
from experiments.reporting.methods import Method
from experiments.reporting.statistics.effort import COUNTS, commonly_solved, summarise, with_optima
from experiments.reporting.statistics.intervals import with_intervals
from experiments.storage.results import JOURNAL, RESULTS, read_rows
from search.errors import InputError

_TEXTS = ("id", "state", "status", "improvements")
_NUMBERS = ("cost", "optimal", "tolerance", "lower_bound", "expanded", "generated", "seconds", "h")
_MEANS = ["distance", "mean_h"]
_MOST_DISTANCES = 200  # in a figure
_TYPES = {"method": int, "seed": object, "unit_costs": bool, "tried_by_all": bool} | dict.fromkeys(
    _TEXTS, str
)


def of_evaluations(methods: list[Method]) -> tuple[pd.DataFrame, ...]:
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
    return summary, _bands(pd.DataFrame(curves)), pd.DataFrame()


def of_searches(methods: list[Method]) -> tuple[pd.DataFrame, ...]:
    columns: dict[str, list[Any]] = defaultdict(list)
    for number, method in enumerate(methods):
        runs = [[(job, _columns(job, number)) for job in run if job.begun] for run in method.runs]
        tried_by_all: dict[
            str, set[str]
        ] = {}  # the states of each set; a run with no rows yet weighs nothing
        for run in runs:
            if states := {state for _, own in run for state in own["state"]}:
                key = _set_of(run[0][0])
                tried_by_all[key] = tried_by_all.get(key, states) & states
        for job, own in (pair for run in runs for pair in run):
            own["tried_by_all"] = [state in tried_by_all[_set_of(job)] for state in own["state"]]
            for name, values in own.items():
                columns[name] += values
    types = _TYPES | dict.fromkeys(_NUMBERS, float)
    rows = with_optima(pd.DataFrame(columns, columns=list(types)).astype(types))
    common = commonly_solved(rows)
    summary = summarise(rows, common).reindex(range(len(methods)))
    summary[COUNTS] = summary[COUNTS].fillna(0).astype(int)
    summary.insert(0, "attempted", [len(m.runs) * _count(m.jobs[0]) for m in methods])
    return summary, rows, common


def _bands(curves: pd.DataFrame) -> pd.DataFrame:
    """Each method's h by distance, over the states of all its runs. Many distances are joined in groups."""
    places = curves["distance"].rank(method="dense") - 1
    curves["group"] = places // (places.max() // _MOST_DISTANCES + 1)
    curves[_MEANS] = curves[_MEANS].mul(curves["states"], axis=0)
    totals = dict.fromkeys([*_MEANS, "states"], "sum") | {"min_h": "min", "max_h": "max"}
    bands = curves.groupby(["method", "group"]).agg(totals)
    bands[_MEANS] = bands[_MEANS].div(bands["states"], axis=0)
    return bands.reset_index()


def _numbers(path: Path) -> list[dict[str, float]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    try:
        return [{k: float(v or "nan") for k, v in r.items() if k not in ("heuristic", "label")} for r in rows]
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}") from error


def _columns(job: RunRecord, method: int) -> dict[str, list[Any]]:
    rows = read_rows(job.folder)
    if (job.folder / JOURNAL).exists():  # a kill may have left a row in both files
        rows = list({(row["id"], row["state"]): row for row in rows}.values())
    index, shards = job.shard
    expected = len(range(index - 1, _count(job), shards))
    if len(rows) < expected and job.status in ("finished", "planned"):
        job.status, job.message = "unfinished", f"{len(rows)} of {expected} instances tried"
    shared = {"method": method, "seed": job.seed, "unit_costs": job.manifest["unit_costs"]}
    try:
        return {
            **{name: [value] * len(rows) for name, value in shared.items()},
            **{name: [row.get(name, "") for row in rows] for name in _TEXTS},
            **{name: [float(row.get(name) or "nan") for row in rows] for name in _NUMBERS},
        }
    except ValueError as error:
        raise InputError(f"{job.folder / RESULTS} is damaged: {error}") from error


def _set_of(job: RunRecord) -> str:
    return job.manifest["settings"]["instances"]["digest"]


def _count(job: RunRecord) -> int:
    return job.manifest["settings"]["instances"]["count"]
