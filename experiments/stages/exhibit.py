"""Make one of the textbook's tables or pictures, for a report to show."""

from experiments.config import Config
from experiments.options import unknown
from experiments.reporting.exhibits import FIGURES, TABLE, save
from experiments.storage.runs import RunFolder
from experiments.terminal import say, show_table
from experiments.textbook import cup, eight_puzzle
from search.errors import InputError

_TOPICS = {
    "distances": eight_puzzle.distances,
    "depth": eight_puzzle.nodes_by_depth,
    "iterations": eight_puzzle.iterations,
    "weights": eight_puzzle.weights,
    "cup": cup.expansions,
}


def run(config: Config) -> None:
    if config.topic is None:
        raise InputError(f"exhibit needs topic= one of {', '.join(_TOPICS)}")
    if config.topic not in _TOPICS:
        raise unknown("topic", config.topic, _TOPICS)
    this = RunFolder(
        config, [config.topic], {key: getattr(config, key) for key in ("topic", "first", "seed")}
    )
    with this.claim(TABLE, *FIGURES.values(), fresh=True):
        exhibit = _TOPICS[config.topic](config)
        save(exhibit, this)
    say(exhibit.title)
    show_table(exhibit.table)
    say(f"Table: {this.folder / TABLE}")
