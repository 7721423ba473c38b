"""Polynomials as vectors of coefficients, highest power first."""

from typing import Any

from numpy.exceptions import RankWarning

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import COMPLEX, EXACT, FORMAT, HALF
from xp_keras._core.errors import error, warn
from xp_keras._core.shapes import as_integer, as_length, check_shape, is_empty, length_of
from xp_keras._core.typing import Array, Namespace
from xp_keras._functions.extras.linalg import least_squares, residuals_of_fit, squared_residuals
from xp_keras._functions.standard.manipulation import known_length
from xp_keras._operands.axes import cut, flatten, pick
from xp_keras._operands.checks import (
    checked_shape,
    is_seen,
    is_shorter,
    lengths_clash,
    refuse_if,
    require_concrete,
    require_open_shape,
)
from xp_keras._operands.creation import copy_of, filled, iota, length_as
from xp_keras._operands.dtypes import name_of, real_dtype
from xp_keras._operands.lists import array_beside, as_array, as_promoted_arrays, as_separate_arrays
from xp_keras._operands.promotion import at_least_default_float, cast, floating, promote, widen_half

#: Up to this magnitude, NumPy takes the leading terms of a remainder for zeros.
_NEGLIGIBLE = 1e-8


def _coefficients(xp: Namespace, *polynomials: Any) -> list[Array]:
    """Return vectors of one dtype. A number is a constant polynomial."""
    arrays = as_promoted_arrays(xp, *polynomials)
    if any([p.ndim > 1 for p in arrays]):
        raise error(ValueError, f"coefficients must have one dimension, not {max([p.ndim for p in arrays])}.")
    return [flatten(xp, p) for p in arrays]


def _equally_long(xp: Namespace, a1: Array, a2: Array) -> list[Array]:
    pair = _coefficients(xp, a1, a2)
    length = max([known_length(p, 0) for p in pair])
    return [p if p.shape[0] == length else xp.concat([filled(xp, (length - p.shape[0],), 0, p), p]) for p in pair]


@public("a1 a2")
def polyadd(a1: Array, a2: Array, *, xp: Namespace) -> Array:
    """Return the sum of two polynomials.

    >>> xp.polyadd(xp.asarray([1, 2, 3]), xp.asarray([10, 20])).tolist()
    [1, 12, 23]
    """
    return xp.add(*_equally_long(xp, a1, a2))


@public("a1 a2")
def polysub(a1: Array, a2: Array, *, xp: Namespace) -> Array:
    """Return the difference of two polynomials.

    >>> xp.polysub(xp.asarray([1, 2, 3]), xp.asarray([10, 20])).tolist()
    [1, -8, -17]
    """
    return xp.subtract(*_equally_long(xp, a1, a2))


@public("a1 a2", needs_values=True)
def polymul(a1: Array, a2: Array, *, xp: Namespace) -> Array:
    """Return the product of two polynomials, without their leading zeros. `convolve` keeps those, and compiles.

    >>> xp.polymul(xp.asarray([0, 1, 2]), xp.asarray([1, -2])).tolist()
    [1, 0, -4]
    """
    factors = [xp.trim_zeros(p, "f") for p in _coefficients(xp, a1, a2)]
    # What had only zeros keeps one.
    lengths = [length_of(xp, p, 0) for p in factors]
    padded = [xp.concat([p, filled(xp, (1,), 0, p)]) for p in factors]
    return xp.convolve(*[cut(xp, p, 0, 0, n + (n == 0)) for p, n in zip(padded, lengths, strict=True)])


@public("u v", needs_values=True)
def polydiv(u: Array, v: Array, *, xp: Namespace) -> tuple[Array, Array]:
    """Return the quotient and the remainder of two polynomials. The remainder loses leading terms up to 1e-8.

    >>> [part.tolist() for part in xp.polydiv(xp.asarray([1, 0, -3]), xp.asarray([1, -2]))]
    [[1.0, 2.0], [1.0]]
    """
    u, v = (floating(xp, p) for p in _coefficients(xp, u, v))
    for p in (u, v):
        require_open_shape(xp, p)
        if known_length(p, 0) == 0:
            raise error(IndexError, "a polynomial needs at least one coefficient.")
    dividend, divisor = widen_half(xp, u), widen_half(xp, v)
    degree, reciprocal = v.shape[0] - 1, 1 / cut(xp, divisor, 0, 0, 1)
    # Long division. Only the `active` terms change in a step, and the first of them is then spent.
    terms, spent, active = [], [], cut(xp, dividend, 0, 0, degree)
    for position in range(degree, u.shape[0]):
        active = xp.concat([active, cut(xp, dividend, 0, position, position + 1)])
        terms.append(cut(xp, active, 0, 0, 1) * reciprocal)
        active = active - terms[-1] * divisor
        spent.append(cut(xp, active, 0, 0, 1))
        active = cut(xp, active, 0, 1)
    quotient, rest = xp.concat(terms) if terms else filled(xp, (1,), 0, dividend), xp.concat([*spent, active])
    is_kept = xp.logical_not(xp.abs(rest) <= _NEGLIGIBLE) | (iota(xp, rest.shape[0], rest) == rest.shape[0] - 1)
    rest = cut(xp, rest, 0, as_length(xp, xp.argmax(is_kept)))
    return cast(xp, quotient, u.dtype), cast(xp, rest, u.dtype)


def _times(m: Any) -> int:
    m = as_integer(m, "m")
    if m < 0:
        raise error(
            ValueError, f"m must not be negative, as {m} is. Use polyder for derivatives, polyint for integrals."
        )
    return int(m)


def _countdown(xp: Namespace, p: Array) -> Array:
    """Return one more than the power of each coefficient, in their real dtype."""
    return cast(xp, p.shape[0] - iota(xp, p.shape[0], p), real_dtype(xp, p))


@public("p")
def polyder(p: Array, m: int = 1, *, xp: Namespace) -> Array:
    """Return derivative `m` of a polynomial.

    >>> xp.polyder(xp.asarray([1, 5, 7])).tolist()
    [2, 5]
    """
    (p,), m = _coefficients(xp, p), _times(m)
    if m == 0:
        return copy_of(xp, p)
    is_whole = name_of(xp, p) in EXACT and name_of(xp, p) != "uint64"
    p = xp.astype(p, int, copy=False) if is_whole else at_least_default_float(xp, p)
    for _ in range(min(m, known_length(p, 0))):
        p = cut(xp, p, 0, 0, -1)
        p = xp.multiply(p, _countdown(xp, p))
    return p


@public("p", apart="k")
def polyint(p: Array, m: int = 1, k: Array = None, *, xp: Namespace) -> Array:
    """Integrate a polynomial `m` times. `k` is the constant of each integration, or of all; by default 0.

    >>> xp.polyint(xp.asarray([2, 5]), k=7).tolist()
    [1.0, 5.0, 7.0]
    """
    (p,), m = _coefficients(xp, p), _times(m)
    if m == 0:
        return copy_of(xp, p)
    check_shape((known_length(p, 0) + m,))
    p, constants = _coefficients(xp, at_least_default_float(xp, p), 0 if k is None else k)
    count = known_length(constants, 0)
    if count != 1 and count < m:
        raise error(ValueError, f"k must be one constant or at least {m}, not {count}.")
    for turn in range(m):
        constant = constants if count == 1 else cut(xp, constants, 0, turn, turn + 1)
        p = xp.concat([xp.divide(p, _countdown(xp, p)), constant])
    return p


@public("seq_of_zeros", needs_values=True)
def poly(seq_of_zeros: Array, *, xp: Namespace) -> Array:
    """Return the polynomial with these roots and a leading 1, or the characteristic polynomial of a matrix.

    It is real if the complex roots come in conjugate pairs, so complex input cannot be traced.

    >>> xp.poly(xp.asarray([2, 3])).tolist()
    [1.0, -5.0, 6.0]
    """
    given = floating(xp, as_array(xp, seq_of_zeros))
    given = at_least_default_float(xp, given) if name_of(xp, given) in HALF else given
    if given.ndim > 2 or (
        given.ndim == 2
        and (is_empty(given) or lengths_clash(xp, checked_shape(xp, given)[:1], checked_shape(xp, given)[1:]))
    ):
        raise error(ValueError, f"it takes a vector or a square matrix with elements, not shape {tuple(given.shape)}.")
    is_complex = name_of(xp, given) in COMPLEX
    if is_complex:
        require_concrete(xp, given)
    zeros = xp.linalg.eigvals(given) if given.ndim == 2 else flatten(xp, given)
    if is_empty(zeros):
        return at_least_default_float(xp, filled(xp, (), 1, zeros, real_dtype(xp, zeros)))
    # The terms after the leading 1 keep one shape throughout, so that a backend compiles each step once.
    one, order = filled(xp, (1,), 1, zeros), iota(xp, known_length(zeros, 0), zeros)
    terms = xp.zeros_like(zeros)
    for degree, zero in enumerate(xp.unstack(zeros)):
        terms = xp.where(order <= degree, terms - zero * xp.concat([one, cut(xp, terms, 0, 0, -1)]), terms)
    result = xp.concat([one, terms])
    if is_complex and not xp.all(xp.sort(zeros) == xp.sort(xp.conj(zeros))):
        return result
    return xp.real(result) if name_of(xp, result) in COMPLEX else result


@public("p", needs_values=True)
def roots(p: Array, *, xp: Namespace) -> Array:
    """Return the roots of a polynomial, in no set order. They are real if the coefficients and all of them are.

    >>> [round(root, 4) for root in sorted(xp.roots(xp.asarray([1, -5, 6])).tolist())]
    [2.0, 3.0]
    """
    p = xp.trim_zeros(floating(xp, *_coefficients(xp, p)), "f")
    core = widen_half(xp, xp.trim_zeros(p, "b"))
    degree, at_zero = core.shape[0] - 1, p.shape[0] - core.shape[0]
    if degree < 1:
        return at_least_default_float(xp, filled(xp, (at_zero,), 0, p, real_dtype(xp, p)))
    top = xp.expand_dims(-cut(xp, core, 0, 1) / pick(xp, core, 0, 0), 0)
    shift = xp.eye(degree - 1, degree, dtype=core.dtype, device=xp._backend.devices.beside(core))
    found = xp.linalg.eigvals(xp.concat([top, shift]))
    if name_of(xp, p) not in COMPLEX and not xp.any(xp.imag(found) != 0):
        found = cast(xp, xp.real(found), p.dtype)
    return xp.concat([found, filled(xp, (at_zero,), 0, found)])


def _samples(xp: Namespace, x: Array, y: Array, w: Array) -> tuple[Array, Array, Array, float]:
    """Return the points, the values and any weights in one dtype, and the rounding error of the points."""
    x, y, *weights = as_separate_arrays(xp, x, y, *([] if w is None else [w]))
    if (
        x.ndim != 1
        or is_empty(x)
        or y.ndim not in (1, 2)
        or lengths_clash(xp, checked_shape(xp, x), checked_shape(xp, y)[:1])
    ):
        shapes = f"{tuple(x.shape)} and {tuple(y.shape)}"
        raise error(TypeError, f"x must be a vector with elements, and y as long a vector or matrix, not {shapes}.")
    if weights and lengths_clash(xp, checked_shape(xp, weights[0]), checked_shape(xp, x)):
        raise error(TypeError, f"w must have the shape {tuple(x.shape)}, not {tuple(weights[0].shape)}.")
    points, y, *weights = promote(xp, at_least_default_float(xp, x, y, *weights), y, *weights)
    eps = FORMAT[name_of(xp, points if name_of(xp, x) in EXACT else widen_half(xp, x))].eps
    return points, y, weights[0] if weights else None, eps


def _unscaled_covariance(xp: Namespace, matrix: Array) -> Array:
    if name_of(xp, matrix) in COMPLEX:
        return xp.linalg.inv(xp.matmul(xp.matrix_transpose(matrix), matrix))
    # The same, without squaring the condition number.
    inverse = xp.linalg.pinv(matrix, rtol=0.0)
    return xp.matmul(inverse, xp.matrix_transpose(inverse))


@public("x y", apart="rcond w", needs_values=True)
def polyfit(
    x: Array,
    y: Array,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: Array = None,
    cov: bool | str = False,
    *,
    xp: Namespace,
) -> Any:
    """Return the polynomial of degree `deg` that fits `y`, or each of its columns, at `x` by least squares.

    `w` weighs each error before it is squared. With `full`, also return the last three results of `linalg.lstsq` and
    `rcond`; or else with `cov`, the covariance of the coefficients, scaled by the residuals unless it is "unscaled".

    >>> [round(term, 3) for term in xp.polyfit(xp.asarray([0, 1, 2]), xp.asarray([1, 3, 5]), 1).tolist()]
    [2.0, 1.0]
    """
    count = as_integer(deg, "deg") + 1
    if count < 1:
        raise error(ValueError, f"deg must not be negative, as {deg} is.")
    x, y, w, eps = _samples(xp, x, y, w)
    rows = length_of(xp, x, 0)
    if rcond is None:
        rcond = array_beside(xp, rows, x, real_dtype(xp, x)) * eps
    elif xp._backend.arrays.adopt(rcond) is None:
        rcond = array_beside(xp, rcond, x, real_dtype(xp, x))
    # Powers of the points themselves would soon overflow in float32.
    reach = xp.max(xp.abs(prims.detach(xp, x)))
    matrix, targets = xp.vander(x / reach if count > 1 else x, count), y if y.ndim == 2 else xp.expand_dims(y, 1)
    if w is not None:
        matrix, targets = matrix * xp.expand_dims(w, 1), targets * xp.expand_dims(w, 1)
    norms = xp.linalg.vector_norm(matrix, axis=0)
    matrix = matrix / norms
    solution, rank, singular_values = least_squares(xp, matrix, targets, rcond)
    factors = xp.expand_dims(xp.vander(xp.reshape(1 / reach, (1,)), count)[0, :] / norms, 1)
    coefficients = solution * factors if y.ndim == 2 else xp.squeeze(solution * factors, 1)
    if full:
        residuals = residuals_of_fit(xp, matrix, solution, targets, rank, rows > count)
        return coefficients, residuals, rank, singular_values, rcond
    if is_seen(xp, rank != count):
        warn("polyfit(): the fit is poorly conditioned. Lower deg, or centre x.", RankWarning)
    if not cov:
        return coefficients
    covariance = xp.expand_dims(_unscaled_covariance(xp, matrix) * factors * xp.matrix_transpose(factors), 2)
    if cov != "unscaled":
        message = f"scaling the covariance takes more than {count} points. Pass cov='unscaled'."
        refuse_if(xp, is_shorter(xp, rows, count + 1), ValueError, message)
        covariance = covariance * (
            squared_residuals(xp, matrix, solution, targets) / length_as(xp, rows - count, norms)
        )
    return coefficients, covariance if y.ndim == 2 else xp.squeeze(covariance, 2)
