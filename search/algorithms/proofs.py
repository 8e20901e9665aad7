"""What a solution says of the claims made on the way to it: no bound may lie above its cost."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from search.domain import Array, Domain
from search.errors import InputError
from search.expansion import inspect, replay_rows, to_rows
from search.heuristic import Heuristic
from search.result import Limits, Result, Status
from search.rounding import EXACT, equal, overestimates, require_exact, rounded_up

MISDECLARED = "the costs of moves break the domain's `unit_costs` or `cost_dtype`; see `hstar check`"


def checked_cost(
    domain: Domain, heuristic: Heuristic, row: Array, actions: Sequence[int], updating: bool = False
) -> float:
    """Of a solution, by replaying it. Raises InputError if it shows that a bound on its path overestimates.

    With `updating`, h comes from the estimator's `update`, as it does in a depth-first search.
    """
    moves = np.array(actions, np.int64)
    path, costs = replay_rows(domain, row, moves)
    if domain.whole_costs and np.count_nonzero(costs != (1 if domain.unit_costs else costs.round())):
        raise InputError(MISDECLARED)
    g = np.zeros(len(path))
    np.add.accumulate(costs, out=g[1:])  # in order, as a kernel adds them
    require_exact(cost := g.item(-1))
    claims = {"the domain's bound": inspect(domain, path)[1]}
    if heuristic.admissible:
        h = heuristic.along(path, moves) if updating else heuristic.of_rows(path)
        claims[f"heuristic {heuristic.name}"] = h
        if heuristic.action_values is not None and len(moves):
            values = heuristic.of_actions(path[:-1])[np.arange(len(moves)), moves]
            claims[f"an action value of heuristic {heuristic.name}"] = np.append(values, 0.0)
    for name, h in claims.items():
        if np.count_nonzero(g + h > cost) and (wrong := _exceeds(domain, g + h, cost, len(moves))).any():
            at = int(wrong.argmax())
            state, claim = path[at, : domain.rules.cells], f"{h[at]:.16g}".replace("inf", "infinite")
            raise InputError(
                f"{name} is not admissible: it is {claim} for `{domain.format(state)}`, "
                f"which {_reaches(domain, state, actions[at:], cost - g[at])}"
            )
    return cost


def require_bound(domain: Domain, start: Array, actions: Sequence[int], cost: float, bound: float) -> None:
    """`bound` is one that a search claims for the optimum."""
    if bound > cost and _exceeds(domain, bound, cost, len(actions)):
        raise InputError(
            f"the search claims a lower bound of {bound:.16g} for `{domain.format(start)}`, "
            f"which {_reaches(domain, start, actions, cost)}"
        )


def verified(search: Callable[..., Result], domain: Domain, heuristic: Heuristic) -> Callable[..., Result]:
    """The search, with each result checked that did not come from `Run`, or was changed afterwards."""

    def checked(start: Array, limits: Limits) -> Result:
        result = search(start=start, limits=limits)
        if not isinstance(result, Result):
            raise InputError(f"a search returns a search.result.Result, not {type(result).__name__}")
        if result.checked != result.claims:
            _require_sound(domain, heuristic, start, result)
        return result

    return checked


def _require_sound(domain: Domain, heuristic: Heuristic, start: Array, result: Result) -> None:
    if result.actions is None:
        if result.cost is not None or result.status == Status.SOLVED:
            raise InputError(f"the search reports a solution of `{domain.format(start)}` without its actions")
        return
    cost = checked_cost(domain, heuristic, to_rows(domain, start[None])[0], result.actions)
    if result.cost is None or not equal(result.cost, cost, _tolerance(domain, cost, len(result.actions))):
        raise InputError(
            f"the search reports the cost {result.cost} for `{domain.format(start)}`, "
            f"which {_reaches(domain, start, result.actions, cost)}"
        )
    bounds = [result.lower_bound, *(step.lower_bound for step in result.improvements)]
    require_bound(
        domain, start, result.actions, cost, math.inf if result.status == Status.UNSOLVABLE else max(bounds)
    )


def _exceeds(domain: Domain, bound: Any, cost: float, moves: int) -> Any:
    return overestimates(
        rounded_up(bound) if domain.whole_costs else bound, cost, _tolerance(domain, cost, moves)
    )


def _tolerance(domain: Domain, cost: float, moves: int) -> float:
    """Each term of a long sum of real costs may add a rounding error."""
    return 0.0 if cost.is_integer() else cost * (moves / EXACT + domain.cost_precision)


def _reaches(domain: Domain, state: Array, actions: Sequence[int], cost: float) -> str:
    if not len(actions):
        return "is a goal"
    moves = domain.format_moves(state, actions)
    return f"reaches the goal at cost {cost:.16g}, by {moves[:200]}{' ...' * (len(moves) > 200)}"
