"""The stages, with the keys that each reads. It imports nothing slow, for `--help`."""

from typing import NamedTuple

from experiments.options import unknown


class Stage(NamedTuple):
    summary: str
    keys: tuple[str, ...]  # the top-level keys that it reads, beside COMMON_KEYS
    examples: tuple[str, ...]
    fills_store: bool = False  # so its own folder does not show whether its work is done


TRAINING_GROUPS = ("model", "sampler", "target", "loss", "optimizer")
COMPONENTS = ("domain", "heuristic", "search", *TRAINING_GROUPS)
GROUPS = (*COMPONENTS, "experiment")
TRAINING_KEYS = ("train", *TRAINING_GROUPS)
COMMON_KEYS = ("seed", "threads", "device", "out", "overwrite", "store", "data_dir")
REPORT_KEYS = ("title", "baseline", "table")
_MEASURING = ("domain", "heuristic", "instances", "first", "label", "trained", "objective")

STAGES = {
    "distances": Stage(
        "count the states at each exact distance from the goal",
        ("domain", "depth"),
        ("domain=pancake domain.size=9", "domain=puzzle15 depth=12"),
    ),
    "pdb": Stage(
        "build a pattern database into the store",
        ("domain", "heuristic"),
        ("domain=puzzle15 heuristic.partition=5-5-5",),
        fills_store=True,
    ),
    "train": Stage(
        "train a cost-to-go model",
        ("domain", *TRAINING_KEYS, "retrain", "objective"),
        ("domain=puzzle15 train.seconds=180", "-m domain=puzzle8 seed=0,1,2 train.steps=3000 out=runs/seeds"),
    ),
    "evaluate": Stage(
        "compare a heuristic with exact distances",
        _MEASURING,
        ("-m domain=puzzle8 heuristic=misplaced,manhattan,pdb",),
    ),
    "solve": Stage(
        "search for the solutions of some instances, or of one state",
        (*_MEASURING, "shard", "state", "search", "limits"),
        (
            "state=8,6,7,2,5,4,3,0,1",
            "domain=puzzle15 heuristic=learned instances=random:10",
            "-m heuristic=manhattan,pdb search.weight=1,1.5,2 instances=random:100 out=runs/weights",
        ),
    ),
    "exhibit": Stage("make one of the textbook's tables or pictures", ("topic", "first"), ("topic=cup",)),
    "report": Stage(
        "make tables and figures from earlier runs",
        ("runs", *REPORT_KEYS),
        ("runs=runs", "runs=runs/weights table.across=search.weight"),
    ),
    "reproduce": Stage(
        "run a whole experiment, from tables to report",
        ("experiment", "only", "instances", "first", "limits", "train", "retrain", *REPORT_KEYS),
        ("experiment=quickstart", "experiment=deepcubea only=puzzle15 first=20"),
    ),
    "bench": Stage("time each stage and search on this machine", ("only",), ("only=idastar",)),
    "check": Stage(
        "test a domain against the contract, a heuristic against its claims, or a device",
        ("domain", "heuristic", "trained", "train"),
        ("domain=python domain.file=hanoi.py", "domain=puzzle15 device=cuda"),
    ),
    "fetch": Stage("download public instance sets", ("instances", "domain"), ("instances=korf100",)),
    "store": Stage("list the stored tables and their sizes, or remove some", ("remove",), ("", "remove=all")),
}
KEYS = {"stage", *COMMON_KEYS, *(key for stage in STAGES.values() for key in stage.keys)}


def stages_in(text: str) -> list[str]:
    """Of a chain such as `train,solve`."""
    for name in set(text.split(",")) - STAGES.keys():
        raise unknown("stage", name, STAGES)
    return list(dict.fromkeys(text.split(",")))


def keys_read_by(stage: str) -> tuple[str, ...]:
    return (*STAGES[stage].keys, *COMMON_KEYS)
