"""The gamma distribution, by the method of Marsaglia and Tsang, and those that are made of it."""

import functools
import math

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import FORMAT
from xp_keras._core.errors import error
from xp_keras._core.shapes import length_of, shape_of
from xp_keras._core.transformations import Arrays
from xp_keras._core.typing import Array, DType, Namespace, Shape, ShapeLike
from xp_keras._functions.extras.special.incomplete_gamma import quantile_slope
from xp_keras._functions.extras.special.quadrature import line_less_log1p
from xp_keras._functions.random.parameters import Draw
from xp_keras._functions.random.rejection import by_rejection, open_fractions, places_of
from xp_keras._functions.random.streams import two_keys
from xp_keras._operands.cases import as_vectors, in_blocks, is_needed, where_needed
from xp_keras._operands.creation import filled
from xp_keras._operands.derivatives import with_slopes
from xp_keras._operands.dtypes import name_of

#: At least 95% of the candidates pass, so all of these fail once in 1e20 times.
_ROUNDS = 16
#: Below this, only the ratios between parameters matter, and the logarithm of a draw may overflow.
_TINY = 1e-20


def _attempt(xp: Namespace, first: Array, second: Array, a: Array) -> tuple[Array, Array]:
    d, z = a - 1 / 3, xp.special.ndtri(first)
    w = z / (xp.sqrt(d) * 3)
    is_positive = w > -1
    w = xp.where(is_positive, w, 0.0)
    # The test's terms of the first two orders cancel exactly.
    rest = w - xp.log1p(w)
    rest = where_needed(xp, d > 100, lambda: xp.where(xp.abs(w) < 0.06, line_less_log1p(xp, w), rest), rest)
    bound = z * z * 0.5 - d * (rest * 3 + w * w * (w + 3))
    return d * ((1 + w) * (1 + w) * (1 + w)), is_positive & (xp.log(second) < bound)


def _slopes(xp: Namespace, boost: Array, a: Array, core: Array) -> Arrays:
    return [quantile_slope(xp, a, core * xp.exp(boost), xp.log(core) + boost)]


def _in_parts(xp: Namespace, key: Array, a: Array, shape: Shape) -> tuple[Array, Array]:
    """Return `core` and `boost` of a draw `core * exp(boost)`, which for a small `a` would underflow.

    The gradient is that of the quantile, and all of it goes through `boost`.
    """
    name, places, (fixed,) = name_of(xp, a), places_of(xp, key, shape), as_vectors(xp, shape, [prims.detach(xp, a)])
    attempt, spare = functools.partial(_attempt, xp), filled(xp, (), _ROUNDS, key, xp.int32)

    def core_of(places: Array, a: Array) -> Array:
        return by_rejection(xp, key, places, [xp.where(a < 1, a + 1, a)], attempt, _ROUNDS, name)

    def boost_of(places: Array, a: Array) -> Array:
        logarithm = xp.log(open_fractions(xp, key, spare, places, name)[0])
        return xp.where(a < 1, logarithm / xp.maximum(a, FORMAT[name].smallest_normal * 64), 0.0)

    core = xp.reshape(in_blocks(xp, core_of, places, fixed, width=2), shape)
    is_boosted = is_needed(xp, fixed < 1)
    boost = xp.reshape(in_blocks(xp, boost_of, places, fixed, width=2), shape) if is_boosted else xp.zeros_like(core)
    return core, with_slopes(xp, boost, [a], _slopes, [core])


def _gamma(xp: Namespace, key: Array, a: Array, shape: Shape) -> Array:
    core, boost = _in_parts(xp, key, a, shape)
    return core * xp.exp(boost)


@public(apart="key a")
def gamma(
    key: Array, a: float | Array, shape: ShapeLike | None = None, dtype: DType | None = None, *, xp: Namespace
) -> Array:
    """Return gamma numbers of the shape parameter `a` and the scale 1, by default in float32 and in the shape of `a`.

    >>> round(xp.random.gamma(xp.random.key(0), 3.0, (10_000,)).mean().item())
    3
    """
    draw = Draw(xp, key, dtype)
    a = draw.positive(a, "a")
    return draw.result(_gamma(xp, draw.key, a, draw.shape(shape, a=a)))


@public(apart="key df")
def chisquare(
    key: Array, df: float | Array, shape: ShapeLike | None = None, dtype: DType | None = None, *, xp: Namespace
) -> Array:
    """Return chi-square numbers with `df` degrees of freedom, by default in float32 and in the shape of `df`.

    >>> round(xp.random.chisquare(xp.random.key(0), 4.0, (10_000,)).mean().item())
    4
    """
    draw = Draw(xp, key, dtype)
    df = draw.positive(df, "df")
    return draw.result(_gamma(xp, draw.key, df * 0.5, draw.shape(shape, df=df)) * 2)


@public(apart="key df")
def t(
    key: Array, df: float | Array, shape: ShapeLike | None = None, dtype: DType | None = None, *, xp: Namespace
) -> Array:
    """Return Student's numbers with `df` degrees of freedom, by default in float32 and in the shape of `df`.

    >>> round(xp.random.t(xp.random.key(0), 10.0, (10_000,)).var().item(), 0)
    1.0
    """
    draw = Draw(xp, key, dtype)
    df = draw.positive(df, "df")
    # JAX's default is (), with which a `df` of any shape works.
    shape, (first, second) = draw.shape(None if shape == () else shape, df=df), two_keys(xp, draw.key)
    core, boost = _in_parts(xp, second, df * 0.5, shape)
    return draw.result(xp.random.normal(first, shape, df.dtype) * xp.sqrt(df * 0.5 / core) * xp.exp(boost * -0.5))


def _raised(xp: Namespace, greatest: Array) -> Array:
    return xp.maximum(_TINY / prims.detach(xp, greatest), 1.0)


@public(apart="key a b")
def beta(
    key: Array,
    a: float | Array,
    b: float | Array,
    shape: ShapeLike | None = None,
    dtype: DType | None = None,
    *,
    xp: Namespace,
) -> Array:
    """Return beta numbers, by default in float32 and in the shape of the parameters.

    >>> round(xp.random.beta(xp.random.key(0), 1.0, 4.0, (10_000,)).mean().item(), 1)
    0.2
    """
    draw = Draw(xp, key, dtype)
    a, b = draw.positive(a, "a"), draw.positive(b, "b")
    shape, scale = draw.shape(shape, a=a, b=b), _raised(xp, xp.maximum(a, b))
    (first, up), (second, down) = (
        _in_parts(xp, own, x * scale, shape) for own, x in zip(two_keys(xp, draw.key), (a, b), strict=True)
    )
    top = prims.detach(xp, xp.maximum(up, down))
    first, second = first * xp.exp(up - top), second * xp.exp(down - top)
    return draw.result(first / (first + second))


@public(apart="key alpha")
def dirichlet(
    key: Array, alpha: Array, shape: ShapeLike | None = None, dtype: DType | None = None, *, xp: Namespace
) -> Array:
    """Return shares that add up to 1 along a last axis, that of `alpha`. `shape` has the other axes.

    >>> round(xp.random.dirichlet(xp.random.key(0), xp.asarray([1.0, 2.0, 3.0])).sum().item(), 5)
    1.0
    """
    draw = Draw(xp, key, dtype)
    alpha = draw.real(alpha, "alpha")
    if not alpha.ndim or alpha.shape[-1] == 0:
        raise error(
            ValueError, f"alpha must have a last axis with an entry for each share, not shape {tuple(alpha.shape)}."
        )
    holds = xp.all((alpha >= 0) & (alpha < math.inf), axis=-1, keepdims=True) & xp.any(
        alpha > 0, axis=-1, keepdims=True
    )
    alpha = draw.require(holds, "alpha must be finite and not negative, with a positive entry in each row.")(alpha, 1.0)
    shape = (*draw.shape(shape, alpha=shape_of(xp, alpha)[:-1]), length_of(xp, alpha, -1))
    scaled = alpha * _raised(xp, xp.max(alpha, axis=-1, keepdims=True))
    core, boost = _in_parts(xp, draw.key, xp.where(alpha > 0, scaled, 1.0), shape)
    boost = xp.where(alpha > 0, boost, -math.inf)
    weights = core * xp.exp(boost - xp.max(prims.detach(xp, boost), axis=-1, keepdims=True))
    return draw.result(weights / xp.sum(weights, axis=-1, keepdims=True))
