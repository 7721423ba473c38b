"""Traced values: graph nodes that know their dtype, and refuse what 32 bits would get wrong."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import openvino as ov
from numpy.typing import NDArray

from xp_keras._backends.openvino import bounds as intervals
from xp_keras._backends.openvino import tally
from xp_keras._backends.openvino.bounds import UNBOUNDED, Bounds, clamped, result_bounds, within
from xp_keras._backends.openvino.lowering import (
    CARRIERS,
    ELEMENT_TYPES,
    WIDE_INTEGERS,
    keeping_all_bits,
    lower,
    result_name,
    wrapped,
)
from xp_keras._backends.openvino.quotients import BLURRING, is_rough, jumps, refine
from xp_keras._backends.openvino.structural import LENGTH_CLASSES
from xp_keras._backends.openvino.terms import EXACT_IN_FLOAT32, Term, constant, fenced
from xp_keras._core.dtypes import EXACT, HALF, INTEGER_RANGE, INTEGRAL
from xp_keras._core.errors import TracingError, UnsupportedError, error
from xp_keras._primitives.primitive import PRIMITIVES

_NAMES = {element_type.get_type_name(): name for name, element_type in ELEMENT_TYPES.items()}


@dataclass(eq=False)
class Trace:
    """One run of a function on graph nodes."""

    narrow: bool = False
    #: Each input, with the shape of its example.
    inputs: list[tuple[Any, tuple[int, ...]]] = field(default_factory=list)


current_trace: ContextVar[Trace | None] = ContextVar("current_trace", default=None)
_counting_positions: ContextVar[bool] = ContextVar("counting_positions", default=False)


@contextmanager
def index_arithmetic() -> Iterator[None]:
    token = _counting_positions.set(True)
    try:
        yield
    finally:
        _counting_positions.reset(token)


def may_narrow() -> bool:
    trace = current_trace.get()
    return trace is not None and trace.narrow


def carried_range(name: str) -> Bounds:
    """Return the values of an integer dtype that int32 can carry."""
    return clamped(INTEGER_RANGE[name], INTEGER_RANGE["int32"])


class Traced:
    """A node in its dtype's carrier type, with bounds on its exact values if they are integers."""

    __slots__ = ("bounds", "dtype", "quotients", "shape", "source", "term")

    def __init__(self, term: Term, name: str, bounds: Bounds | None = None, source: Any = None) -> None:
        self.term, self.dtype, self.shape, self.source = term, np.dtype(name), term.shape, source
        self.bounds: Bounds = bounds or INTEGER_RANGE.get(name, UNBOUNDED)
        #: The quotients from which these floats were computed, and whose last bit may be off.
        self.quotients: list[Term] = []

    @classmethod
    def of_output(cls, output: Any) -> Traced:
        """Adopt a node that the user made."""
        name = name_of_type(output.get_element_type())
        if output.get_partial_shape().rank.is_dynamic:
            raise error(
                TracingError, "the node's rank is unknown. Give its inputs a shape, with -1 for unknown lengths."
            )
        return cls(Term(output).to(CARRIERS[name]), name, source=output)

    @classmethod
    def of_values(cls, values: NDArray[Any]) -> Traced:
        name = values.dtype.name
        check_has_type(name)
        bounds = (int(values.min()), int(values.max())) if name in EXACT and values.size else None
        with np.errstate(over="ignore"):
            return cls(constant(values.astype(CARRIERS[name].to_dtype())), name, bounds if values.size else (0, 0))

    def output(self) -> Any:
        """Return the node in its own dtype."""
        return self.source if self.source is not None else self.term.to(ELEMENT_TYPES[self.dtype.name]).output


def name_of_type(element_type: Any) -> str:
    name = _NAMES.get(element_type.get_type_name())
    if name is None:
        raise error(TypeError, f"the element type {element_type.get_type_name()} is not supported. Convert it first.")
    return name


def check_has_type(name: str) -> None:
    if name not in CARRIERS:
        raise error(
            UnsupportedError, "OpenVINO has no complex type to trace with. Keep real and imaginary parts apart."
        )


def check_fits(name: str, bounds: Bounds) -> None:
    """Raise if compiled code, which has 32 bits, may get values of this dtype wrong."""
    if name == "float64" and not may_narrow():
        problem = "float64 would lose precision"
    elif name in WIDE_INTEGERS and not (
        within(bounds, carried_range(name)) or may_narrow() or _counting_positions.get()
    ):
        problem = f"{name} values may not fit"
    else:
        return
    raise error(
        UnsupportedError,
        f"compiled OpenVINO computes in 32 bits, and {problem}. "
        "Use float32 or int32, or pass narrow=True to accept that.",
    )


def _as_traced(value: Any) -> Traced:
    return value if type(value) is Traced else Traced.of_values(np.asarray(value))


def as_terms(value: Any) -> Any:
    """Return a parameter with terms in place of arrays, also inside shapes and keys."""
    if isinstance(value, (Traced, np.ndarray)):
        traced = _as_traced(value)
        check_fits(traced.dtype.name, traced.bounds)
        return traced.term
    if type(value) is tuple:
        return tuple(map(as_terms, value))
    return slice(as_terms(value.start), as_terms(value.stop), value.step) if type(value) is slice else value


def is_traced(value: Any) -> bool:
    if type(value) is tuple:
        return any(map(is_traced, value))
    return is_traced((value.start, value.stop)) if type(value) is slice else type(value) is Traced


def trace(primitive: str, values: tuple[Any, ...], parameters: dict[str, Any]) -> Traced:
    """Add a primitive to the graph."""
    operands = [_as_traced(value) for value in values]
    own = operands[0].dtype.name
    name = result_name(primitive, own, parameters)
    check_has_type(name)
    is_narrowing = primitive == "astype" and CARRIERS[own] == CARRIERS[name] and name not in WIDE_INTEGERS | {"float64"}
    if not is_narrowing:
        for operand in operands:
            check_fits(own, operand.bounds)
    shapes = [operand.shape for operand in operands]
    bounds = (
        result_bounds(primitive, [operand.bounds for operand in operands], shapes, parameters)
        if name in EXACT
        else UNBOUNDED
    )
    check_fits(name, bounds)
    inputs = {key: as_terms(value) for key, value in parameters.items()}
    if primitive in LENGTH_CLASSES and "axis" in inputs:
        inputs["longest"] = intervals.count(shapes[0], (inputs["axis"],))
    tally.record("graph", primitive, own)
    spans = [span for dtype, span in ((name, bounds), *[(own, each.bounds) for each in operands]) if dtype in INTEGRAL]
    is_length = _counting_positions.get() and not any(shapes)
    is_large = not is_length and not all(within(span, (-EXACT_IN_FLOAT32, EXACT_IN_FLOAT32)) for span in spans)
    wraps = name in EXACT and name not in WIDE_INTEGERS and not within(bounds, INTEGER_RANGE[name])
    quotients = [term for term in dict.fromkeys(chain(*[each.quotients for each in operands])) if is_rough(term)]
    if jumps(primitive, name, [operand.term for operand in operands]):
        for quotient in quotients:
            refine(quotient)
    with keeping_all_bits(primitive, is_large):
        term = lower(primitive, [operand.term for operand in operands], inputs, CARRIERS[name])
        term = wrapped(term, name) if wraps else term
    if is_large and PRIMITIVES[primitive].family not in ("layout", "movement"):
        term = fenced(term)
    if name in HALF and primitive == "astype":
        term = term.to(ELEMENT_TYPES[name]).to(ov.Type.f32)
    result = Traced(term, name, clamped(bounds, carried_range(name)) if name in EXACT and not wraps else None)
    if term.is_float and primitive not in BLURRING:
        result.quotients = [*quotients, term] if primitive in ("divide", "mean") else quotients
    return result
