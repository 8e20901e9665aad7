"""The runs under a folder, and the jobs of its sweeps that have no run yet."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from experiments.config.overrides import top_key
from experiments.inputs.formats import RANDOM
from experiments.storage.identity import Settings, method_of, models_at
from experiments.storage.manifests import FORMAT, JOB_SUFFIX, find_gaps, find_runs, throughout
from heuristics.networks.model import MANIFEST
from search.support.files import read_manifest

STAGES = ("train", "evaluate", "solve")
SET_KEYS = ("domain", "instances", "first", "state")  # each value has a table of its own
_WITHIN_A_METHOD = ("seed", "shard", "trained", "overwrite", "retrain")


@dataclass
class RunRecord:
    stage: str
    folder: Path
    manifest: dict[str, Any]  # of a job that has none: what is known of it from its sweep
    status: str = "finished"  # or repeat, planned, failed, unfinished or missing
    message: str = ""
    begun: bool = True  # whether the manifest is its own

    @property
    def overrides(self) -> dict[str, str]:
        return self.manifest.get("overrides", {})

    @property
    def instances(self) -> str | None:
        """None if it is in no table: it trains, or failed with no run of its sweep to say what it is."""
        return self.manifest.get("instances")

    @cached_property
    def method(self) -> Settings:
        return method_of(self.manifest)

    @property
    def models(self) -> list[dict[str, Any]]:
        return list(self.manifest.get("models", {}).values())

    @cached_property
    def seeds(self) -> tuple[int, ...]:
        """Its own if that matters, then those of its models. They tell a method's runs apart."""
        own, of_chain = self._own_seed, not self.begun and "trained.model" in self.overrides
        matters = not self.manifest.get("deterministic") or (self.instances or "").startswith(RANDOM)
        return own * matters, *(own if of_chain else model["seed"] for model in self.models)

    @cached_property
    def seed(self) -> int:
        """Where a method has several models, it is set to its model's. So is `draw`."""
        return self._own_seed

    @cached_property
    def draw(self) -> int:
        """What an interval takes as its seed. One that only chooses instances just adds to those."""
        return 0 if self.manifest.get("deterministic") else self._own_seed

    @property
    def _own_seed(self) -> int:
        return self.manifest.get("seed", self.manifest.get("settings", {}).get("seed", 0))

    @property
    def code_versions(self) -> list[str]:
        return throughout(self.manifest, "code_version") if "code_version" in self.manifest else []

    @property
    def is_finished(self) -> bool:
        return self.begun and self.manifest.get("finished", "work" in self.manifest)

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
    """A finished run stands, whatever became of a later job that was refused its folder."""
    runs = [RunRecord(stage, *run) for stage in STAGES for run in find_runs(root, stage)]
    _find_models([run for run in runs if run.instances and "models" not in run.manifest], root)
    jobs = {(run.stage, run.folder): run for run in runs}
    twins, neighbours = ({key(run): run for run in runs if run.overrides} for key in (_method_key, _set_key))
    by_command = {run.manifest.get("command"): run for run in runs}  # with no `out`, a record lies elsewhere
    for folder, record in find_gaps(root):
        job = jobs.get((record["stage"], folder)) or by_command.get(record["command"])
        if job is None:
            job = jobs[record["stage"], folder] = RunRecord(record["stage"], folder, record, begun=False)
            job.manifest = _expected(job, twins.get(_method_key(job)), neighbours.get(_set_key(job)))
        if not job.is_finished:
            job.status, job.message = record["status"], record["message"]
    return list(jobs.values())


def missing_shards(run: list[RunRecord]) -> Iterator[RunRecord]:
    """Those that would complete the shards of one run."""
    first, count = run[0], run[0].shard[1]
    for index in sorted(set(range(1, count + 1)) - {job.shard[0] for job in run}):
        manifest = first.manifest | {"shard": [index, count], "command": ""}
        message = f"shard {index}/{count} of this run is nowhere under the folder"
        yield replace(first, manifest=manifest, status="missing", message=message, begun=False)


def _find_models(runs: list[RunRecord], root: Path) -> None:
    """A manifest of release 0.1.0 has only its model's digest. That finds the model, if it is still about."""
    named = {Path(run.overrides["heuristic.model"]) for run in runs if "heuristic.model" in run.overrides}
    known = models_at({*named, *(path.parent for path in root.rglob(MANIFEST))}) if runs else {}
    for run in runs:
        run.manifest["models"] = {
            key: model for key, model in known.items() if key in str(run.manifest["settings"])
        }


def _expected(job: RunRecord, twin: RunRecord | None, neighbour: RunRecord | None) -> dict[str, Any]:
    """A job that has not begun has no content yet, so its words are all that place it in a table.

    A twin differs only in its seed or shard. A neighbour has the same instances.
    """
    given, manifest = job.overrides, {}
    if twin:
        manifest = twin.manifest
    elif neighbour and job.stage != "train":
        settings = {name: neighbour.manifest["settings"].get(name) for name in ("domain", "instances")}
        manifest = {name: neighbour.manifest[name] for name in ("domain", "instances")} | {
            "settings": settings | {"label": given.get("label"), "words": _method_key(job)},
            "heuristic": given.get("heuristic"),
            "label": given.get("label") or _label(given, "heuristic"),
        }
        if job.stage == "solve":
            manifest |= {"search": given.get("search"), "search_label": _label(given, "search", "limits")}
    seed, shard = given.get("seed", "0"), re.fullmatch(r"(\d+)/(\d+)", given.get("shard", ""))
    numbers = {"seed": int(seed) if re.fullmatch(r"-?\d+", seed) else 0, "shard": (1, 1)}
    return manifest | job.manifest | numbers | ({"shard": tuple(map(int, shard.groups()))} if shard else {})


def _label(given: dict[str, str], group: str, *others: str) -> str:
    keys = [key for key in given if top_key(key) in (group, *others) and key != group]
    return " ".join(
        [given.get(group, "default"), *(f"{k.removeprefix(group + '.')}={given[k]}" for k in keys)]
    )


def _method_key(job: RunRecord) -> tuple[Any, ...]:
    return job.stage, *sorted(
        pair for pair in job.overrides.items() if top_key(pair[0]) not in _WITHIN_A_METHOD
    )


def _set_key(job: RunRecord) -> tuple[Any, ...]:
    return job.stage, *sorted(pair for pair in job.overrides.items() if top_key(pair[0]) in SET_KEYS)
