"""NumPy's methods and attributes. Each calls the function of the array's namespace."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NoReturn

import numpy as np

from xp_keras._array.lengths import symbolic_size
from xp_keras._array.ownership import Elements
from xp_keras._core.dtypes import BITS, COMPLEX
from xp_keras._core.errors import error
from xp_keras._core.left_out import check_left_out
from xp_keras._core.trees import map_arrays
from xp_keras._core.typing import Kernel, Namespace
from xp_keras._operands.dtypes import name_of

_MEMBERS_LEFT_OUT = {
    "base": "xp.copy for an array that shares nothing",
    "byteswap": "xp.view and xp.flip",
    "ctypes": "xp_keras.to_numpy",
    "data": "xp_keras.to_numpy",
    "dump": "pickle.dump",
    "dumps": "pickle.dumps",
    "flags": "xp_keras.to_numpy",
    "flat": "xp.ravel to read, and xp.put to write",
    "getfield": "xp.view",
    "ptp": "xp.ptp",
    "resize": "xp.resize",
    "setfield": "xp.view",
    "setflags": "xp.copy",
    "strides": "xp_keras.to_numpy",
    "tofile": "xp_keras.to_numpy",
}
#: NumPy's functions that use a method or an attribute, if their argument has it.
_LOOK_FOR_METHODS = frozenset(
    getattr(np, name)
    for name in (
        "all amax amin any argmax argmin argpartition argsort around astype choose clip compress copy cumprod cumsum "
        "diagonal dot imag max mean min moveaxis nonzero partition prod ptp ravel real repeat reshape resize rollaxis "
        "round searchsorted sort squeeze std sum swapaxes take trace transpose var"
    ).split()
)
_ANY_ARRAY = np.empty(0)


def named(method: Any, name: str) -> Any:
    # Error messages take the function's name from its code object.
    method.__code__ = method.__code__.replace(co_name=name)
    method.__name__ = method.__qualname__ = name
    return method


@functools.cache
def _parameters_of(function: Kernel) -> tuple[str, ...]:
    # Before NumPy 2.4, `dot` has no signature.
    return ("a", "b", "out") if function is np.dot else tuple(inspect.signature(function).parameters)


def _out_among(function: Kernel, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    return (dict(zip(_parameters_of(function), args, strict=False)) | dict(kwargs)).get("out")


def _calling(function: str, by_position: str = "") -> Kernel:
    """Return a method. `by_position` names NumPy's order of arguments, where that is not the function's."""
    names = by_position.split()

    def method(self: Elements, /, *args: Any, **options: Any) -> Any:
        if 1 < len(args) <= len(names):
            given = dict(zip(names[1 : len(args)], args[1:], strict=True))
            return getattr(self._xp, function)(self, args[0], **given, **options)
        return getattr(self._xp, function)(self, *args, **options)

    method.__doc__ = f"Call `xp.{function}` with this array first."
    return named(method, function)  # type: ignore[no-any-return]


def _in_place(function: str) -> Kernel:
    def method(self: Elements, /, *args: Any, **options: Any) -> None:
        result = getattr(self._xp, function)(self, *args, **options)
        if result.ndim != len(self.shape):
            raise error(TypeError, f"axis must be an integer. For the flattened array, use xp.{function}.")
        self._store(result)

    method.__doc__ = f"Replace the elements by the result of `xp.{function}`."
    return named(method, function)  # type: ignore[no-any-return]


def _left_out(name: str, way_out: str) -> property:
    def refuse(self: Elements) -> NoReturn:
        raise AttributeError(f"an array of {self._xp.__name__} has no attribute {name!r}. Use {way_out}.")

    return property(refuse)


def _check_order(xp: Namespace, function: str, order: str) -> None:
    """Refuse an `order` that `function` would refuse. The error takes its backend from `xp`."""
    check_left_out(function, {"order": order})


def _one_or_all(values: tuple[Any, ...]) -> Any:
    return values[0] if len(values) == 1 else values


class Methods(Elements):
    """What `numpy.ndarray` has beyond the standard."""

    __slots__ = ()

    all = _calling("all", "axis out keepdims")
    any = _calling("any", "axis out keepdims")
    argmax = _calling("argmax", "axis out keepdims")
    argmin = _calling("argmin", "axis out keepdims")
    argpartition = _calling("argpartition")
    argsort = _calling("argsort")
    astype = _calling("astype")
    choose = _calling("choose", "choices out mode")
    clip = _calling("clip", "min max out")
    conj = _calling("conj")
    conjugate = _calling("conjugate")
    cumprod = _calling("cumprod", "axis dtype out")
    cumsum = _calling("cumsum", "axis dtype out")
    diagonal = _calling("diagonal")
    dot = _calling("dot", "b out")
    max = _calling("max", "axis out keepdims")
    mean = _calling("mean", "axis dtype out keepdims")
    min = _calling("min", "axis out keepdims")
    nonzero = _calling("nonzero")
    prod = _calling("prod", "axis dtype out keepdims")
    repeat = _calling("repeat")
    round = _calling("round", "decimals out")
    squeeze = _calling("squeeze")
    std = _calling("std", "axis dtype out ddof keepdims")
    sum = _calling("sum", "axis dtype out keepdims")
    swapaxes = _calling("swapaxes")
    take = _calling("take", "indices axis out mode")
    trace = _calling("trace")
    var = _calling("var", "axis dtype out ddof keepdims")
    view = _calling("view")

    partition = _in_place("partition")
    sort = _in_place("sort")

    def reshape(self, *shape: Any, **options: Any) -> Any:
        """Call `xp.reshape`, with the shape as one argument or as several."""
        return self._xp.reshape(self, _one_or_all(shape), **options)

    def transpose(self, *axes: Any) -> Any:
        """Call `xp.permute_dims`, with the axes as one argument or as several."""
        return self._xp.permute_dims(self, _one_or_all(axes) if axes else None)

    def copy(self, order: str = "C") -> Any:
        """Call `xp.copy`."""
        _check_order(self._xp, "copy", order)
        return self._xp.copy(self)

    def ravel(self, order: str = "C") -> Any:
        """Call `xp.ravel`."""
        _check_order(self._xp, "ravel", order)
        return self._xp.ravel(self)

    def flatten(self, order: str = "C") -> Any:
        """Return a copy in one dimension."""
        _check_order(self._xp, "reshape", order)
        return self._xp.reshape(self, (-1,), copy=True)

    def compress(self, condition: Any, axis: int | None = None, **options: Any) -> Any:
        """Call `xp.compress` on this array."""
        return self._xp.compress(condition, self, axis, **options)

    def put(self, indices: Any, values: Any, mode: str = "raise") -> None:
        """Call `xp.put`, which writes to this array."""
        self._xp.put(self, indices, values, mode)

    def searchsorted(self, v: Any, side: str = "left", sorter: Any = None) -> Any:
        """Call `xp.searchsorted` with this array first."""
        return self._xp.searchsorted(self, v, side, sorter)

    def fill(self, value: Any) -> None:
        """Set every element to one number."""
        self._store(self._xp.full_like(self, self._xp.reshape(self._xp.asarray(value, dtype=self.dtype), ())))

    def tobytes(self, order: Literal["C", "F"] = "C") -> bytes:
        """Return the elements' bytes."""
        return self._xp._backend.arrays.to_host(self._operand()).tobytes(order)

    @property
    def real(self) -> Any:
        """The real parts, as a view."""
        return self._xp.real(self)

    @real.setter
    def real(self, value: Any) -> None:
        self._xp.real(self)[...] = value

    @property
    def imag(self) -> Any:
        """The imaginary parts: a view of complex numbers, and zeros for others."""
        return self._xp.imag(self)

    @imag.setter
    def imag(self, value: Any) -> None:
        if name_of(self._xp, self) not in COMPLEX:
            raise error(TypeError, "a real array has no imaginary part to set. Convert it with astype first.")
        self._xp.imag(self)[...] = value

    @property
    def itemsize(self) -> int:
        """The number of bytes in one element."""
        return BITS[name_of(self._xp, self)] // 8

    @property
    def nbytes(self) -> Any:
        """The number of bytes in all elements. If a length is unknown, that is a symbol in a model, and else None."""
        size = symbolic_size(self) if None in self.shape else self._xp.size(self)
        return None if size is None else size * self.itemsize

    def __array_function__(self, function: Kernel, types: Collection[type], args: Any, kwargs: Any) -> Any:
        """Keep NumPy's own functions from finding these methods, so that `np.sum(x)` stays a result of NumPy's."""
        for kind in types:
            if not issubclass(kind, (Methods, np.ndarray)):
                return NotImplemented
        if function is np.put and args and args[0] is self:  # It must find the method, to write to this array.
            args = map_arrays(self._xp.asarray, args, lambda value: isinstance(value, np.ndarray))
        elif function in _LOOK_FOR_METHODS:
            if isinstance(_out_among(function, args, kwargs), Methods):
                raise TypeError(f"numpy.{function.__name__}() cannot write to this array. Assign out[...] = result.")
            args, kwargs = map_arrays(np.asarray, (args, kwargs), lambda value: isinstance(value, Methods))
        return _ANY_ARRAY.__array_function__(function, (np.ndarray,), args, kwargs)


for _name, _way_out in _MEMBERS_LEFT_OUT.items():
    setattr(Methods, _name, _left_out(_name, _way_out))
