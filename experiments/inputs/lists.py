"""Lists of states, for any domain: a table, or one state a line."""

import re
from pathlib import Path

from experiments.inputs.formats import Instance
from experiments.inputs.tables import Table, accepts, find_header, parse_table
from experiments.inputs.text import filled_lines, read_text
from search.domain import Domain
from search.errors import InputError

_LISTED = ("optimal", "tolerance")
_NUMBERED = re.compile(r"(\d+)[\s,;:.)]++(.+)")


def read_instances(path: Path, domain: Domain) -> list[Instance]:
    """A table with a `state` column, or else plain lines. Instances without an id are numbered from 0."""
    text = read_text(path)
    header = find_header(text, ("state",))
    table = parse_table(path, text, header, domain.parse) if header else _plain(path, text, domain)
    if not table.lines:
        raise InputError(f"{path} holds no instances")
    try:
        states = table.parsed("state", domain.parse)
    except InputError as error:
        untitled = header is None and not accepts(domain.parse, table.columns["state"][0])
        raise InputError(f"{error}{'; a table needs a column named `state`' * untitled}") from error
    ids = (name or str(number) for number, name in enumerate(table.parsed("id", str)))
    return list(map(Instance, ids, states, *(table.numbers(key, optional=True) for key in _LISTED)))


def state_column(path: Path) -> list[str]:
    """As text, for when the states decide the domain. Empty unless the file is a table."""
    header = find_header(text := read_text(path), ("state",))
    return parse_table(path, text, header, float).columns["state"] if header else []


def _plain(path: Path, content: str, domain: Domain) -> Table:
    """The first state decides whether all are led by a number, so that a slip is not taken for one."""
    table, numbered = Table(path, [], {"id": [], "state": []}), None
    for line, text in filled_lines(content):
        if text[0] == text[-1] == '"' and not accepts(domain.parse, text):
            text = text[1:-1]  # as a spreadsheet saves a cell that has commas
        if text.startswith("#") and not accepts(domain.parse, text):
            continue
        match = _NUMBERED.fullmatch(text)
        if numbered is None:
            numbered = (
                not accepts(domain.parse, text) and match is not None and accepts(domain.parse, match[2])
            )
        name, state = match.groups() if numbered and match else ("", text)
        table.lines.append(line)
        table.columns["id"].append(name)
        table.columns["state"].append(state)
    return table
