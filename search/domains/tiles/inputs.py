"""The structure of a board's inputs: each is a tile on a cell, and so a way from that cell to a home."""

import numpy as np

from search.domain import Array
from search.domains.tiles.homes import views
from search.inputs import InputStructure

_REGIONS = 256
_ELSEWHERE = 0.2  # how much a unit attends to what lies outside its region
_PATCH, _LINE = 1.3, 0.5  # the radii of regions, in cells


def input_structure(rows: int, cols: int, home: Array) -> InputStructure:
    """Every view of the board is a symmetry, as if the blank's home had a tile too."""
    count = rows * cols
    cell = np.concatenate([np.arange(count).repeat(count), np.arange(count)])
    is_blank = np.concatenate([np.tile(np.arange(count) == 0, count), np.zeros(count, bool)])
    end = np.where(is_blank, cell, np.concatenate([np.tile(home, count), np.full(count, home[0])]))
    number = np.zeros((2, count, count), np.int64)
    number[blank := is_blank.astype(np.int64), cell, end] = np.arange(len(cell))
    symmetries = [number[blank, view.cells[cell], view.cells[end]] for view in views(rows, cols)]

    (row, col), (end_row, end_col) = np.divmod(cell, cols), np.divmod(end, cols)
    down, right = end_row - row + rows, end_col - col + cols
    heading = 3 * np.sign(end_row - row) + np.sign(end_col - col) + 4
    pairs = [(cell, end_row), (cell, end_col), (end, row), (end, col), (cell, heading), (end, heading)]
    pairs += [(down, right), (row, end_row), (col, end_col)]
    factors = [np.where(is_blank, 0, 1 + first * (2 * count + 9) + second) for first, second in pairs]
    gates = np.stack([cell, np.where(is_blank, count, end)])
    regions = _regions(rows, cols, np.stack([row, col]), np.stack([end_row, end_col]))
    return InputStructure(np.array(symmetries), np.array(factors), gates, regions)


def _regions(rows: int, cols: int, places: Array, homes: Array) -> Array:
    """Tiles get in each other's way if they stand, or belong, near each other or in one line."""
    rng, regions = np.random.default_rng(0), []
    for _ in range(_REGIONS // 8):
        for where in (places, homes, places, homes, places):
            centre = rng.uniform(-0.3, (rows - 0.7, cols - 0.7))
            regions.append(np.exp(-((where.T - centre) ** 2).sum(axis=1) / (2 * _PATCH**2)))
        for where in (places, homes):
            line = rng.integers((rows, cols)[axis := rng.integers(2)])
            regions.append(np.exp(-((where[axis] - line) ** 2) / (2 * _LINE**2)))
        regions.append(np.ones(places.shape[1]))
    return _ELSEWHERE + (1 - _ELSEWHERE) * np.array(regions)
