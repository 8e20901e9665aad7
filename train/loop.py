"""Approximate value iteration. `run_round` is the whole learning rule, and `train` repeats it."""

from collections.abc import Callable, Iterable
from pathlib import Path

from torch import Tensor

from search.domain import Array, Domain
from search.heuristic import Heuristic
from train.batch import Batch, TensorBatch
from train.recipe import Recipe
from train.run.session import Session
from train.run.stream import Stream
from train.run.training import Training
from train.settings import TrainSettings


def run_round(training: Training, steps: Iterable[int]) -> None:
    """Draw states, label them by a frozen copy of the network, and fit the network to the labels."""
    domain, frozen, learner = training.domain, training.frozen, training.learner

    def labelled(stream: Stream) -> Batch:  # each thread has a stream of states
        batch = stream.draw(frozen)
        labels = stream.target(domain, frozen, batch)
        return stream.shuffled(batch, labels, frozen)

    def gradients(batch: TensorBatch) -> list[Tensor]:  # and a share of each step's batch
        predicted, action_loss = learner.predict(batch)
        return learner.gradients(learner.loss(predicted, batch), action_loss)

    examples = training.draw(labelled)
    for step in steps:
        learner.step(training.in_threads(gradients, training.shares(examples, step)))
    training.after_round(examples)
    if training.renewal_is_due():
        training.freeze(learner.snapshot())


def train(
    domain: Domain,
    out: Path,
    *,
    settings: TrainSettings = TrainSettings(),
    recipe: Recipe | None = None,
    seed: int = 0,
    threads: int = 1,
    device: str = "cpu",
    truth: Heuristic | None = None,
    read_states: Callable[[Path], Array] | None = None,
    anew: bool = False,
    started: Callable[[], None] = lambda: None,
    progress: Callable[[str], None] = lambda line: None,
) -> Path:
    """Train in `out`, or go on from its checkpoint, and return the model's folder.

    `truth` gives exact distances, for the curves and the `exact` target. `read_states` reads sampler files.
    With `anew`, earlier work in `out` moves to `out/earlier-N`. Nothing there is touched until one trial step
    has shown the recipe to work, and then `started` is called. Under `torchrun` every process calls this, and
    has `threads` of its own.
    """
    recipe, supplied = recipe or Recipe(), {"truth": truth, "read_states": read_states}
    session = Session(domain, Path(out), settings, recipe, seed, threads, device, supplied, progress)
    return session.run(run_round, anew, started)
