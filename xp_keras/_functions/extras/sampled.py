"""Functions that are given by samples or coefficients: interpolation and calculus."""

import math
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import ALL, COMPLEX, INTEGRAL, ORDERED
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import is_empty, length_of, normalize_axes, normalize_axis, shape_of
from xp_keras._core.typing import Array, Axes, Namespace, Scalar
from xp_keras._functions.extras.comparison import integer_distance
from xp_keras._operands.axes import along, cut, flatten
from xp_keras._operands.checks import checked_shape, is_seen, is_shorter, lengths_clash, refuse_if
from xp_keras._operands.creation import filled
from xp_keras._operands.dtypes import SCALAR_RANK, name_of, real_dtype, require_dtype
from xp_keras._operands.indexing.bounds import take_in_range
from xp_keras._operands.lists import array_beside, as_array, as_promoted_arrays, as_separate_arrays, lists_to_arrays
from xp_keras._operands.promotion import at_least_default_float, cast, floating, operand, promote, widen_half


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
    total, coefficients = xp.zeros_like(wide), xp.unstack(widen_half(xp, p))
    for place, coefficient in enumerate(coefficients):
        # The first product is 0. Its gradient would be 0 times the highest power, which can overflow.
        factor = xp.stop_gradient(wide) if place == 0 and len(coefficients) > 1 else wide
        total = xp.add(xp.multiply(total, factor), coefficient)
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
    if (
        knots.ndim != 1
        or lengths_clash(xp, checked_shape(xp, knots), checked_shape(xp, values))
        or (is_empty(knots) and not is_empty(x))
    ):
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
    message = f"edge_order={edge_order} needs at least {edge_order + 1} samples along each axis."
    refuse_if(xp, is_shorter(xp, n, edge_order + 1), ValueError, message)
    given = lists_to_arrays(xp, f, spacing)[1]
    is_even = getattr(given, "ndim", 0) == 0
    if is_even:
        steps = array_beside(xp, spacing, f, real_dtype(xp, f))
    else:
        if lengths_clash(xp, checked_shape(xp, operand(xp, given)), (checked_shape(xp, f)[axis],)):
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
