"""The pickled test sets of DeepCubeA (Agostinelli et al., 2019), read without its code."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
from numpy._core.multiarray import _reconstruct, scalar

from search.domains.cube.geometry import DEEPCUBEA_FACES, DEEPCUBEA_STICKERS
from search.errors import InputError


class _BoardState:
    """Stands in for DeepCubeA's tile puzzles and Lights Out."""

    tiles: Any

    def __str__(self) -> str:
        return " ".join(map(str, self.tiles))


class _CubeState:
    """`colors` says of each sticker where it belongs."""

    colors: Any

    def __str__(self) -> str:
        return "".join(DEEPCUBEA_FACES[home // 9] for home in self.colors[DEEPCUBEA_STICKERS])


class DeepCubeUnpickler(pickle.Unpickler):
    """Admits only what DeepCubeA's test sets are made of."""

    def find_class(self, module: str, name: str) -> Any:
        admitted = {
            ("environments.n_puzzle", "NPuzzleState"): _BoardState,
            ("environments.lights_out", "LOState"): _BoardState,
            ("environments.cube3", "Cube3State"): _CubeState,
            ("numpy.core.multiarray", "scalar"): scalar,
            ("numpy.core.multiarray", "_reconstruct"): _reconstruct,
            ("numpy", "ndarray"): np.ndarray,
            ("numpy", "dtype"): np.dtype,
        }
        if (module, name) not in admitted:
            raise InputError(f"the pickle asks for {module}.{name}, which a test set does not need")
        return admitted[module, name]


def read_test_set(path: Path) -> list[tuple[int, str, float | None]]:
    """The id, state and optimal cost of each instance."""
    with path.open("rb") as file:
        data = DeepCubeUnpickler(file).load()
    states = list(map(str, data["states"]))
    optima = (
        [float(len(moves)) for moves in data["solutions"]] if "solutions" in data else [None] * len(states)
    )
    return list(zip(range(len(states)), states, optima, strict=True))
