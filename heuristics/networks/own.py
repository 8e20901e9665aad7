"""A user's own torch module as the network.

A model stores its weights and never its code, nor where that was: whoever opens it names the code again. To
tell whether it is the same code, the model also stores what the network made of a few states.
"""

import ast
import copy
import hashlib
import inspect
import textwrap
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from search.blame import blaming
from search.domain import Array, Domain
from search.errors import InputError
from search.user_files import load_function

_ENTRY = "make_network"
_STATES, _OUTPUTS = "probe.states", "probe.outputs"


class OwnNetwork:
    """`source` is a module, a callable (cells, values, outputs, **options) that makes one, or a Python file
    in which that callable is named `make_network`."""

    def __init__(self, source: Any, options: Mapping[str, Any]) -> None:
        self._source, self._options = source, options
        self._make: Callable[..., Any]
        if isinstance(source, nn.Module):
            self._make = lambda cells, values, outputs: source
        elif callable(source):
            self._make = source
        else:
            self._make, _ = load_function(Path(str(source)).expanduser(), _ENTRY)
        self._name = str(source) if isinstance(source, str | Path) else "the module"
        try:
            inspect.signature(self._make).bind(1, 1, 1, **options)
        except TypeError as error:
            keys = "".join(f", {key}=" for key in options)
            raise InputError(f"{self._name} must take (cells, values, outputs{keys}): {error}") from error

    def new(self, domain: Domain, outputs: int) -> nn.Module:
        """It is given int64 states, and its result is checked to be (count, outputs)."""

        def checked(_: nn.Module, inputs: tuple[Tensor], result: Any) -> Tensor:
            shape, wanted = tuple(getattr(result, "shape", ())), (len(inputs[0]), outputs)
            if wanted not in (shape, (*shape, 1)):
                raise InputError(f"{self._name} returned shape {shape} for {wanted[0]} states, not {wanted}")
            return result.reshape(wanted).float()

        with blaming(True):
            module = self._make(domain.rules.cells, domain.values, outputs, **self._options)
        if not isinstance(module, nn.Module) or not any(p.requires_grad for p in module.parameters()):
            raise InputError(f"{self._name} must give a torch.nn.Module that has parameters to train")
        module = copy.deepcopy(module)  # the learner and the labeller must never be one object
        module.register_forward_pre_hook(lambda _, inputs: inputs[0].long())
        module.register_forward_hook(checked)
        return module

    def fingerprint(self, domain: Domain, outputs: int) -> str:
        """Of its layers, the code of their classes, and the weights that a ready-made module starts with."""
        with torch.random.fork_rng(devices=[]):
            module = self.new(domain, outputs)
        digest = hashlib.sha256(repr([repr(module), *_methods(module)]).encode())
        for name, tensor in module.state_dict().items():
            digest.update(f"{name}{tuple(tensor.shape)}".encode())
            if isinstance(self._source, nn.Module):
                digest.update(tensor.cpu().numpy().tobytes())
        return digest.hexdigest()[:16]

    def probed(self, domain: Domain, outputs: int, tensors: Mapping[str, Array]) -> dict[str, Array]:
        """The weights, and the record that `restored` checks."""
        states = domain.random_states(16, np.random.default_rng(0)).astype(np.int64)
        return {**tensors, _STATES: states, _OUTPUTS: _run(self._loaded(domain, outputs, tensors), states)}

    def restored(self, domain: Domain, outputs: int, tensors: Mapping[str, Array]) -> nn.Module:
        module = self._loaded(domain, outputs, tensors)
        if not np.allclose(_run(module, tensors[_STATES]), tensors[_OUTPUTS], 1e-3, 1e-3, equal_nan=True):
            raise self._not_the_same("it gives other values, or is random in evaluation mode")
        return module

    def _loaded(self, domain: Domain, outputs: int, tensors: Mapping[str, Array]) -> nn.Module:
        with torch.random.fork_rng(devices=[]):
            module = self.new(domain, outputs).cpu().eval()
        weights = {
            name: torch.from_numpy(t) for name, t in tensors.items() if name not in (_STATES, _OUTPUTS)
        }
        try:
            module.load_state_dict(weights)
        except RuntimeError as error:
            raise self._not_the_same("its parameters have other names or shapes") from error
        return module

    def _not_the_same(self, reason: str) -> InputError:
        return InputError(f"{self._name} is not the network that these weights were trained in: {reason}")


def _run(module: nn.Module, states: Array) -> Array:
    with torch.no_grad(), blaming(True):
        return module(torch.from_numpy(states)).numpy().copy()


def _methods(module: nn.Module) -> Iterator[str]:
    """Of the classes that are not torch's, without comments or layout."""
    for kind in dict.fromkeys(base for part in module.modules() for base in type(part).__mro__):
        if kind.__module__.partition(".")[0] != "torch":
            for method in filter(inspect.isfunction, vars(kind).values()):
                try:
                    yield ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(method))))
                except (OSError, SyntaxError):  # typed at a prompt
                    yield repr((method.__code__.co_code, method.__code__.co_names))
