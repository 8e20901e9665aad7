"""Test a domain against the contract, and a heuristic against its claims. Nothing is written."""

from experiments.config import Config
from experiments.config.choices import choose, facts_of
from experiments.config.components import make_domain, resources
from experiments.terminal import say
from search.checking.checks import UnsoundDomain, check_domain
from search.errors import InputError
from search.heuristic import Heuristic


def run(config: Config) -> None:
    try:
        _, domain = make_domain(config)
    except UnsoundDomain as unsound:  # the full check says more
        domain = unsound.domain
    choice = choose("heuristic", config.heuristic, facts_of(domain))

    def heuristic() -> Heuristic:
        return choice.bind(**resources(config, domain))()

    say(domain.name)
    failed = []
    for finding in check_domain(domain, heuristic if config.heuristic else None, config.seed):
        say(f"  {finding.check:<18}{'FAILED: ' * finding.failed}{finding.text}")
        failed += [finding.check] * finding.failed
    if failed:
        raise InputError(f"{domain.name} failed the check of {', '.join(failed)}")
