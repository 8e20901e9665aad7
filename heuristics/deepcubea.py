"""The networks that DeepCubeA's own code trained (Agostinelli et al., 2019), read from their state dicts.

They have the layers of the `resnet`, under other names, and other inputs. They run in float32, as there.
"""

import pickle
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from heuristics.networks.devices import use_threads
from heuristics.networks.model import Architecture, Model
from heuristics.networks.modules import torch_heuristic
from heuristics.networks.resnet import ResNetModule
from search.domain import Array, Domain
from search.domains.cube.geometry import DEEPCUBEA_FACES, DEEPCUBEA_STICKERS, SLOTS, pieces_of
from search.domains.sokoban.rules import BOX, PLAYER, TARGET, VALUES, WALL
from search.errors import InputError
from search.heuristic import Heuristic

FILE = "model_state_dict.pt"
_NONE = -1  # in place of an input's number
_COLOURS, _SIDE = 6, 10  # of a cube, and of a Sokoban board
_LAYERS = {"bn1": "stem.0", "fc2": "stem.2", "bn2": "stem.3", "fc_out": "last"}
_IN_A_BLOCK = {"2": "3", "3": "4"}  # ours count the ReLU


class Encoding(NamedTuple):
    """Which of DeepCubeA's inputs are 1. The others are 0."""

    size: int
    of_cells: Array  # (cells, values, most): those that a cell with that value sets, filled up with _NONE
    always: tuple[int, ...] = ()


def deepcubea(domain: Domain, path: Path, *, device: str = "cpu", threads: int | None = None) -> Heuristic:
    """`path` is a state dict, or the folder of one. `threads` sets torch's, for the whole process."""
    file = Path(path) / FILE if Path(path).is_dir() else Path(path)
    encoding, weights = _encoding(domain), _read(file)
    try:
        if (inputs := weights["fc1.weight"].shape[1]) != encoding.size:
            raise InputError(
                f"{file} is a network of {inputs:,} inputs, but DeepCubeA's for {domain.name} has "
                f"{encoding.size:,}"
            )
        module = _module(weights, encoding)
    except (KeyError, IndexError, RuntimeError) as error:
        raise InputError(f"{file} does not have the layers of DeepCubeA's network") from error
    if threads:
        use_threads(threads)
    model = Model(Architecture("deepcubea", 0, 0, residual=False), {})
    return replace(torch_heuristic(domain, model, module, device), name="deepcubea")


def _read(file: Path) -> dict[str, Tensor]:
    """`weights_only` admits tensors and plain containers, and calls nothing else that a pickle names."""
    try:
        loaded = torch.load(file, map_location="cpu", weights_only=True)
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}") from error
    except pickle.UnpicklingError as error:
        raise InputError(f"{file} is not a state dict: it holds more than tensors, or is damaged") from error
    except Exception as error:  # a file that is cut short fails in many ways
        raise InputError(f"{file} is not a state dict, or is damaged") from error
    if not isinstance(loaded, Mapping) or not all(isinstance(each, Tensor) for each in loaded.values()):
        raise InputError(f"{file} is not a state dict, which maps names to tensors")
    return {str(name).removeprefix("module."): tensor for name, tensor in loaded.items()}


class _Module(ResNetModule):
    of_cells: Tensor
    mixed_precision = False

    def inputs(self, states: Tensor) -> Tensor:
        ones = self.of_cells[torch.arange(states.shape[1], device=states.device), states].flatten(1)
        return self.first.new_zeros(len(states), len(self.first)).scatter_(1, ones, 1)


def _module(weights: dict[str, Tensor], encoding: Encoding) -> _Module:
    """Its first layer has a last row of zeros, for _NONE, and no bias: the running mean takes that in."""
    rows, bias = weights["fc1.weight"].T, weights["fc1.bias"]
    state = {_renamed(name): tensor for name, tensor in weights.items() if not name.startswith("fc1.")}
    state["first"] = torch.cat([rows, torch.zeros_like(rows[:1])])
    state["stem.0.running_mean"] = weights["bn1.running_mean"] - bias - rows[list(encoding.always)].sum(0)
    blocks = sum(bool(re.fullmatch(r"blocks\.\d+\.0\.weight", name)) for name in weights)
    with torch.device("meta"):
        module = _Module(1, encoding.size + 1, len(bias), len(weights["fc2.bias"]), blocks, 1)
    module.load_state_dict(state, assign=True)
    module.register_buffer("of_cells", torch.from_numpy(encoding.of_cells % (encoding.size + 1)), False)
    return module.float()


def _renamed(name: str) -> str:
    layer, _, rest = name.partition(".")
    if layer == "blocks" and rest.count(".") == 2:
        block, place, kind = rest.split(".")
        return f"blocks.{block}.{_IN_A_BLOCK.get(place, place)}.{kind}"
    return f"{_LAYERS.get(layer, layer)}.{rest}"


def _encoding(domain: Domain) -> Encoding:
    identity: dict[str, Any] = domain.identity
    cells, values = domain.rules.cells, domain.values
    if identity.get("domain") == "tiles" and identity["rows"] == identity["cols"]:
        theirs = identity | {"goal": "blank_last"}
        if identity == theirs:
            return Encoding(cells * values, np.arange(cells * values).reshape(cells, values, 1))
        if symmetry := domain.symmetry_to(theirs):
            return Encoding(cells * values, symmetry.inputs.reshape(cells, values, 1))
    elif identity.get("domain") == "lightsout":  # it has six inputs for a light, and uses two
        return Encoding(6 * cells, np.arange(6 * cells).reshape(cells, 6, 1)[:, :2])
    elif identity == {"domain": "cube", "size": 3, "metric": "qtm"}:
        return _cube()
    elif identity == {"domain": "sokoban", "rows": _SIDE, "cols": _SIDE}:
        return _sokoban()
    raise InputError(
        f"DeepCubeA has no network for {domain.name}. It has square tile puzzles whose blank ends in a "
        "corner, the 3x3x3 cube in quarter turns, Lights Out, and 10x10 Sokoban"
    )


def _cube() -> Encoding:
    """The colour of each sticker, one-hot."""
    of_cells = []
    for pieces in pieces_of(3):
        slots = pieces.spun(np.arange(SLOTS)[:, None], np.arange(pieces.sides))
        stickers = DEEPCUBEA_STICKERS[pieces.facelets(3)[slots]]
        for name in pieces.names:
            ones = _COLOURS * stickers + [DEEPCUBEA_FACES.index(face) for face in name]
            of_cells.append(np.pad(ones, ((0, 0), (0, 3 - pieces.sides)), constant_values=_NONE))
    centres = tuple(_COLOURS * (9 * face + 4) + face for face in range(_COLOURS))
    return Encoding(_COLOURS * len(DEEPCUBEA_STICKERS), np.array(of_cells), centres)


def _sokoban() -> Encoding:
    """Four boards: the player, the walls, the boxes and the targets. Our states leave the outer wall out."""
    area, value = _SIDE**2, np.arange(VALUES)
    inner = np.arange(area).reshape(_SIDE, _SIDE)[1:-1, 1:-1].ravel()
    holds = np.stack([value >= PLAYER, value == WALL, value // BOX == 1, value % BOX == TARGET], axis=1)
    of_cells = np.where(holds, inner[:, None, None] + area * np.arange(4), _NONE)
    return Encoding(4 * area, of_cells, tuple(area + np.setdiff1d(np.arange(area), inner)))
