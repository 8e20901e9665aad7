"""What all figures share: their style, and their files."""

import logging
import warnings
from collections.abc import Callable
from io import BytesIO
from typing import Any, NamedTuple

from matplotlib import rc_context, rcParams
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

WIDTH = 3.3  # in inches: one column of a paper, so that nothing is scaled down
_TICKS = {"labelsize": 7, "major.size": 2, "major.width": 0.6, "major.pad": 2}
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a label is the user's text
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "hstar",  # or its ids are random
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.titlesize": 7,
    "axes.titlepad": 3,
    "axes.titley": 1.0,  # or each drawing searches for its place
    "font.size": 8,
    **{f"{axis}tick.{key}": value for axis in "xy" for key, value in _TICKS.items()},
    "grid.color": "0.9",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.2,
    "legend.fontsize": 7,
    "legend.frameon": False,
}
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"dpi": "figure", "pil_kwargs": {"compress_level": 3}},
    "pdf": {"dpi": 200, "metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}
_EAST_ASIAN = ("Noto Sans CJK JP", "Arial Unicode MS", "WenQuanYi Zen Hei", "Droid Sans Fallback")
logging.getLogger("fontTools").setLevel(logging.WARNING)  # or Hydra's logging shows each glyph that it embeds
# Okabe and Ito's colours, which colour-blind readers tell apart, and three more.
_COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#222222",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#882255",
    "#888888",
    "#6644bb",
)
_MARKERS = "os^DvPX"
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)), (0, (2, 2)), (0, (4, 1, 1, 1, 1, 1)))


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
        figure = Figure((WIDTH, WIDTH), dpi=240)
        if not (caption := draw(figure)):
            return None
        files = {suffix: _file(figure, suffix) for suffix in ("png", "pdf")}
        if any("missing from font" in str(warning.message) for warning in caught):
            files["svg"] = _file(figure, "svg")
    return Picture(caption, files)


def line_style(rival: int, variant: int = 0) -> dict[str, Any]:
    """A colour for each rival. Dashes and a marker tell it apart in grey, and from its other variants."""
    turn = rival + variant
    return {
        "color": _COLOURS[rival % len(_COLOURS)],
        "marker": _MARKERS[turn % len(_MARKERS)],
        "linestyle": _DASHES[turn % len(_DASHES)],
    }


def _file(figure: Figure, suffix: str) -> bytes:
    figure.savefig(buffer := BytesIO(), format=suffix, **_SAVING[suffix])
    return buffer.getvalue()
