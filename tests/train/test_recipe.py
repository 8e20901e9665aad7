"""A user's components have what the built-in ones have, and changed code never passes for the old."""

import shutil
import sys
from functools import partial

import numpy as np
import pytest
import torch

from heuristics.learned import learned
from heuristics.networks.model import load_model
from search.domains.tiles import Tiles
from search.errors import InputError
from search.expansion import scramble
from search.user_code.loading import load_function
from tests.oracle import tile_distances
from tests.train.events import logged
from tests.train.parts import TINY, oracle
from train import loop, losses, samplers, targets
from train.batch import Batch
from train.recipe import Recipe
from train.settings import TrainSettings

PUZZLE = Tiles(2, 3)
STATES, DISTANCES = (np.array(column) for column in zip(*tile_distances(2, 3).items(), strict=True))


def run(out, steps=16, anew=False, threads=1, lines=None, started=lambda: None, **parts):
    options = {"anew": anew, "threads": threads, "started": started, "truth": oracle(PUZZLE)}
    recipe = Recipe(**{"model": partial(TINY, calibrate=False)} | parts)
    settings, progress = TrainSettings(steps=steps, checkpoint_seconds=1e-9 if steps < 99 else 99), lines
    return loop.train(
        PUZZLE,
        out,
        settings=settings,
        recipe=recipe,
        progress=([] if progress is None else progress).append,
        **options,
    )


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def errors(folder):
    return learned(PUZZLE, folder)(STATES) - DISTANCES


def squared(p, b):
    return ((p - b.labels) ** 2).mean()


def test_a_users_squared_error_gives_the_built_in_ones_weights(tmp_path):
    ours, theirs = (load_model(run(tmp_path / f.__name__, loss=f)).facts for f in (losses.mse, squared))
    assert ours["sha256"] == theirs["sha256"]
    assert theirs["settings"]["loss"] == "squared" and "loss._code_" in theirs["settings"]


class Deepening:
    def __init__(self, domain, count, rng, log):
        self.domain, self.count, self.rng, self.log, self.depth = domain, count, rng, log, 1

    def draw(self, heuristic):
        self.depth += 1
        self.log("depth", self.depth)
        depths = self.rng.integers(self.depth, size=self.count)
        return Batch(scramble(self.domain, depths, self.rng), weights=1 / (1 + depths))

    def state(self):
        return {"depth": self.depth}

    def restore(self, state):
        self.depth = state["depth"]


def weighted(predicted, batch, log, step):
    log("step", step)
    return (batch.weights * (predicted - batch.labels).abs()).mean()


def shrunk(domain, heuristic, batch, rng, factor=0.9):
    return factor * targets.backups(domain, heuristic, batch)[:, 0] + rng.random(len(batch))


def test_a_users_recipe_resumes_exactly_in_threads_and_logs_its_own_curves(tmp_path, monkeypatch):
    parts = {"sampler": Deepening, "loss": weighted, "target": shrunk, "threads": 2, "steps": 70}
    parts["optimizer"] = partial(torch.optim.NAdam, lr=0.01)
    whole, run_round = run(tmp_path / "whole", **parts), loop.run_round
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(loop, "run_round", lambda t, steps: sys.exit() if t.step == 32 else run_round(t, steps))
        run(tmp_path / "broken", **parts)
    assert load_model(run(tmp_path / "broken", **parts)).facts["sha256"] == load_model(whole).facts["sha256"]
    for folder in (whole.parent, tmp_path / "broken"):
        curves = {
            tag: [(step, v.simple_value) for step, v in points] for tag, points in logged(folder).items()
        }
        assert curves["loss/step"] == [(32, 15.5), (64, 47.5), (70, 66.5)]
        assert curves["sampler/depth"] == [(32, 3.5), (64, 7.5), (70, 10)]
        assert [step for step, _ in curves["validation/search_nodes"]] == [32]


@pytest.mark.parametrize(
    "parts",
    [
        {"loss": losses.ranking},
        {"loss": losses.huber, "target": partial(targets.limited_horizon, expansions=8)},
        {"model": partial(TINY, residual=False), "sampler": partial(samplers.Walks, curriculum=True)},
    ],
    ids=["ranking", "limited_horizon", "no_residual"],
)
def test_other_recipes_learn(parts, tmp_path):
    assert abs(errors(run(tmp_path, 600, **{"model": TINY} | parts))).mean() < 1  # Manhattan distance's is 5


def test_an_asymmetric_loss_keeps_its_bias(tmp_path):
    low, high = (
        run(
            tmp_path / str(q), 300, model=TINY, target=targets.exact, loss=partial(losses.pinball, quantile=q)
        )
        for q in (0.1, 0.9)
    )
    assert errors(low).mean() < -0.2 < 0.2 < errors(high).mean()
    assert [Recipe(loss=f).calibrate for f in (losses.mse, losses.pinball, squared)] == [True, False, False]
    assert Recipe(loss=losses.pinball, model=partial(TINY, calibrate=True)).calibrate


def test_a_loss_that_reads_groups_gets_them_whole(tmp_path):
    adjacent = []

    def loss(predicted, batch):
        adjacent.append((batch.groups[1:] == batch.groups[:-1]).float().mean())
        return squared(predicted, batch)

    run(tmp_path, loss=loss, sampler=samplers.Siblings)
    assert adjacent[-1] > 0.5


CODE = """
import torch
SCALE = 1.0
def helper(x): return x * SCALE
class Net(torch.nn.Linear):
    def forward(self, states): return helper(super().forward(states.float()))
def model(cells, values, outputs): return Net(cells, outputs)
def loss(predicted, batch): return helper(predicted - batch.labels).square().mean()
def sampler(domain, count, rng): return domain.random_states(int(helper(count)), rng)
def target(domain, heuristic, batch): return helper(heuristic(batch.states))
def optimizer(params, lr): return torch.optim.SGD(params, helper(lr))
"""


@pytest.mark.parametrize("group", ["model", "loss", "sampler", "target", "optimizer"])
def test_changed_code_is_refused_and_trained_anew_beside_the_old(group, tmp_path):
    out, lines = tmp_path / "run", []

    def again(code, **options):
        (tmp_path / "mine.py").write_text(code)
        return run(out, lines=lines, **options, **{group: load_function(tmp_path / "mine.py", group)})

    again(CODE)
    (out / "model/notes.txt").write_text("mine")
    before = files(out)
    again("# A comment.\n" + CODE)
    assert "had finished" in lines[-1]
    with pytest.raises(InputError, match=f"the code of {group}={group} has changed.*retrain=true"):
        again(CODE.replace("1.0", "0.5"), steps=32)
    assert files(out) == before
    folder = again(CODE.replace("1.0", "0.5"), anew=True)
    assert files(out / "earlier-1") == {name: text for name, text in before.items() if text != b"mine"}
    assert load_model(folder).facts["sha256"] != load_model(out / "earlier-1/model").facts["sha256"]
    assert (out / "model/notes.txt").exists()


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return run(tmp_path_factory.mktemp("finished")).parent


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"loss": lambda p, b: p - b.labels}, "must return one number.*shape"),
        ({"loss": lambda p, b: (p * np.nan).mean()}, "is nan on the first batch"),
        ({"loss": lambda p, b: p.mean() + 1 / 0}, r"test_recipe.py, line \d+: ZeroDivisionError"),
        ({"loss": losses.ranking, "sampler": samplers.uniform}, "no groups. sampler=siblings"),
        ({"target": targets.walk_length}, "no walk_costs"),
        ({"target": lambda d, h, b: np.zeros(3)}, r"labels of shape \(3,\)"),
        ({"target": lambda d, h, b: np.full(len(b), np.nan)}, "not finite"),
        ({"sampler": lambda d, n, r: np.full((n, 6), 9)}, "numbers from 0 to 5"),
        ({"optimizer": torch.optim.LBFGS}, "optimizer=lbfgs cannot be used"),
    ],
)
def test_a_recipe_that_cannot_work_moves_nothing(parts, message, finished):
    before = files(finished)
    with pytest.raises(InputError, match=message):
        run(finished, anew=True, started=pytest.fail, **parts)
    assert files(finished) == before


@pytest.mark.parametrize("anew", [False, True])
@pytest.mark.parametrize("name", ["model/model.safetensors", "model/manifest.json", "checkpoint.safetensors"])
def test_a_users_own_file_is_never_replaced(name, anew, tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match=r"model|checkpoint"):
        run(tmp_path, anew=anew)
    assert list(files(tmp_path).values()) == [b"{}"]


def test_a_change_of_hstars_own_code_is_said_and_recorded(finished, tmp_path, monkeypatch):
    out, lines = shutil.copytree(finished, tmp_path / "run"), []
    first = load_model(out / "model").facts["code_version"]
    for module in ("folder", "session"):
        monkeypatch.setattr(f"train.run.{module}.code_version", lambda: "0.9+abc.123")
    run(out, lines=lines)
    facts = load_model(run(out, 24, lines=lines)).facts
    assert sum(f"trained by {first}, and it is now 0.9+abc.123" in line for line in lines) == 2
    assert facts["code_versions"] == [first, "0.9+abc.123"]
