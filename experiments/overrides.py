"""From the words that a shell passes to the overrides that Hydra parses."""

import re
from dataclasses import fields

from hydra.core.override_parser.types import Quote, QuotedString

from experiments.config import GROUPS, Config
from experiments.options import unknown
from search.errors import InputError

# Hydra's grammar would split these at commas, refuse accents, `=` and `~`, and turn a node `1e3` into 1000.0.
_TEXT_KEYS = {
    *("state", "instances", "label", "only", "out", "store", "data_dir", "runs"),
    *(
        "domain.file",
        "domain.coordinates",
        "domain.goal",
        "domain.levels",
        "heuristic.model",
        "heuristic.path",
    ),
}
_KEYS = [field.name for field in fields(Config) if field.name not in ("stage", "words")]


def top_key(word: str) -> str:
    """`limits` for `limits.seconds=5`."""
    return re.split(r"[./=]", word.lstrip("+"))[0]


def to_override(word: str, *, sweep: bool = False) -> str:
    """Keys are added with `++`, since the targets' signatures check them and the YAML files need not."""
    key, equals, value = word.lstrip("+").partition("=")
    if not equals or not re.fullmatch(r"\w[\w./]*", key):
        raise InputError(f"{word!r} is not key=value; put quotes round a value that has spaces")
    if top_key(key) == "hydra":
        return word
    if top_key(key) not in _KEYS:
        raise unknown("key", top_key(key), _KEYS)
    if key in GROUPS:
        return f"{key}={value}"
    if key in _TEXT_KEYS and not re.fullmatch(r"""(['"]).*\1""", value, re.DOTALL):
        parts = value.split(",") if sweep and key != "state" else [value]
        value = ",".join(QuotedString(part, Quote.double).with_quotes() for part in parts)
    return f"++{key}={value}"
