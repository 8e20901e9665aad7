"""The solutions that a report's page steps through. `solve` writes their states down while it has the
domain, so that a report needs neither the domain's files nor its code."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from experiments.inputs.formats import Instance
from search.domain import Domain
from search.expansion import replay
from search.result import Result
from search.support.files import read_manifest, write_json

SOLUTIONS, FORMAT = "solutions.json", 1
_KEPT = 3
_MOST_CHARACTERS = 100_000  # of one solution's states


class Samples:
    """Keeps the first few instances, in input order, that have a solution."""

    def __init__(self, folder: Path, domain: Domain) -> None:
        self._path, self._domain = folder / SOLUTIONS, domain
        self._kept = {sample["index"]: sample for sample in _read(folder)}

    def offer(self, index: int, instance: Instance, result: Result) -> None:
        if not result.actions or (len(self._kept) == _KEPT and index > max(self._kept)):
            return
        domain, steps = instance.domain or self._domain, len(result.actions)
        if steps * len(domain.format(instance.state)) > _MOST_CHARACTERS:
            return
        states, costs = replay(domain, instance.state, result.actions)
        text = domain.format_moves(instance.state, result.actions)
        moves = next((names for names in (text.split(), list(text)) if len(names) == steps), [""] * steps)
        self._kept[index] = {
            "index": index,
            "id": instance.id,
            "states": list(map(domain.format, states)),
            "moves": moves,
            "costs": costs.cumsum().round(6).tolist(),
        }
        self._kept = dict(sorted(self._kept.items())[:_KEPT])
        write_json(self._path, {"format": FORMAT, "solutions": list(self._kept.values())})


def shown(folders: Mapping[str, Path], room: int) -> list[dict[str, Any]]:
    """The solutions in the folder of each named method that fit in `room` characters, first ones first."""
    found = (
        (place, sample | {"method": name})
        for name, folder in folders.items()
        for place, sample in enumerate(_read(folder))
    )
    chosen = []
    for _, sample in sorted(found, key=lambda pair: pair[0]):
        if (size := len(str(sample))) <= room:
            chosen.append(sample)
            room -= size
    return chosen


def _read(folder: Path) -> Iterable[dict[str, Any]]:
    return read_manifest(folder / SOLUTIONS, FORMAT)["solutions"] if (folder / SOLUTIONS).exists() else ()
