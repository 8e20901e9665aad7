"""Instance files in a domain's own format, which may also say what the domain is: its size, or its map."""

from collections.abc import Callable, Sequence
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from experiments.config import Group
from experiments.inputs.tables import find_header
from experiments.inputs.text import TITLE_LINES, has_suffix, opened
from search.domain import Array, Domain
from search.rounding import equal, overestimates


class Instance(NamedTuple):
    id: str
    state: Array
    optimal: float | None = None
    tolerance: float | None = None  # how far off `optimal` may be, in a file that rounds it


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

    read_instances: Callable[[Path, Domain], list[Instance]]
    implied_keys: Callable[[Path, Group], Group]  # that a file decides, beside the given ones
    recognises: Callable[[str], bool] = lambda head: True  # by its first lines, if it has no table's header
    typed_keys: Callable[[Sequence[str]], Group] | None = None  # that states in text decide
    instances_key: str | None = None  # whose file is also the instances, if none are given


# The domain's config name: its format's module, and the suffixes that mean that domain.
_FORMATS = {
    "sokoban": ("levels", (".xsb", ".sok")),
    "grid": ("scenarios", (".scen",)),
    "tsp": ("tsplib", (".tsp",)),
}


def format_of(domain_name: str | None) -> Format | None:
    if domain_name not in _FORMATS:
        return None
    return import_module(f"{__package__}.domains.{_FORMATS[domain_name][0]}").FORMAT


def domain_of(path: Path) -> str | None:
    """The one that the file's suffix means."""
    return next((name for name, (_, suffixes) in _FORMATS.items() if has_suffix(path, suffixes)), None)


def own_format(path: Path, domain_name: str | None) -> Format | None:
    """The domain's format, unless the file is a table or a list of states."""
    if (own := format_of(domain_name)) is None or domain_of(path) == domain_name:
        return own
    with opened(path) as file:
        head = "".join(islice(file, 2 * TITLE_LINES))
    return own if find_header(head, ("state",)) is None and own.recognises(head) else None
