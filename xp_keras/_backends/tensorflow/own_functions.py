"""The eager calls that go straight to one of TensorFlow's ops."""

import re
from typing import Any

import numpy as np
import tensorflow as tf

from xp_keras._backends.tensorflow.composite import TensorFlowArray
from xp_keras._backends.tensorflow.devices import has_one_device
from xp_keras._backends.tensorflow.hooks import could_possibly_record, shared_values, static_shape
from xp_keras._backends.tensorflow.kernels import BINARY_OPS, UNARY_OPS
from xp_keras._backends.tensorflow.layout import BROADCAST_RANK, indices, raw, reduced_axes, scalar
from xp_keras._backends.tensorflow.quick_kernels import are_at_hand
from xp_keras._core.dtypes import ALL, BOOL, FULL_FLOAT
from xp_keras._core.rules import Speed
from xp_keras._core.typing import Array, Kernel
from xp_keras._operands.dtypes import default_float
from xp_keras._rules.calls import WIDE, Own
from xp_keras._rules.entry import Clause, Entry

_WIDE_INTEGERS = WIDE - FULL_FLOAT
_BITS_OF = {tf.float32: tf.int32, tf.float64: tf.int64}
_PRODUCT = re.compile(r"([a-z]{1,5}),([a-z]{1,5})->([a-z]{0,5})")
_ANALYTIC = "acos acosh asin asinh atan atanh cos cosh sin sinh tan tanh exp expm1 log log1p sqrt".split()


class Op(Own):
    """Run ops where TensorFlow puts them, which is beside their operands only if it has one device."""

    def clauses(self, entry: Entry, dtypes: frozenset[str]) -> list[Clause]:
        return [
            each._replace(tests=[*each.tests, f"{entry.refer(has_one_device)}()"])
            for each in super().clauses(entry, dtypes)
        ]


def _as_float(x: Array) -> tf.Tensor:
    return raw.Cast(x=x._native(), DstT=default_float(x._xp))


def _of_one(op: Kernel) -> Op:
    return Op(lambda x: TensorFlowArray(op(x=x._native())), any_size=True)


def _of_one_as_float(op: Kernel) -> Op:
    return Op(lambda x: TensorFlowArray(op(x=_as_float(x))), any_size=True)


def _of_two(op: Kernel) -> Op:
    def function(x1: Any, x2: Any) -> Array:
        first = x1._native() if type(x1) is TensorFlowArray else scalar(x1, x2.dtype)
        return TensorFlowArray(op(x=first, y=x2._native() if type(x2) is TensorFlowArray else scalar(x2, first.dtype)))

    return Op(function, any_size=True, numbers="any")


def _suit_an_op(x1: Any, x2: Any) -> bool:
    """Whether the ranks are within the op's limit, and a number has the kind of the array."""
    if type(x1) is type(x2):
        return max(len(static_shape(x1._value)), len(static_shape(x2._value))) <= BROADCAST_RANK
    x, number = (x1, x2) if type(x1) is TensorFlowArray else (x2, x1)
    return type(number) is int or (x.dtype.is_floating and not abs(number) > 1e38)


def _reduction(op: Kernel) -> Op:
    def function(x: Array, axis: Any, keepdims: bool) -> Array:
        tensor = x._native()
        axes = tuple(range(len(static_shape(tensor)))) if axis is None else axis
        return TensorFlowArray(op(input=tensor, axis=reduced_axes(axes), keep_dims=keepdims))

    return Op(function)


def _is_one_axis(axis: Any) -> bool:
    return axis is None or (type(axis) is int and abs(axis) <= 64)


def _scan(op: Kernel) -> Op:
    return Op(lambda x, axis: TensorFlowArray(op(x=x._native(), axis=indices(axis))))


def _position(op: Kernel) -> Op:
    return Op(lambda x, axis: TensorFlowArray(op(input=x._native(), dimension=indices(axis))))


def _nonzero(x: Array) -> tuple[Array, ...]:
    found = raw.Where(condition=x._native())
    return tuple(map(TensorFlowArray, raw.Unpack(value=found, num=x.ndim, axis=1)))


def _nextafter(x1: Array, x2: Array) -> Array:
    return TensorFlowArray(raw.NextAfter(x1=x1._native(), x2=x2._native()))


def _are_normal(x1: Array, x2: Array) -> bool:
    """The op compares subnormal numbers as zeros, and its gradient is not ours."""
    if not (_suit_an_op(x1, x2) and are_at_hand(x1, x2)) or could_possibly_record():
        return False
    least = np.finfo(x1.dtype.as_numpy_dtype).smallest_normal
    return all([np.abs(shared_values(x._native())).min() > least for x in (x1, x2)])


def _one_bound(x: Array, min: Any, max: Any) -> Array:
    op, bound = (raw.Minimum, max) if min is None else (raw.Maximum, min)
    return TensorFlowArray(op(x=x._native(), y=scalar(bound, x.dtype)))


def _has_one_bound(x: Array, min: Any, max: Any) -> bool:
    bound = max if min is None else min if max is None else None
    return type(bound) in (int, float) and _suit_an_op(x, bound) and not could_possibly_record()


def _float_power(x1: Array, x2: Array) -> Array:
    base, exponent = (raw.Cast(x=x._native(), DstT=tf.float64) for x in (x1, x2))
    return TensorFlowArray(raw.Pow(x=base, y=exponent))


def _is_negative(x: Array) -> Array:
    tensor = x._native()
    bits = raw.Bitcast(input=tensor, type=_BITS_OF[tensor.dtype]) if tensor.dtype.is_floating else tensor
    return TensorFlowArray(raw.Less(x=bits, y=scalar(0, bits.dtype)))


def _reciprocal(x: Array) -> Array:
    # The op of that name is an approximation on some processors.
    tensor = x._native() if x.dtype.is_floating else _as_float(x)
    return TensorFlowArray(raw.RealDiv(x=scalar(1, tensor.dtype), y=tensor))


def _einsum(operands: tuple[Any, ...]) -> Array:
    return TensorFlowArray(raw.Einsum(inputs=[x._native() for x in operands[1:]], equation=operands[0]))


def _is_plain_product(operands: tuple[Any, ...]) -> bool:
    """Whether two arrays have a label for each axis, and each label one length. The op broadcasts no label."""
    if len(operands) != 3 or type(operands[0]) is not str or not (found := _PRODUCT.fullmatch(operands[0])):
        return False
    *inputs, output = found.groups()
    lengths: dict[str, int] = {}
    for labels, x in zip(inputs, operands[1:], strict=True):
        if type(x) is not TensorFlowArray or x.dtype is not operands[1].dtype or x.dtype not in _BITS_OF:
            return False
        if any([lengths.setdefault(label, n) != n or not n for label, n in zip(labels, x.shape, strict=True)]):
            return False
    return len(lengths.keys() & output) == len(output)


OWN_FUNCTIONS = (
    Speed("nextafter", FULL_FLOAT, Op(_nextafter), when=_are_normal),
    Speed("clip", WIDE, Op(_one_bound, numbers="later", any_size=True), when=_has_one_bound),
    Speed(
        "float_power",
        WIDE,
        Op(_float_power, any_size=True),
        when=lambda x1, x2: _suit_an_op(x1, x2) and not could_possibly_record(),
    ),
    Speed(
        "argwhere",
        BOOL | _WIDE_INTEGERS,
        Op(lambda a: TensorFlowArray(raw.Where(condition=a._native()))),
        when=lambda a: a.ndim <= BROADCAST_RANK,
    ),
    Speed("signbit", WIDE, Op(_is_negative, any_size=True)),
    Speed("reciprocal", WIDE, Op(_reciprocal, any_size=True)),
    Speed("fabs", FULL_FLOAT, _of_one(raw.Abs)),
    Speed("fabs", _WIDE_INTEGERS, _of_one_as_float(raw.Abs)),
    Speed("rint", FULL_FLOAT, _of_one(raw.Rint)),
    Speed("einsum", ALL, Op(_einsum, unchecked="operands"), when=_is_plain_product),
    Speed(
        "cumprod cumulative_prod",
        FULL_FLOAT | {"int64"},
        _scan(raw.Cumprod),
        when=lambda axis: axis is not None and abs(axis) <= 64 and not could_possibly_record(),
    ),
    *(
        Speed(name, _WIDE_INTEGERS, _position(op), when=lambda x, axis: axis is not None and x.ndim <= BROADCAST_RANK)
        for name, op in (("argmax", raw.ArgMax), ("argmin", raw.ArgMin))
    ),
    *(
        Speed(name, FULL_FLOAT, _of_one(UNARY_OPS[name]))
        for name in (*_ANALYTIC, "ceil", "floor", "isfinite", "isinf", "isnan")
    ),
    *(Speed(name, _WIDE_INTEGERS, _of_one_as_float(UNARY_OPS[name])) for name in _ANALYTIC),
    *(Speed(name, WIDE, _of_one(op)) for name, op in (("abs", raw.Abs), ("negative", raw.Neg), ("square", raw.Square))),
    *(
        Speed(name, FULL_FLOAT if name == "divide" else WIDE, _of_two(BINARY_OPS[name]), when=_suit_an_op)
        for name in "add subtract multiply divide equal not_equal less less_equal greater greater_equal".split()
    ),
    Speed("maximum", WIDE, _of_two(raw.Maximum), when=_suit_an_op),
    Speed("minimum", WIDE, _of_two(raw.Minimum), when=_suit_an_op),
    Speed("sum", FULL_FLOAT | {"int64"}, _reduction(raw.Sum), when=_is_one_axis),
    Speed(
        "prod",
        FULL_FLOAT | {"int64"},
        _reduction(raw.Prod),
        when=lambda axis: _is_one_axis(axis) and not could_possibly_record(),
    ),
    Speed("mean", FULL_FLOAT, _reduction(raw.Mean), when=_is_one_axis),
    Speed("max", WIDE, _reduction(raw.Max), when=_is_one_axis),
    Speed("min", WIDE, _reduction(raw.Min), when=_is_one_axis),
    Speed("all", BOOL, _reduction(raw.All), when=_is_one_axis),
    Speed("any", BOOL, _reduction(raw.Any), when=_is_one_axis),
    Speed(
        "cumsum cumulative_sum",
        FULL_FLOAT | {"int64"},
        _scan(raw.Cumsum),
        when=lambda axis: axis is not None and abs(axis) <= 64,
    ),
    Speed("zeros_like empty_like", WIDE, Op(lambda x: TensorFlowArray(raw.ZerosLike(x=x._native())), any_size=True)),
    Speed(
        "matmul",
        WIDE,
        Op(lambda x1, x2: TensorFlowArray(raw.MatMul(a=x1._native(), b=x2._native()))),
        when=lambda x1, x2: x1.ndim == x2.ndim == 2,
    ),
    Speed("nonzero", BOOL | WIDE - FULL_FLOAT, Op(_nonzero), when=lambda x: x.ndim <= BROADCAST_RANK),
    Speed(
        "roll",
        WIDE,
        Op(
            lambda x, shift, axis: TensorFlowArray(
                raw.Roll(input=x._native(), shift=indices(shift % x.shape[axis]), axis=indices(axis))
            )
        ),
        when=lambda shift, axis: type(shift) is type(axis) is int,
    ),
    Speed("asarray", ALL, Own(lambda obj: obj, any_size=True)),
    Speed("shape", ALL, Own(lambda a: static_shape(a._value), any_size=True)),
    Speed("ndim", ALL, Own(lambda a: len(static_shape(a._value)), any_size=True)),
)
