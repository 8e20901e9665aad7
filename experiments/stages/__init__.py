"""The stages. Each is the function `run(config)` in the module of its name, imported when it is asked for."""

from typing import NamedTuple


class Stage(NamedTuple):
    summary: str
    keys: tuple[str, ...]  # the top-level keys that it reads, beside COMMON_KEYS
    example: str


COMMON_KEYS = ("seed", "threads", "device", "out", "store", "data_dir")
_MEASURING = ("domain", "heuristic", "instances", "first", "label", "overwrite")

STAGES = {
    "distances": Stage(
        "count the states at each exact distance from the goal",
        ("domain", "depth", "overwrite"),
        "domain=pancake domain.size=9",
    ),
    "pdb": Stage(
        "build a pattern database into the store",
        ("domain", "heuristic", "overwrite"),
        "domain=puzzle15 heuristic.partition=5-5-5",
    ),
    "train": Stage(
        "train a cost-to-go model",
        ("domain", "train", "model", "target"),
        "domain=puzzle15 train.seconds=180",
    ),
    "evaluate": Stage(
        "compare a heuristic with exact distances",
        _MEASURING,
        "-m domain=puzzle8 heuristic=misplaced,manhattan,pdb",
    ),
    "solve": Stage(
        "search for the solutions of some instances, or of one state",
        (*_MEASURING, "state", "search", "limits"),
        "domain=puzzle15 heuristic=learned instances=random:10",
    ),
    "exhibit": Stage(
        "make one of the textbook's tables or pictures", ("topic", "first", "overwrite"), "topic=cup"
    ),
    "report": Stage("make tables and figures from earlier runs", ("runs",), "runs=runs"),
    "reproduce": Stage(
        "run a whole experiment, from tables to report",
        ("experiment", "only", "instances", "first", "limits", "train", "overwrite"),
        "experiment=quickstart",
    ),
    "bench": Stage("time each stage and search on this machine", ("only", "overwrite"), "only=idastar"),
    "check": Stage(
        "test a domain against the contract, and a heuristic against its claims",
        ("domain", "heuristic"),
        "domain=python domain.file=hanoi.py",
    ),
    "fetch": Stage("download public instance sets", ("instances", "domain"), "instances=korf100"),
}
