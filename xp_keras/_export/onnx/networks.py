"""Lowerings of the layers of networks."""

import math
from typing import Any

import numpy as np

from xp_keras._core.typing import Kernel, Shape
from xp_keras._derived.layers import GELU_CUBIC, GELU_SCALE
from xp_keras._derived.resizing import cubic_slope
from xp_keras._export.onnx.values import INDEX, Value, where
from xp_keras._primitives.shapes import Padding, PerAxis, margins

_FIRST_WITH_GELU, _FIRST_WITH_ATTENTION = 20, 23


def _pads(padding: Padding) -> list[int]:
    before, after, _ = margins(padding)
    return before + after


def _convolution(op: str) -> Kernel:
    def lowering(x: Value, kernel: Value, *bias: Value, padding: Padding, groups: int, **steps: Any) -> Value:
        if any(extras := margins(padding)[2]):
            steps["output_padding"] = extras
        return x.op(op, kernel, *bias, kernel_shape=kernel.shape[2:], pads=_pads(padding), group=groups, **steps)

    return lowering


def _max_pool(x: Value, window: PerAxis, strides: PerAxis, padding: Padding) -> Value:
    def pooled(values: Value) -> Value:
        return values.op("MaxPool", kernel_shape=window, strides=strides, pads=_pads(padding))

    if not x.needs_guards:
        return pooled(x)
    # The op skips NaN, and starts from the least finite number.
    seen = pooled(x.is_nan().to(x.dtype) - x.equals(-math.inf).to(x.dtype))
    return where(seen.equals(0), pooled(x), where(seen > 0, x.like(math.nan), -math.inf))


def _resized(x: Value, shape: Shape) -> Value:
    return x.op("Shape", gives=INDEX, end=2).op("Concat", x.index(shape), axis=0)


def _resize(x: Value, shape: Shape, method: str, antialias: bool) -> Value:
    sizes = _resized(x, shape)
    options: dict[str, Any] = {"antialias": 1, "exclude_outside": 1} if antialias else {}
    options |= {"nearest_mode": "round_prefer_ceil", "cubic_coeff_a": cubic_slope(antialias)}
    return Value(x.builder, x.builder.add("Resize", [x.name, "", "", sizes.name], mode=method, **options), x.dtype)


def _resize_planes(x: Value, shape: Shape, method: str, antialias: bool) -> Value:
    """ONNX Runtime would move a transpose past the op, and cannot shrink cubically with the channels last."""
    if method != "cubic" or antialias:
        return _resize(x, shape, method, antialias)
    planes = x.op("Reshape", x.index([-1, 1]).op("Concat", x.op("Shape", gives=INDEX, start=2), axis=0))
    return _resize(planes, shape, method, antialias).op("Reshape", _resized(x, shape), allowzero=1)


def _attention_op(q: Value, k: Value, v: Value, *bias: Value, scale: float) -> Value:
    """ONNX Runtime broadcasts a mask over neither queries nor keys, takes the least float for -inf, and
    fails on an empty axis.
    """
    least, scores = np.finfo(np.float32).min, q.length(2).op("Concat", k.length(2), axis=0)
    masks = [where(x.equals(least), np.nextafter(least, np.float32(0)), x).op("Expand", scores) for x in bias]
    if None not in (*q.shape, *k.shape):
        return q.op("Attention", k, v, *masks, scale=scale)

    def filled(x: Value) -> Value:
        return x.op("Pad", x.op("Shape", gives=INDEX).equals(0).to(INDEX).op("Concat", [0] * 4, axis=0))

    first, *others = map(filled, (q, k, v, *masks))
    return first.op("Attention", *others, scale=scale).op("Slice", q.index([0] * 3), q.op("Shape", gives=INDEX, end=3))


def _attention(q: Value, k: Value, v: Value, *bias: Value, scale: float, is_causal: bool) -> Value:
    if q.builder.opset >= _FIRST_WITH_ATTENTION:
        return _attention_op(q, k, v, *bias, scale=scale)
    scores = q.op("MatMul", k.op("Transpose", perm=(0, 1, 3, 2))) * scale
    return (scores + bias[0] if bias else scores).op("Softmax", axis=-1).op("MatMul", v)


def _gelu(x: Value, approximate: bool) -> Value:
    if x.builder.opset >= _FIRST_WITH_GELU:
        return x.op("Gelu", approximate="tanh" if approximate else "none")
    gate = ((x + x * x * x * GELU_CUBIC) * GELU_SCALE).op("Tanh") if approximate else (x / math.sqrt(2)).op("Erf")
    return x * 0.5 * (gate + 1)


LOWERINGS: dict[str, Kernel] = {
    "conv": _convolution("Conv"),
    "conv_transpose": _convolution("ConvTranspose"),
    "max_pool": _max_pool,
    "avg_pool": lambda x, window, strides, padding: x.op(
        "AveragePool", kernel_shape=window, strides=strides, pads=_pads(padding), count_include_pad=1
    ),
    "resize": _resize_planes,
    "attention": _attention,
    "layer_norm": lambda x, *affine, epsilon: x.op(
        "LayerNormalization", *affine or [[1.0] * x.shape[-1]], epsilon=epsilon
    ),
    "gelu": _gelu,
}
