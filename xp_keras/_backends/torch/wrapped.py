"""The array class over torch's tensors."""

import operator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch

from xp_keras._array.array import WrappedArray
from xp_keras._array.boxing import Box
from xp_keras._array.ownership import Elements
from xp_keras._backends.torch.memory import TensorMemory
from xp_keras._core.dtypes import signed_twin
from xp_keras._operands.dtypes import name_of

_is_compiling = torch.compiler.is_compiling


def _is_view_key(key: tuple[Any, ...]) -> bool:
    """Whether torch takes a key as NumPy does, and for a view."""
    for item in key:
        if type(item) is slice:
            start, stop = item.start, item.stop
            if not (
                (start is None or type(start) is int) and (stop is None or type(stop) is int) and item.step is None
            ):
                return False
        elif type(item) is not int and item is not None and item is not Ellipsis:
            return False
    return key.count(Ellipsis) < 2


class TorchArray(Box):
    """An array that holds a `torch.Tensor`."""

    __slots__ = ("_is_compiled",)
    _library, _memory_type = "torch", TensorMemory

    def __init__(self, value: Any) -> None:
        self._value = value
        self._owner = self._memory = None
        self._version = 0
        self._is_compiled = _is_compiling()

    @property
    def ndim(self) -> int:
        return self._value.ndim  # type: ignore[no-any-return]

    @staticmethod
    def _is_dense_native(value: Any) -> bool:
        return isinstance(value, torch.Tensor) and (value.layout is torch.strided or value.is_nested)

    def __getitem__(self, key: Any, /) -> Any:
        items = key if type(key) is tuple else (key,)
        if type(self._value) is torch.Tensor and not _is_compiling() and len(items) < 16 and _is_view_key(items):
            # The general way words the error.
            try:
                view = self._view_later(operator.getitem, WrappedArray.__getitem__, (key,))
                return view if view._value.ndim or Ellipsis in items else TorchArray(view._value.clone())
            except (IndexError, ValueError):
                pass
        return super().__getitem__(key)

    def _is_from_this_trace(self) -> bool:
        return self._is_compiled or not torch.compiler.is_compiling()

    def _exclusive(self) -> AbstractContextManager[object]:
        # Dynamo cannot trace a lock, and no other thread can reach an array that was made in its trace.
        return nullcontext() if torch.compiler.is_compiling() else super()._exclusive()

    def _read_from(self, owner: Elements) -> Any:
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
