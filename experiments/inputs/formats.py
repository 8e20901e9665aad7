"""Instance files in a domain's own format, which may also say what the domain is: its size, or its map."""

from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

import numpy as np

from experiments.config import Group
from search.domain import Array, Domain


class Instance(NamedTuple):
    id: str
    state: Array
    optimal: float | None = None
    tolerance: float | None = None  # how far off `optimal` may be, in a file that rounds it


def at_optimum(cost: Any, optimal: Any, tolerance: Any) -> Any:
    """Whether a cost is the listed one, for numbers or arrays. A tolerance of None or NaN is 0."""
    return np.isclose(cost, optimal, rtol=1e-9, atol=np.nan_to_num(np.array(tolerance, float)))


class Format(Protocol):
    """A module of this package. It may also have `typed_keys(state)`: the keys that a typed state decides."""

    def implied_keys(self, path: Path, given: Group) -> Group:
        """The keys of the domain that the file decides. Those that the user has `given` win."""

    def read_instances(self, path: Path, domain: Domain) -> list[Instance]: ...


# The domain's config name: its format's module, and the suffixes that mean that domain.
_FORMATS = {
    "sokoban": ("levels", (".xsb", ".sok")),
    "grid": ("scenarios", (".scen",)),
    "tsp": ("tsplib", (".tsp",)),
}


def own_format(path: Path, domain_name: str | None) -> tuple[str, Format] | None:
    """The domain and its format, unless the file is a table or a list of states."""
    for name, (module, suffixes) in _FORMATS.items():
        suffix = path.suffix.lower()
        if suffix in suffixes if domain_name is None else domain_name == name and suffix != ".csv":
            return name, cast(Format, import_module(f"{__package__}.{module}"))
    return None
