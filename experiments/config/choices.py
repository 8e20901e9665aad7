"""A config group bound to the function that it names: which option, with which keys."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, get_args

from omegaconf import OmegaConf

from experiments.config import Group
from experiments.options import convert, parameters, unknown
from search.domain import Domain
from search.errors import InputError
from search.heuristic import Heuristic
from search.support.files import checksum, digest

# Parameters that a stage supplies, which are therefore not keys.
SUPPLIED = {"domain", "heuristic", "start", "limits", "source", "threads", "progress", "device", "data_dir"}
_NOT_KEYS = ("name", "_target_", "when", "note")


@dataclass(frozen=True)
class Choice:
    name: str
    target: Callable[..., Any]
    options: dict[str, Any]  # every key, defaults too; a heuristic among them is a Choice
    note: str = ""  # what its preset line wants the user to know

    def takes(self, parameter: str) -> bool:
        return parameter in parameters(self.target)

    def with_parts(self, change: Callable[["Choice"], Any]) -> "Choice":
        """The same choice with each heuristic among its options changed."""
        options = _map_leaves(self.options, lambda x: change(x) if isinstance(x, Choice) else x)
        return Choice(self.name, self.target, options)

    def built(self, **supplied: Any) -> "Choice":
        return self.with_parts(lambda part: part.bind(**supplied)())

    def bind(self, **supplied: Any) -> Callable[..., Any]:
        """The target with its options, and what it takes of `supplied`."""
        taken = {key: value for key, value in supplied.items() if self.takes(key)}
        return partial(self.target, **self.built(**supplied).options, **taken)

    @property
    def settings(self) -> dict[str, Any]:
        """JSON that changes when the result would. A file stands as a digest of what is in it."""
        return {"name": self.name, **_map_leaves(self._deciding, _setting)}

    @property
    def label(self) -> str:
        """The name, and the options that differ from the target's defaults."""
        defaults = {key: parameter.default for key, parameter in parameters(self.target).items()}
        changed = {key: value for key, value in self._deciding.items() if value != defaults.get(key)}
        return " ".join([self.name, *(f"{key}={_text(value)}" for key, value in changed.items())])

    @property
    def _deciding(self) -> dict[str, Any]:
        """Without the keys that the target marks as `Annotated[..., "not a setting"]`."""
        marked = {k for k, p in parameters(self.target).items() if "not a setting" in get_args(p.annotation)}
        return {key: value for key, value in self.options.items() if key not in marked}


def facts_of(domain: Domain) -> dict[str, Any]:
    """What a line of conf/presets may ask of the domain."""
    return domain.identity | {"partitions": bool(domain.partitions)}


def choose(group: str, given: Group, facts: Mapping[str, Any]) -> Choice:
    """What the user gave, completed by the first line of conf/presets that suits it and the `facts`."""
    sources = [name for name in (facts.get("domain"), "any") if name in conf_names("presets")]
    lines = (line for name in sources for line in read_conf(f"presets/{name}").get(group, ()))
    presets = [line for line in lines if _holds(line.get("when", {}), {**facts, "named": "name" in given})]
    if "name" in given:
        presets = [line for line in presets if line["name"] == given["name"]] or [{"name": given["name"]}]
    candidates = [
        {**({} if "_target_" in given else option(group, line["name"])), **line, **given} for line in presets
    ]
    values = next((values for values in candidates if not _strangers(values)), candidates[0])
    name, keys = values["name"], _keys(values)
    for key in _strangers(values):
        known = {f"{group}.{known}" for other in candidates for known in _keys(other)}
        if f"{group}.{key}" in known:
            raise InputError(f"no {group} has all of the keys {', '.join(f'{group}.{k}' for k in given)}")
        raise unknown(f"{given.get('name', group)} key", f"{group}.{key}", known)
    options: dict[str, Any] = {key: values[key] for key in _unlisted(values)}
    for key, parameter in keys.items():
        if parameter.annotation is Heuristic:
            options[key] = _part(values.get(key), facts)
        elif key not in values and parameter.default is parameter.empty:
            raise InputError(f"{group}={name} needs {group}.{key}")
        elif parameter.annotation == Sequence[Heuristic]:
            options[key] = [_part(part, facts) for part in convert(f"{group}.{key}", values[key], list[Any])]
        elif key in values:
            options[key] = convert(f"{group}.{key}", values[key], parameter.annotation)
        else:
            options[key] = parameter.default
    return Choice(name, _target(values), options, values.get("note", ""))


@cache
def read_conf(name: str) -> Any:
    return OmegaConf.to_container(OmegaConf.create((files("conf") / f"{name}.yaml").read_text("utf-8")))


def conf_names(folder: str) -> list[str]:
    return sorted(file.name.removesuffix(".yaml") for file in files("conf").joinpath(folder).iterdir())


def option(group: str, name: str) -> Group:
    if name not in conf_names(group):
        raise unknown(group, name, conf_names(group))
    return read_conf(f"{group}/{name}")


def _part(value: Any, facts: Mapping[str, Any]) -> Choice:
    """A heuristic inside another choice: a name, a mapping of keys, or by default the domain's own."""
    given = value if isinstance(value, dict) else {} if value is None else {"name": str(value)}
    return choose("heuristic", given, facts)


def _holds(condition: Mapping[str, Any], facts: Mapping[str, Any]) -> bool:
    return all(
        facts.get(key) in (value if isinstance(value, list) else [value]) for key, value in condition.items()
    )


def _target(values: Group) -> Callable[..., Any]:
    try:
        return resolve_name(values["_target_"])
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import the _target_ {values['_target_']}: {error}") from error


def _keys(values: Group) -> dict[str, Any]:
    known = parameters(_target(values))
    return {key: p for key, p in known.items() if key not in SUPPLIED and p.kind is not p.VAR_KEYWORD}


def _strangers(values: Group) -> list[str]:
    """A target with **keys checks those that it does not list."""
    is_open = any(p.kind is p.VAR_KEYWORD for p in parameters(_target(values)).values())
    return [] if is_open else _unlisted(values)


def _unlisted(values: Group) -> list[str]:
    return [key for key in values if key not in _NOT_KEYS and key not in _keys(values)]


def _map_leaves(value: Any, function: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _map_leaves(item, function) for key, item in value.items()}
    return [_map_leaves(item, function) for item in value] if isinstance(value, list) else function(value)


def _setting(value: Any) -> Any:
    if isinstance(value, Path):
        if not value.exists():
            raise InputError(f"{value} does not exist")
        # A model's manifest holds its calibration, which changes h as the weights do.
        inside = (path for pattern in ("*.safetensors", "manifest.json") for path in value.rglob(pattern))
        return digest(list(map(checksum, [value] if value.is_file() else sorted(inside))))
    return value.settings if isinstance(value, Choice) else value


def _text(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_text, value))}]"
    if isinstance(value, Choice):
        return value.label if value.label == value.name else f"({value.label})"
    return str(value) if isinstance(value, str | Path) else json.dumps(value).removesuffix(".0")
