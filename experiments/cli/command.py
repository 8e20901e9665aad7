"""What a command's words ask for: one run or a sweep, to be run or only shown."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from experiments.cli.preview import show_configs, show_yaml
from experiments.config import as_words
from experiments.config.composition import compose, compose_hydra, swept_values
from experiments.config.overrides import dated, filled_in, settled, top_key
from experiments.stages import run_stage
from experiments.sweeps import Sweep, reads
from experiments.terminal import warn
from search.errors import InputError

_HYDRA_KEYS_USED = re.compile(r"experiment|hydra[./](launcher|sweeper|mode|job\.name|job\.env_set)")


def run_command(
    stages: Sequence[str], words: Sequence[str], *, sweep: bool, config_dir: Path | None, show: str | None
) -> None:
    """`show` is the value of `--cfg`."""
    flags = ["-m"] * sweep + ([f"--config-dir={config_dir}"] if config_dir else [])
    command = shlex.join(["hstar", ",".join(stages), *flags, *words])
    typed = settled(map(dated, words))
    sweep = sweep or typed.get("hydra.mode") == "MULTIRUN"
    _take_out(typed, sweep)
    own = {key: typed.pop(key) for key in list(typed) if top_key(key) == "hydra"}
    axes = _axes(typed, config_dir, sweep)
    own = {key: filled_in(text, typed) for key, text in own.items()}
    launched = sweep or len(stages) > 1 or "hydra/launcher" in own
    if "experiment" in typed:  # whose file may choose the launcher
        own["experiment"] = axes.get("experiment", [typed["experiment"]])[0]
    settings = compose_hydra(own, config_dir) if launched or own or show else {}
    for key in dict.fromkeys(_unused(stages, typed, own)):
        warn(f"hstar: {','.join(stages)} does not use {key}")
    jobs = Sweep(stages, typed, axes, config_dir, command)
    if show in ("hydra", "all"):
        show_yaml({"hydra": settings})
    if show in ("job", "all"):
        show_configs(jobs.configs() if launched else [compose(stages[0], as_words(typed), config_dir)])
    if show:
        return
    if launched:
        from experiments.sweeps.launchers import Launcher

        jobs.run(Launcher(**settings))
    else:
        run_stage(compose(stages[0], as_words(typed), config_dir))


def _unused(stages: Sequence[str], typed: Iterable[str], own: Iterable[str]) -> Iterator[str]:
    yield from (top_key(key) for key in typed if not any(reads(stage, key) for stage in stages))
    yield from (key for key in own if not _HYDRA_KEYS_USED.match(key.lstrip("+")))


def _take_out(typed: dict[str, str], sweep: bool) -> None:
    """Hydra's two names for `out`. It wins over them, and that of the command's mode over the other."""
    names = ["out", *["hydra.run.dir", "hydra.sweep.dir"][:: -1 if sweep else 1]]
    given = [name for name in names if name in typed]
    for name in given[1:]:
        warn(f"hstar: the outputs go to {given[0]}={typed[given[0]]}, not to {name}={typed.pop(name)}")
    if given and given[0] != "out":
        typed["out"] = typed.pop(given[0])


def _axes(typed: Mapping[str, str], config_dir: Path | None, sweep: bool) -> dict[str, list[str]]:
    found = {key: swept_values(key, value, config_dir, sweep=sweep) for key, value in typed.items()}
    axes = {key: values for key, values in found.items() if values is not None}
    for key, values in axes.items():
        if not sweep:
            raise InputError(f"{key} has several values: add -m to sweep over them, or write a list as [a,b]")
        if key == "out":
            raise InputError("out is the folder of the whole sweep; inner quotes keep a comma: \"out='a,b'\"")
        if not values:
            raise InputError(f"{key}={typed[key]} has no values")
    return axes
