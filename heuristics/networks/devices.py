"""Where torch runs: the device, its threads and its random streams."""

import os
import platform
import re
import threading
from collections.abc import Iterator, Set
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch

from search.errors import InputError
from search.support.turns import turn

CPU = torch.device("cpu")
_NAMES = "cpu|mps|cuda(?::(0|[1-9][0-9]*))?"
_locks: dict[tuple[str, int], threading.Lock] = {}


def torch_device(name: str) -> torch.device:
    """One that exists. It is not touched, since that would take memory on a GPU that this job may not use."""
    if not (parts := re.fullmatch(_NAMES, name)):
        raise InputError(f"device is cpu, cuda, cuda:N or mps, not {name!r}")
    if name == "mps" and not torch.backends.mps.is_available():
        raise InputError("device=mps, but torch finds no Apple GPU that it can use")
    if name.startswith("cuda") and int(parts[1] or 0) >= (count := torch.cuda.device_count()):
        build = "" if torch.version.cuda else f": torch {torch.__version__} is a build without CUDA"
        raise InputError(f"device={name}, but the number of CUDA devices that torch finds is {count}{build}")
    return torch.device(name)


def gpu_shares(devices: Set[str], workers: int) -> list[str]:
    """Each worker's CUDA_VISIBLE_DEVICES. They take the GPUs in turn, unless a device names one by number."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(torch.cuda.device_count()))))
    gpus = visible.split(",") if devices <= {"cpu", "cuda"} else [visible]
    return [gpus[number % len(gpus)] for number in range(workers)]


def require_working(device: torch.device) -> None:
    """Torch also counts a card that its build has no code for, or whose driver is too old."""
    if device.type == "cuda":
        try:
            torch.ones(1, device=device).add(1).item()
        except RuntimeError as error:
            raise InputError(
                f"device={device} does not work with torch {torch.__version__}, built for CUDA "
                f"{torch.version.cuda}: {str(error).strip().splitlines()[0]}\nIf the card or its driver is "
                "older than that, install a build for an earlier CUDA (see docs/platforms.md)."
            ) from error


def widest_float(device: torch.device) -> torch.dtype:
    return torch.float32 if device.type == "mps" else torch.float64


def turn_on(device: torch.device) -> AbstractContextManager[None]:
    """Searches use a GPU one at a time. On the CPU each has cores of its own."""
    if device.type == "cpu":
        return nullcontext()
    return turn(_locks.setdefault((device.type, device.index or 0), threading.Lock()))


def use_threads(count: int) -> None:
    """On Arm, oneDNN's matrix products would take every core all the same, and are no faster on one."""
    torch.set_num_threads(count)
    if platform.machine() == "aarch64":
        torch.backends.mkldnn.enabled = False  # type: ignore[assignment]


@contextmanager
def seeded(seed: int, device: torch.device = CPU) -> Iterator[None]:
    """The caller's random streams are left as they were; `torch.manual_seed` would reach every GPU's."""
    gpus, seed = [device] if device.type in ("cuda", "mps") else [], seed % 2**64
    with torch.random.fork_rng(gpus, device_type=device.type if gpus else "cuda"):
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        elif device.type == "mps":
            torch.mps.manual_seed(seed)
        yield
