import json
import shutil
from functools import cache, partial
from itertools import count
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
from safetensors.numpy import save_file

from heuristics.learned import learned
from heuristics.networks.model import load_model
from heuristics.networks.small.network import Tied
from search.domains.tiles import Tiles
from search.errors import InputError
from tests.oracle import tile_distances
from tests.train.events import assert_no_doubled_steps, logged
from tests.train.parts import NETWORKS, TINY, with_dropout
from train.loop import train
from train.optimizers import adam, whitened
from train.recipe import Recipe
from train.run.folder import CHECKPOINT
from train.run.history import migrated
from train.run.learner import Learner
from train.settings import TrainSettings
from train.targets import value_iteration

PUZZLE, SMALL_PUZZLE = Tiles(3, 3), Tiles(2, 3)
STORED = Path(__file__).parent / "stored"


MODELS = {
    "small": TINY,
    "tied": partial(Tied, width=128, hidden=16, batch_size=512, calibrate=False),
    "resnet": partial(NETWORKS["resnet"], width=16, hidden=8, blocks=1, batch_size=64),
    "own": partial(NETWORKS["own"], module=with_dropout, batch_size=64, calibrate=False),
}


def run(out, kind="small", steps=37, **options):
    settings = TrainSettings(steps=steps, checkpoint_seconds=1e-9)
    recipe = Recipe(model=MODELS[kind], optimizer=partial(whitened, rank=4) if kind == "resnet" else adam)
    return train(PUZZLE, out, settings=settings, recipe=recipe, **options)


def contents(folder):
    manifest = json.loads((folder / "manifest.json").read_text())
    return (folder / "model.safetensors").read_bytes(), manifest["calibration"], manifest["states"]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return cache(lambda kind: run(tmp_path_factory.mktemp(kind), kind))


@pytest.fixture
def broken(monkeypatch):
    """Calls `action`, and ends it at that call of the function named."""

    def broken(name, call, action):
        owner, _, attribute = name.rpartition(".")
        original, calls = getattr(resolve_name(owner), attribute), count(1)

        def fatal(*arguments, **keywords):
            if next(calls) == call:
                raise KeyboardInterrupt
            return original(*arguments, **keywords)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(name, fatal)
            action()

    return broken


@pytest.mark.parametrize(
    ("kind", "name", "call"),
    [
        ("small", "train.checkpoint.write_checkpoint", 1),
        ("small", "train.checkpoint.write_checkpoint", 6),  # the last, after the curves' last points
        ("small", "train.run.session.calibrate", 1),
        ("small", "heuristics.networks.model.write_json", 1),  # between the weights and their manifest
        ("tied", "train.run.learner.Learner.step", 20),
        ("resnet", "train.run.learner.Learner.step", 20),
        ("own", "train.run.learner.Learner.step", 20),
    ],
)
def test_a_run_broken_anywhere_ends_as_an_unbroken_one(kind, name, call, unbroken, broken, tmp_path):
    broken(name, call, lambda: run(tmp_path, kind))
    (leftover := tmp_path / f".{CHECKPOINT}.123").write_text("half")
    assert contents(run(tmp_path, kind)) == contents(unbroken(kind))
    assert_no_doubled_steps(tmp_path)
    assert logged(tmp_path).keys() == logged(unbroken(kind).parent).keys() and not leftover.exists()


def test_a_finished_run_is_trained_further_and_nothing_is_lost(unbroken, broken, tmp_path, monkeypatch):
    whole, cut = (shutil.copytree(unbroken("small").parent, tmp_path / name) for name in ("whole", "cut"))
    broken("train.checkpoint.write_checkpoint", 1, lambda: run(cut, steps=400))
    broken("train.run.learner.Learner.step", 20, lambda: run(cut, steps=400))
    run(cut, steps=400)
    rates, step = [], Learner.step
    monkeypatch.setattr(Learner, "step", lambda self, *rest: rates.append(self.rate) or step(self, *rest))
    lines = []
    folder = run(whole, steps=400, progress=lines.append)
    assert lines[0] == "Training further: train.steps was 37, is 400."
    assert contents(folder) == contents(cut / "model") and contents(folder)[2] == 400 * 512
    assert contents(whole / "step-37/model") == contents(cut / "step-37/model") == contents(unbroken("small"))
    del rates[0]  # the trial's
    assert (
        len(rates) == 363 and rates[:50] == pytest.approx(np.arange(1, 51) * 0.003 / 50) and rates[-1] < 1e-4
    )
    assert [step for step, _ in logged(whole)["final/mean_error"]] == [37, 400]
    manifest = json.loads((folder / "manifest.json").read_text())
    assert manifest["earlier"] == [{"steps": 37, "train.seconds": None, "train.steps": 37}]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": 36}, "train.steps was 37, is 36"),
        ({"steps": None}, "train.steps was 37, is null"),
        ({"steps": 400, "seed": 1}, "seed was 0, is 1"),
    ],
)
def test_only_a_larger_budget_may_differ(options, message, unbroken):
    before = contents(folder := unbroken("small"))
    with pytest.raises(InputError, match=message):
        run(folder.parent, **options)
    assert contents(folder) == before


def test_going_on_with_other_threads_is_pointed_out(broken, tmp_path):
    broken("train.run.learner.Learner.step", 20, lambda: run(tmp_path))
    lines = []
    run(tmp_path, threads=2, progress=lines.append)
    assert "not be those of an unbroken run: threads was 1, is 2" in lines[1]


def test_a_damaged_model_is_made_again_from_its_checkpoint(unbroken, tmp_path):
    out = shutil.copytree(unbroken("small").parent, tmp_path / "run")
    (out / "model/model.safetensors").write_text("oops")
    with pytest.raises(InputError, match=r"damaged.*Delete"):
        run(out)
    shutil.rmtree(out / "model")
    assert contents(run(out)) == contents(unbroken("small"))


STORED_RECIPES = {
    "small": Recipe(model=partial(TINY, batch_size=64)),
    "resnet": Recipe(
        model=partial(NETWORKS["resnet"], width=8, hidden=8, blocks=1, batch_size=32),
        target=partial(value_iteration, search_share=0, refresh_steps=5000, refresh_loss=0.05),
    ),
    "own": Recipe(
        model=partial(
            NETWORKS["own"], module=STORED / "net.py", options={"units": 3}, batch_size=32, calibrate=False
        )
    ),
}


@pytest.mark.parametrize("kind", STORED_RECIPES)
def test_runs_of_the_first_release_open_and_go_on(kind, tmp_path):
    out, recipe, lines = shutil.copytree(STORED / kind, tmp_path / "run"), STORED_RECIPES[kind], []
    old, distances = load_model(out / "model").facts, tile_distances(2, 3)

    def go_on(steps, **options):
        settings = TrainSettings(steps=steps)
        return train(SMALL_PUZZLE, out, settings=settings, recipe=recipe, progress=lines.append, **options)

    def error(folder):
        heuristic = learned(SMALL_PUZZLE, folder, module=recipe.network.code)
        return abs(heuristic(np.array(list(distances))) - list(distances.values())).mean()

    before = error(go_on(old["steps"]))
    assert "had finished" in lines[0] and "trained by 0.1.0+9868e97" in lines[1]
    with pytest.raises(InputError, match=r"\(seed was 0, is 1\)"):
        go_on(old["steps"], seed=1)
    shutil.rmtree(out / "model")
    again, stored = (load_model(folder).tensors for folder in (go_on(old["steps"]), STORED / kind / "model"))
    assert again.keys() == stored.keys()
    for name, tensor in stored.items():  # a probe's last bits depend on the processor
        np.testing.assert_allclose(again[name], tensor, rtol=1e-5 if name.startswith("probe.") else 0)
    new = load_model(folder := go_on(old["steps"] + 40)).facts
    assert new["sha256"] != old["sha256"] and error(folder) < before + 0.2 and len(new["code_versions"]) == 2
    assert migrated(old["settings"]).keys() == new["settings"].keys()


def test_the_first_releases_model_of_another_network_is_refused(tmp_path):
    out = shutil.copytree(STORED / "own", tmp_path / "run")
    (net := tmp_path / "net.py").write_text((STORED / "net.py").read_text().replace("Dropout(0.1)", "Tanh()"))
    model = partial(NETWORKS["own"], module=net, options={"units": 3}, batch_size=32, calibrate=False)
    with pytest.raises(InputError, match=r"gives other values.*retrain=true"):
        train(SMALL_PUZZLE, out, settings=TrainSettings(steps=16), recipe=Recipe(model=model))


def test_a_newer_checkpoint_is_refused_by_its_format(tmp_path):
    save_file({}, tmp_path / CHECKPOINT, {"manifest": json.dumps({"format": 2})})
    with pytest.raises(InputError, match="has format 2, and this version of hstar reads format 1"):
        run(tmp_path)
