"""The files that people read: the page, the Markdown and the LaTeX, and each table and figure alone."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from string import ascii_lowercase

from experiments.reporting.output.markup import render
from experiments.reporting.output.tabular import pieces, tabulars
from experiments.reporting.parts import Part

PAGE = "report.html"
_LANDSCAPE = 750.0  # the width of report.tex, in points


def documents(
    title: str,
    notes: Sequence[str],
    parts: Mapping[str, Part],
    rebuild: str,
    width: float,
    others: Collection[str],
) -> dict[str, bytes]:
    """By their paths. A part whose name is a number gets files of its own, with tables `width` points wide.

    The page links to the `others`, which lie beside it.
    """
    numbered = filter(str.isdecimal, parts)
    files = dict(pair for name in numbered for pair in _of_part(name, parts[name], rebuild, width))
    shared = {"title": title, "notes": notes, "parts": parts, "rebuild": rebuild, "figure": _figure}
    own: dict[str, dict[str, object]] = {
        "report.md": {},
        "report.tex": {"tabulars": partial(tabulars, width=_LANDSCAPE)},
        PAGE: {"pieces": partial(pieces, width=width), "links": [*others, "report.md", "report.tex"]},
    }
    return files | {name: render(name, **shared, **values).encode() for name, values in own.items()}


def _figure(name: str, index: int) -> str:
    return f"figures/{name}{ascii_lowercase[index]}"


def _of_part(name: str, part: Part, rebuild: str, width: float) -> Iterator[tuple[str, bytes]]:
    """The files that a paper takes: each table, and each figure."""
    for table in part.tables:
        text = render("table.tex", part=part, table=table, body=tabulars(table, width), rebuild=rebuild)
        yield f"tables/{name}{table.suffix}.tex", text.encode()
    for index, picture in enumerate(part.pictures):
        for suffix, content in picture.files.items():
            yield f"{_figure(name, index)}.{suffix}", content
