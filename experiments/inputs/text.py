"""Text files, and the lines that complaints about them name."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import TextIO, TypeVar

from heuristics.tables import claim_memory
from search.errors import InputError
from search.support.machine import MEGABYTE
from search.support.progress import silent

S = TypeVar("S")
T = TypeVar("T")
MOST_MEGABYTES = 256
TITLE_LINES = 50  # how far down a header is looked for
DELIMITERS = ",;\t|"
_BYTES_A_CHARACTER, _BYTES_A_LINE = 8, 500  # about what the parsers need at their peak


def has_suffix(path: Path, suffix: str | tuple[str, ...]) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(suffix)


@contextmanager
def opened(path: Path, errors: str = "strict") -> Iterator[TextIO]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors=errors) as file:
            yield file
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def read_text(path: Path) -> str:
    """The size on disk refuses a large file at once, and the count of blocks one that is packed."""
    with opened(path) as file:
        too_large = path.stat().st_size > MOST_MEGABYTES * MEGABYTE
        blocks = [] if too_large else list(islice(iter(partial(file.read, MEGABYTE), ""), MOST_MEGABYTES))
        if file.read(1):
            raise InputError(f"{path} is larger than {MOST_MEGABYTES} MiB, the limit for a text file")
    text = "".join(blocks)
    require_memory(f"reading {path}", _BYTES_A_CHARACTER * len(text) + _BYTES_A_LINE * text.count("\n"))
    return text


def require_memory(what: str, nbytes: int) -> None:
    if nbytes > 16 * MEGABYTE:  # asking the system costs more than reading a small file
        claim_memory(what, nbytes, "give a smaller input", silent)


def parsed_once(parse: Callable[[Path, str], T]) -> Callable[[Path], T]:
    """For a file that decides the domain and then gives its instances. An edited file is parsed again."""
    cached = lru_cache(maxsize=1)(parse)
    return lambda path: cached(path, read_text(path))


def filled_lines(text: str) -> Iterator[tuple[int, str]]:
    """Those that are not blank, stripped, each with its number."""
    lines = enumerate(map(str.strip, io.StringIO(text)), 1)
    return ((line, text) for line, text in lines if not is_blank(text))


def is_blank(text: str) -> bool:
    """A spreadsheet saves an empty row as bare delimiters."""
    return not text.strip(DELIMITERS + ' "\n')


@contextmanager
def at_line(path: Path, number: int) -> Iterator[None]:
    """Puts the file and line in front of any complaint."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}, line {number}: {error}") from error


def how_to_go_on(before: int, count: int) -> str:
    """Ends the refusal of one of a file's instances, if others could be solved."""
    shorter = f"give first={before} to stop before it, or " * (before > 0)
    return f". To go on without it, {shorter}take it out of the file" * (count > 1)


def parse_each(
    path: Path, lines: Sequence[int], items: Iterable[S], parse: Callable[[S], T], instances: bool = False
) -> list[T]:
    """`lines` has the line of each item. If they are `instances`, a refusal says how to go on."""
    results: list[T] = []
    try:
        for item in items:
            results.append(parse(item))
    except InputError as error:
        advice = how_to_go_on(len(results), len(lines)) * instances
        raise InputError(f"{path}, line {lines[len(results)]}: {error}{advice}") from error
    return results
