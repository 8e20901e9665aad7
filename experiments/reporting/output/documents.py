"""The files that people read: the page, the Markdown and the LaTeX, and each table and figure alone."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import ascii_lowercase

from experiments.reporting.output.markup import render
from experiments.reporting.parts import Part
from experiments.storage.files import write_text
from search.support.files import write_bytes

PAGE = "report.html"


def write_documents(
    out: Path, title: str, notes: Sequence[str], parts: Mapping[str, Part], rebuild: str
) -> None:
    """A part whose name is a number gets files of its own."""
    _remove_earlier_parts(out)
    for name in filter(str.isdecimal, parts):
        _write_part(out, name, parts[name], rebuild)
    for name in ("report.md", "report.tex", PAGE):
        text = render(name, title=title, notes=notes, parts=parts, rebuild=rebuild, figure=_figure)
        write_text(out / name, text)


def _figure(name: str, index: int) -> str:
    return f"figures/{name}{ascii_lowercase[index]}"


def _remove_earlier_parts(out: Path) -> None:
    """A paper would go on showing those that are not replaced. Other files there are the user's."""
    page = (out / "report.md").read_bytes() if (out / "report.md").exists() else b""
    for name in re.findall(rb"\]\((figures/\d+[a-z])\.(?:png|svg)\)", page):
        for suffix in ("png", "pdf", "svg"):
            (out / f"{name.decode()}.{suffix}").unlink(missing_ok=True)
    for path in out.glob("tables/*.tex"):
        if re.fullmatch(r"\d+(-brief|-pairs)?", path.stem) and b"hstar report" in path.read_bytes():
            path.unlink()


def _write_part(out: Path, name: str, part: Part, rebuild: str) -> None:
    """The files that a paper takes: each table, and each figure."""
    for suffix, table in (("", part), ("-brief", part.brief), ("-pairs", part.pairs)):
        if table:
            text = render("table.tex", part=part, table=table, rebuild=rebuild)
            write_text(out / "tables" / f"{name}{suffix}.tex", text)
    for index, picture in enumerate(part.pictures):
        for suffix, content in picture.files.items():
            write_bytes(out / f"{_figure(name, index)}.{suffix}", content)
