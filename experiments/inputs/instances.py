"""The states that a run works on: one typed state, random ones, a public set or a file."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from experiments.config import Config, Group
from experiments.files import digest
from experiments.inputs.formats import Instance, own_format
from experiments.inputs.public import SETS, implied_domain, read_public
from experiments.inputs.text import at_line, decimal_mark, find_table, parse_number, read_lines
from search.domain import Array, Domain
from search.errors import InputError

MOST_RANDOM = 10_000_000
_LISTED = ("optimal", "tolerance")
_NUMBERED = re.compile(r"(\d+)[\s,;:.)]+(.+)")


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
    if config.instances not in SETS and path.is_file() and (own := own_format(path, given.get("name"))):
        name, reader = own
        return {"name": name, **reader.implied_keys(path, given), **given}
    if config.state is not None and (own := own_format(Path(), given.get("name"))):
        return {**getattr(own[1], "typed_keys", lambda state: {})(config.state), **given}
    return implied_domain(config.instances, given)


def load_instances(config: Config, domain: Domain) -> InstanceSet:
    if config.state is not None and config.stage == "solve":
        if config.instances is not None:
            raise InputError("give state= or instances=, not both")
        drawn = re.search(r"[|\n]", config.state.strip())  # then the first row's indentation counts
        state = domain.parse(config.state if drawn else config.state.strip())
        return InstanceSet(f"state {domain.format(state)}", [Instance("0", state)])
    name = config.instances
    if not name:
        raise InputError(f"give state=..., or instances= with a file, random:N, {', '.join(SETS)}")
    if name.startswith("random:"):
        items = _random(name.removeprefix("random:"), domain, config.seed)
    elif name in SETS:
        items = _with_optima(read_public(name, domain, config.data_dir), domain)
    elif (path := Path(name).expanduser()).exists():
        own = own_format(path, domain.identity["domain"])
        name, items = path.name, (own[1].read_instances if own else read_instances)(path, domain)
    else:
        raise InputError(
            f"instances={name}: there is no such file, and it is not random:N or {', '.join(SETS)}"
        )
    if config.first is not None and config.first < len(items):
        return InstanceSet(f"{name}, first {config.first}", items[: config.first])
    return InstanceSet(name, items)


def read_instances(path: Path, domain: Domain) -> list[Instance]:
    """A table with a `state` column, or else plain lines. Instances without an id are numbered from 0."""
    lines = read_lines(path)
    rows = find_table(path, lines, ("state",))
    items: list[Instance] = []
    mark = decimal_mark(rows or [], "optimal")
    for line, row in _plain_rows(lines, domain) if rows is None else rows:
        with at_line(path, line):
            listed = [parse_number(row[key], key, mark) if row.get(key) else None for key in _LISTED]
            try:
                state = domain.parse(row["state"])
            except InputError as error:
                hint = "; a table needs a column named `state`" if rows is None and not items else ""
                raise InputError(f"{error}{hint}") from error
            items.append(Instance(row.get("id") or str(len(items)), state, *listed))
    if not items:
        raise InputError(f"{path} holds no instances")
    return items


def _plain_rows(lines: Sequence[str], domain: Domain) -> Iterator[tuple[int, dict[str, str]]]:
    """The first state decides whether all are led by a number, so that a slip is not taken for one."""
    numbered = None
    for line, text in enumerate(map(str.strip, lines), 1):
        if not text or (text.startswith("#") and not _is_state(text, domain)):
            continue
        match = _NUMBERED.fullmatch(text)
        if numbered is None:
            numbered = not _is_state(text, domain) and match is not None and _is_state(match[2], domain)
        yield line, {"id": match[1], "state": match[2]} if numbered and match else {"state": text}


def _is_state(text: str, domain: Domain) -> bool:
    with suppress(InputError):
        domain.parse(text)
        return True
    return False


def _random(count: str, domain: Domain, seed: int) -> list[Instance]:
    if not count.isdecimal() or not 1 <= int(count) <= MOST_RANDOM:
        raise InputError(f"instances=random:N takes N from 1 to {MOST_RANDOM:,}, not {count!r}")
    states = domain.random_states(int(count), np.random.default_rng(seed))
    return _with_optima([Instance(str(number), state) for number, state in enumerate(states)], domain)


def _with_optima(items: list[Instance], domain: Domain) -> list[Instance]:
    """Where none are listed, those of the domain's formula, if it has one."""
    with suppress(InputError):  # past the formula's limits, the optima stay unknown
        if items[0].optimal is None and (formula := domain.exact_formula()):
            optima = formula(np.stack([item.state for item in items])).tolist()
            return [item._replace(optimal=optimal) for item, optimal in zip(items, optima, strict=True)]
    return items
