"""Tables and figures from the runs under a folder: in the terminal, and as CSV, Markdown, LaTeX and HTML."""

import re
import shlex
import shutil
import signal
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import replace
from multiprocessing import Pool
from pathlib import Path
from string import ascii_lowercase

import pandas as pd

from experiments import solutions
from experiments.config import Config
from experiments.files import write_text
from experiments.reporting import csv_files, exhibits, tables
from experiments.reporting.figures import Picture
from experiments.reporting.jobs import find_jobs
from experiments.reporting.markup import render
from experiments.reporting.pairs import against_baseline
from experiments.reporting.parts import Part
from experiments.reporting.plots import pictures
from experiments.reporting.sections import Section, collect
from experiments.terminal import say, show_table
from search.errors import InputError
from search.files import write_bytes

_SOLUTION_CHARACTERS = 400_000  # on one page
_MOST_SOLVERS = 24  # whose solutions one table offers
_TERMINAL_ROWS = 40


def run(config: Config) -> None:
    write(
        config.runs,
        config.out or config.runs,
        title="hstar report",
        baseline=config.baseline,
        cores=config.cores,
    )


def write(
    runs: Path,
    out: Path,
    *,
    title: str,
    notes: Sequence[str] = (),
    baseline: str | None = None,
    cores: int = 1,
) -> None:
    jobs = find_jobs(runs)
    sections = collect(jobs, runs)
    jobs += (job for section in sections for job in section.jobs if job.status == "missing")
    pairs = against_baseline(sections, baseline)
    room = _SOLUTION_CHARACTERS // max(1, sum(section.stage == "solve" for section in sections))
    contents = zip(sections, pairs, _all_pictures(sections, cores), strict=True)
    found = [*(_part(*each, room) for each in contents), *exhibits.saved(runs)]
    gaps = [job for job in jobs if job.status != "finished"]
    parts = {str(number): part for number, part in enumerate(found, 1)}
    if not parts and not gaps:
        raise InputError(f"runs={runs} holds no run of solve or evaluate")
    words = {"runs": runs, "out": out != runs and out, "baseline": baseline}
    rebuild = shlex.join(["hstar", "report", *(f"{key}={value}" for key, value in words.items() if value)])
    csv_files.write_summary(out, sections, pairs, rebuild)
    csv_files.write_runs(out, jobs, runs)
    _remove_earlier_parts(out)
    for name, part in parts.items():
        _write_part(out, name, part, rebuild)
    if gaps:
        parts["gaps"] = tables.gaps_part(gaps, runs)
        notes = [*notes, f"Runs that are missing or failed: {len(gaps):,}. The last table lists them."]
    for name in ("report.md", "report.tex", "report.html"):
        write_text(
            out / name, render(name, title=title, notes=notes, parts=parts, rebuild=rebuild, figure=_figure)
        )
    _show(parts.values())
    say(f"\nReport: {out / 'report.html'}")


def _all_pictures(sections: Sequence[Section], cores: int) -> list[list[Picture]]:
    """Drawing is most of a report's time, and matplotlib cannot share it among threads."""
    if (workers := min(cores, len(sections))) < 2:
        return list(map(_pictures, sections))
    with Pool(workers, _set_signals) as pool:
        drawn = pool.map(_pictures, sections, chunksize=1)
        pool.close()  # a worker that has yet to set its signals could not be terminated
        pool.join()
    return drawn


def _set_signals() -> None:
    """The pool ends its workers with SIGTERM, which a job under submitit ignores."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _pictures(section: Section) -> list[Picture]:
    return list(pictures(section))


def _part(section: Section, pairs: pd.DataFrame, drawn: list[Picture], room: int) -> Part:
    part = replace(tables.main_part(section), pictures=drawn)
    if section.stage != "solve":
        return part
    solvers = section.summary[section.summary["finished"] > 0].head(_MOST_SOLVERS)
    begun = (next(job for job in section.methods[number].jobs if job.begun) for number in solvers.index)
    firsts = dict(zip(solvers["name"], begun, strict=True))
    samples = solutions.shown({name: job.folder for name, job in firsts.items()}, room)
    if samples:
        domain = next(iter(firsts.values())).manifest["settings"]["domain"]
        part = replace(part, solutions={"domain": domain, "samples": samples})
    return part if pairs.empty else replace(part, pairs=tables.pairs_part(section, pairs))


def _figure(name: str, index: int) -> str:
    return f"figures/{name}{ascii_lowercase[index]}"


def _remove_earlier_parts(out: Path) -> None:
    """A paper would go on showing those that are not replaced. Other files there are the user's."""
    page = (out / "report.md").read_bytes() if (out / "report.md").exists() else b""
    for name in re.findall(rb"\]\((figures/\d+[a-z])\.png\)", page):
        for suffix in ("png", "pdf"):
            (out / f"{name.decode()}.{suffix}").unlink(missing_ok=True)
    for path in out.glob("tables/*.tex"):
        if re.fullmatch(r"\d+(-brief|-pairs)?", path.stem) and b"hstar report" in path.read_bytes():
            path.unlink()


def _write_part(out: Path, name: str, part: Part, rebuild: str) -> None:
    """The files that a paper takes: each table, and each figure."""
    for suffix, table in (("", part), ("-brief", part.brief), ("-pairs", part.pairs)):
        if table:
            text = render("table.tex", part=part, table=table, rebuild=rebuild)
            write_text(out / "tables" / f"{name}{suffix}.tex", text)
    for index, picture in enumerate(part.pictures):
        for suffix, content in picture.files.items():
            write_bytes(out / f"{_figure(name, index)}.{suffix}", content)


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
