"""What domains whose states are permutations have in common."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from search.compiler.intrinsics import load_word
from search.domain import Array
from search.errors import InputError
from search.jit import Hook, hook

MOST_CELLS = 256
WORD = re.compile(r"[^\s,;\[\](){}]+")  # a number, a colour, or the name of a move
APOSTROPHES = str.maketrans(dict.fromkeys("\u2018\u2019\u02bc\u2032\u00b4`", "'"))  # as editors change them


def parse_numbers(text: str) -> list[int]:
    """Whole numbers between spaces, commas, semicolons, brackets or line breaks."""
    return [int(w) if w.isdecimal() and len(w) < 10 else _whole(w) for w in WORD.findall(text)]


def _whole(word: str) -> int:
    """As pandas and `numpy.savetxt` write one. `1.000` may be a thousand."""
    if not re.fullmatch(r"[0-9]{1,9}\.0|[0-9]\.[0-9]+e\+0[0-8]", word) or float(word) % 1:
        raise InputError(f"{word[:20]!r} in the state is not a whole number from 0 to 999,999,999")
    return int(float(word))


def require_permutation(numbers: list[int], lowest: int, size: int, name: str) -> None:
    if len(numbers) != size:
        raise InputError(f"a state of {name} has {size} numbers, not {len(numbers)}")
    if missing := sorted(set(range(lowest, lowest + size)) - set(numbers)):
        raise InputError(
            f"a state of {name} holds each of {lowest} to {lowest + size - 1} once, "
            f"but {', '.join(map(str, missing))} is missing"
        )


def inverse_fault(inverse: Sequence[int] | None, actions: int) -> str | None:
    if inverse is None or (len(inverse) == actions and set(inverse) <= set(range(actions))):
        return None
    return f"inverse must give an action from 0 to {actions - 1} for each of them: {inverse}"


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
