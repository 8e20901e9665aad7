"""All the checks, in an order in which each may trust what those before it have passed."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from search.checking import move_checks, state_checks
from search.checking.probe import Fault, Probe
from search.checking.sample import Sample, draw_sample
from search.domain import Domain
from search.errors import InputError
from search.heuristic import Heuristic

Check = Callable[[Probe, Sample], bool]
_FEWEST_STATES, _MOST_STATES = 4, 20_000
_MOST_MOVES, _MOST_CELLS = 100_000, 2**26  # from all of the nearest states, and in their rows
_FEW_MOVES = 2000

# The distances of a sample mean nothing unless these hold.
_FOUNDATIONS: dict[str, Check] = {
    "inverses": move_checks.inverses,
    "backward moves": move_checks.backward_moves,
    "goal": move_checks.goal,
}
_OTHERS: dict[str, Check] = {
    "parse and format": state_checks.text,
    "bound": state_checks.bound,
    "ranking": state_checks.ranking,
    "mirror": state_checks.mirror,
    "contexts": move_checks.contexts,
    "solvability": state_checks.solvability,
    "exact formula": state_checks.exact_formula,
}


class Finding(NamedTuple):
    check: str
    text: str  # the counterexample, if it failed
    failed: bool = False


class UnsoundDomain(InputError):
    def __init__(self, domain: Domain, finding: Finding) -> None:
        super().__init__(f"{domain.name} fails the check of {finding.check}: {finding.text}")
        self.domain = domain

    def __reduce__(self) -> tuple[Any, ...]:
        return InputError, self.args  # a domain does not travel between processes


def spot_check(domain: Domain) -> None:
    """A few states against what proofs of optimality rest on, and no search would notice."""
    checks = _FOUNDATIONS | {name: _OTHERS[name] for name in ("bound", "contexts", "exact formula")}
    checks["solvability"] = state_checks.dead_ends
    for finding in _findings(domain, checks, _FEW_MOVES, None, 0):
        if finding.failed:
            raise UnsoundDomain(domain, finding)


def check_domain(
    domain: Domain, heuristic: Callable[[], Heuristic] | None = None, seed: int = 0
) -> Iterator[Finding]:
    """`heuristic` is built last, and only for a sound domain. A pass on a sample is not a proof."""
    return _findings(domain, _FOUNDATIONS | _OTHERS, _MOST_MOVES, heuristic, seed)


def _findings(
    domain: Domain, checks: dict[str, Check], moves: int, heuristic: Callable[[], Heuristic] | None, seed: int
) -> Iterator[Finding]:
    probe = Probe(domain)
    moves = min(moves, _MOST_CELLS // domain.rules.width)
    count = min(max(moves // max(domain.branching, 1), _FEWEST_STATES), _MOST_STATES)
    try:
        move_checks.declarations(probe)
        sample = draw_sample(probe, _backward(domain), count, np.random.default_rng(seed))
    except Fault as fault:
        yield Finding("cells and costs", str(fault), failed=True)
        return
    extent = "all" if sample.radius == np.inf else "a sample of"
    yield Finding("cells and costs", f"ok, on {extent} {len(sample.rows):,} solvable states")
    sound = True
    for name, check in checks.items():
        yield (finding := _run(name, check, probe, sample))
        if finding.failed and name in _FOUNDATIONS:
            return
        sound &= not finding.failed
    if heuristic is not None and sound:
        yield _run("heuristic", partial(state_checks.claims, heuristic()), probe, sample)


def _backward(domain: Domain) -> Probe | None:
    try:
        return Probe(domain.backward())
    except InputError:
        return None


def _run(name: str, check: Check, probe: Probe, sample: Sample) -> Finding:
    try:
        return Finding(name, "ok" if check(probe, sample) else "nothing to check")
    except Fault as fault:
        return Finding(name, str(fault), failed=True)
