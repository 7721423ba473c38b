"""OpenVINO nodes with Python's operators, so that a lowering reads like its formula."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import openvino as ov
import openvino.opset15 as op

from xp_keras._core.typing import Kernel

#: Integers up to this size are exact in float32.
EXACT_IN_FLOAT32 = 2**24

# The first call of this can deadlock if two threads make it at once.
ov.Type.f32.to_dtype()


class Mode(NamedTuple):
    """How to lower a step. Its operands bear this, and pass it on to each term that is made of them."""

    #: Operands of at least this rank are kept from fusing with the ops that read them.
    fenced_from_rank: int | None = None
    #: Whether the user's promise rules out NaN and infinity.
    is_finite: bool = False

    def fencing(self, rank: int | None) -> Mode:
        """Return the mode that also fences from this rank."""
        ranks = [each for each in (self.fenced_from_rank, rank) if each is not None]
        return Mode(min(ranks, default=None), self.is_finite)


PLAIN = Mode()


class Term:
    """One output of a node."""

    __slots__ = ("mode", "output")

    def __init__(self, source: Any, mode: Mode = PLAIN) -> None:
        self.output = source.output(0) if isinstance(source, ov.Node) else source
        self.mode = mode

    def under(self, mode: Mode) -> Term:
        return Term(self.output, mode)

    def unfused(self, *, scalars: bool = True) -> Term:
        """Keep the ops that follow from this term apart, those of 0-d terms only with `scalars`.

        A fused chain runs in float32 as soon as one of its ops prefers that, and loses bits above 2**24.
        """
        return self.under(self.mode.fencing(0 if scalars else 1))

    @property
    def type(self) -> Any:
        return self.output.get_element_type()

    @property
    def op_name(self) -> str:
        return self.output.get_node().get_type_name()  # type: ignore[no-any-return]

    @property
    def sources(self) -> list[Term]:
        return [Term(each, self.mode) for each in self.output.get_node().input_values()]

    def is_constant(self, depth: int = 16) -> bool:
        """Whether the compiler folds it to a constant, as it does a weight that is widened or transposed."""
        sources = [] if self.op_name == "RandomUniform" else self.sources
        return all(x.is_constant(depth - 1) for x in sources) if sources and depth else self.op_name == "Constant"

    @property
    def is_float(self) -> bool:
        return bool(self.type.is_real())

    @property
    def is_compiled_integer(self) -> bool:
        """Whether this is int32, for which several compiled ops pass through float32. Wider ones are interpreted."""
        return bool(self.type == ov.Type.i32)

    @property
    def exceeds_float32(self) -> bool:
        """Whether this is int32 in a step that may meet integers which float32 cannot hold."""
        return self.is_compiled_integer and self.mode.fenced_from_rank is not None

    @property
    def needs_guards(self) -> bool:
        """Whether this is a float in a step that may meet NaN or infinity."""
        return self.is_float and not self.mode.is_finite

    @property
    def shape(self) -> tuple[Any, ...]:
        return tuple([dim.get_length() if dim.is_static else None for dim in self.output.get_partial_shape()])

    def length(self, axis: int) -> Any:
        """Return the length of `axis`: an integer, or a 0-d term if it is unknown."""
        known = self.shape[axis]
        if known is not None:
            return known
        return Term(op.gather(op.shape_of(self.output, "i32"), index(axis), index(0)), self.mode)

    def lengths(self) -> list[Any]:
        return [self.length(axis) for axis in range(len(self.shape))]

    def like(self, value: Any) -> Term:
        """Return a number as a constant of this term's type; a term passes through."""
        return value if isinstance(value, Term) else scalar(value, self.type).under(self.mode)

    def to(self, element_type: Any) -> Term:
        return self if self.type == element_type else apply(op.convert, self, element_type)

    def pair(self, function: Kernel, other: Any) -> Term:
        return apply(function, self, self.like(other))

    def __add__(self, other: Any) -> Term:
        return self.pair(op.add, other)

    def __sub__(self, other: Any) -> Term:
        return self.pair(op.subtract, other)

    def __rsub__(self, other: Any) -> Term:
        return self.like(other) - self

    def __mul__(self, other: Any) -> Term:
        return self.pair(op.multiply, other)

    def __truediv__(self, other: Any) -> Term:
        return self.pair(op.divide, other)

    def __neg__(self) -> Term:
        return apply(op.negative, self) if self.is_float else 0 - self

    def __abs__(self) -> Term:
        return apply(op.abs, self)

    def __lt__(self, other: Any) -> Term:
        return self.pair(op.less, other)

    def __le__(self, other: Any) -> Term:
        return self.pair(op.less_equal, other)

    # With AVX-512, Greater and GreaterEqual are true for NaN.
    def __gt__(self, other: Any) -> Term:
        return self.like(other) < self

    def __ge__(self, other: Any) -> Term:
        return self.like(other) <= self

    def equals(self, other: Any) -> Term:
        return self.pair(op.equal, other)

    def differs(self, other: Any) -> Term:
        return self.pair(op.not_equal, other)

    def __and__(self, other: Any) -> Term:
        return self.pair(op.logical_and if self.type == ov.Type.boolean else op.bitwise_and, other)

    def __or__(self, other: Any) -> Term:
        return self.pair(op.logical_or, other)

    def __invert__(self) -> Term:
        return apply(op.logical_not, self)

    def is_nan(self) -> Term:
        # IsNaN, IsInf and IsFinite corrupt their input when the compiler fuses them.
        return self.differs(self)


def constant(values: Any) -> Term:
    # Given a type as well, OpenVINO would convert the values and clamp infinities.
    return Term(op.constant(np.array(values, order="C")))


def scalar(value: Any, element_type: Any) -> Term:
    # OpenVINO names float16 as NumPy's dtype for bfloat16.
    dtype = np.float32 if element_type == ov.Type.bf16 else element_type.to_dtype()
    return constant(np.array(value, dtype)).to(element_type)


def index(values: int | Sequence[int]) -> Any:
    """Return an axis or a list of them as an op's input."""
    return op.constant(np.array(values, np.int64))


def vector(lengths: Sequence[Any]) -> Any:
    """Return integers and 0-d terms as one 1-d input."""
    if all(isinstance(length, int) for length in lengths):
        return index(lengths)
    parts = [
        op.unsqueeze(length.to(ov.Type.i32).output, index(0))
        if isinstance(length, Term)
        else op.constant(np.array([length], np.int32))
        for length in lengths
    ]
    return op.concat(parts, 0)


def apply(function: Kernel, *inputs: Any, **attributes: Any) -> Term:
    """Add a node."""
    modes = [x.mode for x in inputs if isinstance(x, Term)]
    ranks = [mode.fenced_from_rank for mode in modes if mode.fenced_from_rank is not None]
    mode = Mode(min(ranks, default=None), any([mode.is_finite for mode in modes]))
    if ranks:
        inputs = tuple([fenced(x) if isinstance(x, Term) and len(x.shape) >= min(ranks) else x for x in inputs])
    return Term(function(*[each.output if isinstance(each, Term) else each for each in inputs], **attributes), mode)


def of_one_rank(*terms: Term) -> list[Term]:
    """Give the operands of a broadcasting op the rank of a lone element among them. The compiler takes that for 0-d."""
    rank = max([len(x.shape) for x in terms if set(x.shape) == {1}], default=0)
    return [apply(op.unsqueeze, x, index(range(rank - len(x.shape)))) if len(x.shape) < rank else x for x in terms]


def fenced(x: Term) -> Term:
    """Return a copy of `x` across which the compiler fuses nothing."""
    return x if x.op_name in ("Constant", "Parameter", "Roll", "BitwiseAnd", "BitwiseOr", "BitwiseXor") else copied(x)


def copied(x: Term, mark: int = 0) -> Term:
    """The compiler may merge two copies of one term, unless their marks differ."""
    zeros = [0] * (mark + 1)
    if x.shape:
        return Term(op.roll(x.output, index(zeros), index(zeros)), x.mode)
    rolled = op.roll(op.unsqueeze(x.output, index([0])), index(zeros), index(zeros))
    return Term(op.squeeze(rolled, index([0])), x.mode)


def without_bounds(x: Term) -> Term:
    """The compiler takes whatever is computed from unknown lengths not to be negative, and folds steps by that."""
    return fenced(x)


def leading(x: Term, axis: int, count: Term) -> Term:
    """Return the first elements along an axis. A Slice would count them in float32."""
    return Term(op.variadic_split(x.output, index(axis), vector([count, -1])).output(0), x.mode)


def result_of_body(output: Any) -> Term:
    """Return an output of a Loop or an If.

    If its shape is dynamic, the runtime may free its memory while it sizes the next steps. It does that in runs, which
    end at a step whose shape depends on values. So such a step copies it first.
    """
    x = Term(output)
    if None not in x.shape:
        return x
    axis = x.shape.index(None)
    return leading(x, axis, x.length(axis))


def where(condition: Term, first: Any, second: Any) -> Term:
    """Select between terms or numbers; two numbers are taken as float32."""
    typed = first if isinstance(first, Term) else second if isinstance(second, Term) else constant(np.float32(0))
    if typed.type == ov.Type.boolean:
        # Select does not compile when its condition is also one of its choices.
        return (condition & first) | (~condition & second)  # type: ignore[no-any-return]
    return apply(op.select, condition, typed.like(first), typed.like(second))


def iota(length: Any, mode: Mode) -> Term:
    zero = constant(np.int32(0)).under(mode)
    return apply(op.range, zero, zero.like(length), zero.like(1), output_type="i32")
