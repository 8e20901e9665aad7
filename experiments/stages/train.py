"""Train a cost-to-go model. The loop resumes by itself, and refuses a checkpoint of other settings."""

from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from experiments.config import Config
from experiments.config.loader import read_conf
from experiments.config.overrides import top_key
from experiments.config.resolver import Resolver
from experiments.inputs.instances import read_states
from experiments.measuring.resources import table_resources
from experiments.options import construct
from experiments.stages.catalogue import TRAINING_GROUPS, TRAINING_KEYS
from experiments.storage.files import folder_name
from experiments.storage.runs import Checked, RunFolder
from experiments.terminal import say, warn
from heuristics.exact import exact, has_at_most
from heuristics.networks.model import FORMAT, MANIFEST, load_model
from search.domain import Domain
from search.errors import InputError
from search.heuristic import Heuristic
from search.support.files import read_manifest
from search.support.provenance import code_version, same_code
from search.user_code.reads import altered
from train.distributed import is_leader, share_of
from train.loop import train
from train.recipe import Recipe
from train.run.folder import MODEL
from train.settings import TrainSettings
from train.signatures import keys_of

_MOST_STATES_FOR_TRUTH = 4_000_000


def run(config: Config) -> Path:
    resolver = Resolver.of(config)
    domain, budget = resolver.domain, construct(TrainSettings, config.train, "train.")
    recipe = Recipe(**{group: resolver[group] for group in TRAINING_GROUPS})
    _refuse_unused_keys(recipe, budget)
    this = _named(config, resolver, recipe.settings(domain, budget, config.seed))
    this.config = config = replace(config, threads=config.threads or share_of(config.cores))
    manifest = this.folder / MODEL / MANIFEST

    if config.check_only and not _is_current(manifest.parent):
        raise Checked(False)  # so the job runs, and makes the model or says what has changed

    def started() -> None:
        if not manifest.exists() or not this.earlier:
            this.record(domain=domain.name)

    with this.claim() if is_leader() else nullcontext():
        if not this.replacing and (files := altered(this.earlier.get("reads", {}))):
            raise InputError(
                f"{files[0]} has changed since your code read it to train in {this.folder}. "
                "Give retrain=true to train anew and keep the old work, or choose another out=."
            )
        train(
            domain,
            this.folder,
            settings=budget,
            recipe=recipe,
            seed=config.seed,
            threads=config.cores,
            device=config.device,
            truth=_truth(config, domain),
            read_states=cache(partial(read_states, domain=domain)),
            anew=this.replacing,
            started=started,
            progress=warn,
        )
        if is_leader():
            facts = read_manifest(manifest, FORMAT)
            seconds, figures = facts["seconds"], facts.get("figures", {})
            this.amend(work=facts["states"], unit="states", seconds=seconds, figures=figures)
            say(f"Training took {seconds} s, and compilation and set-up {facts['compile_seconds']} s.")
            say(f"Model: {manifest.parent}")
    return this.folder


def _is_current(model: Path) -> bool:
    """Whether it is whole, and of this code of hstar's."""
    facts = load_model(model).facts if (model / MANIFEST).exists() else {}
    return "code_versions" in facts and same_code([*facts["code_versions"], code_version()])


def _refuse_unused_keys(recipe: Recipe, budget: TrainSettings) -> None:
    """Those that are not at their defaults."""
    for dotted, reason in recipe.unused_keys.items():
        group, _, key = dotted.partition(".")
        if part := recipe.parts.get(group):
            listed = read_conf(f"{group}/{part.name}") if part.built_in else {}
            value, default = part.options[key], listed.get(key, keys_of(group, part.target)[key].default)
        else:
            value, default = getattr(budget, key), getattr(TrainSettings, key)
        if value != default:
            raise InputError(f"{dotted}={value} would have no effect, since {reason}")


def _named(config: Config, resolver: Resolver, settings: dict[str, Any]) -> RunFolder:
    """TensorBoard calls a run by its folder, so that spells out what was swept, or else what was typed.

    Its list of runs is narrow, and wraps at hyphens. The digest at the end finds the run again, whichever
    command began it.
    """
    machine = {key: value for key, value in config.swept.items() if key in ("threads", "device")}
    typed = (config.swept or config.overrides).items()
    shown = {k: v for k, v in typed if top_key(k) in (*TRAINING_KEYS, "seed") or k.startswith("domain.")}
    words = (f"{key.rpartition('.')[2]}={value}" for key, value in (shown | machine).items())
    name = folder_name("-".join([resolver["domain"].name, *words]))
    this = RunFolder(config, [name[:90]], settings | machine, resolver)
    twins = [] if config.out else sorted(this.folder.parent.glob(f"*-{this.folder.name[-8:]}"))
    this.folder = twins[0] if twins else this.folder
    return this


def _truth(config: Config, domain: Domain) -> Heuristic | None:
    """Exact distances to validate against, where they take seconds to find."""
    try:
        if formula := domain.exact_formula():
            return formula
        is_small = has_at_most(domain, _MOST_STATES_FOR_TRUTH)
    except InputError:
        return None
    return exact(domain, **table_resources(config)) if is_small else None
