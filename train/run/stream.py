"""One thread's sampler and target, with the checks and the finishing that all of them share."""

import inspect as introspection
import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from search.domain import Array, Domain
from search.errors import InputError
from search.expansion import inspect, to_rows
from search.heuristic import Heuristic
from train.batch import Batch
from train.recipe import Recipe
from train.run.calls import Calls
from train.samplers import Walks
from train.targets import backups

_SCALE_WALKS = 4096
_METHODS = ("draw", "state", "restore")


class Scale(NamedTuple):
    """Of the labels, from random walks."""

    move_cost: float  # the mean
    dearest_walk: float
    walk_length: int

    @classmethod
    def of(cls, domain: Domain, walk_length: int | None) -> "Scale":
        walks = Walks(domain, _SCALE_WALKS, np.random.default_rng(0), walk_length)
        move_cost = float(walks.costs.sum() / max(walks.moves.sum(), 1)) or 1.0
        return cls(move_cost, float(walks.costs.max()), walks.length)


class Stream:
    """Gives `count` labelled states a round. Those that agree in the array `together` stay adjacent."""

    def __init__(
        self,
        domain: Domain,
        recipe: Recipe,
        count: int,
        rng: np.random.Generator,
        scale: Scale,
        calls: Calls,
        together: str | None = None,
    ) -> None:
        self.domain, self.count, self.rng, self.scale, self.together = domain, count, rng, scale, together
        self.actions = recipe.network.architecture(domain).actions
        self._sampler_name, self._target_name = (
            f"sampler={recipe.sampler.name}",
            f"target={recipe.target.name}",
        )
        self.target = calls.bound("target", recipe.target, rng=rng, count=count, actions=self.actions)
        self._sampler, self._draw = None, self._function(recipe, calls)
        if introspection.isclass(recipe.sampler.target):
            self._sampler = calls.bound("sampler", recipe.sampler, actions=self.actions)(domain, count, rng)
            if not all(hasattr(self._sampler, name) for name in _METHODS):
                raise InputError(
                    f"{self._sampler_name} is a class, so it needs the methods {', '.join(_METHODS)}"
                )
            self._draw = self._sampler.draw

    def draw(self, heuristic: Heuristic) -> Batch:
        drawn = self._draw(heuristic)
        return self._checked(
            drawn if isinstance(drawn, Batch) else Batch(np.asarray(drawn)), self._sampler_name
        )

    def shuffled(self, batch: Batch, labels: Any, heuristic: Heuristic) -> Batch:
        """Ready for the loss. `labels` is what the target made of the batch."""
        batch = labels if isinstance(labels, Batch) else batch.with_arrays(labels=labels)
        batch, domain = self._checked(batch, self._target_name), self.domain
        goals, bounds = inspect(domain, batch.rows)
        labels = batch.labels
        if labels.ndim != 1 or labels.dtype.kind not in "fiu":
            raise InputError(f"{self._target_name} must give one number for each state, not {labels.shape}")
        through = backups(domain, heuristic, batch, self.actions) if self.actions else labels[:, None]
        if domain.rules.inverse is None:  # a search may reach a dead end, which is worse than any walk
            most, beyond_walks = domain.dead_end_excess, 2 * self.scale.dearest_walk + self.scale.move_cost
            ceiling = np.full(len(batch), beyond_walks) if most is None else bounds + most
            ceiling = batch.arrays.get("ceilings", ceiling)
            labels, through = np.minimum(labels, ceiling), np.minimum(through, ceiling[:, None])
        residuals = (np.where(goals, 0.0, labels) - bounds).astype(np.float32)  # as precise as the outputs
        if not np.isfinite(residuals).all():
            raise InputError(f"{self._target_name} gave a label that is not finite")
        arrays = {name: array for name, array in batch.arrays.items() if name not in ("rows", "backups")}
        arrays |= {"labels": bounds + residuals, "bounds": bounds}
        if self.actions:
            arrays["action_gaps"] = (through[:, 1:] - through[:, :1]).astype(np.float32)
        return Batch(**arrays).shuffled(self.count, self.rng, self.together)

    def state(self) -> dict[str, Array]:
        state = {
            name: np.array(value) for name, value in (self._sampler.state() if self._sampler else {}).items()
        }
        if any(array.dtype.kind not in "biuf" for array in state.values()):
            raise InputError(
                f"the state() of {self._sampler_name} must be a dict of numbers and arrays of them"
            )
        return state | {"random": np.frombuffer(json.dumps(self.rng.bit_generator.state).encode(), np.uint8)}

    def restore(self, state: Mapping[str, Array]) -> None:
        if self._sampler:
            own = {name: array if array.ndim else array.item() for name, array in state.items()}
            self._sampler.restore({name: value for name, value in own.items() if name != "random"})
        self.rng.bit_generator.state = json.loads(state["random"].tobytes())

    def _function(self, recipe: Recipe, calls: Calls) -> Callable[[Heuristic], Any]:
        """The `draw` of a sampler that is a function."""

        def draw(heuristic: Heuristic) -> Any:
            sampler = calls.bound("sampler", recipe.sampler, actions=self.actions, heuristic=heuristic)
            return sampler(self.domain, self.count, self.rng)

        return draw

    def _checked(self, batch: Batch, source: str) -> Batch:
        """With both `states` and `rows`."""
        arrays = {name: np.asarray(array) for name, array in batch.arrays.items()}
        if "rows" not in arrays:
            try:
                arrays["rows"] = to_rows(self.domain, batch.states)
            except InputError as error:
                raise InputError(f"{source}: {error}") from error
        arrays["states"] = arrays["rows"][:, : self.domain.rules.cells]
        if not (count := len(arrays["rows"])):
            raise InputError(f"{source} gave no states")
        for name, array in arrays.items():
            if array.shape[:1] != (count,):
                raise InputError(f"{source} gave {name} of shape {array.shape} for {count:,} states")
        return Batch(**arrays)
