"""Count the states at each exact distance from the goal."""

import time
from pathlib import Path

from experiments.config import Config
from experiments.config.resolver import Resolver
from experiments.measuring.resources import table_resources
from experiments.storage.files import cell, write_csv
from experiments.storage.runs import RunFolder
from experiments.terminal import say, show_table
from heuristics.exact import layer_counts
from search.jit import compile_seconds
from search.support.provenance import domain_record

LAYERS = "layers.csv"
_MOST_SHOWN = 100


def run(config: Config) -> Path:
    domain = (resolver := Resolver.of(config)).domain
    this = RunFolder(
        config, [resolver["domain"].name], {**domain_record(domain), "depth": config.depth}, resolver
    )
    with this.claim(LAYERS):
        if this.skips():
            return this.folder
        started = time.perf_counter() - compile_seconds()
        layers = layer_counts(domain, config.depth, **table_resources(config))
        seconds, total = time.perf_counter() - compile_seconds() - started, sum(n for _, n in layers)
        this.record(domain=domain.name, work=total, unit="states", seconds=seconds)
        write_csv(this.folder / LAYERS, [{"distance": distance, "states": n} for distance, n in layers])
    if len(layers) <= _MOST_SHOWN:
        show_table(
            [{"distance": cell(distance), "states": f"{n:,}"} for distance, n in layers], text_columns=0
        )
    mean = sum(distance * n for distance, n in layers) / total
    say(f"{domain.name}: {total:,} states at a mean distance of {mean:.2f}, and at most {layers[-1][0]:g}")
    say(f"Layers: {this.folder / LAYERS}")
    return this.folder
