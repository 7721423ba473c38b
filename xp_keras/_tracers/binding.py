"""Tracers, and the one place that decides who handles a step.

A *value* is an array of the underlying namespace, the *base*, or a tracer, which may hold another value.
"""

from __future__ import annotations

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeAlias

from xp_keras._core.context import FOLLOWING, context
from xp_keras._core.dtypes import FLOATING
from xp_keras._core.errors import TracingError, error
from xp_keras._core.typing import Array, Dim, DType, Kernel, Namespace

Value: TypeAlias = Any
Values: TypeAlias = Sequence[Value]
Parameters: TypeAlias = dict[str, Any]

#: The parameters that can hold lengths, which may be traced.
_WITH_LENGTHS = frozenset({"shape", "key", "count", "counts", "length"})
_INTEGER = frozenset({int})
_levels = itertools.count()


class Tracer:
    """Stands for an array that a transformation follows."""

    __slots__ = ("dtype", "link", "shape", "trace", "value")

    def __init__(self, trace: Trace, value: Value, shape: tuple[Any, ...], dtype: DType, link: Any = None) -> None:
        """The `link` is its tangent, or its number on a tape."""
        self.trace, self.value, self.shape, self.dtype, self.link = trace, value, shape, dtype, link


class Operation:
    """A step that is no primitive, since it has a function among its parameters or is the business of no kernel."""

    generic = None

    def __init__(self, name: str, run: Kernel) -> None:
        self.name, self._run = name, run

    def __call__(self, base: Namespace, /, *values: Value, **parameters: Any) -> Any:
        return self._run(base, *values, **parameters)


class Trace(ABC):
    """One run of a transformation. `xp` is the namespace of the arrays that its function gets."""

    keeps_values = False

    def __init__(self, xp: Namespace) -> None:
        self.xp, self.base, self.box = xp, xp._base, xp._backend.arrays.array_type
        self.level, self.is_done = next(_levels), False
        # With no other transformation below it, its rules can compute with the base itself.
        self.rules_xp: Namespace = xp if FOLLOWING else self.base

    def __enter__(self) -> Self:
        self._outer = context.traces, context.staging
        context.traces = (*context.traces, self)
        FOLLOWING.append(self)
        return self

    def __exit__(self, *failure: object) -> None:
        FOLLOWING.remove(self)
        context.traces, context.staging = self._outer
        self.is_done = True

    def owns(self, value: Value) -> bool:
        return type(value) is Tracer and value.trace is self

    def lowered(self, values: Values) -> list[Value]:
        return [x.value if type(x) is Tracer and x.trace is self else x for x in values]

    def boxed(self, values: Values) -> list[Array]:
        return [None if x is None else self.box(x) for x in values]

    def for_rules(self, value: Value) -> Any:
        """Return a value of a lower level, or a tuple of them, as arrays of `rules_xp`."""
        if self.rules_xp is self.base or value is None:
            return value
        return tuple(map(self.for_rules, value)) if isinstance(value, tuple) else self.box(value)

    def from_rules(self, result: Any) -> Any:
        if self.rules_xp is self.base or result is None:
            return result
        return tuple(map(self.from_rules, result)) if isinstance(result, tuple) else result._native()

    def rule_parameters(self, parameters: Parameters) -> Parameters:
        return parameters if self.rules_xp is self.base else with_lengths(parameters, self.box)

    def decomposed(self, body: Kernel, values: Values, parameters: Parameters) -> Any:
        """Follow the steps of a generic body."""
        result = body(*map(self.box, values), **with_lengths(parameters, self.box), xp=self.xp)
        return tuple([x._native() for x in result]) if isinstance(result, tuple) else result._native()

    def left_behind(self, tracer: Tracer) -> Value:
        """Return what a tracer stands for after its transformation has ended."""
        raise error(
            TracingError,
            "this array belongs to a vmap or to the body of a loop that has ended. Return it from there instead.",
        )

    def is_concrete(self, tracer: Tracer) -> bool:
        return False

    def in_base(self, tracer: Tracer) -> Array:
        """Return an array of the base that lies on the tracer's device."""
        return in_base(tracer.value)

    @abstractmethod
    def process(self, primitive: Any, values: Values, parameters: Parameters) -> Any:
        """Return a step's result, or a tuple of them."""

    @abstractmethod
    def size_of(self, tracer: Tracer, axes: tuple[int, ...]) -> Dim:
        """Return the product of the lengths of `axes`, some of them unknown."""


class Differentiating(Trace):
    """Its tracers hold the values of floating arrays."""

    keeps_values = True

    def __init__(self, xp: Namespace) -> None:
        super().__init__(xp)
        self.floating = {dtype for dtype, name in self.base._backend.dtypes.names.items() if name in FLOATING}

    def left_behind(self, tracer: Tracer) -> Value:
        return tracer.value

    def is_concrete(self, tracer: Tracer) -> bool:
        return is_concrete(self.base, tracer.value)

    def size_of(self, tracer: Tracer, axes: tuple[int, ...]) -> Dim:
        return unknown_size(self.base, tracer.value, axes)


def may_be_differentiated(*operands: Array, **parameters: Any) -> bool:
    """Whether a derivative may be taken of what runs now, or of what is being recorded to run later."""
    return context.gradients > 0 or any([isinstance(trace, Differentiating) for trace in FOLLOWING])


def is_above_a_derivative(value: Value) -> bool:
    """Whether it belongs to a map or a body that will have ended when a derivative around that is taken."""
    value = settled(value)
    levels = [trace.level for trace in context.traces if isinstance(trace, Differentiating)]
    return type(value) is Tracer and value.trace.level >= min(levels, default=math.inf)


def settled(value: Value) -> Value:
    """Return what a value stands for once the transformations that have ended are left out."""
    while type(value) is Tracer and value.trace.is_done:
        value = value.trace.left_behind(value)
    return value


def unboxed(arrays: Sequence[Array]) -> list[Value]:
    return [None if x is None else x._native() for x in arrays]


def in_base(value: Value) -> Array:
    return value.trace.in_base(value) if type(value) is Tracer else value


def is_concrete(base: Namespace, value: Value) -> bool:
    return value.trace.is_concrete(value) if type(value) is Tracer else base._backend.tracing.is_concrete(value)


def unknown_size(base: Namespace, value: Value, axes: tuple[int, ...]) -> Dim:
    if type(value) is Tracer:
        return value.trace.size_of(value, axes)
    return base._backend.tracing.unknown_size(value, axes)


def _replaced(item: Any, replace: Callable[[Any], Any]) -> Any:
    if type(item) is int or item is None:
        return item
    if isinstance(item, tuple):
        return tuple([each if type(each) is int else _replaced(each, replace) for each in item])
    if type(item) is slice:
        return slice(_replaced(item.start, replace), _replaced(item.stop, replace), item.step)
    return item if isinstance(item, int) else replace(item)


def _has_only_numbers(parameters: Parameters) -> bool:
    """A quick test that passes most steps."""
    if "shape" in parameters and len(parameters) == 1:
        return _INTEGER.issuperset(map(type, parameters["shape"]))
    return _WITH_LENGTHS.isdisjoint(parameters)


def with_lengths(parameters: Parameters, replace: Callable[[Any], Any]) -> Parameters:
    """Return the parameters with each length that is no integer replaced."""
    if _has_only_numbers(parameters):
        return parameters
    return {name: _replaced(item, replace) if name in _WITH_LENGTHS else item for name, item in parameters.items()}


def traced_lengths(parameters: Parameters) -> list[Value]:
    found: list[Value] = []
    with_lengths(parameters, found.append)
    return found


def bind(base: Namespace, primitive: Any, values: Values, parameters: Parameters) -> Any:
    """Run a primitive or an operation on values."""
    top = None
    for value in values if not parameters or _has_only_numbers(parameters) else (*values, *traced_lengths(parameters)):
        if type(value) is Tracer:
            if value.trace.is_done:
                return bind(base, primitive, [*map(settled, values)], with_lengths(parameters, settled))
            if top is None or value.trace.level > top.level:
                top = value.trace
    if top is None:
        return primitive(base, *values, **parameters)
    # A step on the arrays of a closure belongs to its branch too, or the gradient would flow through both branches.
    staging = context.staging
    if staging is not None and staging.level > top.level and staging.base is base:
        top = staging
    return top.process(primitive, values, parameters)
