"""Hydra's config loader on hstar's search path. It touches no global Hydra, so a Hydra app may use `Lab`.

Hydra composes the files that a job's keys choose. That is slow, so jobs share it, and the other keys are set
on the result.
"""

import os
import secrets
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property, lru_cache, reduce
from pathlib import Path
from typing import Any

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.types import RunMode
from omegaconf import MISSING, DictConfig, OmegaConf
from platformdirs import user_cache_path

from experiments import CONF
from experiments.config.overrides import as_words, forced, parsed, short_errors, to_override, top_key
from experiments.options import unknown
from experiments.stages.catalogue import COMPONENTS, GROUPS
from search.errors import InputError

OmegaConf.register_new_resolver("preset", lambda default: default, replace=True)
OmegaConf.register_new_resolver("user_cache", lambda name: str(user_cache_path("hstar") / name), replace=True)


@cache
def read_conf(name: str, resolve: bool = True) -> Any:
    """One of hstar's own files."""
    return OmegaConf.to_container(OmegaConf.load(CONF / f"{name}.yaml"), resolve=resolve)


DEFAULTS = {k: value for k, value in read_conf("config", False).items() if k not in ("defaults", "hydra")}


class Loader(ConfigLoaderImpl):
    def __init__(self, flags: Mapping[str, Any], hydra: Sequence[str] = ()) -> None:
        """For one command, of its `flags` such as `config_dir` and its words that set Hydra's own keys."""
        self.flags = {name: value for name, value in flags.items() if value and name.startswith("config_")}
        self.flag_words = [f"--{name.replace('_', '-')}={value}" for name, value in self.flags.items()]
        self.primary = self.flags.get("config_name", "config").removesuffix(".yaml")
        self.hydra, self.launch = list(map(to_override, hydra)), secrets.token_hex(4)
        search_path = create_config_search_path(f"file://{CONF}")
        for flag, before in (("config_path", "main"), ("config_dir", "schema")):
            if folder := self.flags.get(flag):
                if not folder.is_dir():
                    raise InputError(f"the config folder {folder} is not a folder")
                search_path.prepend("command-line", f"file://{folder}", SearchPathQuery(before))
        if not hasattr(version.getbase(), "major"):
            version.setbase("1.3")
        super().__init__(search_path)
        if self.flags or hydra:  # Hydra would follow `hydra.searchpath` only while it composes
            with short_errors():
                self._process_config_searchpath(self.primary, [*map(parsed, self.hydra)], self.repository)  # type: ignore[arg-type]
        files = (source for source in self.get_sources() if source.scheme() == "file")
        self.folders = [Path(source.path) for source in files if source.provider != "main"]  # the user's
        self._edits = tuple(path.stat().st_mtime_ns for path in CONF.rglob("*.yaml"))

    @cached_property
    def _groups(self) -> Collection[str]:
        """Whose keys choose files. A primary config of the user's may have none, as a run's has not."""
        is_ours = self.flags.keys() <= {"config_dir"}
        return GROUPS if is_ours else self.files({})["hydra"]["runtime"]["choices"]

    def load_configuration(self, config_name: Any, overrides: list[str], run_mode: Any, **keys: Any) -> Any:  # type: ignore[override]
        if run_mode == RunMode.RUN:  # otherwise a sweeper would have the ++ in the names of its parameters
            overrides = list(map(forced, overrides))
        return super().load_configuration(config_name, overrides, run_mode, **keys)

    def overrides(self, typed: Mapping[str, str]) -> list[str]:
        """For Hydra to compose. It cannot take a key back to its default, so such words are left out."""
        words = (forced(to_override(word)) for word in as_words(typed) if word[0] != "~")
        return [*("+" * (w[0] != "+" and top_key(w) not in self._groups) + w for w in words), *self.hydra]

    def composed(self, typed: Mapping[str, str]) -> DictConfig:
        with short_errors():
            return self.load_configuration(self.primary, self.overrides(typed), RunMode.RUN)

    def files(self, chosen: Mapping[str, Any], primary: str | None = None) -> dict[str, Any]:
        """Unresolved, and not to be changed. `chosen` are options, by group. Each gets its file's name."""
        is_ours = all(os.path.isfile(f"{CONF}/{group}/{name}.yaml") for group, name in chosen.items())
        known = _trees(self._edits if is_ours and not (self.flags or self.hydra) else self.launch)
        words = (*map(to_override, as_words(chosen)), *self.hydra)
        if (primary, words) not in known:
            with short_errors():
                composed = self.load_configuration(primary or self.primary, [*words], RunMode.RUN)
            tree: Any = OmegaConf.to_container(composed)
            for group, name in tree["hydra"]["runtime"]["choices"].items():
                if group in GROUPS and name:
                    self._require_visible(f"{group}/{name}.yaml")
                    if isinstance(tree.get(group), dict) and "_target_" in tree[group]:
                        tree[group] = {"name": name} | tree[group]
            known[primary, words] = tree
        return _merged(known[primary, words], {"hydra": {"runtime": {"cwd": os.getcwd()}}})

    def tree(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Of a job's dotted keys. A group's own key names its option, and `~key` takes a key back."""
        chosen = {key: name for key, name in values.items() if key.lstrip("~") in self._groups}
        tree = _merged(DEFAULTS, self.files(chosen))
        names = tree | {key: name for key, name in values.items() if key not in chosen}
        tree |= {group: {"name": names[group]} for group in COMPONENTS if isinstance(names[group], str)}
        for key, value in values.items():
            if key.startswith("~"):
                tree = _taken_back(tree, DEFAULTS, key[1:], *key[1:].split("."))
            elif key not in (*COMPONENTS, *chosen):
                tree = _merged(tree, reduce(lambda inner, name: {name: inner}, key.split(".")[::-1], value))
        for key in tree.keys() - {*DEFAULTS, "hydra"}:
            raise unknown("key", key, DEFAULTS)
        return tree | {group: {} for group in GROUPS if tree[group] is None}

    def option(self, group: str, name: str) -> dict[str, Any]:
        """The keys of its file. Only one that builds on others needs Hydra's slow composition."""
        self._require_visible(f"{group}/{name}.yaml")
        with short_errors():
            if (found := self.repository.load_config(f"{group}/{name}.yaml")) is None:
                raise unknown(group, name, self.get_group_options(group))
        if found.defaults_list or found.header.get("package") not in (None, "_group_"):
            return self.files({group: name}, "config")[group]
        return {"name": name, **OmegaConf.to_container(found.config)}  # type: ignore[dict-item]

    def _require_visible(self, name: str) -> None:
        folder = self.flags.get("config_dir")
        if folder and (folder / name).exists() and (CONF / name).exists() and not folder.samefile(CONF):
            raise InputError(f"{folder / name} is hidden by hstar's own {name}: give it another name")


@lru_cache(4)
def _trees(version: object) -> dict[Any, dict[str, Any]]:
    """What Hydra has composed: for one command, or since hstar's own files were last edited."""
    return {}


def _merged(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: _merged(old.get(key), value) for key, value in new.items()}


def _taken_back(node: Any, default: Any, key: str, name: str, *rest: str) -> dict[str, Any]:
    """A component's key is left missing. The resolver knows its default, and whether there is such a key."""
    node, default = (each if isinstance(each, dict) else {} for each in (node, default))
    if (own := default.get(name, MISSING)) is MISSING and top_key(key) not in COMPONENTS:
        raise unknown("key", key, [key.rpartition(name)[0] + other for other in default])
    return node | {name: _taken_back(node.get(name), own, key, *rest) if rest else own}
