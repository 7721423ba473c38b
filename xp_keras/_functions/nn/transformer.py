"""The layers of a transformer."""

import math

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import REAL_FLOAT
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import broadcast_lengths, is_empty, is_known, length_of, lengths_differ, shape_of
from xp_keras._core.typing import Array, Namespace, Shape
from xp_keras._derived import layers
from xp_keras._operands.cases import is_needed
from xp_keras._operands.checks import cannot_broadcast, checked_shape, lengths_clash
from xp_keras._operands.creation import filled, length_as
from xp_keras._operands.dtypes import name_of, python_scalar, require_dtype
from xp_keras._operands.lists import array_beside, number_or_array, real_floats
from xp_keras._operands.promotion import cast, widen_half


def _shape_of_scores(xp: Namespace, q: Array, k: Array, v: Array) -> Shape:
    if min(q.ndim, k.ndim, v.ndim) < 2 or lengths_differ((q.shape[-1], k.shape[-2]), (k.shape[-1], v.shape[-2])):
        raise error(
            ValueError,
            "q, k and v must have the shapes (..., queries, features), (..., keys, features) and (..., keys, values), "
            f"not {tuple(q.shape)}, {tuple(k.shape)} and {tuple(v.shape)}.",
        )
    shapes = [checked_shape(xp, x) for x in (q, k, v)]
    return (*broadcast_lengths(*[shape[:-2] for shape in shapes]), shapes[0][-2], shapes[1][-2])


def _bias(xp: Namespace, mask: Array, q: Array, scores: Shape) -> Array:
    mask = array_beside(xp, mask, q)
    require_dtype(xp, mask, REAL_FLOAT | {"bool"}, "the mask must be booleans, or floats to add to the scores")
    if cannot_broadcast(xp, checked_shape(xp, mask), scores):
        raise error(ValueError, f"a mask of shape {tuple(mask.shape)} does not broadcast to the scores, {scores}.")
    mask = xp.expand_dims(mask, tuple(range(max(q.ndim - mask.ndim, 0))))
    return layers.as_bias(xp, mask, q) if name_of(xp, mask) == "bool" else mask


def _attend(xp: Namespace, q: Array, k: Array, v: Array, bias: Array, scale: float) -> Array:
    """A query that may see no key gets zeros."""
    is_blind = xp.all(bias == -math.inf, axis=-1, keepdims=True)
    if not is_needed(xp, is_blind):
        return prims.attention(xp, q, k, v, bias, scale=scale, is_causal=False)
    return xp.where(
        is_blind, 0, prims.attention(xp, q, k, v, xp.where(is_blind, 0, bias), scale=scale, is_causal=False)
    )


@public("q k v", apart="mask scale")
def attention(
    q: Array,
    k: Array,
    v: Array,
    *,
    mask: Array = None,
    is_causal: bool = False,
    scale: float | None = None,
    xp: Namespace,
) -> Array:
    """Return `softmax(q @ k.mT * scale + mask) @ v`. By default the scale is `q.shape[-1] ** -0.5`.

    A boolean mask is true where a query may see a key. With `is_causal`, query `i` sees only the keys up to `i`.
    A query that sees no key gets zeros. Leading axes, such as the batch and the heads, broadcast.

    >>> x = xp.asarray([[0.0], [4.0]])
    >>> xp.nn.attention(0 * x, x, x, is_causal=True).tolist()
    [[0.0], [2.0]]
    """
    q, k, v = real_floats(xp, q, k, v)
    dtype, scores, features = q.dtype, _shape_of_scores(xp, q, k, v), length_of(xp, q, -1)
    bias = None if mask is None else _bias(xp, mask, q, scores)
    if is_empty(v) or 0 in [length for length in scores if is_known(length)]:
        return xp.matmul(xp.matmul(q, xp.matrix_transpose(k)), v)
    if scale is None:
        scale = (
            max(features, 1) ** -0.5 if isinstance(features, int) else xp.maximum(length_as(xp, features, q), 1) ** -0.5
        )
    number = number_or_array(xp, scale, "scale")
    is_plain = python_scalar(number) is not None and 0 < number < math.inf
    if not is_plain or (bias is not None and bias.dtype != dtype):
        # A mask in float32 may hold numbers that half precision does not.
        q, k, v = (widen_half(xp, x) for x in (q, k, v))
    if not is_plain:
        q, number = cast(xp, q * number, q.dtype), 1
    if is_empty(q):
        q, k = (filled(xp, (*shape_of(xp, x)[:-1], 1), 0, x) for x in (q, k))
    if bias is None:
        return cast(xp, prims.attention(xp, q, k, v, scale=float(number), is_causal=bool(is_causal)), dtype)
    bias = cast(xp, bias, q.dtype)
    bias = xp.where(layers.causal_mask(xp, q, k), bias, -math.inf) if is_causal else bias
    return cast(xp, _attend(xp, q, k, v, bias, float(number)), dtype)


@public("x weight bias")
def layer_norm(x: Array, weight: Array = None, bias: Array = None, *, eps: float = 1e-5, xp: Namespace) -> Array:
    """Give the last axis a mean of 0 and a variance of 1, and then multiply by `weight` and add `bias`.

    `eps` is added to the variance.

    >>> xp.nn.layer_norm(xp.asarray([1.0, 5.0]), eps=0).tolist()
    [-1.0, 1.0]
    """
    x, *given = real_floats(xp, x, *[each for each in (weight, bias) if each is not None])
    if x.ndim == 0 or any([lengths_clash(xp, checked_shape(xp, each), checked_shape(xp, x)[-1:]) for each in given]):
        found = " and ".join([str(tuple(each.shape)) for each in (x, *given)])
        raise error(
            ValueError, f"x needs a last axis, and the weight and the bias must be vectors as long, not {found}."
        )
    epsilon = python_scalar(eps)
    if not isinstance(epsilon, (int, float)) or not epsilon >= 0:
        raise error(ValueError, f"eps must be a Python number of at least 0, not {eps!r}.")
    if is_empty(x):
        return xp.copy(x)
    if len(given) == 1:
        given = [xp.ones_like(given[0]), *given] if weight is None else [*given, xp.zeros_like(given[0])]
    return prims.layer_norm(xp, x, *given, epsilon=float(epsilon))


@public("x")
def gelu(x: Array, *, approximate: bool = False, xp: Namespace) -> Array:
    """Return `x * special.ndtr(x)`; with `approximate`, by the usual formula with `tanh`.

    >>> xp.round(xp.nn.gelu(xp.asarray([0.0, 10.0]))).tolist()
    [0.0, 10.0]
    """
    check_choice("approximate", approximate, (False, True))
    return prims.gelu(xp, real_floats(xp, x)[0], approximate=bool(approximate))
