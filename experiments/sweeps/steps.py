"""Lists of commands as data. An experiment is one, and so is the benchmark.

    - each: {heuristic: [manhattan, pdb]}       # optional: one step for each combination
      out: puzzle8/$heuristic                   # below the root folder
      run: evaluate domain=puzzle8 heuristic=$heuristic

`$root` is the root folder, through which a step names the outputs of earlier ones.
"""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from experiments.options import construct, convert
from experiments.stages.catalogue import stages_in
from experiments.sweeps import grid
from search.errors import InputError


class Step(NamedTuple):
    name: str
    stages: list[str]
    words: list[str]  # `-m` if it sweeps, and overrides, `out` among them


@dataclass(frozen=True)
class _Entry:
    run: str
    out: str
    each: dict[str, Any] = field(default_factory=dict)


def expand(entries: Sequence[dict[str, Any]], root: Path, only: str) -> list[Step]:
    """The steps whose `out` contains the text `only`."""
    steps = [step for entry in entries for step in _steps(construct(_Entry, entry, "steps."), root)]
    if chosen := [step for step in steps if only in step.name]:
        return chosen
    raise InputError(f"only={only} is in the name of no step: {', '.join(step.name for step in steps)}")


def _steps(entry: _Entry, root: Path) -> Iterator[Step]:
    try:
        words = shlex.split(entry.run) or [""]
    except ValueError as error:
        raise InputError(f"steps.run needs its quotes in pairs: {entry.run!r}") from error
    axes = {name: convert(f"steps.each.{name}", values, list[Any]) for name, values in entry.each.items()}
    for point in grid(axes):
        values = {name: "null" if value is None else value for name, value in point.items()}
        name, *filled = (Template(text).safe_substitute(values, root=root) for text in (entry.out, *words))
        yield Step(name, stages_in(filled[0]), [*filled[1:], f"out={root / name}"])
