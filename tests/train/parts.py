"""Small parts of recipes, for the tests to share."""

from functools import partial

import numpy as np
import torch

from heuristics.networks.own import Own
from heuristics.networks.resnet import ResNet
from heuristics.networks.small.network import Small
from search.heuristic import Heuristic
from tests.oracle import tile_distances
from train.run.calls import Calls
from train.run.stream import Scale, Stream

NETWORKS = {"small": Small, "resnet": ResNet, "own": Own}
TINY = partial(Small, width=128, hidden=16, batch_size=512)


def with_dropout(cells, values, outputs):
    layers = torch.nn.Embedding(values, 4), torch.nn.Flatten(), torch.nn.Dropout(0.2)
    return torch.nn.Sequential(*layers, torch.nn.Linear(4 * cells, outputs))


def oracle(domain):
    distances = tile_distances(domain.rows, domain.cols)
    return Heuristic("exact", domain, function=lambda states: [distances[tuple(s)] for s in states.tolist()])


def examples(recipe, heuristic, count=2048, rounds=3, together=None):
    """The last round's, with `heuristic` as the frozen network and as the truth."""
    domain, rng = heuristic.domain, np.random.default_rng(0)
    stream = Stream(domain, recipe, count, rng, Scale.of(domain, None), Calls({"truth": heuristic}), together)
    for _ in range(rounds):
        batch = stream.draw(heuristic)
        batch = stream.shuffled(batch, stream.target(domain, heuristic, batch), heuristic)
    assert len(batch) == count
    return batch
