"""Public instance sets by name. conf/public_sets.yaml gives each file's address, checksum and credit."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from experiments.config import Group
from experiments.config.loader import read_conf
from experiments.inputs.deepcubea import read_test_set
from experiments.inputs.formats import Instance, format_of
from experiments.terminal import warn
from search.component import Component
from search.domain import Domain
from search.errors import InputError
from search.support.files import checksum
from search.user_code.loading import load_target

Source = dict[str, Any]
Row = tuple[int, str, float | None]  # id, state, optimal cost
SETS: dict[str, list[Source]] = read_conf("public_sets")


def implied_domain(name: str | None, given: Group) -> Group:
    """`given`, with the board and the goal of the set `name` where the user left them open."""
    if name not in SETS:
        return given
    domains = _domains(name)
    if "name" not in given and len(domains) > 1:
        raise InputError(f"instances={name} needs domain= one of {', '.join(domains)}")
    first = SETS[name][0]["domain"]
    asked = given.get("name", first["name"])
    is_board = asked.startswith(("puzzle", "tiles")) and "goal" in first
    return {**domains.get(asked, {"goal": first["goal"]} if is_board else {}), **given}


def sources_for(name: str, domain: Domain) -> list[Source]:
    """The files of the set that are for this domain."""
    if sources := [s for s in SETS[name] if _is_for(s["domain"], domain) or _lacks_optima(s, domain)]:
        return sources
    described = (
        " with ".join([own, *(f"domain.{key}={value}" for key, value in keys.items() if key != "name")])
        for own, keys in _domains(name).items()
    )
    raise InputError(f"instances={name} is for {', '.join(described)}, not {domain.name}")


def read_public(name: str, domain: Domain, data_dir: Path) -> list[Instance]:
    """A set of several files is numbered straight through."""
    items: list[Instance] = []
    for source in sources_for(name, domain):
        path, first = download(source, data_dir), len(items)
        if own := format_of(source["domain"]["name"]):
            levels = own.read_instances(path, domain, None)
            items += (item._replace(id=str(number)) for number, item in enumerate(levels, first))
        else:
            known, rows = not _lacks_optima(source, domain), _READERS[name](path, source)
            items += (
                Instance(str(n), domain.parse(state), cost if known else None) for n, state, cost in rows
            )
    return items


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


def _korf100(path: Path, source: Source) -> list[Row]:
    states = path.read_text("utf-8").strip().splitlines()
    return list(zip(range(1, len(states) + 1), states, map(float, source["optimal"]), strict=True))


def _korf_felner(path: Path, source: Source) -> list[Row]:
    rows = re.findall(r"^ *(\d+) +(\d+(?:,\d+)+) +(\d+)", path.read_text("utf-8"), re.MULTILINE)
    return [(int(number), state, float(optimal)) for number, state, optimal in rows]


def _domains(name: str) -> dict[str, Group]:
    return {source["domain"]["name"]: source["domain"] for source in SETS[name]}


def _is_for(keys: Group, domain: Domain) -> bool:
    options = read_conf(f"domain/{keys['name']}") | keys
    name, target = options.pop("name"), load_target(options.pop("_target_"))
    return Component(name, target, options).bind(data_dir=Path())().settings == domain.settings


def _lacks_optima(source: Source, domain: Domain) -> bool:
    """Whether the domain has the source's states, and other costs."""
    return "without_optima" in source and _is_for(source["domain"] | source["without_optima"], domain)


_READERS: dict[str, Callable[[Path, Source], list[Row]]] = {
    "deepcubea": lambda path, source: read_test_set(path),
    "korf100": _korf100,
    "korf-felner": _korf_felner,
}
