"""DeepCubeA's state dicts as heuristics. The expected values are from its own networks and encodings."""

import os
from collections import OrderedDict

import numpy as np
import pytest
import torch

from experiments.api import Lab
from heuristics.deepcubea import FILE, deepcubea
from search.domains.cube import Cube
from search.domains.lights_out import LightsOut
from search.domains.pancake import Pancake
from search.domains.sokoban import Sokoban
from search.domains.tiles import Tiles
from search.errors import InputError

LEVEL = "##########|#  .  ####|# $*  #  #|#  ## $  #|# +  $ # #|###  .   #|####   ###|##########"
CASES = {  # the domain, its inputs, and a state
    "tiles": (Tiles(3, 3), 81, "8 6 7 2 5 4 3 0 1"),
    "lights": (LightsOut(3), 54, "110 001 010"),
    "cube": (Cube(3), 324, "R U F' L D' B R' F U' L' B' D"),
    "sokoban": (Sokoban(), 400, LEVEL),
}
EXPECTED = {"tiles": 29.790915, "lights": 15.287506, "cube": 25.979181, "sokoban": 16.753496}


def state_dict(inputs, width=24, hidden=12, blocks=2):
    layers = [("fc1", "bn1", inputs, width), ("fc2", "bn2", width, hidden)]
    layers += [
        (f"blocks.{b}.{i}", f"blocks.{b}.{i + 1}", hidden, hidden) for b in range(blocks) for i in (0, 2)
    ]
    random, arrays = np.random.RandomState(0).uniform, {}
    for linear, norm, before, after in layers:
        arrays[f"{linear}.weight"] = random(-3, 3, (after, before)) / before**0.5
        arrays |= {
            name: random(-1, 1, after) for name in (f"{linear}.bias", f"{norm}.bias", f"{norm}.running_mean")
        }
        arrays |= {f"{norm}.{name}": random(0.5, 1.5, after) for name in ("weight", "running_var")}
    arrays |= {"fc_out.weight": random(0, 1, (1, hidden)), "fc_out.bias": random(0, 1, 1)}
    counts = {f"{norm}.num_batches_tracked": torch.tensor(7) for _, norm, _, _ in layers}
    return OrderedDict({name: torch.tensor(array).float() for name, array in arrays.items()} | counts)


def saved(folder, inputs):
    """As torch before 1.6 wrote a network that was trained on several GPUs."""
    weights = OrderedDict((f"module.{name}", tensor) for name, tensor in state_dict(inputs).items())
    torch.save(weights, folder / FILE, _use_new_zipfile_serialization=False)
    return folder / FILE


@pytest.mark.parametrize("case", CASES)
def test_the_values_are_those_of_its_own_code(case, tmp_path):
    domain, inputs, text = CASES[case]
    heuristic = deepcubea(domain, saved(tmp_path, inputs))
    assert heuristic(domain.parse(text)[None]) == pytest.approx([EXPECTED[case]], rel=1e-5)
    assert not heuristic.admissible


def test_the_other_goal_of_a_tile_puzzle_is_the_board_turned(tmp_path):
    domain = Tiles(3, 3, "blank_first")
    heuristic = deepcubea(domain, saved(tmp_path, 81).parent)
    values = heuristic(np.array([domain.parse("8 0 6 5 4 7 2 3 1"), domain.goal]))
    assert values == pytest.approx([EXPECTED["tiles"], 0], rel=1e-5)


def test_it_is_an_option_with_its_own_search_settings(tmp_path):
    lab = Lab("puzzle8", store=tmp_path / "store", out=tmp_path / "out", threads=1)
    result = lab.solve(
        state="1 2 3 4 0 6 7 5 8", heuristic={"name": "deepcubea", "path": saved(tmp_path, 81)}
    )
    assert result["cost"].tolist() == [2]


class Hostile:
    def __init__(self, mark):
        self.mark = mark

    def __reduce__(self):
        return os.mkdir, (str(self.mark),)


def test_other_files_are_refused_and_no_code_runs(tmp_path):
    file, puzzle = saved(tmp_path, 81), Tiles(3, 3)
    for domain, message in [
        (Tiles(4, 4), "81 inputs"),
        (Pancake(9), "no network"),
        (Cube(3, "htm"), "no network"),
    ]:
        with pytest.raises(InputError, match=message):
            deepcubea(domain, file)
    for damaged in (b"", file.read_bytes()[:9000], b"version https://git-lfs"):
        file.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            deepcubea(puzzle, file)
    lacking = {name: tensor for name, tensor in state_dict(81).items() if name != "blocks.1.3.bias"}
    for content, message in [
        (Hostile(tmp_path / "ran"), "more than"),
        ([1], "maps names"),
        (lacking, "layers"),
    ]:
        torch.save(content, file)
        with pytest.raises(InputError, match=message):
            deepcubea(puzzle, file)
    assert not (tmp_path / "ran").exists()
