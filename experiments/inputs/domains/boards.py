"""Boards that are drawn row by row, each perhaps below a line that gives its size."""

import re
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path

from experiments.config import Group
from experiments.inputs.text import TITLE_LINES, filled_lines, opened
from search.domain import Domain
from search.domains.permutations import WORD
from search.errors import InputError

_SIZE = re.compile(r"([1-9][0-9]?)(?:[\s,;x\u00d7]+([1-9][0-9]?))?[,;]*")
_REMARK = re.compile(r"\s+#\s*[A-Za-z].*")


def drawn_boards(path: Path, lines: dict[int, str], domain: Domain) -> dict[int, str]:
    """By its first line. `lines` are those that are neither empty nor comments."""
    texts = {line: _REMARK.sub("", text) for line, text in lines.items()}
    rows, cols = domain.identity.get("rows", 0), domain.identity.get("cols", 0)
    if rows and (stated := _stated_size(list(texts.values()))):
        if stated != (rows, cols):
            raise InputError(
                f"{path}, line {min(lines)}: this board is {stated[0]}x{stated[1]}, and the run is for "
                f"{domain.name}; give domain=tiles domain.rows={stated[0]} domain.cols={stated[1]}"
            )
        blocks = _counted(texts, stated)
    else:
        blocks = _parted(texts)
        if all(len(block) % (rows or 1) == 0 for block in blocks) and _lengths(texts.values()) == {cols}:
            blocks = _counted(texts, (rows, cols))
    return {block[0]: "\n".join(texts[line] for line in block) for block in blocks}


def implied_board(path: Path) -> Group:
    """The keys of a tile puzzle, if the file begins with the size of a board and its rows."""
    with suppress(InputError), opened(path) as file:  # reading the states will say so
        lines = filled_lines("".join(islice(file, 2 * TITLE_LINES)))
        if size := _stated_size([_REMARK.sub("", text) for _, text in lines if not text.startswith("#")]):
            return dict(zip(("rows", "cols"), size, strict=True))
    return {}


def _parted(texts: dict[int, str]) -> list[list[int]]:
    """The lines of each board, where empty lines or comments lie between the boards."""
    runs = groupby(enumerate(texts), lambda pair: pair[1] - pair[0])
    return [[line for _, line in run] for _, run in runs]


def _counted(texts: dict[int, str], size: tuple[int, int]) -> list[list[int]]:
    """The lines of each board of that size, without those that state it."""
    blocks, waiting = [], deque(texts)
    is_stated = _stated_size(list(texts.values())) is not None
    while waiting:
        if is_stated and _size(texts[waiting[0]]) == size and len(waiting) > 1:
            waiting.popleft()
        blocks.append([waiting.popleft() for _ in range(min(size[0], len(waiting)))])
    return blocks


def _stated_size(texts: list[str]) -> tuple[int, int] | None:
    """That of the first line, if such a board follows. Two numbers may also be a row of a narrow board."""
    if not (texts and (size := _size(texts[0]))) or min(size) < 2 or len(texts) <= size[0]:
        return None
    is_row = _lengths(texts[:1]) == {size[1]} and len(texts) % size[0] == 0
    return size if _lengths(texts[1 : size[0] + 1]) == {size[1]} and not is_row else None


def _lengths(texts: Iterable[str]) -> set[int]:
    return {len(WORD.findall(text)) for text in texts}


def _size(text: str) -> tuple[int, int] | None:
    match = _SIZE.fullmatch(text)
    return (int(match[1]), int(match[2] or match[1])) if match else None
