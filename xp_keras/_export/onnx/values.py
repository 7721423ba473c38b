"""ONNX values with Python's operators, so that a lowering reads like its formula."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from xp_keras._core.dtypes import REAL_FLOAT
from xp_keras._core.errors import UnsupportedError, error

BOOL, INDEX = np.dtype(bool), np.dtype("int64")
#: This opset added the bitwise ops, two reductions of scatters and antialiasing. All else has a form in opset 17.
_FIRST_WITH_BITS, _FIRST_WITH_BIT_CAST = 18, 26


class Builder:
    """The nodes and the constants of one model. Their names differ from those that are `taken` by its ports."""

    def __init__(
        self, taken: Iterable[str], opset: int, prefix: str = "", weights: dict[Any, str] | None = None
    ) -> None:
        #: The names of the next nodes start with `origin`.
        self.opset, self.origin = opset, ""
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        #: By the name of each cast that loses nothing, its operand.
        self.widened: dict[str, Value] = {}
        #: The name of each node that is a large constant. Bodies share them with the main graph, which holds them.
        self.weights = {} if weights is None else weights
        self._taken, self._prefix = set(taken), prefix
        self._made: dict[Hashable, str] = {}

    def _unused(self, name: str) -> str:
        return self._unused(f"{name}_") if name in self._taken else name

    def _new_name(self, kind: str) -> str:
        return self._unused(f"{self._prefix}{kind}_{len(self.nodes) + len(self.constants)}")

    def weight(self, node: Any) -> Value:
        name = self.weights.setdefault(node, self._unused(f"weight_{len(self.weights)}"))
        return Value(self, name, node.dtype, node.shape, known=node.values)

    def within(self, part: str) -> Builder:
        """Return the builder of a body of the next node. It sees this one's names, so its own differ."""
        return Builder(self._taken, self.opset, f"{self._new_name(part)}/", self.weights)

    def port(self, place: int) -> str:
        """Return a name for an input of a body."""
        return self._new_name(f"input{place}")

    def add_with_bodies(self, op: str, inputs: Sequence[str], outputs: int, **bodies: Any) -> list[str]:
        name = self._new_name(op)
        names = [f"{name}:{place}" for place in range(outputs)]
        self.nodes.append(helper.make_node(op, inputs, names, self.origin + name, **bodies))
        return names

    def constant(self, values: Any, dtype: Any = None) -> Value:
        values = np.asarray(values, dtype)
        key = (values.dtype, values.shape, values.tobytes())
        if key not in self._made:
            self._made[key] = self._new_name("constant")
            self.constants.append(numpy_helper.from_array(values, self._made[key]))
        return Value(self, self._made[key], values.dtype, values.shape, known=values)

    def _check(self, op: str, attributes: dict[str, Any]) -> None:
        picks = attributes.get("reduction") in ("max", "min")
        is_of_18 = picks or op.startswith("Bitwise") or "antialias" in attributes
        least = _FIRST_WITH_BITS if is_of_18 else _FIRST_WITH_BIT_CAST * (op == "BitCast")
        if self.opset < least:
            needed = f"{op} with the reduction {attributes['reduction']}" if picks else op
            needed += " with antialiasing" * ("antialias" in attributes)
            raise error(
                UnsupportedError,
                f"opset {self.opset} has no {needed}, which {self.origin.rstrip('/') or 'a step'} needs. "
                f"Pass opset={least} or more.",
            )

    def add(self, op: str, inputs: Sequence[str], outputs: int = 1, label: str = "", **attributes: Any) -> str:
        """Add a node, unless there is an equal one. Return the name of its last output."""
        key = (op, *inputs, repr(attributes))
        if key not in self._made:
            self._check(op, attributes)
            name = self._made[key] = self._new_name(label or op)
            names = [*[f"{name}:{place}" for place in range(outputs - 1)], name]
            self.nodes.append(helper.make_node(op, inputs, names, self.origin + name, **attributes))
        return self._made[key]


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor. The fields after `dtype` are known for a lowering's operands, and not for its own steps."""

    builder: Builder
    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...] = ()
    is_finite: bool = False
    known: Any = field(default=None, repr=False)

    @property
    def is_float(self) -> bool:
        return self.dtype.name in REAL_FLOAT

    @property
    def needs_guards(self) -> bool:
        """Whether it may hold NaN."""
        return self.is_float and not self.is_finite

    def like(self, value: Any) -> Value:
        """Return a number as a constant of this dtype; a value passes through."""
        return value if isinstance(value, Value) else self.builder.constant(value, self.dtype)

    def index(self, numbers: Any) -> Value:
        """Return an integer, or a sequence of integers and 0-d values, as an op's input."""
        if isinstance(numbers, Value):
            return numbers.to(INDEX)
        if isinstance(numbers, int) or all(isinstance(each, int) for each in numbers):
            return self.builder.constant(numbers, INDEX)
        first, *rest = [
            each.to(INDEX).op("Unsqueeze", self.index([0])) if isinstance(each, Value) else self.index([each])
            for each in numbers
        ]
        return first.op("Concat", *rest, axis=0) if rest else first

    def op(self, op: str, *others: Any, gives: np.dtype[Any] | None = None, **attributes: Any) -> Value:
        """Apply an op to this and `others`. Its result has the dtype that it `gives`, or else this one."""
        inputs = [self.name, *[self.like(each).name for each in others]]
        return Value(self.builder, self.builder.add(op, inputs, **attributes), self.dtype if gives is None else gives)

    def to(self, dtype: Any) -> Value:
        dtype = np.dtype(dtype)
        if dtype == self.dtype:
            return self
        # ONNX Runtime drops a cast there and back itself, and then a body that reads the result misses it.
        if (source := self.builder.widened.get(self.name)) is not None and source.dtype == dtype:
            return replace(source, shape=self.shape)
        cast = replace(self.op("Cast", gives=dtype, to=helper.np_dtype_to_tensor_dtype(dtype)), shape=self.shape)
        if np.can_cast(self.dtype, dtype) and (self.dtype == bool or dtype.itemsize > self.dtype.itemsize):
            self.builder.widened[cast.name] = self
        return cast

    def length(self, axis: int) -> Value:
        """Return the length of an axis as a vector of one."""
        known = self.shape[axis]
        return self.op("Shape", gives=INDEX, start=axis, end=axis + 1) if known is None else self.index([known])

    def __add__(self, other: Any) -> Value:
        return self.op("Add", other)

    def __sub__(self, other: Any) -> Value:
        return self.op("Sub", other)

    def __mul__(self, other: Any) -> Value:
        return self.op("Mul", other)

    def __truediv__(self, other: Any) -> Value:
        return self.op("Div", other)

    def __lt__(self, other: Any) -> Value:
        return self.op("Less", other, gives=BOOL)

    def __gt__(self, other: Any) -> Value:
        return self.op("Greater", other, gives=BOOL)

    def __and__(self, other: Any) -> Value:
        return self.op("And", other)

    def __or__(self, other: Any) -> Value:
        return self.op("Or", other)

    def __xor__(self, other: Any) -> Value:
        return self.op("Xor" if self.dtype == BOOL else "BitwiseXor", other)

    def __invert__(self) -> Value:
        return self.op("Not")

    def equals(self, other: Any) -> Value:
        return self.op("Equal", other, gives=BOOL)

    def is_nan(self) -> Value:
        return self.op("IsNaN", gives=BOOL)


def where(condition: Value, first: Any, second: Any) -> Value:
    """Select between values, or a value and a number."""
    typed: Value = first if isinstance(first, Value) else second
    if typed.dtype == BOOL:
        # ONNX Runtime has no Where of booleans.
        return (condition & typed.like(first)) | (~condition & typed.like(second))
    return condition.op("Where", typed.like(first), typed.like(second), gives=typed.dtype)
