"""What all figures share: their style, and their files."""

import logging
import warnings
from collections.abc import Callable
from io import BytesIO
from math import ceil, floor, log10
from typing import Any, NamedTuple

from matplotlib import colormaps, rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import EngFormatter, LogLocator

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a label is the user's text
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "hstar",  # or its ids are random
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
}
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"dpi": "figure", "pil_kwargs": {"compress_level": 3}},
    "pdf": {"dpi": 200, "metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}
_EAST_ASIAN = ("Noto Sans CJK JP", "Arial Unicode MS", "WenQuanYi Zen Hei", "Droid Sans Fallback")
logging.getLogger("fontTools").setLevel(logging.WARNING)  # or Hydra's logging shows each glyph that it embeds
_MARKERS = "osD^vPX"
_DASHES = ("-", "--", ":")


class Picture(NamedTuple):
    caption: str
    files: dict[str, bytes]  # by suffix

    @property
    def lacks_font(self) -> bool:
        """Then it is also an SVG file, whose text is drawn with the fonts of the reader's machine."""
        return "svg" in self.files


def picture(draw: Callable[[Figure], str | None]) -> Picture | None:
    """`draw` returns the caption, or None if there is nothing to show."""
    fonts = [*rcParams["font.family"], *(name for name in _EAST_ASIAN if name in get_font_names())]
    with rc_context(_STYLE | {"font.family": fonts}), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph .* missing from font")
        figure = Figure((8.5, 4.4), dpi=130, layout=(layout := ConstrainedLayoutEngine()))
        if not (caption := draw(figure)):
            return None
        layout.execute(figure)
        figure.set_layout_engine(None)  # or each file would lay it out again
        files = {suffix: _file(figure, suffix) for suffix in ("png", "pdf")}
        if any("missing from font" in str(warning.message) for warning in caught):
            files["svg"] = _file(figure, "svg")
    return Picture(caption, files)


def logarithmic(axes: Axes, name: str) -> None:
    """Ticks as plain numbers: matplotlib's own would be formulas, which the style turns off."""
    axes.set(**{f"{name}scale": "log"})
    axis = getattr(axes, f"{name}axis")
    low, high = map(log10, axis.get_view_interval())
    ticks = (1, 2, 5) if high - low < 1.3 else (1,)
    steps = [tick * 10.0**power for power in range(floor(low), ceil(high) + 1) for tick in ticks]
    ends = max(s for s in steps if log10(s) <= low), min(s for s in steps if log10(s) >= high)
    axes.set(**{f"{name}lim": ends})
    axis.set_major_locator(LogLocator(subs=ticks))
    axis.set_major_formatter(lambda value, _: EngFormatter(sep="")(value) if value >= 1 else _plain(value))
    axis.minorticks_off()


def line_style(index: int) -> dict[str, Any]:
    return {
        "color": colormaps["tab10"](index % 10),
        "marker": _MARKERS[index % len(_MARKERS)],
        "linestyle": _DASHES[index // 10 % len(_DASHES)],
    }


def _file(figure: Figure, suffix: str) -> bytes:
    figure.savefig(buffer := BytesIO(), format=suffix, **_SAVING[suffix])
    return buffer.getvalue()


def _plain(value: float) -> str:
    return f"{value:.12f}".rstrip("0")
