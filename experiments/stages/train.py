"""Train a cost-to-go model. The loop resumes by itself, and refuses a checkpoint of other settings."""

from experiments.choices import read_conf
from experiments.components import make_domain, table_resources
from experiments.config import Config
from experiments.options import construct
from experiments.runs import Run
from experiments.terminal import say, warn
from heuristics.exact import exact
from heuristics.networks.model import FORMAT, MANIFEST
from search.domain import Domain
from search.errors import InputError
from search.files import read_manifest
from search.heuristic import Heuristic
from train.settings import ModelSettings, TargetSettings, TrainSettings

_MOST_STATES_FOR_TRUTH = 4_000_000


def run(config: Config) -> None:
    domain_name, domain = make_domain(config)
    budget = construct(TrainSettings, config.train, "train.")
    model = construct(ModelSettings, config.model, "model.")
    implied = (
        read_conf("target/deepcubea") if model.kind == "resnet" and "labels" not in config.target else {}
    )
    target = construct(TargetSettings, implied | config.target, "target.")
    groups = {"train": vars(budget), "model": vars(model), "target": vars(target)}
    this = Run.of(
        config, [domain_name], {"domain": domain.identity, **domain.sources, **groups, "seed": config.seed}
    )
    from train.loop import train  # after the checks, since torch takes a second to import

    with this.claim():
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
        facts = read_manifest(folder / MANIFEST, FORMAT)
        this.record(domain=domain.name, work=facts["states"], unit="states", seconds=facts["seconds"])
    say(f"Model: {folder}")


def _truth(config: Config, domain: Domain) -> Heuristic | None:
    """Exact distances to validate against, where they take seconds to find."""
    try:
        if formula := domain.exact_formula():
            return formula
        size = domain.ranking().size
    except InputError:
        return None
    return exact(domain, **table_resources(config)) if size <= _MOST_STATES_FOR_TRUTH else None
