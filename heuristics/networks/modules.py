"""Torch modules as heuristics, through the batch form."""

import platform
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn

from search.domain import Array, Domain
from search.errors import InputError
from search.heuristic import Heuristic

_AT_ONCE = 10_000
_CPU = torch.device("cpu")


def torch_device(name: str) -> torch.device:
    if not (parts := re.fullmatch("cpu|cuda(?::(0|[1-9][0-9]*))?", name)):
        raise InputError(f"device is cpu, cuda or cuda:N, not {name!r}")
    if name != "cpu" and int(parts[1] or 0) >= (count := torch.cuda.device_count()):
        raise InputError(f"device={name}, but the number of CUDA devices that torch finds is {count}")
    return torch.device(name)


def use_threads(count: int) -> None:
    """On Arm, oneDNN's matrix products would take every core all the same, and are no faster on one."""
    torch.set_num_threads(count)
    if platform.machine() == "aarch64":
        torch.backends.mkldnn.enabled = False  # type: ignore[assignment]


@contextmanager
def seeded(seed: int, device: torch.device = _CPU) -> Iterator[None]:
    """The caller's random streams are left as they were; `torch.manual_seed` would reach every GPU's."""
    gpus = [device] if device.type == "cuda" else []
    with torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(seed % 2**64)
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(seed % 2**64)
        yield


def batch_function(module: nn.Module, device: str = "cpu") -> Callable[[Array], Array]:
    """Moves the module to the device and into evaluation mode. It gets int64 (count, cells) states."""
    where = torch_device(device)
    module.to(where).eval()

    def evaluate(states: Array) -> Array:
        with torch.inference_mode():
            parts = torch.from_numpy(states.astype(np.int64)).split(_AT_ONCE)
            values = torch.cat([module(part.to(where)) for part in parts])
        return values.cpu().double().numpy()

    return evaluate


def module_heuristic(domain: Domain, module: nn.Module, *, device: str = "cpu") -> Heuristic:
    """Any module that maps (count, cells) states to (count,) or (count, 1) costs to go."""
    nbytes = sum(tensor.nbytes for tensor in module.state_dict().values())
    network = batch_function(module, device)

    def evaluate(states: Array) -> Array:
        values = network(states)
        return values[:, 0] if values.shape[1:] == (1,) else values

    return Heuristic("learned", domain, function=evaluate, nbytes=nbytes)
