"""Lists of states, for any domain: a table, or one state a line."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

from experiments.inputs.columns import require_same_problem
from experiments.inputs.domains.boards import drawn_boards
from experiments.inputs.formats import Instance, state_header
from experiments.inputs.tables import Table, accepts, names_for, parse_table
from experiments.inputs.text import filled_lines, parse_each, read_text
from search.domain import Domain
from search.errors import InputError

_UNTITLED = "; a title is led by #, and a table needs a column named `state`"
_LAST_NUMBER = re.compile(r"[\s,;]\d+$")
_NUMBERED = re.compile(r"(\d+)[\s,;:.)]++(.+)")


def read_instances(path: Path, domain: Domain, first: int | None = None) -> list[Instance]:
    """A table with a `state` column, or else plain lines. Instances without an id are numbered from 0."""
    header = state_header(text := read_text(path))
    table = (parse_table(path, text, header, domain.parse) if header else _plain(path, text, domain)).head(
        first
    )
    if not table.lines:
        raise InputError(f"{path} holds no instances")
    goal_column, texts = _goal_column(table), table.columns["state"]
    domains = table.parsed(goal_column, cache(partial(_toward, domain)))
    if header is None:
        try:
            domain.parse(texts[0])
        except InputError as error:
            raise InputError(f"{path}, line {table.lines[0]}: {error}{_UNTITLED}") from error
    pairs = zip(domains, texts, strict=True)
    states = parse_each(path, table.lines, pairs, lambda pair: pair[0].parse(pair[1]), instances=True)
    ids = (name or str(number) for number, name in enumerate(table.parsed("id", str)))
    require_same_problem(table, domain, but=goal_column)
    optima, tolerances = (table.numbers(key, optional=True) for key in ("optimal", "tolerance"))
    if domain.cost_precision:
        tolerances = [
            float(f"{domain.cost_precision * optimal:.3g}")
            if given is None and optimal and optimal % 1 > 0
            else given
            for optimal, given in zip(optima, tolerances, strict=True)
        ]
    items = list(map(Instance, ids, states, optima, tolerances))
    return items if all(each is domain for each in domains) else list(map(Instance.toward, items, domains))


def column_of(path: Path, name: str) -> list[str]:
    """The states or the goals as text, for when they decide the domain. Empty unless the file has them."""
    if (header := state_header(text := read_text(path))) is None:
        return []
    table = parse_table(path, text, header, float)
    return table.columns.get(_goal_column(table) if name == "goal" else name, [])


def _goal_column(table: Table) -> str:
    names = names_for("goal", table.columns)
    return names[0] if len(names) == 1 else "goal"


def _toward(domain: Domain, goal: str) -> Domain:
    try:
        return domain.toward(goal) if goal else domain
    except InputError as error:
        raise InputError(f"the goal: {error}") from error


def _plain(path: Path, content: str, domain: Domain) -> Table:
    """The first state decides how all are written, so that a slip is not taken for another way."""
    is_state = partial(accepts, domain.parse)
    lines = dict(_state_lines(content, is_state))
    top = min(lines, default=0)
    if len(lines) > 1 and _counts_columns(lines[top]):
        raise InputError(
            f"{path}, line {top}: this may be a state or the numbers of the columns; "
            "lead it with # to leave it out, or put a line `state` above it"
        )
    if lines and not is_state(lines[top]):
        if is_state(_numbered(lines[top])[1]):
            return _numbered_table(path, lines, is_state)
        if is_state(next(iter((boards := drawn_boards(path, lines, domain)).values()))):
            lines = boards
    return Table(path, list(lines), {"state": list(lines.values())})


def _state_lines(content: str, is_state: Callable[[str], bool]) -> Iterator[tuple[int, str]]:
    """Without comments, and without the brackets round a whole list."""
    for line, text in filled_lines(content):
        if text[0] == text[-1] == '"' and not is_state(text):
            text = text[1:-1]  # as a spreadsheet saves a cell that has commas
        if not (text.startswith("#") or text in ("[", "]")) or is_state(text):
            yield line, text


def _counts_columns(text: str) -> bool:
    """As the header that pandas writes above an array, which is also a state of many puzzles."""
    cells = text.removeprefix(",").split(",")
    return len(cells) > 1 and cells == list(map(str, range(len(cells))))


def _numbered_table(path: Path, lines: dict[int, str], is_state: Callable[[str], bool]) -> Table:
    ids, states = map(list, zip(*map(_numbered, lines.values()), strict=True))
    counted = len(ids) > 1 and all(a and b and float(a) + 1 == float(b) for a, b in pairwise(ids))
    if not counted and all(is_state(_LAST_NUMBER.sub("", text)) for text in lines.values()):
        raise InputError(
            f"{path}, line {min(lines)}: the first number may be an id, or the last a cost; "
            "make the file a table, with a header such as id,state or state,optimal"
        )
    return Table(path, list(lines), {"id": ids, "state": states})


def _numbered(text: str) -> tuple[str, str]:
    match = _NUMBERED.fullmatch(text)
    return (match[1], match[2]) if match else ("", text)
