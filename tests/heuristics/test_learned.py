import json
import subprocess
import sys

import numpy as np
import pytest
import torch

from heuristics.formulas import domain_bound
from heuristics.learned import SHIPPED, learned, network_of
from heuristics.networks.model import Architecture, Calibration, Model, load_model
from heuristics.networks.modules import module_heuristic
from search.algorithms.beam import beam
from search.algorithms.best_first import astar, focal
from search.algorithms.ida_star import ida_star
from search.domain import Features
from search.domains.pancake import Pancake
from search.domains.tiles import Tiles
from search.errors import InputError
from search.expansion import features_of, scramble, successors, to_rows
from search.jit import hook
from tests.oracle import tile_distances

PUZZLE = Tiles(3, 3)
HARDEST = PUZZLE.parse("8 6 7 2 5 4 3 0 1")
SMALL, RESNET = Architecture("small", 256, 32), Architecture("resnet", 24, 16, 2)


def random_model(domain, architecture=SMALL):
    torch.manual_seed(0)
    module = network_of(architecture).new_module(domain, architecture.outputs)
    with torch.no_grad():
        module.last.weight.abs_()
        module.last.bias.fill_(1)
    tensors = {name: tensor.numpy() for name, tensor in module.state_dict().items()}
    return Model(architecture, tensors, facts={"domain": domain.identity, "domain_name": domain.name})


def from_model(domain, model):
    return network_of(model.architecture).heuristic(domain, model)


def restored_module(domain, model):
    return network_of(model.architecture).restored(domain, model)


def by_torch(domain, model, states):
    outputs = restored_module(domain, model).eval()(torch.from_numpy(states)).detach().numpy()[:, 0]
    return domain_bound(domain)(states) + np.maximum(outputs, 0)


@pytest.mark.parametrize("domain", [PUZZLE, Pancake(70)], ids=lambda domain: domain.name)
def test_the_compiled_network_agrees_with_torch(domain):
    """A stack of 70 spans two words of the mask of changed cells, and has no implied value."""
    model, rng = random_model(domain), np.random.default_rng(0)
    states = successors(domain, to_rows(domain, domain.random_states(51, rng))).rows[:, : domain.rules.cells]
    expected, values = by_torch(domain, model, states), from_model(domain, model)(states)
    excess = expected - domain_bound(domain)(states)
    assert abs(values - expected).max() < 0.05 < excess.std()


@hook
def _rises(data, row, out, work):
    for cell in range(8):
        out[cell] = row[cell + 1] > row[cell]


def test_a_network_may_read_features_and_knows_them_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr(Tiles, "features", lambda self: Features("rises", 8, 2, _rises))
    model, states = (
        random_model(PUZZLE, SMALL._replace(features="rises")),
        PUZZLE.random_states(51, np.random.default_rng(0)),
    )
    assert (features_of(PUZZLE, states) == (states[:, 1:] > states[:, :-1])).all()
    model.save(tmp_path)
    expected = by_torch(PUZZLE, model, states)
    assert abs(learned(PUZZLE, tmp_path)(states) - expected).max() < 0.05 < (expected % 1).std()
    with pytest.raises(InputError, match="only the goal that it was trained for"):
        learned(Tiles(3, 3, "blank_first"), tmp_path)
    monkeypatch.setattr(Tiles, "features", lambda self: Features("falls", 8, 2, _rises))
    with pytest.raises(InputError, match=r"reads the features 'rises', and .* now has 'falls'"):
        learned(PUZZLE, tmp_path)
    monkeypatch.undo()
    with pytest.raises(InputError, match="has no features"):
        learned(PUZZLE, tmp_path)


@pytest.mark.parametrize("architecture", [SMALL, RESNET], ids=["small", "resnet"])
def test_action_values_are_h_plus_the_other_outputs(architecture, tmp_path):
    model = random_model(PUZZLE, architecture._replace(actions=4))
    states, heuristic = PUZZLE.random_states(23, np.random.default_rng(0)), from_model(PUZZLE, model)
    outputs = restored_module(PUZZLE, model).eval()(torch.from_numpy(states)).detach().numpy()
    values = heuristic.action_values(to_rows(PUZZLE, states))
    assert abs(values - heuristic(states)[:, None] - outputs[:, 1:]).max() < 0.05 < outputs.std(axis=1).mean()
    model.save(tmp_path)
    assert learned(Tiles(3, 3, "blank_first"), tmp_path).action_values is None


def test_an_edit_outside_the_rules_keeps_the_action_outputs(tmp_path):
    before, after, other = (Tiles(3, 3) for _ in range(3))
    for domain, rules, code in ((before, "a", "1"), (after, "a", "2"), (other, "b", "1")):
        domain.identity = {"domain": "python", "rules_digest": rules, "code": code}
    random_model(before, SMALL._replace(actions=4)).save(tmp_path)
    values = [learned(each, tmp_path).action_values(to_rows(each, HARDEST[None])) for each in (before, after)]
    assert values[0].tolist() == values[1].tolist()
    with pytest.raises(InputError, match="is a model of"):
        learned(other, tmp_path)


def test_a_value_does_not_depend_on_what_came_before():
    heuristic, rng = from_model(PUZZLE, random_model(PUZZLE)), np.random.default_rng(1)
    states = scramble(PUZZLE, rng.integers(9, size=203), rng)
    assert heuristic(states).tolist() == [heuristic(state[None])[0] for state in states]
    assert heuristic(PUZZLE.goal[None]).tolist() == [0]


def test_the_sparse_layer_has_the_gradients_of_the_dense_one():
    model = random_model(PUZZLE)
    model.tensors["first"] = np.rint(model.tensors["first"] * 256) / 256  # exact in the layer's integers
    model.tensors["first_bias"] += 1 / 512  # and no sum on a corner of the clipping
    module = restored_module(PUZZLE, model)
    states = torch.from_numpy(PUZZLE.random_states(300, np.random.default_rng(2)))
    sums = torch.nn.functional.one_hot(states.long(), 9).flatten(1).float() @ module.first + module.first_bias
    products = sums.clamp(0, 1).view(300, -1, 2, 64).prod(dim=2).flatten(1)
    dense = module.last(module.second(products).relu()) * module.scale
    torch.testing.assert_close(module(states), dense)
    ours, theirs = (
        torch.autograd.grad(x.square().mean(), module.parameters()) for x in (module(states), dense)
    )
    torch.testing.assert_close(ours, theirs, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("architecture", [SMALL, RESNET], ids=["small", "resnet"])
def test_a_saved_model_is_calibrated_and_serves_both_goals(architecture, tmp_path):
    model = random_model(PUZZLE, architecture)
    Model(architecture, model.tensors, Calibration((0.0, 12.0, 18.0), 10.0, 1.5), model.facts).save(tmp_path)
    states = PUZZLE.random_states(100, np.random.default_rng(3))
    curve = np.interp(by_torch(PUZZLE, model, states), [0, 10, 120], [0, 12, 78])
    bounds = domain_bound(PUZZLE)(states)
    values = learned(PUZZLE, tmp_path)(states)
    assert values == pytest.approx(np.maximum(curve, bounds), abs=0.05)
    lowered = learned(PUZZLE, tmp_path, conservative=True)(states)
    assert lowered == pytest.approx(np.maximum(curve - 1.5, bounds), abs=0.05)
    turned = ((9 - states[:, ::-1]) % 9).astype(np.uint8)
    assert learned(Tiles(3, 3, "blank_first"), tmp_path)(turned) == pytest.approx(values, abs=1e-4)


@pytest.mark.parametrize("architecture", [SMALL, RESNET], ids=["small", "resnet"])
def test_without_a_residual_the_output_is_h_itself(architecture, tmp_path):
    model = random_model(PUZZLE, architecture._replace(residual=False))
    model.tensors["last.bias"][:] = 0.1
    Model(model.architecture, model.tensors, Calibration((0.0, 2.0)), model.facts).save(tmp_path)
    states = PUZZLE.random_states(100, np.random.default_rng(3))
    outputs = by_torch(PUZZLE, model, states) - (bounds := domain_bound(PUZZLE)(states))
    assert learned(PUZZLE, tmp_path, calibrated=False)(states) == pytest.approx(outputs, abs=0.05)
    assert (
        learned(PUZZLE, tmp_path)(states) == pytest.approx(2 * outputs, abs=0.1) and (outputs < bounds).any()
    )
    assert learned(PUZZLE, tmp_path)(PUZZLE.goal[None]).tolist() == [0]


def test_a_device_is_used_or_refused(monkeypatch):
    for count, device, message in (
        (0, "banana", "cpu, cuda"),
        (0, "cuda", "finds is 0"),
        (1, "cuda", "on the CPU"),
    ):
        monkeypatch.setattr("torch.cuda.device_count", lambda count=count: count)
        with pytest.raises(InputError, match=message):
            learned(PUZZLE, device=device)


def test_a_model_from_before_its_domain_had_digests_serves_it(tmp_path):
    random_model(PUZZLE).save(tmp_path)
    (later := Tiles(3, 3)).identity = PUZZLE.identity | {"rules_digest": "a", "code": "1"}
    assert learned(later, tmp_path)(HARDEST[None]) == learned(PUZZLE, tmp_path)(HARDEST[None])


def test_wrong_models_are_refused(tmp_path):
    with pytest.raises(InputError, match="not a model folder"):
        learned(PUZZLE, tmp_path)
    with pytest.raises(InputError, match="no model ships for 9 pancakes"):
        learned(Pancake(9))
    random_model(PUZZLE).save(tmp_path)
    with pytest.raises(InputError, match=r"a model of 3x3 tiles .*, not of 9 pancakes"):
        learned(Pancake(9), tmp_path)
    with pytest.raises(InputError, match="not calibrated"):
        learned(PUZZLE, tmp_path, conservative=True)
    weights, manifest = tmp_path / "model.safetensors", tmp_path / "manifest.json"
    weights.write_bytes(weights.read_bytes()[:-4] + b"oops")
    with pytest.raises(InputError, match="damaged"):
        learned(PUZZLE, tmp_path)
    manifest.write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="format 2"):
        learned(PUZZLE, tmp_path)


@pytest.mark.parametrize("architecture", [SMALL, RESNET], ids=["small", "resnet"])
def test_a_network_that_returns_nan_is_an_error(architecture):
    model = random_model(PUZZLE, architecture)
    model.tensors["last.bias"][:] = np.nan
    with pytest.raises(InputError, match="NaN"):
        beam(PUZZLE, from_model(PUZZLE, model), HARDEST, width=4)


def test_any_torch_module_guides_a_search():
    class Misplaced(torch.nn.Module):
        def forward(self, states):
            return (states[:, :8] != torch.arange(1, 9)).sum(dim=1, keepdim=True)

    assert astar(PUZZLE, module_heuristic(PUZZLE, Misplaced()), HARDEST, batch_size=500).cost == 31


def test_the_shipped_8_puzzle_model_is_close_at_every_depth():
    states, distances = (np.array(column) for column in zip(*tile_distances(3, 3).items(), strict=True))
    heuristic = learned(PUZZLE)
    errors = heuristic(states) - distances
    assert abs(errors).mean() < 1 and not heuristic.admissible
    assert max(abs(errors[distances == depth].mean()) for depth in range(29)) < 1
    assert (learned(PUZZLE, conservative=True)(states) > distances).mean() < 0.01


def test_every_search_takes_the_network():
    heuristic = learned(PUZZLE)
    results = [
        beam(PUZZLE, heuristic, HARDEST, width=64),
        astar(PUZZLE, heuristic, HARDEST, batch_size=64),
        ida_star(PUZZLE, heuristic, HARDEST),
    ]
    # Manhattan distance gives 21. A* proves more: the least g + Manhattan among the states that it left open.
    assert [(result.cost, result.lower_bound) for result in results] == [(31, 21), (31, 23), (31, 21)]
    result = focal(PUZZLE, heuristic, HARDEST, bound=domain_bound(PUZZLE), weight=1.1)
    assert result.lower_bound <= 31 <= result.cost <= 1.1 * result.lower_bound


@pytest.mark.parametrize("side", [3, 4, 5, 6, 7])
def test_shipped_models_are_small_and_agree_with_torch(side):
    domain, folder = Tiles(side, side), SHIPPED / f"puzzle{side * side - 1}"
    model, states = load_model(folder), domain.random_states(200, np.random.default_rng(4))
    assert sum(file.stat().st_size for file in folder.iterdir()) <= 10_000_000
    errors = from_model(domain, Model(model.architecture, model.tensors))(states) - by_torch(
        domain, model, states
    )
    assert abs(errors).mean() < 0.01 * domain_bound(domain)(states).mean()


def test_solving_with_a_small_network_does_not_import_torch():
    program = """
import sys
from heuristics.learned import learned
from search.algorithms.beam import beam
from search.domains.tiles import Tiles
tiles = Tiles(3, 3)
print(beam(tiles, learned(tiles), tiles.parse("1 2 3 4 5 6 0 7 8"), width=4).cost, "torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["2.0", "False"]
