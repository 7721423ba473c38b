"""Reading an array between its elements."""

import functools
import itertools
import math
from collections.abc import Sequence

from xp_keras._core.declaration import public
from xp_keras._core.dtypes import BITS, EXACT, INTEGER_RANGE, NUMERIC, REAL
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import is_empty, shape_of
from xp_keras._core.typing import Array, Dim, Namespace, Scalar
from xp_keras._operands.axes import flatten
from xp_keras._operands.checks import any_of
from xp_keras._operands.creation import length_as
from xp_keras._operands.dtypes import can_use_float64, default_float, index_dtype, name_of, require_dtype
from xp_keras._operands.indexing.bounds import take_in_range
from xp_keras._operands.lists import array_beside, as_separate_arrays
from xp_keras._operands.promotion import cast, floating, widen_half

_MODES = ("constant", "grid-constant", "nearest", "reflect", "grid-mirror", "mirror", "wrap", "grid-wrap")


def _at_least_one(xp: Namespace, number: Dim) -> Dim:
    return max(number, 1) if isinstance(number, int) else xp.maximum(number, 1)


def _folded(xp: Namespace, x: Array, n: Dim, mode: str) -> Array:
    """Bring coordinates into the array, or for the modes of a grid to at most one cell beyond it."""
    if mode == "grid-constant":
        return xp.where(x < -1, -1, xp.where(x > n, n, x))
    if mode == "grid-wrap":
        return xp.remainder(x, n)
    inside = x
    if mode in ("reflect", "grid-mirror"):
        inside = n - 0.5 - xp.abs(xp.remainder(x + 0.5, 2 * n) - n)
    elif mode == "mirror":
        inside = n - 1 - xp.abs(xp.remainder(x, 2 * _at_least_one(xp, n - 1)) - (n - 1))
    elif mode == "wrap":
        # As in SciPy, the first and the last element overlap, and a whole number of periods back gives the last.
        period = _at_least_one(xp, n - 1)
        inside = xp.where(x < 0, period - xp.remainder(-x, period), xp.remainder(x, period))
    # Not `clip`, which would halve the gradient at the ends.
    x = xp.where((x < 0) | (x > n - 1), inside, x)
    return xp.where(x < 0, 0, xp.where(x > n - 1, n - 1, x))


def _read(xp: Namespace, input: Array, indices: Sequence[Array], mode: str) -> tuple[Array, Array]:
    """Return the elements at whole floats, and where those lie beyond the array."""
    places: Array = 0
    beyond: list[Array] = []
    with xp._backend.tracing.index_arithmetic():
        for floats, length in zip(indices, shape_of(xp, input), strict=True):
            index = cast(xp, xp.where(xp.isnan(floats), 0, floats), index_dtype(xp))
            index = xp.where(index >= length, index - length, index) if mode == "grid-wrap" else index
            inside = xp.maximum(xp.minimum(index, length - 1), 0)
            places, beyond = places * length + inside, [*beyond, inside != index]
    return take_in_range(xp, flatten(xp, input), places), any_of(xp, beyond)


def _is_outside(xp: Namespace, input: Array, rows: Sequence[Array]) -> Array:
    lengths = [length_as(xp, length, row) for length, row in zip(shape_of(xp, input), rows, strict=True)]
    return any_of(xp, [(x < 0) | (x > n - 1) for x, n in zip(rows, lengths, strict=True)])


def _all_folded(xp: Namespace, input: Array, rows: Sequence[Array], mode: str) -> list[Array]:
    return [_folded(xp, x, length_as(xp, n, x), mode) for x, n in zip(rows, shape_of(xp, input), strict=True)]


def _nearest(xp: Namespace, input: Array, rows: Sequence[Array], fill: Array, mode: str) -> Array:
    near = _all_folded(xp, input, rows, mode)
    if mode == "mirror":
        # Half a cell beyond the last element, SciPy rounds before it mirrors.
        lengths = [length_as(xp, n, x) for x, n in zip(rows, shape_of(xp, input), strict=True)]
        ties = [
            (x > 0) & (xp.remainder(x, 2 * _at_least_one(xp, n - 1)) == n - 0.5)
            for x, n in zip(rows, lengths, strict=True)
        ]
        near = [xp.where(is_tie, x - 0.25, x) for x, is_tie in zip(near, ties, strict=True)]
    # Adding a half first would round.
    y, is_beyond = _read(xp, input, [xp.where(x - xp.floor(x) < 0.5, xp.floor(x), xp.ceil(x)) for x in near], mode)
    if mode in ("constant", "grid-constant"):
        y = xp.where(_is_outside(xp, input, rows) if mode == "constant" else is_beyond, fill, y)
    return xp.where(any_of(xp, [xp.isnan(x) for x in near]), fill if name_of(xp, y) in EXACT else math.nan, y)


def _linear(xp: Namespace, input: Array, rows: Sequence[Array], fill: Array, mode: str) -> Array:
    near, sides, total = _all_folded(xp, input, rows, mode), [], []
    for x, length in zip(near, shape_of(xp, input), strict=True):
        lower = xp.stop_gradient(xp.floor(x))
        if mode not in ("grid-constant", "grid-wrap"):
            # On the last element, the slope is that from the one before.
            lower = xp.minimum(lower, _at_least_one(xp, length_as(xp, length, x) - 1) - 1)
        sides.append([(lower, 1 - (x - lower)), (lower + 1, x - lower)])
    for corner in itertools.product(*sides):
        values, is_beyond = _read(xp, input, [index for index, _ in corner], mode)
        values, weight = cast(xp, values, fill.dtype), functools.reduce(xp.multiply, [each for _, each in corner])
        if mode == "grid-constant":
            values = xp.where(is_beyond, fill, values)
        # A neighbour of no weight spreads no NaN. A finite one stays, for the slope.
        total.append(xp.where((weight == 0) & ~xp.isfinite(values), 0, values) * weight)
    y = functools.reduce(xp.add, total)
    return xp.where(_is_outside(xp, input, rows), fill, y) if mode == "constant" else y


def _in_dtype_of(xp: Namespace, y: Array, like: Array, fill: Array) -> Array:
    """For integers, round half away from zero and saturate, as SciPy does."""
    if name_of(xp, like) not in EXACT:
        return cast(xp, y, like.dtype)
    low, high = INTEGER_RANGE[name_of(xp, like)]
    y = xp.where(xp.isnan(y), xp.nan_to_num(fill), y)
    rounded = xp.sign(y) * xp.floor(xp.abs(y) + 0.5)
    is_high = rounded >= float(high)
    return xp.where(is_high, high, cast(xp, xp.where(is_high, 0, xp.maximum(rounded, float(low))), like.dtype))


@public(apart="input coordinates")
def map_coordinates(
    input: Array,
    coordinates: Array,
    *,
    order: int,
    mode: str = "constant",
    cval: Scalar = 0.0,
    xp: Namespace,
) -> Array:
    """Read `input` at fractional indices: the nearest element with `order=0`, and linearly with `order=1`.

    `coordinates` has a row for each axis. The modes are SciPy's. "constant" gives `cval` beyond the first and the last
    element, and "grid-constant" fades into it. The others are "nearest", "reflect", "mirror", "wrap" and "grid-wrap".

    >>> xp.map_coordinates(xp.asarray([0.0, 10.0]), xp.asarray([[0.25, 2.0]]), order=1).tolist()
    [2.5, 0.0]
    """
    check_choice("order", order, (0, 1))
    check_choice("mode", mode, _MODES)
    is_listed = isinstance(coordinates, (list, tuple))
    input, *rows = as_separate_arrays(xp, input, *(coordinates if is_listed else [coordinates]))
    rows = rows if is_listed else list(xp.unstack(rows[0])) if rows[0].ndim else []
    if input.ndim == 0 or len(rows) != input.ndim or is_empty(input):
        raise error(
            ValueError,
            f"the input must have elements, and coordinates a row for each of its {input.ndim} axes, not {len(rows)}.",
        )
    require_dtype(xp, input, NUMERIC, "the input must be numbers")
    for row in rows:
        require_dtype(xp, row, REAL, "the coordinates must be real numbers")
    rows = [widen_half(xp, floating(xp, row)) for row in xp.broadcast_arrays(*rows)]
    wide = xp.result_type(input.dtype if name_of(xp, input) not in EXACT else default_float(xp), *rows)
    if name_of(xp, input) in EXACT and BITS[name_of(xp, input)] > 16 and can_use_float64(xp, input):
        wide, rows = xp.float64, [cast(xp, row, xp.float64) for row in rows]
    fill = array_beside(xp, cval, input, wide)
    if fill.ndim:
        raise error(ValueError, f"cval must be one number, not an array of shape {tuple(fill.shape)}.")
    if order == 0:
        return _nearest(xp, input, rows, _in_dtype_of(xp, fill, input, fill), mode)
    return _in_dtype_of(xp, _linear(xp, input, rows, fill, mode), input, fill)
