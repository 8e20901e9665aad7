"""A checkpoint: one safetensors file of named groups of arrays, with a JSON manifest as its metadata."""

import copy
import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from heuristics.networks.model import serialised
from search.domain import Array
from search.errors import InputError
from search.support.files import OtherFormat, digest, parse_manifest, sealed, write_bytes

FORMAT = 1
Groups = dict[str, dict[str, Array]]


def write_checkpoint(path: Path, groups: Groups, facts: dict[str, Any]) -> None:
    arrays = {f"{group}/{name}": array for group, part in groups.items() for name, array in part.items()}
    manifest = {"format": FORMAT, "sha256": _checksum(arrays, facts), "facts": facts}
    manifest["layout"] = _layout(arrays)
    write_bytes(path, serialised(arrays, {"manifest": json.dumps(sealed(manifest))}))


@contextmanager
def checkpoint_writer(path: Path) -> Iterator[Callable[[Groups, dict[str, Any]], None]]:
    """Writes in a thread, so the arrays that it is given must not change. The block ends when all is written.

    A write waits for the one before it, and raises that one's error.
    """
    with ThreadPoolExecutor(1) as thread:
        latest = thread.submit(lambda: None)

        def write(groups: Groups, facts: dict[str, Any]) -> None:
            nonlocal latest
            latest.result()
            latest = thread.submit(write_checkpoint, path, groups, copy.deepcopy(facts))

        yield write
        latest.result()


def read_checkpoint(path: Path) -> tuple[Groups, dict[str, Any]]:
    damaged = InputError(f"{path} is damaged; delete it to train from the start, or to keep a finished model")
    try:
        with safe_open(path, "numpy") as file:
            manifest = parse_manifest((file.metadata() or {}).get("manifest", ""), FORMAT, path)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except OtherFormat:
        raise
    except (SafetensorError, InputError, TypeError) as error:  # the last for a type that numpy lacks
        raise damaged from error
    if manifest.get("sha256") != _checksum(arrays, manifest.get("facts")):
        raise damaged
    if manifest.get("layout") != _layout(arrays):
        raise damaged
    groups: Groups = {}
    for key, array in arrays.items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = array
    return groups, manifest["facts"]


def _checksum(arrays: Mapping[str, Array], facts: Any) -> str:
    whole = hashlib.sha256(json.dumps(facts).encode())
    for name in sorted(arrays):
        whole.update(name.encode())
        whole.update(arrays[name].ravel().data)  # with no copy, and without the GIL
    return whole.hexdigest()


def _layout(arrays: Mapping[str, Array]) -> str:
    return digest({name: (array.dtype.name, array.shape) for name, array in arrays.items()})
