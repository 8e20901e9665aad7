"""A figure one column wide: panels with common scales, and one legend below them.

Its margins are fixed, since matplotlib's own layout takes as long as the drawing.
"""

from collections.abc import Sequence
from math import ceil, floor, log10
from textwrap import wrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator
from matplotlib.transforms import Bbox

from experiments.reporting.output.figures import WIDTH
from experiments.reporting.output.markup import one_line
from search.domain import Array

# In inches.
_LEFT, _RIGHT, _BETWEEN, _BELOW = 0.5, 0.1, 0.17, 0.32
_LINE, _LETTER, _HANDLE = 0.125, 0.056, 0.42  # of a legend or a title
_NARROW_LETTER, _DIGIT = 0.052, 0.062
_LABEL_PLACES = ((1, 0), (-1, 0), (1, -1), (1, 1), (-1, -1), (-1, 1))  # beside a point, the best first
_MARKER, _ASIDE = 0.05, (0.04, 0)  # the size of a marker, and the way from its middle to its label
_MOST_LINES = 2  # of one text


class Panels:
    """Draw into `axes`, give each line that the legend should have its text as `gid`, and call `finish`.

    `x` may be a label for each column of panels, and `y` one for each row. These then have their own scales.
    `log` names the axes that are logarithmic.
    """

    def __init__(
        self, figure: Figure, titles: Sequence[str], *, x: str | list[str], y: str | list[str], log: str = ""
    ) -> None:
        self._figure, self._x, self._y, self._log = figure, x, y, log
        self._columns = len(x) if isinstance(x, list) else 1 if isinstance(y, list) else min(len(titles), 2)
        self._width = (WIDTH - _LEFT - _RIGHT - _BETWEEN * (self._columns - 1)) / self._columns
        self._titles = [_wrapped(title, self._width + _BETWEEN) for title in titles]
        self.axes = [figure.add_axes((0, 0, 1, 1), label=str(place)) for place in range(len(titles))]
        self._labels: list[tuple[Axes, str, tuple[float, float], str]] = []

    def label(self, axes: Axes, text: str, point: tuple[float, float], colour: str) -> None:
        """Beside the point, unless there is no room, or it could be taken for that of another point."""
        self._labels.append((axes, text, point, colour))

    def finish(self, *, y_range: tuple[float, float] | None = None, is_square: bool = False) -> None:
        """A `y_range` bounds what is possible. If `is_square`, both axes have one scale."""
        columns = self._columns
        by_column = (
            [self.axes[n::columns] for n in range(columns)] if isinstance(self._x, list) else [self.axes]
        )
        by_row = [[axes] for axes in self.axes] if isinstance(self._y, list) else [self.axes]
        scales = [  # all are found first, since the lines of a grid count as data
            (alike, name, _ends(alike, "xy" if is_square else name))
            for name, groups in (("x", by_column), ("y", by_row))
            for alike in groups
        ]
        for alike, name, ends in scales:
            self._scale(alike, name, ends, y_range if name == "y" else None)
        self._place(self._legend(), is_square)
        self._place_labels()

    def _scale(self, alike: list[Axes], name: str, ends: Array, possible: tuple[float, float] | None) -> None:
        most = 5 if self._columns > 1 else 6
        if name == "x":  # as many as leave room for their text
            longest = max(len(_number(float(f"{end:.1g}"))) for end in (ends.min(), ends.max()))
            most = min(most, int(self._width / (_DIGIT * (longest + 2))) or 1)
        if name in self._log:
            limits, ticks = _logarithmic(ends.min(), ends.max(), most)
        else:
            limits, ticks = _linear(ends.min(), ends.max(), most, possible)
        texts = list(map(_number, ticks))
        for axes in alike:
            place, axis = self.axes.index(axes), getattr(axes, f"{name}axis")
            is_outer = place + self._columns >= len(self.axes) if name == "x" else place % self._columns == 0
            if name in self._log:
                axes.set(**{f"{name}scale": "log"})
                axis.minorticks_off()
            axes.set(**{f"{name}lim": limits})
            if is_outer:
                axis.set_ticks(ticks, texts)
            else:
                axis.set_visible(False)
            lines, across = (axes.vlines, "xaxis") if name == "x" else (axes.hlines, "yaxis")
            transform = getattr(axes, f"get_{across}_transform")()
            lines(ticks, 0, 1, transform=transform, color="0.9", linewidth=0.5, zorder=0)

    def _legend(self) -> float:
        """Returns its height."""
        lines = {line.get_gid(): line for axes in self.axes for line in axes.lines if line.get_gid()}
        labels = [_wrapped(str(label), WIDTH - 1.5 * _HANDLE) for label in lines]
        if not labels:
            return 0.0
        longest = max(len(line) for label in labels for line in label)
        rows = ceil(len(labels) / max(1, int(WIDTH / (longest * _LETTER + _HANDLE))))
        spacing = {"borderaxespad": 0.1, "labelspacing": 0.25, "columnspacing": 1, "handlelength": 2.6}
        legend = self._figure.legend(
            lines.values(), [""] * len(lines), loc="lower center", ncols=ceil(len(labels) / rows), **spacing
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text("\n".join(label))  # as an argument, one led by an underscore may be dropped
        return _LINE * (rows + sum(len(label) - 1 for label in labels)) + 0.08

    def _place(self, legend: float, is_square: bool) -> None:
        rows, width = ceil(len(self.axes) / self._columns), self._width
        height = width if is_square else 1.75 if len(self.axes) == 1 else 1.3 if rows == 1 else 1.0
        above = _LINE * max(map(len, self._titles)) + 0.1
        bottom = legend + _BELOW
        whole = bottom + rows * (height + above)
        self._figure.set_size_inches(WIDTH, whole)
        for place, (axes, title) in enumerate(zip(self.axes, self._titles, strict=True)):
            row, column = divmod(place, self._columns)
            left, low = _LEFT + column * (width + _BETWEEN), whole - (row + 1) * (height + above)
            axes.set_position((left / WIDTH, low / whole, width / WIDTH, height / whole))
            axes.set_title("\n".join(title))
        xs, ys = ([each] if isinstance(each, str) else each for each in (self._x, self._y))
        for place, text in enumerate(xs):
            middle = _LEFT + (WIDTH - _LEFT - _RIGHT) * (place + 0.5) / len(xs)
            self._figure.text(
                middle / WIDTH, (legend + 0.02) / whole, _cut(text, WIDTH - _LEFT), ha="center", va="bottom"
            )
        for place, text in enumerate(ys):
            middle = whole - above / 2 - (whole - bottom) * (place + 0.5) / len(ys)
            self._figure.text(0.01, middle / whole, _cut(text, whole), rotation=90, ha="left", va="center")

    def _place_labels(self) -> None:
        """Each covers no marker and no other label, and as few lines as it can."""
        inches = self._figure.dpi_scale_trans.inverted()
        points = np.array([(axes.transData + inches).transform(point) for axes, _, point, _ in self._labels])
        texts, taken = np.array([text for _, text, _, _ in self._labels]), list[Bbox]()
        for (axes, text, _, colour), at in zip(self._labels, points, strict=True):
            if (np.hypot(*(points[texts != text] - at).T) < _MARKER).any():
                continue
            paths = [(axes.transData + inches).transform_path(line.get_path()) for line in axes.lines]
            marks = [p.vertices for p, line in zip(paths, axes.lines, strict=True) if line.get_gid()]
            half = np.array([_NARROW_LETTER * len(text), 0.075]) / 2
            middles = (at + side * (half + _ASIDE) for side in _LABEL_PLACES)
            boxes = [
                box
                for box in (Bbox([middle - half, middle + half]) for middle in middles)
                if box.x0 > axes.bbox.x0 / self._figure.dpi and box.x1 < WIDTH
                if not box.count_overlaps(taken)
                and not box.padded(_MARKER / 2).count_contains(np.vstack(marks))
            ]
            if boxes:
                taken.append(min(boxes, key=lambda box: sum(p.intersects_bbox(box, False) for p in paths)))
                style: dict[str, Any] = {"fontsize": 6, "color": colour, "ha": "center", "va": "center"}
                x, y = taken[-1].get_points().mean(axis=0)
                self._figure.text(x, y, text, transform=self._figure.dpi_scale_trans, **style)


def _ends(alike: list[Axes], over: str) -> Array:
    """Of the data along those axes."""
    ends = np.array([getattr(axes.dataLim, f"interval{each}") for axes in alike for each in over])
    return ends[np.isfinite(ends)] if np.isfinite(ends).any() else np.ones(1)


def _logarithmic(low: float, high: float, most: int) -> tuple[tuple[float, float], list[float]]:
    """The limits, and at most `most` ticks."""
    if 1.05 < high / low < 4:  # round multiples of a power of ten would be too few
        return _linear(low, high, max(most - 1, 2), None)
    first, last = log10(low), log10(high)
    margin = max(0.05 * (last - first), (1 - (last - first)) / 2)
    limits, powers = (10 ** (first - margin), 10 ** (last + margin)), range(floor(first) - 1, ceil(last) + 1)
    for steps in ((1, 2, 5), (1, 3), (1,)):
        ticks = [
            tick
            for power in powers
            for step in steps
            if limits[0] <= (tick := step * 10.0**power) <= limits[1]
        ]
        if len(ticks) <= most:
            break
    return limits, ticks[:: ceil(len(ticks) / most)]


def _linear(
    low: float, high: float, most: int, possible: tuple[float, float] | None
) -> tuple[tuple[float, float], list[float]]:
    margin = 0.06 * ((high - low) or abs(high) or 1)
    least, greatest = possible or (-np.inf, np.inf)
    locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=high - low > 2)
    ticks = [float(tick) for tick in locator.tick_values(low - margin, high + margin)]
    return (low - margin, high + margin), [
        t for t in ticks if max(low - margin, least) <= t <= min(high + margin, greatest)
    ]


def _number(value: float) -> str:
    """matplotlib's own ticks would be formulas, which the style turns off."""
    return EngFormatter(sep="")(value) if value >= 1000 else f"{value:.9f}".rstrip("0").rstrip(".")


def _wrapped(text: str, inches: float) -> list[str]:
    return wrap(one_line(text), int(inches / _NARROW_LETTER), max_lines=_MOST_LINES, placeholder="…")


def _cut(text: str, inches: float) -> str:
    return wrap(one_line(text), int(inches / _LETTER / 1.15), max_lines=1, placeholder="…")[0]
