"""Files that are written whole or not at all, and checked when read."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from search.errors import InputError


def write_bytes(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        temporary.write_bytes(content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_json(path: Path, value: Any) -> None:
    write_bytes(path, (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode())


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_manifest(path: Path, version: int) -> dict[str, Any]:
    return parse_manifest(path.read_bytes(), version, path)


def parse_manifest(text: str | bytes, version: int, path: Path) -> dict[str, Any]:
    try:
        manifest = json.loads(text)
        found = manifest["format"]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged") from error
    if found != version:
        raise InputError(f"{path} has format {found}, and this version of hstar reads format {version}")
    return manifest
