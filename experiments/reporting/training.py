"""The models that were trained below a folder: for each domain, a table and learning curves over seeds."""

import struct
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from experiments.reporting.choices import Layout
from experiments.reporting.jobs import RunRecord
from experiments.reporting.notes import SEEDS_ALONE
from experiments.reporting.output.figures import line_style, picture
from experiments.reporting.output.panels import Panels
from experiments.reporting.parts import Part
from experiments.reporting.plots.lines import MOST_LINES, Palette, left_out, palette_of, spaced
from experiments.reporting.provenance import commands, facts, flat
from experiments.reporting.rivals import phrase, with_details
from experiments.reporting.sections import Section
from experiments.reporting.statistics import intervals
from experiments.reporting.tables.cells import name_column, number_columns
from experiments.reporting.tables.layouts import down
from experiments.storage.identity import models_at, recipe_of
from search.support.files import digest

# By their tags below `validation/`: the label of the curve, and its scale.
_CURVES = {"mean_absolute_error": ("validation error", 1), "greedy_solve_rate": ("% greedy solves", 100)}
_KINDS: dict[str, intervals.Kind] = {
    "mean_absolute_error": intervals.amount,
    "greedy_solve_rate": intervals.rate,
}
_POINTS = 100  # of a curve


class _Training(NamedTuple):
    job: RunRecord
    model: dict[str, Any]
    curves: pd.DataFrame  # by step


def training_parts(
    jobs: Sequence[RunRecord], sections: Sequence[Section], palette: Palette, layout: Layout
) -> Iterator[Part]:
    """A recipe has the name, and so the colour, of the rival that uses its models."""
    by_domain: dict[str, dict[str, dict[int, _Training]]] = defaultdict(lambda: defaultdict(dict))
    for job in (job for job in jobs if job.stage == "train" and job.begun):
        for model in models_at([job.folder / "model"]).values():
            if not (curves := _validation(job.folder)).empty:
                of_recipe = by_domain[job.manifest["domain"]][digest(recipe_of(model))]
                of_recipe.setdefault(model["seed"], _Training(job, model, curves))
    rivals = {
        digest(recipe_of(model)): rival
        for section in sections
        for method, rival in zip(section.methods, section.summary["rival"].sort_index(), strict=True)
        for model in method.jobs[0].models
    }
    for domain, recipes in sorted(by_domain.items()):
        names = [rivals.get(key, "") for key in recipes]
        seeds = [list(own.values()) for own in recipes.values()]
        if "" in names or len(set(names)) < len(names):
            names = _by_differences([recipe_of(own[0].model) for own in seeds], layout)
        yield _part(domain, dict(zip(names, seeds, strict=True)), palette_of([*palette, *names]), layout)


def _by_differences(recipes: list[dict[str, Any]], layout: Layout) -> list[str]:
    """With as few keys as tell them apart, groups before their options."""
    settings = [dict(flat("", recipe)) for recipe in recipes]
    details = [""] * len(recipes)
    for key in sorted(set().union(*settings), key=lambda key: (key.count("."), key.endswith("_"), key)):
        longer = [
            phrase(text, {key: each.get(key)}, [key], layout)
            for text, each in zip(details, settings, strict=True)
        ]
        details = longer if len(set(longer)) > len(set(details)) else details
    return [with_details(layout.renamed("learned"), text) for text in details]


def _part(domain: str, recipes: Mapping[str, list[_Training]], palette: Palette, layout: Layout) -> Part:
    ends = pd.DataFrame(
        {
            "method": number,
            "draw": draw,
            "instance": 0,
            "steps": each.curves.index[-1],
            **each.curves.iloc[-1],
        }
        | {"training_seconds": each.job.manifest["seconds"]}
        for number, own in enumerate(recipes.values())
        for draw, each in enumerate(own)
    )
    summary = intervals.estimated(ends, _KINDS, len(recipes)).assign(
        rival=list(recipes), seeds_used=list(map(len, recipes.values()))
    )
    rows = summary.join(ends.groupby("method")[["steps", "training_seconds"]].mean()).to_dict("index")
    measures = ("seeds_used", "steps", "training_seconds", *_CURVES)
    columns = [name_column(rows, "rival", layout), *number_columns(rows, measures, layout)]
    note = "The figures are of the network at its last step, before calibration, on its validation states. "
    table = down(
        columns, dict.fromkeys(rows), notes=[(note + SEEDS_ALONE * (len(ends) > len(recipes))).strip()]
    )
    trainings = [each for own in recipes.values() for each in own]
    return Part(
        f"Training: {domain}",
        [table],
        facts=facts([each.job.manifest for each in trainings], [each.model["seed"] for each in trainings]),
        commands=commands(each.job.command for each in trainings),
        pictures=list(filter(None, [picture(partial(_learning_curves, recipes, palette))])),
    )


def _learning_curves(recipes: Mapping[str, list[_Training]], palette: Palette, figure: Figure) -> str:
    labels = [label for label, _ in _CURVES.values()]
    panels, names = (
        Panels(figure, [""] * len(labels), x="training steps", y=labels),
        spaced([*recipes], MOST_LINES),
    )
    for name in names:
        style = line_style(palette[name])
        for axes, (tag, (_, scale)) in zip(panels.axes, _CURVES.items(), strict=True):
            steps, values = aligned([each.curves[tag] * scale for each in recipes[name]])
            axes.plot(steps, values.mean(axis=0), gid=name, markevery=_POINTS // 5, **style)
            axes.fill_between(
                steps, values.min(axis=0), values.max(axis=0), color=style["color"], alpha=0.2, lw=0
            )
    panels.finish(y_range=(0, np.inf))
    bands = ": the mean over seeds, in a band from the least seed to the greatest"
    return f"Learning curves{bands * any(len(recipes[name]) > 1 for name in names)}." + left_out(
        len(names), len(recipes)
    )


def aligned(curves: Sequence["pd.Series[float]"]) -> tuple[Any, Any]:
    """Steps that all these curves span, and (curves, steps) values there. Runs log at different steps."""
    last = min(curve.index[-1] for curve in curves)
    steps = np.linspace(min(max(curve.index[0] for curve in curves), last), last, _POINTS)
    return steps, np.array([np.interp(steps, curve.index, curve) for curve in curves])


def _validation(folder: Path) -> pd.DataFrame:
    """From a run's TensorBoard events. TensorBoard's own reader takes a second to import, and checks each
    byte in Python. A record is its length, a checksum, the event and another checksum."""
    from google.protobuf.message import DecodeError
    from tensorboard.compat.proto.event_pb2 import Event

    values: dict[int, dict[str, float]] = defaultdict(dict)
    for path in sorted(folder.glob("events.out.tfevents.*")):
        content, start = path.read_bytes(), 12
        while start <= len(content):
            end = start + struct.unpack_from("<Q", content, start - 12)[0]
            try:
                event = Event.FromString(content[start : min(end, len(content))])
            except DecodeError:  # a record that a kill cut short
                break
            for value in event.summary.value:
                if value.tag.startswith("validation/") and value.HasField("simple_value"):
                    values[event.step][value.tag.removeprefix("validation/")] = value.simple_value
            start = end + 16
    return pd.DataFrame.from_dict(values, "index").reindex(columns=list(_CURVES)).dropna().sort_index()
