"""Approximate value iteration, one round at a time.

A round draws states, labels them with a frozen copy of the network, and fits the network to the labels. With
the small network, every thread draws its own states and takes its share of each batch. The large one runs on
torch's threads or a GPU, while one more thread draws the next round.
"""

from concurrent.futures import Executor, Future
from typing import Any

import numpy as np
import torch

from heuristics.learned import from_model
from heuristics.networks.model import Model
from search.domain import Domain
from search.errors import InputError
from search.heuristic import Heuristic
from train.checkpoint import Groups
from train.learner import Learner
from train.sampling import Examples, Sampler
from train.settings import ModelSettings, TargetSettings

_MOST_STEPS_IN_A_ROUND = 8
_LEAST_SHARD = 256  # a thread's share of a batch; below it, Python's lock costs more than the thread gains
_CENTRING_STATES = 256
_RUNAWAY = 20  # times the cost of a whole walk


class Training:
    def __init__(
        self,
        domain: Domain,
        model: ModelSettings,
        target: TargetSettings,
        seed: int,
        threads: int,
        device: torch.device,
        truth: Heuristic | None,
    ) -> None:
        if target.labels == "exact" and truth is None:
            raise InputError(f"target=exact needs exact distances, and {domain.name} has too many states")
        self.domain, self.target, self.truth, self.device = domain, target, truth, device
        self.small = model.kind == "small"
        shards = max(min(threads, model.batch_size // _LEAST_SHARD), 1) if self.small else 1
        self.shard_size = -(-model.batch_size // shards)
        self.round_steps = min(target.refresh_steps, _MOST_STEPS_IN_A_ROUND)
        streams = np.random.default_rng(seed).spawn(shards)
        size, actions = self.round_steps * self.shard_size, model.architecture(domain).actions
        self.samplers = [Sampler(domain, target, size, rng, actions) for rng in streams]
        self.move_cost = self.samplers[0].move_cost
        self.learner = Learner(domain, model, self.move_cost, seed, device)
        self.step = self.states = self.checked_at = 0
        self._upcoming: Future[Examples] | None = None
        self._freeze(self.learner.snapshot())

    def run_round(self, pool: Executor, budget_used: float, last_step: int | None) -> float:
        """Returns the round's mean loss."""
        shards, losses = self._draw(pool), []
        for first in range(0, self.round_steps * self.shard_size, self.shard_size):
            if self.step != last_step:
                self.learner.set_rate(self.step, budget_used)
                batch = [
                    Examples(*(part[first : first + self.shard_size] for part in shard)) for shard in shards
                ]
                losses.append(self.learner.step(batch, pool))
                self.step, self.states = self.step + 1, self.states + self.shard_size * len(shards)
        loss, largest = float(np.mean(losses)), max(float(abs(shard.excess).max()) for shard in shards)
        ceiling = _RUNAWAY * self.move_cost * max(self.samplers[0].length, self.domain.walk_length)
        sane = loss**0.5 < ceiling and largest < ceiling
        if not (sane and self.learner.settle(shards[0].states[:_CENTRING_STATES])):
            raise InputError(
                f"training diverged at step {self.step} (loss {loss:.3g}, labels up to {largest:.3g}). "
                "The last good checkpoint is kept. Try a lower model.learning_rate."
            )
        if self.step - self.checked_at >= self.target.refresh_steps:
            self.checked_at = self.step
            if self.target.refresh_loss is None or loss < self.target.refresh_loss:
                self._freeze(self.learner.snapshot())
        return loss

    def _freeze(self, model: Model) -> None:
        self.frozen = model
        exact = self.truth if self.target.labels == "exact" else None
        self.labeller = exact or from_model(self.domain, model, device=str(self.device))

    def _draw(self, pool: Executor) -> list[Examples]:
        own, *others = self.samplers
        if self.small:
            drawing = [pool.submit(sampler.draw, self.labeller) for sampler in others]
            return [own.draw(self.labeller), *(future.result() for future in drawing)]
        examples = own.draw(self.labeller) if self._upcoming is None else self._upcoming.result()
        self._upcoming = pool.submit(own.draw, self.labeller)
        return [examples]

    def state(self) -> tuple[Groups, dict[str, Any]]:
        if self._upcoming is not None:
            self._upcoming.result()  # so that the sampler is at rest
        samplers = {f"sampler{i}of{len(self.samplers)}": s.state() for i, s in enumerate(self.samplers)}
        counts = {"step": self.step, "states": self.states, "checked_at": self.checked_at}
        return {"learner": self.learner.state(), "frozen": self.frozen.tensors, **samplers}, counts

    def restore(self, groups: Groups, counts: dict[str, Any]) -> None:
        """With another number of threads, the walks and beams start afresh."""
        self.step, self.states, self.checked_at = counts["step"], counts["states"], counts["checked_at"]
        self.learner.restore(groups["learner"])
        self._freeze(Model(self.frozen.architecture, groups["frozen"]))
        for i, sampler in enumerate(self.samplers):
            if state := groups.get(f"sampler{i}of{len(self.samplers)}"):
                sampler.restore(state)
