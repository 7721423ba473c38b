"""The array class: the standard's attributes, operators, indexing and ways to the host."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from xp_keras._array.dlpack import capsule_of
from xp_keras._array.lengths import is_asked_by_a_user, symbolic_size
from xp_keras._array.methods import Methods, named
from xp_keras._array.shuffling import refuse_a_shuffle
from xp_keras._array.views import Sliced
from xp_keras._core.backend import DLPACK_CPU
from xp_keras._core.context import FOLLOWING
from xp_keras._core.dtypes import INTEGRAL, RANK
from xp_keras._core.errors import TracingError, error
from xp_keras._core.libraries import CONFORMING, library_of
from xp_keras._core.symbols import needs_an_integer
from xp_keras._core.transformations import following_namespace
from xp_keras._core.typing import Device, Namespace
from xp_keras._core.versions import check_api_version
from xp_keras._core.weak import AFFINE_STEPS, Weak
from xp_keras._operands.checks import checked_shape, lengths_clash
from xp_keras._operands.creation import copy_of
from xp_keras._operands.dtypes import SCALAR_RANK, name_of
from xp_keras._operands.indexing.keys import picks_one_element, read_key
from xp_keras._operands.indexing.selection import select
from xp_keras._operands.indexing.windows import Affine, affine_form
from xp_keras._operands.promotion import operand

_Operator = Callable[["WrappedArray", Any], Any]


def _has_a_shape(value: object) -> bool:
    """OpenVINO's nodes raise when they are asked for one that is dynamic."""
    return hasattr(type(value), "shape") or hasattr(value, "shape")


def _is_operand(value: object) -> bool:
    return isinstance(value, (WrappedArray, Weak, int, float, complex, list, tuple)) or _has_a_shape(value)


def _can_answer(other: object, reflection: str) -> bool:
    """Whether `other` is of a library that may know what to do with our array. A backend's would mix two in silence."""
    own = getattr(type(other), reflection, None)
    return library_of(other) in (None, CONFORMING) and own is not getattr(object, reflection, None)


def _operator(function: str, reflection: str) -> _Operator:
    def method(self: WrappedArray, other: Any) -> Any:
        if not _is_operand(other):
            return NotImplemented
        try:
            return getattr(self._xp, function)(self, other)
        except TypeError:
            if isinstance(other, WrappedArray) or not _has_a_shape(other) or not _can_answer(other, reflection):
                raise
            if function not in ("equal", "not_equal"):
                return NotImplemented
            # If `other` declined too, Python would compare identities, and answer with one bool.
            if (answer := getattr(other, reflection)(self)) is NotImplemented:
                raise
            return answer

    return named(method, function)  # type: ignore[no-any-return]


def _operators(function: str, reflection: str) -> tuple[_Operator, _Operator, _Operator]:
    """Return the methods for `x op y`, `y op x` and `x op= y`."""

    def reflected(self: WrappedArray, other: Any) -> Any:
        return getattr(self._xp, function)(other, self) if _is_operand(other) else NotImplemented

    def in_place(self: WrappedArray, other: Any) -> Any:
        self._update(getattr(self._xp, function)(self, other))
        return self

    return _operator(function, reflection), named(reflected, function), named(in_place, function)


def _affine(method: _Operator, apply: Callable[[int, int, int], tuple[int, int]]) -> _Operator:
    """Let a traced 0-d result remember the integer that went into it, so that `x[i : i + 2]` has a known length.

    `apply` takes the scale and the offset so far and that integer, and returns the new two.
    """

    def noting(self: WrappedArray, other: Any) -> Any:
        result = method(self, other)
        if type(other) is int and not result.shape and not self._xp._backend.tracing.is_concrete(result):
            _, base, scale, offset = affine_form(self)
            result._affine = Affine(result._native(), base, *apply(scale, offset, other))
        return result

    return named(noting, method.__name__)  # type: ignore[no-any-return]


class WrappedArray(Methods):
    """A conforming, writable array."""

    __slots__ = ()
    __array_priority__ = 1000
    #: The name of the backend.
    _library: ClassVar[str]

    # What a backend may override

    def _has_gradient(self) -> bool:
        """Whether the backend's own array would refuse to hand its values to another library."""
        return False

    def _export(self, **options: Any) -> Any:
        return capsule_of(self._host(), **options)

    # Indexing and assignment

    def _update(self, result: WrappedArray) -> None:
        """Store the result of an in-place operator, which must keep the shape and the kind of dtype."""
        shape = self.shape
        if type(result) is type(self) and result.dtype is self.dtype and result.shape == shape and None not in shape:
            self._store(result)
            return
        xp = self._plain
        result = operand(xp, result)
        if lengths_clash(xp, checked_shape(xp, result), checked_shape(xp, self)):
            raise error(ValueError, f"a result of shape {result.shape} does not fit in place into {self.shape}.")
        found, own = name_of(xp, result), name_of(xp, self)
        if RANK[found] > RANK[own]:
            raise error(TypeError, f"a {found} result does not fit in place into {own}. Write x = x op y.")
        self._store(self._of(xp.astype(result, self.dtype, copy=False)))

    def __getitem__(self, key: Any, /) -> Self:
        xp = self._plain
        if FOLLOWING and (follower := following_namespace((key,))) not in (None, self._xp):
            return follower.asarray(self)[key]  # type: ignore[no-any-return]
        parsed = read_key(xp, self, key)
        if not parsed.is_basic:
            return self._of(select(xp, self._operand(), parsed))
        if picks_one_element(key, self.ndim):
            # As a native view, one element would keep all of the memory in sight, and the next write would copy it.
            element = select(xp, self._operand(), parsed)
            return self._of(element if self._root()._memory is None else copy_of(xp, element))
        return self._view(Sliced(parsed))

    def __setitem__(self, key: Any, value: Any, /) -> None:
        xp = self._plain
        is_own_row = type(key) is int and type(value) is type(self) and value._owner is self._root() and value.shape
        if is_own_row and xp._backend.tracing.is_concrete(self):
            refuse_a_shuffle()
        parsed = read_key(xp, self, key)
        if type(value) is not type(self) or value.dtype != self.dtype or value.device != self.device:
            if type(value) not in SCALAR_RANK and not isinstance(
                value, (Weak, list, tuple, range, np.ndarray, np.generic)
            ):
                value = operand(xp, value)
            value = self._of(
                xp.asarray(value, dtype=self.dtype, device=xp._backend.devices.beside(self._lift(self._value)))
            )
        self._assign(parsed, value)

    # Attributes

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Any:
        """The number of elements. If a length is unknown, that is a symbol in a model, and else None."""
        shape = self.shape
        if None not in shape:
            return math.prod(shape)
        return symbolic_size(self) if is_asked_by_a_user() else None

    @property
    def device(self) -> Device:
        return self._xp._backend.devices.of(self._lift(self._value))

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

    def __len__(self) -> int:
        if not self.shape:
            raise error(TypeError, "a 0-d array has no length.")
        length: int | None = self.shape[0]
        if length is None and self._xp._backend.tracing.has_symbols():
            raise needs_an_integer(self._xp)
        if length is None:
            raise error(TracingError, "the first axis has no known length. Use xp.shape(x)[0].")
        return length

    def __iter__(self) -> Iterator[Self]:
        if self.shape and self.shape[0] is None:
            raise error(
                TracingError,
                "this cannot be compiled: cannot iterate over an axis of unknown length. Work on the whole array.",
            )
        return (self[index] for index in range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return bool(self._xp.any(self == value))

    # Leaving for the host

    def _host(self) -> NDArray[Any]:
        return self._xp._backend.arrays.to_host(self._operand())

    def _only_element(self) -> Any:
        return self._host().item()

    def item(self, *index: Any) -> Any:
        """Return the only element, or that at a flat index or at one for each axis, as a Python number."""
        if index:
            key = index[0] if len(index) == 1 else index
            return (self if isinstance(key, tuple) else self.ravel())[key].item()
        if self.size != 1 and self.size is not None:
            raise error(ValueError, f"only an array of size 1 is one number, not one of shape {self.shape}. Index it.")
        return self._only_element()

    def tolist(self) -> Any:
        """Return the elements as nested lists of Python numbers."""
        return self._host().tolist()

    def _number(self) -> Any:
        if self.shape:
            raise error(TypeError, f"only a 0-d array is a number, not one of shape {self.shape}. Index it.")
        return self._only_element()

    def __bool__(self) -> bool:
        if self.size != 1 and self.size is not None:
            raise error(
                ValueError, f"the truth value of an array of shape {self.shape} is ambiguous. Use x.any() or x.all()."
            )
        return bool(self._only_element())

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
        if self._has_gradient() and self._xp._backend.tracing.is_concrete(self):
            raise error(kind, "another library would lose this array's gradient. Use xp_keras.to_numpy to accept that.")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        self._check_export(TracingError)
        values = self._host()
        if not copy and values.flags.writeable and not self._is_written_through(values):
            values = values.view()
            values.flags.writeable = False
        return np.array(values, dtype=dtype, copy=copy)

    def _is_written_through(self, values: NDArray[Any]) -> bool:
        """Whether a write to these values would reach the array. Where it would be lost, they go out read-only."""
        if self.__dlpack_device__()[0] != DLPACK_CPU:
            return False
        owned = self._xp._backend.arrays.to_host(self._root()._operand())
        return not values.size or np.may_share_memory(values, owned)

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
        return self._export(stream=stream, max_version=max_version, dl_device=dl_device, copy=copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CPU, 0

    def __reduce__(self) -> tuple[Any, ...]:
        self._check_export(TracingError)
        # A pickle names only public things, so that it opens in later releases.
        return self._xp.asarray, (np.array(self._host()),)

    def __copy__(self) -> Any:
        return self._xp.asarray(self, copy=True)

    def __deepcopy__(self, memo: object) -> Any:
        return self.__copy__()

    def __repr__(self) -> str:
        backend = self._xp._backend
        details = f"dtype={name_of(self._xp, self)}, backend={backend.title}"
        if not backend.tracing.is_concrete(self):
            return f"Array(<traced>, shape={self.shape}, {details})"
        values = np.array2string(self._host(), separator=", ", prefix="Array(")
        return f"Array({values}, {details})" if self.size else f"Array([], shape={self.shape}, {details})"

    def __str__(self) -> str:
        return str(self._host()) if not self.shape and self._xp._backend.tracing.is_concrete(self) else repr(self)

    def __format__(self, spec: str) -> str:
        return format(self._number(), spec) if spec else str(self)

    # Operators

    __hash__: ClassVar[None] = None  # type: ignore[assignment]
    __eq__ = _operator("equal", "__eq__")
    __ne__ = _operator("not_equal", "__ne__")
    __lt__ = _operator("less", "__gt__")
    __le__ = _operator("less_equal", "__ge__")
    __gt__ = _operator("greater", "__lt__")
    __ge__ = _operator("greater_equal", "__le__")

    __add__, __radd__, __iadd__ = _operators("add", "__radd__")
    __sub__, __rsub__, __isub__ = _operators("subtract", "__rsub__")
    __mul__, __rmul__, __imul__ = _operators("multiply", "__rmul__")
    __add__ = _affine(__add__, AFFINE_STEPS["add", False])
    __radd__ = _affine(__radd__, AFFINE_STEPS["add", True])
    __sub__ = _affine(__sub__, AFFINE_STEPS["subtract", False])
    __rsub__ = _affine(__rsub__, AFFINE_STEPS["subtract", True])
    __mul__ = _affine(__mul__, AFFINE_STEPS["multiply", False])
    __rmul__ = _affine(__rmul__, AFFINE_STEPS["multiply", True])
    __truediv__, __rtruediv__, __itruediv__ = _operators("divide", "__rtruediv__")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_divide", "__rfloordiv__")
    __mod__, __rmod__, __imod__ = _operators("remainder", "__rmod__")
    __pow__, __rpow__, __ipow__ = _operators("pow", "__rpow__")
    __matmul__, __rmatmul__, __imatmul__ = _operators("matmul", "__rmatmul__")
    __and__, __rand__, __iand__ = _operators("bitwise_and", "__rand__")
    __or__, __ror__, __ior__ = _operators("bitwise_or", "__ror__")
    __xor__, __rxor__, __ixor__ = _operators("bitwise_xor", "__rxor__")
    __lshift__, __rlshift__, __ilshift__ = _operators("bitwise_left_shift", "__rlshift__")
    __rshift__, __rrshift__, __irshift__ = _operators("bitwise_right_shift", "__rrshift__")
    __divmod__, __rdivmod__ = _operators("divmod", "__rdivmod__")[:2]

    def __round__(self, ndigits: int | None = None) -> Any:
        """Round as `xp.round` does. With no digits, a 0-d array gives a Python integer, as a number does."""
        return round(self._number()) if ndigits is None and not self.shape else self._xp.round(self, ndigits or 0)

    def __neg__(self) -> Any:
        return self._xp.negative(self)

    def __pos__(self) -> Any:
        return self._xp.positive(self)

    def __abs__(self) -> Any:
        return self._xp.abs(self)

    def __invert__(self) -> Any:
        return self._xp.bitwise_invert(self)
