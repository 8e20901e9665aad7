"""Which runs share a row of a table: those of one method, each counted once."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from statistics import fmean
from typing import NamedTuple

from experiments.reporting.jobs import RunRecord, missing_shards
from search.support.files import digest
from search.support.provenance import source_digest


class Method(NamedTuple):
    runs: list[list[RunRecord]]  # each covers the instances once: a lone job, or shards
    repeats: list[RunRecord]  # of those runs
    mark: str  # a digest that no other row has

    @property
    def jobs(self) -> list[RunRecord]:
        return [job for run in self.runs for job in run]

    @property
    def label(self) -> str | None:
        """The one that the user gave it."""
        return self.jobs[0].manifest["settings"].get("label")


def group(jobs: list[RunRecord]) -> list[Method]:
    """A given label sets runs apart, and so do their threads if those were swept. Neither ever joins any."""
    is_timed = any("threads" in job.manifest.get("swept", ()) for job in jobs)

    def row(job: RunRecord) -> str:
        threads = job.overrides.get("threads") or str(job.manifest.get("threads"))
        return digest([job.method, job.manifest["settings"].get("label"), is_timed and threads])

    return [
        _counted_once(own, digest([key, code, rank])[:8])
        for key, alike in _by(row, jobs).items()
        for code, of_code in _by_code(alike).items()
        for rank, own in _by_training(of_code).items()
    ]


def code_of(job: RunRecord) -> tuple[str, ...]:
    """Digests of hstar's source: as it ran, and as it trained the models."""
    trained = (f"model {source_digest(str(model['code_version']))}" for model in job.models)
    return *map(source_digest, job.code_versions), *trained


def _by_code(jobs: list[RunRecord]) -> dict[Hashable, list[RunRecord]]:
    """If one run was made under two versions of hstar, they are what is being compared."""
    copies = _by(lambda job: (job.seeds, job.shard), (job for job in jobs if job.begun))
    return _by(code_of, jobs) if any(len(_by(code_of, each)) > 1 for each in copies.values()) else {(): jobs}


def _by_training(jobs: list[RunRecord]) -> dict[Hashable, list[RunRecord]]:
    """A row has one model for each seed. One that was trained again with the same seed begins the next."""
    known: dict[tuple[int, ...], list[list[str]]] = defaultdict(list)

    def rank(job: RunRecord) -> int:
        weights, of_seed = [model["weights"] for model in job.models], known[job.seeds[1:]]
        if job.begun and weights not in of_seed:
            of_seed.append(weights)
        return of_seed.index(weights) if job.begun else 0

    return _by(rank, jobs)


def _counted_once(jobs: list[RunRecord], mark: str) -> Method:
    """Of the copies of a run, whole or in shards, the one that got furthest."""
    if len({job.seeds[1:] for job in jobs}) > 1:
        for job in jobs:
            job.seed = job.draw = job.seeds[1]
    runs = []
    for copies in _by(lambda job: job.seeds, jobs).values():
        ways = []
        for shards in _by(lambda job: job.shard[1], copies).values():
            best = [max(same, key=_progress) for same in _by(lambda job: job.shard, shards).values()]
            ways.append([*best, *missing_shards(best)])
        runs.append(max(ways, key=lambda way: fmean(map(_progress, way))))
    counted = {id(job) for run in runs for job in run}
    repeats = [job for job in jobs if id(job) not in counted]
    for job in repeats:
        job.status, job.message = "repeat", "another folder holds the same run, which is counted once"
    return Method(runs, repeats, mark)


def _progress(job: RunRecord) -> int:
    return job.begun + 2 * job.is_finished


def _by(key: Callable[[RunRecord], Hashable], jobs: Iterable[RunRecord]) -> dict[Hashable, list[RunRecord]]:
    groups = defaultdict(list)
    for job in jobs:
        groups[key(job)].append(job)
    return groups
