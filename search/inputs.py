"""What a domain can tell a network about its one-hot inputs, which are numbered cell * values + value."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]


class InputStructure(NamedTuple):
    """A hint for `model=tied`: a poor one costs accuracy, and never makes a result wrong.

    A symmetry may move the goal, and then take an input to one that no state has. Those follow the others.
    """

    symmetries: Numbers  # (count, inputs): a group of permutations of the inputs, the identity first
    factors: Numbers  # (count, inputs): partitions, whose classes each add a term to their inputs' weights
    gates: Numbers  # (count, inputs): partitions, whose classes each scale them
    regions: NDArray[np.float64]  # (count, inputs): how much a unit attends to each. Units take them in turn

    @classmethod
    def plain(cls, cells: int, values: int, symmetries: list[Numbers]) -> "InputStructure":
        """With the cells and the values as classes, and no regions."""
        classes = np.stack(np.divmod(np.arange(cells * values), values))
        return cls(np.array(symmetries), classes[1:], classes, np.ones((1, cells * values)))

    def quotients(self) -> Numbers:
        """[a, b] is the number of the symmetry that undoes a and then does b."""
        numbers = {each.tobytes(): number for number, each in enumerate(self.symmetries)}
        undoing = self.symmetries.argsort()
        return np.array([[numbers[b[a].tobytes()] for b in self.symmetries] for a in undoing])
