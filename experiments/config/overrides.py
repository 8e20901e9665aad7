"""From the words that a shell passes to the overrides that Hydra parses."""

import re
import time
from collections.abc import Iterable, Mapping
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from experiments.config import GROUPS, defaults
from experiments.options import unknown
from search.errors import InputError

# Hydra's grammar would split these at commas, refuse accents, `=` and `~`, and turn a node `1e3` into 1000.0.
_TEXT_KEYS = re.compile(
    r"stage|state|instances|shard|label|objective|baseline|title|only|remove|out|store|data_dir|runs"
    r"|.+\.(file|folder|path|model|module|coordinates|goal|levels|dir|submitit_folder)"
)
_KEYS = list(defaults())
# A `${` that names neither a key nor a resolver, as in a label for LaTeX.
_PLAIN_DOLLAR = re.compile(rf"(\\*)\$\{{(?!({'|'.join(_KEYS)})(\.[\w.]+)?\}}|oc\.\w+:|now:|hydra:)")
# Hydra takes these only in quotes, or as the parts of a list, mapping or call that begins a value.
_NEEDS_QUOTES = re.compile(r"""[^ -~]|[!"#&';<=>^`~]|^[^,]*[\]\[()][^,]*$""")
_STRUCTURED = re.compile(r"""[\[{('"]|\w+\(""")
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ITEM = re.compile(rf"(?:^|,)\s*({_QUOTED}|(?:\$\{{[^}}]*\}}|[^,])*)(?=,|$)", re.DOTALL)
_is_quoted = re.compile(_QUOTED, re.DOTALL).fullmatch
_STARTED = time.localtime()


def top_key(word: str) -> str:
    """`limits` for `limits.seconds=5`."""
    return re.split(r"[./=]", word.lstrip("+~"))[0]


def merged_overrides(words: Iterable[str]) -> dict[str, str]:
    """The value of each key. The last word on a key wins, be it `key=value` or `~key`."""
    typed: dict[str, str] = {}
    for word in words:
        key, _, value = _checked(word).partition("=")
        if key.startswith("~"):
            typed = {other: text for other, text in typed.items() if not _within(other, key[1:])}
        else:
            typed = {k: text for k, text in typed.items() if not (k[0] == "~" and _within(key, k[1:]))}
        typed[key] = value
    return typed


def _within(key: str, group: str) -> bool:
    return f"{key}.".startswith(f"{group}.")


def _checked(word: str) -> str:
    """Without the `+` that Hydra's users put before a new key."""
    key, equals, value = word.lstrip("+").partition("=")
    if not re.fullmatch(r"~?\w[\w./-]*", key) or not (equals or key.startswith("~")):
        raise InputError(f"{word!r} is not key=value; put quotes round a value that has spaces")
    if top_key(key) not in (*_KEYS, "hydra"):
        raise unknown("key", top_key(key), _KEYS)
    if top_key(key) == "hydra":
        return word
    return f"~{key}" if key in GROUPS and value == "null" else word.lstrip("+")


def is_text(key: str, value: str) -> bool:
    """Whether the value is read as typed. Only a node may be called null."""
    if value == "null":
        return key in ("state", "domain.goal")
    if key == "domain.costs":
        return not value.startswith("{")  # a path or a mapping
    prose = (_NEEDS_QUOTES.search(value) or _PLAIN_DOLLAR.search(value)) and not _STRUCTURED.match(value)
    return bool(_TEXT_KEYS.fullmatch(key) or (top_key(key) in GROUPS and prose))


def text_values(key: str, text: str) -> list[str]:
    """The values in a sweep. A comma parts them, unless it is in quotes, in `${...}` or in a state."""
    if key == "shard" and (count := re.fullmatch(r"all/([1-9]\d*)", text)):
        return [f"{number}/{count[1]}" for number in range(1, int(count[1]) + 1)]
    choice = re.fullmatch(r"choice\((.*)\)", text, re.DOTALL)
    items = _ITEM.findall(choice[1] if choice else text)
    whole = len(items) == 1 or (key == "state" and not all(map(_is_quoted, items)))
    return [text] if whole and not choice else list(map(unquoted, items))


def unquoted(text: str) -> str:
    return text[1:-1].replace("\\" + text[0], text[0]) if _is_quoted(text) else text


def quoted(text: str) -> str:
    return QuotedString(text, Quote.double).with_quotes()


def escaped(value: Any) -> Any:
    """With all its text kept from interpolation."""
    if type(value) is dict:
        return {key: escaped(item) for key, item in value.items()}
    if type(value) is list:
        return list(map(escaped, value))
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def dated(word: str) -> str:
    """Fills in `${now:...}` once for a command. Hydra would give each job of a sweep its own time."""
    return re.sub(r"(?<!\\)\$\{now:([^}]*)\}", lambda match: time.strftime(match[1], _STARTED), word)


def filled_in(text: str, typed: Mapping[str, str]) -> str:
    """A key that was typed keeps its spelling, so `1.50` stays that."""
    return re.sub(r"(?<!\\)\$\{([\w.]+)\}", lambda match: unquoted(typed.get(match[1], match[0])), text)


def to_override(word: str) -> str:
    """In Hydra's grammar."""
    key, equals, value = word.partition("=")
    if key in GROUPS:
        return f"{key}={quoted(unquoted(value))}"
    if is_text(key, value):
        value = _PLAIN_DOLLAR.sub(r"\1\1\\${", value)
        value = value if _is_quoted(value) else quoted(value)
    return key + equals + value
