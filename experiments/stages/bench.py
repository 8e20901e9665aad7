"""Time the commands of conf/bench. Each runs in a process of its own, so that its memory is its own."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from experiments import CONF
from experiments.config import Config
from experiments.config.loader import read_conf
from experiments.reporting.output.columns import readable
from experiments.storage.files import write_csv
from experiments.storage.manifests import find_runs
from experiments.storage.runs import RunFolder
from experiments.sweeps import Step, expand
from experiments.terminal import say, show_table, warn
from search.errors import InputError
from search.support.provenance import code_version, hardware

BENCH = "bench.csv"


def run(config: Config) -> None:
    settings = {key: getattr(config, key) for key in ("only", "seed", "threads", "device")}
    this = RunFolder(config, [], settings | {"code_version": code_version(), "hardware": hardware()})
    rows = []
    with this.claim(BENCH):
        cases = [
            case for file in sorted(CONF.glob("bench/*.yaml")) for case in read_conf(f"bench/{file.stem}")
        ]
        for step in expand(cases, Path(), config.only):
            warn(f"Timing {step.name}")
            first_run = _time(step, config)["wall_seconds"]  # it may have had to compile
            rows.append({"case": step.name, **_time(step, config), "first_run_seconds": first_run})
            this.record()
            write_csv(this.folder / BENCH, rows)
    show_table(readable(rows), text_columns=2)
    say(f"Machine: {hardware()}; threads={config.cores}; hstar {code_version()}")
    say(f"Timings: {this.folder / BENCH}")


def _time(step: Step, config: Config) -> dict[str, Any]:
    """With an empty store, so that a table is built and not loaded."""
    with tempfile.TemporaryDirectory() as scratch:
        common = [f"threads={config.cores}", f"seed={config.seed}", f"device={config.device}", "store=store"]
        command = [sys.executable, "-P", "-m", "experiments.cli", *step.stages, *common, *step.words]
        started = time.perf_counter()
        process = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
        wall_seconds = time.perf_counter() - started
        if process.returncode:
            raise InputError(f"the case {step.name} failed:\n{process.stderr.strip()}")
        [(_, manifest)] = find_runs(Path(scratch), *step.stages)
    measures = {key: manifest[key] for key in ("unit", "work", "seconds")}
    rate = manifest["work"] / manifest["seconds"]
    return measures | {"rate": rate, "peak_mb": manifest["peak_mb"], "wall_seconds": wall_seconds}
