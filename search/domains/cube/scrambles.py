"""Scrambles in Singmaster's notation: turns of faces, of two layers, of slices and of the whole cube."""

import re
from functools import cache

import numpy as np

from search.domain import Array
from search.domains.cube.geometry import FACES, turned_facelets
from search.domains.permutations import APOSTROPHES
from search.errors import InputError

SUFFIXES = {1: "", 3: "'", 2: "2"}  # by clockwise quarters
TURN = re.compile(r"([URFDLB]w?|[urfdlbMESxyzXYZ])(2'?|'2?|[13]|)")
_QUARTERS = {"": 1, "1": 1, "'": 3, "3": 3}
_FOLLOWS = dict(zip("MESXYZ", "LDFRUF", strict=True))  # the face that a slice or a rotation turns as
_SEPARATORS = re.compile(r"[\s,;/|()]+")
_LIST, _REPEAT = (
    re.compile(r"\[([^][]*)]"),
    re.compile(r"\(([^()]*[A-Za-z][^()]*)\)([1-9][0-9]{0,2}(?![0-9]))?"),
)
_MOST_LETTERS, _MOST_WIDE = 2**20, 3


def solved_facelets(size: int) -> str:
    return "".join(face * size * size for face in FACES)


def words_of(text: str) -> list[str]:
    """With each repeat, such as `(R U)3`, written out."""
    if listed := _LIST.fullmatch(text.strip()):
        if text.count(",") == 1:
            raise InputError(
                f"{text[:40]} could be a list of turns or a commutator; write the turns without brackets"
            )
        text = listed[1]
    while group := _REPEAT.search(text):
        text = f"{text[: group.start()]}{f' {group[1]} ' * int(group[2] or 1)}{text[group.end() :]}"
        if len(text) > _MOST_LETTERS:
            raise InputError(f"the scramble has over {_MOST_LETTERS:,} letters with its repeats")
    return [word for word in _SEPARATORS.split(text.translate(APOSTROPHES)) if word]


def scrambled(words: list[str], size: int) -> str:
    """The facelets of a solved cube after those turns, as it is then held."""
    for word in words:
        if TURN.sub("", word):
            raise InputError(
                f"{word[:20]!r} is not a turn such as R, U', F2, Rw, M or x, "
                f"and the state is not {6 * size * size} facelets"
            )
    turns = [turn for word in words for turn in TURN.findall(word)]
    if len(turns) > _MOST_WIDE and all(letter in FACES.lower() for letter, _ in turns):
        raise InputError("a small letter turns two layers, and these are all small; write R for one, or Rw")
    facelets = np.array(list(solved_facelets(size)))
    for letter, suffix in turns:
        facelets = facelets[_turn(letter, _QUARTERS.get(suffix, 2), size)]
    return "".join(facelets)


@cache
def _turn(letter: str, quarters: int, size: int) -> Array:
    if letter in "MES" and size == 2:
        raise InputError(f"a 2x2x2 cube has no middle layer for {letter} to turn")
    face, is_rotation = letter[0].upper(), letter in "xyzXYZ"
    layers = range(1, 2) if letter in "MES" else range(size if is_rotation else 1 if letter in FACES else 2)
    return turned_facelets(_FOLLOWS.get(face, face), layers, quarters, size)
