"""The arrays that a traced function gets in place of the caller's, and how writes to them get back."""

import functools
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from xp_keras._array.array import WrappedArray
from xp_keras._array.views import Reshaped
from xp_keras._core.errors import TracingError
from xp_keras._core.typing import Array
from xp_keras._operands.indexing.layout import Layout, is_contiguous

# A stand-in's role is one of these, or the layout of a writable array whose elements are not C-ordered.
_AS_IT_IS, _WRITABLE, _IMMUTABLE, _OUT_OF_REACH = "as it is", "writable", "immutable", "out of reach"


class _Unwritable:
    """Stands in for a native tensor or a NumPy scalar. As of those, `xp.asarray` makes a writable array of it."""

    __slots__ = ()

    def _snapshot(self: Any) -> Any:
        return type(self).__bases__[-1](self._value)

    def __getitem__(self: Any, key: Any, /) -> Any:
        return type(self)(self._snapshot()[key]._native())

    def __setitem__(self: Any, *operands: Any) -> None:
        raise TracingError(
            f"jit() on {self._xp._backend.title}: a write cannot reach an argument that is a native tensor or a "
            "NumPy scalar. Pass xp_keras.wrap(x), or write to xp.asarray(x) and return that."
        )


@functools.cache
def _unwritable(array_type: type, role: str) -> type:
    """`x += 1` only rebinds the name if `x` is immutable, and is a write otherwise."""
    members = {
        f"__i{name}__": getattr(array_type, f"__{name}__") if role == _IMMUTABLE else _Unwritable.__setitem__
        for name in "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift".split()
    }
    return type(array_type)(array_type.__name__, (_Unwritable, array_type), {"__module__": __name__, **members})


def role_of(given: Any, array: Array) -> Hashable:
    """Return how the stand-in for `given`, which the namespace holds as `array`, must behave."""
    if not isinstance(array, WrappedArray):
        return _AS_IT_IS
    if given is array:
        return array._scattered_layout() or _WRITABLE
    if isinstance(given, np.ndarray):
        if given.flags.c_contiguous:
            return _WRITABLE
        layout = Layout(given.shape, tuple([stride // given.itemsize for stride in given.strides]))
        return _WRITABLE if is_contiguous(layout) else layout
    return _OUT_OF_REACH if hasattr(given, "__iadd__") else _IMMUTABLE


def is_writable(role: Any) -> bool:
    return not isinstance(role, str) or role == _WRITABLE


def laid_out(x: WrappedArray, layout: Layout) -> None:
    """Make an owner reshape as an array of `layout` does, which may be to a copy."""
    x._join(x._snapshot(), (Reshaped(layout.lengths, layout),), 0)


def stand_in_class(role: Any, array: Array) -> type | None:
    """Return the class of a stand-in that takes no writes. Dynamo could not trace its making."""
    kind: type = type(array)
    return _unwritable(kind, role) if role in (_IMMUTABLE, _OUT_OF_REACH) else None


def stand_in(role: Any, kind: type | None, traced: Array) -> Array:
    if not isinstance(role, str):
        laid_out(traced, role)
    return traced if kind is None else kind(traced._native())


def overlaps(x: Any, others: Sequence[Any]) -> bool:
    """Whether a write to `x` could show in another of its own elements, or in one of `others`."""
    if isinstance(x, WrappedArray):
        return any(isinstance(other, WrappedArray) and other._root() is x._root() for other in others)
    return (x.flags.writeable and _repeats_elements(x)) or any(
        isinstance(other, np.ndarray) and np.may_share_memory(x, other) for other in others
    )


def _repeats_elements(x: Any) -> bool:
    reach = x.itemsize
    for stride, length in sorted(zip(map(abs, x.strides), x.shape, strict=True)):
        if length > 1 and stride < reach:
            return bool(x.size)
        reach += stride * (length - 1)
    return False


def check_writable(x: Any) -> None:
    if isinstance(x, np.ndarray) and not x.flags.writeable:
        raise TracingError("jit() on OpenVINO: a write cannot reach a read-only NumPy array. Pass a copy.")


def write_back(x: Any, new: Any) -> None:
    if isinstance(x, WrappedArray):
        x._store(new)
    else:
        x[...] = new
