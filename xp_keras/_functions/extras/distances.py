"""Distances between the rows of two matrices, as in `scipy.spatial.distance`.

They come from the differences, since the shortcut through a matrix product loses the distance between near points.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import ORDERED
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import broadcast_lengths, is_empty, is_known, length_of, shape_of
from xp_keras._core.transformations import Arrays, Derivative
from xp_keras._core.typing import Array, Namespace
from xp_keras._operands.axes import cut
from xp_keras._operands.checks import can_check, checked_shape, lengths_clash
from xp_keras._operands.creation import filled, length_as
from xp_keras._operands.derivatives import detached, or_zeros
from xp_keras._operands.dtypes import require_dtype
from xp_keras._operands.lists import lists_to_arrays
from xp_keras._operands.loops import over_rows
from xp_keras._operands.promotion import cast, promote_floating, widen_half

_POWERS = {
    "euclidean": 2.0,
    "sqeuclidean": 2.0,
    "cityblock": 1.0,
    "chebyshev": math.inf,
    "cosine": 2.0,
    "correlation": 2.0,
    "hamming": 0.0,
}
#: The differences of several features are held at once while they have at most this many elements.
_AT_ONCE = 2**18


def _over_features(
    xp: Namespace, step: Callable[..., tuple[Arrays, Arrays]], init: Arrays, features: Arrays
) -> tuple[Arrays, Arrays]:
    """Call `step(carry, *blocks)` on blocks along the first axis of the features, and join its other results."""
    count, shape = features[0].shape[0], init[0].shape
    width = max(_AT_ONCE // max(math.prod(shape), 1), 1) if is_known(count, *shape) else 1
    if is_known(count) and width >= count:
        return step(init, *features)
    if width == 1:
        carry, rows = over_rows(xp, lambda carry, own: step(carry, *[x[None] for x in own]), init, features)
        return carry, [x[:, 0] for x in rows]
    whole = count - count % width
    blocks = [xp.reshape(cut(xp, x, 0, 0, whole), (whole // width, width, *x.shape[1:])) for x in features]
    carry, rows = over_rows(xp, lambda carry, own: step(carry, *own), init, blocks)
    rows = [xp.reshape(x, (whole, *x.shape[2:])) for x in rows]
    if whole == count:
        return carry, rows
    carry, last = step(carry, *[cut(xp, x, 0, whole) for x in features])
    return carry, [xp.concat(pair) for pair in zip(rows, last, strict=True)]


def _differences(a: Array, b: Array) -> Array:
    return a[..., :, None] - b[..., None, :]


def _added(xp: Namespace, total: Array, terms: Array) -> Array:
    return xp.reshape(total + (terms[0] if terms.shape[0] == 1 else xp.sum(terms, axis=0)), shape_of(xp, total))


def _totals(xp: Namespace, a: Array, b: Array, p: float, unit: Array | None) -> Array:
    """Return the sums of `abs(a - b)**p`, or the greatest difference. `a` and `b` have the features first."""

    def step(carry: Arrays, a: Array, b: Array) -> Any:
        if p == 0:
            return [_added(xp, carry[0], cast(xp, a[..., :, None] != b[..., None, :], a.dtype))], []
        gaps = _differences(a, b) if unit is None else _differences(a, b) / unit
        if p == math.inf:
            return [xp.reshape(xp.maximum(carry[0], xp.max(xp.abs(gaps), axis=0)), shape_of(xp, carry[0]))], []
        return [_added(xp, carry[0], gaps * gaps if p == 2 else xp.abs(gaps) if p == 1 else xp.abs(gaps) ** p)], []

    return _over_features(xp, step, [filled(xp, (*shape_of(xp, a)[1:], length_of(xp, b, -1)), 0, a)], [a, b])[0][0]


def _slopes(
    xp: Namespace, p: float, is_squared: bool, distances: Array, a: Array, b: Array
) -> Callable[[Array], Array]:
    """Return the function from differences to the derivatives by them. At a distance of 0 they are 0."""
    if is_squared:
        return lambda gaps: gaps * 2
    if p == 1:
        return xp.sign
    if p == math.inf:
        (fixed,) = detached(xp, [distances])

        def hits(gaps: Array) -> Array:
            return cast(xp, xp.abs(gaps) == fixed, gaps.dtype)

        ties = _over_features(
            xp,
            lambda carry, a, b: ([_added(xp, carry[0], hits(_differences(a, b)))], []),
            [xp.zeros_like(fixed)],
            detached(xp, [a, b]),
        )[0][0]
        return lambda gaps: xp.sign(gaps) * hits(gaps) / ties
    inverse = xp.where(distances == 0, 0.0, 1 / xp.where(distances == 0, 1.0, distances))
    if p == 2:
        return lambda gaps: gaps * inverse
    return lambda gaps: xp.sign(gaps) * xp.where((gaps == 0) | (inverse == 0), 1.0, xp.abs(gaps) * inverse) ** (p - 1)


def _push(p: float, is_squared: bool, xp: Namespace, arrays: Arrays, tangents: Arrays) -> Arrays:
    slopes = _slopes(xp, p, is_squared, *arrays)

    def step(carry: Arrays, a: Array, b: Array, *moves: Array) -> tuple[Arrays, Arrays]:
        return [_added(xp, carry[0], slopes(_differences(a, b)) * _differences(*moves))], []

    return _over_features(xp, step, [xp.zeros_like(arrays[0])], [*arrays[1:], *or_zeros(xp, tangents, arrays[1:])])[0]


def _pull(p: float, is_squared: bool, xp: Namespace, arrays: Arrays, given: Arrays, wanted: Sequence[bool]) -> Arrays:
    slopes = _slopes(xp, p, is_squared, *arrays)

    def step(carry: Arrays, a: Array, b: Array) -> tuple[Arrays, Arrays]:
        terms = slopes(_differences(a, b)) * given[0]
        return carry, [xp.sum(terms, axis=-1), -xp.sum(terms, axis=-2)]

    found = _over_features(xp, step, [xp.zeros_like(given[0])], arrays[1:])[1]
    return [xp.reshape(x, shape_of(xp, like)) for x, like in zip(found, arrays[1:], strict=True)]


def _squares_are_in_range(xp: Namespace, x: Array) -> bool:
    """Whether no difference of such coordinates can have a square that overflows or vanishes."""
    return can_check(xp, x) and bool(xp.all((xp.abs(x) < 2.0**50) & ((xp.abs(x) > 2.0**-40) | (x == 0))))


def _minkowski(xp: Namespace, a: Array, b: Array, p: float, is_squared: bool) -> Array:
    first, second = detached(xp, [a, b])
    if is_squared or p in (0, 1, math.inf):
        found = _totals(xp, first, second, p, None)
    elif p == 2 and _squares_are_in_range(xp, first) and _squares_are_in_range(xp, second):
        found = xp.sqrt(_totals(xp, first, second, p, None))
    else:
        greatest = _totals(xp, first, second, math.inf, None)
        unit = xp.where((greatest > 0) & (greatest < math.inf), greatest, 1.0)
        found = _totals(xp, first, second, p, unit) ** (1 / p) * unit
    own = xp._backend.transformations
    if p == 0 or not own.may_differentiate(a, b):
        return found
    rules = [functools.partial(each, p, is_squared) for each in (_push, _pull)]
    return own.with_derivative(xp, Derivative(1, 2, *rules), [found, a, b])[0]


@public("XA XB")
def cdist(XA: Array, XB: Array, metric: str = "euclidean", *, p: float = 2.0, xp: Namespace) -> Array:
    """Return the distance from each row of `XA` to each row of `XB`. Further leading axes broadcast.

    `metric` is "euclidean", "sqeuclidean", "cityblock", "chebyshev", "minkowski" with `p`, "cosine", "correlation" or
    "hamming". Its memory is in proportion to the result, and a distance of 0 has a gradient of 0.

    >>> xp.cdist(xp.asarray([[0.0, 0.0]]), xp.asarray([[3.0, 4.0], [0.0, 1.0]])).tolist()
    [[5.0, 1.0]]
    """
    check_choice("metric", metric, (*_POWERS, "minkowski"))
    given: list[Any] = promote_floating(xp, *lists_to_arrays(xp, XA, XB))
    require_dtype(xp, given[0], ORDERED, "it takes real arrays")
    a, b = (widen_half(xp, x) for x in given)
    if a.ndim < 2 or b.ndim < 2 or lengths_clash(xp, checked_shape(xp, a)[-1:], checked_shape(xp, b)[-1:]):
        raise error(
            ValueError,
            f"XA and XB must be matrices of equal width, not of shapes {tuple(a.shape)} and {tuple(b.shape)}.",
        )
    if not p > 0 or (p != 2 and metric != "minkowski"):
        raise error(ValueError, f"p must be positive, and goes with metric='minkowski'. It is {p}, with {metric!r}.")
    stack, count = broadcast_lengths(shape_of(xp, a)[:-2], shape_of(xp, b)[:-2]), length_of(xp, a, -1)
    is_angle = metric in ("cosine", "correlation")
    if is_empty(a) or is_empty(b):
        return filled(
            xp,
            (*stack, length_of(xp, a, -2), length_of(xp, b, -2)),
            math.nan if is_angle or metric == "hamming" else 0,
            given[0],
        )
    if is_angle:
        a, b = (x - xp.mean(x, axis=-1, keepdims=True) if metric == "correlation" else x for x in (a, b))
        a, b = (x / xp.linalg.vector_norm(x, axis=-1, keepdims=True) for x in (a, b))
    b = xp.reshape(b, (*shape_of(xp, b)[:-1], count))
    a, b = (prims.copy(xp, xp.moveaxis(xp.broadcast_to(x, (*stack, *shape_of(xp, x)[-2:])), -1, 0)) for x in (a, b))
    found = _minkowski(xp, a, b, _POWERS.get(metric, float(p)), is_angle or metric == "sqeuclidean")
    if metric == "hamming":
        found = found / length_as(xp, count, found)
    return cast(xp, found * 0.5 if is_angle else found, given[0].dtype)
