"""JAX's kernels for the layers of networks. It composes the others too."""

import math
from typing import Any

import jax.numpy as jnp
from jax import lax

from xp_keras._backends.jax.accelerators import precision
from xp_keras._backends.jax.derivatives import may_be_differentiated
from xp_keras._backends.jax.ynnpack import set_apart
from xp_keras._core.dtypes import FULL_FLOAT
from xp_keras._core.rules import Speed
from xp_keras._core.typing import Array, Kernel
from xp_keras._primitives.shapes import Padding, PerAxis, reach
from xp_keras._rules.fixes import Use


def _with_bias(y: Array, bias: tuple[Array, ...]) -> Array:
    return set_apart(y) + bias[0].reshape(-1, *[1] * (y.ndim - 2)) if bias else set_apart(y)


def _conv(
    x: Array, kernel: Array, *bias: Array, strides: PerAxis, padding: Padding, dilations: PerAxis, groups: int
) -> Array:
    y = lax.conv_general_dilated(
        x, kernel, strides, padding, rhs_dilation=dilations, feature_group_count=groups, precision=precision()
    )
    return _with_bias(y, bias)


def _conv_transpose(
    x: Array, kernel: Array, *bias: Array, strides: PerAxis, padding: Padding, dilations: PerAxis, groups: int
) -> Array:
    (inputs, outputs), window = kernel.shape[:2], kernel.shape[2:]
    turned = kernel.reshape(groups, inputs // groups, outputs, *window).swapaxes(1, 2)
    turned = jnp.flip(turned.reshape(groups * outputs, inputs // groups, *window), range(2, x.ndim))
    margins = [reach(width, each) - 1 for width, each in zip(window, dilations, strict=True)]
    widths = [(margin - before, margin - after) for margin, (before, after) in zip(margins, padding, strict=True)]
    y = lax.conv_general_dilated(
        x, turned, (1,) * len(window), widths, strides, dilations, feature_group_count=groups, precision=precision()
    )
    return _with_bias(y, bias)


def _reduced(x: Array, start: float, combine: Kernel, window: PerAxis, strides: PerAxis, padding: Padding) -> Array:
    return lax.reduce_window(x, start, combine, (1, 1, *window), (1, 1, *strides), ((0, 0), (0, 0), *padding))


def _is_constant(x: Array, **parameters: Any) -> bool:
    """Forward and reverse mode may pick different ones among equal elements."""
    return not may_be_differentiated(x)


NETWORK_RULES = (
    Speed("conv", FULL_FLOAT, Use(_conv), when=lambda x, *others, **_: x.ndim <= 5),
    Speed("conv_transpose", FULL_FLOAT, Use(_conv_transpose)),
    Speed("max_pool", FULL_FLOAT, Use(lambda x, **given: _reduced(x, -math.inf, lax.max, **given)), when=_is_constant),
    Speed(
        "avg_pool", FULL_FLOAT, Use(lambda x, **given: _reduced(x, 0.0, lax.add, **given) / math.prod(given["window"]))
    ),
)
