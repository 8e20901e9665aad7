"""Lists of commands as data. An experiment is one, and so is the benchmark.

    - each: {heuristic: [manhattan, pdb]}       # optional: one step for each combination
      out: puzzle8/$heuristic                   # below the root folder
      run: evaluate domain=puzzle8 heuristic=$heuristic

`$root` is the root folder, through which a step names the outputs of earlier ones.
"""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from experiments.options import construct, unknown
from experiments.stages import STAGES
from search.errors import InputError


class Step(NamedTuple):
    name: str
    stage: str
    words: list[str]  # overrides, `out` among them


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
    for values in product(*entry.each.values()):
        variables = dict(zip(entry.each, values, strict=True)) | {"root": root}
        name, stage, *words = (
            Template(w).safe_substitute(variables) for w in (entry.out, *shlex.split(entry.run))
        )
        if stage not in STAGES:
            raise unknown("stage", stage, STAGES)
        yield Step(name, stage, [*words, f"out={root / name}"])
