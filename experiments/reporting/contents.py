"""From each comparison to its part of the report, in a process for each core."""

import gc
import signal
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from experiments.reporting import tables
from experiments.reporting.output.plots import pictures
from experiments.reporting.parts import Part
from experiments.reporting.sections import Comparison, Section, measured
from experiments.reporting.statistics.pairs import against_baseline
from experiments.storage import solutions
from search.errors import InputError

_SOLUTION_CHARACTERS = 400_000  # on one page
_MOST_SOLVERS = 24  # whose solutions one table offers


class Content(NamedTuple):
    section: Section
    pairs: pd.DataFrame
    part: Part


def contents(
    comparisons: Sequence[Comparison], root: Path, baseline: str | None, cores: int
) -> list[Content]:
    """Reading and drawing hold the GIL, so threads would gain nothing."""
    room = _SOLUTION_CHARACTERS // max(1, sum(each.stage == "solve" for each in comparisons))
    make = partial(_content, root=root, baseline=baseline, room=room)
    if (workers := min(cores, len(comparisons))) < 2:
        return list(map(make, comparisons))
    pool = ProcessPoolExecutor(workers, initializer=_start_worker)
    try:
        return list(pool.map(make, comparisons))
    except BrokenProcessPool as error:
        raise InputError(
            "a process of the report was killed, perhaps for lack of memory; try threads=1"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """The pool ends its workers with SIGTERM, which a job under submitit ignores."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.freeze()  # or each collection would walk, and so copy, all that the parent had loaded


def _content(comparison: Comparison, root: Path, baseline: str | None, room: int) -> Content:
    section = measured(comparison, root)
    part = replace(tables.main_part(section), pictures=list(pictures(section)))
    if section.stage != "solve":
        return Content(section, pd.DataFrame(), part)
    pairs = against_baseline(section, baseline)
    paired = None if pairs.empty else tables.pairs_part(section, pairs)
    return Content(section, pairs, replace(part, pairs=paired, solutions=_solutions(section, room)))


def _solutions(section: Section, room: int) -> dict[str, Any] | None:
    """Those of one run of each method."""
    solvers = section.summary[section.summary["finished"] > 0].head(_MOST_SOLVERS)
    jobs = [next(job for job in section.methods[number].jobs if job.begun) for number in solvers.index]
    folders = {name: job.folder for name, job in zip(solvers["name"], jobs, strict=True)}
    samples = solutions.shown(folders, room)
    return {"domain": jobs[0].manifest["settings"]["domain"], "samples": samples} if samples else None
