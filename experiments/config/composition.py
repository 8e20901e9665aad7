"""From keys to a `Config`, for the command line and for `Lab`.

Hydra composes the files that the keys choose. That is slow, so the jobs of a sweep share it, and the other
keys are set on the result.
"""

import secrets
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from functools import reduce
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Transformer
from omegaconf import MISSING

from experiments.config import COMPONENTS, GROUPS, Config, Source, as_words, defaults
from experiments.config.loader import Loader, short_errors
from experiments.config.overrides import filled_in, is_text, quoted, text_values, to_override, unquoted
from experiments.config.resolver import Resolver
from experiments.options import construct, unknown
from search.errors import InputError


class Composer(Loader):
    """For one command. `hydra` are its keys that begin so, as typed."""

    def __init__(self, source: Source, hydra: Mapping[str, str] | None = None) -> None:
        super().__init__(source)
        self.hydra, self.launch = [to_override(word) for word in as_words(hydra or {})], secrets.token_hex(4)

    def overrides(self, typed: Mapping[str, str]) -> list[str]:
        """For Hydra to compose. It cannot take a key back to its default, so such words are left out."""
        return [*(to_override(word) for word in as_words(typed) if not word.startswith("~")), *self.hydra]

    def of_words(self, stage: str, typed: Mapping[str, str]) -> Config:
        typed = {key: filled_in(text, typed) if is_text(key, text) else text for key, text in typed.items()}
        return self.config(stage, {key: _value(key, text) for key, text in typed.items()}, as_words(typed))

    def config(self, stage: str, keys: Mapping[str, Any], words: tuple[str, ...]) -> Config:
        """`keys` are dotted. A group's own key names its option, and a key led by `~` is taken back."""
        tree = _merged(defaults(), deepcopy(self.files(keys)))
        for key, value in keys.items():
            if key.startswith("~") or not self._is_choice(key):
                _set(tree, key, value)
        if tree["experiment"] and stage != "reproduce":
            raise InputError(
                f"experiment={tree['hydra']['runtime']['choices']['experiment']} is for `hstar reproduce`. "
                f"One that holds keys for {stage} begins with the line `# @package _global_`"
            )
        for key in tree.keys() - {*defaults(), "hydra"}:
            raise unknown("key", key, defaults())
        tree |= {group: {"name": name} for group in COMPONENTS if isinstance(name := tree[group], str)}
        tree |= {"stage": stage} | {group: {} for group in GROUPS if tree[group] is None}
        added = tree["hydra"]["runtime"]["config_sources"]
        urls = (f"{each['schema']}://{each['path']}" for each in added if "searchpath" in each["provider"])
        source = replace(self.source, searchpath=tuple(urls))
        plain = [key for key in tree if key not in (*COMPONENTS, "hydra")]
        config = construct(Config, tree | Resolver(tree, source).values(*plain))
        return replace(config, source=source, words=words, launch=self.launch)

    def files(self, keys: Mapping[str, Any]) -> dict[str, Any]:
        """What Hydra makes of the files that these keys choose."""
        chosen = ((key, name) for key, name in keys.items() if self._is_choice(key))
        return self.composed(*as_words({key: quoted(str(name)) for key, name in chosen}), *self.hydra)

    def is_swept(self, key: str, text: str, in_sweep: bool = True) -> bool:
        """Whether it lists choices, or is a function such as `range(3)`. Outside a sweep, text is whole."""
        if key.startswith("~") or is_text(key, text):
            return in_sweep and not key.startswith("~") and text_values(key, text) != [text]
        return _parsed(f"{key}={text}").is_sweep_override()

    def values(self, key: str, text: str) -> list[str]:
        """Each that a key takes in a sweep."""
        if is_text(key, text):
            return text_values(key, text)
        if not (override := _parsed(f"{key}={text}")).is_sweep_override():
            return [text]
        override.config_loader = self  # for `glob`
        with short_errors():
            if values := list(map(Transformer.str, override.sweep_iterator())):
                return values
        raise InputError(f"{key}={text} has no values")

    def _is_choice(self, key: str) -> bool:
        """Not if the user's own primary config has no defaults list, as one that a run wrote has none."""
        is_ours = self.source.config_path is None and self.primary == "config"
        return key.lstrip("~") in (GROUPS if is_ours else self.files({})["hydra"]["runtime"]["choices"])


def _parsed(word: str) -> Override:
    with short_errors():
        return OverridesParser.create().parse_overrides([word])[0]


def _value(key: str, text: str) -> Any:
    is_name = key.startswith("~") or key in GROUPS
    return unquoted(text) if is_name else _parsed(to_override(f"{key}={text}")).value()


def _set(tree: dict[str, Any], key: str, value: Any) -> None:
    *path, last = key.lstrip("~").split(".")
    if key.startswith("~") and path and path[0] in COMPONENTS:
        value = MISSING  # the resolver knows its default, and whether there is such a key
    elif key.startswith("~"):
        known = reduce(lambda node, name: node.get(name) or {}, path, defaults())
        if last not in known:
            raise unknown("key", key[1:], [".".join([*path, name]) for name in known])
        value = known[last]
    for name in path:
        if not isinstance(tree.get(name), dict):
            tree[name] = {"name": tree[name]} if name in COMPONENTS and tree.get(name) else {}
        tree = tree[name]
    tree[last] = deepcopy(value) if key.startswith("~") else _merged(tree.get(last), value)


def _merged(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return deepcopy(old) | {key: _merged(old.get(key), value) for key, value in new.items()}
