"""The states that a run works on: one typed state, random ones, a public set or a file."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from experiments.config import Config, Group
from experiments.inputs.domains.boards import implied_board
from experiments.inputs.formats import RANDOM, Instance, domain_of, format_of, own_format
from experiments.inputs.lists import column_of, read_instances
from experiments.inputs.public import SETS, implied_domain, read_public
from experiments.inputs.text import require_memory
from experiments.storage.store import Store
from search.domain import Array, Domain
from search.errors import InputError
from search.support.files import digest

MOST_RANDOM = 10_000_000
_BYTES_EACH, _BYTES_A_CELL = 500, 16  # of an instance, while the digest of all is made


@dataclass(frozen=True)
class InstanceSet:
    name: str  # for people
    items: Sequence[Instance]

    @property
    def states(self) -> Array:
        return np.stack([item.state for item in self.items])

    @property
    def settings(self) -> dict[str, Any]:
        content = [
            (item.id, item.state.tolist(), item.optimal, *[item.goal] * bool(item.goal))
            for item in self.items
        ]
        return {"count": len(content), "digest": digest(content)}

    def by_domain(self, domain: Domain) -> list[tuple[Domain, dict[int, Instance]]]:
        """The items that one heuristic serves, by their index, with the domain that it is made for."""
        groups: dict[str, tuple[Domain, dict[int, Instance]]] = {}
        for index, item in enumerate(self.items):
            is_served = item.domain is None or item.domain.identity == domain.identity
            own = domain if is_served or item.domain is None else item.domain.standard
            groups.setdefault("" if is_served else str(own.identity), (own, {}))[1][index] = item
        return list(groups.values())


def implied_keys(given: Group, instances: Any, state: Any) -> Group:
    """The domain's keys, completed by the instances."""
    path = Path(str(instances or "")).expanduser()
    is_file = str(instances) not in SETS and path.is_file()
    name = given.get("name") or (domain_of(path) if is_file else None)
    if is_file and (own := own_format(path, name)):
        return {"name": name, **own.implied_keys(path, given), **given}
    if (own := format_of(name)) and own.typed_keys and (is_file or state is not None):
        return {**own.typed_keys(column_of(path, "state") if state is None else [str(state)]), **given}
    if is_file and name in (None, "tiles") and (board := implied_board(path)):
        return {"name": "tiles", **board, **given}
    if is_file and name == "graph" and "goal" not in given and all(goals := column_of(path, "goal") or [""]):
        return {"goal": goals[0], **given}
    return implied_domain(instances and str(instances), given)


def load_instances(config: Config, domain: Domain) -> InstanceSet:
    instances = _instances(config, domain)
    if domain.typed_goal is None or instances.items[0].domain:
        return instances
    template = instances.items[0].toward(domain)
    return replace(
        instances, items=[item._replace(domain=domain, goal=template.goal) for item in instances.items]
    )


def _instances(config: Config, domain: Domain) -> InstanceSet:
    if config.state is not None:
        if config.instances is not None:
            raise InputError("give state= or instances=, not both")
        drawn = re.search(r"[|\n]", config.state.strip())  # then the first row's indentation counts
        state = domain.parse(config.state if drawn else config.state.strip())
        return InstanceSet(f"state {domain.format(state)}", [Instance("0", state)])
    own = format_of(domain.identity["domain"])
    name = config.instances or (own and own.instances_key and str(config.domain.get(own.instances_key) or ""))
    if not name:
        raise InputError(f"give state=..., or instances= with a file, random:N, {', '.join(SETS)}")
    if name.startswith(RANDOM):
        domain.recall(Store(config.store).table)
        items = _random(name.removeprefix(RANDOM), domain, config.seed)
        name += "".join(f" of {key} {digest(source)[:8]}" for key, source in domain.sources.items())
    elif name in SETS:
        items = _with_optima(read_public(name, domain, config.data_dir), domain)
    elif (path := Path(name).expanduser()).exists():
        name, items = path.name, _from_file(path, domain, config.first)
    else:
        raise InputError(
            f"instances={name}: there is no such file, and it is not random:N or {', '.join(SETS)}"
        )
    if config.first is not None and config.first <= len(items):
        return InstanceSet(f"{name}, first {config.first}", items[: config.first])
    return InstanceSet(name, items)


def read_states(path: Path, domain: Domain) -> Array:
    """To train on, so each must be solvable."""
    items = _from_file(path, domain)
    for item in items:
        if item.domain and item.domain.identity != domain.identity:
            raise InputError(f"{path}, id {item.id}: a model of {domain.name} does not learn its goal")
        if reason := (item.domain or domain).why_unsolvable(item.state):
            raise InputError(f"{path}, id {item.id}: {reason}")
    return InstanceSet(path.name, items).states


def _from_file(path: Path, domain: Domain, first: int | None = None) -> list[Instance]:
    own = own_format(path, domain.identity["domain"])
    return list((own.read_instances if own else read_instances)(path, domain, first))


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
