"""Files that are written whole or not at all, and checked when read."""

import glob
import hashlib
import json
import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from search.errors import InputError

_SEAL = "seal"


class OtherFormat(InputError):
    """The file may be sound, but another version of hstar wrote it."""


def write_bytes(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with naming(path), temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave an empty file in place of the old one
        with naming(path):
            patiently(lambda: temporary.replace(path))
    finally:
        temporary.unlink(missing_ok=True)


def patiently(change: Callable[[], object]) -> object:
    """Windows refuses to replace, move or delete a file while a report or a virus scanner is reading it."""
    for attempt in range(9):  # five seconds in all
        with suppress(PermissionError):
            return change()
        time.sleep(0.01 * 2**attempt)
    return change()


def remove_drafts(path: Path) -> None:
    """What killed writers of `path` left behind. No other process may be writing it."""
    for draft in path.parent.glob(f".{glob.escape(path.name)}.[0-9a-f]*"):
        draft.unlink()


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """The error of a full disk does not say which disk."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def write_json(path: Path, manifest: dict[str, Any]) -> None:
    write_bytes(path, (json.dumps(sealed(manifest), indent=2, ensure_ascii=False) + "\n").encode())


def sealed(record: dict[str, Any]) -> dict[str, Any]:
    """With a digest of the rest, which neither layout nor the order of keys changes."""
    rest = {key: value for key, value in json.loads(json.dumps(record)).items() if key != _SEAL}
    return rest | {_SEAL: digest(rest)}


def unsealed(record: dict[str, Any]) -> dict[str, Any] | None:
    """None if it has changed. One without a seal, as older ones are, is taken as it is."""
    rest = {key: value for key, value in record.items() if key != _SEAL}
    return rest if _SEAL not in record or record[_SEAL] == digest(rest) else None


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def content_digest(path: Path) -> str:
    """Of a file, or of the files below a folder. A model counts by its weights and its manifest."""
    model = [path / "manifest.json", path / "model.safetensors"]
    if path.is_file() or all(map(Path.is_file, model)):
        return digest(list(map(checksum, [path] if path.is_file() else model)))
    inside = (file for file in sorted(path.rglob("[!.]*")) if file.is_file())
    return digest([(file.relative_to(path).as_posix(), checksum(file)) for file in inside])


def read_manifest(path: Path, version: int) -> dict[str, Any]:
    return parse_manifest(path.read_bytes(), version, path)


def parse_manifest(text: str | bytes, version: int, path: Path) -> dict[str, Any]:
    try:
        manifest = json.loads(text)
        found = manifest["format"]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged") from error
    if found != version:
        raise OtherFormat(f"{path} has format {found}, and this version of hstar reads format {version}")
    if (manifest := unsealed(manifest)) is None:
        raise InputError(f'{path} is damaged. If you edited it on purpose, take out its "{_SEAL}"')
    return manifest
