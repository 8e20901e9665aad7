"""The five components of a training run, and the settings by which a run is known."""

import json
from collections.abc import Callable
from dataclasses import asdict, fields, replace
from functools import partial
from typing import Any

from heuristics.networks.network import Network
from heuristics.networks.own import Own
from heuristics.networks.small.network import Small
from search.component import Component
from search.domain import Domain
from search.errors import InputError
from search.support.provenance import domain_record
from train.losses import mse
from train.optimizers import adam
from train.samplers import Mixture
from train.settings import TargetSettings, TrainSettings
from train.signatures import is_network, is_torchs, keys_of
from train.targets import value_iteration

Part = Component | Callable[..., Any]
_FOR_SAMPLER = ("search_share", "search_width", "walk_length")


class Recipe:
    """Each part is a function or class, a `functools.partial` of one with its keys, or a `Component`.

    Beside its own keys, a model may be given those of `Network`, and a target those of `TargetSettings`.
    """

    def __init__(
        self,
        *,
        model: Part = Small,
        sampler: Part = Mixture,
        target: Part = value_iteration,
        loss: Part = mse,
        optimizer: Part = adam,
    ) -> None:
        given = {"model": model, "sampler": sampler, "target": target, "loss": loss, "optimizer": optimizer}
        self.parts = {group: _component(group, part) for group, part in given.items()}
        self.loss, self.optimizer = self.parts["loss"], self.parts["optimizer"]

        shared, keys = _split(self.parts["target"], TargetSettings)
        self.target_settings = TargetSettings(**shared)
        shared = asdict(self.target_settings)
        self.parts["target"] = labels = replace(self.parts["target"], options=keys | shared)
        self.target = replace(labels, options=keys | {k: v for k, v in shared.items() if labels.takes(k)})

        states = self.parts["sampler"]
        self._asked = [key for key in _FOR_SAMPLER if states.takes(key) and states.options.get(key) is None]
        self.sampler = replace(states, options=states.options | {key: shared[key] for key in self._asked})

        self.network = _network(self.parts["model"])
        by_loss = getattr(self.loss.target, "calibrated", False)
        self.calibrate: bool = by_loss if self.network.calibrate is None else self.network.calibrate
        rate = self.optimizer.options.get("lr")
        self.learning_rate: float = self.network.learning_rate if rate is None else rate

    @property
    def has_users_code(self) -> bool:
        return self.network.code is not None or any(part.is_users for part in self.parts.values())

    @property
    def unused_keys(self) -> dict[str, str]:
        """The keys that this choice of components leaves without effect, each with the reason."""
        sampler, taken = self.sampler, [*self._asked, *self.target.options]
        unused = {
            f"target.{key}": f"sampler.{key} is set"
            if sampler.takes(key)
            else f"sampler={sampler.name} has no use for it"
            for key in _FOR_SAMPLER
            if key not in taken
        }
        if not (self.target_settings.search_share or sampler.takes("search_width")):
            unused.pop("target.search_share", None)  # it asks for no searches, and gets none
        if self.learning_rate != self.network.learning_rate or not self.optimizer.takes("lr"):
            unused["model.learning_rate"] = f"optimizer={self.optimizer.name} has a rate of its own"
        if self.network.decay is not None:
            unused |= dict.fromkeys(("train.schedule", "train.warmup_steps"), "model.decay is not null")
        return unused

    def settings(self, domain: Domain, train: TrainSettings, seed: int) -> dict[str, Any]:
        """All that decides a run, as JSON by config key. A user's code and files stand as digests."""
        groups = {group: _settings(part) for group, part in self.parts.items()}
        model, network = self.parts["model"], self.network.settings
        if is_network(model.target):
            marks = _settings(replace(model, options={}))
        else:  # the user's keys are model.*, and not model.options.*
            marks, network = groups["model"], {k: v for k, v in network.items() if "." not in k}
        groups["model"] = network | marks | {"calibrate": self.calibrate, "learning_rate": self.learning_rate}
        groups["train"] = {key: value for key, value in asdict(train).items() if key != "checkpoint_seconds"}
        flat = {f"{group}.{key}": value for group, keys in groups.items() for key, value in keys.items()}
        names = {group: part.name for group, part in self.parts.items()}
        return json.loads(json.dumps({**domain_record(domain), "seed": seed, **names, **flat}))


def _component(group: str, part: Any) -> Component:
    """With all its defaults as options, as its config file would list them."""
    if not isinstance(part, Component):
        target, keys = (part.func, part.keywords) if type(part) is partial and not part.args else (part, {})
        part = Component(getattr(target, "__name__", type(target).__name__).lower(), target, keys)
    known = keys_of(group, part.target)
    options = {key: p.default for key, p in known.items() if p.default is not p.empty} | part.options
    if is_torchs(part.target):  # its switches come and go with its version, and would refuse a checkpoint
        unset = {key for key, p in known.items() if p.default in (None, False) and options[key] is p.default}
        options = {key: value for key, value in options.items() if key not in unset}
    return replace(part, options=options)


def _split(part: Component, shared: type) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its keys that are fields of `shared`, and the others."""
    names = {field.name for field in fields(shared)}
    options = part.options.items()
    return {k: v for k, v in options if k in names}, {k: v for k, v in options if k not in names}


def _network(part: Component) -> Network:
    if is_network(part.target):
        return part.target(**part.options)
    shared, keys = _split(part, Network)
    for key in filter(part.takes, shared):
        raise InputError(f"model.{key} is a key of every model, so rename that parameter of {part.name}")
    return Own(module=part.target, options=keys, **shared)


def _settings(part: Component) -> dict[str, Any]:
    """With the `_target_`, since several options may share one and differ only in their defaults."""
    settings = replace(part, name="", built_in=False).settings
    return {key: value for key, value in settings.items() if key != "name"}
