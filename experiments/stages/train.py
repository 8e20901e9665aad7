"""Train a cost-to-go model. The loop resumes by itself, and refuses a checkpoint of other settings."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from experiments.config import Config, read_conf
from experiments.config.resolver import Resolver
from experiments.measuring.resources import table_resources
from experiments.options import construct
from experiments.storage.files import folder_name
from experiments.storage.runs import RunFolder
from experiments.terminal import say, warn
from heuristics.exact import exact
from heuristics.networks.model import FORMAT, MANIFEST
from search.domain import Domain
from search.errors import InputError
from search.heuristic import Heuristic
from search.support.files import read_manifest
from train.recipe import grouped_settings
from train.settings import ModelSettings, TargetSettings, TrainSettings

_MOST_STATES_FOR_TRUTH = 4_000_000
_NAMING = ("domain.", "train.", "model", "target", "seed")


def run(config: Config) -> Path:
    resolver = Resolver.of(config)
    domain = resolver.domain
    budget, model, target = settings_of(config)
    this = _named(config, resolver, grouped_settings(domain, budget, model, target, config.seed))
    from train.distributed import is_leader, share_of
    from train.loop import train  # after the checks, since torch takes a second to import

    this.config = config = replace(config, threads=config.threads or share_of(config.cores))
    with this.claim() if is_leader() else nullcontext():
        folder = train(
            domain,
            this.folder,
            settings=budget,
            model=model,
            target=target,
            seed=config.seed,
            threads=config.cores,
            device=config.device,
            truth=_truth(config, domain),
            progress=warn,
        )
        if is_leader():
            facts = read_manifest(folder / MANIFEST, FORMAT)
            if (this.earlier.get("settings"), this.earlier.get("work")) != (this.settings, facts["states"]):
                this.record(domain=domain.name, work=facts["states"], unit="states", seconds=facts["seconds"])
            if "compile_seconds" in facts:
                seconds, preparation = facts["seconds"], facts["compile_seconds"]
                say(f"Training took {seconds} s, and compilation and set-up {preparation} s.")
            say(f"Model: {folder}")
    return this.folder


def settings_of(config: Config) -> tuple[TrainSettings, ModelSettings, TargetSettings]:
    """A module implies `model=own`, and the resnet `target=deepcubea`."""
    budget = construct(TrainSettings, config.train, "train.")
    own = read_conf("model/own") if "module" in config.model else {}
    model = construct(ModelSettings, own | config.model, "model.")
    implied = (
        read_conf("target/deepcubea") if model.kind == "resnet" and "labels" not in config.target else {}
    )
    return budget, model, construct(TargetSettings, implied | config.target, "target.")


def _named(config: Config, resolver: Resolver, settings: dict[str, Any]) -> RunFolder:
    """TensorBoard calls a run by its folder, so that spells out what was swept, or else what was typed.

    The digest at its end finds the run again, whichever command began it.
    """
    machine = {key: value for key, value in config.swept.items() if key in ("threads", "device")}
    shown = {k: v for k, v in (config.swept or config.overrides).items() if k.startswith(_NAMING)} | machine
    words = (f"{key.rpartition('.')[2]}={value}" for key, value in shown.items())
    name = folder_name(
        "-".join([resolver["domain"].name, *words])
    )  # its list of runs is narrow, and wraps at hyphens
    this = RunFolder(config, [name[:90]], settings | machine, resolver)
    twins = [] if config.out else sorted(this.folder.parent.glob(f"*-{this.folder.name[-8:]}"))
    this.folder = twins[0] if twins else this.folder
    return this


def _truth(config: Config, domain: Domain) -> Heuristic | None:
    """Exact distances to validate against, where they take seconds to find."""
    try:
        if formula := domain.exact_formula():
            return formula
        size = domain.ranking().size
    except InputError:
        return None
    return exact(domain, **table_resources(config)) if size <= _MOST_STATES_FOR_TRUTH else None
