"""Which panel each method is drawn in, and with which line."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from experiments.reporting.output.figures import line_style
from experiments.reporting.sections import Section

T = TypeVar("T")
Palette = Mapping[str, int]  # each rival's number, throughout a report
MOST_PANELS, MOST_LINES = 6, 10


class Line(NamedTuple):
    panel: int
    method: int
    style: dict[str, Any]  # for `plot`. Its `gid` is its legend
    turn: float  # from 0 to 1, and another for each line of a panel

    def marked(self, points: int, markers: int) -> list[int]:
        """The points that get a marker. Lines take turns, so that those that coincide all show."""
        return sorted(
            {int((place + self.turn) * points / markers) for place in range(markers * (points > 0))}
        )


class Plan(NamedTuple):
    titles: list[str]
    lines: list[Line]
    remark: str  # for the caption

    def each(self, rows: pd.DataFrame) -> Iterator[tuple[Line, pd.DataFrame]]:
        """With its rows, which may be none."""
        places = rows.groupby("method").indices
        return ((line, rows.iloc[places.get(line.method, [])]) for line in self.lines)


def palette_of(rivals: Iterable[str]) -> Palette:
    return {name: number for number, name in enumerate(dict.fromkeys(rivals))}


def plan(section: Section, palette: Palette) -> Plan:
    """A panel for each setting if several have rivals, and otherwise one for all."""
    methods = section.shown[section.shown.index.isin(section.rows["method"].unique())]
    is_split = len(section.contests) > 1
    panels = spaced([own for _, own in methods.groupby("group")], MOST_PANELS) if is_split else [methods]
    lines = []
    for place, own in enumerate(panels):
        own = own.loc[spaced(list(own.index), MOST_LINES)]
        looks = enumerate(zip(own.index, styles(own, "setting", palette), strict=True))
        lines += [Line(place, method, style, (n + 0.5) / len(own)) for n, (method, style) in looks]
    titles = [own["setting"].iloc[0] * is_split if len(own) else "" for own in panels]
    return Plan(titles, lines, left_out(len(lines), len(methods)))


def styles(methods: pd.DataFrame, detail: str, palette: Palette) -> Iterator[dict[str, Any]]:
    """The lines of one panel. The column `detail` joins their legends if it differs among them."""
    seen, texts = Counter[str](), methods[detail]
    if (
        methods["rival"].is_unique and methods["short_search"].nunique() > 1
    ):  # then a search's name says enough
        texts = texts.str.partition(" ")[0].str.rstrip(",")
    for rival, text in zip(
        methods["rival"], texts if texts.nunique() > 1 else [""] * len(texts), strict=True
    ):
        yield line_style(palette[rival], seen[rival]) | {"gid": f"{rival}: {text}" if text else rival}
        seen[rival] += 1


def spaced(items: Sequence[T], most: int) -> list[T]:
    """At most `most`, from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[place] for place in places]


def time_unit(seconds: "pd.Series[float]") -> tuple[str, int]:
    """Its name, and how many make a second."""
    return ("milliseconds", 1000) if seconds.max() < 1 else ("seconds", 1)


def left_out(drawn: int, count: int) -> str:
    return f" It shows {drawn} of the {count} methods; table.rows chooses others." * (drawn < count)
