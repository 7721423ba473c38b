"""Random floats."""

import math

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import COMPLEX, FLOATING, FORMAT, REAL_FLOAT, REAL_PART
from xp_keras._core.typing import Array, DType, Namespace, Shape, ShapeLike
from xp_keras._functions.random.arguments import as_key, check_fits, drawn_name, drawn_shape, real_beside
from xp_keras._functions.random.streams import fractions, two_keys
from xp_keras._operands.checks import checked_shape
from xp_keras._operands.creation import filled
from xp_keras._operands.dtypes import dtype_named, name_of
from xp_keras._operands.promotion import cast, widen_half


def _scaled(xp: Namespace, shares: Array, low: Array, high: Array) -> Array:
    return xp.add(xp.multiply(shares, xp.where(xp.less(high, low), 0.0, xp.subtract(high, low))), low)


@public(apart="key minval maxval")
def uniform(
    key: Array,
    shape: ShapeLike = (),
    dtype: DType | None = None,
    minval: float | Array = 0.0,
    maxval: float | Array = 1.0,
    *,
    xp: Namespace,
) -> Array:
    """Return floats that are uniform from `minval` up to `maxval`, by default in float32.

    On [0, 1) they are never 1. With other bounds, rounding can give `maxval`, and an empty range gives `minval`.

    >>> round(xp.random.uniform(xp.random.key(0)).item(), 6)
    0.947667
    """
    key, shape = as_key(xp, key), drawn_shape(xp, shape)
    name = drawn_name(xp, key, dtype, "float32", REAL_FLOAT, "a real float")
    dtype = dtype_named(xp, name)
    are_numbers = type(minval) in (int, float) and type(maxval) in (int, float)
    if are_numbers and minval == 0 and maxval == 1:
        return cast(xp, fractions(xp, key, shape, name), dtype)
    low = widen_half(xp, real_beside(xp, minval, key, dtype, "minval"))
    high = widen_half(xp, real_beside(xp, maxval, key, dtype, "maxval"))
    check_fits(xp, checked_shape(xp, low), shape, "minval")
    check_fits(xp, checked_shape(xp, high), shape, "maxval")
    shares = fractions(xp, key, shape, name)
    if are_numbers and abs(maxval - minval) < 1e38:
        return cast(xp, _scaled(xp, shares, low, high), dtype)
    # The distance between two finite bounds can overflow. That between their halves cannot, and halving is exact.
    is_far = xp.greater(xp.subtract(high * 0.5, low * 0.5), FORMAT[name_of(xp, low)].max / 4)
    scale = xp.where(is_far, 0.5, filled(xp, (), 1, low))
    return cast(xp, xp.divide(_scaled(xp, shares, low * scale, high * scale), scale), dtype)


def _of_half_variance(xp: Namespace, key: Array, shape: Shape, name: str) -> Array:
    # Both steps are exact, and reach neither -1 nor 1.
    within_one = xp.add(xp.multiply(fractions(xp, key, shape, name), 2.0), FORMAT[name].eps / 2 - 1)
    return prims.erfinv(xp, within_one)


@public(apart="key")
def normal(key: Array, shape: ShapeLike = (), dtype: DType | None = None, *, xp: Namespace) -> Array:
    """Return standard normal numbers, by default in float32. Each part of a complex one has the variance 1/2.

    >>> round(xp.random.normal(xp.random.key(0)).item(), 4)
    1.6226
    """
    key, shape = as_key(xp, key), drawn_shape(xp, shape)
    name = drawn_name(xp, key, dtype, "float32", FLOATING, "a real or complex float")
    if name in COMPLEX:
        return prims.complex(xp, *[_of_half_variance(xp, each, shape, REAL_PART[name]) for each in two_keys(xp, key)])
    return cast(xp, xp.multiply(_of_half_variance(xp, key, shape, name), math.sqrt(2)), dtype_named(xp, name))
