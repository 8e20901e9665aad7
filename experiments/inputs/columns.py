"""Columns that would change what a table means. They are refused unless they agree with the run."""

from collections.abc import Callable, Collection
from functools import cache

from experiments.inputs.tables import SYNONYMS, Table, accepts, matching
from search.domain import Domain

_GOAL = SYNONYMS["goal"] + "(x|y|row|col)?"
_KEYS = {"metric": "metric", "rows": "rows", "cols": "cols", "columns": "cols"}  # of a domain's identity
_PROBLEM = "map|graph|domain|puzzle"
_YES, _NO = {"1", "true", "yes", "y", "t"}, {"0", "false", "no", "n", "f"}
# A column of edges: the cells that mean one way only, and those that mean both.
_DIRECTIONS = {
    "(is)?(directed|oneway)": (_YES, _NO),
    "(is)?(undirected|bidirectional|bidirected|twoway|bothways|both|symmetric|reversible)": (_NO, _YES),
    "direction|dir": ({"forward", "directed", "oneway", "one-way", "1", "->"}, {"both", "undirected", "<->"}),
    "(reverse|back|backward|return)(cost|weight)": ({"-1"}, set[str]()),
}


def require_same_problem(table: Table, domain: Domain, but: str | None = None) -> None:
    """No row of a table of states has a domain of its own, nor a goal in any column `but` that one."""

    @cache
    def is_goal(text: str) -> bool:
        return accepts(domain.toward, text) and domain.toward(text) is domain

    advice = f"is not the goal of {domain.name}, and is not read"
    for name in set(matching(table.columns, _GOAL)) - {but}:
        _require_cells(table, name, is_goal, advice)
    for name, key in _KEYS.items():
        if key in domain.identity:
            value = str(domain.identity[key])
            _require(table, name, _among({value, f"{value}.0"}), f"is not the run's domain.{key}={value}")
    for name in matching(table.columns, _PROBLEM):
        first = next(filter(None, table.columns[name]), "")
        _require(table, name, first.__eq__, f"is a second {name}: give each a file of its own")


def require_direction(table: Table, directed: bool) -> None:
    """No row of a table of edges says that it goes another way than `domain.directed` does."""
    advice = "is not read. With domain.directed={}, each row is {}"
    if directed:
        advice = advice.format("true", "one way: give the way back a row of its own, or set that to false")
    else:
        advice = advice.format("false", "both ways: set that to true, and give each way a row of its own")
    for pattern, (one_way, two_way) in _DIRECTIONS.items():
        _require(table, pattern, _among(one_way if directed else two_way), advice)
    other = ("undirected", "mutual") if directed else ("directed",)
    _require(table, "(edge)?type", lambda text: text.lower() not in other, advice)


def _among(cells: Collection[str]) -> Callable[[str], bool]:
    return lambda text: text.lower() in cells


def _require(table: Table, pattern: str, agrees: Callable[[str], bool], advice: str) -> None:
    for name in matching(table.columns, pattern):
        _require_cells(table, name, agrees, advice)


def _require_cells(table: Table, name: str, agrees: Callable[[str], bool], advice: str) -> None:
    cells = table.columns[name]
    table.require(
        (not cell or agrees(cell) for cell in cells),
        lambda row: f"{name} {cells[row][:60]!r} {advice}. If the column means something else, rename it",
    )
