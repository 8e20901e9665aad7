"""Public instance sets by name. conf/public_sets.yaml gives each file's address, checksum and credit."""

import pickle
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy._core.multiarray import _reconstruct

from experiments.choices import choose, read_conf
from experiments.config import Group
from experiments.terminal import warn
from search.domain import Domain
from search.errors import InputError
from search.files import checksum

Source = dict[str, Any]
Row = tuple[int, str, float | None]  # id, state, optimal cost
SETS: dict[str, list[Source]] = read_conf("public_sets")


def implied_domain(name: str | None, given: Group) -> Group:
    """`given`, with the board and the goal of the set `name` where the user left them open."""
    if name not in SETS:
        return given
    first, *others = (source["domain"] for source in SETS[name])
    if "name" not in given and others:
        raise InputError(f"instances={name} needs domain= one of {_domains(name)}")
    given = {"name": first["name"], **given}
    return {"goal": first["goal"], **given} if given["name"].startswith(("puzzle", "tiles")) else given


def source_for(name: str, domain: Domain) -> Source:
    for source in SETS[name]:
        if choose("domain", source["domain"], {}).bind()().identity == domain.identity:
            return source
    goal = SETS[name][0]["domain"]["goal"]
    raise InputError(f"instances={name} is for {_domains(name)} with domain.goal={goal}, not {domain.name}")


def read_public(name: str, domain: Domain, data_dir: Path) -> list[Row]:
    source = source_for(name, domain)
    return _READERS[name](download(source, data_dir), source)


def download(source: Source, data_dir: Path) -> Path:
    """The file in `data_dir`, fetched if it is missing, with its checksum verified."""
    path, url = data_dir / source["file"], source["url"]
    if path.exists():
        if checksum(path) != source["sha256"]:
            raise InputError(
                f"{path} is not the published file: its checksum differs. Delete it to fetch {url}"
            )
        return path
    import pooch

    warn(f"Downloading {url}")
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, f"sha256:{source['sha256']}", fname=path.name, path=data_dir)
    except (OSError, ValueError) as error:
        cause = "its checksum differs" if isinstance(error, ValueError) else type(error).__name__
        raise InputError(
            f"could not fetch {url} ({cause}). Download it yourself and save it as {path}"
        ) from error
    return path


class _PuzzleState:
    """Stands in for DeepCubeA's class."""

    tiles: Any


class DeepCubeUnpickler(pickle.Unpickler):
    """Admits only what DeepCubeA's test sets are made of."""

    def find_class(self, module: str, name: str) -> Any:
        admitted = {
            ("environments.n_puzzle", "NPuzzleState"): _PuzzleState,
            ("numpy.core.multiarray", "_reconstruct"): _reconstruct,
            ("numpy", "ndarray"): np.ndarray,
            ("numpy", "dtype"): np.dtype,
        }
        if (module, name) not in admitted:
            raise InputError(f"the pickle asks for {module}.{name}, which a test set does not need")
        return admitted[module, name]


def _deepcubea(path: Path, source: Source) -> list[Row]:
    with path.open("rb") as file:
        data = DeepCubeUnpickler(file).load()
    states = [" ".join(map(str, state.tiles)) for state in data["states"]]
    optima = (
        [float(len(moves)) for moves in data["solutions"]] if "solutions" in data else [None] * len(states)
    )
    return list(zip(range(len(states)), states, optima, strict=True))


def _korf100(path: Path, source: Source) -> list[Row]:
    states = path.read_text().strip().splitlines()
    return list(zip(range(1, len(states) + 1), states, map(float, source["optimal"]), strict=True))


def _korf_felner(path: Path, source: Source) -> list[Row]:
    rows = re.findall(r"^ *(\d+) +(\d+(?:,\d+)+) +(\d+)", path.read_text(), re.MULTILINE)
    return [(int(number), state, float(optimal)) for number, state, optimal in rows]


def _domains(name: str) -> str:
    return ", ".join(source["domain"]["name"] for source in SETS[name])


_READERS: dict[str, Callable[[Path, Source], list[Row]]] = {
    "deepcubea": _deepcubea,
    "korf100": _korf100,
    "korf-felner": _korf_felner,
}
