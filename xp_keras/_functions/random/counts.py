"""Poisson's, the binomial and the multinomial distribution.

A small mean inverts a table. A large one uses Hörmann's transformed rejection, about a whole number near the mean, so
that a count keeps its last digit where float32 has none.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import FORMAT, INTEGER_RANGE, INTEGRAL, REAL, REAL_FLOAT
from xp_keras._core.errors import error
from xp_keras._core.shapes import is_known, shape_of
from xp_keras._core.transformations import Arrays
from xp_keras._core.typing import Array, DType, Namespace, Shape, ShapeLike
from xp_keras._functions.extras.special.stirling import deviance, factorial_remainder
from xp_keras._functions.random.arguments import real_beside
from xp_keras._functions.random.parameters import Draw
from xp_keras._functions.random.rejection import by_rejection, open_fractions, places_of
from xp_keras._operands.axes import cut
from xp_keras._operands.cases import as_vectors, by_cases, in_blocks
from xp_keras._operands.creation import filled, iota
from xp_keras._operands.derivatives import detached
from xp_keras._operands.dtypes import name_of, python_scalar
from xp_keras._operands.lists import array_beside
from xp_keras._operands.promotion import cast

#: At least 70% of the candidates pass, so all of these fail once in 1e20 times.
_ROUNDS = 40
_LARGE_MEAN = 10.0
#: Below that mean, no fraction reaches beyond so many counts.
_TABLE = {"float32": 40, "float64": 56}


def _from_table(xp: Namespace, key: Array, places: Array, ratios: Array) -> Array:
    """`ratios` has, along its first axis, each count's probability over that of the one before."""
    weights = xp.cumulative_prod(ratios, axis=0)
    # The tails are added up from their small end.
    tails = xp.flip(xp.cumulative_sum(xp.flip(weights, axis=0), axis=0), axis=0)
    shares = open_fractions(xp, key, filled(xp, (), 0, key, xp.int32), places, name_of(xp, ratios))[0]
    return xp.sum(cast(xp, shares * (tails[0] + 1) < tails, ratios.dtype), axis=0)


def _counts(xp: Namespace, like: Array) -> Array:
    return cast(xp, iota(xp, _TABLE[name_of(xp, like)], like), like.dtype)[:, None]


def _log_poisson(xp: Namespace, count: Array, mean: Array, excess: Array) -> Array:
    """Return the logarithm of Poisson's probability of a count that is not negative. `excess` is `mean - count`."""
    positive = xp.maximum(count, 1.0)
    return xp.where(
        count < 1,
        -mean,
        -deviance(xp, positive, mean, xp.where(count < 1, mean - 1, excess)) - factorial_remainder(xp, positive),
    )


def _hat(xp: Namespace, first: Array, a: Array, b: Array) -> tuple[Array, Array]:
    """Return a candidate's distance from the centre, and the derivative of that by the fraction."""
    edge = xp.minimum(first, 1 - first)
    return (a * 2 / edge + b) * (first - 0.5), a / (edge * edge) + b


def _passes(
    xp: Namespace, first: Array, second: Array, sure: Array, test: Callable[..., Array], arrays: Arrays
) -> Array:
    """Most candidates lie in a box under the density, up to the height `sure`, and need no `test`."""
    is_inside = (xp.abs(first - 0.5) <= 0.43) & (second <= sure)
    unchanged = [None] * (len(arrays) + 1)
    return by_cases(xp, is_inside, lambda second, *_: second < 1, test, [second, *arrays], unchanged, unchanged)


def _try_poisson(xp: Namespace, first: Array, second: Array, mean: Array) -> tuple[Array, Array]:
    b = xp.sqrt(mean) * 2.53 + 0.931
    distance, slope = _hat(xp, first, b * 0.02483 - 0.059, b)
    offset = xp.floor(distance + (mean - xp.floor(mean) + 0.43))

    def test(second: Array, offset: Array, slope: Array, mean: Array, b: Array) -> Array:
        whole = xp.floor(mean)
        height, own = xp.log(second * (1.1239 + 1.1328 / (b - 3.4)) / slope), xp.maximum(offset, -whole)
        return (offset >= -whole) & (height <= _log_poisson(xp, whole + own, mean, mean - whole - own))

    return offset, _passes(xp, first, second, 0.9277 - 3.6224 / (b - 2), test, [offset, slope, mean, b])


def _centre(xp: Namespace, mean: Array) -> Array:
    return xp.where(mean < _LARGE_MEAN, 0.0, xp.floor(mean))


def _poisson_offsets(xp: Namespace, key: Array, places: Array, mean: Array) -> Array:
    def small(places: Array, mean: Array) -> Array:
        return _from_table(xp, key, places, mean / (_counts(xp, mean) + 1))

    def large(places: Array, mean: Array) -> Array:
        return by_rejection(xp, key, places, [mean], functools.partial(_try_poisson, xp), _ROUNDS, name_of(xp, mean))

    return by_cases(xp, mean < _LARGE_MEAN, small, large, [places, mean], (None, 0.0), (None, _LARGE_MEAN))


def _integers(xp: Namespace, draw: Draw) -> DType:
    return xp.int64 if draw.working == "float64" else xp.int32


def _greatest(draw: Draw) -> int:
    """Return the greatest count that both the result and the steps hold."""
    exact = 2 ** (FORMAT[draw.name].fraction_bits + 1) if draw.name in REAL_FLOAT else INTEGER_RANGE[draw.name][1]
    return min(exact, 2**63 - 1 if draw.working == "float64" else 2**31 - 1)


@public(apart="key lam")
def poisson(
    key: Array, lam: float | Array, shape: ShapeLike | None = None, dtype: DType | None = None, *, xp: Namespace
) -> Array:
    """Return Poisson counts with the mean `lam`, by default in int32 and in the shape of `lam`.

    >>> round(xp.random.poisson(xp.random.key(0), 30.0, (10_000,)).sum().item() / 10_000)
    30
    """
    draw = Draw(xp, key, dtype, "int32", INTEGRAL)
    (lam,), most = detached(xp, [draw.real(lam, "lam")]), _greatest(draw) - 10 * math.sqrt(_greatest(draw))
    shape = draw.shape(shape, lam=lam)
    message = f"lam must be from 0 to {most:.4g}, for the count to fit {draw.name}. A wider dtype takes more."
    (lam,) = as_vectors(xp, shape, [draw.require((lam >= 0) & (lam <= most), message)(lam, 0.0)])
    offsets = in_blocks(
        xp, functools.partial(_poisson_offsets, xp, draw.key), places_of(xp, draw.key, shape), lam, width=2
    )
    with xp._backend.tracing.index_arithmetic():
        counts = cast(xp, _centre(xp, lam), _integers(xp, draw)) + cast(xp, offsets, _integers(xp, draw))
    return draw.result(xp.reshape(counts, shape))


def _try_binomial(xp: Namespace, first: Array, second: Array, n: Array, p: Array) -> tuple[Array, Array]:
    spread = xp.sqrt(n * p * (1 - p))
    b = spread * 2.53 + 1.15
    distance, slope = _hat(xp, first, b * 0.0248 - 0.0873 + p * 0.01, b)
    offset = xp.floor(distance + (n * p - xp.floor(n * p) + 0.5))

    def test(second: Array, offset: Array, scale: Array, n: Array, p: Array) -> Array:
        mean, whole = n * p, xp.floor(n * p)
        is_possible = (offset >= -whole) & (offset <= n - whole)
        # Two Poisson counts with a given sum are binomial. They are weighed here, and at the mode.
        both = xp.stack(xp.broadcast_arrays(xp.where(is_possible, offset, 0.0), xp.floor(mean - whole + p)))
        counts, excess = xp.stack([whole + both, n - whole - both]), mean - whole - both
        means = xp.stack([xp.broadcast_to(x, shape_of(xp, both)) for x in (mean, n * (1 - p))])
        here, at_mode = xp.unstack(xp.sum(_log_poisson(xp, counts, means, xp.stack([excess, -excess])), axis=0))
        return is_possible & (xp.log(second * scale) <= here - at_mode)

    return offset, _passes(xp, first, second, 0.92 - 4.2 / b, test, [offset, (2.83 + 5.1 / b) * spread / slope, n, p])


def _binomial_offsets(xp: Namespace, key: Array, places: Array, n: Array, p: Array) -> Array:
    def small(places: Array, n: Array, p: Array) -> Array:
        counts = _counts(xp, p)
        return _from_table(xp, key, places, xp.maximum(n - counts, 0.0) / (counts + 1) * (p / (1 - p)))

    def large(places: Array, n: Array, p: Array) -> Array:
        return by_rejection(xp, key, places, [n, p], functools.partial(_try_binomial, xp), _ROUNDS, name_of(xp, p))

    return by_cases(xp, n * p < _LARGE_MEAN, small, large, [places, n, p], (None, 0.0, 0.0), (None, 40.0, 0.5))


def _binomial(xp: Namespace, key: Array, shape: Shape, n: Array, p: Array, q: Array) -> Array:
    """`n` has integers. Of the two chances, which add up to 1, only the smaller need have all its digits."""
    n, is_mirrored, p = as_vectors(xp, shape, [n, q < p, xp.minimum(p, q)])
    trials = cast(xp, n, p.dtype)
    offsets = in_blocks(
        xp, functools.partial(_binomial_offsets, xp, key), places_of(xp, key, shape), trials, p, width=2
    )
    with xp._backend.tracing.index_arithmetic():
        counts = cast(xp, _centre(xp, trials * p), n.dtype) + cast(xp, offsets, n.dtype)
        return xp.reshape(xp.where(is_mirrored, n - counts, counts), shape)


def _trials(xp: Namespace, draw: Draw, given: Any, axes: int = 0) -> Array:
    """Return `n` as integers. `axes` are those that the result has after it."""
    most = _greatest(draw)
    message = f"n must be a whole number from 0 to {most}, for the count to fit {draw.name}. A wider dtype takes more."
    if xp._backend.arrays.adopt(given) is None and (number := python_scalar(given)) is not None:
        if isinstance(number, complex) or not 0 <= number <= most or number % 1:
            raise error(ValueError, message)
        return filled(xp, (1,) * axes, int(number), draw.key, _integers(xp, draw))
    (n,) = detached(xp, [array_beside(xp, given, draw.key)])
    n, name = xp.reshape(n, (*shape_of(xp, n), *[1] * axes)), name_of(xp, n)
    if name in INTEGRAL:
        holds = (n >= 0) & (n <= min(most, INTEGER_RANGE[name][1]))
    else:
        n = real_beside(xp, n, draw.key, n.dtype if name == "float64" else xp.float32, "n")
        holds = (n >= 0) & ((n < float(most)) | ((n == float(most)) & (most % 2 == 0))) & (n == xp.floor(n))
    return cast(xp, draw.require(holds, message)(n, 0), _integers(xp, draw))


def _chances(xp: Namespace, draw: Draw, p: Any) -> tuple[Array, Array]:
    """Return `p` and `1 - p`. The difference is taken before any rounding."""
    if xp._backend.arrays.adopt(p) is None:
        p = np.asarray(p, np.result_type(np.asarray(p), np.float64))
        return draw.real(p.tolist(), "p"), draw.real((1 - p).tolist(), "p")
    return draw.real(p, "p"), draw.real(1 - (p if name_of(xp, xp.asarray(p)) == "float64" else draw.real(p, "p")), "p")


@public(apart="key n p")
def binomial(
    key: Array,
    n: int | Array,
    p: float | Array,
    shape: ShapeLike | None = None,
    dtype: DType | None = None,
    *,
    xp: Namespace,
) -> Array:
    """Return the number of successes in `n` trials with the chance `p`. As in JAX, the default dtype is float32.

    >>> round(xp.random.binomial(xp.random.key(0), 100, 0.25, (10_000,)).mean().item())
    25
    """
    draw = Draw(xp, key, dtype, "float32", REAL)
    n, (p, q) = _trials(xp, draw, n), detached(xp, _chances(xp, draw, p))
    shape, mended = draw.shape(shape, n=n, p=p), draw.require((p >= 0) & (q >= 0), "p must be from 0 to 1.")
    return draw.result(_binomial(xp, draw.key, shape, n, mended(p, 0.0), mended(q, 1.0)))


@public(apart="key n p")
def multinomial(
    key: Array, n: int | Array, p: Array, *, shape: ShapeLike | None = None, dtype: DType | None = None, xp: Namespace
) -> Array:
    """Return how often each outcome occurs in `n` trials, along the last axis of `p`, by default in float32.

    The chances are in proportion to `p`. `shape` ends in the number of outcomes.

    >>> xp.random.multinomial(xp.random.key(0), 20, xp.asarray([0.5, 0.0, 0.5])).sum().item()
    20.0
    """
    draw = Draw(xp, key, dtype, "float32", REAL)
    n, (p,) = _trials(xp, draw, n, 1), detached(xp, [draw.real(p, "p")])
    if not p.ndim or not is_known(outcomes := p.shape[-1]) or not outcomes:
        raise error(
            ValueError, f"p must have a last axis of fixed length for the outcomes, not shape {tuple(p.shape)}."
        )
    *batch, last = draw.shape(shape, n=n, p=p)
    if last != outcomes:
        raise error(ValueError, f"shape must end in {outcomes}, the number of outcomes, not in {last}.")
    holds = xp.all((p >= 0) & (p < math.inf), axis=-1, keepdims=True) & xp.any(p > 0, axis=-1, keepdims=True)
    p = draw.require(holds, "p must be finite and not negative, with a positive entry in each row.")(p, 1.0)
    levels, rows = (outcomes - 1).bit_length(), shape_of(xp, p)[:-1]
    p = p / xp.max(p, axis=-1, keepdims=True)
    p, counts = (
        xp.concat([p, filled(xp, (*rows, 2**levels - outcomes), 0, p)], axis=-1),
        xp.broadcast_to(n, (*batch, 1)),
    )
    # Each count splits between two halves of its outcomes, so there are only log n draws.
    for level, own in enumerate(xp.unstack(xp.random.split(draw.key, levels))):
        left, right = xp.unstack(
            xp.sum(xp.reshape(p, (*rows, 2**level, 2, 2 ** (levels - level - 1))), axis=-1), axis=-1
        )
        total = xp.where(left + right > 0, left + right, 1.0)
        first = _binomial(xp, own, (*batch, 2**level), counts, left / total, right / total)
        with xp._backend.tracing.index_arithmetic():
            counts = xp.reshape(xp.stack([first, counts - first], axis=-1), (*batch, 2 ** (level + 1)))
    return draw.result(prims.copy(xp, cut(xp, counts, -1, 0, outcomes)))
