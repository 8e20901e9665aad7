"""All that changes from round to round, and how threads and processes share a round.

With a compiled network, every thread draws its own states and takes its share of each batch. The others run
on torch's threads or a GPU, and their states are drawn a round ahead. Processes share a batch as threads do.
"""

import math
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import Executor
from copy import deepcopy
from typing import Any, TypeVar

import numpy as np
import torch

from heuristics.networks.devices import seeded
from heuristics.networks.model import Model
from search.domain import Domain
from search.errors import InputError
from search.heuristic import Heuristic
from train.batch import Batch, TensorBatch
from train.checkpoint import Groups
from train.distributed import ProcessGroup
from train.optimizers import rate_factor
from train.recipe import Recipe
from train.run.calls import Calls
from train.run.learner import Learner
from train.run.snapshots import Snapshot
from train.run.stream import Scale, Stream
from train.settings import TrainSettings

T = TypeVar("T")
R = TypeVar("R")
STEPS_IN_A_ROUND = 8  # at most
_LEAST_SHARE = 256  # of a batch, for a thread; below it, Python's lock costs more than the thread gains
_OBSERVED_STATES = 256  # for the module's `after_round`
_RUNAWAY = 20  # times the cost of a whole walk


class Training:
    def __init__(
        self,
        domain: Domain,
        recipe: Recipe,
        seed: int,
        threads: int,
        team: ProcessGroup,
        pool: Executor,
        supplied: Mapping[str, Any],
        together: str | None = None,
    ) -> None:
        self.domain, self.recipe, self.seed, self.team, self.pool = domain, recipe, seed, team, pool
        self.calls, batch_size = Calls(supplied), self.batch_size()
        most = max(batch_size // _LEAST_SHARE // team.size, 1) if recipe.network.compiled else 1
        each = min(*team.gather(threads), most)
        self.all_streams = each * team.size
        self.share = -(-batch_size // self.all_streams)
        self.round_steps = min(recipe.target_settings.refresh_steps, STEPS_IN_A_ROUND)
        self.scale = Scale.of(domain, recipe.sampler.options.get("walk_length"))
        count, rngs = self.round_steps * self.share, np.random.default_rng(seed).spawn(self.all_streams)
        self.streams = {
            f"{i}of{self.all_streams}": Stream(
                domain, recipe, count, rngs[i], self.scale, self.calls, together
            )
            for i in range(team.rank * each, (team.rank + 1) * each)
        }
        self.learner = Learner(domain, recipe, self.scale.move_cost, seed, team, self.calls)
        self.step = self.states = self.checked_at = self.began = 0
        self.loss = math.nan  # the mean of the last round
        self._upcoming: Callable[[], Batch] | None = None
        self.freeze(self.learner.snapshot())

    def batch_size(self) -> int:
        return self.recipe.network.batch_size

    def heuristic(self, model: Model) -> Heuristic:
        return self.recipe.network.heuristic(self.domain, model, str(self.team.device))

    def freeze(self, snapshot: Snapshot) -> None:
        (self.frozen, self._frozen_model), self.frozen_at = snapshot, self.step

    def in_threads(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        others = [self.pool.submit(function, item) for item in items[1:]]
        return [function(items[0]), *(future.result() for future in others)]

    def draw(self, labelled: Callable[[Stream], Batch]) -> list[Batch]:
        self.calls.step, streams = self.step, list(self.streams.values())
        if self.recipe.network.compiled:
            return self.in_threads(labelled, streams)
        batch = labelled(streams[0]) if self._upcoming is None else self._upcoming()
        # Drawing while it fits would double the CPU's threads, and mps is not safe in threads.
        if self.team.device.type != "cuda":
            upcoming = labelled(streams[0])
            self._upcoming = lambda: upcoming
        else:
            self._upcoming = self.pool.submit(labelled, streams[0]).result
        return [batch]

    def steps(
        self, settings: TrainSettings, budget_used: float, is_over: Callable[[], bool]
    ) -> Generator[int, None, None]:
        """Those of one round, each with its learning rate. They end early once the round `is_over`."""
        seed = np.random.default_rng([self.seed, self.step, self.team.rank]).integers(2**63)
        decay, self.learner.losses = self.recipe.network.decay, []
        with seeded(int(seed), self.team.device):  # a user's network may draw numbers, as for dropout
            for number in range(self.round_steps):
                self.calls.step = self.step
                self.learner.set_rate(rate_factor(settings, decay, self.step, self.began, budget_used))
                yield number
                self.step, self.states = self.step + 1, self.states + self.share * self.all_streams
                if is_over():
                    break
        self.loss = float(np.mean(torch.stack(self.learner.losses).tolist()))

    def shares(self, batches: Sequence[Batch], number: int) -> list[TensorBatch]:
        """Each thread's, for that step of the round."""
        part = slice(number * self.share, (number + 1) * self.share)
        return [TensorBatch(batch, part, self.team.device) for batch in batches]

    def after_round(self, batches: Sequence[Batch]) -> None:
        values = [self.learner.outputs.abs().max().item(), *(abs(b.labels - b.bounds).max() for b in batches)]
        extremes, samples = zip(
            *self.team.gather((np.max(values), batches[0].states[:_OBSERVED_STATES])), strict=True
        )
        largest = float(np.max(extremes))
        ceiling = _RUNAWAY * self.scale.move_cost * max(self.scale.walk_length, self.domain.walk_length)
        if not (math.isfinite(self.loss) and largest < ceiling and self.learner.after_round(samples[0])):
            raise InputError(
                f"training diverged at step {self.step} (loss {self.loss:.3g}, values up to {largest:.3g}). "
                "The last good checkpoint is kept. Try a lower model.learning_rate."
            )

    def renewal_is_due(self) -> bool:
        """Of the frozen network."""
        settings = self.recipe.target_settings
        if self.step - self.checked_at < settings.refresh_steps:
            return False
        self.checked_at = self.step
        return settings.refresh_loss is None or self.loss < settings.refresh_loss

    def state(self) -> tuple[Groups, dict[str, Any]]:
        """Arrays that will not change, with the samplers of every process."""
        # The next round comes first, so that the sampler is at rest.
        ours = {
            f"upcoming{name}": deepcopy(self._upcoming().arrays) for name in self.streams if self._upcoming
        }
        ours |= {f"sampler{name}": stream.state() for name, stream in self.streams.items()}
        samplers = {name: group for theirs in self.team.gather(ours) for name, group in theirs.items()}
        counts = {name: getattr(self, name) for name in ("step", "states", "checked_at", "frozen_at")}
        return {**self.learner.state(), "frozen": self._frozen_model().tensors, **samplers}, counts

    def restore(self, groups: Groups, facts: dict[str, Any]) -> None:
        """With another number of streams, the samplers start afresh."""
        self.step, self.states, self.checked_at = facts["step"], facts["states"], facts["checked_at"]
        self.began = max((leg["steps"] for leg in facts.get("earlier", ())), default=0)
        self.freeze(self.learner.snapshots.restored(groups["frozen"]))
        self.frozen_at = facts.get("frozen_at", self.checked_at)
        self.learner.restore(groups)
        for name, stream in self.streams.items():
            if state := groups.get(f"sampler{name}"):
                stream.restore(state)
            if upcoming := groups.get(f"upcoming{name}"):
                self._upcoming = Batch(**upcoming).with_arrays


class Trial(Training):
    """One step on a small batch, which shows whether a recipe works and what its loss reads."""

    def batch_size(self) -> int:
        return min(super().batch_size(), _LEAST_SHARE)

    def shares(self, batches: Sequence[Batch], number: int) -> list[TensorBatch]:
        self._shares = super().shares(batches, number)
        return self._shares

    def after_round(self, batches: Sequence[Batch]) -> None:
        if not math.isfinite(self.loss):
            raise InputError(f"loss={self.recipe.loss.name} is {self.loss} on the first batch")
        self.learner.after_round(batches[0].states[:_OBSERVED_STATES])
        self.state()

    def renewal_is_due(self) -> bool:
        return False

    @property
    def together(self) -> str | None:
        """The array by which the loss compares states, if it does."""
        return next(filter(self._shares[0].was_read, ("groups", "paths")), None)
