"""Hydra's config loader on hstar's search path. It touches no global Hydra, so a Hydra app may use `Lab`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import MarkedYAMLError

from experiments import CONF
from experiments.config import GROUPS, Group, Source
from experiments.config.overrides import quoted, top_key, unquoted
from experiments.options import unknown
from search.errors import InputError


class Loader(ConfigLoaderImpl):
    def __init__(self, source: Source) -> None:
        self.source, self.primary = source, (source.config_name or "config").removesuffix(".yaml")
        search_path = create_config_search_path(f"file://{CONF}")
        places = [(source.config_path, "main"), (source.config_dir, "schema")]  # each goes before its anchor
        for folder, anchor in ((folder, anchor) for folder, anchor in places if folder):
            if not folder.is_dir():
                raise InputError(f"the config folder {folder} is not a folder")
            search_path.prepend("command-line", f"file://{folder.resolve()}", SearchPathQuery(anchor))
        for url in source.searchpath:
            search_path.prepend("hydra.searchpath", url, SearchPathQuery("schema"))
        if not hasattr(version.getbase(), "major"):
            version.setbase("1.3")
        super().__init__(search_path)
        self._trees: dict[tuple[Any, ...], dict[str, Any]] = {}

    def load_configuration(  # type: ignore[override]
        self, config_name: str | None, overrides: list[str], run_mode: RunMode = RunMode.RUN, **keys: Any
    ) -> DictConfig:
        if run_mode == RunMode.RUN:  # otherwise a sweeper would have the ++ in the names of its parameters
            overrides = list(map(forced, overrides))
        return super().load_configuration(config_name, overrides, run_mode, **keys)

    def composed(self, *overrides: str, primary: str | None = None) -> dict[str, Any]:
        """Unresolved, and shared by all who ask for it. Each component is named after its file."""
        if (primary, overrides) not in self._trees:
            if self.source == Source() and all(map(_chooses_our_file, overrides)):
                tree = _built_in(overrides, tuple(path.stat().st_mtime_ns for path in CONF.rglob("*.yaml")))
                tree["hydra"]["runtime"]["cwd"] = os.getcwd()
            else:
                tree = self._compose(primary or self.primary, overrides)
            self._trees[primary, overrides] = tree
        return self._trees[primary, overrides]

    def _compose(self, primary: str, overrides: tuple[str, ...]) -> dict[str, Any]:
        with short_errors():
            tree: Any = OmegaConf.to_container(self.load_configuration(primary, [*overrides]))
        for group, name in tree["hydra"]["runtime"]["choices"].items():
            if group in GROUPS and name:
                self._require_visible(f"{group}/{name}.yaml")
                if isinstance(tree.get(group), dict) and "_target_" in tree[group]:
                    tree[group] = {"name": name} | tree[group]
        return tree

    def option(self, group: str, name: str) -> Group:
        """The keys of its file. Only one that builds on others needs Hydra's slow composition."""
        self._require_visible(f"{group}/{name}.yaml")
        with short_errors():
            found = self.repository.load_config(f"{group}/{name}.yaml")
        if found is None:
            raise unknown(group, name, self.get_group_options(group))
        if found.defaults_list or found.header.get("package") not in (None, "_group_"):
            return self.composed(f"{group}={quoted(name)}", primary="config")[group]
        return {"name": name, **OmegaConf.to_container(found.config)}  # type: ignore[dict-item]

    def _require_visible(self, name: str) -> None:
        folder = self.source.config_dir
        if folder and (folder / name).exists() and (CONF / name).exists() and not folder.samefile(CONF):
            raise InputError(f"{folder / name} is hidden by hstar's own {name}: give it another name")


@cache
def _built_in(overrides: tuple[str, ...], last_edits: tuple[int, ...]) -> dict[str, Any]:
    """Composing is slow, so hstar's own files are composed once, until one of them is edited."""
    return Loader(Source())._compose("config", overrides)


def _chooses_our_file(word: str) -> bool:
    group, _, name = word.partition("=")
    return group in GROUPS and f"{unquoted(name)}.yaml" in os.listdir(CONF / group)


def forced(word: str) -> str:
    """With `++`. A key need not be in the config yet, since it may be what chooses its group's option."""
    is_plain = word[0] not in "+~" and word.partition("=")[0] not in GROUPS and top_key(word) != "hydra"
    return "++" * is_plain + word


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
