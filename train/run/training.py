"""Approximate value iteration, one round at a time.

A round draws states, labels them with a frozen copy of the network, and fits the network to the labels. With
the small network, every thread draws its own states and takes its share of each batch. The others run on
torch's threads or a GPU, and their states are drawn a round ahead. Processes share a batch as threads do.
"""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np

from heuristics.learned import from_model
from heuristics.networks.model import Model
from heuristics.networks.modules import seeded
from heuristics.tables import claim_memory
from search.domain import Domain
from search.errors import InputError
from search.heuristic import Heuristic
from search.support.progress import silent
from train.checkpoint import Groups
from train.distributed import ProcessGroup
from train.run.learner import Learner
from train.samplers import Examples, Sampler
from train.settings import ModelSettings, TargetSettings

_MOST_STEPS_IN_A_ROUND = 8
_LEAST_SHARD = 256  # a thread's share of a batch; below it, Python's lock costs more than the thread gains
_CENTRING_STATES = 256
_BYTES_A_WEIGHT = 64  # with its gradient, its moments, the other networks, and a checkpoint in the writing
_RUNAWAY = 20  # times the cost of a whole walk


class Training:
    def __init__(
        self,
        domain: Domain,
        model: ModelSettings,
        target: TargetSettings,
        seed: int,
        threads: int,
        team: ProcessGroup,
        truth: Heuristic | None,
    ) -> None:
        if target.labels == "exact" and truth is None:
            raise InputError(f"target=exact needs exact distances, and {domain.name} has too many states")
        domain.backward()  # a domain that has none says why, which no smaller network would mend
        if model.kind != "own":
            _require_room(domain, model)
        self.domain, self.target, self.truth, self.team, self.seed = domain, target, truth, team, seed
        self.small = model.kind == "small"
        most = max(model.batch_size // _LEAST_SHARD // team.size, 1) if self.small else 1
        each = min(*team.gather(threads), most)
        self.shards = each * team.size
        self.shard_size = -(-model.batch_size // self.shards)
        self.round_steps = min(target.refresh_steps, _MOST_STEPS_IN_A_ROUND)
        streams = np.random.default_rng(seed).spawn(self.shards)
        numbers = range(team.rank * each, (team.rank + 1) * each)
        size, actions = self.round_steps * self.shard_size, model.architecture(domain).actions
        self.samplers = [Sampler(domain, target, size, streams[i], actions) for i in numbers]
        self._names = [f"{i}of{self.shards}" for i in numbers]
        self.move_cost = team.lead(lambda: self.samplers[0].move_cost)
        self.learner = Learner(domain, model, self.move_cost, seed, team)
        self.step = self.states = self.checked_at = self.began = 0
        self._upcoming: Callable[[], Examples] | None = None
        self._freeze(self.learner.snapshot())

    def run_round(self, pool: Executor, budget_used: float, is_over: Callable[[], bool]) -> float:
        """Returns the round's mean loss. It ends early at the step after which the run `is_over`."""
        shards = self._draw(pool)
        seed = np.random.default_rng([self.seed, self.step, self.team.rank]).integers(2**63)
        with seeded(int(seed), self.team.device):  # a user's network may draw numbers, as for dropout
            loss = self._fit(shards, pool, budget_used, is_over)
        ours = max(float(abs(shard.excess).max()) for shard in shards), shards[0].states[:_CENTRING_STATES]
        extremes, samples = zip(*self.team.gather(ours), strict=True)
        largest = float(np.max(extremes))
        ceiling = _RUNAWAY * self.move_cost * max(self.samplers[0].length, self.domain.walk_length)
        sane = loss**0.5 < ceiling and largest < ceiling
        if not (sane and self.learner.after_round(samples[0])):
            raise InputError(
                f"training diverged at step {self.step} (loss {loss:.3g}, labels up to {largest:.3g}). "
                "The last good checkpoint is kept. Try a lower model.learning_rate."
            )
        if self.step - self.checked_at >= self.target.refresh_steps:
            self.checked_at = self.step
            if self.target.refresh_loss is None or loss < self.target.refresh_loss:
                self._freeze(self.learner.snapshot())
        return loss

    def heuristic(self, model: Model) -> Heuristic:
        return from_model(self.domain, model, device=str(self.team.device))

    def _fit(
        self, shards: list[Examples], pool: Executor, budget_used: float, is_over: Callable[[], bool]
    ) -> float:
        losses = []
        for first in range(0, self.round_steps * self.shard_size, self.shard_size):
            self.learner.set_rate(self.step, self.began, budget_used)
            batch = [Examples(*(part[first : first + self.shard_size] for part in shard)) for shard in shards]
            losses.append(self.learner.step(batch, pool))
            self.step, self.states = self.step + 1, self.states + self.shard_size * self.shards
            if is_over():
                break
        return float(np.mean(losses))

    def _freeze(self, model: Model) -> None:
        self.frozen = model
        exact = self.truth if self.target.labels == "exact" else None
        self.labeller = exact or self.heuristic(model)

    def _draw(self, pool: Executor) -> list[Examples]:
        own, *others = self.samplers
        if self.small:
            drawing = [pool.submit(sampler.draw, self.labeller) for sampler in others]
            return [own.draw(self.labeller), *(future.result() for future in drawing)]
        examples = own.draw(self.labeller) if self._upcoming is None else self._upcoming()
        if self.team.device.type == "cpu":  # drawing while it fits would take twice the threads allowed
            upcoming = own.draw(self.labeller)
            self._upcoming = lambda: upcoming
        else:
            self._upcoming = pool.submit(own.draw, self.labeller).result
        return [examples]

    def state(self) -> tuple[Groups, dict[str, Any]]:
        """With the samplers of every process."""
        # The next round comes first, so that the sampler is at rest.
        ours = {f"upcoming{self._names[0]}": self._upcoming()._asdict()} if self._upcoming else {}
        ours |= {f"sampler{name}": s.state() for name, s in zip(self._names, self.samplers, strict=True)}
        samplers = {name: group for theirs in self.team.gather(ours) for name, group in theirs.items()}
        counts = {"step": self.step, "states": self.states, "checked_at": self.checked_at}
        return {"learner": self.learner.state(), "frozen": self.frozen.tensors, **samplers}, counts

    def restore(self, groups: Groups, facts: dict[str, Any]) -> None:
        """With another number of shards, the walks and beams start afresh."""
        self.step, self.states, self.checked_at = facts["step"], facts["states"], facts["checked_at"]
        self.began = max((leg["steps"] for leg in facts.get("earlier", ())), default=0)
        self.learner.restore(groups["learner"])
        self._freeze(replace(self.frozen, tensors=groups["frozen"]))
        for name, sampler in zip(self._names, self.samplers, strict=True):
            if state := groups.get(f"sampler{name}"):
                sampler.restore(state)
        if upcoming := groups.get(f"upcoming{self._names[0]}"):
            self._upcoming = lambda: Examples(**upcoming)


def _require_room(domain: Domain, model: ModelSettings) -> None:
    """The first layer has a row for each value of each cell, so on a graph it grows with the nodes."""
    weights = domain.rules.cells * domain.values * model.width
    what, advice = f"a first layer of {weights:,} weights", "lower model.width, or bring your own network"
    if weights + model.width >= 2**31:  # the compiled network's offsets have 32 bits
        raise InputError(f"{what} is beyond the limit of {2**31:,}; {advice}")
    claim_memory(f"training {what}", _BYTES_A_WEIGHT * weights, advice, silent)
