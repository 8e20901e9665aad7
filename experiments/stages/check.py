"""Test a domain against the contract, a heuristic against its claims, or a device. Nothing is kept."""

from experiments.config import Config
from experiments.config.resolver import Resolver
from experiments.measuring.resources import built
from experiments.options import construct
from experiments.reporting.output.columns import readable
from experiments.terminal import say, show_table, warn
from search.checking.checks import UnsoundDomain, check_domain
from search.domain import Domain
from search.errors import InputError
from search.heuristic import Heuristic
from train.settings import TrainSettings


def run(config: Config) -> None:
    resolver = Resolver.of(config)
    try:
        domain = resolver.domain
    except UnsoundDomain as unsound:  # the full check says more
        resolver.domain = domain = unsound.domain
    component = resolver["heuristic"]

    def heuristic() -> Heuristic:
        return built(config, resolver, component)

    say(domain.name)
    failed = []
    for finding in check_domain(domain, heuristic if config.heuristic else None, config.seed):
        say(f"  {finding.check:<18}{'FAILED: ' * finding.failed}{finding.text}")
        failed += [finding.check] * finding.failed
    if failed:
        raise InputError(f"{domain.name} failed the check of {', '.join(failed)}")
    if config.device != "cpu" or "device" in config.overrides:
        _check_device(config, domain)


def _check_device(config: Config, domain: Domain) -> None:
    from experiments.measuring.device_check import check_device, faults  # torch takes a second to import

    budget, rows = construct(TrainSettings, config.train, "train."), []
    for row in check_device(domain, config.device, config.cores, config.seed, budget):
        warn(f"Trained, resumed and searched with: {row['network']}")
        rows.append(row)
    show_table(readable(rows), text_columns=2)
    if failed := [fault for row in rows for fault in faults(row)]:
        raise InputError(f"device={config.device} failed the check of {', '.join(failed)}")
    say(f"device={config.device} works, with threads={config.cores}.")
