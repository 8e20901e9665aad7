"""The runs under a folder, and the jobs of its sweeps that have no run yet."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from experiments.config.overrides import top_key
from experiments.storage.runs import FORMAT, JOB_SUFFIX, find_gaps, find_runs
from search.support.files import read_manifest

STAGES = ("train", "evaluate", "solve")
SET_KEYS = ("domain", "instances", "first", "state")  # each value has a table of its own
MODEL = "heuristic.model"
_SEED_IN_PATH = re.compile(r"(?<![\w.])seed=(\d+)")  # as a sweep of `train` names its folders


@dataclass
class RunRecord:
    stage: str
    folder: Path
    manifest: dict[str, Any]  # of a job that has none: what is known of it from its sweep
    status: str = "finished"  # or planned, failed, unfinished or missing
    message: str = ""
    begun: bool = True  # whether the manifest is its own

    @property
    def overrides(self) -> dict[str, str]:
        return self.manifest.get("overrides", {})

    @property
    def instances(self) -> str | None:
        """None if it is in no table: it trains, or failed with no run of its sweep to say what it is."""
        return self.manifest.get("instances")

    @property
    def named(self) -> bool:
        """Whether its label was given, and so is not made of the heuristic's options."""
        return self.manifest.get("settings", {}).get("label") is not None

    @cached_property
    def model_seed(self) -> int | None:
        path = self.overrides.get(MODEL, "" if self.named else self.manifest.get("label", ""))
        return int(seeds[-1]) if (seeds := _SEED_IN_PATH.findall(path)) else None

    @cached_property
    def seed(self) -> int:
        """What an interval is taken over. Where a method has several models, it is set to `model_seed`."""
        return self.manifest.get("seed", self.manifest.get("settings", {}).get("seed", 0))

    @property
    def command(self) -> str:
        """That of its whole sweep, if it is part of one."""
        path, own = self.folder / (self.stage + JOB_SUFFIX), self.manifest.get("command", "")
        record = read_manifest(path, FORMAT) if path.exists() else {}
        return record["sweep"] if record.get("command") == own else own

    @property
    def shard(self) -> tuple[int, int]:
        index, count = self.manifest.get("shard", (1, 1))
        return index, count


def find_jobs(root: Path) -> list[RunRecord]:
    jobs = {
        (stage, f): RunRecord(stage, f, manifest)
        for stage in STAGES
        for f, manifest in find_runs(root, stage)
    }
    runs = list(jobs.values())
    twins, neighbours = ({key(run): run for run in runs if run.overrides} for key in (_method_key, _set_key))
    by_command = {run.manifest.get("command"): run for run in runs}  # with no `out`, a record lies elsewhere
    for folder, record in find_gaps(root):
        job = jobs.get((record["stage"], folder)) or by_command.get(record["command"])
        if job is None:
            job = jobs[record["stage"], folder] = RunRecord(record["stage"], folder, record, begun=False)
            job.manifest = _expected(job, twins.get(_method_key(job)), neighbours.get(_set_key(job)))
        job.status, job.message = record["status"], record["message"]
    return list(jobs.values())


def any_seed(text: str) -> str:
    return _SEED_IN_PATH.sub("seed=*", text)


def missing_shards(jobs: list[RunRecord]) -> Iterator[RunRecord]:
    """Those that would complete each sharded run among the jobs of one method."""
    for copies in whole_runs(jobs):
        first, count = copies[0], copies[0].shard[1]
        for index in sorted(set(range(1, count + 1)) - {job.shard[0] for job in copies}):
            manifest = first.manifest | {"shard": [index, count], "command": ""}
            message = f"shard {index}/{count} of this run is nowhere under the folder"
            yield replace(first, manifest=manifest, status="missing", message=message, begun=False)


def whole_runs(jobs: list[RunRecord]) -> list[list[RunRecord]]:
    """The jobs of one method, in lists that each cover the instances once: a lone run, or shards."""
    seen: dict[Any, int] = defaultdict(int)
    runs = defaultdict(list)
    for job in jobs:
        key = job.manifest.get("seed"), job.model_seed, job.shard[1]
        runs[key, seen[key, job.shard]].append(job)
        seen[key, job.shard] += 1
    return list(runs.values())


def _expected(job: RunRecord, twin: RunRecord | None, neighbour: RunRecord | None) -> dict[str, Any]:
    """A twin differs only in its seed or shard. A neighbour has the same instances."""
    given, manifest = job.overrides, {}
    if twin:
        manifest = twin.manifest
    elif neighbour and job.stage != "train":
        settings = {name: neighbour.manifest["settings"].get(name) for name in ("domain", "instances")}
        settings["label"] = given.get("label")
        manifest = {name: neighbour.manifest[name] for name in ("domain", "instances")} | {
            "settings": settings,
            "heuristic": given.get("heuristic"),
            "label": given.get("label") or _label(given, "heuristic"),
        }
        if job.stage == "solve":
            manifest |= {"search": given.get("search"), "search_label": _label(given, "search", "limits")}
    seed, shard = given.get("seed", "0"), re.fullmatch(r"(\d+)/(\d+)", given.get("shard", ""))
    numbers = {"seed": int(seed) if seed.isdecimal() else 0, "shard": (1, 1)}
    return manifest | job.manifest | numbers | ({"shard": tuple(map(int, shard.groups()))} if shard else {})


def _label(given: dict[str, str], group: str, *others: str) -> str:
    keys = [key for key in given if top_key(key) in (group, *others) and key != group]
    return " ".join(
        [given.get(group, "default"), *(f"{k.removeprefix(group + '.')}={given[k]}" for k in keys)]
    )


def _method_key(job: RunRecord) -> tuple[Any, ...]:
    """A job that trains its own model has a label, and a path that tells nothing more."""
    own_model = "label" in job.overrides and MODEL not in job.manifest.get("swept", ())
    free = ("seed", "shard", *([MODEL] if own_model else []))
    return job.stage, *sorted((k, any_seed(value)) for k, value in job.overrides.items() if k not in free)


def _set_key(job: RunRecord) -> tuple[Any, ...]:
    return job.stage, *sorted(pair for pair in job.overrides.items() if top_key(pair[0]) in SET_KEYS)
