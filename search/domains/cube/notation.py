"""Facelet strings. Here a cube is the slots of the first stickers of all its pieces.

A facelet string lists the faces U, R, F, D, L, B, each row by row (Kociemba's order). The colours are any six
characters. The centres of a 3x3x3 say which face each belongs to; on a 2x2x2 the corner at DBL does.
"""

import re
from collections import Counter
from functools import cache

import numpy as np

from search.domain import Array
from search.domains.cube.geometry import CORNERS, FACES, OPPOSITE, Pieces, pieces_of
from search.domains.cube.scrambles import TURN, scrambled, solved_facelets, words_of
from search.errors import InputError

_facelets = cache(Pieces.facelets)


def read_facelets(text: str, size: int) -> str:
    """Of a facelet string or a scramble. A long run of face letters with no spaces is facelets."""
    words = words_of(text)
    joined, count = "".join(words), 6 * size * size
    if not joined:
        raise InputError(f"a cube is {count} facelets or a scramble, not empty")
    is_balanced = len(joined) == count and set(Counter(joined).values()) == {size * size}
    if is_balanced and len(words) == count and set(joined) == set(FACES):
        raise InputError(
            f"these {count} letters could be facelets or turns: write facelets without spaces, "
            f"or the first turn as {joined[0]}1"
        )
    has_suffixes, is_short = re.search("['2]", joined), len(joined) < count // 2
    one_by_one = not is_balanced and all(map(TURN.fullmatch, words))
    return (
        scrambled(words, size)
        if (has_suffixes or is_short or one_by_one) and not joined.isdigit()
        else joined
    )


def relative_to(goal: str, facelets: str, size: int) -> str:
    """Each sticker with the letter of its face in `goal`. That cube is solved when this one is the goal."""
    locate_pieces(facelets, size)  # so that a fault is named in the colours that were typed
    if set(_stickers(facelets, size)) != set(_stickers(goal, size)):
        facelets, goal = _in_letters(facelets, size), _in_letters(goal, size)
    if set(_stickers(facelets, size)) != set(_stickers(goal, size)):
        raise InputError("the state and the goal have different pieces; give both in the same colours")
    return repainted(facelets, goal, solved_facelets(size), size)


def repainted(facelets: str, before: str, after: str, size: int) -> str:
    """With the stickers painted so that the cube `before` would become `after`."""
    colours = dict(zip(_stickers(before, size), after, strict=True))
    return "".join(colours[sticker] for sticker in _stickers(facelets, size))


def _stickers(facelets: str, size: int) -> list[tuple[str, frozenset[str]]]:
    """What tells each apart: its colour, and those of its piece."""
    pieces = [frozenset(colour) for colour in facelets]
    for kind in pieces_of(size):
        for place in _facelets(kind, size).reshape(-1, kind.sides).tolist():
            colours = frozenset(facelets[i] for i in place)
            for i in place:
                pieces[i] = colours
    return list(zip(facelets, pieces, strict=True))


def _in_letters(facelets: str, size: int) -> str:
    return facelets if set(facelets) == set(FACES) else write_cube(locate_pieces(facelets, size), size)


def write_cube(cube: Array, size: int) -> str:
    letters = np.repeat(list(FACES), size * size)
    for pieces, slots in zip(pieces_of(size), np.split(cube.astype(np.int64), [8]), strict=False):
        stickers = pieces.spun(slots[:, None], np.arange(pieces.sides))
        letters[_facelets(pieces, size)[stickers.ravel()]] = list("".join(pieces.names))
    return "".join(letters)


def locate_pieces(colours: str, size: int) -> Array:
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
