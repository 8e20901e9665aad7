"""Facelet strings and scrambles. Here a cube is the slots of the first stickers of all its pieces.

A facelet string lists the faces U, R, F, D, L, B, each row by row (Kociemba's order). The colours are any six
characters. The centres of a 3x3x3 say which face each belongs to; on a 2x2x2 the corner at DBL does.
"""

import re
from collections import Counter
from functools import cache

import numpy as np

from search.domain import Array
from search.domains.cube.geometry import CORNERS, FACES, OPPOSITE, Pieces, pieces_of
from search.domains.permutations import APOSTROPHES
from search.errors import InputError

SUFFIXES = {1: "", 3: "'", 2: "2"}  # by clockwise quarters
_TURN = re.compile(r"([URFDLB])(2'?|'2?|[13]|)")
_QUARTERS = {"": 1, "1": 1, "'": 3, "3": 3}
_SEPARATORS = re.compile(r"[\s,;/|()]+")
_LIST = re.compile(r"\[([^][]*)]")
_turned = cache(Pieces.turned)
_facelets = cache(Pieces.facelets)


def read_cube(text: str, size: int) -> Array:
    """Turns without spaces could be a facelet string, and are taken for one if they look like a long one."""
    if (listed := _LIST.fullmatch(text.strip())) and text.count(",") == 1:
        raise InputError(
            f"{text[:40]} could be a list of turns or a commutator; write the turns without brackets"
        )
    words = [
        word for word in _SEPARATORS.split((listed[1] if listed else text).translate(APOSTROPHES)) if word
    ]
    joined, count = "".join(words), 6 * size * size
    if not joined:
        raise InputError(f"a cube is {count} facelets or a scramble, not empty")
    numbered = joined.isdigit()
    has_suffixes = not numbered and re.search("['2]", joined) is not None
    one_by_one = len(words) == len(joined) and set(joined) <= set(FACES)
    if has_suffixes or one_by_one or (len(joined) < count // 2 and not numbered):
        if one_by_one and len(joined) == count and set(Counter(joined).values()) == {size * size}:
            raise InputError(
                f"these {count} letters could be facelets or turns: write facelets without spaces, "
                f"or the first turn as {joined[0]}1"
            )
        joined = write_cube(_scrambled(words, size), size)
    return _from_facelets(joined, size)


def write_cube(cube: Array, size: int) -> str:
    letters = np.repeat(list(FACES), size * size)
    for pieces, slots in zip(pieces_of(size), np.split(cube.astype(np.int64), [8]), strict=False):
        stickers = pieces.spun(slots[:, None], np.arange(pieces.sides))
        letters[_facelets(pieces, size)[stickers.ravel()]] = list("".join(pieces.names))
    return "".join(letters)


def _scrambled(words: list[str], size: int) -> Array:
    cube = {pieces: pieces.sides * np.arange(len(pieces.names)) for pieces in pieces_of(size)}
    for word in words:
        if _TURN.sub("", word):
            raise InputError(
                f"{word[:20]!r} is not a face turn such as R, U' or F2, "
                f"and the state is not {6 * size * size} facelets"
            )
        for face, suffix in _TURN.findall(word):
            quarters = _QUARTERS.get(suffix, 2)
            cube = {pieces: _turned(pieces, face, quarters)[slots] for pieces, slots in cube.items()}
    return np.concatenate(list(cube.values()))


def _from_facelets(colours: str, size: int) -> Array:
    area, counts = size * size, Counter(colours)
    if len(colours) != 6 * area:
        raise InputError(f"a {size}x{size}x{size} cube has {6 * area} facelets, not {len(colours)}")
    if set(counts.values()) != {area}:
        wrong = ", ".join(f"{count} of {colour}" for colour, count in counts.items() if count != area)
        raise InputError(f"a cube has {area} facelets of each of six colours, but this has {wrong}")
    seen = {
        pieces: [
            "".join(colours[i] for i in place) for place in _facelets(pieces, size).reshape(-1, pieces.sides)
        ]
        for pieces in pieces_of(size)
    }
    faces = _faces_by_centres(colours) if size == 3 else _faces_by_corner(seen[CORNERS])
    return np.concatenate([_locate(pieces, places, faces) for pieces, places in seen.items()])


def _faces_by_centres(colours: str) -> dict[str, str]:
    centres = colours[4::9]
    if len(set(centres)) != 6:
        raise InputError(f"the six centres must differ, but they are {centres}")
    return dict(zip(centres, FACES, strict=True))


def _faces_by_corner(corners: list[str]) -> dict[str, str]:
    """The colour opposite another is the one that shares the fewest corners with it: none, on a real cube."""
    faces = dict(zip(corners[-1], CORNERS.names[-1], strict=True))
    others = sorted(set("".join(corners)) - set(faces))
    for colour, face in list(faces.items()):
        shared = {other: sum(colour in corner and other in corner for corner in corners) for other in others}
        faces[min(others, key=shared.__getitem__)] = OPPOSITE[face]
    if len(set(faces.values())) != 6:
        raise InputError(
            f"no cube has the corners {' '.join(corners)}: its colours form no three opposite pairs"
        )
    return faces


def _locate(pieces: Pieces, places: list[str], faces: dict[str, str]) -> Array:
    """The slot of each piece's first sticker, from the colours seen at each place."""
    found: dict[str, int] = {}
    for place, colours in enumerate(places):
        sides, where = "".join(faces[colour] for colour in colours), pieces.names[place]
        spins = [sides[i:] + sides[:i] for i in range(pieces.sides)]
        name = next((spin for spin in spins if spin in pieces.names), None)
        if name is None:
            raise InputError(f"the {pieces.kind} at {where} reads {colours}, and this cube has no such piece")
        if name in found:
            first = pieces.names[found[name] // pieces.sides]
            raise InputError(f"the {pieces.kind} {colours} appears twice, at {first} and at {where}")
        found[name] = pieces.sides * place + spins.index(name)
    return np.array([found[name] for name in pieces.names])
