"""An exhibit is a finished part of a report: a table, notes and a figure that no comparison of runs gives."""

from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib import rc_context
from matplotlib.figure import Figure

from experiments.files import write_csv
from experiments.reporting.plots import STYLE
from experiments.runs import Run, find_runs
from search.files import write_bytes

TABLE, FIGURE = "table.csv", "figure.png"


class Exhibit(NamedTuple):
    title: str
    rows: Sequence[dict[str, Any]]  # for the CSV file: plain names and all digits
    table: list[dict[str, str]]  # for people; its first column is text
    notes: list[str]
    draw: Callable[[Figure], str] | None = None  # returns the caption


def save(exhibit: Exhibit, run: Run) -> None:
    caption, image = None, BytesIO()
    if exhibit.draw is not None:
        with rc_context(STYLE):
            caption = exhibit.draw(figure := Figure((8.5, 4.4), layout="constrained"))
            figure.savefig(image, format="png", dpi=110)
    run.record(title=exhibit.title, table=exhibit.table, notes=exhibit.notes, caption=caption)
    if caption:
        write_bytes(run.folder / FIGURE, image.getvalue())
    write_csv(run.folder / TABLE, exhibit.rows)


def saved(root: Path) -> Iterator[tuple[dict[str, Any], list[tuple[str, bytes]]]]:
    """What the templates show of each finished exhibit under `root`, and its figures with their captions."""
    for folder, manifest in find_runs(root, "exhibit"):
        if (folder / TABLE).exists():
            view = {name: manifest[name] for name in ("title", "table", "notes")} | {"text_columns": 1}
            yield view, [(manifest["caption"], (folder / FIGURE).read_bytes())] if manifest["caption"] else []
