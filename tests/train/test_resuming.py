import json
import shutil
from functools import cache
from itertools import count
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from heuristics.learned import learned
from search.domains.tiles import Tiles
from search.errors import InputError
from tests.oracle import tile_distances
from tests.train.events import assert_no_doubled_steps, logged
from train.loop import train
from train.run.folder import CHECKPOINT
from train.run.learner import Learner
from train.settings import ModelSettings, TrainSettings

PUZZLE, SMALL_PUZZLE = Tiles(3, 3), Tiles(2, 3)
STORED = Path(__file__).parent / "stored"


def with_dropout(cells, values, outputs):
    layers = torch.nn.Embedding(values, 4), torch.nn.Flatten(), torch.nn.Dropout(0.2)
    return torch.nn.Sequential(*layers, torch.nn.Linear(4 * cells, outputs))


MODELS = {
    "small": ModelSettings(width=128, hidden=16, batch_size=512),
    "resnet": ModelSettings(kind="resnet", width=16, hidden=8, blocks=1, batch_size=64, calibrate=False),
    "own": ModelSettings(kind="own", module=with_dropout, batch_size=64, calibrate=False),
}


def run(out, kind="small", steps=37, **options):
    settings = TrainSettings(steps=steps, checkpoint_seconds=1e-9)
    return train(PUZZLE, out, settings=settings, model=MODELS[kind], **options)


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
        ("small", "train.loop.write_checkpoint", 1),
        ("small", "train.loop.write_checkpoint", 6),  # the last, after the curves' last points
        ("small", "train.loop.calibrate", 1),
        ("small", "heuristics.networks.model.write_json", 1),  # between the weights and their manifest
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
    broken("train.loop.write_checkpoint", 1, lambda: run(cut, steps=400))
    broken("train.run.learner.Learner.step", 20, lambda: run(cut, steps=400))
    run(cut, steps=400)
    rates, step = [], Learner.step
    monkeypatch.setattr(Learner, "step", lambda self, *rest: rates.append(self.rate) or step(self, *rest))
    lines = []
    folder = run(whole, steps=400, progress=lines.append)
    assert lines[0] == "Training further: train.steps was 37, is 400."
    assert contents(folder) == contents(cut / "model") and contents(folder)[2] == 400 * 512
    assert contents(whole / "step-37/model") == contents(cut / "step-37/model") == contents(unbroken("small"))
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


def go_on(out, steps, **keys):
    model = ModelSettings(width=128, hidden=16, batch_size=64, **keys)
    return train(SMALL_PUZZLE, out, settings=TrainSettings(steps=steps), model=model)


@pytest.mark.parametrize("version", ["a6aeaea", "current"])
def test_stored_runs_open_and_go_on(version, tmp_path):
    """Each is 2,000 steps. The first is from before the centred first layer and the outputs for actions."""
    out, distances = shutil.copytree(STORED / version, tmp_path / "run"), tile_distances(2, 3)

    def error(folder):
        return abs(learned(SMALL_PUZZLE, folder)(np.array(list(distances))) - list(distances.values())).mean()

    assert error(out / "model") < 0.15
    with pytest.raises(InputError, match=r"model\.actions was false, is true"):
        go_on(out, 2000, actions=True)
    shutil.rmtree(out / "model")
    assert contents(go_on(out, 2000))[0] == contents(STORED / version / "model")[0]
    assert error(go_on(out, 2016)) < 0.15
    assert contents(out / "model")[0] != contents(out / "step-2000/model")[0]


def test_a_newer_checkpoint_is_refused_by_its_format(tmp_path):
    save_file({}, tmp_path / CHECKPOINT, {"manifest": json.dumps({"format": 2})})
    with pytest.raises(InputError, match="has format 2, and this version of hstar reads format 1"):
        run(tmp_path)
