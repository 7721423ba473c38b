"""The layers of a transformer, in steps that compilers and runtimes recognise."""

import math

from xp_keras import _primitives as prims
from xp_keras._core.shapes import length_of
from xp_keras._core.typing import Array, Namespace
from xp_keras._derived.halves import widening_body
from xp_keras._operands.axes import along
from xp_keras._operands.creation import filled, iota

#: The approximate GELU's gate is `tanh(GELU_SCALE * (x + GELU_CUBIC * x**3))`.
GELU_SCALE, GELU_CUBIC = math.sqrt(2 / math.pi), 0.044715


def as_bias(xp: Namespace, is_seen: Array, like: Array) -> Array:
    """Return what a boolean mask adds to the scores."""
    return xp.where(is_seen, filled(xp, (), 0, like), -math.inf)


def causal_mask(xp: Namespace, q: Array, k: Array) -> Array:
    return along(xp, iota(xp, length_of(xp, q, -2), q), 0, 2) >= iota(xp, length_of(xp, k, -2), q)


@widening_body(prims.attention)
def attention(q: Array, k: Array, v: Array, *bias: Array, scale: float, is_causal: bool, xp: Namespace) -> Array:
    """The bias is added to the scores, and leaves each query a key. A causal call has none. The scale is positive."""
    scores = xp.matmul(q * scale, xp.matrix_transpose(k))
    for term in [as_bias(xp, causal_mask(xp, q, k), q)] if is_causal else bias:
        scores = scores + term
    return xp.matmul(xp.special.softmax(scores, axis=-1), v)


@widening_body(prims.layer_norm)
def layer_norm(x: Array, *affine: Array, epsilon: float, xp: Namespace) -> Array:
    """Standardise the last axis. `affine` is a scale and a bias for it, or nothing."""
    centred = x - xp.mean(x, axis=-1, keepdims=True)
    y = centred / xp.sqrt(xp.mean(xp.square(centred), axis=-1, keepdims=True) + epsilon)
    return y * affine[0] + affine[1] if affine else y


@widening_body(prims.gelu)
def gelu(x: Array, *, approximate: bool, xp: Namespace) -> Array:
    if approximate:
        # Beyond these bounds the gate is flat, and an infinite cube would make its gradient NaN.
        near = xp.clip(x, -10, 10)
        return 0.5 * x * (1 + xp.tanh(GELU_SCALE * (near + GELU_CUBIC * (near * near * near))))
    return 0.5 * x * (1 + prims.erf(xp, x * math.sqrt(0.5)))
