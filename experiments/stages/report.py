"""Tables and figures from the runs under a folder: in the terminal, and as CSV, Markdown, LaTeX and HTML."""

import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from experiments.config import Config
from experiments.reporting import exhibits
from experiments.reporting.choices import Choices
from experiments.reporting.contents import contents
from experiments.reporting.jobs import find_jobs
from experiments.reporting.output import csv_files
from experiments.reporting.output.console import show
from experiments.reporting.output.documents import PAGE, documents
from experiments.reporting.output.folder import publish
from experiments.reporting.plots.lines import palette_of
from experiments.reporting.processes import seldom_collecting
from experiments.reporting.sections import Comparison, comparisons, require_named
from experiments.reporting.tables import gaps_part
from experiments.reporting.tables.findings import listed
from experiments.reporting.training import training_parts
from experiments.terminal import say, warn
from search.errors import InputError

_MOST_IN_TITLE = 3  # names


def run(config: Config) -> Path:
    write(config.runs, out := config.out or config.runs, Choices.of(config), cores=config.cores)
    return out


@seldom_collecting()
def write(
    runs: Path,
    out: Path,
    choices: Choices,
    *,
    notes: Sequence[str] = (),
    cores: int = 1,
    is_whole: bool = True,
) -> None:
    """Unless it `is_whole`, the `choices` may name methods that have not run."""
    found, layout = find_jobs(runs), choices.table
    compared = comparisons(found, runs, layout)
    if is_whole and compared:
        require_named(choices, compared)
    palette = palette_of([*exhibits.rivals_drawn(runs), *_rivals(compared)])
    made = contents(compared, choices, palette, cores)
    sections = [each.section for each in made]
    others = [*exhibits.saved(runs), *training_parts(found, sections, palette, layout)]
    parts = {str(number): part for number, part in enumerate([*(each.part for each in made), *others], 1)}
    jobs = [job for job in found if not job.instances] + [job for each in sections for job in each.jobs]
    if gaps := [job for job in jobs if job.status != "finished"]:
        parts["gaps"] = gaps_part(gaps, runs)
        notes = [*notes, f"Runs that are missing or failed: {len(gaps):,}. The last table lists them."]
    if not parts:
        raise InputError(f"runs={runs} holds no run of solve, evaluate or train")
    rebuild = shlex.join(["hstar", "report", f"runs={runs}", *[f"out={out}"] * (out != runs), *choices.words])
    files = csv_files.summaries(sections, [each.pairs for each in made], rebuild)
    files |= csv_files.list_of_runs([*jobs, *(job for each in sections for job in each.repeats)], runs)
    title = choices.title or _title(compared) or runs.resolve().name
    publish(out, files | documents(title, notes, parts, rebuild, layout.width, files))
    show(parts.values())
    if any(picture.lacks_font for part in parts.values() for picture in part.pictures):
        warn("No font here has all the labels' characters. The page shows them; the PNG and PDF do not.")
    say(f"\nReport: {out / PAGE}")


def _rivals(compared: Sequence[Comparison]) -> list[str]:
    """Those in the most tables first, so that they get the strongest colours."""
    tables = (each.names.table.dropna(subset="place") for each in compared)
    return [
        name
        for name, _ in Counter(name for table in tables for name in table["rival"].unique()).most_common()
    ]


def _title(compared: Sequence[Comparison]) -> str:
    """Such as `learned and pdb on 4x4 tiles`."""
    domains = list(dict.fromkeys(each.domain.partition(" (")[0] for each in compared))
    sides = (_rivals(compared), "heuristics"), (domains, "domains")
    texts = (
        listed(names) if len(names) <= _MOST_IN_TITLE else f"{len(names)} {noun}" for names, noun in sides
    )
    return " on ".join(texts) if compared else ""
