"""Build the tables of a pattern database into the store, and list them."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from experiments.config import Config
from experiments.config.resolver import Resolver
from experiments.measuring.resources import built, described, table_resources
from experiments.reporting.output.columns import readable
from experiments.storage.files import write_csv
from experiments.storage.runs import RunFolder
from experiments.terminal import say, show_table
from heuristics.exact import count_layers
from heuristics.tables import AUXILIARY
from search.domain import Array
from search.errors import InputError

TABLES = "tables.csv"


def run(config: Config) -> Path:
    resolver = Resolver.of(config)
    domain, choice = resolver.domain, resolver["heuristic"]
    settings = {"domain": domain.settings, "heuristic": choice.settings}
    this = RunFolder(config, [resolver["domain"].name], settings, resolver)
    rows: list[dict[str, Any]] = []

    def listing_source(spec: dict[str, Any], build: Callable[[], Array]) -> tuple[Array, float]:
        table, seconds = table_resources(config, choice)["source"](spec, build)
        if AUXILIARY.keys().isdisjoint(spec):
            rows.append(_summary(spec, table) | {"bytes": table.nbytes, "build_seconds": seconds})
        return table, seconds

    with this.claim(TABLES):
        heuristic = built(config, resolver, choice, source=listing_source)
        if not rows:
            raise InputError(f"heuristic={choice.name} has no tables to build")
        work, seconds = (sum(row[name] for row in rows) for name in ("entries", "build_seconds"))
        this.record(
            **described(config, resolver, choice, heuristic), work=work, unit="entries", seconds=seconds
        )
        write_csv(this.folder / TABLES, rows)
    show_table(readable(rows))
    say(f"{domain.name}: {choice.label} is in {config.store}\nTables: {this.folder / TABLES}")
    return this.folder


def _summary(spec: dict[str, Any], table: Array) -> dict[str, Any]:
    layers = count_layers(table.ravel())
    mean = sum(value * count for value, count in layers) / sum(count for _, count in layers)
    name = " ".join(
        f"{key}={json.dumps(value)}"
        for key, value in spec.items()
        if key not in ("table", "domain", "checked", "ranking")
    )
    return {"table": name or spec["table"], "entries": table.size, "mean_h": mean, "max_h": layers[-1][0]}
