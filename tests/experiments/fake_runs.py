"""Runs of `solve` with chosen outcomes, in the first format of their files."""

import json
from pathlib import Path

from experiments.storage.files import write_csv


def fake_run(folder, label, outcomes, *, count=3, domain="d", instances="set", states=None, **facts):
    """An outcome is (cost, lower bound, generated), with no cost where the search was capped."""
    rows = [
        {
            "id": i,
            "state": f"s{i}",
            "status": "solved" if cost else "node_limit",
            "cost": cost,
            "optimal": None,
        }
        | {"lower_bound": bound, "generated": nodes, "expanded": 1, "seconds": nodes / 100, "h": 1}
        for i, (cost, bound, nodes) in zip(states or range(len(outcomes)), outcomes, strict=True)
    ]
    manifest = {"format": 1, "domain": domain, "instances": instances, "heuristic": "zero", "label": label}
    manifest |= {"search": "astar", "search_label": "astar", "unit_costs": True, "admissible": True}
    manifest |= {"bytes": 0, "build_seconds": 0, "hardware": "a machine", "threads": 1, "code_version": "1"}
    manifest["settings"] = {
        "instances": {"count": count, "digest": str(states or 0)},
        "heuristic": {"name": label},
        **facts.pop("settings", {}),
    }
    Path("runs", folder).mkdir(parents=True)
    Path("runs", folder, "solve.run.json").write_text(json.dumps(manifest | facts))
    if rows:
        write_csv(Path("runs", folder, "results.csv"), rows)
