"""Many runs from one command: the values of a sweep, and the steps of an experiment or the benchmark.

- each: {heuristic: [manhattan, pdb]}       # optional: one step for each combination
  out: puzzle8/$heuristic                   # below the root folder, which steps know as $root
  run: evaluate domain=puzzle8 heuristic=$heuristic
"""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from hydra.core.override_parser.types import Transformer

from experiments.config.overrides import QUOTED, is_text, parsed, short_errors, unquoted
from experiments.options import construct, convert
from experiments.stages.catalogue import stages_in
from search.errors import InputError

_ITEM = re.compile(rf"(?:^|,)\s*({QUOTED.pattern}|(?:\$\{{[^}}]*\}}|[^,])*)(?=,|$)", re.DOTALL)


class Step(NamedTuple):
    name: str
    stages: list[str]
    words: list[str]  # `-m` if it sweeps, and overrides, `out` among them


def is_swept(key: str, text: str, in_sweep: bool = True) -> bool:
    """Whether it lists choices, or is a function such as `range(3)`. Outside a sweep, text is whole."""
    if is_text(key, text):
        return in_sweep and values_of(key, text) != [text]
    return key[0] != "~" and parsed(f"{key}={text}").is_sweep_override()


def values_of(key: str, text: str, loader: Any = None) -> list[str]:
    """A comma parts text, but not in quotes, in `${...}` or in a state. `glob` asks the `loader`."""
    if key == "shard" and (count := re.fullmatch(r"all/([1-9]\d*)", text)):
        return [f"{number}/{count[1]}" for number in range(1, int(count[1]) + 1)]
    if is_text(key, text):
        choice = re.fullmatch(r"choice\((.*)\)", text, re.DOTALL)
        items = _ITEM.findall(choice[1] if choice else text)
        whole = len(items) == 1 or (key == "state" and not all(map(QUOTED.fullmatch, items)))
        return [text] if whole and not choice else list(map(unquoted, items))
    if not (override := parsed(f"{key}={text}")).is_sweep_override():
        return [text]
    override.config_loader = loader
    with short_errors():
        if values := list(map(Transformer.str, override.sweep_iterator())):
            return values
    raise InputError(f"{key}={text} has no values")


def grid(axes: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Each combination of the values. The last key varies fastest."""
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def expand(entries: Sequence[dict[str, Any]], root: Path, only: str) -> list[Step]:
    """The steps whose `out` contains the text `only`."""
    steps = [step for entry in entries for step in construct(partial(_steps, root), entry, "steps.")]
    if chosen := [step for step in steps if only in step.name]:
        return chosen
    raise InputError(f"only={only} is in the name of no step: {', '.join(step.name for step in steps)}")


def _steps(root: Path, run: str, out: str, each: dict[str, Any] | None = None) -> Iterator[Step]:
    try:
        words = shlex.split(run) or [""]
    except ValueError as error:
        raise InputError(f"steps.run needs its quotes in pairs: {run!r}") from error
    axes = {name: convert(f"steps.each.{name}", values, list[Any]) for name, values in (each or {}).items()}
    for point in grid(axes):
        values = {name: "null" if value is None else value for name, value in point.items()}
        name, *filled = (Template(text).safe_substitute(values, root=root) for text in (out, *words))
        yield Step(name, stages_in(filled[0]), [*filled[1:], f"out={root / name}"])
