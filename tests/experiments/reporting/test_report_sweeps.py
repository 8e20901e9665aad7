"""Which runs share a row, and how the ones that are not there show."""

import shutil
from pathlib import Path
from statistics import fmean

import pytest

from experiments.reporting.output.figures import Picture
from tests.experiments.configs import resolve
from tests.experiments.fake_runs import fake_run

pytestmark = pytest.mark.usefixtures("no_figures")
SOLVE = "solve -m heuristic=manhattan search=astar instances=random:5 threads=1"


@pytest.fixture
def summary(hstar, table):
    def summary(*columns):
        hstar("report")
        return [[row[name] for name in columns] for row in table("runs/summary.csv")]

    return summary


def test_a_sweep_has_a_row_for_each_value_and_a_repeated_run_counts_once(hstar, summary, table):
    hstar(f"{SOLVE} search.weight=10,2,1 seed=0,1 out=runs/w")
    hstar(f"{SOLVE.replace(' -m', '')} search.weight=1.0 seed=1 out=runs/lone")
    assert summary("search.weight", "runs", "seeds_used") == [
        ["1", "2", "2"],
        ["2", "2", "2"],
        ["10", "2", "2"],
    ]
    rows = [row for seed in (0, 1) for row in table(f"runs/w/search.weight=2+seed={seed}/results.csv")]
    [_, own, _] = table("runs/summary.csv")
    assert float(own["generated"]) == pytest.approx(fmean(int(row["generated"]) for row in rows))
    assert "| manhattan | 10 | 2 | 10/10 " in Path("runs/report.md").read_text()
    for name in ("report.md", "report.html", "report.tex", "tables/1.tex", "tables/1-pairs.tex"):
        text = Path("runs", name).read_text()
        for fact in (
            own["commit"],
            "domain.rows=3",
            "0, 1",
            "threads=1",
            "search.weight=10,2,1",
            "report runs=runs",
        ):
            assert fact in text


def test_shards_merge_and_a_missing_one_is_a_gap(hstar, summary):
    measures = ("runs", "attempted", "finished", "mean_cost", "generated")
    hstar(f"{SOLVE} out=runs/whole")
    whole = summary(*measures)
    shutil.rmtree("runs")
    hstar(f"{SOLVE} shard=1/3,2/3,3/3 out=runs/s")
    assert summary(*measures) == whole
    assert "issing" not in Path("runs/report.md").read_text()
    shutil.rmtree(sorted(Path("runs/s").glob("shard*"))[1])
    assert summary("attempted", "finished", "incomplete_runs") == [["5", "3", "1"]]
    page = Path("runs/report.md").read_text()
    assert "| 3/5 (2 missing) |" in page and "shard 2/3" in page


@pytest.mark.parametrize("out", ["out=runs/w", ""])
def test_failed_jobs_keep_their_rows(attempt, summary, table, out):
    assert attempt(f"{SOLVE} search.weight=1,-1 seed=0,1 {out}").status == 1
    assert summary("solved", "attempted", "incomplete_runs") == [["0", "10", "2"], ["10", "10", "0"]]
    page = Path("runs/report.md").read_text()
    assert "| 0/10 (10 missing) | \N{EN DASH} |" in page and "Runs that are missing or failed: 2" in page
    failed = [row for row in table("runs/runs.csv") if row["status"] == "failed"]
    assert len(failed) == 2 and all("weight" in row["message"] for row in failed)


def test_a_failed_seed_counts_against_its_own_row(attempt, summary):
    assert attempt(f"{SOLVE} search.weight=1,2 seed=0,-1 out=runs/w").status == 1
    assert summary("search.weight", "solved", "attempted") == [["1", "5", "10"], ["2", "5", "10"]]


def test_a_failed_evaluation_is_a_gap(attempt, hstar, summary):
    hstar(f"{SOLVE} out=optima")
    [optima] = Path("optima").rglob("instances.csv")
    assert attempt(f"evaluate -m heuristic=manhattan,gap instances={optima} out=runs/e").status == 1
    assert summary("heuristic", "states", "incomplete_runs") == [["gap", "", "1"], ["manhattan", "5", "0"]]


def test_a_sweep_in_which_every_job_failed_still_reports(attempt, hstar):
    assert attempt(f"{SOLVE} search.weight=-1,-2 out=runs/w").status == 1
    assert hstar("report").count("failed  ") == 2


def with_model(name, seed, recipe, *, conservative=False, label=None, code="1.a"):
    """The facts of a run whose model has that seed and recipe."""
    model = {"seed": seed, "settings": recipe, "earlier": [], "code_version": code, "weights": name}
    heuristic = {"name": "learned", "model": name, "conservative": conservative}
    return {"settings": {"label": label, "heuristic": heuristic}, "models": {name: model}, "count": 1}


def test_models_are_pooled_over_seeds_but_not_over_their_recipes(summary):
    for width, steps, seed in [(128, 9, 0), (128, 9, 1), (64, 9, 0), (64, 9, 1), (64, 99, 2)]:
        recipe = {"model.width": width, "train.steps": steps, "model.hidden": width // 8, "seed": seed}
        name = f"{width}-{steps}-{seed}"
        fake_run(name, "learned", [(4, 4, width + seed)], **with_model(name, seed, recipe))
    assert summary("model.hidden", "train.steps", "seeds_used", "generated") == [
        ["8", "9", "2", "64.5"],
        ["8", "99", "1", "66"],
        ["16", "9", "2", "128.5"],
    ]
    assert "| learned | 16 | 9 | 2 |" in Path("runs/report.md").read_text()


def test_a_model_that_was_trained_twice_or_by_other_code_is_told_apart_or_flagged(summary):
    for name, seed, code in [("a", 0, "1.a"), ("b", 1, "1.b"), ("c", 0, "1.a")]:
        fake_run(name, "learned", [(4, 4, ord(name))], **with_model(name, seed, {"loss": "mse"}, code=code))
    assert summary("seeds", "generated", "model_commit") == [["0", "99", "1.a"], ["0, 1", "97.5", "1.a, 1.b"]]
    page = Path("runs/report.md").read_text()
    assert "pools runs or models that different code" in page and "were trained twice" in page


def test_one_run_under_two_versions_of_hstar_has_two_rows(summary):
    for version, nodes in (("1+abc.11", 10), ("1+abc-dirty.22", 20), ("1+def.11", 10)):
        fake_run(version, "x", [(4, 4, nodes)], count=1, code_version=version)
    assert summary("generated", "runs") == [["20", "1"], ["10", "1"]]
    assert "differ in hstar's code" in Path("runs/report.md").read_text()


def test_two_graphs_of_one_name_do_not_share_a_table(hstar, summary, graph):
    hstar(f"solve {graph} state=S out=runs/before")
    Path("graph.csv").write_text(Path("graph.csv").read_text().replace("A,G,4", "A,G,40"))
    hstar(f"solve {graph} state=S out=runs/after")
    assert sorted(summary("mean_cost", "runs", "optimal_rate")) == [["42", "1", "1"], ["6", "1", "1"]]


def test_random_levels_of_two_files_do_not_share_a_table(hstar, summary):
    Path("near.xsb").write_text("#####\n#@$.#\n#####\n")
    Path("far.xsb").write_text("######\n#@$ .#\n######\n")
    hstar("solve -m domain=sokoban domain.levels=near.xsb,far.xsb instances=random:2 seed=0,1 out=runs/w")
    assert sorted(summary("mean_cost", "runs")) == [["1", "2"], ["2", "2"]]


def test_a_label_joins_no_methods(summary):
    for seed, conservative in [(0, False), (1, False), (0, True), (1, True)]:
        facts = with_model(str(seed), seed, {"loss": "mse"}, conservative=conservative, label="a")
        fake_run(f"{seed}{conservative}", "a", [(4, 4, 10 + 100 * conservative + seed)], **facts)
    assert summary("seeds_used", "generated") == [["2", "110.5"], ["2", "10.5"]]


def test_a_label_stands_for_the_recipe_that_it_names(summary, markdown_tables):
    def run(label, loss, width):
        name, recipe = f"{loss}{width}", {"loss": loss, "model.width": width}
        fake_run(name, label, [(4, 4, width)], **with_model(name, 0, recipe, label=label))

    run("plain", "mse", 128)
    run("robust", "huber", 64)
    assert summary("label", "loss") == [["plain", "mse"], ["robust", "huber"]]
    assert markdown_tables()["In brief"][0][:2] == ["Heuristic", "Solved"]
    run("robust", "huber", 32)
    summary()
    assert markdown_tables()["Paired with the baseline plain"][0][:2] == ["Heuristic", "Model width"]
    assert "robust (model width 32)" in Path("runs/report.md").read_text()


def test_stopped_runs_do_not_flatter_a_method(summary):
    outcomes = [(4, 4, 1), (6, 6, 1), (25, 25, 1), (30, 30, 1)]
    for seed in range(3):
        fake_run(f"a{seed}", "a", outcomes, count=4, seed=seed)
        fake_run(f"b{seed}", "b", outcomes[: 2 if seed else 4], count=4, seed=seed)
    assert summary("mean_cost", "common") == [["5", "2"], ["5", "2"]]


def test_a_listed_optimum_that_a_solution_refutes_is_named_and_not_used(hstar, summary, table):
    Path("set.csv").write_text("id,state,optimal\nright,1 2 3 4 5 6 7 0 8,1\nwrong,8 6 7 2 5 4 3 0 1,99\n")
    hstar("solve heuristic=manhattan search=astar search.weight=2 instances=set.csv out=runs/a")
    assert summary("cost_ratio", "known_optima") == [["1", "1"]]
    assert "refutes it: id wrong" in Path("runs/report.md").read_text()
    assert [row["optimal"] for row in table("runs/a/instances.csv")] == ["1", ""]


def test_a_report_removes_the_parts_of_the_last_one_and_no_other_file(hstar, monkeypatch):
    drawn = [lambda: Picture("a caption", {"png": b"", "pdf": b""})]
    monkeypatch.setattr("experiments.reporting.contents.drawings", lambda section, _: drawn)
    for domain in "ab":
        fake_run(domain, "x", [(4, 4, 1)], count=1, domain=domain)
    hstar("report out=paper threads=2")
    assert Path("paper/figures/2a.pdf").exists() and Path("paper/tables/2.tex").exists()
    for own in ("figures/7b.pdf", "tables/7.tex"):
        Path("paper", own).write_text("mine")
    shutil.rmtree("runs/b")
    hstar("report out=paper")
    left = sorted(path.name for path in Path("paper").glob("*/*"))
    assert left == ["1-brief.tex", "1.tex", "1a.pdf", "1a.png", "7.tex", "7b.pdf"]


def test_a_shipped_model_inside_max_counts_by_its_weights():
    both = resolve("heuristic=learned"), resolve("heuristic=max heuristic.parts=[manhattan,learned]")
    alone, inside = (resolver["heuristic"].pinned(resolver.domain).settings for resolver in both)
    assert alone["model"] and inside["parts"][1] == alone


@pytest.mark.parametrize(("instances", "warned"), [("korf100", False), ("korf100, first 1", True)])
def test_published_figures_of_a_larger_set_are_marked(hstar, instances, warned):
    fake_run("a", "x", [(4, 4, 1)], count=1, domain="4x4 tiles (blank_first)", instances=instances)
    assert ("Published rows of the whole set" in " ".join(hstar("report").split())) == warned
