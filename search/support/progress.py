"""How long work says how far it has come."""

from collections.abc import Callable

Progress = Callable[[str], None]  # takes one line of text


def silent(line: str) -> None:
    pass
