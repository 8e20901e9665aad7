"""Instance files in a domain's own format, which may also say what the domain is: its size, or its map."""

from collections.abc import Callable, Sequence
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from experiments.config import Group
from experiments.inputs.tables import Header, find_header
from experiments.inputs.text import TITLE_LINES, has_suffix, opened
from search.domain import Array, Domain
from search.rounding import equal, overestimates

RANDOM = "random:"  # begins the name of a set that each seed draws anew


class Instance(NamedTuple):
    id: str
    state: Array
    optimal: float | None = None
    tolerance: float | None = None  # how far off `optimal` may be, in a file that rounds it
    domain: Domain | None = None  # if it has a goal of its own; `state` is then as that domain reads it
    goal: str = ""  # as that domain writes it

    def toward(self, domain: Domain) -> "Instance":
        return self._replace(domain=domain, goal=domain.format(domain.goal))


def at_optimum(cost: Any, optimal: Any, tolerance: Any) -> Any:
    """Whether a cost is the listed one, for numbers or arrays. A tolerance of None or NaN is 0."""
    return equal(np.asarray(cost, float), np.asarray(optimal, float), _or_zero(tolerance))


def refuted(optimal: Any, tolerance: Any, cost: Any, lower_bound: Any) -> Any:
    """Whether a listed optimum is above a solution's cost or below a proved bound, for numbers or arrays.

    None or NaN stands for what is unknown, and refutes nothing.
    """
    optimal, cost, lower_bound = (np.asarray(value, float) for value in (optimal, cost, lower_bound))
    slack = _or_zero(tolerance)
    return overestimates(optimal, cost, slack) | overestimates(lower_bound, optimal, slack)


def _or_zero(tolerance: Any) -> Array:
    return np.nan_to_num(np.asarray(tolerance, float))


class Format(NamedTuple):
    """The `FORMAT` of a module in `domains`. The keys are the domain's; those that the user gave win."""

    read_instances: Callable[[Path, Domain, int | None], list[Instance]]  # all, or so many of the first
    implied_keys: Callable[[Path, Group], Group]  # that a file decides, beside the given ones
    recognises: Callable[[str], bool]  # by its first lines, if it has no table's header
    is_usual: bool = False  # whether a file that is no table is of this format, recognised or not
    typed_keys: Callable[[Sequence[str]], Group] | None = None  # that states in text decide
    instances_key: str | None = None  # whose file is also the instances, if none are given


# The domain's config name: its format's module, and the suffixes that mean that domain.
_FORMATS = {
    "sokoban": ("levels", (".xsb", ".sok", ".slc", ".xml")),
    "grid": ("scenarios", (".scen",)),
    "tsp": ("tsplib", (".tsp", ".atsp")),
}


def format_of(domain_name: str | None) -> Format | None:
    return _format(domain_name) if domain_name in _FORMATS else None


def _format(domain_name: str) -> Format:
    return import_module(f"{__package__}.domains.{_FORMATS[domain_name][0]}").FORMAT


def domain_of(path: Path) -> str | None:
    """The one that the file's suffix means, or else its first lines."""
    if name := _by_suffix(path):
        return name
    head = _head(path)
    return None if head is None else next((name for name in _FORMATS if _format(name).recognises(head)), None)


def own_format(path: Path, domain_name: str | None) -> Format | None:
    """The domain's format, unless the file is a table or a list of states."""
    if (own := format_of(domain_name)) is None or _by_suffix(path) == domain_name:
        return own
    head = _head(path)
    return own if head is not None and (own.is_usual or own.recognises(head)) else None


def state_header(text: str) -> Header | None:
    """Of a table of instances. Beside a goal, the state may go by another name, such as `start`."""
    return find_header(text, ("state",)) or find_header(text, ("goal", "state"))


def _by_suffix(path: Path) -> str | None:
    return next((name for name, (_, suffixes) in _FORMATS.items() if has_suffix(path, suffixes)), None)


def _head(path: Path) -> str | None:
    """The first lines, unless they are a table's."""
    with opened(path) as file:
        head = "".join(islice(file, 2 * TITLE_LINES))
    return None if state_header(head) else head
