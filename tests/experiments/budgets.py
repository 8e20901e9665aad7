"""The rules that make any run of the manual short. Its keys are first checked as they were typed.

| Typed | Run |
|---|---|
| A larger tile puzzle, with its partition and state | The 8-puzzle, with its default partition |
| The 3x3x3 cube | The 2x2x2 |
| Lights Out larger than 5x5, over 7 pancakes or 16 cities | Those sizes. A shipped model keeps its stack |
| A public set, which is a download | Two boards, a Sokoban level of the same size, or random states |
| Any set, limit, depth or training budget | A few instances, nodes, moves or steps of small batches |
"""

from dataclasses import replace

from experiments.config import InstanceLimits
from experiments.config.resolver import Resolver
from experiments.inputs.public import SETS, sources_for
from experiments.options import construct
from search.domains.cube import Cube
from search.domains.tiles import Tiles
from train.settings import TrainSettings

LEVELS, TURNS, BOARDS = "levels.xsb", "turns.csv", "boards.csv"
_LARGEST = {"lightsout": 5, "pancake": 7, "tsp": 16}
_NODES, _NODES_WITH_A_NETWORK = 5_000_000, 20_000


def small(config):
    if config.stage == "check":
        config = replace(config, train=config.train | {"seconds": None, "steps": 1})
    if config.stage == "exhibit":
        return replace(config, first=2)
    if config.domain.get("name") == "sokoban" or (config.instances or "").startswith("boxoban"):
        instances = LEVELS if config.instances in SETS else config.instances
        config = replace(config, domain={"name": "sokoban", "levels": config.domain.get("levels") or LEVELS})
        config = replace(config, instances=instances)
    config = _small_domain(config, _bound(config))
    learned = (
        config.heuristic.get("name") == "learned" or "model" in config.heuristic or config.trained["model"]
    )
    nodes = _NODES_WITH_A_NETWORK if learned else _NODES
    return replace(
        _small_training(config) if config.stage == "train" else config,
        first=4 if config.instances or config.stage != "evaluate" else None,
        instances=config.instances and _few(config.instances),
        depth=config.depth and min(config.depth, 4),
        limits=InstanceLimits(nodes=nodes, memory_mb=config.limits.memory_mb),
        threads=1,
    )


def _bound(config):
    """The domain that was typed, once the other keys are known to suit it."""
    domain = (resolver := Resolver.of(config)).domain
    if config.instances in SETS:
        assert sources_for(config.instances, domain)
    if config.state is not None:
        domain.parse(config.state)
    if config.stage in ("solve", "evaluate"):
        assert resolver["heuristic"] and resolver["search"]
    return domain


def _small_domain(config, domain):
    default_tables = {key: value for key, value in config.heuristic.items() if key != "partition"}
    if isinstance(domain, Tiles) and domain.rules.cells > 9:
        state = config.state and "8 6 7 2 5 4 3 0 1"
        instances = BOARDS if config.instances in SETS else config.instances
        eight = {"name": "puzzle8"}
        return replace(config, domain=eight, heuristic=default_tables, state=state, instances=instances)
    if isinstance(domain, Cube):
        instances = TURNS if config.stage == "evaluate" else config.instances
        cube = {"name": "cube2", "metric": config.domain.get("metric", "qtm")}
        return replace(config, domain=cube, heuristic=default_tables, instances=instances)
    shipped = config.heuristic.get("name") == "learned" and "$" in config.heuristic.get("model", "$")
    if (
        isinstance(config.domain.get("size"), int)
        and not shipped
        and (most := _LARGEST.get(config.domain["name"]))
    ):
        return replace(config, domain=config.domain | {"size": min(config.domain["size"], most)})
    return config


def _small_training(config):
    """A larger budget stays larger, so that a run is still trained further."""
    steps = construct(TrainSettings, config.train).steps or 0
    keys = Resolver.of(config)["model"].options
    shape = {key: size for key, size in {"width": 128, "hidden": 16}.items() if key in keys}
    model = config.model | shape | {"batch_size": 64, "calibrate": False}
    return replace(
        config, train=config.train | {"seconds": None, "steps": 2 + min(steps // 1000, 6)}, model=model
    )


def _few(instances):
    return "random:4" if instances in SETS or instances.startswith("random:") else instances
