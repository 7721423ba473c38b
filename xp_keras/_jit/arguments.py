"""The arrays that a traced function gets in place of the caller's, and how writes to them get back."""

import functools
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from xp_keras._array.array import WrappedArray
from xp_keras._array.boxing import Box
from xp_keras._array.views import Reshaped
from xp_keras._core.errors import TracingError
from xp_keras._core.host import spans_overlap
from xp_keras._core.typing import Array, Kernel
from xp_keras._operands.indexing.layout import Layout, is_contiguous

# A stand-in's role is one of these, or the layout of a writable array whose elements are not C-ordered.
_AS_IT_IS, _WRITABLE, _IMMUTABLE, _OUT_OF_REACH = "as it is", "writable", "immutable", "out of reach"


class Unwritable:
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
        f"__i{name}__": getattr(array_type, f"__{name}__") if role == _IMMUTABLE else Unwritable.__setitem__
        for name in "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift".split()
    }
    return type(array_type)(array_type.__name__, (Unwritable, array_type), {"__module__": __name__, **members})


def role_of(given: Any, array: Array) -> Hashable:
    """Return how the stand-in for `given`, which the namespace holds as `array`, must behave."""
    if isinstance(given, WrappedArray) and not isinstance(given, Unwritable):
        return given._scattered_layout() or _WRITABLE
    if not isinstance(array, WrappedArray):
        return _AS_IT_IS
    if isinstance(given, np.ndarray):
        if given.flags.c_contiguous:
            return _WRITABLE
        layout = Layout(given.shape, tuple([stride // given.itemsize for stride in given.strides]))
        return _WRITABLE if is_contiguous(layout) else layout
    return _OUT_OF_REACH if hasattr(given, "__iadd__") else _IMMUTABLE


def laid_out(x: WrappedArray, layout: Layout) -> None:
    """Make an owner reshape as an array of `layout` does, which may be to a copy."""
    x._join(x._snapshot(), (Reshaped(layout.lengths, layout),), 0)


def stand_in(given: Any, array: Array) -> Kernel:
    """Return what makes of a traced input the array that the function gets in place of `given`."""
    role, box = role_of(given, array), type(given) if isinstance(given, Box) else None
    unwritable = _unwritable(type(array), role) if role in (_IMMUTABLE, _OUT_OF_REACH) else None  # type: ignore[arg-type]

    def make(traced: Array) -> Array:
        x = traced if box is None else box(traced)
        if isinstance(role, Layout):
            laid_out(x, role)
        return x if unwritable is None else unwritable(x._native())

    return make


def written_overlap(arrays: Sequence[Any], written: Collection[int]) -> bool:
    """Whether a write to one at these places could show in another of its own elements, or in another array."""
    if any(
        [isinstance(x := arrays[place], np.ndarray) and x.flags.writeable and _repeats_elements(x) for place in written]
    ):
        return True
    owners = Counter([id(x._root()) for x in arrays if isinstance(x, WrappedArray)])
    if any([isinstance(x := arrays[place], WrappedArray) and owners[id(x._root())] > 1 for place in written]):
        return True
    in_memory = [(place, x) for place, x in enumerate(arrays) if isinstance(x, np.ndarray) and x.size]
    return spans_overlap([(*byte_bounds(x), place in written) for place, x in in_memory])


def _repeats_elements(x: Any) -> bool:
    reach = x.itemsize
    for stride, length in sorted(zip(map(abs, x.strides), x.shape, strict=True)):
        if length > 1 and stride < reach:
            return bool(x.size)
        reach += stride * (length - 1)
    return False


def check_writable(x: Any) -> None:
    if isinstance(x, np.ndarray) and not x.flags.writeable:
        raise TracingError("jit(): a write cannot reach a read-only NumPy array. Pass a copy.")


def write_back(x: Any, new: Any) -> None:
    if isinstance(x, WrappedArray):
        x._store(new)
    else:
        x[...] = new
