"""Rivals stand side by side at equal settings, and the keys of `table` lay them out."""

import shlex
from pathlib import Path

import pytest

from tests.experiments.fake_runs import fake_run

pytestmark = pytest.mark.usefixtures("no_figures")
TIMES = "\N{MULTIPLICATION SIGN}"


def plain(rows):
    return [[cell.partition(" [")[0] for cell in row] for row in rows]


def test_a_report_opens_with_who_wins_at_each_setting_and_by_how_much(sweep, hstar, markdown_tables):
    printed = hstar("report")
    assert "Fewest nodes (geometric mean): learned at 3 of 6 settings and a tie at 3." in printed
    tables = markdown_tables()
    assert list(tables)[:3] == ["learned, manhattan and pdb on d", "Search effort: d, set", "Side by side"]
    headings, first, second, *rest = tables["Side by side"]
    assert headings[:4] == ["Weight", "Batch size", "Fewest nodes", "Geomean nodes: learned"]
    assert first[:2] == ["1", "1"] and first[2].startswith(f"learned 4.02{TIMES} fewer than pdb [")
    assert first[3:6] == ["**60**", f"2,425 40.2{TIMES}", f"243 4.02{TIMES}"]
    assert second[2:6] == ["learned and pdb are tied", "**5,265**†", f"6,266 1.19{TIMES}", "5,266† +0.0%"]
    assert [row[:2] for row in rest] == [["1.5", "1"], ["1.5", "100"], ["2", "1"], ["2", "100"]]


@pytest.mark.parametrize(("words", "baseline"), [("", "manhattan"), ("baseline=pdb", "pdb")])
def test_pairs_are_at_equal_settings(sweep, hstar, table, words, baseline):
    hstar(f"report {words}")
    pairs = table("runs/pairs.csv")
    assert len(pairs) == 12 and {row["equal_settings"] for row in pairs} == {"True"}
    for row in pairs:
        setting = f"search.weight={row['search.weight']}, search.batch_size={row['search.batch_size']}"
        assert row["baseline"] == f"{baseline}, astar, {setting}"
        assert row["search.batch_size"] == "1" or 0.8 < float(row["generated_ratio"]) < 1.2


def test_a_baseline_of_one_setting_serves_the_others_and_says_so(sweep, hstar, table):
    hstar("report", "baseline=pdb search.weight=1 search.batch_size=1")
    pairs = table("runs/pairs.csv")
    assert len(pairs) == 17 and [row["equal_settings"] for row in pairs].count("True") == 2
    assert "Not all share their baseline's search settings" in Path("runs/report.md").read_text()


def test_a_method_without_a_rival_wins_nothing(hstar, markdown_tables):
    for label, search, nodes in [("a", "idastar", 900), ("b", "idastar", 90), ("c", "beam", 9)]:
        outcomes = [(4, 4, nodes + n) for n in range(3)]
        fake_run(label, label, outcomes, search_label=search, settings={"search": {"name": search}})
    assert "Fewest nodes (geometric mean) at idastar: b," in hstar("report")
    assert [row[5] for row in plain(markdown_tables()["In brief"])] == ["Nodes", "901", "**91**", "10"]


def test_the_unsolved_are_counted_by_cause_and_a_method_that_solved_none_shows(hstar, table, markdown_tables):
    fake_run("a", "A", [(4, 4, 10), (5, 5, 10), (None, 1, 99)])
    fake_run("b", "B", [(None, 1, 99)] * 3)
    results = Path("runs/b/results.csv")
    results.write_text(results.read_text().replace("node_limit", "time_limit", 2))
    hstar("report")
    causes = [
        [row[name] for name in ("time_limit", "node_limit", "gave_up")] for row in table("runs/summary.csv")
    ]
    assert causes == [["2", "1", "0"], ["0", "1", "0"]]
    headings, none, _ = plain(markdown_tables()["All measures"])
    assert headings[1:5] == ["Solved", "Time limit", "Node limit", "Cost"]
    assert none[:5] == ["B", "0/3†", "2", "1", "\N{EN DASH}"]


KEYS = (
    "table.columns=[generated,mean_cost]",
    "table.rows=['pdb search.batch_size=1','learned search.batch_size=1']",
    "table.names={learned:'Ours, $h$',pdb:PDB,generated:Effort}",
    "table.names.search.weight=w",
    "table.across=search.weight",
    "title=Table 2, again",
)


def test_keys_choose_order_rename_and_lay_across(sweep, hstar, markdown_tables, table):
    hstar("report", *KEYS)
    tables = markdown_tables()
    assert next(iter(tables)) == "Table 2, again"
    assert [row[1:6] for row in plain(tables["In brief"])] == [
        ["Heuristic", "Effort by w: 1", "Effort by w: 1.5", "Effort by w: 2", "Cost by w: 1"],
        ["PDB", "266", "178", "133", "24.50"],
        ["Ours, $h$", "**66**", "**44**", "**33**", "24.50"],
    ]
    rows = table("runs/summary.csv")
    assert len(rows) == 18
    before = Path("runs/tables/1-brief.tex").read_text()
    hstar(*shlex.split(rows[0]["command"])[1:])
    assert Path("runs/tables/1-brief.tex").read_text() == before


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("table.columns=[mean_cots]", "did you mean mean_cost?"),
        ("table.rows=[lerned]", "table.rows=lerned names nothing here; there are learned, astar"),
        ("table.names.lerned=x", "table.names=lerned names nothing"),
        ("table.across=search.width", "there are heuristic; search; search.weight; search.batch_size"),
        ("table.colums=[a]", "did you mean table.columns?"),
        ("table.width=8", "table.width is in points"),
    ],
)
def test_a_wrong_key_is_named_before_anything_is_written(sweep, attempt, key, message):
    assert message in attempt("report", key).err and not Path("runs/summary.csv").exists()


OF_STEPS = """
name: mine
title: Mine
baseline: misplaced
table: {columns: [solved, expanded], names: {manhattan: MD}}
steps:
  - {out: all, run: "solve -m heuristic=manhattan,misplaced search=astar instances=random:3"}
"""
OF_KEYS = (
    "# @package _global_\nbaseline: misplaced\ntable: {columns: [solved, expanded], names: {manhattan: MD}}"
)


@pytest.mark.parametrize(
    ("text", "command"),
    [
        (OF_STEPS, "reproduce"),
        (OF_KEYS, "solve,report -m heuristic=manhattan,misplaced search=astar instances=random:3"),
    ],
    ids=["steps", "keys"],
)
def test_the_keys_can_live_in_an_experiment_and_typed_ones_win(hstar, markdown_tables, text, command):
    Path("conf/experiment").mkdir(parents=True)
    Path("conf/experiment/mine.yaml").write_text(text)
    hstar(f"{command} -cd conf experiment=mine table.columns=[expanded] out=runs threads=1")
    tables = markdown_tables()
    assert tables["In brief"][0] == ["Heuristic", "Expanded"]
    assert tables["Paired with the baseline misplaced"][1][0] == "MD"
