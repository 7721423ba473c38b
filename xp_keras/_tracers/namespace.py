"""The namespace of those arrays: every function's shared body, over kernels that pass each step to `bind`."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras import _primitives as prims
from xp_keras._array.backend import BoxedArrays
from xp_keras._array.ownership import Elements
from xp_keras._backends.common_rules import DTYPE_RULES, KERNEL_RULES, POWERS_OF_ZERO, derivative_rules
from xp_keras._core.backend import Backend, Devices, Kernels, Tracing
from xp_keras._core.context import changed, context
from xp_keras._core.dtypes import REAL_FLOAT
from xp_keras._core.errors import no_values
from xp_keras._core.rules import Correction
from xp_keras._core.shapes import is_known
from xp_keras._core.sparse import CooFormat
from xp_keras._core.transformations import Followed, Noted, checked_in_another_thread
from xp_keras._core.typing import Array, Device, Dim, DType, Kernel, Namespace, Scalar, Shape
from xp_keras._core.weak import Weak
from xp_keras._derived.floats import pow_of_zero
from xp_keras._namespace import fill_with_views, plain_namespace
from xp_keras._primitives.primitive import PRIMITIVES
from xp_keras._rules.fixes import Correct
from xp_keras._tracers import binding
from xp_keras._tracers.array import FollowedArray
from xp_keras._tracers.batch import Batch
from xp_keras._tracers.binding import (
    Differentiating,
    Tracer,
    bind,
    in_base,
    may_be_differentiated,
    settled,
    with_lengths,
)
from xp_keras._tracers.operations import IOTA, MOVE
from xp_keras._tracers.staging import Staging
from xp_keras._tracers.tape import kept, kept_tensor
from xp_keras._tracers.transformations import OwnTransformations
from xp_keras._tracers.writes import WRITE_RULES

_namespaces: dict[Namespace, Namespace] = {}
_MAKING_A_NAMESPACE = threading.Lock()


def _value_of(x: Any) -> Any:
    return x._native() if isinstance(x, Followed) else x  # type: ignore[attr-defined]


class _Arrays(BoxedArrays):
    def __init__(self, base: Namespace, box: type[FollowedArray]) -> None:
        super().__init__()
        self._base, self._own, self.array_type = base, base._backend.arrays, box

    def adopt(self, x: object) -> Array | None:
        if type(x) is self.array_type:
            return x
        if isinstance(x, Weak):
            return self.adopt(x.astype())
        if type(x) is float or type(x) is int or (array := self._own.adopt(x)) is None:
            return None
        return self.array_type(self._as_it_is_now(array))

    def _as_it_is_now(self, array: Array) -> Array:
        """A derivative reads its operands later, when the function may have written to them."""
        if isinstance(array, Elements):
            # Only NumPy can write to its memory unnoticed.
            return type(array)(kept(values)) if type(values := array._native()) is np.ndarray else array._snapshot()
        return kept(array) if type(array) is np.ndarray else kept_tensor(self._base, array)

    def unwrap(self, x: Array) -> Any:
        if not x._has_gradient():
            return self._own.unwrap(x._outside())
        # The backend has no array that our transformations could follow.
        return x if self._own.array_type is np.ndarray else x._snapshot()

    def from_host(self, array: NDArray[Any], device: Device, copy: bool | None) -> Array:
        return self.array_type(self._own.from_host(array if copy else kept(array), device, copy))

    def to_host(self, x: Array) -> NDArray[Any]:
        value = settled(x._native())
        if not binding.is_concrete(self._base, value):
            raise no_values()
        values = self._own.to_host(in_base(value)).view()
        values.flags.writeable = False
        return values

    def from_numbers(self, numbers: list[Scalar], shape: Shape, name: str, device: Device) -> Array:
        return self.array_type(self._own.from_numbers(numbers, shape, name, device))

    def from_table(self, compute: Callable[[], NDArray[Any]], name: str, device: Device) -> Array:
        return self.array_type(self._own.from_table(compute, name, device))

    def full(self, shape: Shape, value: Scalar, dtype: DType, device: Device) -> Array:
        if is_known(*shape):
            return self.array_type(self._own.full(shape, value, dtype, device))
        return prims.broadcast_to(self.array_type._plain, self.full((), value, dtype, device), shape=shape)

    def iota(self, length: Dim, device: Device) -> Array:
        return self.array_type(bind(self._base, IOTA, (), {"length": _value_of(length), "device": device}))

    def scalar(self, value: Scalar, dtype: DType, like: Array) -> Array:
        return self.array_type(self._own.scalar(value, dtype, in_base(like._value)))

    def extent(self, x: Array) -> tuple[Any, Any]:
        return self._own.extent(in_base(x._native()))


class _Devices(Devices):
    def __init__(self, base: Namespace, box: type[FollowedArray]) -> None:
        self._base, self._own, self._box = base, base._backend.devices, box
        for name in ("available", "default", "host", "has_float64", "check"):
            setattr(self, name, getattr(self._own, name))

    def of(self, x: Array) -> Device:
        return self._own.of(in_base(x._value))

    def beside(self, x: Array) -> Device:
        return self._own.beside(in_base(x._value))

    def move(self, x: Array, device: Device) -> Array:
        return x if self.of(x) == device else self._box(bind(self._base, MOVE, (x._native(),), {"device": device}))


class _Tracing(Tracing):
    def __init__(self, base: Namespace, box: type[FollowedArray]) -> None:
        self._base, self._own, self._box = base, base._backend.tracing, box
        self.has_unknown_lengths = self._own.has_unknown_lengths

    def is_concrete(self, x: Array) -> bool:
        return binding.is_concrete(self._base, settled(x._native()))

    def hides_values(self) -> bool:
        return self._own.hides_values()

    def scope(self) -> object:
        return self._own.scope()

    def is_differentiated(self, x: Array) -> bool:
        value = settled(x._native())
        while type(value) is Tracer and not isinstance(value.trace, Differentiating):
            value = settled(value.value)
        return type(value) is Tracer or (value is not None and self._own.is_differentiated(value))

    def is_lazy(self, x: Array) -> bool:
        return self._own.is_lazy(in_base(x._value))

    def noting_effects(self) -> AbstractContextManager[Noted]:
        return self._own.noting_effects()

    def check_alone(self, is_wrong: Callable[[], Array]) -> None:
        if not context.traces and not self.is_concrete(is_wrong()):
            raise checked_in_another_thread()
        self._own.check_alone(lambda: in_base(is_wrong()._native()))

    def unknown_size(self, x: Array, axes: tuple[int, ...]) -> Dim:
        size = binding.unknown_size(self._base, x._native(), axes)
        return size if isinstance(size, int) else self._box(size)

    def is_same_length(self, first: Dim, second: Dim) -> bool:
        pair = _value_of(first), _value_of(second)
        return Tracer not in map(type, pair) and self._own.is_same_length(*pair)

    def bounds(self, x: Array) -> tuple[int, Dim] | None:
        found = None if type(value := x._native()) is Tracer else self._own.bounds(value)
        return found if found is None or isinstance(found[1], int) else (found[0], self._box(found[1]))

    def stands_for_numpy(self) -> bool:
        return self._own.stands_for_numpy()

    def has_symbols(self) -> bool:
        return self._own.has_symbols()

    def decided(self, test: Array) -> bool | None:
        return None if type(value := settled(test._native())) is Tracer else self._own.decided(value)

    def labels_of(self, length: Array) -> frozenset[str]:
        return frozenset() if type(value := length._native()) is Tracer else self._own.labels_of(value)

    def formula_of(self, length: Array) -> str:
        return super().formula_of(length) if type(x := length._native()) is Tracer else self._own.formula_of(x)

    def may_size_a_result(self, x: Array) -> bool:
        value = settled(x._native())
        while type(value) is Tracer and isinstance(value.trace, Differentiating):
            value = settled(value.value)
        if type(value) is Tracer:
            # A body is recorded before it is mapped, and each row would have a length of its own.
            is_mapped = any([isinstance(trace, Batch) for trace in context.traces])
            return isinstance(value.trace, Staging) and self._own.has_symbols() and not is_mapped
        return self._own.may_size_a_result(value)

    def index_arithmetic(self) -> AbstractContextManager[object]:
        return changed(are_positions=True)


class _Kernels(Kernels):
    def __init__(self, base: Namespace, box: type[FollowedArray]) -> None:
        super().__init__({}, reports_singular=base._backend.kernels.reports_singular)
        self._base, self._box = base, box

    def native(self, xp: Namespace, primitive: str, dtype: str) -> Kernel:
        base, box, own = self._base, self._box, PRIMITIVES[primitive]

        def of_any_arrays(function: Kernel) -> Kernel:
            """It may close over this namespace's kernels, and the base will call it with arrays of its own."""

            def run(*arrays: Array, xp: Namespace) -> Any:
                found = function(*(arrays if xp is box._plain else map(box, arrays)), xp=box._plain)
                return found if xp is box._plain else tuple([x._native() for x in found])

            return run

        def with_functions(*operands: FollowedArray, **functions: Kernel) -> Any:
            return kernel(*operands, **{name: of_any_arrays(each) for name, each in functions.items()})

        def kernel(*operands: FollowedArray, **parameters: Any) -> Any:
            values = [x._value if x._owner is None else x._native() for x in operands]
            result = bind(base, own, values, with_lengths(parameters, _value_of) if parameters else parameters)
            return tuple(map(box, result)) if isinstance(result, tuple) else box(result)

        return with_functions if own is prims.differentiate_as else kernel


def _is_followed(*operands: Array, **parameters: Any) -> bool:
    return any([type(x._native()) is Tracer for x in operands]) and may_be_differentiated()


_RULES = (
    # Here `differentiate_as` is a step like any other.
    *[rule for rule in derivative_rules(_is_followed, prims.differentiate_as) if rule.names != "differentiate_as"],
    Correction("pow", REAL_FLOAT, Correct(pow_of_zero), POWERS_OF_ZERO, when=_is_followed),
    *WRITE_RULES,
    *KERNEL_RULES,
    *DTYPE_RULES,
)


def _over(base: Namespace) -> Namespace:
    own, library = base._backend, getattr(base._backend.arrays.array_type, "_library", base.__name__.rpartition(".")[2])
    members = {"__slots__": (), "__module__": FollowedArray.__module__, "_base": base, "_library": library}
    box = type("Array", (FollowedArray,), members)
    backend = Backend(
        own.title,
        own.dtypes,
        _Arrays(base, box),
        _Kernels(base, box),
        _RULES,
        _Devices(base, box),
        _Tracing(base, box),
        sparse=None if own.sparse is None else CooFormat(own.sparse),
        transformations=OwnTransformations(base, box),
    )
    xp: Namespace = ModuleType(base.__name__)
    xp._base = base
    fill_with_views(xp, backend, box)
    return xp


def followed_namespace(xp: Namespace) -> Namespace:
    """Return the namespace that follows the arrays of `xp`, or of the native namespace that it wraps."""
    if hasattr(xp, "_base"):
        return xp
    base = plain_namespace(xp)
    with _MAKING_A_NAMESPACE:
        if base not in _namespaces:
            _namespaces[base] = _over(base)
    return _namespaces[base]
