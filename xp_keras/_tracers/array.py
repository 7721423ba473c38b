"""The arrays that a function gets from our transformations."""

import copy
from collections.abc import Collection
from typing import Any, ClassVar

import numpy as np

from xp_keras._array.array import WrappedArray
from xp_keras._array.lengths import is_asked_by_a_user, symbolic_shape
from xp_keras._core.context import context
from xp_keras._core.errors import TracingError, no_values
from xp_keras._core.transformations import Followed, ForeignFunctionError, lost_gradient, lost_write
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._tracers.binding import Tracer, Value, settled


class FollowedArray(WrappedArray, Followed):
    """An array that holds a tracer, or an array of the base that no transformation follows."""

    __slots__ = ("_scope",)
    _base: ClassVar[Namespace]

    def __init__(self, value: Value) -> None:
        self._value = value
        self._owner = self._memory = None
        self._version = 0
        self._scope = context.staging

    def _is_from_this_trace(self) -> bool:
        return self._scope is context.staging

    @property
    def shape(self) -> tuple[Any, ...]:
        shape = tuple(self._value.shape)
        return symbolic_shape(self) if None in shape and is_asked_by_a_user() else shape

    def _has_gradient(self) -> bool:
        return type(settled(self._native())) is Tracer

    def _outside(self) -> Array:
        value = settled(self._native())
        if type(value) is Tracer:
            raise lost_write()
        # Several of these arrays may hold one of the array class.
        return value._snapshot() if isinstance(value, WrappedArray) else value

    def _check_export(self, kind: type[Exception]) -> None:
        if self._has_gradient():
            xp = self._xp  # An error takes the backend from here.
            if not xp._backend.tracing.is_concrete(self):
                raise no_values(kind)
            raise lost_gradient(kind)

    # NumPy converts a 0-d array in this way when it is assigned to an element, and the gradient would be lost.

    def __float__(self) -> float:
        self._check_export(TracingError)
        return super().__float__()

    def __complex__(self) -> complex:
        self._check_export(TracingError)
        return super().__complex__()

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        """Let `ndarray @ x` and NumPy's other operators reach our functions."""
        if method == "__call__" and not options and hasattr(self._xp, ufunc.__name__):
            return getattr(self._xp, ufunc.__name__)(*inputs)
        if any([isinstance(x, Followed) for x in options.get("out", ())]):
            return NotImplemented
        return getattr(ufunc, method)(*[x._outside() if isinstance(x, Followed) else x for x in inputs], **options)

    def __array_function__(self, function: Kernel, types: Collection[type], args: Any, kwargs: Any) -> Any:
        if function in (np.shape, np.ndim, np.size):
            return getattr(self._xp, function.__name__)(*args, **kwargs)
        return super().__array_function__(function, types, args, kwargs)

    def __mlx_array__(self) -> Array:
        """MLX's operators never defer to ours."""
        if self._has_gradient():
            raise ForeignFunctionError(
                "MLX's own functions take no array that grad or vmap follows, and its own array cannot stand left of "
                "one. Use the functions of xp = get_namespace(x), and convert the left operand with that xp.asarray."
            )
        return self._outside()

    @classmethod
    def __torch_function__(cls, function: Kernel, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        """Let a tensor be indexed by this array. Its operators find ours by themselves, after the TypeError."""
        if function.__name__ == "__getitem__":
            return cls._xp.asarray(args[0])[args[1]]
        raise ForeignFunctionError(
            f"{function.__name__}() on torch: torch's own function cannot take the arrays that grad and vmap hand to "
            "a function with a loop, a branch or a write in it. Use the functions of xp = get_namespace(x)."
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return copy.copy, (self._outside(),)

    def __tf_tensor__(self, dtype: Any = None, name: Any = None) -> Any:
        return self._outside().__tf_tensor__(dtype, name)
