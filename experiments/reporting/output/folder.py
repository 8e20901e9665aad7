"""Putting a report's files into a folder that may hold the user's own.

A list of checksums beside them says which files the last report wrote. Only those are replaced or removed.
"""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

from experiments.storage.store import locked
from search.errors import InputError
from search.support.files import checksum, read_manifest, write_bytes, write_json

_LIST, _FORMAT = ".report.json", 1
_NAMES = re.compile(
    r"report\.(md|tex|html)|(summary|pairs|runs|published)\.csv|\d+([a-z]|-brief|-pairs)?\.\w+"
)
_HEADERS = {"runs.csv": b"folder,stage,status,", "published.csv": b"domain,instances,"}


def publish(out: Path, files: Mapping[str, bytes]) -> None:
    """Those of the last report that are not among `files` go, or a paper would go on showing them."""
    with locked(out / ".report.lock"):
        listed = read_manifest(out / _LIST, _FORMAT)["files"] if (out / _LIST).exists() else _unlisted(out)
        found = {name: checksum(out / name) for name in {*listed, *files} if (out / name).is_file()}
        ours = {name: [each] for name, each in found.items() if each in listed.get(name, ())}
        for name in sorted(found.keys() & files.keys() - ours.keys()):
            raise InputError(
                f"{out / name} is not as a report of hstar wrote it, so it is not replaced. "
                "Move it, or choose another out=."
            )
        new = {name: [hashlib.sha256(content).hexdigest()] for name, content in files.items()}
        either = {name: ours.get(name, []) + new.get(name, []) for name in ours | new}
        write_json(out / _LIST, {"format": _FORMAT, "files": either})  # in case this is cut short
        for name, content in files.items():
            write_bytes(out / name, content)
        for name in ours.keys() - files.keys():
            (out / name).unlink()
        write_json(out / _LIST, {"format": _FORMAT, "files": new})


def _unlisted(out: Path) -> dict[str, list[str]]:
    """Release 0.1.0 kept no list. Its files hold the command that rebuilds them, or report.md names them."""
    page = (out / "report.md").read_bytes() if (out / "report.md").is_file() else b""
    if not (rebuild := re.search(rb"^    (hstar report runs=)", page, re.MULTILINE)):
        return {}
    texts = [*out.glob("report.*"), *out.glob("*.csv"), *out.glob("tables/[0-9]*.tex")]
    paths = [path for path in texts if _HEADERS.get(path.name, rebuild[1]) in path.read_bytes()]
    for name in re.findall(rb"\]\((figures/\d+[a-z])\.(?:png|svg)\)", page):
        paths += out.glob(f"{name.decode()}.*")
    return {
        path.relative_to(out).as_posix(): [checksum(path)] for path in paths if _NAMES.fullmatch(path.name)
    }
