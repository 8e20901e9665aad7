"""From an error in a user's own code to one short message with the file and line."""

import dis
import linecache
import os
import re
import sysconfig
import textwrap
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any

from search.errors import InputError

_ROOT = Path(__file__).resolve().parents[2]
_LIBRARIES = (
    *(_ROOT / package for package in ("search", "heuristics", "train", "experiments")),
    *(Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "purelib", "platlib", "scripts")),
)
_INSTALLED = {"site-packages", "dist-packages"}
_PLACE = re.compile(r'File "(.+)", line (\d+)|(?:During: .* at|Raised from) (.+) \((\d+)\)$', re.MULTILINE)
_NEW_FAILURE = re.compile(r"Failed in nopython mode pipeline.*\n")
_ALLOCATES = re.compile(r"NRT|Only accept returning of array")
_BAD_INDEX = "index is out of bounds"  # all that numba says
_LONGEST_REASON = 200


@cache
def is_library(file: str) -> bool:
    """Whether it is hstar's, Python's or an installed package's. Code typed at a prompt is not."""
    path = Path(file).resolve()
    in_library = not _INSTALLED.isdisjoint(path.parts) or any(map(path.is_relative_to, _LIBRARIES))
    return in_library or file.startswith("<frozen")


def is_users(file: str) -> bool:
    """Whether it is a file of the user's own."""
    return not is_library(file) and os.path.isfile(file)


def at_source(file: str, line: int, reason: str) -> str:
    return f"{file}, line {line}: {reason}\n    {linecache.getline(file, line).strip()}".rstrip()


@contextmanager
def user_errors(active: bool) -> Iterator[None]:
    """An exception in the user's code becomes an InputError with its file and line."""
    try:
        yield
    except Exception as error:
        if not active or isinstance(error, InputError):
            raise
        if isinstance(error, IndexError) and str(error) == _BAD_INDEX:
            raise InputError("an index is out of bounds in the domain; `hstar check` shows where") from error
        if message := raised(error):
            raise InputError(message) from error
        raise


def raised(error: BaseException) -> str | None:
    """Names the innermost line of the user's that the exception passed through, if there is one."""
    if isinstance(error, SyntaxError) and is_users(error.filename or ""):
        return at_source(error.filename or "", error.lineno or 1, f"{type(error).__name__}: {error.msg}")
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if is_users(frame.filename):
            return at_source(frame.filename, frame.lineno or 1, f"{type(error).__name__}: {error}")
    return None


def users_code(values: Iterable[Any]) -> list[CodeType]:
    return [value for value in values if isinstance(value, CodeType) and is_users(value.co_filename)]


def rejection(error: Exception, frozen: Iterable[Any]) -> str | None:
    """Why numba refused a line of the user's, if it did. Its message nests failures, the innermost first."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    for place in _PLACE.finditer(text):
        if is_users(file := place[1] or place[3]):
            return at_source(os.path.abspath(file), int(place[2] or place[4]), _reason(text[: place.start()]))
    if undefined := re.search(r"NameError: name '(\w+)' is not defined", text):  # comes with no place
        for code in users_code(frozen):
            for step in dis.get_instructions(code):
                if step.opname == "LOAD_GLOBAL" and step.argval == undefined[1] and step.positions:
                    return at_source(code.co_filename, step.positions.lineno or 1, undefined[0])
    return None


def _reason(text: str) -> str:
    if _ALLOCATES.search(text):
        return (
            "compiled code cannot make or return an array or a list; work in place, with numbers and tuples"
        )
    failure = _NEW_FAILURE.split(text)[-1].strip()
    call = re.search(r"No implementation of function .*found for signature:\s+>>> (.*)", failure)
    reason = f"there is no {call[1]}" if call else failure.partition("\n")[0]
    return f"numba cannot compile this: {textwrap.shorten(reason, _LONGEST_REASON)}"
