"""The array class over torch's tensors."""

import operator
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal

import torch

from xp_keras._array.array import WrappedArray
from xp_keras._array.boxing import Box
from xp_keras._array.ownership import Elements, unboxed
from xp_keras._backends.torch.hooks import can_branch_on, compiling_scope, may_be_differentiated
from xp_keras._backends.torch.memory import TensorMemory
from xp_keras._core.dtypes import signed_twin
from xp_keras._operands.dtypes import name_of


def _selection(key: Any, ndim: int) -> Literal["element", "view", "masks", "indices"] | None:
    """Return what a key selects, if torch takes it as NumPy does."""
    if type(key) is int:
        return "element" if ndim == 1 else "view"
    items = key if type(key) is tuple else (key,)
    masks = indices = integers = ellipses = 0
    for item in items:
        kind = type(item)
        if kind is int:
            integers += 1
        elif kind is slice:
            start, stop = item.start, item.stop
            if not (
                (start is None or type(start) is int) and (stop is None or type(stop) is int) and item.step is None
            ):
                return None
        elif kind is TorchArray and _is_plain_index(item._value):
            masks += item._value.dtype is torch.bool
            indices += item._value.dtype is torch.int64
        elif item is Ellipsis:
            ellipses += 1
        elif item is not None:
            return None
    if len(items) > 16 or ellipses > 1:
        return None
    if masks or indices:
        # torch applies integers before arrays, and so can put their axes elsewhere. So can an ellipsis for no axis.
        return None if integers or ellipses else "indices" if indices else "masks"
    return "element" if integers == len(items) == ndim else "view"


def _is_plain_index(index: Any) -> bool:
    # Only the CPU raises for an index that is out of range.
    is_usual = type(index) is torch.Tensor and index.is_cpu and index.ndim > 0 and index.numel() > 0
    return is_usual and (index.dtype is torch.bool or index.dtype is torch.int64)


def _is_plain_number(value: Any, dtype: torch.dtype) -> bool:
    if dtype is torch.float32 or dtype is torch.float64:
        return type(value) is float or (type(value) is int and abs(value) <= 2**24)
    return type(value) is (int if dtype is torch.int64 else bool)


class TorchArray(Box):
    """An array that holds a `torch.Tensor`."""

    __slots__ = ("_scope",)
    _library, _memory_type = "torch", TensorMemory

    def __init__(self, value: Any) -> None:
        self._value = value
        self._owner = self._memory = None
        self._version = 0
        self._scope = compiling_scope()

    @property
    def ndim(self) -> int:
        return self._value.ndim  # type: ignore[no-any-return]

    @staticmethod
    def _is_dense_native(value: Any) -> bool:
        return isinstance(value, torch.Tensor) and (value.layout is torch.strided or value.is_nested)

    # torch's own indexing is several times as fast as the general way, which also words its errors.

    def __getitem__(self, key: Any, /) -> Any:
        value = self._value
        ndim = value.ndim if type(value) is torch.Tensor and not compiling_scope() else 0
        if ndim and (selection := _selection(key, ndim)):
            try:
                if selection == "view":
                    return self._view_later(operator.getitem, WrappedArray.__getitem__, (key,))
                if selection == "element":
                    element = self._native()[key]
                    return TorchArray(element if self._root()._memory is None else element.clone())
                if value.is_cpu and value.numel() and not may_be_differentiated(value):
                    return TorchArray(self._native()[unboxed(key)])
            except (IndexError, ValueError, RuntimeError):
                pass
        return super().__getitem__(key)

    def __setitem__(self, key: Any, value: Any, /) -> None:
        owner = self if self._owner is None else self._owner
        is_array = type(value) is TorchArray
        if is_array:
            is_plain = value._value.dtype is self._value.dtype and value is not owner and value._owner is not owner
        else:
            is_plain = _is_plain_number(value, self._value.dtype)
        selection = _selection(key, self._value.ndim) if is_plain and not compiling_scope() else None
        has_arrays = selection in {"masks", "indices"}
        # Of several writes to one element, torch keeps any.
        if selection and (not has_arrays or (owner._value.is_cpu and not (is_array and selection == "indices"))):
            source, native_key = value._native() if is_array else value, unboxed(key) if has_arrays else key
            if TensorMemory.suits(owner._value, *[source] * is_array):
                try:
                    if selection == "indices":
                        # torch would write up to an index that is out of range. Reading finds that first.
                        self._native()[native_key]
                    if self._assign_natively(TensorMemory, native_key, source):
                        return
                except (IndexError, ValueError, RuntimeError):
                    pass
        super().__setitem__(key, value)

    def _store(self, new: Elements) -> None:
        if self._owner is None:
            super()._store(new)
        else:
            self[...] = new

    def _only_element(self) -> Any:
        value = self._native()
        return value.item() if can_branch_on(value) else super()._only_element()

    def _is_from_this_trace(self) -> bool:
        scope = compiling_scope()
        return scope is False or self._scope is scope

    def _exclusive(self) -> AbstractContextManager[object]:
        # Dynamo cannot trace a lock, and no other thread can reach an array that was made in its trace.
        return nullcontext() if compiling_scope() else super()._exclusive()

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
