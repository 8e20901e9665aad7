"""Tables and figures from the runs under a folder: in the terminal, and as CSV, Markdown and HTML."""

import re
import shutil
import textwrap
from base64 import b64encode
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from experiments.config import Config
from experiments.files import write_csv, write_text
from experiments.reporting import exhibits, tables
from experiments.reporting.plots import figures
from experiments.reporting.sections import Section, collect
from experiments.terminal import say, show_table
from search.errors import InputError
from search.files import write_bytes

_LEADING = ["stage", "domain", "instances", "heuristic", "label"]


def run(config: Config) -> None:
    write(config.runs, config.out or config.runs, title="hstar report")


def write(runs: Path, out: Path, *, title: str, notes: Sequence[str] = ()) -> None:
    sections = collect(runs)
    parts = [*((_view(section), figures(section)) for section in sections), *exhibits.saved(runs)]
    if not parts:
        raise InputError(f"runs={runs} holds no run of solve or evaluate")
    views: list[dict[str, Any]] = [
        view | {"figures": _linked(images, out, n)} for n, (view, images) in enumerate(parts, 1)
    ]
    if sections:
        summary = pd.concat(
            s.summary.assign(stage=s.stage, domain=s.domain, instances=s.instances) for s in sections
        )
        columns = [*_LEADING, *summary.columns.drop(_LEADING)]
        write_csv(out / "summary.csv", summary[columns].to_dict("records"))
    if published := [figure for section in sections for figure in section.published]:
        write_csv(out / "published.csv", pd.DataFrame(published).drop(columns="source").to_dict("records"))
    for name in ("report.md", "report.html"):
        write_text(
            out / name,
            _templates().get_template(f"{name}.jinja").render(title=title, notes=notes, sections=views),
        )
    said: set[str] = set()
    for view in views:
        say(f"\n{view['title']}")
        show_table(view["table"], text_columns=view["text_columns"])
        for note in view["notes"]:
            if note not in said:
                say(textwrap.fill(note, min(shutil.get_terminal_size((110, 0)).columns, 110)))
        said.update(view["notes"])
    say(f"\nReport: {out / 'report.html'}")


def _linked(pictures: Iterable[tuple[str, bytes]], out: Path, number: int) -> list[dict[str, str]]:
    """Writes the figures that the Markdown links to."""
    images = []
    for letter, (caption, image) in zip("abc", pictures, strict=False):
        file = f"figures/{number}{letter}.png"
        write_bytes(out / file, image)
        images.append({"caption": caption, "file": file, "base64": b64encode(image).decode()})
    return images


def _view(section: Section) -> dict[str, Any]:
    """What the templates show."""
    return {
        "title": tables.title(section),
        "table": tables.table(section),
        "text_columns": 2 if section.stage == "solve" else 1,
        "notes": [*tables.notes(section), tables.provenance(section)],
    }


def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("experiments.reporting", ""),
        autoescape=select_autoescape(["html.jinja"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["markdown"] = _escape_markdown
    return environment


def _escape_markdown(text: str) -> str:
    """An underscore inside a word marks nothing, and stays as it is."""
    return re.sub(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.splitlines()))
