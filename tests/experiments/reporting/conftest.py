from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

from tests.experiments.fake_runs import fake_run

# Nodes on each of ten instances, by heuristic and batch size. A large batch makes all heuristics alike.
BASE = [100 + 37 * n for n in range(10)]
NODES = {
    ("learned", 1): [n // 4 for n in BASE],
    ("manhattan", 1): [10 * n for n in BASE],
    ("pdb", 1): BASE,
    ("learned", 100): [5000 + n + 9 * (-1) ** n for n in BASE],
    ("manhattan", 100): [6000 + n for n in BASE],
    ("pdb", 100): [5001 + n for n in BASE],
}


@pytest.fixture
def sweep(hstar):
    """Three heuristics at three weights and two batch sizes. A weight divides the nodes."""
    for (heuristic, size), nodes in NODES.items():
        for weight in (1, 1.5, 2):
            keys = {"search.weight": str(weight), "search.batch_size": str(size)}
            outcomes = [(20 + n, 20 + n, round(count / weight)) for n, count in enumerate(nodes)]
            facts = {"heuristic": heuristic, "swept": ["heuristic", *keys], "overrides": keys, "count": 10}
            facts["admissible"] = heuristic != "learned"
            settings = {"search": {"weight": weight, "batch_size": size}}
            fake_run(f"{heuristic} {weight} {size}", heuristic, outcomes, settings=settings, **facts)


@pytest.fixture
def figures(monkeypatch):
    """Those that a report draws. No file is rendered."""
    drawn = {}
    monkeypatch.setattr(Figure, "savefig", lambda self, *_, **__: drawn.setdefault(id(self), self))
    return drawn.values()


@pytest.fixture
def markdown_tables():
    """Those of runs/report.md by their titles. Each is rows of cells as they are written, headings first."""

    def markdown_tables():
        tables, tokens = (
            {},
            MarkdownIt("commonmark").enable("table").parse(Path("runs/report.md").read_text()),
        )
        for before, token in zip([None, *tokens], tokens, strict=False):
            if before and before.type == "heading_open":
                rows = tables[token.content] = []
            elif token.type == "tr_open":
                rows.append([])
            elif before and before.type in ("th_open", "td_open"):
                rows[-1].append(token.content.replace("\\", ""))
        return tables

    return markdown_tables
