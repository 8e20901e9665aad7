"""The one way from a group's keys to a component: for the command line, for `Lab`, and inside another."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from omegaconf import MISSING, OmegaConf

from experiments.config import COMPONENTS, GROUPS, Config, Group, Source
from experiments.config.loader import Loader, short_errors
from experiments.config.overrides import dated, escaped
from experiments.config.presets import NOT_KEYS, chosen_keys, completed, is_built_in, keys_of, target_of
from experiments.inputs.domains.python_domain import identified
from experiments.inputs.instances import implied_keys
from experiments.options import convert
from experiments.stages.catalogue import keys_read_by
from search.component import Component
from search.domain import Domain
from search.errors import InputError
from search.heuristic import Heuristic
from search.user_code.errors import user_errors
from search.user_code.loading import fresh_imports

# In a label or a path, `${search}` stands for the option's name.
_GROUP = re.compile(rf"(?<!\\)\$\{{({'|'.join(COMPONENTS)})\}}")
_REFERENCE = re.compile(r"\$\{(?:oc\.select:)?(\w+)[.},:\[]")


class Resolver:
    """For one job. `tree` holds its keys, with interpolations unresolved. `facts` stand for the domain's."""

    def __init__(self, tree: Mapping[str, Any], source: Source, facts: Group | None = None) -> None:
        self._tree, self._source, self._facts = tree, source, facts
        self._completed: dict[str, Group] = {}
        self.used: dict[str, Component] = {}  # by group

    @classmethod
    def of(cls, config: Config, facts: Group | None = None) -> "Resolver":
        tree = json.loads(_json(vars(config) | {"limits": vars(config.limits)}))
        unresolved = {key: vars(config)[key] for key in (*GROUPS, "hydra")}
        return cls(escaped(tree) | unresolved, config.source, facts)

    def __getitem__(self, group: str) -> Component:
        if group not in self.used:
            self.used[group] = self._component(group, self._keys(group))
        return self.used[group]

    @cached_property
    def domain(self) -> Domain:
        data_dir = convert("data_dir", self.values("data_dir")["data_dir"], Path)
        if not isinstance(domain := self["domain"].bind(data_dir=data_dir)(), Domain):
            raise InputError(f"domain={self['domain'].name} must give a Domain, not {type(domain).__name__}")
        return identified(domain)

    def heuristic(self, given: Any) -> Component:
        """Any but the job's own: a name, a mapping of keys, or None for the domain's best."""
        keys = given if isinstance(given, dict) else {} if given is None else {"name": str(given)}
        return self._component("heuristic", self._complete("heuristic", keys, self._domain_facts))

    def values(self, *keys: str) -> dict[str, Any]:
        """Of keys that are no components."""
        return self._interpolated({key: self._tree[key] for key in keys})

    @cached_property
    def _loader(self) -> Loader:
        return Loader(self._source)

    @property
    def _domain_facts(self) -> Group:
        """What a line of conf/presets may ask."""
        if self._facts is None:
            self._facts = self.domain.identity | {
                "partitions": bool(self.domain.partitions),
                "projects": self.domain.projects,
            }
        return self._facts

    def _keys(self, group: str) -> Group:
        """The group's keys, completed by the presets, and for the domain by the instances."""
        if group not in self._completed:
            self._completed[group] = {}  # so that a key which depends on itself is not found
            given = self._tree[group]
            if group == "domain":
                chosen = {key: value for key, value in chosen_keys(given).items() if value is not None}
                implied = implied_keys(chosen, **self.values("instances", "state"))
                keys = self._complete(group, given | implied, {})
            elif group == "search":
                facts = self._domain_facts | {"heuristic": self._keys("heuristic")["name"]}
                keys = self._complete(group, given, facts, self._keys("heuristic").get("presets"))
            else:
                trained = "trained" if self._tree["trained"].get("model") else None
                keys = self._complete(group, given, self._domain_facts, self._tree["stage"], trained)
            self._completed[group] = keys
        return self._completed[group]

    def _complete(self, group: str, given: Group, facts: Group, *first: Any) -> Group:
        """`first` are presets that come before the domain's."""
        own = self._keys("domain").get("presets") if facts else None
        return completed(self._loader, group, given, [*first, own, facts.get("domain"), "any"], facts)

    def _component(self, group: str, keys: Group) -> Component:
        values, known = self._interpolated({group: keys})[group], keys_of(group, keys)
        options = {key: value for key, value in values.items() if key not in NOT_KEYS}
        for key in known.keys() & keys.keys() & {*NOT_KEYS}:
            if key != "name" or keys[key] not in self._loader.get_group_options(group):
                raise InputError(
                    f"{group}.{key} is hstar's own key, so rename that parameter of your function"
                )
        for key, parameter in known.items():
            kind, value = parameter.annotation, options.get(key)
            if kind is Heuristic or (kind == Heuristic | None and value is not None):
                options[key] = self.heuristic(value)
            elif key not in options and parameter.default is parameter.empty:
                raise InputError(f"{group}={keys['name']} needs {group}.{key}")
            elif kind == Sequence[Heuristic]:
                options[key] = list(map(self.heuristic, convert(f"{group}.{key}", value or [], list[Any])))
            else:
                options[key] = convert(f"{group}.{key}", value, kind) if key in options else parameter.default
        options = {key: options[key] for key in (*known, *options)}
        origin = keys["_target_"] if isinstance(keys["_target_"], str) else ""
        note = keys.get("note", "")
        return Component(keys["name"], target_of(keys), options, is_built_in(group, keys), note, origin)

    def pinned(self, component: Component) -> Component:
        """With each option that is left open, and whose annotation has a function of the domain for that."""
        options = component.mapped(self.pinned, Component).options
        for key, parameter in keys_of("heuristic", {"_target_": component.target}).items():
            for default in getattr(parameter.annotation, "__metadata__", ()):
                if callable(default) and options.get(key) is None:
                    options[key] = default(self.domain)
        return replace(component, options=options)

    def for_stage(self) -> list[Component]:
        """All that the job's stage reads."""
        return [self[group] for group in keys_read_by(self._tree["stage"]) if group in COMPONENTS]

    def resolved(self) -> dict[str, Any]:
        """A config that needs no other file, of the stage's keys and the components that were asked for."""
        plain = self.values(*(key for key in keys_read_by(self._tree["stage"]) if key not in GROUPS))
        plain |= {key: False for key in ("overwrite", "retrain") if key in plain}
        return json.loads(json.dumps({"stage": self._tree["stage"], **self.used, **plain}, default=_plain))

    def _interpolated(self, values: dict[str, Any]) -> dict[str, Any]:
        """OmegaConf resolves them, against just the keys that they lead to, with each group completed."""
        if "${" not in _json(values):
            return values
        root, waiting = dict(values), list(values.values())
        while waiting:
            for key in self._tree.keys() & set(_REFERENCE.findall(_json(waiting.pop()))) - root.keys():
                root[key] = self._keys(key) if key in COMPONENTS else self._tree[key]
                waiting.append(root[key])
        with short_errors():
            texts = {key: dated(_json(value)).replace("${hydra:", "${hydra.") for key, value in root.items()}
            texts |= {key: _GROUP.sub(r"${\1.name}", texts[key]) for key in texts.keys() - COMPONENTS}
            return _resolved(values, OmegaConf.create({key: json.loads(text) for key, text in texts.items()}))


@contextmanager
def resolving(config: Config, facts: Group | None = None) -> Iterator[Resolver]:
    """For a look at a job's components, outside its run."""
    with fresh_imports(config.source.code_folders), user_errors(True):
        yield Resolver.of(config, facts)


def _plain(value: Any) -> Any:
    """An object that `Lab` was given cannot be written down."""
    if isinstance(value, Component):
        return {"name": value.name, "_target_": value.origin or MISSING, **value.options}
    return str(value) if isinstance(value, Path) else MISSING


def _json(value: Any) -> str:
    return json.dumps(
        value, default=lambda each: str(each) if isinstance(each, Path) else None, skipkeys=True
    )


def _resolved(value: Any, node: Any) -> Any:
    """Only text that interpolates is taken from the `node`, so that a user's objects stay what they are."""
    if isinstance(value, dict):
        return value | {k: _resolved(item, node[str(k)]) for k, item in value.items() if "${" in _json(item)}
    if isinstance(value, list):
        return [_resolved(item, node[i]) if "${" in _json(item) else item for i, item in enumerate(value)]
    return OmegaConf.to_container(node, resolve=True) if OmegaConf.is_config(node) else node
