"""The states that a run works on: one typed state, random ones, a public set or a file."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from experiments.config import Config, Group
from experiments.inputs.formats import Instance, domain_of, format_of, own_format
from experiments.inputs.public import SETS, implied_domain, read_public
from experiments.inputs.tables import Table, accepts, find_header, parse_table
from experiments.inputs.text import filled_lines, read_text, require_memory
from search.domain import Array, Domain
from search.errors import InputError
from search.files import digest

MOST_RANDOM = 10_000_000
_BYTES_EACH, _BYTES_A_CELL = 500, 16  # of an instance, while the digest of all is made
_LISTED = ("optimal", "tolerance")
_NUMBERED = re.compile(r"(\d+)[\s,;:.)]++(.+)")


@dataclass(frozen=True)
class InstanceSet:
    name: str  # for people
    items: Sequence[Instance]

    @property
    def states(self) -> Array:
        return np.stack([item.state for item in self.items])

    @property
    def settings(self) -> dict[str, Any]:
        content = [(item.id, item.state.tolist(), item.optimal) for item in self.items]
        return {"count": len(content), "digest": digest(content)}


def implied_keys(config: Config) -> Group:
    """The domain's keys, completed by the instances."""
    given, path = config.domain, Path(config.instances or "").expanduser()
    is_file = config.instances not in SETS and path.is_file()
    name = given.get("name") or (domain_of(path) if is_file else None)
    if is_file and (own := own_format(path, name)):
        return {"name": name, **own.implied_keys(path, given), **given}
    if typed_keys := getattr(format_of(name), "typed_keys", None):
        if config.state is not None:
            return {**typed_keys([config.state]), **given}
        if is_file and (header := find_header(text := read_text(path), ("state",))):
            return {**typed_keys(parse_table(path, text, header, float).columns["state"]), **given}
    return implied_domain(config.instances, given)


def load_instances(config: Config, domain: Domain) -> InstanceSet:
    if config.state is not None and config.stage == "solve":
        if config.instances is not None:
            raise InputError("give state= or instances=, not both")
        drawn = re.search(r"[|\n]", config.state.strip())  # then the first row's indentation counts
        state = domain.parse(config.state if drawn else config.state.strip())
        return InstanceSet(f"state {domain.format(state)}", [Instance("0", state)])
    name = config.instances
    if (
        not name
        and config.stage == "solve"
        and "file" in config.domain
        and domain.identity["domain"] == "tsp"
    ):
        name = str(config.domain["file"])  # which is an instance as well as a domain
    if not name:
        raise InputError(f"give state=..., or instances= with a file, random:N, {', '.join(SETS)}")
    if name.startswith("random:"):
        items = _random(name.removeprefix("random:"), domain, config.seed)
    elif name in SETS:
        items = _with_optima(read_public(name, domain, config.data_dir), domain)
    elif (path := Path(name).expanduser()).exists():
        own = own_format(path, domain.identity["domain"])
        name, items = path.name, (own.read_instances if own else read_instances)(path, domain)
    else:
        raise InputError(
            f"instances={name}: there is no such file, and it is not random:N or {', '.join(SETS)}"
        )
    if config.first is not None and config.first < len(items):
        return InstanceSet(f"{name}, first {config.first}", items[: config.first])
    return InstanceSet(name, items)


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


def _random(count: str, domain: Domain, seed: int) -> list[Instance]:
    if not re.fullmatch("[0-9]{1,18}", count) or not 1 <= int(count) <= MOST_RANDOM:
        raise InputError(f"instances=random:N takes N from 1 to {MOST_RANDOM:,}, not {count!r}")
    require_memory(
        f"instances=random:{count}", int(count) * (_BYTES_EACH + _BYTES_A_CELL * domain.rules.cells)
    )
    states = domain.random_states(int(count), np.random.default_rng(seed))
    return _with_optima([Instance(str(number), state) for number, state in enumerate(states)], domain)


def _with_optima(items: list[Instance], domain: Domain) -> list[Instance]:
    """Where none are listed, those of the domain's formula, if it has one."""
    with suppress(InputError):  # past the formula's limits, the optima stay unknown
        if items[0].optimal is None and (formula := domain.exact_formula()):
            optima = formula(np.stack([item.state for item in items])).tolist()
            return [item._replace(optimal=optimal) for item, optimal in zip(items, optima, strict=True)]
    return items
