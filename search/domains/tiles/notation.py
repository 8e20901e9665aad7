"""A board as people type it."""

import re

import numpy as np

from search.domain import Array
from search.domains.permutations import WORD, parse_numbers, require_permutation

_BLANK = re.compile(r"_+|-+|[xXbB.*#?\u25a1]|blank", re.IGNORECASE)
_MARKS = str.maketrans("/|'\"", "    ")  # between rows, and round the items of a printed list
_HEXADECIMAL = 16


def read_board(text: str, rows: int, cols: int, name: str) -> Array:
    """The tiles row by row. Where each has one digit, those of the board or of a row may stand together."""
    words, cells = WORD.findall(text.translate(_MARKS)), rows * cols
    if cells <= _HEXADECIMAL and len(words) in (1, rows) and set(map(len, words)) == {cells // len(words)}:
        words = list("".join(words))
        if cells > 10:
            words = [str(int(word, 16)) if word in "abcdefABCDEF" else word for word in words]
    numbers = [int(word) if word.isdecimal() and len(word) < 4 else _number(word) for word in words]
    require_permutation(numbers, 0, cells, name)
    return np.array(numbers, np.uint8)


def _number(word: str) -> int:
    return 0 if _BLANK.fullmatch(word) else parse_numbers(word)[0]
