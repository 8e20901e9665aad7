"""The processes that `torchrun` started for one run. Alone, a process is a team of one and sends nothing."""

import atexit
import os
from collections.abc import Callable, Sequence
from datetime import timedelta
from importlib import import_module
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from heuristics.networks.devices import require_working, torch_device
from search.errors import InputError

T = TypeVar("T")
_PATIENCE = timedelta(days=7)  # the others wait while the leader calibrates; torchrun notices a death


def is_leader() -> bool:
    """The leader alone reads and writes the run's folder."""
    return int(os.environ.get("WORLD_SIZE", 1)) == 1 or os.environ.get("RANK") == "0"


def share_of(cores: int) -> int:
    """This process's share of its machine's cores."""
    return max(cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1)


class ProcessGroup:
    """Every process must make the same calls in the same order."""

    def __init__(self, device: str = "cpu", *, alone: bool = False) -> None:
        self.device, self.rank = torch_device(device), 0
        self.size = 1 if alone else int(os.environ.get("WORLD_SIZE", 1))
        if self.size > 1 and self.device.type == "mps":
            raise InputError("device=mps trains in one process, since torch cannot share its gradients")
        if self.size > 1 and self.device.type == "cuda":
            self.device = torch_device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}")
        require_working(self.device)
        if self.size > 1:
            if self.device.type == "cuda":
                torch.cuda.set_device(self.device)
            if not dist.is_initialized():
                # The optimiser imports this. If the group existed by then, its default arguments would keep
                # gloo's threads alive to the interpreter's end, where they can abort the process.
                import_module("torch.distributed.nn")
                dist.init_process_group(
                    "gloo" if device == "cpu" else "cpu:gloo,cuda:nccl", timeout=_PATIENCE
                )
                atexit.register(dist.destroy_process_group)
            self.rank = dist.get_rank()

    def lead(self, function: Callable[[], T]) -> T:
        """The leader calls it, and all get its result or its InputError."""
        if self.size == 1:
            return function()
        box: list[Any] = [None]
        if self.rank == 0:
            try:
                box = [function()]
            except InputError as error:
                box = [error]
        dist.broadcast_object_list(box)
        if isinstance(box[0], InputError):
            raise box[0]
        return box[0]

    def gather(self, value: T) -> list[T]:
        """Each process's value, by rank."""
        values = [value] * self.size
        if self.size > 1:
            dist.all_gather_object(values, value)
        return values

    def add_up(self, tensors: Sequence[Tensor]) -> None:
        """In place, as one message."""
        if self.size > 1:
            total = torch.cat([tensor.flatten() for tensor in tensors])
            dist.all_reduce(total)
            for tensor, part in zip(tensors, total.split([t.numel() for t in tensors]), strict=True):
                tensor.copy_(part.view_as(tensor))

    def follow(self, module: torch.nn.Module) -> None:
        """Take the leader's weights and running statistics."""
        for tensor in module.state_dict().values() if self.size > 1 else ():
            dist.broadcast(tensor, 0)
