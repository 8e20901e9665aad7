"""Turning or reflecting the whole cube, and renaming its colours to match, keeps its distance."""

from itertools import permutations

import numpy as np

from search.domain import Symmetry
from search.domains.cube.geometry import FACES, OPPOSITE, SLOTS, parts_of
from search.inputs import InputStructure


def mirror(size: int) -> Symmetry:
    """The reflection in the centre, which moves every piece; or one that keeps the DBL corner still."""
    return _symmetry(size, OPPOSITE if size == 3 else dict(zip(FACES, "UFRDBL", strict=True)))


def input_structure() -> InputStructure:
    """Of the 3x3x3, with the 16 symmetries that keep the axis through U and D."""
    maps = (dict(zip(FACES, images, strict=True)) for images in permutations(FACES))
    rigid = [faces for faces in maps if all(faces[OPPOSITE[face]] == OPPOSITE[faces[face]] for face in FACES)]
    symmetries = [_symmetry(3, faces).inputs for faces in rigid if faces["U"] in "UD"]
    piece, slot = np.divmod(np.arange(20 * SLOTS), SLOTS)
    slot += SLOTS * (is_edge := piece >= 8)
    place = np.where(is_edge, slot // 2, slot // 3)
    factors, gates = np.stack([slot, piece * SLOTS + place]), np.stack([piece, place])
    return InputStructure(np.array(symmetries), factors, gates, np.ones((1, len(piece))))


def _symmetry(size: int, faces: dict[str, str]) -> Symmetry:
    images, values = [], []
    for pieces, cells in parts_of(size):
        slots = pieces.moved(faces)
        places, spins = np.divmod(slots[:: pieces.sides][: len(cells)], pieces.sides)
        images.append(cells[places])
        values.append(pieces.spun(slots, -spins[:, None]))
    return Symmetry(np.concatenate(images), np.concatenate(values))
