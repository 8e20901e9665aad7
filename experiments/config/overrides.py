"""From the words that a shell passes to the overrides that Hydra parses, and the values that they give."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from os import fspath
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf.errors import OmegaConfBaseException
from yaml import MarkedYAMLError

from experiments.options import unknown
from experiments.stages.catalogue import GROUPS, KEYS
from search.component import map_leaves
from search.errors import InputError

Typed = dict[str, str]  # the text of each key, in order. A key that is taken back begins with `~`

# Hydra's grammar would split these at commas, refuse accents, `=` and `~`, and turn a node `1e3` into 1000.0.
_TEXT_KEYS = re.compile(
    r"stage|state|instances|shard|label|objective|baseline|title|only|remove|out|store|data_dir|runs"
    r"|.+\.(file|folder|path|model|module|coordinates|goal|levels|dir|submitit_folder)"
)
# A `${` that names neither a key nor a resolver, as in a label for LaTeX.
_PLAIN_DOLLAR = re.compile(rf"(\\*)\$\{{(?!({'|'.join(KEYS)})(\.[\w.]+)?\}}|oc\.\w+:|now:|hydra:)")
# Hydra takes these only in quotes, or as the parts of a list, mapping or call that begins a value.
_NEEDS_QUOTES = re.compile(r"""[^ -~]|[!"#&';<=>^`~]|^[^,]*[\]\[()][^,]*$""")
_STRUCTURED = re.compile(r"""[\[{('"]|\w+\(""")
QUOTED = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_STARTED = time.localtime()


def top_key(word: str) -> str:
    """`limits` for `limits.seconds=5`."""
    return re.split(r"[./=]", word.lstrip("+~"))[0]


def merged_overrides(words: Iterable[str]) -> Typed:
    """The last word wins: `~a` drops `a` and `a.b`, and `a` drops `~a`. Only Hydra's own keys keep a `+`."""
    typed: Typed = {}
    for word in words:
        key, equals, text = (word if top_key(word) == "hydra" else word.lstrip("+")).partition("=")
        if not re.fullmatch(r"\+*~?\w[\w./-]*", key) or not (equals or key.startswith("~")):
            raise InputError(f"{word!r} is not key=value; put quotes round a value that has spaces")
        if top_key(key) not in (*KEYS, "hydra"):
            raise unknown("key", top_key(key), KEYS)
        key = f"~{key}" if key in GROUPS and text == "null" else key
        typed = {k: v for k, v in typed.items() if k != f"~{key}" and not f"~{k}.".startswith(f"{key}.")}
        typed[key] = text
    return typed


def as_words(typed: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(key if key.startswith("~") else f"{key}={text}" for key, text in typed.items())


def is_text(key: str, text: str) -> bool:
    """Whether the value is read as typed. Only a node may be called null."""
    if text == "null":
        return key in ("state", "domain.goal")
    if key == "domain.costs":
        return not text.startswith("{")  # a path or a mapping
    prose = (_NEEDS_QUOTES.search(text) or _PLAIN_DOLLAR.search(text)) and not _STRUCTURED.match(text)
    return bool(_TEXT_KEYS.fullmatch(key) or (top_key(key) in GROUPS and prose))


def to_override(word: str) -> str:
    """In Hydra's grammar."""
    key, equals, text = word.partition("=")
    if key in GROUPS:
        text = quoted(unquoted(text))
    elif is_text(key, text) and not QUOTED.fullmatch(text := _PLAIN_DOLLAR.sub(r"\1\1\\${", text)):
        text = quoted(text)
    return key + equals + text


def forced(word: str) -> str:
    """With `++`. A key need not be in the config yet, since it may be what chooses its group's option."""
    is_plain = word[0] not in "+~" and word.partition("=")[0] not in GROUPS and top_key(word) != "hydra"
    return "++" * is_plain + word


def value_of(key: str, text: str) -> Any:
    return None if key.startswith("~") else parsed(to_override(f"{key}={text}")).value()


@cache
def parsed(override: str) -> Override:
    with short_errors():
        return OverridesParser.create().parse_overrides([override])[0]


def unquoted(text: str) -> str:
    return text[1:-1].replace("\\" + text[0], text[0]) if QUOTED.fullmatch(text) else text


def quoted(text: str) -> str:
    return QuotedString(text, Quote.double).with_quotes()


def escaped(value: Any) -> Any:
    """With all its text and paths kept from interpolation."""
    escape = partial(re.sub, r"(\\*)\$\{", r"\1\1\\${")
    return map_leaves(value, lambda leaf: escape(fspath(leaf)) if isinstance(leaf, str | Path) else leaf)


def dated(word: str) -> str:
    """Fills in `${now:...}` once for a command. Hydra would give each job of a sweep its own time."""
    return re.sub(r"(?<!\\)\$\{now:([^}]*)\}", lambda match: time.strftime(match[1], _STARTED), word)


def filled_in(text: str, typed: Mapping[str, str]) -> str:
    """A key that was typed keeps its spelling, so `1.50` stays that."""
    return re.sub(r"(?<!\\)\$\{([\w.]+)\}", lambda match: unquoted(typed.get(match[1], match[0])), text)


@contextmanager
def short_errors() -> Iterator[None]:
    try:
        yield
    except MissingConfigException as error:
        group, _, name = (error.missing_cfg_file or "").rpartition("/")
        raise unknown(group or "config", name, error.options or ()) from error
    except OverrideParseException as error:
        raise InputError(f"cannot read the value in {error.override.lstrip('+')}") from error
    except MarkedYAMLError as error:
        mark = error.problem_mark
        raise InputError(f"{mark.name}, line {mark.line + 1}: {error.problem}") from error
    except (HydraException, OmegaConfBaseException) as error:
        first, *rest = str(error).replace("++", "").splitlines()
        key, cause = getattr(error, "full_key", None), error.__cause__
        detail = f": {str(cause).splitlines()[0]}" if cause and not rest else ""
        raise InputError(f"{key}: {first}" if key else first + detail) from error
