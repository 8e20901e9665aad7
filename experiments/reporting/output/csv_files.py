"""The CSV files of a report: plain names and all digits."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from experiments.reporting.jobs import RunRecord
from experiments.reporting.provenance import FACTS, RUNS
from experiments.reporting.sections import Section
from experiments.storage.files import csv_text

_FOR_DISPLAY = [
    "short_label",
    "short_search",
    "name",
    "all_searches",
    "rival",
    "setting",
    "setting_key",
    "place",
    "opponent",
    "unbounded",
]
_LEADING = ["stage", "domain", "instances", "heuristic", "label"]
_TRAILING = [*FACTS, "command"]


def summaries(sections: Sequence[Section], pairs: Sequence[pd.DataFrame], rebuild: str) -> dict[str, bytes]:
    def joined(frames: Sequence[pd.DataFrame]) -> list[dict[Any, Any]]:
        parts = [
            frame.assign(stage=s.stage, domain=s.domain, instances=s.instances, command=rebuild)
            for s, frame in zip(sections, frames, strict=True)
            if not frame.empty
        ]
        if not parts:
            return []
        table = pd.concat(parts).drop(columns=_FOR_DISPLAY, errors="ignore")
        return table[[*_LEADING, *table.columns.drop(_LEADING + _TRAILING), *_TRAILING]].to_dict("records")

    published = pd.DataFrame([figure for section in sections for figure in section.published])
    return _files(
        {
            "summary.csv": joined([section.summary for section in sections]),
            "pairs.csv": joined(pairs),
            "published.csv": published.drop(columns="source", errors="ignore").to_dict("records"),
        }
    )


def list_of_runs(jobs: Sequence[RunRecord], root: Path) -> dict[str, bytes]:
    rows = [
        {
            "folder": str(job.folder.relative_to(root)),
            "stage": job.stage,
            "status": job.status,
            "message": job.message,
            "seed": job.seed,
            "shard": "{} of {}".format(*job.shard) if job.shard[1] > 1 else "",  # 1/3 would become a date
            "command": job.manifest.get("command"),
            "commit": job.manifest["code_version"] if job.begun else None,
            **{name: job.manifest[name] if job.begun else None for name in ("hardware", "threads")},
            "settings": json.dumps(job.manifest["settings"], ensure_ascii=False) if job.begun else None,
        }
        for job in jobs
    ]
    return _files({RUNS: rows})


def _files(tables: dict[str, list[dict[Any, Any]]]) -> dict[str, bytes]:
    return {name: csv_text(rows).encode() for name, rows in tables.items() if rows}
