"""The error that users see."""

import re

_ENDLESS_WORD = re.compile(r"(?<!\S)(\S{100})\S{200,}(\S{100})")  # as a damaged file may hold


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause, and needs no traceback."""

    def __str__(self) -> str:
        return _ENDLESS_WORD.sub(r"\1...\2", super().__str__())


def require_positive(group: str, **keys: float | None) -> None:
    """Each of these keys of that config group is finite and above 0, or None."""
    for name, value in keys.items():
        if value is not None and not 0 < value < float("inf"):
            raise InputError(f"{group}.{name} must be above 0, not {value}")
