"""Tables and figures from the runs under a folder: in the terminal, and as CSV, Markdown, LaTeX and HTML."""

import shlex
import shutil
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

from experiments.config import Config
from experiments.reporting import exhibits, tables
from experiments.reporting.contents import contents
from experiments.reporting.jobs import find_jobs
from experiments.reporting.output import csv_files
from experiments.reporting.output.documents import PAGE, documents
from experiments.reporting.output.folder import publish
from experiments.reporting.parts import Part
from experiments.reporting.sections import comparisons
from experiments.reporting.statistics.pairs import require_baseline
from experiments.terminal import say, show_table, warn
from search.errors import InputError

_TERMINAL_ROWS = 40


def run(config: Config) -> Path:
    write(
        config.runs,
        config.out or config.runs,
        title="hstar report",
        baseline=config.baseline,
        cores=config.cores,
    )
    return config.out or config.runs


def write(
    runs: Path,
    out: Path,
    *,
    title: str,
    notes: Sequence[str] = (),
    baseline: str | None = None,
    cores: int = 1,
) -> None:
    found = find_jobs(runs)
    made = contents(comparisons(found), runs, baseline, cores)
    sections = [each.section for each in made]
    if baseline:
        require_baseline(sections, baseline)
    jobs = [job for job in found if not job.instances] + [job for each in sections for job in each.jobs]
    numbered = enumerate([*(each.part for each in made), *exhibits.saved(runs)], 1)
    parts = {str(number): part for number, part in numbered}
    if gaps := [job for job in jobs if job.status != "finished"]:
        parts["gaps"] = tables.gaps_part(gaps, runs)
        notes = [*notes, f"Runs that are missing or failed: {len(gaps):,}. The last table lists them."]
    if not parts:
        raise InputError(f"runs={runs} holds no run of solve or evaluate")
    words = {"runs": runs, "out": out != runs and out, "baseline": baseline}
    rebuild = shlex.join(["hstar", "report", *(f"{key}={value}" for key, value in words.items() if value)])
    files = csv_files.summaries(sections, [each.pairs for each in made], rebuild)
    files |= csv_files.list_of_runs([*jobs, *(job for each in sections for job in each.repeats)], runs)
    publish(out, files | documents(title, notes, parts, rebuild))
    _show(parts.values())
    if any(picture.lacks_font for part in parts.values() for picture in part.pictures):
        warn("No font here has all the labels' characters. The page shows them; the PNG and PDF do not.")
    say(f"\nReport: {out / PAGE}")


def _show(parts: Iterable[Part]) -> None:
    width, said = min(shutil.get_terminal_size((110, 0)).columns, 110), set[str]()
    for part in parts:
        say(f"\n{part.title}")
        show_table(part.table[:_TERMINAL_ROWS], text_columns=part.text_columns)
        if len(part.table) > _TERMINAL_ROWS:
            say(f"The files have {len(part.table) - _TERMINAL_ROWS:,} more rows.")
        measured = (
            [f"Measured on {part.facts['hardware']}, hstar {part.facts['commit']}."]
            if part.facts.get("commit")
            else []
        )
        for note in (note for note in (*part.notes, *measured) if note not in said):
            say(textwrap.fill(note, width))
            said.add(note)
