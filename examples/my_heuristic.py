"""A heuristic in numpy: the domain's bound, plus a price for each cell that differs from the goal's."""

from heuristics.formulas import domain_bound
from search.heuristic import Heuristic


def untidiness(domain, price: float = 1.0):
    bound = domain_bound(domain)

    def estimate(states):  # (count, cells) -> (count,)
        return bound(states) + price * (states != domain.goal).sum(axis=1)

    return Heuristic("untidiness", domain, function=estimate, admissible=price == 0)
