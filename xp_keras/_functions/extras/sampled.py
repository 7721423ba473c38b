"""Functions that are given by samples or coefficients: interpolation, calculus and convolution."""

import math
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import ALL, COMPLEX, INTEGRAL, ORDERED
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import (
    is_empty,
    is_known,
    length_of,
    lengths_differ,
    normalize_axes,
    normalize_axis,
    shape_of,
)
from xp_keras._core.typing import Array, Axes, Namespace, Scalar
from xp_keras._functions.extras.comparison import integer_distance
from xp_keras._functions.standard.manipulation import known_length, open_length
from xp_keras._operands.axes import along, cut, flatten
from xp_keras._operands.checks import is_seen, refuse_if
from xp_keras._operands.creation import filled, iota, never_empty
from xp_keras._operands.dtypes import SCALAR_RANK, name_of, real_dtype, require_dtype
from xp_keras._operands.indexing.bounds import take_in_range
from xp_keras._operands.lists import array_beside, as_array, as_promoted_arrays, as_separate_arrays, lists_to_arrays
from xp_keras._operands.promotion import at_least_default_float, cast, floating, operand, promote, widen_half

_BLOCK_ELEMENTS = 2**21


@public("p x")
def polyval(p: Array, x: Array | Scalar, *, xp: Namespace) -> Array:
    """Evaluate the polynomial whose coefficients are `p`, highest power first.

    >>> xp.polyval(xp.asarray([2, 0, 1]), xp.asarray([3])).tolist()
    [19]
    """
    p, x = as_promoted_arrays(xp, p, x)
    if p.ndim == 0:
        raise error(TypeError, "the coefficients must have at least one dimension.")
    wide = widen_half(xp, x)
    total = xp.zeros_like(wide)
    for coefficient in xp.unstack(widen_half(xp, p)):
        total = xp.add(xp.multiply(total, wide), coefficient)
    return cast(xp, total, x.dtype)


@public("y", apart="x dx")
def trapezoid(y: Array, x: Array = None, dx: float = 1.0, axis: int = -1, *, xp: Namespace) -> Array:
    """Integrate along `axis` by the trapezoidal rule, over the points `x` or else at the spacing `dx`.

    >>> xp.trapezoid(xp.asarray([1.0, 2.0, 3.0])).item()
    4.0
    """
    y, steps = lists_to_arrays(xp, y, dx if x is None else x)
    y = operand(xp, y)
    place = normalize_axis(axis, y.ndim)
    if x is not None:
        steps = operand(xp, steps)
        steps = along(xp, xp.diff(steps), place, y.ndim) if steps.ndim == 1 else xp.diff(steps, axis=axis)
    y, steps = (floating(xp, each) for each in promote(xp, y, steps))
    wide = widen_half(xp, y)
    length = y.shape[place]
    if steps.ndim == 0 and isinstance(length, int) and length > 1:
        # Each sample has a weight, so that one pass does.
        end = filled(xp, (1,), 0.5, wide)
        weights = xp.concat([end, filled(xp, (length - 2,), 1, wide), end]) * widen_half(xp, steps)
        return cast(xp, xp.sum(wide * along(xp, weights, place, y.ndim), axis=place), y.dtype)
    areas = xp.multiply(widen_half(xp, steps), xp.add(cut(xp, wide, place, 1), cut(xp, wide, place, 0, -1)))
    return cast(xp, xp.sum(xp.divide(areas, 2), axis=axis), y.dtype)


def _between(xp: Namespace, x: Array, knots: Array, values: Array, left: Any, right: Any) -> Array:
    """Interpolate real values at the vector `x`."""
    last = length_of(xp, knots, 0) - 1
    below = xp.clip(xp.searchsorted(knots, x, side="right") - 1, 0, last)
    above = xp.minimum(below + 1, last)
    x0, x1, y0, y1 = (prims.take(xp, table, index, axis=0) for table in (knots, values) for index in (below, above))
    slope = (y1 - y0) / xp.where(x1 == x0, 1.0, x1 - x0)
    # Not `clip`, which would halve the gradient on a knot.
    inside = xp.where(x < x0, x0, xp.where(x > x1, x1, x))
    line = slope * (inside - x0) + y0
    # With an infinite value, one of the two ends may still give a number.
    line = xp.where(xp.isnan(line), xp.where(y0 == y1, y0, slope * (inside - x1) + y1), line)
    line = xp.where((inside == x0) & xp.logical_not(xp.isfinite(slope)), y0, line)
    line = xp.where(
        x < knots[0],
        values[0] if left is None else left,
        xp.where(x > knots[-1], values[-1] if right is None else right, line),
    )
    return xp.where(xp.isnan(x) & (last > 0), math.nan, xp.where(xp.isnan(x), y0, line))


def _interp(xp: Namespace, x: Array, knots: Array, values: Array, left: Any, right: Any, period: float | None) -> Array:
    x, knots, values = as_separate_arrays(xp, x, knots, values)
    if knots.ndim != 1 or lengths_differ(knots.shape, values.shape) or (is_empty(knots) and not is_empty(x)):
        raise error(ValueError, "xp and fp must have one dimension and one length, of at least 1.")
    if period is not None and (period == 0 if type(period) in SCALAR_RANK else is_seen(xp, xp.equal(period, 0))):
        raise error(ValueError, "period must not be zero.")
    values = at_least_default_float(xp, values, x, knots)
    x, knots = (cast(xp, each, xp.result_type(x.dtype, knots.dtype, real_dtype(xp, values))) for each in (x, knots))
    require_dtype(xp, x, ORDERED, "x and xp must be real")
    if is_empty(x):
        return cast(xp, xp.copy(x), values.dtype)
    if period is not None:
        period, left, right = abs(period), None, None
        x, knots = xp.remainder(x, period), xp.remainder(knots, period)
        order = xp.argsort(knots)
        knots, values = take_in_range(xp, knots, order), xp.pad(take_in_range(xp, values, order), 1, mode="wrap")
        knots = xp.concat([knots[-1:] - period, knots, knots[:1] + period])
    ends = [None if end is None else array_beside(xp, end, values, values.dtype) for end in (left, right)]
    parts = [
        _between(xp, flatten(xp, x), knots, part(values), *[None if end is None else part(end) for end in ends])
        for part in ((xp.real, xp.imag) if name_of(xp, values) in COMPLEX else (xp.real,))
    ]
    return xp.reshape(prims.complex(xp, *parts) if len(parts) == 2 else parts[0], shape_of(xp, x))


@public("x xp fp", apart="left right period")
def interp(
    x: Array,
    xp: Array,
    fp: Array,
    left: Scalar | None = None,
    right: Scalar | None = None,
    period: float | None = None,
    *,
    namespace: Namespace,
) -> Array:
    """Interpolate linearly between the values `fp` at the rising points `xp`. Outside them, give `left` and `right`.

    >>> xp.interp(xp.asarray([0.5, 9.0]), xp.asarray([0.0, 1.0]), xp.asarray([0.0, 10.0])).tolist()
    [5.0, 10.0]
    """
    return _interp(namespace, x, xp, fp, left, right, period)


def _three_point(xp: Namespace, f: Array, axis: int, start: Any, stop: Any, weights: tuple[Any, Any, Any]) -> Array:
    """Combine the samples from `start` on, and from one and two later, each up to `stop` plus that offset."""
    terms = [
        xp.multiply(weight, cut(xp, f, axis, start + offset, stop + offset)) for offset, weight in enumerate(weights)
    ]
    return xp.add(xp.add(terms[0], terms[1]), terms[2])


def _distances(xp: Namespace, points: Any, f: Array) -> Array:
    """Subtract neighbouring points, which may be large and close together, and then round to the precision of `f`."""
    dtype = real_dtype(xp, f)
    if isinstance(points, (list, tuple)) and all([type(point) in (int, float) for point in points]):
        return array_beside(xp, [points[place] - points[place - 1] for place in range(1, len(points))], f, dtype)
    points = array_beside(xp, points, f)
    if name_of(xp, points) not in INTEGRAL:
        return cast(xp, xp.diff(widen_half(xp, floating(xp, points))), dtype)
    earlier, later = cut(xp, points, 0, 0, -1), cut(xp, points, 0, 1)
    distances = integer_distance(xp, earlier, later, dtype)
    return xp.where(xp.less(later, earlier), xp.negative(distances), distances)


def _derivative(xp: Namespace, f: Array, axis: int, spacing: Any, edge_order: int) -> Array:
    n = length_of(xp, f, axis)
    if isinstance(n, int) and n <= edge_order:
        raise error(ValueError, f"edge_order={edge_order} needs at least {edge_order + 1} samples along each axis.")
    given = lists_to_arrays(xp, f, spacing)[1]
    is_even = getattr(given, "ndim", 0) == 0
    if is_even:
        steps = array_beside(xp, spacing, f, real_dtype(xp, f))
    else:
        if lengths_differ(operand(xp, given).shape, (f.shape[axis],)):
            raise error(ValueError, "a spacing must be a number, or a vector as long as its axis.")
        steps = along(xp, _distances(xp, spacing, f), axis, f.ndim)

    def step(start: Any, stop: Any) -> Array:
        return steps if is_even else cut(xp, steps, axis, start, stop)

    def slope(start: Any, stop: Any, reach: int, run_length: Array) -> Array:
        return xp.divide(
            xp.subtract(cut(xp, f, axis, start + reach, stop + reach), cut(xp, f, axis, start, stop)), run_length
        )

    a, b = step(0, n - 2), step(1, n - 1)
    middle = slope(0, n - 2, 2, a + b)
    if not is_even:
        # Even points take the central difference, which an infinite sample between its two does not spoil.
        uneven = _three_point(xp, f, axis, 0, n - 2, (-b / (a * (a + b)), (b - a) / (a * b), a / (b * (a + b))))
        middle = xp.where(xp.all(steps == step(0, 1)), middle, uneven)
    if edge_order == 1:
        return xp.concat([slope(0, 1, 1, step(0, 1)), middle, slope(n - 2, n - 1, 1, step(n - 2, n - 1))], axis=axis)
    a, b = step(0, 1), step(1, 2)
    head = _three_point(xp, f, axis, 0, 1, (-(2 * a + b) / (a * (a + b)), (a + b) / (a * b), -a / (b * (a + b))))
    a, b = step(n - 3, n - 2), step(n - 2, n - 1)
    tail = _three_point(xp, f, axis, n - 3, n - 2, (b / (a * (a + b)), -(a + b) / (a * b), (2 * b + a) / (b * (a + b))))
    return xp.concat([head, middle, tail], axis=axis)


@public("f", apart="varargs")
def gradient(f: Array, *varargs: Any, axis: Axes = None, edge_order: int = 1, xp: Namespace) -> Any:
    """Return the derivative along each axis by central differences, and by one-sided ones at the ends.

    `varargs` is one spacing for all axes, or for each a spacing or the coordinates of its samples.

    >>> xp.gradient(xp.asarray([1.0, 2.0, 4.0])).tolist()
    [1.0, 1.5, 2.0]
    """
    check_choice("edge_order", edge_order, (1, 2))
    f = as_array(xp, f)
    require_dtype(xp, f, ALL - {"bool"}, "it takes numeric arrays")
    f, axes = floating(xp, f), normalize_axes(axis, f.ndim)
    spacings = varargs or (1.0,)
    if len(spacings) == 1 and xp.ndim(spacings[0]) == 0:
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise error(TypeError, f"give one spacing, or one for each of the {len(axes)} axes.")
    results = [
        cast(xp, _derivative(xp, widen_half(xp, f), each, spacing, edge_order), f.dtype)
        for each, spacing in zip(axes, spacings, strict=True)
    ]
    return results[0] if len(results) == 1 else tuple(results)


@prims.correlate.generic_body
def _correlate(signal: Array, taps: Array, *, before: int, length: int, xp: Namespace) -> Array:
    """Return `length` sums of `signal[i + j - before] * taps[j]` over j, a bounded block of products at a time."""
    count, size = taps.shape[0], signal.shape[0]
    width = min(count, _BLOCK_ELEMENTS)
    height = _BLOCK_ELEMENTS // width
    pieces = []
    for top in range(0, length, height):
        rows = along(xp, iota(xp, min(height, length - top), signal) + (top - before), 0, 2)
        sums = []
        for left in range(0, count, width):
            weights = cut(xp, taps, 0, left, left + width)
            positions = rows + (iota(xp, weights.shape[0], signal) + left)
            inside = xp.clip(positions, 0, size - 1)
            windows = xp.reshape(prims.take(xp, signal, flatten(xp, inside), axis=0), positions.shape)
            # Masking the product, rather than padding with zeros, keeps an infinite tap from giving NaN.
            sums.append(xp.sum(xp.where(inside == positions, xp.multiply(windows, weights), False), 1, signal.dtype))
        pieces.append(xp.sum(xp.stack(sums), 0, signal.dtype))
    return xp.concat(pieces)


def _vectors(xp: Namespace, a: Array, v: Array, mode: str, *, least_rank: int) -> tuple[Array, Array]:
    check_choice("mode", mode, ("full", "same", "valid"))
    a, v = as_promoted_arrays(xp, a, v)
    if any(not least_rank <= x.ndim <= 1 or is_empty(x) for x in (a, v)):
        raise error(ValueError, "both arrays must have one dimension, and must not be empty.")
    return flatten(xp, a), flatten(xp, v)


def _slide(xp: Namespace, signal: Array, taps: Array, mode: str) -> Array:
    """Correlate without conjugating, where `taps` is not the longer."""
    size, count = known_length(signal, 0), known_length(taps, 0)
    before, length = {
        "full": (count - 1, size + count - 1),
        "same": (count // 2, size),
        "valid": (0, size - count + 1),
    }[mode]
    return cast(
        xp,
        prims.correlate(xp, widen_half(xp, signal), widen_half(xp, taps), before=before, length=length),
        signal.dtype,
    )


def _convolve_any_lengths(xp: Namespace, a: Array, v: Array, mode: str, *, is_correlation: bool) -> Array:
    """Convolve in full, and cut out what the mode keeps. That depends on which vector turns out to be the shorter."""
    signal, taps = (v, a) if is_known(*a.shape) else (a, v)
    (size,), (count,) = shape_of(xp, signal), shape_of(xp, taps)
    with xp._backend.tracing.index_arithmetic():
        shorter, longer = xp.minimum(size, count), xp.maximum(size, count)
        refuse_if(xp, shorter == 0, ValueError, "the arrays must not be empty.")
        positions = along(xp, iota(xp, xp.maximum(size + count - 1, 0), a), 0, 2) - iota(xp, count, a)
        inside = xp.maximum(xp.minimum(positions, size - 1), 0)
        # NumPy centres a correlation the other way if it has swapped the vectors.
        is_swapped = is_correlation and length_of(xp, a, 0) < length_of(xp, v, 0)
        centre = (shorter - 1 + is_swapped) // 2
        start, stop = {"full": (0, None), "same": (centre, centre + longer), "valid": (shorter - 1, longer)}[mode]
    products = take_in_range(xp, never_empty(xp, widen_half(xp, signal)), inside) * widen_half(xp, taps)
    full = xp.sum(xp.where(inside == positions, products, False), 1, products.dtype)
    return cast(xp, cut(xp, full, 0, start, stop), a.dtype)


@public("a v")
def correlate(a: Array, v: Array, mode: str = "valid", *, xp: Namespace) -> Array:
    """Return the cross-correlation of two vectors, conjugating `v`; `mode` is "valid", "same" or "full".

    >>> xp.correlate(xp.asarray([1, 2, 3]), xp.asarray([1, 10])).tolist()
    [21, 32]
    """
    a, v = _vectors(xp, a, v, mode, least_rank=1)
    if not is_known(open_length(xp, a, 0), open_length(xp, v, 0)):
        return _convolve_any_lengths(xp, a, xp.flip(xp.conj(v)), mode, is_correlation=True)
    if known_length(a, 0) < known_length(v, 0):
        return xp.flip(_slide(xp, xp.conj(v), a, mode))
    return _slide(xp, a, xp.conj(v), mode)


@public("a v")
def convolve(a: Array, v: Array, mode: str = "full", *, xp: Namespace) -> Array:
    """Return the convolution of two vectors; `mode` is "full", "same" or "valid".

    >>> xp.convolve(xp.asarray([1, 2, 3]), xp.asarray([1, 10])).tolist()
    [1, 12, 23, 30]
    """
    a, v = _vectors(xp, a, v, mode, least_rank=0)
    if not is_known(open_length(xp, a, 0), open_length(xp, v, 0)):
        return _convolve_any_lengths(xp, a, v, mode, is_correlation=False)
    signal, taps = (v, a) if known_length(a, 0) < known_length(v, 0) else (a, v)
    return _slide(xp, signal, xp.flip(taps), mode)
