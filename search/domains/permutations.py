"""What domains whose states are permutations have in common."""

import re
from typing import Any

import numpy as np

from search.domain import Array
from search.errors import InputError
from search.intrinsics import load_word
from search.jit import Hook, hook

MOST_CELLS = 256
WORD = re.compile(r"[^\s,;\[\](){}]+")  # a number, a colour, or the name of a move
APOSTROPHES = str.maketrans(dict.fromkeys("\u2018\u2019\u02bc\u2032\u00b4`", "'"))  # as editors change them


def parse_numbers(text: str) -> list[int]:
    """Whole numbers between spaces, commas, semicolons, brackets or line breaks."""
    words = WORD.findall(text)
    for word in words:
        if not re.fullmatch(r"[0-9]{1,9}", word):
            raise InputError(f"{word[:20]!r} in the state is not a whole number")
    return [int(word) for word in words]


def require_permutation(numbers: list[int], lowest: int, size: int, name: str) -> None:
    if len(numbers) != size:
        raise InputError(f"a state of {name} has {size} numbers, not {len(numbers)}")
    if missing := sorted(set(range(lowest, lowest + size)) - set(numbers)):
        raise InputError(
            f"a state of {name} holds each of {lowest} to {lowest + size - 1} once, "
            f"but {', '.join(map(str, missing))} is missing"
        )


def random_permutations(count: int, size: int, rng: np.random.Generator) -> Array:
    return rng.permuted(np.tile(np.arange(size, dtype=np.uint8), (count, 1)), axis=1)


def equals_hook(goal_row: Array) -> Hook:
    """(data, row) -> whether the row is `goal_row`, which holds its derived cells too."""
    words = np.pad(goal_row.astype(np.uint8), (0, -len(goal_row) % 8)).view(np.uint64)
    count = len(words)

    @hook
    def is_goal(data: Any, row: Array) -> bool:
        difference = np.uint64(0)
        for i in range(count):
            difference |= load_word(row, i) ^ words[i]
        return difference == 0

    return is_goal
