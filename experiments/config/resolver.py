"""The one way from keys to components: for the command line, for `Lab`, and inside another component."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from omegaconf import MISSING, AnyNode, OmegaConf

from experiments import CONF
from experiments.config import Config, Group
from experiments.config.loader import Loader, read_conf
from experiments.config.overrides import Typed, dated, escaped, filled_in, is_text, short_errors, value_of
from experiments.inputs.domains.python_domain import identified
from experiments.inputs.instances import implied_keys
from experiments.options import construct, convert, unknown
from experiments.stages.catalogue import COMPONENTS, GROUPS, keys_read_by
from search.component import Component, map_leaves
from search.domain import Domain
from search.errors import InputError
from search.heuristic import Heuristic
from search.support.signatures import parameters
from search.user_code.errors import user_errors
from search.user_code.loading import fresh_imports, load_target
from train.signatures import keys_of

_NOT_KEYS = {"name", "_target_", "when", "note", "presets"}
_GROUP = re.compile(rf"(?<!\\)\$\{{({'|'.join(COMPONENTS)})\}}")
_REFERENCE = re.compile(r"""\$\{(?:oc\.[\w.]+:)?[\s.'"\\]*(\w+)""")


def compose(loader: Loader, stage: str, typed: Typed, values: Mapping[str, Any] | None = None) -> Config:
    """`Lab` gives the `values` of the keys; otherwise they are read from their text."""
    if values is None:
        typed = {key: filled_in(text, typed) if is_text(key, text) else text for key, text in typed.items()}
        values = {key: value_of(key, text) for key, text in typed.items()}
    tree: dict[str, Any] = loader.tree(values) | {"stage": stage}
    if tree["experiment"] and stage != "reproduce":
        raise InputError(
            f"experiment={tree['hydra']['runtime']['choices']['experiment']} is for `hstar reproduce`. "
            f"One that holds keys for {stage} begins with the line `# @package _global_`"
        )
    tree |= Resolver(tree, loader).values(*(key for key in tree if key not in (*COMPONENTS, "hydra")))
    return construct(Config, tree | {"loader": loader, "typed": typed, "launch": loader.launch})


class Resolver:
    """For one job. `tree` holds its keys, with interpolations unresolved."""

    def __init__(self, tree: Mapping[str, Any], loader: Loader) -> None:
        self._tree, self._loader = tree, loader
        self._completed = {key: value for key, value in tree.items() if key not in COMPONENTS}
        self.used: dict[str, Component] = {}  # by group

    @classmethod
    def of(cls, config: Config) -> "Resolver":
        tree = vars(config) | {"limits": vars(config.limits)}
        return cls({k: v if k in (*GROUPS, "hydra") else escaped(v) for k, v in tree.items()}, config.loader)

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
        return self._component("heuristic", self._complete("heuristic", keys))

    def values(self, *keys: str) -> dict[str, Any]:
        """Of keys that are no components."""
        return {key: self._interpolated(key, self._tree[key]) for key in keys}

    def for_stage(self) -> list[Component]:
        """All that the job's stage reads."""
        return [self[group] for group in keys_read_by(self._tree["stage"]) if group in COMPONENTS]

    def resolved(self) -> dict[str, Any]:
        """A config that needs no other file, of the stage's keys and the components that were asked for."""
        plain = self.values(*(key for key in keys_read_by(self._tree["stage"]) if key not in GROUPS))
        plain |= {key: False for key in ("overwrite", "retrain") if key in plain}
        return json.loads(json.dumps({"stage": self._tree["stage"], **self.used, **plain}, default=_plain))

    def _keys(self, group: str) -> Group:
        """The group's keys, completed by the presets, and for the domain by the instances."""
        if group not in self._completed:
            self._completed[group], given = {}, self._tree[group]  # a key that depends on itself is not found
            if group == "domain":
                chosen = {k: value for k, value in _present(given, "${preset:").items() if value is not None}
                implied = implied_keys(chosen, **self.values("instances", "state"))
                keys = _choose(self._loader, group, given | implied, ["any"], {})
            elif group == "search":
                heuristic = self._keys("heuristic")
                keys = self._complete(group, given, heuristic.get("presets"), heuristic=heuristic["name"])
            else:
                trained = "trained" if self._tree["trained"].get("model") else None
                keys = self._complete(group, given, self._tree["stage"], trained)
            self._completed[group] = keys
        return self._completed[group]

    def _complete(self, group: str, given: Group, *first: Any, **facts: Any) -> Group:
        """`first` are presets that come before the domain's. `facts` are for their `when`."""
        domain = self.domain
        facts |= {**domain.identity, "partitions": bool(domain.partitions), "projects": domain.projects}
        presets = [*first, self._keys("domain").get("presets"), facts["domain"], "any"]
        return _choose(self._loader, group, given, presets, facts)

    def _component(self, group: str, keys: Group) -> Component:
        name, origin, known = keys["name"], keys["_target_"], keys_of(group, target := _target_of(keys))
        options = {k: value for k, value in self._interpolated(group, keys).items() if k not in _NOT_KEYS}
        for key in known.keys() & keys.keys() & _NOT_KEYS:
            if key != "name" or name not in self._loader.get_group_options(group):
                raise InputError(f"{group}.{key} is hstar's own key, so rename your function's parameter")
        for key, parameter in known.items():
            kind, value = parameter.annotation, options.get(key)
            if kind is Heuristic or (kind == Heuristic | None and value is not None):
                options[key] = self.heuristic(value)
            elif key not in options and parameter.default is parameter.empty:
                raise InputError(f"{group}={name} needs {group}.{key}")
            elif kind == Sequence[Heuristic]:
                options[key] = list(map(self.heuristic, convert(f"{group}.{key}", value or [], list[Any])))
            else:
                options[key] = convert(f"{group}.{key}", value, kind) if key in options else parameter.default
        options = {key: options[key] for key in (*known, *options)}
        is_ours, origin = _built_in_target(group, name) == origin, origin if isinstance(origin, str) else ""
        return Component(name, target, options, is_ours, keys.get("note", ""), origin)

    def _interpolated(self, key: str, value: Any) -> Any:
        """OmegaConf resolves it, against just the keys that it leads to, with each group completed."""
        if "${" not in repr(root := {key: value}):
            return value
        while reached := self._tree.keys() & set(_REFERENCE.findall(repr(root))) - root.keys():
            root |= {other: self._keys(other) for other in reached}
        with short_errors():
            found = OmegaConf.create({k: map_leaves(v, partial(_node, k)) for k, v in root.items()})[key]
            return OmegaConf.to_container(found, resolve=True) if OmegaConf.is_config(found) else found


@contextmanager
def resolving(config: Config) -> Iterator[Resolver]:
    """With the user's code loaded afresh: from a config folder, from beside one, or from the working one."""
    folders = [each for folder in config.loader.folders for each in (folder, folder.resolve().parent)]
    with fresh_imports([*folders, Path()]), user_errors(True):
        yield Resolver.of(config)


def _choose(loader: Loader, group: str, given: Group, presets: Sequence[Any], facts: Group) -> Group:
    """The keys of the first option that the `presets` offer and that takes all the `given` ones.

    Each of those names a file of conf/presets, if there is one, or is the `presets` of an option's file.
    """
    target, name = given.get("_target_"), given.get("name")
    if target is not None and (name is None or _built_in_target(group, name) not in (None, target)):
        # One that stands in for hstar's gets neither its name nor its presets.
        name = target.rpartition(".")[2] if isinstance(target, str) else getattr(target, "__name__", "own")
        given = given | {"name": name}
    lines = (line for each in presets for line in _lines(each, group, facts | {"named": name is not None}))
    known, fitting = set(_NOT_KEYS), None
    for line in [line for line in lines if name in (None, line["name"])] or [{"name": name}]:
        listed = loader.option(group, str(line["name"])) if target is None else given
        values = _present(listed | line | _present(given, "${preset:"))
        own = {*_NOT_KEYS, *keys_of(group, function := _target_of(values))}
        if any(p.kind is p.VAR_KEYWORD for p in parameters(function).values()):  # it checks the rest itself
            own |= {*given, *values}
        known, fitting = known | own, fitting or (values if values.keys() <= own else None)
        if fitting and given.keys() <= known:  # `~key` may name a key of any of them
            return fitting
    for key in sorted({*given, *values} - known):  # a file may have the slip too
        raise unknown(f"{name or group} key", f"{group}.{key}", [f"{group}.{k}" for k in known - _NOT_KEYS])
    raise InputError(f"no {group} has all of the keys {', '.join(f'{group}.{k}' for k in given)}")


def _present(keys: Group, *absent: str) -> Group:
    """Without those that are missing, or whose text begins with one of `absent`."""
    return {k: v for k, v in keys.items() if not (isinstance(v, str) and v.startswith((MISSING, *absent)))}


def _target_of(values: Group) -> Callable[..., Any]:
    if "_target_" not in values:
        raise InputError(f"the file of the option {values['name']} has no _target_")
    return target if callable(target := values["_target_"]) else load_target(str(target))


def _built_in_target(group: str, name: Any) -> str | None:
    """Of hstar's own option of that name, if there is one."""
    is_ours = (CONF / f"{group}/{name}.yaml").exists()
    return read_conf(f"{group}/{name}", False)["_target_"] if is_ours else None


def _lines(presets: Any, group: str, facts: Group) -> Iterator[Group]:
    """Those whose `when` holds."""
    if not isinstance(presets, dict):
        presets = read_conf(f"presets/{presets}") if (CONF / f"presets/{presets}.yaml").is_file() else {}
    lines = presets.get(group, [])
    if not (isinstance(lines, list) and all(isinstance(line, dict) and "name" in line for line in lines)):
        raise InputError(f"presets.{group} is a list such as [{{name: NAME}}], not {lines!r}")
    for line in lines:
        if all(facts.get(k) in (v if isinstance(v, list) else [v]) for k, v in line.get("when", {}).items()):
            yield line


def _node(key: str, value: Any) -> AnyNode:
    """A user's object stays what it is. In a label or a path, `${search}` stands for the option's name."""
    if isinstance(value, str):
        value = dated(value if key in COMPONENTS else _GROUP.sub(r"${\1.name}", value))
        value = value.replace("${hydra:", "${hydra.")
    return AnyNode(value, flags={"allow_objects": True})


def _plain(value: Any) -> Any:
    """An object that `Lab` was given cannot be written down."""
    if isinstance(value, Component):
        return {"name": value.name, "_target_": value.origin or MISSING, **value.options}
    return str(value) if isinstance(value, Path) else MISSING
