import re
from pathlib import Path

import pytest

from experiments import CONF
from experiments.cli.command import Command
from experiments.config.loader import read_conf
from experiments.config.resolver import Resolver
from experiments.stages import report, reproduce
from experiments.stages.catalogue import TRAINING_GROUPS
from experiments.sweeps import expand
from heuristics.learned import SHIPPED
from heuristics.networks.model import FORMAT, MANIFEST
from search.domains.tiles import Tiles
from search.support.files import read_manifest
from train.recipe import Recipe
from train.run.history import changes, migrated
from train.settings import TrainSettings

EXPERIMENT = """
name: mine
title: A small one
steps:
  - {out: optima, run: solve heuristic=manhattan instances=random:50}
  - {out: train, run: train train.seconds=1000}
  - out: learned
    run: solve heuristic.model=$root/train/model label=learned search=astar instances=random:50
  - each: {heuristic: [manhattan, misplaced]}
    out: $heuristic
    run: evaluate heuristic=$heuristic instances=$root/optima/instances.csv
"""


def test_an_experiment_runs_from_training_to_report_within_the_users_budget(hstar, table):
    Path("own/experiment").mkdir(parents=True)
    Path("own/experiment/mine.yaml").write_text(EXPERIMENT)
    out = hstar("reproduce --config-dir own experiment=mine first=6 train.seconds=1 threads=1", "out=a b")
    rows = table("a b/summary.csv")
    assert [(row["stage"], row["heuristic"]) for row in rows[:2]] == [
        ("evaluate", "misplaced"),
        ("evaluate", "manhattan"),
    ]
    assert {row["heuristic"]: row["solved"] for row in rows[2:]} == {"manhattan": "6", "learned": "6"}
    page = Path("a b/report.html").read_text()
    assert page.count("<img") == page.count('src="data:image/png;base64,') >= 2
    assert list(Path("a b/train").rglob("events.out.tfevents.*"))
    assert "Report: a b/report.html\nTraining curves: " in out
    assert "tensorboard --logdir 'a b'" in out


@pytest.fixture
def planned(monkeypatch):
    """The configs of the steps, which are not run."""
    configs = []
    monkeypatch.setattr(
        "experiments.cli.command.run_stage",
        lambda config: (reproduce.run if config.stage == "reproduce" else configs.append)(config),
    )
    monkeypatch.setattr(report, "write", lambda *_, **__: None)
    return configs


@pytest.mark.parametrize("name", [file.stem for file in CONF.glob("experiment/*.yaml")])
def test_every_step_of_a_shipped_experiment_composes(hstar, planned, name):
    hstar(f"reproduce experiment={name}")
    outs = [config.out for config in planned]
    assert len(set(outs)) == len(outs) > 3
    for number, config in enumerate(planned):
        assert Resolver.of(config)["search"].name
        for path in (config.heuristic.get("model", ""), config.instances or ""):
            assert "/" not in path or Path(path).parent in outs[:number]


def test_the_searches_of_a_test_set_have_the_same_batch(hstar, planned):
    hstar("reproduce experiment=deepcubea")
    sizes = {}
    for config in planned:
        if config.stage == "solve" and config.domain["name"].startswith(("puzzle", "cube3")):
            keys = Resolver.of(config)["search"].options
            size = keys.get("width") or keys["batch_size"]
            assert sizes.setdefault(config.domain["name"], (size, keys["taper"])) == (size, keys["taper"])
    assert len(sizes) == 5


@pytest.mark.parametrize("folder", sorted(SHIPPED.iterdir()), ids=lambda folder: folder.name)
def test_a_shipped_model_was_trained_by_its_recipe_at_a_commit(folder):
    [config] = Command(["train"], [f"experiment=models/{folder.name}"], {}).configs()
    resolver, facts = Resolver.of(config), read_manifest(folder / MANIFEST, FORMAT)
    recipe = Recipe(**{group: resolver[group] for group in TRAINING_GROUPS})
    settings = recipe.settings(Tiles(2, 2), TrainSettings(**config.train), config.seed)  # it needs no data
    changed = changes(facts["settings"], settings).keys() & migrated(facts["settings"]).keys()
    assert [key for key in changed if not key.startswith("domain")] == []
    assert (resolver.domain.identity, config.threads) == (facts["domain"], facts["threads"])
    assert re.fullmatch(r"[\d.]+\+[0-9a-f]{7}(\.[0-9a-f]{8})?", facts["code_version"])


def test_overrides_reach_the_steps_that_read_them_and_get_their_own_folder(hstar, planned):
    hstar("reproduce experiment=ablation only=whitened-2 train.seconds=7 first=3 seed=9")
    train, _, solve = planned
    assert (train.train["seconds"], train.first, train.seed, solve.first) == (7, None, 2, 3)
    assert train.out.parts[1].startswith("ablation-")


def test_bench_reports_rate_and_memory(hstar, table):
    assert len(expand(read_conf("bench/tiles"), Path(), "astar/puzzle8")) == 2
    assert "Machine: " in hstar("bench only=idastar/puzzle8 threads=1 out=bench")
    hstar("solve heuristic=manhattan instances=random:100 threads=1 out=o")
    [row] = table("bench/bench.csv")
    assert int(row["work"]) == sum(int(result["generated"]) for result in table("o/results.csv"))
    assert float(row["rate"]) == pytest.approx(int(row["work"]) / float(row["seconds"]))
    assert float(row["peak_mb"]) > 10
