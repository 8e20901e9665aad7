"""What `--cfg` prints: the keys that a stage reads, with the presets and defaults that it would fill in."""

import json
from collections.abc import Iterable
from dataclasses import asdict, is_dataclass
from typing import Any

import yaml

from experiments.config import TRAINING_KEYS, Config
from experiments.stages import COMMON_KEYS, STAGES
from experiments.terminal import say


def show_configs(configs: Iterable[Config]) -> None:
    for config in configs:
        keys = ("stage", *STAGES[config.stage].keys, *COMMON_KEYS)
        show_yaml({key: getattr(config, key) for key in keys} | _groups(config, keys))


def show_yaml(values: dict[str, Any]) -> None:
    plain = json.loads(json.dumps(values, default=_plain))
    say(yaml.safe_dump(plain, explicit_start=True, sort_keys=False, allow_unicode=True).rstrip())


def _groups(config: Config, keys: tuple[str, ...]) -> dict[str, Any]:
    from experiments.config.choices import choose, facts_of  # numba is slow to import
    from experiments.config.components import make_domain
    from experiments.inputs.instances import implied_keys

    groups: dict[str, Any] = {}
    if config.stage == "train":
        from experiments.stages.train import settings_of

        groups |= zip(TRAINING_KEYS, settings_of(config), strict=True)
    if config.stage == "train" or "heuristic" in keys or "depth" in keys:
        groups["domain"] = choose("domain", implied_keys(config), {})
    if "heuristic" in keys:
        facts = facts_of(make_domain(config)[1])
        given = {"name": "pdb"} | config.heuristic if config.stage == "pdb" else config.heuristic
        groups["heuristic"] = heuristic = choose("heuristic", given, facts)
        if "search" in keys:
            groups["search"] = choose("search", config.search, facts | {"heuristic": heuristic.name})
    return groups


def _plain(value: Any) -> Any:
    from experiments.config.choices import Choice

    if isinstance(value, Choice):
        return {"name": value.name, **value.options}
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else str(value)
