"""The array class over torch's tensors."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch

from xp_keras._array.array import WrappedArray
from xp_keras._array.delegation import DelegatingBackend
from xp_keras._core.dtypes import signed_twin
from xp_keras._core.operands import name_of


class TorchArray(WrappedArray):
    """An array that holds a `torch.Tensor`. Writes replace the tensor, so autograd's saved values stay intact."""

    __slots__ = ("_is_compiled",)

    def __init__(self, value: Any) -> None:
        super().__init__(value)
        self._is_compiled = torch.compiler.is_compiling()

    def _is_from_this_trace(self) -> bool:
        return self._is_compiled or not torch.compiler.is_compiling()

    def _exclusive(self) -> AbstractContextManager[object]:
        # Dynamo cannot trace a lock, and no other thread can reach an array that was made in its trace.
        return nullcontext() if torch.compiler.is_compiling() else super()._exclusive()

    def _read_from(self, owner: WrappedArray) -> Any:
        # A view keeps what it reads, so a look at it under no_grad must not cut it off from its owner's gradient.
        with torch.enable_grad():
            return super()._read_from(owner)

    def _has_gradient(self) -> bool:
        return bool(self._native().requires_grad and torch.is_grad_enabled())

    def __reduce__(self) -> tuple[Any, ...]:
        # A tensor's pickle records its device. The clone leaves out the rest of a view's storage.
        tensor = self._native()
        if tensor.dtype in (torch.uint16, torch.uint32, torch.uint64):  # torch cannot unpickle these
            signed = self._xp.view(self, signed_twin(name_of(self._xp, self)))
            return self._xp.view, (signed, self.dtype)
        return self._xp.asarray, (tensor.detach().clone().requires_grad_(tensor.requires_grad),)


class WrappedTorchBackend(DelegatingBackend):
    array_type = TorchArray
