"""What users' modules, devices and global settings of torch may do to training."""

import platform
from functools import partial

import numpy as np
import pytest
import torch
from safetensors.numpy import load
from torch import nn

from heuristics.formulas import manhattan
from heuristics.learned import learned
from heuristics.networks.devices import seeded
from heuristics.networks.model import load_model, serialised
from heuristics.networks.small.module import SmallModule
from search.domains.tiles import Tiles
from search.errors import InputError
from tests.train.parts import NETWORKS
from train.loop import train
from train.recipe import Recipe
from train.settings import TrainSettings

PUZZLE = Tiles(3, 3)
STATES = PUZZLE.random_states(50, np.random.default_rng(0))


class Mixing(nn.Module):
    def __init__(self, cells, values, outputs, variant="plain"):
        super().__init__()
        weights = torch.randn(4, 2 * cells).T
        self.weights = nn.Parameter(weights if variant == "transposed" else weights.contiguous())
        self.embedding = nn.Embedding(values, 2, sparse=variant == "sparse")
        self.last = nn.LazyLinear(outputs) if variant == "lazy" else nn.Linear(4, outputs)
        self.unsaved = torch.randn(4) if variant == "unsaved" else 0
        self.last.to(torch.bfloat16 if variant == "bfloat16" else torch.float32)

    def forward(self, states):
        return self.last(self.embedding(states).flatten(1) @ self.weights + self.unsaved)


def trained(out, kind="small", **keys):
    model = partial(NETWORKS[kind], **keys, batch_size=64, calibrate=False, learning_rate=0.1)
    return train(
        PUZZLE, out, settings=TrainSettings(steps=24), recipe=Recipe(model=model), truth=manhattan(PUZZLE)
    )


def values_of(variant, out):
    folder = trained(out / str(variant), kind="own", module=Mixing, options={"variant": variant})
    return learned(PUZZLE, folder, module=Mixing)(STATES)


@pytest.mark.parametrize("variant", ["transposed", "sparse", "lazy"])
def test_how_a_module_keeps_its_weights_does_not_change_what_it_learns(variant, tmp_path):
    plain = values_of("plain", tmp_path)
    assert values_of(variant, tmp_path) == pytest.approx(plain, abs=1e-3)
    assert (plain > manhattan(PUZZLE)(STATES)).any()


@pytest.mark.parametrize(
    ("variant", "message"), [("unsaved", "register_buffer"), ("bfloat16", "keep float32"), (nn.ReLU, "JSON")]
)
def test_a_module_that_could_not_be_opened_again_is_refused_before_training(variant, message, tmp_path):
    with pytest.raises(InputError, match=message):
        values_of(variant, tmp_path)
    assert not list(tmp_path.rglob("*.safetensors"))


def test_a_default_of_float64_changes_nothing_but_the_first_weights(tmp_path):
    usual = learned(PUZZLE, trained(tmp_path / "32", width=128, hidden=16))(STATES)
    torch.set_default_dtype(torch.float64)
    try:
        folder = trained(tmp_path / "64", width=128, hidden=16)
    finally:
        torch.set_default_dtype(torch.float32)
    assert {tensor.dtype.name for tensor in load_model(folder).tensors.values()} == {"float32"}
    assert abs(learned(PUZZLE, folder)(STATES) - usual).mean() < 2


def test_a_search_with_a_torch_model_keeps_to_its_threads(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", True)
    folder, before = trained(tmp_path, kind="resnet", width=8, hidden=8), torch.get_num_threads()
    assert torch.backends.mkldnn.enabled  # training put it back
    learned(PUZZLE, folder, threads=before + 1)
    during = torch.get_num_threads()
    torch.set_num_threads(before)
    assert during == before + 1 and torch.backends.mkldnn.enabled != (platform.machine() == "aarch64")


def test_seeding_leaves_the_callers_streams_alone(monkeypatch):
    monkeypatch.setattr("torch.cuda.manual_seed_all", pytest.fail)
    before = torch.get_rng_state()
    with seeded(2**64 + 5):
        assert torch.rand(3).equal(torch.rand(3, generator=torch.Generator().manual_seed(5)))
    assert torch.get_rng_state().equal(before)


def test_arrays_are_stored_by_value_whatever_their_strides():
    arrays = {"turned": np.arange(6).reshape(2, 3).T, "gapped": np.arange(6)[::2], "scalar": np.array(1.5)}
    stored = load(serialised(arrays))
    assert {name: stored[name].tolist() for name in arrays} == {n: a.tolist() for n, a in arrays.items()}


def test_a_first_layer_that_a_batch_hardly_touches_gives_the_same_outputs_and_gradients():
    module = SmallModule(2, 50, 128, 4, 1, 1.0, 0.0, None)
    states, results = np.random.default_rng(0).integers(50, size=(20, 2), dtype=np.uint32), []
    for copies in (1, 3):  # fewer states than a cell has values, and more
        outputs = module(torch.from_numpy(np.tile(states, (copies, 1))))[:20]
        results.append([outputs, *torch.autograd.grad(outputs.sum(), [module.first, module.first_bias])])
    torch.testing.assert_close(*results)
    assert results[0][1].any()
