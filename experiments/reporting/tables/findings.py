"""Who is best, in words."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from experiments.reporting.output.columns import STYLES, Style, three_digits
from experiments.reporting.parts import Cell
from experiments.reporting.sections import Section
from experiments.reporting.statistics.standings import RANKED
from experiments.reporting.tables.cells import CLOSE, TIMES, interval

# By measure: the title of its best, and the words for a lead.
_TITLES = {
    "solved_rate": ("Most solved", "more"),
    "generated_geomean": ("Fewest nodes (geometric mean)", "fewer"),
    "seconds_geomean": ("Fastest (geometric mean)", "faster"),
    "mean_cost": ("Lowest cost", "less"),
    "mae": ("Least error", "less"),
}
_MOST_NAMED = 4


def findings(section: Section) -> Iterator[str]:
    """A sentence for each main measure in which the methods differ."""
    names = _names(section)
    for measure, (title, _) in _TITLES.items():
        if measure not in section.standings or (standing := section.standings[measure])["is_level"].all():
            continue
        if len(groups := verdicts(section, measure)) == 1:
            [(group, verdict)] = groups.items()
            setting = section.shown.loc[section.groups == group, "setting"].iloc[0]
            where = f" at {setting}" * (section.groups.nunique() > 1 and bool(setting))
            yield f"{title}{where}: {', '.join(filter(None, [verdict.text, verdict.below]))}."
            continue
        wins = Counter(names[standing.index[standing["is_best"] & ~standing["is_tied"]]])
        ties = len(groups) - wins.total()
        counts = [*wins.most_common(), *[("a tie", ties)] * bool(ties)]
        pieces = [f"{name} at {count}" for name, count in counts]
        yield f"{title}: {listed([f'{pieces[0]} of {len(groups)} settings', *pieces[1:]])}."


def verdicts(section: Section, measure: str) -> dict[int, Cell]:
    """For each group: its best, and below that its lead over the next."""
    names, standing = _names(section), section.standings[measure].sort_values("score", kind="stable")
    found = {}
    for group in standing["group"].unique():
        own = standing[standing["group"] == group]
        if len(tied := own.index[own["is_tied"]]):
            found[group] = Cell(
                "all are tied" if len(tied) == len(own) > 2 else f"{listed(list(names[tied]))} are tied"
            )
        else:
            lead, ends = _lead(own.iloc[1], measure)
            found[group] = Cell(names[own.index[0]], f"{lead} than {names[own.index[1]]} {ends}".rstrip())
    return found


def _lead(second: "pd.Series[float]", measure: str) -> tuple[str, str]:
    ranked, word = RANKED[measure], _TITLES[measure][1]
    if ranked.is_ratio and second["lag"] < CLOSE:
        saving = Style("", lambda ratio: f"{1 - 1 / ratio:.1%}")
        return f"{saving.text(second['lag'])} {word}", interval(second["low"], second["high"], saving)
    if ranked.is_ratio:
        ends = interval(second["low"], second["high"], Style("", three_digits))
        return f"{three_digits(second['lag'])}{TIMES} {word}", ends
    if ranked.sign < 0:  # a share of all instances, and not just of those that both tried
        return word, ""
    style = STYLES[measure]
    return f"{style.text(second['lag'])} {word}", interval(second["low"], second["high"], style)


def _names(section: Section) -> "pd.Series[str]":
    """With the setting, where a rival stands twice in one group."""
    shown = section.shown
    is_twice = shown.duplicated(["group", "rival"], keep=False) & (shown["setting"] != "")
    return shown["rival"].mask(is_twice, shown["rival"] + " with " + shown["setting"])


def listed(names: list[str]) -> str:
    if len(names) > _MOST_NAMED + 1:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
