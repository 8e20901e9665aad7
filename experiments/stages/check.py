"""Test a domain against the contract, and a heuristic against its claims. Nothing is written."""

from experiments.config import Config
from experiments.config.resolver import Resolver
from experiments.measuring.resources import built
from experiments.terminal import say
from search.checking.checks import UnsoundDomain, check_domain
from search.errors import InputError
from search.heuristic import Heuristic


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
