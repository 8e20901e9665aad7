"""An exhibit is a finished part of a report: a table, notes and a figure that no comparison of runs gives."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from experiments.reporting.output.figures import Picture, picture
from experiments.reporting.parts import Part, Table
from experiments.reporting.provenance import commands, facts
from experiments.storage.files import write_csv
from experiments.storage.manifests import find_runs
from experiments.storage.runs import RunFolder
from search.support.files import write_bytes

TABLE = "table.csv"
FIGURES = {suffix: f"figure.{suffix}" for suffix in ("png", "pdf")}


class Exhibit(NamedTuple):
    title: str
    rows: Sequence[dict[str, Any]]  # for the CSV file: plain names and all digits
    table: list[dict[str, str]]  # for people; its first column is text
    notes: list[str]
    draw: Callable[[Figure], str] | None = None  # returns the caption
    rivals: Sequence[str] = ()  # the heuristics that it draws, in the order of their `line_style`


def save(exhibit: Exhibit, run: RunFolder) -> None:
    drawn = picture(exhibit.draw) if exhibit.draw else None
    run.record(
        title=exhibit.title,
        table=exhibit.table,
        notes=exhibit.notes,
        caption=drawn and drawn.caption,
        rivals=list(exhibit.rivals),
    )
    if drawn:
        for suffix, name in FIGURES.items():
            write_bytes(run.folder / name, drawn.files[suffix])
    write_csv(run.folder / TABLE, exhibit.rows)


def rivals_drawn(root: Path) -> list[str]:
    """They have their colours already, so the rest of a report follows."""
    return [name for _, manifest in find_runs(root, "exhibit") for name in manifest.get("rivals", ())]


def saved(root: Path) -> Iterator[Part]:
    """Each finished exhibit under `root`."""
    for folder, manifest in find_runs(root, "exhibit"):
        if (folder / TABLE).exists():
            paths = {suffix: folder / name for suffix, name in FIGURES.items()}
            files = {suffix: path.read_bytes() for suffix, path in paths.items() if path.exists()}
            yield Part(
                manifest["title"],
                [Table.of_texts(manifest["table"], 1, manifest["notes"])],
                facts=facts([manifest], [manifest["settings"]["seed"]]),
                commands=commands([manifest["command"]]),
                pictures=[Picture(manifest["caption"], files)] if files else [],
            )
