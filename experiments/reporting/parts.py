"""What every format of a report is made from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from experiments.reporting.output.figures import Picture


@dataclass(frozen=True)
class Part:
    title: str
    table: list[dict[str, str]]  # formatted cells under headings
    text_columns: int = 1  # these come first, and the rest are numbers
    notes: Sequence[str] = ()
    facts: dict[str, str] = field(default_factory=dict)  # commit, config, seeds and hardware
    commands: Sequence[str] = ()  # that made its runs
    pictures: Sequence[Picture] = ()
    solutions: dict[str, Any] | None = None  # JSON for the page: the `domain`'s identity, and `samples`
    brief: "Part | None" = None  # with few enough columns for a paper
    pairs: "Part | None" = None
