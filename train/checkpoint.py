"""A checkpoint: one safetensors file of named groups of arrays, with a JSON manifest as its metadata."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from search.domain import Array
from search.errors import InputError
from search.files import parse_manifest, write_bytes

FORMAT = 1
Groups = dict[str, dict[str, Array]]


def write_checkpoint(path: Path, groups: Groups, facts: dict[str, Any]) -> None:
    arrays = {f"{group}/{name}": array for group, part in groups.items() for name, array in part.items()}
    manifest = {"format": FORMAT, "sha256": _checksum(arrays, facts), "facts": facts}
    write_bytes(path, save(arrays, {"manifest": json.dumps(manifest)}))


def read_checkpoint(path: Path) -> tuple[Groups, dict[str, Any]]:
    damaged = InputError(f"{path} is damaged; delete it to train from the start")
    try:
        with safe_open(path, "numpy") as file:
            manifest = parse_manifest((file.metadata() or {}).get("manifest", ""), FORMAT, path)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except SafetensorError as error:
        raise damaged from error
    if manifest.get("sha256") != _checksum(arrays, manifest.get("facts")):
        raise damaged
    groups: Groups = {}
    for key, array in arrays.items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = array
    return groups, manifest["facts"]


def _checksum(arrays: Mapping[str, Array], facts: Any) -> str:
    digest = hashlib.sha256(json.dumps(facts).encode())
    for name in sorted(arrays):
        digest.update(name.encode() + arrays[name].tobytes())
    return digest.hexdigest()
