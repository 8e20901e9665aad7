"""The pieces of a Rubik's cube, and how turns and reflections move them.

A piece, and the place where it belongs, is named by its faces: clockwise for a corner, U or D first, and F or
B first if it has neither. Corners and edges each have 24 *slots* for a sticker: slot `sides * place + i` is
on the i-th face of that place's name.
"""

from typing import NamedTuple

import numpy as np

from search.domain import Array

FACES = "URFDLB"
SLOTS = 24
OPPOSITE = dict(zip(FACES, "DLBURF", strict=True))
# DeepCubeA's number for each facelet. It has the faces in this order, each in columns from the bottom left.
DEEPCUBEA_FACES = "UDLRBF"
DEEPCUBEA_STICKERS = np.rot90(np.arange(54).reshape(6, 3, 3), axes=(1, 2))[
    [DEEPCUBEA_FACES.index(face) for face in FACES]
].ravel()

_NORMAL = dict(
    zip(FACES, np.array([[0, 1, 0], [1, 0, 0], [0, 0, 1]] * 2) * np.repeat([[1], [-1]], 3, 0), strict=True)
)
# The neighbours to the right of a face and below it, as a facelet string draws it.
_RIGHT_AND_BELOW = dict(zip(FACES, ("RF", "BD", "RD", "RB", "FD", "LD"), strict=True))


class Pieces(NamedTuple):
    """The corners or the edges."""

    kind: str
    names: tuple[str, ...]

    @property
    def sides(self) -> int:
        return SLOTS // len(self.names)

    @property
    def slots(self) -> list[tuple[str, str]]:
        """The place and the face of each slot."""
        return [(name, face) for name in self.names for face in name]

    def spun(self, slots: Array, steps: Array | int) -> Array:
        """The slots that many faces further round the same places."""
        return slots - slots % self.sides + (slots + steps) % self.sides

    def moved(self, faces: dict[str, str], layer: str = "") -> Array:
        """(24,) where each slot goes when `faces` maps the places of one layer, or else all places."""
        number = {(frozenset(name), face): slot for slot, (name, face) in enumerate(self.slots)}
        return np.array(
            [
                number[frozenset(faces[side] for side in name), faces[face]] if layer in name else slot
                for slot, (name, face) in enumerate(self.slots)
            ]
        )

    def turned(self, face: str, quarters: int) -> Array:
        """(24,) where each slot goes when `face` turns clockwise."""
        normals = np.array(list(_NORMAL.values()))
        targets = [FACES[i] for i in np.argmax(_rotated(normals, face, quarters) @ normals.T, axis=1)]
        return self.moved(dict(zip(FACES, targets, strict=True)), face)

    def facelets(self, size: int) -> Array:
        """(24,) where each slot stands in a facelet string."""

        def offset(name: str, towards: str) -> int:
            return size - 1 if towards in name else 0 if OPPOSITE[towards] in name else 1

        def index(name: str, face: str) -> int:
            right, below = list(_RIGHT_AND_BELOW[face])
            return (FACES.index(face) * size + offset(name, below)) * size + offset(name, right)

        return np.array([index(name, face) for name, face in self.slots])


CORNERS = Pieces("corner", ("URF", "UFL", "ULB", "UBR", "DFR", "DLF", "DRB", "DBL"))
EDGES = Pieces("edge", ("UR", "UF", "UL", "UB", "DR", "DF", "DL", "DB", "FR", "FL", "BL", "BR"))


def pieces_of(size: int) -> tuple[Pieces, ...]:
    return (CORNERS, EDGES)[: size - 1]


def parts_of(size: int) -> list[tuple[Pieces, Array]]:
    """Each kind of piece, and its cells in a state."""
    return [(CORNERS, np.arange(7))] if size == 2 else [(CORNERS, np.arange(8)), (EDGES, np.arange(8, 20))]


def turned_facelets(face: str, layers: range, quarters: int, size: int) -> Array:
    """For each facelet, the one that comes to it when those layers, counted from `face`, turn as it does."""
    offsets = range(1 - size, size, 2)
    points = np.array(
        [
            size * _NORMAL[each] + x * _NORMAL[right] + y * _NORMAL[below]
            for each, (right, below) in zip(FACES, map(tuple, _RIGHT_AND_BELOW.values()), strict=True)
            for y in offsets
            for x in offsets
        ]
    )
    moves = np.isin(np.maximum(size - 1 - points @ _NORMAL[face], 0) // 2, layers)
    sources = np.where(moves[:, None], _rotated(points, face, -quarters), points)
    return np.argmax((sources[:, None] == points).all(axis=2), axis=1)


def _rotated(points: Array, face: str, quarters: int) -> Array:
    axis = _NORMAL[face]
    for _ in range(quarters % 4):
        points = np.outer(points @ axis, axis) - np.cross(axis, points)
    return points
