"""The figures of a section. Each plot draws one and returns its caption, or None if it has no data."""

from collections.abc import Callable
from functools import partial

from experiments.reporting.output.figures import Picture, picture
from experiments.reporting.plots import curves, points
from experiments.reporting.plots.lines import Palette
from experiments.reporting.sections import Section

_PLOTS: dict[str, list[Callable[..., str | None]]] = {
    "evaluate": [curves.h_by_distance],
    "solve": [
        curves.nodes_by_depth,
        points.quality_by_effort,
        partial(curves.coverage_by, "seconds"),
        curves.cost_by_time,
        partial(curves.coverage_by, "expanded"),
        points.two_by_instance,
    ],
}


def drawings(section: Section, palette: Palette) -> list[Callable[[], Picture | None]]:
    plots = [] if section.rows.empty else _PLOTS[section.stage]
    return [partial(picture, partial(plot, section, palette)) for plot in plots]
