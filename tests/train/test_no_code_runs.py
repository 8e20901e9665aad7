"""Opening a model or a checkpoint runs no code, whatever its files say.

Each file is edited as by someone who also mends the checksums. The code that it names would leave a mark.
"""

import json
import pickle
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest

from heuristics.formulas import manhattan
from heuristics.learned import learned
from search.domains.tiles import Tiles
from search.errors import InputError
from search.support.files import checksum, write_json
from tests.train.parts import NETWORKS, with_dropout
from train.checkpoint import read_checkpoint, write_checkpoint
from train.loop import train
from train.recipe import Recipe
from train.run.folder import CHECKPOINT
from train.settings import TrainSettings

PUZZLE = Tiles(3, 3)
KINDS = {
    "small": {"width": 128, "hidden": 16},
    "resnet": {"width": 8, "hidden": 8},
    "own": {"module": with_dropout},
}
NAMES = ("marker", "marker.py", "marker.make_network", "marker:make_network", "${oc.env:HOME}")


class Marking:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def run(out, kind):
    model = partial(NETWORKS[kind], batch_size=64, calibrate=False, **KINDS[kind])
    return train(
        PUZZLE, out, settings=TrainSettings(steps=8), recipe=Recipe(model=model), truth=manhattan(PUZZLE)
    )


def value(out, kind):
    return learned(PUZZLE, out / "model", module=KINDS[kind].get("module"))([range(9)]).item()


def edit(out, **keys):
    path = out / "model/manifest.json"
    write_json(path, json.loads(path.read_text()) | keys)


@pytest.fixture(scope="module", params=KINDS)
def original(request, tmp_path_factory):
    return request.param, run(tmp_path_factory.mktemp("run"), request.param).parent


@pytest.fixture
def stored(original, tmp_path, monkeypatch):
    """A copy of a run, with a module that leaves the mark in every place where one might be looked for."""
    kind, out = original[0], shutil.copytree(original[1], tmp_path / "run")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for folder in (tmp_path, out, out / "model"):
        for name in ("marker.py", "model.py", "net.py"):
            (folder / name).write_text("open('ran', 'w').close()\n")
    yield kind, out
    assert not Path("ran").exists() and "marker" not in sys.modules


def test_a_manifest_that_names_code(stored):
    kind, out = stored
    before, manifest = value(out, kind), json.loads((out / "model/manifest.json").read_text())
    for name in NAMES:
        naming = dict.fromkeys(("module", "model.module", "_target_", "file", "own"), name)
        edit(out, **naming, settings=manifest["settings"] | naming, architecture=manifest["architecture"])
        assert value(out, kind) == before
        for claimed, message in (("own", "give its code"), (name, "is damaged")):
            edit(out, architecture=manifest["architecture"] | {"kind": claimed})
            with pytest.raises(InputError, match=message):
                learned(PUZZLE, out / "model")


def test_a_checkpoint_that_names_code(stored):
    kind, out = stored
    shutil.rmtree(out / "model")
    groups, facts = read_checkpoint(out / CHECKPOINT)
    for name in NAMES:
        recipe = facts["recipe"] | {"model": "own", "model.module": name, "model._target_": name}
        write_checkpoint(out / CHECKPOINT, groups, facts | {"recipe": recipe})
        with pytest.raises(InputError, match="other settings"):
            run(out, kind)


def test_a_pickle_in_place_of_the_weights(stored):
    kind, out = stored
    for path in (out / CHECKPOINT, out / "model/model.safetensors"):
        path.write_bytes(pickle.dumps(Marking()))
    edit(out, sha256=checksum(path))
    with pytest.raises(InputError, match="not a safetensors file"):
        value(out, kind)
    with pytest.raises(InputError, match="damaged"):
        run(out, kind)


@pytest.mark.parametrize("sizes", [{"width": 256}, {"hidden": 64}, {"actions": 4}])
def test_sizes_that_would_take_a_kernel_past_the_weights(stored, sizes):
    kind, out = stored
    before, manifest = value(out, kind), json.loads((out / "model/manifest.json").read_text())
    edit(out, architecture=manifest["architecture"] | sizes)
    if kind == "own" and "actions" not in sizes:  # which has no use for them
        assert value(out, kind) == before
    else:
        with pytest.raises(InputError, match="is not the network"):
            value(out, kind)
