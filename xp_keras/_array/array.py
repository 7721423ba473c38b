"""The array class: the standard's operators, indexing and assignment over an unchanging native value."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from xp_keras._array.indexing import replace, select
from xp_keras._array.keys import read_key
from xp_keras._array.layout import Layout, c_ordered, is_contiguous
from xp_keras._array.views import Sliced, Step, followed_by, read_through, write_through
from xp_keras._core.dtypes import INTEGRAL, RANK
from xp_keras._core.errors import TracingError, error
from xp_keras._core.operands import SCALAR_RANK, name_of, operand
from xp_keras._core.shapes import lengths_differ
from xp_keras._core.typing import Device, DType, Namespace
from xp_keras._core.versions import check_api_version

_Operator = Callable[["WrappedArray", Any], Any]

_MAKING_A_LOCK = threading.Lock()


def _named(method: Any, name: str) -> Any:
    # Error messages take the function's name from its code object.
    method.__code__ = method.__code__.replace(co_name=name)
    return method


def _is_operand(value: object) -> bool:
    return isinstance(value, (int, float, complex, list, tuple)) or hasattr(value, "shape")


def _operator(function: str) -> _Operator:
    def method(self: WrappedArray, other: Any) -> Any:
        return getattr(self._xp, function)(self, other) if _is_operand(other) else NotImplemented

    return _named(method, function)  # type: ignore[no-any-return]


def _operators(function: str) -> tuple[_Operator, _Operator, _Operator]:
    """Return the methods for `x op y`, `y op x` and `x op= y`."""

    def reflected(self: WrappedArray, other: Any) -> Any:
        return getattr(self._xp, function)(other, self) if _is_operand(other) else NotImplemented

    def in_place(self: WrappedArray, other: Any) -> Any:
        self._update(getattr(self._xp, function)(self, other))
        return self

    return _operator(function), _named(reflected, function), _named(in_place, function)


class WrappedArray:
    """A conforming, writable array.

    A write replaces the native value rather than changing it. A view remembers its owner and the
    steps that lead from there, and reads again when the owner has been written to.
    """

    __slots__ = ("__weakref__", "_lock", "_owner", "_steps", "_value", "_version")
    __array_priority__ = 1000

    _xp: ClassVar[Namespace]
    #: The same functions, but none returns a view. Our own code computes with these.
    _plain: ClassVar[Namespace]
    _lock: AbstractContextManager[object]
    _steps: tuple[Step, ...]

    def __init__(self, value: Any) -> None:
        self._value = value
        self._owner: WrappedArray | None = None
        self._version = 0

    # What a backend may override

    @property
    def dtype(self) -> DType:
        return self._value.dtype

    @property
    def shape(self) -> tuple[Any, ...]:
        """The length of each axis; None where a trace leaves it unknown."""
        return tuple(self._value.shape)

    def _is_from_this_trace(self) -> bool:
        return True

    def _has_gradient(self) -> bool:
        """Whether the backend's own array would refuse to hand its values to another library."""
        return False

    def _unknown_length(self) -> int:
        raise error(TracingError, "the first axis has no known length. Use xp.shape(x)[0].")

    def _exclusive(self) -> AbstractContextManager[object]:
        """Return the lock that orders the writes to an owner. Most arrays never need one."""
        if not hasattr(self, "_lock"):
            with _MAKING_A_LOCK:
                if not hasattr(self, "_lock"):
                    self._lock = threading.RLock()
        return self._lock

    def _read_from(self, owner: WrappedArray) -> Any:
        return read_through(self._plain, type(self)(owner._value), self._steps)._value

    # Views and writes

    def _native(self) -> Any:
        owner = self._owner
        if owner is not None and owner._version != self._version:
            if not self._is_from_this_trace():
                return self._read_from(owner)
            with owner._exclusive():
                self._value = self._read_from(owner)
                self._version = owner._version
        return self._value

    def _snapshot(self) -> Self:
        """Return an array of the present values, which later writes leave alone."""
        return type(self)(self._native())

    def _view(self, step: Step, read: Callable[[], Self] | None = None) -> Self:
        """Return the view that `step` derives. `read` is another way to its values, which must be a new array."""
        owner = self if self._owner is None else self._owner
        # Noted first, so that another thread's write in between makes the view stale rather than wrong.
        version = owner._version
        view: Self = step.read(self._plain, self) if read is None else read()
        view._owner, view._version = owner, version
        view._steps = (step,) if self._owner is None else followed_by(self._steps, step)
        return view

    def _join(self, base: WrappedArray, steps: tuple[Step, ...], version: int) -> None:
        """Become the view that `steps` derive from `base`. The present values are those of its owner's `version`."""
        self._owner, self._version = base._root(), version
        self._steps = steps if base._owner is None else (*base._steps, *steps)

    def _root(self) -> WrappedArray:
        """Return the array that owns the elements."""
        return self if self._owner is None else self._owner

    def _scattered_layout(self) -> Layout | None:
        """Return the layout, or None if it is C-ordered."""
        if self._owner is None:
            return None
        layout = self._layout()
        return None if is_contiguous(layout) else layout

    def _layout(self) -> Layout:
        """Return the strides that NumPy would give this array, if its owner were C-ordered."""
        if self._owner is None:
            return c_ordered(self.shape)
        layout = c_ordered(self._owner.shape)
        for step in self._steps:
            layout = step.lay_out(layout)
        return layout

    def _store(self, change: Callable[[], WrappedArray]) -> None:
        """Take the values that `change` returns. No other thread writes to the owner meanwhile."""
        owner = self._root()
        if not owner._is_from_this_trace():
            raise error(
                TracingError,
                "cannot write inside a trace to an array that was made outside it. "
                "Write to xp.asarray(x, copy=True) and return that.",
            )
        with owner._exclusive():
            new = change()
            whole = new if owner is self else write_through(self._plain, type(self)(owner._value), self._steps, new)
            owner._value = whole._native()
            owner._version += 1
            if owner is not self:
                # Reading them back later could happen after a gradient tape has ended.
                self._value = new._native()
                self._version = owner._version

    def _update(self, result: WrappedArray) -> None:
        """Store the result of an in-place operator, which must keep the shape and the kind of dtype."""
        xp = self._plain
        result = operand(xp, result)
        if lengths_differ(result.shape, self.shape):
            raise error(ValueError, f"a result of shape {result.shape} does not fit in place into {self.shape}.")
        found, own = name_of(xp, result), name_of(xp, self)
        if RANK[found] > RANK[own]:
            raise error(TypeError, f"a {found} result does not fit in place into {own}. Write x = x op y.")
        new = xp.astype(result, self.dtype, copy=False)
        self._store(lambda: new)

    def __getitem__(self, key: Any, /) -> Self:
        xp = self._plain
        parsed = read_key(xp, self, key)
        if not parsed.is_basic or _picks_one_element(key, self.ndim):
            return select(xp, self, parsed)  # type: ignore[no-any-return]
        return self._view(Sliced(parsed))

    def __setitem__(self, key: Any, value: Any, /) -> None:
        xp = self._plain
        parsed = read_key(xp, self, key)
        if type(value) not in SCALAR_RANK and not isinstance(value, (list, tuple, range, np.ndarray, np.generic)):
            value = operand(xp, value)
        value = xp.asarray(value, dtype=self.dtype, device=xp._backend.device_beside(self))._snapshot()
        self._store(lambda: replace(xp, self._snapshot(), parsed, value))

    # Attributes

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int | None:
        """The number of elements; None if a length is unknown."""
        shape = self.shape
        return None if None in shape else math.prod(shape)

    @property
    def device(self) -> Device:
        return self._xp._backend.device_of(self)

    @property
    def T(self) -> Any:
        """The array with its axes reversed."""
        return self._xp.permute_dims(self)

    @property
    def mT(self) -> Any:
        """The array with its last two axes swapped."""
        return self._xp.matrix_transpose(self)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Namespace:
        check_api_version(api_version)
        return self._xp

    def to_device(self, device: Device, /, *, stream: Any = None) -> Any:
        """Return the array on `device`."""
        if stream is not None:
            raise error(ValueError, "streams are not supported. Pass stream=None.")
        return self._xp.asarray(self, device=device)

    def reshape(self, *shape: Any) -> Any:
        """Return `xp.reshape(self, shape)`. The standard has no such method, but scikit-learn calls it."""
        return self._xp.reshape(self, shape[0] if len(shape) == 1 else shape)

    def __len__(self) -> int:
        if not self.shape:
            raise error(TypeError, "a 0-d array has no length.")
        length: int | None = self.shape[0]
        return self._unknown_length() if length is None else length

    def __iter__(self) -> Iterator[Self]:
        if self.shape and self.shape[0] is None:
            raise error(TracingError, "cannot iterate over an axis of unknown length. Work on the whole array.")
        return (self[index] for index in range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return bool(self._xp.any(self == value))

    # Leaving for the host

    def _host(self) -> NDArray[Any]:
        return self._xp._backend.to_host(self)  # type: ignore[no-any-return]

    def item(self) -> Any:
        """Return the only element as a Python number."""
        if self.size != 1 and self.size is not None:
            raise error(ValueError, f"an array of shape {self.shape} is not one number. Reduce or index it.")
        return self._host().item()

    def tolist(self) -> Any:
        """Return the elements as nested lists of Python numbers."""
        return self._host().tolist()

    def _number(self) -> Any:
        if self.shape:
            raise error(TypeError, f"only a 0-d array is a number, not one of shape {self.shape}. Index it.")
        return self._host().item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self._number())

    def __float__(self) -> float:
        return float(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def __index__(self) -> int:
        if name_of(self._xp, self) not in INTEGRAL:
            raise error(TypeError, "only an integer array is an index.")
        return int(self._number())

    def _check_export(self, kind: type[Exception]) -> None:
        if self._has_gradient() and self._xp._backend.is_concrete(self):
            raise error(kind, "another library would lose this array's gradient. Use xp_keras.to_numpy to accept that.")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        self._check_export(TracingError)
        values = self._host()
        return np.array(values, dtype=dtype, copy=True if copy is None and not values.flags.writeable else copy)

    def __dlpack__(
        self,
        /,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: Any = None,
        copy: bool | None = None,
    ) -> Any:
        self._check_export(BufferError)
        return self._xp._backend.export_dlpack(
            self, stream=stream, max_version=max_version, dl_device=dl_device, copy=copy
        )

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._xp._backend.dlpack_device(self)  # type: ignore[no-any-return]

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle names only public things, so that it opens in later releases.
        return self._xp.asarray, (np.array(self._host()),)

    def __copy__(self) -> Any:
        return self._xp.asarray(self, copy=True)

    def __deepcopy__(self, memo: object) -> Any:
        return self.__copy__()

    def __repr__(self) -> str:
        backend = self._xp._backend
        details = f"dtype={name_of(self._xp, self)}, backend={backend.title}"
        if not backend.is_concrete(self):
            return f"Array(<traced>, shape={self.shape}, {details})"
        values = np.array2string(self._host(), separator=", ", prefix="Array(")
        return f"Array({values}, {details})" if self.size else f"Array([], shape={self.shape}, {details})"

    def __format__(self, spec: str) -> str:
        return format(self._number(), spec) if spec else str(self)

    # Operators

    __hash__: ClassVar[None] = None  # type: ignore[assignment]
    __eq__ = _operator("equal")
    __ne__ = _operator("not_equal")
    __lt__ = _operator("less")
    __le__ = _operator("less_equal")
    __gt__ = _operator("greater")
    __ge__ = _operator("greater_equal")

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("subtract")
    __mul__, __rmul__, __imul__ = _operators("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_divide")
    __mod__, __rmod__, __imod__ = _operators("remainder")
    __pow__, __rpow__, __ipow__ = _operators("pow")
    __matmul__, __rmatmul__, __imatmul__ = _operators("matmul")
    __and__, __rand__, __iand__ = _operators("bitwise_and")
    __or__, __ror__, __ior__ = _operators("bitwise_or")
    __xor__, __rxor__, __ixor__ = _operators("bitwise_xor")
    __lshift__, __rlshift__, __ilshift__ = _operators("bitwise_left_shift")
    __rshift__, __rrshift__, __irshift__ = _operators("bitwise_right_shift")

    def __neg__(self) -> Any:
        return self._xp.negative(self)

    def __pos__(self) -> Any:
        return self._xp.positive(self)

    def __abs__(self) -> Any:
        return self._xp.abs(self)

    def __invert__(self) -> Any:
        return self._xp.bitwise_invert(self)


def _picks_one_element(key: Any, ndim: int) -> bool:
    """Whether `key` is one integer for each axis. As in NumPy, that gives a value and not a view."""
    items = key if isinstance(key, tuple) else (key,)
    return len(items) == ndim and all(isinstance(item, (int, np.integer)) for item in items)
