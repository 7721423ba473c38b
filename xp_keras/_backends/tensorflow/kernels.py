"""TensorFlow's kernels. Its generated ops are several times as fast as their wrappers on small arrays."""

import functools
import math

import tensorflow as tf
from numpy.linalg import LinAlgError

from xp_keras._backends.tensorflow import elimination, gpu, layout
from xp_keras._backends.tensorflow.hooks import could_possibly_record, static_shape
from xp_keras._backends.tensorflow.layout import broadcasting, raw
from xp_keras._core.typing import Kernel

UNARY_OPS = {
    "acos": raw.Acos, "acosh": raw.Acosh, "asin": raw.Asin, "asinh": raw.Asinh, "atan": raw.Atan, "atanh": raw.Atanh,
    "cos": raw.Cos, "cosh": raw.Cosh, "sin": raw.Sin, "sinh": raw.Sinh, "tan": raw.Tan, "tanh": raw.Tanh,
    "exp": raw.Exp, "expm1": raw.Expm1, "log": raw.Log, "log1p": raw.Log1p, "sqrt": raw.Sqrt,
    "ceil": raw.Ceil, "floor": raw.Floor, "round": raw.Rint, "abs": raw.Abs, "negative": raw.Neg, "sign": raw.Sign,
    "isfinite": raw.IsFinite, "isinf": raw.IsInf, "isnan": raw.IsNan,
    "erf": raw.Erf, "erfc": raw.Erfc, "expit": raw.Sigmoid, "gammaln": raw.Lgamma,
    "logical_not": raw.LogicalNot, "bitwise_invert": raw.Invert,
}  # fmt: skip
BINARY_OPS = {
    "add": raw.AddV2, "subtract": raw.Sub, "multiply": raw.Mul, "divide": raw.RealDiv, "pow": raw.Pow,
    "floor_divide": raw.FloorDiv, "remainder": raw.FloorMod, "fmod": raw.FloorMod,
    "equal": raw.Equal, "not_equal": raw.NotEqual, "less": raw.Less, "less_equal": raw.LessEqual,
    "greater": raw.Greater, "greater_equal": raw.GreaterEqual,
    "logical_and": raw.LogicalAnd, "logical_or": raw.LogicalOr,
    "bitwise_and": raw.BitwiseAnd, "bitwise_or": raw.BitwiseOr, "bitwise_xor": raw.BitwiseXor,
    "bitwise_left_shift": raw.LeftShift, "bitwise_right_shift": raw.RightShift,
    "atan2": lambda x, y: raw.Atan2(y=x, x=y), "complex": lambda x, y: tf.complex(x, y),
}  # fmt: skip


def _unary(op: Kernel) -> Kernel:
    return lambda x: op(x=x)


def _reduction(op: Kernel) -> Kernel:
    return lambda x, axes, keepdims: op(input=x, axis=layout.reduced_axes(axes), keep_dims=keepdims)


def _may_drop_nan(x: tf.Tensor) -> bool:
    """Whether XLA, whose maximum and minimum ignore NaN, might compile this."""
    return x.dtype.is_floating and not tf.executing_eagerly()


def _extreme_of_pair(op: Kernel) -> Kernel:
    def with_nan(x: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
        result = op(x=x, y=y)
        return tf.where(tf.math.is_nan(x) | tf.math.is_nan(y), x + y, result) if _may_drop_nan(x) else result

    return broadcasting(with_nan)


def _extreme_along(op: Kernel) -> Kernel:
    def kernel(x: tf.Tensor, axes: tuple[int, ...], keepdims: bool) -> tf.Tensor:
        result = op(input=x, axis=layout.reduced_axes(axes), keep_dims=keepdims)
        if not _may_drop_nan(x):
            return result
        return tf.where(tf.reduce_any(tf.math.is_nan(x), axes, keepdims), tf.constant(math.nan, x.dtype), result)

    return kernel


def _astype(x: tf.Tensor, dtype: tf.DType) -> tf.Tensor:
    if dtype == tf.bool and x.dtype.is_complex:
        return raw.NotEqual(x=x, y=tf.zeros((), x.dtype))
    if x.dtype == tf.bool and dtype.is_floating and not tf.executing_eagerly():
        # XLA turns a product with a converted mask into a selection, which makes NaN * False 0.
        x = raw.Cast(x=x, DstT=tf.int32)
    if dtype.is_complex and not x.dtype.is_complex:
        real = _astype(x, dtype.real_dtype)
        return tf.complex(real, tf.zeros((), real.dtype))
    return raw.Cast(x=x, DstT=dtype)


def _argsort(x: tf.Tensor, axis: int) -> tf.Tensor:
    def last(keys: tf.Tensor) -> tf.Tensor:
        # TopK is stable and descending, and inverting the bits reverses the order of integers.
        length = tf.cast(layout.dynamic_shape(keys)[-1], tf.int32)
        return raw.Cast(x=raw.TopKV2(input=raw.Invert(x=keys), k=length).indices, DstT=tf.int64)

    return layout.on_last_axis(x, axis, last)


def _searchsorted(ordered: tf.Tensor, values: tf.Tensor, side: str) -> tf.Tensor:
    op = raw.LowerBound if side == "left" else raw.UpperBound
    found = op(
        sorted_inputs=layout.reshape(ordered, (1, -1)), values=layout.reshape(values, (1, -1)), out_type=tf.int64
    )
    return layout.reshape(found, layout.dynamic_shape(values))


def _scatter(x: tf.Tensor, updates: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
    places = tf.expand_dims(indices, 1)
    if not tf.executing_eagerly() or could_possibly_record() or not x.device.endswith("CPU:0"):
        # XLA and GPUs write in any order, and each write gets a gradient. So the others repeat the last, as constants.
        turns = tf.range(tf.size(indices))
        last = _take(raw.TensorScatterMax(tensor=tf.zeros_like(x, tf.int32), indices=places, updates=turns), indices, 0)
        updates = layout.where(updates, tf.stop_gradient(_take(updates, last, 0)), last == turns)
    return raw.TensorScatterUpdate(tensor=x, indices=places, updates=updates)


def _scatter_add(x: tf.Tensor, updates: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
    return raw.TensorScatterAdd(tensor=x, indices=tf.expand_dims(indices, 1), updates=updates)


def _take(x: tf.Tensor, indices: tf.Tensor, axis: int) -> tf.Tensor:
    return raw.GatherV2(params=x, indices=indices, axis=layout.indices(axis))


def _concat(*arrays: tf.Tensor, axis: int) -> tf.Tensor:
    return arrays[0] if len(arrays) == 1 else raw.ConcatV2(values=list(arrays), axis=axis)


def _matmul(x1: tf.Tensor, x2: tf.Tensor) -> tf.Tensor:
    x1, x2 = layout.broadcast_together(x1, x2, trailing=2)
    if len(static_shape(x1)) == len(static_shape(x2)) == 2:
        return raw.MatMul(a=x1, b=x2)
    if len(static_shape(x1)) <= layout.BROADCAST_RANK:
        return raw.BatchMatMulV2(x=x1, y=x2)
    # oneDNN takes at most 12 dimensions. These stacks have been broadcast, so they can be merged.
    (*stack, rows, inner), columns = layout.dynamic_shape(x1), layout.dynamic_shape(x2)[-1]
    count = math.prod(stack)
    product = _matmul(layout.reshape(x1, (count, rows, inner)), layout.reshape(x2, (count, inner, columns)))
    return layout.reshape(product, (*stack, rows, columns))


def _reporting(function: Kernel) -> Kernel:
    def kernel(*operands: tf.Tensor) -> tf.Tensor:
        try:
            return function(*operands)
        except tf.errors.InvalidArgumentError as cause:
            raise LinAlgError(cause.message) from None

    return kernel


def _svd(x: tf.Tensor, full: bool) -> tuple[tf.Tensor, ...]:
    values, left, right = tf.linalg.svd(x, full_matrices=full)
    return left, values, tf.linalg.adjoint(right)


def _eigh(x: tf.Tensor) -> tuple[tf.Tensor, ...]:
    values, vectors = tf.linalg.eigh(x)
    return tf.math.real(values), vectors


def _slogdet(x: tf.Tensor) -> tuple[tf.Tensor, ...]:
    sign, logarithm = tf.linalg.slogdet(x)
    logarithm = tf.math.real(logarithm)
    return tf.where(logarithm == -math.inf, tf.zeros_like(sign), sign), logarithm


def _scaled(x: tf.Tensor, points: int, norm: str, *, inverse: bool) -> tf.Tensor:
    """Rescale a transform, which TensorFlow normalises backwards."""
    power = {"backward": 0, "ortho": 0.5, "forward": 1}[norm]
    return x * tf.constant(points ** (power if inverse else -power), x.dtype) if power else x


def _transform(function: Kernel, x: tf.Tensor, axes: tuple[int, ...], norm: str) -> tf.Tensor:
    points = math.prod(static_shape(x)[axis] for axis in axes)
    for axis in axes:
        x = layout.on_last_axis(x, axis, function)
    return _scaled(x, points, norm, inverse=function is tf.signal.ifft)


def _rfft(x: tf.Tensor, axis: int, norm: str) -> tf.Tensor:
    return _scaled(layout.on_last_axis(x, axis, tf.signal.rfft), static_shape(x)[axis], norm, inverse=False)


def _irfft(x: tf.Tensor, n: int, axis: int, norm: str) -> tf.Tensor:
    return _scaled(
        layout.on_last_axis(x, axis, functools.partial(tf.signal.irfft, fft_length=[n])), n, norm, inverse=True
    )


KERNELS: dict[str, Kernel] = {
    **{name: _unary(op) for name, op in UNARY_OPS.items()},
    **{name: broadcasting(op) for name, op in BINARY_OPS.items()},
    "maximum": _extreme_of_pair(raw.Maximum),
    "minimum": _extreme_of_pair(raw.Minimum),
    "real": tf.math.real,
    "imag": tf.math.imag,
    "conj": tf.math.conj,
    "detach": tf.stop_gradient,
    "where": layout.where,
    "astype": _astype,
    "bitcast": lambda x, dtype: raw.Bitcast(input=x, type=dtype),
    "copy": lambda x: x,  # tensors never change
    "reshape": layout.reshape,
    "broadcast_to": layout.broadcast_to,
    "permute_dims": layout.permute_dims,
    "flip": layout.flip,
    "slice": layout.strided_slice,
    "concat": _concat,
    "stack": lambda *arrays, axis: raw.Pack(values=list(arrays), axis=axis),
    "take": _take,
    "scatter": _scatter,
    "scatter_add": _scatter_add,
    "flatnonzero": lambda x: layout.reshape(raw.Where(condition=x), (-1,)),
    "sum": gpu.summing_in_int64(_reduction(raw.Sum)),
    "prod": _reduction(raw.Prod),
    "max": _extreme_along(raw.Max),
    "min": _extreme_along(raw.Min),
    "all": _reduction(raw.All),
    "any": _reduction(raw.Any),
    "cumulative_sum": lambda x, axis: raw.Cumsum(x=x, axis=axis),
    "cumulative_prod": lambda x, axis: raw.Cumprod(x=x, axis=axis),
    "argmax": gpu.position_of(raw.ArgMax),
    "argmin": gpu.position_of(raw.ArgMin),
    "argsort": _argsort,
    "searchsorted": _searchsorted,
    "matmul": _matmul,
    "cholesky": _reporting(tf.linalg.cholesky),
    "det": tf.linalg.det,
    "slogdet": _slogdet,
    "inv": _reporting(tf.linalg.inv),
    "solve": _reporting(tf.linalg.solve),
    "solve_triangular": elimination.solve_triangular,
    "lu": elimination.lu,
    "eig": lambda x: tuple(tf.linalg.eig(x)),
    "eigh": _eigh,
    "qr": lambda x, full: tuple(tf.linalg.qr(x, full_matrices=full)),
    "svd": _svd,
    "svdvals": lambda x: tf.linalg.svd(x, compute_uv=False),
    "fftn": functools.partial(_transform, tf.signal.fft),
    "ifftn": functools.partial(_transform, tf.signal.ifft),
    "rfft": _rfft,
    "irfft": _irfft,
}
