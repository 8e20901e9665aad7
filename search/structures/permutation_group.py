"""The group that some permutations generate, as a chain of stabilisers (Sims, 1970).

A permutation p acts on a row as `row[p]`. Each level of the chain has a base cell, and one representative for
each cell that its subgroup can bring there. Every element is then one product of a representative from each
level, which decides membership and gives uniform draws. Every Schreier generator is checked, so the chain is
exact: random products only keep the generators of each level few.
"""

import math
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from search.domain import Array
from search.jit import Kernel

_MIXED, _WORD = 3, 32  # how many random products, and of how many generators


@dataclass
class _Level:
    base: int
    generators: list[Array] = field(default_factory=list)
    representatives: dict[int, Array] = field(default_factory=dict)  # by what they hold at `base`


class PermutationGroup:
    def __init__(self, generators: Array) -> None:
        """`generators` is (count, cells) uint8."""
        self._identity = np.arange(generators.shape[1], dtype=np.uint8)
        self._levels: list[_Level] = []
        self._inverses: list[Array] = []  # (cells, cells) for each level; the identity where it has none
        self._rng = np.random.default_rng(0)
        self._include(0, generators)

    @property
    def order(self) -> int:
        return math.prod(len(level.representatives) for level in self._levels)

    def __contains__(self, permutation: Array) -> bool:
        return not len(self._outside_group(0, permutation[None]))

    def random(self, count: int, rng: np.random.Generator) -> Array:
        """(count, cells), uniform."""
        elements = np.tile(self._identity, (count, 1))
        for level in self._levels:
            choices = np.array(list(level.representatives.values()))
            elements = _compose(elements, choices[rng.integers(len(choices), size=count)])
        return elements

    def _outside_group(self, depth: int, elements: Array) -> Array:
        """The elements that the levels from `depth` on do not reduce to the identity."""
        rest, held = elements, math.prod(len(level.representatives) for level in self._levels[depth:])
        index = math.factorial(len(self._identity) - depth) // held
        if index <= 2:  # the levels hold every permutation of the free cells, or every even one
            return elements[are_odd(elements)] if index == 2 else elements[:0]
        for level, inverses in zip(self._levels[depth:], self._inverses[depth:], strict=True):
            rest = inverses.take(len(inverses) * rest[:, level.base, None].astype(np.intp) + rest)
        return elements[(rest != self._identity).any(axis=1)]

    def _include(self, depth: int, elements: Array) -> None:
        """Grow the subgroup at `depth` until it holds the elements, which fix all base cells above it."""
        while len(elements := self._outside_group(depth, elements)):
            if depth == len(self._levels):
                base = int(np.argmax(elements[0] != self._identity))
                self._levels.append(_Level(base, representatives={base: self._identity}))
                self._inverses.append(np.tile(self._identity, (len(self._identity), 1)))
            added = [elements[0], *self._mixed(elements)]
            self._include(depth + 1, np.vstack([self._extend(depth, generator) for generator in added]))

    def _mixed(self, elements: Array) -> Array:
        """A few random products, which mostly generate all that the elements do."""
        factors = elements[self._rng.integers(len(elements), size=(_WORD, _MIXED))]
        factors[self._rng.random((_WORD, _MIXED)) < 0.25] = self._identity  # so that lengths differ in parity
        return reduce(_compose, factors)

    def _extend(self, depth: int, generator: Array) -> Array:
        """Add a generator to a level, and return the new Schreier generators."""
        level, inverses, found = self._levels[depth], self._inverses[depth], []
        level.generators.append(generator)
        pending = [generator[each] for each in level.representatives.values()]
        for element in pending:
            if (cell := int(element[level.base])) in level.representatives:
                found.append(inverses[cell][element])
            else:
                level.representatives[cell], inverses[cell] = element, np.argsort(element)
                pending.extend(each[element] for each in level.generators)
        return np.array(found)


def orbits(generators: Array) -> list[tuple[int, ...]]:
    """The sets of cells within which the generators move things."""
    least = np.arange(generators.shape[1])
    while (least > (lower := least[generators].min(axis=0))).any():
        least = np.minimum(least, lower)
    return [tuple(np.flatnonzero(least == first).tolist()) for first in np.unique(least)]


def are_odd(elements: Array) -> Array:
    """The parity of the permutations along the last axis."""
    odd = np.empty(elements.shape[:-1], np.bool_)
    _sort_by_swaps(np.array(elements, np.uint8, order="C").reshape(-1, elements.shape[-1]), odd.reshape(-1))
    return odd[()]


@Kernel
def _sort_by_swaps(elements: Array, odd: Array) -> None:
    for i in range(len(elements)):
        element, odd[i] = elements[i], False
        for cell in range(len(element)):
            while element[cell] < len(element) and element[element[cell]] != element[cell]:
                home = element[cell]
                element[cell], element[home], odd[i] = element[home], home, not odd[i]


def _compose(first: Array, second: Array) -> Array:
    return np.take_along_axis(first, second, axis=-1)
