"""Tests of values, and choices between them."""

import math
import operator
from collections.abc import Callable, Sequence

from xp_keras._core.declaration import public
from xp_keras._core.dtypes import BOOL, COMPLEX, EXACT, ORDERED
from xp_keras._core.errors import error
from xp_keras._core.shapes import broadcast_lengths, length_of, lengths_differ
from xp_keras._core.typing import Array, DType, Namespace, Scalar
from xp_keras._functions.standard.promotion import order_booleans
from xp_keras._operands.axes import cut
from xp_keras._operands.checks import can_check
from xp_keras._operands.dtypes import default_float, name_of, require_dtype
from xp_keras._operands.lists import as_array, as_promoted_arrays, lists_to_arrays
from xp_keras._operands.promotion import cast, promote


def _verdict(xp: Namespace, holds: Array) -> Array:
    """Return whether `holds` everywhere: a Python bool as in NumPy, or a 0-d array when that is traced."""
    verdict = xp.all(holds)
    return bool(verdict) if can_check(xp, verdict) else verdict


def _all_equal(xp: Namespace, a: Array, b: Array, fit: Callable[..., Array], equal_nan: bool = False) -> Array:
    """Return whether the elements are equal, and the lengths that only a run of the program will know `fit`."""
    verdicts = []
    for axis in range(-min(a.ndim, b.ndim), 0):
        if a.shape[axis] is None or b.shape[axis] is None:
            m, n = xp.asarray(length_of(xp, a, axis)), xp.asarray(length_of(xp, b, axis))
            verdicts.append(fits := fit(m, n))
            # Emptied, they can be compared whatever their lengths.
            a, b = cut(xp, a, axis, stop=xp.where(fits, m, 0)), cut(xp, b, axis, stop=xp.where(fits, n, 0))
    same = xp.equal(a, b)
    same = same | (xp.isnan(a) & xp.isnan(b)) if equal_nan else same
    return _verdict(xp, xp.stack([xp.all(same), *verdicts]) if verdicts else same)


def integer_distance(xp: Namespace, a: Array, b: Array, dtype: DType) -> Array:
    """Return `abs(a - b)` as floats, subtracting first so that neighbouring large integers stay apart."""
    high, low = xp.maximum(a, b), xp.minimum(a, b)
    would_wrap = xp.less(low, 0) & xp.greater_equal(high, 0)
    return xp.where(would_wrap, cast(xp, high, dtype) - cast(xp, low, dtype), cast(xp, xp.subtract(high, low), dtype))


@public("a b", apart="rtol atol")
def isclose(
    a: Array, b: Array, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False, *, xp: Namespace
) -> Array:
    """Test `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself.

    >>> xp.isclose(xp.asarray([1.0, 2.0]), xp.asarray([1.000001, 2.1])).tolist()
    [True, False]
    """
    a, b = (order_booleans(xp, x) for x in as_promoted_arrays(xp, a, b))
    if name_of(xp, a) in EXACT:
        distance, size = integer_distance(xp, a, b, default_float(xp)), xp.abs(cast(xp, b, default_float(xp)))
    else:
        distance, size = xp.abs(xp.subtract(a, b)), xp.abs(b)
    _, rtol, atol = lists_to_arrays(xp, size, rtol, atol)
    close = (xp.less_equal(distance, xp.add(xp.multiply(size, rtol), atol)) & xp.isfinite(b)) | xp.equal(a, b)
    return close | (xp.isnan(a) & xp.isnan(b)) if equal_nan else close


@public("a b", apart="rtol atol", needs_values=True)
def allclose(
    a: Array, b: Array, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False, *, xp: Namespace
) -> Array:
    """Whether `isclose` holds everywhere. Under tracing the answer is a 0-d array.

    >>> xp.allclose(xp.asarray([1.0, 2.0]), xp.asarray([1.000001, 2.0]))
    True
    """
    a, b = as_promoted_arrays(xp, a, b)
    return _verdict(xp, xp.isclose(a, b, rtol, atol, equal_nan))


@public("a1 a2", needs_values=True)
def array_equal(a1: Array, a2: Array, equal_nan: bool = False, *, xp: Namespace) -> Array:
    """Whether two arrays have the same shape and elements. Under tracing the answer may be a 0-d array.

    >>> xp.array_equal(xp.asarray([1, 2]), xp.asarray([[1, 2]]))
    False
    """
    a1, a2 = as_promoted_arrays(xp, a1, a2)
    if lengths_differ(a1.shape, a2.shape):
        return False
    return _all_equal(xp, a1, a2, operator.eq, equal_nan)


@public("a1 a2", needs_values=True)
def array_equiv(a1: Array, a2: Array, *, xp: Namespace) -> Array:
    """Whether two arrays broadcast together, and are then equal. Under tracing the answer may be a 0-d array.

    >>> xp.array_equiv(xp.asarray([1, 2]), xp.asarray([[1, 2], [1, 2]]))
    True
    """
    a1, a2 = as_promoted_arrays(xp, a1, a2)
    try:
        broadcast_lengths(a1.shape, a2.shape)
    except ValueError:
        return False
    return _all_equal(xp, a1, a2, lambda m, n: (m == n) | (m == 1) | (n == 1))


def _equals_infinity(xp: Namespace, x: Array, infinity: float) -> Array:
    x = as_array(xp, x)
    require_dtype(xp, x, ORDERED, "it takes real arrays")
    return xp.isinf(x) if name_of(xp, x) in EXACT else xp.equal(x, infinity)


@public("x")
def isneginf(x: Array, *, xp: Namespace) -> Array:
    """Test for negative infinity.

    >>> xp.isneginf(xp.asarray([-xp.inf, xp.inf])).tolist()
    [True, False]
    """
    return _equals_infinity(xp, x, -math.inf)


@public("x")
def isposinf(x: Array, *, xp: Namespace) -> Array:
    """Test for positive infinity.

    >>> xp.isposinf(xp.asarray([-xp.inf, xp.inf])).tolist()
    [False, True]
    """
    return _equals_infinity(xp, x, math.inf)


@public("x")
def isreal(x: Array, *, xp: Namespace) -> Array:
    """Test for an imaginary part of zero.

    >>> xp.isreal(xp.asarray([1 + 0j, 1j])).tolist()
    [True, False]
    """
    x = as_array(xp, x)
    return xp.imag(x) == 0 if name_of(xp, x) in COMPLEX else xp.ones_like(x, dtype=xp.bool)


@public("choicelist", apart="default", mask="condlist")
def select(
    condlist: Sequence[Array], choicelist: Sequence[Array], default: Array | Scalar = 0, *, xp: Namespace
) -> Array:
    """Choose from the first of `choicelist` whose condition holds, or else `default`.

    >>> x = xp.arange(4)
    >>> xp.select([x < 1, x > 2], [x + 10, x + 20], -1).tolist()
    [10, -1, -1, 23]
    """
    if len(condlist) != len(choicelist) or not len(condlist):
        raise error(ValueError, "condlist and choicelist must have the same length, of at least 1.")
    conditions = [as_array(xp, condition) for condition in condlist]
    *choices, result = lists_to_arrays(xp, *choicelist, default)
    *choices, result = promote(xp, *choices, result, like=conditions[0])
    for condition, choice in zip(conditions[::-1], choices[::-1], strict=True):
        require_dtype(xp, condition, BOOL, "conditions must be boolean")
        result = xp.where(condition, choice, result)
    return result
