"""Lowerings of the layers of networks. Where there is a choice, they use the version of an op that the CPU runs."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import openvino.opset1 as first_op
import openvino.opset15 as op
from openvino.utils.node_factory import NodeFactory

from xp_keras._core.typing import Kernel, Shape
from xp_keras._derived.resizing import cubic_slope
from xp_keras._export.openvino.structural import flip, pad, reshape
from xp_keras._export.openvino.terms import Term, apply, constant, index, leading, vector, where
from xp_keras._primitives.shapes import Padding, PerAxis, margins


def _pads(padding: Padding) -> dict[str, list[int]]:
    before, after, _ = margins(padding)
    return {"pads_begin": before, "pads_end": after}


def _convolution(plain: Kernel, grouped: Kernel) -> Callable[..., Term]:
    def lowering(x: Term, kernel: Term, *bias: Term, padding: Padding, groups: int, **steps: PerAxis) -> Term:
        options: dict[str, Any] = {name: list(each) for name, each in steps.items()} | _pads(padding)
        if any(extras := margins(padding)[2]):
            options["output_padding"] = extras
        if groups > 1:
            kernel = reshape(kernel, (groups, kernel.shape[0] // groups, *kernel.shape[1:]))
        y = apply(plain if groups == 1 else grouped, x, kernel, **options)
        return y + reshape(bias[0], (1, bias[0].shape[0], *[1] * len(padding))) if bias else y

    return lowering


def _conv_transpose(x: Term, kernel: Term, *bias: Term, **parameters: Any) -> Term:
    """The compiler knows a packed kernel by its address, and would mistake this for that of a convolution."""
    if kernel.is_constant():
        kernel = reshape(flip(flip(reshape(kernel, (-1,)), (0,)), (0,)), kernel.shape)
    lowering = _convolution(op.convolution_backprop_data, op.group_convolution_backprop_data)
    return lowering(x, kernel, *bias, **parameters)


def _for_any_batch(lowering: Callable[..., Term]) -> Kernel:
    """The ops for pooling fail on an empty batch, which so gets a row for the time."""

    def pooling(x: Term, **parameters: Any) -> Term:
        if x.shape[0] is not None:
            return lowering(x, **parameters)
        rows = x.length(0)
        return leading(lowering(pad(x, 0, 0, 1 - rows.pair(op.minimum, 1), 0), **parameters), 0, rows)

    return pooling


def _max_pool(x: Term, window: PerAxis, strides: PerAxis, padding: Padding) -> Term:
    def pooled(values: Term) -> Term:
        return apply(first_op.max_pool, values, list(strides), kernel_shape=list(window), **_pads(padding))

    if not x.needs_guards:
        return pooled(x)
    # The op skips NaN, and starts from the least finite number.
    seen = pooled(where(x.is_nan(), 2, where(x.equals(-math.inf), 0, 1)))
    return where(seen.equals(2), math.nan, where(seen.equals(0), -math.inf, pooled(x)))


def _avg_pool(x: Term, window: PerAxis, strides: PerAxis, padding: Padding) -> Term:
    return apply(first_op.avg_pool, x, list(strides), kernel_shape=list(window), exclude_pad=False, **_pads(padding))


def _resize(x: Term, shape: Shape, method: str, antialias: bool) -> Term:
    axes = index(range(2, len(x.shape)))
    options = {
        "shape_calculation_mode": "sizes",
        "cube_coeff": cubic_slope(antialias),
        "nearest_mode": "round_prefer_ceil",
    }
    if antialias:
        return apply(op.interpolate, x, vector(shape), mode=f"bi{method}_pillow", axes=axes, **options)
    unread = constant(np.ones(len(shape), np.float32))
    mode = "linear_onnx" if method == "linear" else method
    # Python's function for this version takes the attributes of the first.
    pads = dict.fromkeys(("pads_begin", "pads_end"), [0] * len(x.shape))
    return apply(
        lambda *inputs: NodeFactory("opset4").create("Interpolate", list(inputs), options | pads | {"mode": mode}),
        x,
        vector(shape),
        unread,
        axes,
    )


def _attention(q: Term, k: Term, v: Term, *bias: Term, scale: float, is_causal: bool) -> Term:
    """Softmax leaves one NaN of a row, which the product then spreads over it."""
    return apply(op.scaled_dot_product_attention, q, k, v, bias[0] if bias else q.like([[0]]), q.like(scale))


def _layer_norm(x: Term, *affine: Term, epsilon: float) -> Term:
    x = apply(op.mvn, x, index([len(x.shape) - 1]), True, epsilon, "inside_sqrt")
    return x * affine[0] + affine[1] if affine else x


def _gelu(x: Term, approximate: bool) -> Term:
    y = apply(op.gelu, x, "TANH" if approximate else "ERF")
    # With AVX-512, the op gives NaN for infinity, and overflows before it.
    return where(x > 2.0**100, x, y) if x.needs_guards else y


LOWERINGS: dict[str, Kernel] = {
    "conv": _convolution(op.convolution, op.group_convolution),
    "conv_transpose": _conv_transpose,
    "max_pool": _for_any_batch(_max_pool),
    "avg_pool": _for_any_batch(_avg_pool),
    "resize": _resize,
    "attention": _attention,
    "layer_norm": _layer_norm,
    "gelu": _gelu,
}
