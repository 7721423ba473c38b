"""Resampling, one axis at a time. Samples stand in the middles of their cells."""

import functools

from xp_keras import _primitives as prims
from xp_keras._core.shapes import is_known, length_of
from xp_keras._core.typing import Array, Dim, Namespace, Shape
from xp_keras._derived.halves import widening_body
from xp_keras._operands.axes import along
from xp_keras._operands.creation import fresh, iota, length_as
from xp_keras._operands.indexing.bounds import take_in_range
from xp_keras._operands.promotion import cast

_RADIUS = {"linear": 1, "cubic": 2}
#: Up to this length, float32 places a sample to a two-thousandth of a cell.
LONGEST_FOR_A_KERNEL = 2**12


def cubic_slope(antialias: bool) -> float:
    """Return the parameter of Keys' filter. With antialiasing torch follows Pillow, and without it OpenCV."""
    return -0.5 if antialias else -0.75


def suits_a_kernel(old: Shape, new: Shape, method: str) -> bool:
    """Kernels place the samples in float32. That must not move them far, nor across the border of a nearest cell."""
    if method != "nearest":
        return all([length <= LONGEST_FOR_A_KERNEL for length in (*old, *new) if is_known(length)])
    return is_known(*old, *new) and all(
        [a & -a <= b & -b and a * b < 2**21 for a, b in zip(old, new, strict=True) if a != b]
    )


def _sources(xp: Namespace, old: Dim, new: Dim, like: Array, offset: Dim) -> tuple[Array, Array]:
    """Return the whole and the fractional part of `((2 * i + 1) * old - offset) / (2 * new)`, exactly."""
    with xp._backend.tracing.index_arithmetic():
        odd = iota(xp, new, like) * 2 + 1
        ratio = length_as(xp, old, like) / length_as(xp, 2 * new, like)
        guess = cast(xp, cast(xp, odd, like.dtype) * ratio, odd.dtype)
        # Should the two products wrap in 32 bits, their difference is right.
        rest = odd * old - guess * (2 * new) - offset
        carry = rest // (2 * new)
        return guess + carry, cast(xp, rest - carry * (2 * new), like.dtype) / length_as(xp, 2 * new, like)


def _filter(xp: Namespace, distances: Array, method: str, slope: float) -> Array:
    if method == "linear":
        return xp.maximum(1 - distances, 0)
    near = ((slope + 2) * distances - (slope + 3)) * distances * distances + 1
    far = slope * (distances - 1) * xp.square(distances - 2)
    return xp.where(distances < 1, near, xp.where(distances < 2, far, 0))


def _taps(xp: Namespace, old: Dim, new: Dim, like: Array, method: str, antialias: bool) -> tuple[Array, Array]:
    """Return the positions and the weights, with a column for each new sample."""
    whole, fraction = _sources(xp, old, new, like, new)
    radius, scale = _RADIUS[method], 1.0
    with xp._backend.tracing.index_arithmetic():
        if antialias:
            wider = max(old, new) if is_known(old, new) else xp.maximum(old, new)
            radius, scale = (radius * wider + new - 1) // new, length_as(xp, wider, like) / length_as(xp, new, like)
        offsets = along(xp, iota(xp, 2 * radius, like) - (radius - 1), 0, 2)
        positions = whole + offsets
        inside = xp.maximum(xp.minimum(positions, old - 1), 0)
    weights = _filter(xp, xp.abs(cast(xp, offsets, like.dtype) - fraction) / scale, method, cubic_slope(antialias))
    if not antialias:
        return inside, weights
    weights = xp.where(inside == positions, weights, 0)
    with xp._backend.tracing.index_arithmetic():
        # A tap of no weight reads a sample that counts anyway, so that it spreads no NaN.
        inside = xp.where(weights == 0, _sources(xp, old, new, like, 0)[0], inside)
    return inside, weights / xp.sum(weights, axis=0)


@widening_body(prims.resize)
def resize(x: Array, *, shape: Shape, method: str, antialias: bool, xp: Namespace) -> Array:
    """Give the spatial axes these lengths."""
    y = x
    for axis, new in reversed(list(enumerate(shape, 2))):
        old = length_of(xp, x, axis)
        if is_known(old, new) and old == new:
            continue
        if method == "nearest":
            y = take_in_range(xp, y, _sources(xp, old, new, x, 0)[0], axis)
        else:
            positions, weights = _taps(xp, old, new, x, method, antialias)
            weights = xp.expand_dims(weights, tuple(range(2, x.ndim - axis + 1)))
            if antialias:
                y = xp.sum(take_in_range(xp, y, positions, axis) * weights, axis=axis)
            else:
                taps = zip(xp.unstack(positions), xp.unstack(weights), strict=True)
                y = functools.reduce(xp.add, [take_in_range(xp, y, own, axis) * weight for own, weight in taps])
    return fresh(xp, y, x)
