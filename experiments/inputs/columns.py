"""Columns that would change what a table means. They are refused unless they agree with the run."""

import re
from collections.abc import Callable, Collection
from functools import cache

import numpy as np

from experiments.inputs.tables import Table, accepts
from search.domain import Domain

_GOAL = r"(goal|target|end|final|finish|destination|dest|dst|to)s?(state|node|board|cell|x|y|row|col)?"
_KEYS = {"metric": "metric", "rows": "rows", "cols": "cols", "columns": "cols"}  # of a domain's identity
_PROBLEM = "map|graph|domain|puzzle"
_YES, _NO = {"1", "true", "yes", "y", "t"}, {"0", "false", "no", "n", "f"}
# A column of edges: the cells that mean one way only.
_ONE_WAY = {
    "(is)?(directed|oneway)": _YES,
    "(is)?(undirected|bidirectional|bidirected|twoway|bothways|both|symmetric|reversible)": _NO,
    "direction|dir": {"forward", "directed", "oneway", "one-way", "1", "->"},
    "(reverse|back|backward|return)(cost|weight)": {"-1"},
}


def require_same_problem(table: Table, domain: Domain) -> None:
    """No row of a table of states has a goal or a domain of its own."""

    @cache
    def is_goal(text: str) -> bool:
        if text == domain.identity.get("goal"):
            return True
        same = accepts(domain.parse, text) and np.array_equal(domain.parse(text), domain.goal)
        return same and len(domain.goals) == 1

    advice = f"is not the goal of {domain.name}, and a run has one goal: give each goal a file of its own"
    _require(table, _GOAL, is_goal, advice)
    for name, key in _KEYS.items():
        if key in domain.identity:
            value = str(domain.identity[key])
            _require(table, name, _among({value, f"{value}.0"}), f"is not the run's domain.{key}={value}")
    for name in _named(table, _PROBLEM):
        first = next(filter(None, table.columns[name]), "")
        _require(table, name, first.__eq__, f"is a second {name}: give each a file of its own")


def require_directed(table: Table) -> None:
    """No row of a table of edges stands for the way back too."""
    advice = "is not read, and each row is one directed edge: give the way back a row of its own"
    for pattern, cells in _ONE_WAY.items():
        _require(table, pattern, _among(cells), advice)
    _require(table, "(edge)?type", lambda text: text.lower() not in ("undirected", "mutual"), advice)


def _among(cells: Collection[str]) -> Callable[[str], bool]:
    return lambda text: text.lower() in cells


def _named(table: Table, pattern: str) -> list[str]:
    return [name for name in table.columns if re.fullmatch(pattern, re.sub(r"[\W_]", "", name))]


def _require(table: Table, pattern: str, agrees: Callable[[str], bool], advice: str) -> None:
    for name in _named(table, pattern):
        _require_cells(table, name, agrees, advice)


def _require_cells(table: Table, name: str, agrees: Callable[[str], bool], advice: str) -> None:
    cells = table.columns[name]
    table.require(
        (not cell or agrees(cell) for cell in cells),
        lambda row: f"{name} {cells[row][:60]!r} {advice}. If the column means something else, rename it",
    )
