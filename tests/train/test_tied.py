from functools import partial

import numpy as np
import pytest
import torch

from heuristics.learned import learned
from heuristics.networks.devices import seeded
from heuristics.networks.model import Model, load_model
from heuristics.networks.modules import to_arrays
from heuristics.networks.small.compiled import LARGEST_SUM
from heuristics.networks.small.network import Small, Tied
from search.domains.cube import Cube
from search.domains.tiles import Tiles
from search.errors import InputError
from search.expansion import successors, to_rows
from tests.oracle import tile_distances
from tests.train.parts import oracle
from train.loop import train
from train.recipe import Recipe
from train.settings import TrainSettings

CUBE, RNG = Cube(3), partial(np.random.default_rng, 0)
TINY = partial(Tied, width=128, hidden=16, batch_size=512, calibrate=False)


@pytest.fixture(autouse=True)
def same_weights():
    with seeded(0, torch.device("cpu")):
        yield


def images(domain, states, symmetry):
    inputs = np.sort(symmetry[states + domain.values * np.arange(states.shape[1])])
    assert (inputs // domain.values == np.arange(states.shape[1])).all()
    return (inputs % domain.values).astype(np.uint8)


def test_the_cubes_symmetries_keep_its_goal_and_its_moves():
    symmetries, state = CUBE.input_structure().symmetries, CUBE.random_states(1, RNG())

    def children(states):
        return successors(CUBE, to_rows(CUBE, states)).rows[:, :20]

    assert len({each.tobytes() for each in symmetries}) == 16
    for symmetry in symmetries:
        image = partial(images, CUBE, symmetry=symmetry)
        assert (image(CUBE.goal[None]) == CUBE.goal).all()
        assert sorted(image(children(state)).tolist()) == sorted(children(image(state)).tolist())


@pytest.mark.parametrize(("board", "count"), [(Tiles(3, 3), 8), (Tiles(2, 3, "blank_first"), 4)])
def test_a_boards_symmetries_keep_each_tiles_way_home(board, count):
    symmetries, real = board.input_structure().symmetries, board.values**2
    ways = board.distances.T.ravel()
    assert len({each.tobytes() for each in symmetries}) == count
    for symmetry in symmetries[:, :real]:
        assert (ways[symmetry[symmetry < real]] == ways[symmetry < real]).all()


@pytest.mark.parametrize("width", [128, 384, 4096])
def test_a_new_network_values_all_images_of_a_cube_alike(width):
    module, states = Tied(width=width).new_module(CUBE, 1), CUBE.random_states(20, RNG())
    module._shares.zero_()  # a sample of walks is not quite symmetric
    every = [images(CUBE, states, symmetry) for symmetry in CUBE.input_structure().symmetries]
    values = module(torch.from_numpy(np.concatenate(every))).view(16, 20)
    assert values.std(dim=0).max() < 1e-4 < values[0].std() / 10


def test_no_hidden_unit_of_a_narrow_network_starts_dead():
    states = torch.from_numpy(CUBE.random_states(200, RNG()))
    for _ in range(5):
        (module := Tied(width=128).new_module(CUBE, 1))(states).sum().backward()
        assert module.second_bias.shared.grad.all()


def test_its_tensors_are_a_small_network_that_computes_the_same_and_cannot_overflow():
    board, network = Tiles(3, 3), TINY(actions=True)
    module, states = network.new_module(board, 5), torch.from_numpy(board.random_states(50, RNG()))
    with torch.no_grad():
        for parameter in module.parameters():
            parameter.add_(torch.randn(parameter.shape, generator=torch.Generator().manual_seed(0)) / 5)
        module.gates[0] = 1000
        before = module(states)
        module.after_round(states)
    model = Model(network.architecture(board), tensors := to_arrays(network.tensors(module)))
    small = Small(width=128, hidden=16).new_module(board, 5)
    small.load_state_dict({name: torch.from_numpy(array) for name, array in model.tensors.items()})
    torch.testing.assert_close(small(states), before, rtol=0, atol=1e-3)
    assert 9 * abs(tensors["first"]).max() + abs(tensors["first_bias"]).max() <= LARGEST_SUM + 1e-3


def test_it_learns_a_small_space_and_is_stored_as_a_small_model(tmp_path):
    board, states = Tiles(2, 3), np.array(list(tile_distances(2, 3)))
    folder = train(board, tmp_path, settings=TrainSettings(steps=500), recipe=Recipe(model=TINY))
    assert load_model(folder).architecture == Small(width=128, hidden=16).architecture(board)
    assert abs(learned(board, folder)(states) - oracle(board)(states)).mean() < 0.5


def test_sizes_that_the_symmetries_do_not_divide_are_refused():
    with pytest.raises(InputError, match=r"16 symmetries, which must divide model\.hidden"):
        Tied(hidden=24).new_module(CUBE, 1)
    assert Tied(hidden=24, symmetric=False).new_module(CUBE, 1).own.shape == (480, 512)
