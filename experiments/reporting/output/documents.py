"""The files that people read: the page, the Markdown and the LaTeX, and each table and figure alone."""

from collections.abc import Iterator, Mapping, Sequence
from string import ascii_lowercase

from experiments.reporting.output.markup import render
from experiments.reporting.parts import Part

PAGE = "report.html"


def documents(title: str, notes: Sequence[str], parts: Mapping[str, Part], rebuild: str) -> dict[str, bytes]:
    """By their paths. A part whose name is a number gets files of its own."""
    files = dict(
        pair for name in filter(str.isdecimal, parts) for pair in _of_part(name, parts[name], rebuild)
    )
    for name in ("report.md", "report.tex", PAGE):
        files[name] = render(
            name, title=title, notes=notes, parts=parts, rebuild=rebuild, figure=_figure
        ).encode()
    return files


def _figure(name: str, index: int) -> str:
    return f"figures/{name}{ascii_lowercase[index]}"


def _of_part(name: str, part: Part, rebuild: str) -> Iterator[tuple[str, bytes]]:
    """The files that a paper takes: each table, and each figure."""
    for suffix, table in (("", part), ("-brief", part.brief), ("-pairs", part.pairs)):
        if table:
            yield (
                f"tables/{name}{suffix}.tex",
                render("table.tex", part=part, table=table, rebuild=rebuild).encode(),
            )
    for index, picture in enumerate(part.pictures):
        for suffix, content in picture.files.items():
            yield f"{_figure(name, index)}.{suffix}", content
