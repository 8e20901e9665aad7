"""Which option a group gets, and with which keys, when a command leaves some of that open."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from omegaconf import MISSING

from experiments import CONF
from experiments.config import TRAINING_GROUPS, Group, read_conf
from experiments.config.loader import Loader
from experiments.options import unknown
from search.errors import InputError
from search.support.signatures import parameters
from search.user_code.loading import load_target

# Parameters that a stage supplies, which are therefore not keys.
SUPPLIED = {"domain", "heuristic", "start", "limits", "source", "threads", "progress", "device", "data_dir"}
NOT_KEYS = ("name", "_target_", "when", "note", "presets")


def chosen_keys(given: Group) -> Group:
    """Without those that a file leaves to the presets, or that were taken back."""
    return {key: value for key, value in given.items() if not _begins(value, MISSING, "${preset:")}


def _begins(value: Any, *marks: str) -> bool:
    return isinstance(value, str) and value.startswith(marks)


def completed(loader: Loader, group: str, given: Group, presets: Sequence[Any], facts: Group) -> Group:
    """The keys of the first option that the `presets` offer and that takes all the `given` ones.

    Each of those names a file of conf/presets, if there is one, or is the `presets` of an option's file.
    """
    known, fitting = set[str](), None
    taken_back = {key for key, value in given.items() if _begins(value, MISSING)}
    for values in _candidates(loader, group, given, presets, facts):
        known |= {*keys_of(group, values), *NOT_KEYS}
        if _takes(group, values):
            fitting = fitting or values
            if _takes(group, values, taken_back - known):  # `~key` may name a key of any of them
                return fitting
    if not known:
        raise InputError(f"{group} has no default; give {group}=NAME")
    for key in sorted({*given, *values} - known):
        listed = [f"{group}.{name}" for name in known - {*NOT_KEYS}]
        raise unknown(f"{given.get('name', group)} key", f"{group}.{key}", listed)
    raise InputError(f"no {group} has all of the keys {', '.join(f'{group}.{k}' for k in given)}")


def target_of(values: Group) -> Callable[..., Any]:
    if "_target_" not in values:
        raise InputError(f"the file of the option {values['name']} has no _target_")
    return target if callable(target := values["_target_"]) else load_target(str(target))


def keys_of(group: str, values: Group) -> dict[str, inspect.Parameter]:
    if group in TRAINING_GROUPS:
        from train import signatures  # it imports numba, which --help does without

        return signatures.keys_of(group, target_of(values))
    known = (p for p in parameters(target_of(values)).values() if p.name not in SUPPLIED)
    return {p.name: p for p in known if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}


def _takes(group: str, values: Group, more: Iterable[str] = ()) -> bool:
    """Whether its target takes its keys, and `more`. One with **keys checks those that it does not list."""
    is_open = any(p.kind is p.VAR_KEYWORD for p in parameters(target_of(values)).values())
    return is_open or {*values, *more} <= {*NOT_KEYS, *keys_of(group, values)}


def _candidates(
    loader: Loader, group: str, given: Group, presets: Sequence[Any], facts: Group
) -> Iterator[Group]:
    if "_target_" in given:
        given = given | {"name": _name(group, given)}
    lines = [line for each in presets for line in _lines(each, group)]
    lines = [line for line in lines if _holds(line.get("when", {}), facts | {"named": "name" in given})]
    if "name" in given:
        lines = [line for line in lines if line["name"] == given["name"]] or [{"name": given["name"]}]
    for line in lines:
        listed = given if "_target_" in given else loader.option(group, str(line["name"]))
        values = listed | line | chosen_keys(given)
        yield {key: value for key, value in values.items() if not _begins(value, MISSING)}


def _lines(presets: Any, group: str) -> list[Group]:
    if not isinstance(presets, dict):
        presets = read_conf(f"presets/{presets}") if (CONF / f"presets/{presets}.yaml").is_file() else {}
    lines = presets.get(group, [])
    if not (isinstance(lines, list) and all(isinstance(line, dict) and "name" in line for line in lines)):
        raise InputError(f"presets.{group} is a list such as [{{name: NAME}}], not {lines!r}")
    return lines


def is_built_in(group: str, values: Group) -> bool:
    """Whether it is hstar's own option of that name, with its own target."""
    name = f"{group}/{values.get('name')}"
    return (CONF / f"{name}.yaml").exists() and read_conf(name, False).get("_target_") == values["_target_"]


def _name(group: str, given: Group) -> str:
    """A target that stands in for one of hstar's does not get its name, nor its presets."""
    target, is_taken = given["_target_"], (CONF / group / f"{given.get('name')}.yaml").exists()
    if "name" in given and (not is_taken or is_built_in(group, given)):
        return given["name"]
    return target.rpartition(".")[2] if isinstance(target, str) else getattr(target, "__name__", "own")


def _holds(condition: Mapping[str, Any], facts: Mapping[str, Any]) -> bool:
    return all(
        facts.get(key) in (value if isinstance(value, list) else [value]) for key, value in condition.items()
    )
