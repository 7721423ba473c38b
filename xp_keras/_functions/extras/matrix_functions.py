"""The exponential, the square root and the logarithm of matrices, as in `scipy.linalg`.

They need only products, solves and a loop, so they compile and export. Their derivative in the direction E is a corner
of the same function of [[A, E], [0, A]], which holds at repeated eigenvalues too.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from xp_keras import _primitives as prims
from xp_keras._core.context import context
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import COMPLEX, FORMAT, REAL_PART
from xp_keras._core.dynamo import outside_dynamo
from xp_keras._core.errors import error
from xp_keras._core.shapes import is_empty, length_of, shape_of
from xp_keras._core.transformations import Arrays, Derivative
from xp_keras._core.typing import Array, Namespace
from xp_keras._derived.matrices import unit_scale
from xp_keras._functions.standard.linalg.decompositions import check_each, check_matrices, finite_matrices, nan_where
from xp_keras._operands.axes import cut
from xp_keras._operands.creation import copy_of, filled
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.lists import as_array
from xp_keras._operands.loops import repeat_while
from xp_keras._operands.promotion import cast, floating, widen_half

#: Takes finite matrices, and gives NaN for those that have no result.
_Function = Callable[[Namespace, Array], Array]
#: The degree of Padé's approximation of the exponential, and the norm up to which Higham (2005) found it exact.
_PADE = {"float32": (7, 3.925), "float64": (13, 5.371)}
#: The nodes that give the logarithm within `_NEAR_ONE` of the identity.
_LOG_NODES, _NEAR_ONE = {"float32": 4, "float64": 8}, 0.3
#: A step of the root halves the distance to a zero eigenvalue, and a root halves the logarithm.
_MOST_STEPS, _MOST_ROOTS = {"float32": 70, "float64": 540}, 64
_CORE = (-2, -1)


def _precision(xp: Namespace, x: Array) -> str:
    return REAL_PART.get(name_of(xp, x), name_of(xp, x))


def _identity(xp: Namespace, x: Array) -> Array:
    return xp.eye(length_of(xp, x, -1), dtype=x.dtype, device=xp._backend.devices.beside(x))


def _norm(xp: Namespace, x: Array) -> Array:
    return xp.max(xp.sum(xp.abs(x), axis=-1, keepdims=True), axis=-2, keepdims=True)


def _everywhere(xp: Namespace, mask: Array) -> Array:
    return xp.all(mask, axis=_CORE, keepdims=True)


def _like(xp: Namespace, x: Array, like: Array) -> Array:
    """A loop must know that its carry keeps its lengths."""
    return xp.reshape(x, shape_of(xp, like)) if None in like.shape else x


def exponential_of(xp: Namespace, a: Array) -> Array:
    """Scale and square. The steps carry `exp(a) - 1`, so that a large norm does not erase small eigenvalues."""
    (degree, reach), identity = _PADE[_precision(xp, a)], _identity(xp, a)
    unit = unit_scale(xp, a, _CORE)
    squared = xp.matmul(a * unit, a * unit)
    # Far from normal, the powers of a matrix grow more slowly than its norm (Al-Mohy and Higham, 2009).
    growth = xp.maximum(xp.sqrt(_norm(xp, squared)), _norm(xp, xp.matmul(squared, a * unit)) ** (1 / 3))
    growth = xp.maximum(growth, _norm(xp, a * unit) * 2.0**-10)
    halvings = xp.maximum(xp.ceil(xp.log2(xp.maximum(growth, 1e-9) / reach) - xp.log2(unit)), 0.0)
    halvings = xp.where(xp.isfinite(halvings), halvings, 0.0)
    a = a * xp.pow(2.0, -xp.floor(halvings / 2)) * xp.pow(2.0, -xp.ceil(halvings / 2))
    terms = [math.comb(degree, k) / math.perm(2 * degree, k) for k in range(degree + 1)]
    powers = [identity, xp.matmul(a, a)]
    while len(powers) <= degree // 2:
        powers.append(xp.matmul(powers[-1], powers[1]))
    even, odd = (
        functools.reduce(xp.add, [x * c for x, c in zip(powers, terms[first::2], strict=True)]) for first in (0, 1)
    )
    odd = xp.matmul(a, odd)
    both = prims.solve(xp, even - odd, xp.concat([even + odd, odd * 2], axis=-1))
    whole, rest = cut(xp, both, -1, 0, length_of(xp, a, -1)), cut(xp, both, -1, length_of(xp, a, -1))
    is_diagonal = identity != 0

    def step(now: Arrays) -> Arrays:
        left, whole, rest = now
        # Only the diagonal differs. Each entry is kept in the form in which it is the smaller.
        is_near = is_diagonal & (xp.abs(rest) < 0.5)
        shifted, ones = xp.where(is_near, rest, whole), xp.linalg.diagonal(cast(xp, is_near, a.dtype))
        square = xp.matmul(shifted, shifted) + shifted * (ones[..., None] + ones[..., None, :])
        found = xp.where(is_near, square + 1, square), xp.where(is_diagonal & ~is_near, square - 1, square)
        return [
            left - 1,
            *[_like(xp, xp.where(left > 0, *pair), whole) for pair in zip(found, (whole, rest), strict=True)],
        ]

    return repeat_while(xp, lambda now: xp.any(now[0] > 0), step, [halvings, _like(xp, whole, a), _like(xp, rest, a)])[
        1
    ]


def _turn(xp: Namespace, a: Array) -> Array | None:
    """Return half the angle by which complex matrices must turn for no eigenvalue to lie on the negative axis."""
    if name_of(xp, a) not in COMPLEX or context.graph is not None:
        return None
    values = prims.eig(xp, a)[0]
    eps = FORMAT[_precision(xp, a)].eps
    noise = xp.minimum(_norm(xp, a)[..., 0] * (eps * 30), xp.abs(values) * eps**0.5)
    angles = xp.where(xp.imag(values) < -noise, xp.angle(values), 0.0)
    is_close = xp.any((xp.real(values) < 0) & (xp.abs(xp.imag(values)) < -xp.real(values)), axis=-1)
    return xp.where(is_close, (xp.min(angles, axis=-1) + math.pi) * 0.25, 0.0)[..., None, None]


def _root_in_place(xp: Namespace, a: Array) -> Array:
    """The arithmetic and the harmonic mean of `a` and 1 close in on the root, also if `a` is singular."""
    name, identity = _precision(xp, a), _identity(xp, a)
    eps, scale = FORMAT[name].eps, xp.pow(2.0, xp.round(xp.log2(unit_scale(xp, a, _CORE)) / 2))
    a = a * scale * scale
    is_zero_row = xp.all(a == 0, axis=-1, keepdims=True)

    def step(now: Arrays) -> Arrays:
        turn, is_done, upper, lower = now
        total = xp.where(is_done, identity, upper + lower)
        # Within rounding, this keeps an eigenvalue of exactly -1 from making it singular.
        total = total + identity * (xp.abs(upper) * eps + FORMAT[name].smallest_normal * 2**20)
        means = (upper + lower) * 0.5, xp.matmul(upper, prims.solve(xp, total, lower)) * 2
        upper, lower = (
            _like(xp, xp.where(is_done, old, new), a) for old, new in zip((upper, lower), means, strict=True)
        )
        # The square of the gap is the residual. Each row is judged by its own size, so that a small one converges too.
        gap, sizes = xp.matmul(upper - lower, upper - lower), xp.matmul(xp.abs(upper), xp.abs(upper))
        is_close = xp.sum(xp.abs(gap), axis=-1, keepdims=True) <= xp.sum(sizes, axis=-1, keepdims=True) * (eps * 4)
        is_zero = is_zero_row & (xp.sum(sizes, axis=-1, keepdims=True) < eps * eps)
        has_failed = ~_everywhere(xp, xp.isfinite(gap))
        return [turn + 1, _like(xp, is_done | has_failed | _everywhere(xp, is_close | is_zero), is_done), upper, lower]

    start = [filled(xp, (), 0, scale), scale < 0, xp.broadcast_to(identity, shape_of(xp, a)), a]
    _, is_done, upper, lower = repeat_while(xp, lambda now: (now[0] < _MOST_STEPS[name]) & ~xp.all(now[1]), step, start)
    total = upper + lower + identity * (xp.abs(upper) * eps + FORMAT[name].smallest_normal * 2**20)
    # A row of zeros stays one. What rounding left there could pass for the root of a matrix that has none.
    root = xp.where(is_zero_row, 0.0, xp.matmul(upper, prims.solve(xp, xp.where(is_done, total, identity), lower)) * 2)
    is_root = is_done & (_norm(xp, xp.matmul(root, root) - a) <= _norm(xp, a) * eps**0.5)
    return xp.where(is_root, root / scale, math.nan)


def root_of(xp: Namespace, a: Array) -> Array:
    if (half := _turn(xp, a)) is None:
        return _root_in_place(xp, a)
    phase = prims.complex(xp, xp.cos(half), xp.sin(half))
    return _root_in_place(xp, a / (phase * phase)) * phase


def logarithm_of(xp: Namespace, a: Array) -> Array:
    """Take roots until the matrix is near 1, where Gauss's rule gives the integral for the logarithm."""
    identity, half = _identity(xp, a), _turn(xp, a)
    if half is not None:
        a = a * prims.complex(xp, xp.cos(half * 2), -xp.sin(half * 2))

    def is_far(x: Array) -> Array:
        return _norm(xp, x - identity) > _NEAR_ONE

    def step(now: Arrays) -> Arrays:
        turn, factor, x = now
        goes_on = is_far(x)
        root = _root_in_place(xp, xp.where(goes_on, x, identity))
        return [
            turn + 1,
            _like(xp, xp.where(goes_on, factor * 2, factor), factor),
            _like(xp, xp.where(goes_on, root, x), x),
        ]

    ones = xp.ones_like(_norm(xp, a))
    # Roots would lift an eigenvalue of 0 by their rounding errors.
    start = [filled(xp, (), 0, ones), ones, xp.where(prims.slogdet(xp, a)[0][..., None, None] == 0, math.nan, a)]
    _, factor, x = repeat_while(xp, lambda now: (now[0] < _MOST_ROOTS) & xp.any(is_far(now[2])), step, start)
    is_near = _everywhere(xp, xp.isfinite(x)) & ~is_far(x)
    rest = xp.where(is_near, x - identity, 0.0)
    rule = zip(*[each.tolist() for each in np.polynomial.legendre.leggauss(_LOG_NODES[_precision(xp, a)])], strict=True)
    terms = [prims.solve(xp, identity + rest * ((node + 1) / 2), rest) * (weight / 2) for node, weight in rule]
    result = xp.where(is_near, functools.reduce(xp.add, terms) * factor, math.nan)
    return result if half is None else result + identity * prims.complex(xp, xp.zeros_like(half), half * 2)


def _in_direction(xp: Namespace, function: _Function, a: Array, e: Array) -> Array:
    # The corner is linear in `e`, whose size must not decide the steps.
    size, scale = length_of(xp, a, -1), unit_scale(xp, e, _CORE)
    is_finite, small = (
        _everywhere(xp, xp.isfinite(e)),
        xp.minimum(2.0**-8 / unit_scale(xp, a, _CORE), 1.0 if function is exponential_of else math.inf),
    )
    scale = xp.where(is_finite, scale, 1.0)
    top = xp.concat([a, xp.where(is_finite, e, 0.0) * scale * small], axis=-1)
    block = xp.concat([top, xp.concat([xp.zeros_like(a), a], axis=-1)], axis=-2)
    corner = cut(xp, cut(xp, with_block_derivative(xp, function, block), -2, 0, size), -1, size)
    return xp.reshape(corner / small / scale * xp.where(is_finite, xp.ones_like(scale), math.nan), shape_of(xp, a))


@outside_dynamo
def _where_finite(xp: Namespace, function: _Function, a: Array) -> Array:
    """The function's loops end by values, which Dynamo does not have."""
    is_finite = _everywhere(xp, xp.isfinite(a))
    with np.errstate(all="ignore"):
        return xp.where(is_finite, function(xp, xp.where(is_finite, a, _identity(xp, a))), math.nan)


def with_block_derivative(xp: Namespace, function: _Function, a: Array, result: Array = None) -> Array:
    """Return `function` of `a`, or that `result`, with its derivative."""
    own = xp._backend.transformations
    if result is None:
        result = _where_finite(xp, function, prims.detach(xp, a))
    if not own.may_differentiate(a):
        return result

    def push(xp: Namespace, arrays: Arrays, tangents: Arrays) -> Arrays:
        return [_in_direction(xp, function, arrays[1], tangents[0])]

    def pull(xp: Namespace, arrays: Arrays, cotangents: Arrays, wanted: Sequence[bool]) -> Arrays:
        return [_in_direction(xp, function, xp.matrix_transpose(arrays[1]), cotangents[0])]

    return own.with_derivative(xp, Derivative(1, 1, push, pull), [result, a])[0]


def _principal(xp: Namespace, function: _Function, given: Any, failure: str) -> Array:
    a = finite_matrices(xp, as_array(xp, given), square=True)
    if is_empty(a):
        return copy_of(xp, a)
    way_out = "For a real matrix with a negative eigenvalue, convert it to a complex dtype first."
    try:
        result = with_block_derivative(xp, function, widen_half(xp, a))
    except LinAlgError:
        raise error(LinAlgError, f"{failure} {way_out}") from None
    masks = check_each(xp, result, lambda: xp.isnan(result), 2, LinAlgError, f"{failure} {way_out}")
    return cast(xp, nan_where(xp, masks, result), a.dtype)


@public("A")
def expm(A: Array, *, xp: Namespace) -> Array:
    """Return the exponentials of square matrices.

    >>> xp.linalg.expm(xp.asarray([[0.0, 2.0], [0.0, 0.0]])).tolist()
    [[1.0, 2.0], [0.0, 1.0]]
    """
    a = check_matrices(xp, floating(xp, as_array(xp, A)), square=True)
    return (
        copy_of(xp, a)
        if is_empty(a)
        else cast(xp, with_block_derivative(xp, exponential_of, widen_half(xp, a)), a.dtype)
    )


@public("A")
def sqrtm(A: Array, *, xp: Namespace) -> Array:
    """Return the principal square roots of square matrices, in their dtype.

    If there is none, as for a real matrix with a negative eigenvalue, it raises `numpy.linalg.LinAlgError`.

    >>> xp.round(xp.linalg.sqrtm(xp.asarray([[4.0, 5.0], [0.0, 9.0]])), 4).tolist()
    [[2.0, 1.0], [0.0, 3.0]]
    """
    return _principal(
        xp, root_of, A, "a matrix has no principal square root in its dtype, or is too near to one without."
    )


@public("A")
def logm(A: Array, *, xp: Namespace) -> Array:
    """Return the principal logarithms of square matrices, in their dtype.

    If there is none, as for a singular matrix or a real one with a negative eigenvalue, it raises `LinAlgError`.

    >>> xp.round(xp.linalg.logm(xp.asarray([[1.0, 2.0], [0.0, 1.0]])), 4).tolist()
    [[0.0, 2.0], [0.0, 0.0]]
    """
    return _principal(xp, logarithm_of, A, "a matrix is singular, or has no principal logarithm in its dtype.")
