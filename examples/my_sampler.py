"""A sampler of fresh scrambles, most of them short."""

from search.expansion import scramble


def near_goal(domain, count, rng, mean_moves: float = 30.0):
    return scramble(domain, rng.geometric(1 / mean_moves, count), rng)
