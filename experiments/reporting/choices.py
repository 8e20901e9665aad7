"""What the user asks of a report: the keys `title`, `baseline` and `table`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from experiments.config.overrides import escaped, quoted
from experiments.options import construct, unknown
from experiments.reporting.output.columns import MEASURES
from search.errors import InputError

ARTICLE_WIDTH = 345.0  # in points, of the text of LaTeX's `article`
_MOST_NAMED = 12


@dataclass(frozen=True, kw_only=True)
class Layout:
    columns: tuple[str, ...] = ()
    rows: tuple[str, ...] = ()
    names: dict[str, Any] = field(default_factory=dict)
    across: str | None = None
    intervals: bool = False
    width: float = ARTICLE_WIDTH

    def __post_init__(self) -> None:
        for name in set(self.columns) - set(MEASURES):
            raise unknown("column of table.columns", name, MEASURES)
        if not self.width >= 100:
            raise InputError(f"table.width is in points and must be 100 or more, not {self.width:g}")

    @cached_property
    def new_names(self) -> dict[str, str]:
        """`table.names.search.weight=w` arrives as a mapping within a mapping."""
        return dict(_dotted(self.names))

    def renamed(self, text: str) -> str:
        """By its whole text, or else by its first word."""
        first, space, rest = text.partition(" ")
        return self.new_names.get(text, self.new_names.get(first, first) + space + rest)

    def key_name(self, key: str) -> str:
        """`batch size` for `search.batch_size`."""
        plain = re.sub(r"^limits\.(.*)", r"limit on \1", re.sub(r"^(search|heuristic)\.", "", key))
        return self.new_names.get(key, re.sub(r"[._]", " ", plain))


@dataclass(frozen=True)
class Choices:
    title: str | None = None
    baseline: str | None = None
    table: Layout = field(default_factory=Layout)

    @classmethod
    def of(cls, *sources: Any) -> "Choices":
        """Each source has the three keys as attributes. Where the first leaves one open, the next decides."""
        title, baseline = (
            next(filter(None, (getattr(source, key) for source in sources)), None)
            for key in ("title", "baseline")
        )
        table = {
            key: value for each in sources[::-1] for key, value in each.table.items() if value is not None
        }
        return cls(title, baseline, construct(Layout, table, "table."))

    @property
    def words(self) -> list[str]:
        """That ask for the same on the command line."""
        texts = {"title": self.title, "baseline": self.baseline}
        values = {key: getattr(self.table, key) for key in vars(Layout())}
        changed = {key: value for key, value in values.items() if value != getattr(Layout(), key)}
        return [
            *(f"{key}={text}" for key, text in texts.items() if text),
            *(f"table.{key}={_typed(value)}" for key, value in changed.items()),
        ]


def words_of(method: Mapping[Any, Any]) -> set[str]:
    """By which `baseline` and `table.rows` may name it. It may be a published figure."""
    if "credit" in method:
        return _words(f"{method['label']} {method['search_label']} published")
    return _words(f"{method['name']} heuristic={method['heuristic']} search={method['search']}")


def matches(wanted: str, words: set[str]) -> bool:
    return _words(wanted) <= words


def nothing_named(key: str, text: str, known: Iterable[str]) -> InputError:
    return InputError(
        f"{key}={text} names nothing here; there are {'; '.join([*dict.fromkeys(known)][:_MOST_NAMED])}"
    )


def _words(text: str) -> set[str]:
    return set(text.replace(", ", " ").split())


def _dotted(names: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in names.items():
        yield from (
            _dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else [(f"{prefix}{key}", str(value))]
        )


def _typed(value: Any) -> str:
    """In Hydra's grammar, which allows no quotes round the key of a mapping."""
    if isinstance(value, dict):
        keys = (re.sub(r"[\\()\[\]{}:=, ]", r"\\\g<0>", str(key)) for key in value)
        return (
            "{"
            + ",".join(f"{key}:{_typed(item)}" for key, item in zip(keys, value.values(), strict=True))
            + "}"
        )
    if isinstance(value, tuple):
        return f"[{','.join(map(_typed, value))}]"
    if isinstance(value, str):
        return value if re.fullmatch(r"[A-Za-z][\w.]*", value, re.ASCII) else quoted(escaped(value))
    return str(value).lower().removesuffix(".0")
