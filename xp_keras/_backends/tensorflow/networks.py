"""TensorFlow's kernels for the layers of networks. On the CPU they take only arrays whose channels are last."""

import math
from typing import Any

import numpy as np
import tensorflow as tf

from xp_keras._backends.tensorflow.composite import TensorFlowArray
from xp_keras._backends.tensorflow.derivatives import may_be_differentiated
from xp_keras._backends.tensorflow.hooks import shared_values, static_shape
from xp_keras._backends.tensorflow.layout import permute_dims, raw, reduced_axes, scalar
from xp_keras._backends.tensorflow.own_functions import Op
from xp_keras._backends.tensorflow.quick_kernels import is_at_hand
from xp_keras._core.rules import Speed
from xp_keras._core.shapes import as_integers, is_known
from xp_keras._core.typing import Array, Kernel, Shape
from xp_keras._derived.resizing import suits_a_kernel
from xp_keras._functions.nn.convolution import conv_arguments, conv_transpose_arguments
from xp_keras._functions.nn.pooling import pool_arguments
from xp_keras._functions.nn.resizing import new_lengths
from xp_keras._primitives.shapes import Padding, PerAxis, spread_out
from xp_keras._rules.fixes import Use

_FLOAT32 = frozenset({"float32"})
_NONE = (0, 0)


def _padded(x: tf.Tensor, padding: Padding, value: float = 0) -> tf.Tensor:
    if not any(map(any, padding)):
        return x
    return raw.PadV2(input=x, paddings=tf.constant([_NONE, *padding, _NONE]), constant_values=scalar(value, x.dtype))


def _as_image(function: Kernel) -> Kernel:
    """Let a function of two or three spatial axes take one."""

    def kernel(x: tf.Tensor, *others: tf.Tensor, **parameters: Any) -> tf.Tensor:
        if len(static_shape(x)) > 3:
            return function(x, *others, **parameters)
        given = {
            name: (_NONE if name == "padding" else 1, *value) for name, value in parameters.items() if name != "groups"
        }
        others = tuple([tf.expand_dims(each, 2) if len(static_shape(each)) > 1 else each for each in others])
        return tf.squeeze(function(tf.expand_dims(x, 1), *others, **parameters | given), 1)

    return kernel


def _window_first(kernel: tf.Tensor) -> tf.Tensor:
    return permute_dims(kernel, (*range(2, len(static_shape(kernel))), 1, 0))


def _with_bias(y: tf.Tensor, bias: tuple[tf.Tensor, ...]) -> tf.Tensor:
    return raw.BiasAdd(value=y, bias=bias[0]) if bias else y


@_as_image
def _conv(
    x: tf.Tensor,
    kernel: tf.Tensor,
    *bias: tf.Tensor,
    strides: PerAxis,
    padding: Padding,
    dilations: PerAxis,
    groups: int,
) -> tf.Tensor:
    given = {"filter": _window_first(kernel), "strides": (1, *strides, 1), "dilations": (1, *dilations, 1)}
    if len(strides) == 3:
        return _with_bias(raw.Conv3D(input=_padded(x, padding), padding="VALID", **given), bias)
    widths = [width for pair in (_NONE, *padding, _NONE) for width in pair]
    return _with_bias(raw.Conv2D(input=x, padding="EXPLICIT", explicit_paddings=widths, **given), bias)


@_as_image
def _conv_transpose(
    x: tf.Tensor, kernel: tf.Tensor, *bias: tf.Tensor, padding: Padding, **parameters: Any
) -> tf.Tensor:
    batch, *lengths, channels = static_shape(x)
    extras = tuple([(0, min(after, 0)) for _, after in padding])
    _, channels, *lengths = spread_out((batch, channels, *lengths), static_shape(kernel), padding=extras, **parameters)
    y = (raw.Conv3DBackpropInputV2 if len(lengths) == 3 else raw.Conv2DBackpropInput)(
        input_sizes=reduced_axes((batch, *lengths, channels)),
        filter=_window_first(kernel),
        out_backprop=x,
        strides=(1, *parameters["strides"], 1),
        padding="VALID",
    )
    if any([max(pair) for pair in padding]):
        y = y[:, *[slice(before, n - max(after, 0)) for n, (before, after) in zip(lengths, padding, strict=True)]]
    return _with_bias(y, bias)


def _pooling(ops: tuple[Kernel, Kernel], value: float) -> Kernel:
    @_as_image
    def kernel(x: tf.Tensor, *, window: PerAxis, strides: PerAxis, padding: Padding) -> tf.Tensor:
        return ops[len(window) - 2](
            _padded(x, padding, value), ksize=(1, *window, 1), strides=(1, *strides, 1), padding="VALID"
        )

    return kernel


_max_pool = _pooling(
    (lambda x, **given: raw.MaxPool(input=x, **given), lambda x, **given: raw.MaxPool3D(input=x, **given)), -math.inf
)
_avg_pool = _pooling(
    (lambda x, **given: raw.AvgPool(value=x, **given), lambda x, **given: raw.AvgPool3D(input=x, **given)), 0
)


def _resize(x: tf.Tensor, *, shape: Shape, **_: Any) -> tf.Tensor:
    return raw.ResizeBilinear(images=x, size=reduced_axes(shape), half_pixel_centers=True)


def _attention(q: tf.Tensor, k: tf.Tensor, v: tf.Tensor, *bias: tf.Tensor, scale: float, is_causal: bool) -> tf.Tensor:
    scores = raw.BatchMatMulV2(x=q * scalar(scale, q.dtype), y=k, adj_y=True)
    return raw.BatchMatMulV2(x=raw.Softmax(logits=scores + bias[0] if bias else scores), y=v)


def _with_channels_second(function: Kernel) -> Use:
    def kernel(x: tf.Tensor, *others: tf.Tensor, **parameters: Any) -> tf.Tensor:
        last = len(static_shape(x)) - 1
        y = function(permute_dims(x, (0, *range(2, last + 1), 1)), *others, **parameters)
        return permute_dims(y, (0, last, *range(1, last)))

    return Use(kernel)


def _is_fixed(x: Array, *others: Array, **parameters: Any) -> bool:
    return is_known(*x.shape) and x.ndim <= 5 and 0 not in x.shape


def _suits_conv(x: Array, *others: Array, dilations: PerAxis, groups: int, **parameters: Any) -> bool:
    """Groups and dilations have kernels only in two dimensions, and none for their gradients."""
    return _is_fixed(x) and (groups == max(dilations) == 1 or (x.ndim < 5 and not may_be_differentiated()))


def _suits_transpose(x: Array, *others: Array, dilations: PerAxis, groups: int, **parameters: Any) -> bool:
    return _is_fixed(x) and groups == max(dilations) == 1


def _is_finite_constant(x: Array, **parameters: Any) -> bool:
    """The kernel drops NaN, and starts from the least finite number."""
    if may_be_differentiated() or not is_at_hand(x):
        return False
    values = shared_values(x._native())
    return math.isfinite(np.vdot(values, values))


def _suits_resize(x: Array, *, shape: Shape, method: str, antialias: bool) -> bool:
    """Its gradient has no derivative in turn."""
    is_bilinear = x.ndim == 4 and method == "linear" and not antialias
    return is_bilinear and _is_fixed(x) and suits_a_kernel(x.shape[1:], shape, method) and not may_be_differentiated()


def _in_place(function: Kernel, *operands: Array, **parameters: Any) -> Array:
    """Spare an array whose channels are last the transposes there and back."""
    return TensorFlowArray(function(*[each._native() for each in operands], **parameters))


def _conv_call(
    x: Array, kernel: Array, bias: Array, stride: Any, padding: Any, dilation: Any, groups: int, channels_last: bool
) -> Array:
    biases = [] if bias is None else [bias]
    _, parameters = conv_arguments(x._plain, x, kernel, biases, stride, padding, dilation, groups, channels_last)
    return _in_place(_conv, x, kernel, *biases, **parameters)


def _conv_transpose_call(
    x: Array, kernel: Array, bias: Array, stride: Any, padding: Any, output_padding: Any, channels_last: bool
) -> Array:
    biases = [] if bias is None else [bias]
    _, parameters = conv_transpose_arguments(
        x._plain, x, kernel, biases, stride, padding, output_padding, 1, 1, channels_last
    )
    return _in_place(_conv_transpose, x, kernel, *biases, **parameters)


def _pool_call(function: Kernel) -> Op:
    def call(x: Array, window: Any, stride: Any, padding: Any, channels_last: bool) -> Array:
        return _in_place(function, x, **pool_arguments(x._plain, x, window, stride, padding, channels_last))

    return Op(call)


def _resize_call(x: Array, size: Any, channels_last: bool) -> Array:
    return _in_place(_resize, x, shape=new_lengths(x._plain, x, size, "linear", False, channels_last))


def _takes_the_bias(x: Array, bias: Array, channels_last: bool) -> bool:
    return channels_last and (bias is None or (type(bias) is TensorFlowArray and bias.dtype is x.dtype))


def _suits_conv_call(x: Array, bias: Array, dilation: Any, groups: int, channels_last: bool) -> bool:
    return _takes_the_bias(x, bias, channels_last) and _suits_conv(
        x, dilations=as_integers(dilation, "dilation"), groups=groups
    )


def _suits_resize_call(x: Array, size: Any, channels_last: bool) -> bool:
    return channels_last and _suits_resize(x, shape=as_integers(size, "size"), method="linear", antialias=False)


NETWORK_RULES = (
    Speed("conv", _FLOAT32, _with_channels_second(_conv), when=_suits_conv),
    Speed("conv_transpose", _FLOAT32, _with_channels_second(_conv_transpose), when=_suits_transpose),
    Speed("max_pool", _FLOAT32, _with_channels_second(_max_pool), when=_is_finite_constant),
    Speed("avg_pool", _FLOAT32, _with_channels_second(_avg_pool), when=_is_fixed),
    Speed("resize", _FLOAT32, _with_channels_second(_resize), when=_suits_resize),
    Speed(
        "attention",
        _FLOAT32,
        Use(_attention),
        when=lambda *operands, scale, is_causal: not is_causal and all(map(_is_fixed, operands)),
    ),
    Speed("nn.conv", _FLOAT32, Op(_conv_call, unchecked="bias"), when=_suits_conv_call),
    Speed("nn.conv_transpose", _FLOAT32, Op(_conv_transpose_call, unchecked="bias"), when=_takes_the_bias),
    Speed(
        "nn.max_pool",
        _FLOAT32,
        _pool_call(_max_pool),
        when=lambda x, channels_last: channels_last and _is_finite_constant(x),
    ),
    Speed("nn.avg_pool", _FLOAT32, _pool_call(_avg_pool), when=lambda channels_last: channels_last),
    Speed("nn.resize", _FLOAT32, Op(_resize_call), when=_suits_resize_call),
)
