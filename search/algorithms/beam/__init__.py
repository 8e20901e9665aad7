"""Beam search: breadth first, keeping only the `width` states of least g + h in each layer.

Only kept states are remembered, so memory grows with width x depth. A state is dropped before it is
evaluated if its layer already holds it, or an earlier layer kept it, at no greater cost. Layers stay in the
order of their parents, so neighbours in a layer differ in few cells, which a network's evaluation exploits.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from search.algorithms.beam.move_pruning import MOVE_BYTES, least, promising_moves
from search.algorithms.evaluation import in_pieces
from search.algorithms.run import Run, require_count
from search.domain import NO_ACTION, Array, Domain, Rules
from search.errors import InputError
from search.expansion import copy_hook, undoing_hook
from search.heuristic import Heuristic
from search.jit import Hook, Kernel, hook
from search.result import NO_LIMITS, Limits, Result, Status
from search.rounding import cheaper, noise
from search.structures.node_table import (
    MOST_NODES,
    NodeTable,
    grown,
    new_table,
    node_dtype,
    table_bytes,
    table_hooks,
)
from search.structures.packing import packing

_FIELDS = (("g", np.float64), ("parent", np.int32), ("action", np.int32))
_LEAST_SHARE = 1 / 32  # of the width, however the beam tapers
_PATIENCE = 100
_ALL_MOVES = np.empty((0, 0), np.bool_)
_AHEAD = 16  # children between a prefetch and its use


class BeamLayer(NamedTuple):
    """The children of the beam. Those that are no duplicates move to the front of `rows`."""

    rows: Array  # (capacity, width)
    made: Array  # (capacity,) nodes, beside `rows`, duplicates included
    distinct: NodeTable  # beside the front of `rows`
    goal: Any  # (1,) node: the cheapest goal of any layer so far


def beam(
    domain: Domain,
    heuristic: Heuristic,
    start: Array,
    *,
    width: int | None = None,
    taper: float = 0.0,
    margin: float | None = None,
    candidates: float | None = None,
    patience: int | None = None,
    limits: Limits = NO_LIMITS,
) -> Result:
    """No guarantee of a solution or of its cost. Ends when no state of the beam promises a cheaper one.

    A heuristic errs less near the goal, so a layer keeps width x (its least h / the start's h) ** taper.
    With a `margin` it keeps only states within that of its least f. With `candidates`, the heuristic's action
    values choose that many moves for each place in the beam, and no other child is made.

    A beam that has lost its way would wander for thousands of moves. So one whose least h is no new low for
    `patience` layers, in each of which it had to drop states, starts again twice as wide.
    """
    _require_settings(heuristic, width, taper, margin, candidates)
    require_count("the beam's patience", patience := _PATIENCE if patience is None else patience)
    room = width = width or MOST_NODES
    run = Run(domain, heuristic, start, limits)
    if result := run.trivial_result():
        return result
    rules = domain.rules
    kept, layer, seed, expand, keep = run.borrow(beam, lambda: _new_parts(run))
    goal, dtype, front = layer.goal["g"], layer.goal.dtype, np.zeros(1, np.int64)
    seed(run.row, layer, kept)
    expanded = generated = evaluated = stored = 0
    status, complete = None, True
    rows, allowed, lowest, stalled = run.row[None], _ALL_MOVES, run.h, 0

    def affords(kept_capacity: int, layer_capacity: int) -> bool:
        tables = table_bytes(dtype, kept_capacity) + table_bytes(dtype, layer_capacity)
        children = layer_capacity * (dtype.itemsize + 8 * rules.words + 40)
        moves = 0 if candidates is None else len(front) * domain.branching * MOVE_BYTES
        return max(kept_capacity, layer_capacity) <= MOST_NODES and run.affords(tables + children + moves)

    while len(front) and not (status := run.limit_reached(generated)):
        if candidates is not None:
            if not affords(len(kept.nodes), len(layer.rows)):
                status = Status.MEMORY_LIMIT
                break
            allowed = promising_moves(
                domain, heuristic, rows, kept.nodes[front], math.ceil(candidates * room)
            )
            evaluated, complete = evaluated + len(front), False
        made = expand(domain.data, kept, front, allowed, layer)
        if made >= len(layer.rows):
            if not affords(len(kept.nodes), 2 * made + len(layer.rows)):
                status = Status.MEMORY_LIMIT
                break
            layer = _new_layer(rules, 2 * made, layer.goal)
            expand(domain.data, kept, front, allowed, layer)
        count, held = layer.distinct.count.item(), kept.count.item()
        expanded, generated, evaluated = expanded + len(front), generated + made, evaluated + count
        stored = max(stored, held + count)
        g = layer.distinct.nodes["g"][:count]
        h, status = in_pieces(run, heuristic, layer.rows[:count])
        if status:
            evaluated -= count - len(h)
            break
        f, best, least_h = g + h, goal.item(), h.min(initial=math.inf)
        lowest, stalled = (least_h, 0) if least_h < lowest else (lowest, stalled + (count > room))
        if stalled >= patience and best == math.inf:
            room = width = min(2 * width, MOST_NODES)
            seed(run.row, layer, kept)
            front, rows, lowest, stalled, complete = np.zeros(1, np.int64), run.row[None], run.h, 0, True
            continue
        if taper and 0 < run.h < math.inf:
            room = math.ceil(width * max(min(least_h / run.h, 1) ** taper, _LEAST_SHARE))
        ceiling = best if best == math.inf else best - noise(best)
        promising = complete and np.count_nonzero((f if heuristic.admissible else g) < ceiling)
        if margin is not None:
            edge = f.min(initial=math.inf) + margin
            ceiling = min(math.nextafter(edge + noise(edge), math.inf), ceiling)
        chosen = least(f, room, ceiling)
        complete = complete and len(chosen) == promising
        if (needed := held + len(chosen)) > len(kept.nodes):
            capacity = 1 << (needed.bit_length() + (needed < 2**18))
            if not affords(capacity + len(kept.nodes), len(layer.rows)):
                status = Status.MEMORY_LIMIT
                break
            kept = grown(rules, kept, capacity)
        front, rows = np.empty(len(chosen), np.int64), layer.rows[chosen] if candidates else rows
        keep(layer, chosen, kept, front)

    actions = _path(kept, layer.goal[0]) if goal.item() < math.inf else None
    proved = complete and status is None  # nothing that could have been cheaper was ever dropped
    status = status or (Status.SOLVED if actions else Status.UNSOLVABLE if proved else Status.GAVE_UP)
    counters = {"expanded": expanded, "generated": generated, "evaluated": evaluated, "stored": stored}
    return run.result(status, actions, frontier=math.inf if proved else 0.0, **counters)


def _require_settings(
    heuristic: Heuristic, width: int | None, taper: float, margin: float | None, candidates: float | None
) -> None:
    if width is not None:
        require_count("the beam's width", width)
    elif margin is None or candidates is not None:
        raise InputError("a beam needs a width, unless it has a margin and no candidates")
    for name, value, lowest in (("taper", taper, 0), ("margin", margin, 0), ("candidates", candidates, 1)):
        if value is not None and not lowest <= value < math.inf:
            raise InputError(f"the beam's {name} is at least {lowest}, not {value}")
    if candidates is not None and heuristic.action_values is None:
        raise InputError("search.candidates needs a value for each action: train with model.actions=true")


def _new_parts(run: Run) -> tuple[NodeTable, BeamLayer, Hook, Hook, Hook]:
    """The first tables, and the kernels for their types: what one search hands on to the next."""
    rules, numbers = run.domain.rules, np.zeros(1, np.int64)
    dtype, (seed, expand, keep) = node_dtype(rules, _FIELDS), _kernels(rules)
    kept, layer = new_table(dtype, 1024), _new_layer(rules, 256, np.zeros(1, dtype))
    return (
        kept,
        layer,
        seed.specialise(run.row, layer, kept),
        expand.specialise(run.domain.data, kept, numbers, _ALL_MOVES, layer),
        keep.specialise(layer, numbers, kept, numbers),
    )


def _new_layer(rules: Rules, capacity: int, goal: Array) -> BeamLayer:
    rows = np.zeros((capacity, rules.width), rules.dtype)
    return BeamLayer(rows, np.empty(capacity, goal.dtype), new_table(goal.dtype, capacity), goal)


def _path(kept: NodeTable, node: Any) -> list[int]:
    parents, actions = kept.nodes["parent"].data, kept.nodes["action"].data
    path, parent = [int(node["action"])], int(node["parent"])
    while actions[parent] != NO_ACTION:
        path.append(actions[parent])
        parent = parents[parent]
    return path[::-1]


@cache
def _kernels(rules: Rules) -> tuple[Kernel, Kernel, Kernel]:
    action_count, cost, apply, is_goal = rules.action_count, rules.cost, rules.apply, rules.is_goal
    copy, undoing = copy_hook(rules), undoing_hook(rules)
    _, pack, unpack, digest, _ = packing(rules)
    touch, find, add = table_hooks(rules)

    @hook
    def link(node: Any, g: float, parent: int, action: int) -> None:
        node.g, node.parent, node.action = g, parent, action

    @hook
    def enter(table: NodeTable, node: Any) -> int:
        """Add the node, or improve the path to its twin. Returns its number."""
        hashed = digest(node.key)
        number = find(table, node.key, hashed)
        if number < 0:
            number = add(table, node.key, hashed, number)
        elif table.nodes[np.uintp(number)].g <= node.g:
            return number
        link(table.nodes[np.uintp(number)], node.g, node.parent, node.action)
        return number

    @hook
    def generate(data: Any, kept: NodeTable, front: Array, allowed: Array, layer: BeamLayer) -> int:
        made, room = 0, len(layer.rows) - 1
        row = layer.rows[room]
        for i, parent in enumerate(front):
            node = kept.nodes[np.uintp(parent)]
            unpack(data, node.key, row)
            for action in range(action_count(data, row)):
                step = cost(data, row, action)
                if (step >= 0) & (action != undoing(node.action)) and (
                    not len(allowed) or allowed[i, action]
                ):
                    if made < room:
                        child = layer.rows[np.uintp(made)]
                        copy(row, child)
                        apply(data, child, action)
                        link(layer.made[np.uintp(made)], node.g + step, parent, action)
                    made += 1
        return made

    @hook
    def deduplicate(data: Any, kept: NodeTable, layer: BeamLayer, made: int) -> None:
        layer.distinct.slots[:] = 0
        layer.distinct.count[0] = 0
        for i in range(made):
            pack(layer.rows[i], layer.made[i].key)
        for i in range(made):
            ahead = digest(layer.made[np.uintp(min(i + _AHEAD, made - 1))].key)
            touch(kept, ahead)
            touch(layer.distinct, ahead)
            node: Any = layer.made[i]
            earlier = find(kept, node.key, digest(node.key))
            if node.g >= layer.goal[0].g or (
                earlier >= 0 and not cheaper(node.g, kept.nodes[np.uintp(earlier)].g)
            ):
                continue
            if is_goal(data, layer.rows[i]):
                link(layer.goal[0], node.g, node.parent, node.action)
            else:
                copy(layer.rows[i], layer.rows[np.uintp(enter(layer.distinct, node))])

    def seed(row: Array, layer: BeamLayer, kept: NodeTable) -> None:
        kept.slots[:] = 0
        kept.count[0], layer.goal[0].g = 0, np.inf
        pack(row, layer.made[0].key)
        link(layer.made[0], 0.0, 0, NO_ACTION)
        enter(kept, layer.made[0])

    def expand(data: Any, kept: NodeTable, front: Array, allowed: Array, layer: BeamLayer) -> int:
        """The number of children. They fit only if that leaves a row free, for their parents."""
        made = generate(data, kept, front, allowed, layer)
        if made < len(layer.rows):
            deduplicate(data, kept, layer, made)
        return made

    def keep(layer: BeamLayer, chosen: Array, kept: NodeTable, front: Array) -> None:
        for i in range(len(chosen)):
            touch(kept, digest(layer.distinct.nodes[chosen[min(i + _AHEAD, len(chosen) - 1)]].key))
            front[i] = enter(kept, layer.distinct.nodes[chosen[i]])

    return Kernel(seed), Kernel(expand), Kernel(keep)
