"""Shuffling, and choosing among elements or categories."""

import math
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import FORMAT, INTEGRAL, ORDERED
from xp_keras._core.errors import check_choice, error, no_values, type_name
from xp_keras._core.shapes import is_known, length_of, normalize_axis, replace_at, shape_of, size_of
from xp_keras._core.typing import Array, Dim, DType, Namespace, Shape, ShapeLike
from xp_keras._derived.running_totals import totals_in_integers
from xp_keras._functions.random.arguments import as_key, check_fits, drawn_shape
from xp_keras._functions.random.discrete import in_unsigned_order, integers_between
from xp_keras._functions.random.streams import count_of, fractions, two_fractions, two_keys, words
from xp_keras._functions.standard.sorting import order_by_keys
from xp_keras._operands.axes import cut
from xp_keras._operands.checks import checked_shape, is_seen, is_shorter, lengths_clash, refuse_if
from xp_keras._operands.creation import filled, fresh, iota
from xp_keras._operands.dtypes import can_use_float64, name_of, python_scalar, require_dtype
from xp_keras._operands.indexing.bounds import take_in_range
from xp_keras._operands.lists import array_beside
from xp_keras._operands.promotion import LISTS, cast

#: A shuffle sorts by random words once for each of these that its size exceeds. Then the words of all rounds can
#: take more values than the cube of the size, and a tie is rare.
_SIZES_FOR_ANOTHER_SORT = (1, 1625, 2642245)
_MODES = (None, "low", "high")


def _population(xp: Namespace, given: Any, key: Array, axis: int, what: str) -> tuple[Array | None, Dim, int]:
    """Return the array, its length and its axis. An integer stands for the numbers below it, and gives no array."""
    tracing, count = xp._backend.tracing, given
    if not tracing.is_symbolic(given):
        array = array_beside(xp, given, key) if isinstance(given, LISTS) else xp._backend.arrays.adopt(given)
        if array is None:
            if not isinstance(count := python_scalar(given), int):
                raise error(TypeError, f"{what} must be an integer or one of its arrays, not {type_name(given)}.")
        elif array.ndim:
            axis = normalize_axis(axis, array.ndim)
            return array, length_of(xp, array, axis), axis
        else:
            require_dtype(xp, array, INTEGRAL, f"{what} must have an axis or be an integer")
            if not (tracing.is_concrete(array) or tracing.has_unknown_lengths):
                raise no_values()
            count = int(array) if tracing.is_concrete(array) else array
    return None, drawn_shape(xp, (count,))[0], normalize_axis(axis, 1)


def _shuffled(xp: Namespace, key: Array, x: Array, axis: int) -> Array:
    """Shuffle each 1-d slice of `x` along `axis`."""
    shape, size = shape_of(xp, x), size_of(xp, x)
    for limit in _SIZES_FOR_ANOTHER_SORT:
        if is_known(size) and size <= limit:
            break
        key, own = two_keys(xp, key)
        ranks = in_unsigned_order(xp, words(xp, own, shape))
        if not is_known(size):
            # A stable sort of equal ranks moves nothing.
            ranks = xp.where(xp.greater(size, limit), ranks, 0)
        x = prims.take_along_axis(xp, x, prims.argsort(xp, ranks, axis=axis), axis=axis)
    return x


def _shuffled_positions(xp: Namespace, key: Array, count: Dim) -> Array:
    return _shuffled(xp, key, cast(xp, iota(xp, count, key), xp.int32), 0)


@public(apart="key x")
def permutation(key: Array, x: int | Array, axis: int = 0, independent: bool = False, *, xp: Namespace) -> Array:
    """Return `x` shuffled along `axis`, or for an integer the numbers below it, in int32.

    With `independent`, each 1-d slice along the axis has an order of its own.

    >>> xp.random.permutation(xp.random.key(0), 5).tolist()
    [0, 1, 4, 3, 2]
    """
    key = as_key(xp, key)
    array, count, axis = _population(xp, x, key, axis, "x")
    if array is None:
        return _shuffled_positions(xp, key, count)
    if independent or array.ndim == 1:
        return fresh(xp, _shuffled(xp, key, array, axis), array)
    return take_in_range(xp, array, _shuffled_positions(xp, key, count), axis)


def _weights(xp: Namespace, given: Any, key: Array, what: str) -> Array:
    """Return probabilities or logits in float32, unless they come in float64."""
    array = array_beside(xp, given, key, xp.float32 if isinstance(given, LISTS) else None)
    require_dtype(xp, array, ORDERED, f"{what} must be real")
    return array if name_of(xp, array) == "float64" else cast(xp, array, xp.float32)


def _gumbel_noise(xp: Namespace, key: Array, shape: Shape, mode: str | None, dtype: DType) -> Array:
    """Return noise with which each logit is the greatest with a chance in proportion to its exponential."""
    tiny = FORMAT["float32"].smallest_normal
    if mode == "high":
        coarse, fine = two_fractions(xp, key, shape)
        # Near 1, the fine part would be rounded, and the sum perhaps up to 1.
        refined = xp.where(xp.less(coarse, 0.5), xp.maximum(xp.add(coarse, fine), tiny), coarse)
        logarithm = xp.log1p(xp.negative(refined))
    else:
        logarithm = xp.log(xp.maximum(fractions(xp, key, shape), tiny))
    return cast(xp, xp.negative(xp.log(xp.negative(logarithm))), dtype)


def _from_the_greatest(xp: Namespace, logits: Array, axis: int) -> Array:
    """Shift the logits to a greatest of 0, since a large one would absorb its noise."""
    greatest = xp.max(logits, axis=axis, keepdims=True)
    return xp.subtract(logits, xp.where(xp.isfinite(greatest), greatest, 0.0))


def _first(xp: Namespace, order: Array, count: Dim, axis: int) -> Array:
    return cast(xp, cut(xp, order, axis, 0, count), xp.int32)


def _ranking(xp: Namespace, logits: Array, noise: Array, axis: int) -> Array:
    """Order by the exact sums, the greatest first. No one shift suits all logits, so what rounding took breaks ties."""
    scores = xp.add(logits, noise)
    # The choice also keeps a compiler from cancelling the logits.
    kept = xp.subtract(xp.where(xp.isfinite(scores), scores, 0.0), xp.where(xp.isfinite(logits), logits, 0.0))
    return order_by_keys(xp, [xp.subtract(kept, noise), xp.negative(scores)], axis)


def _check_enough(xp: Namespace, wanted: Dim, available: Dim) -> None:
    message = f"{wanted} cannot be chosen of {available} without replacement. Pass replace=True."
    refuse_if(xp, is_shorter(xp, available, wanted), ValueError, message)


def _probabilities(xp: Namespace, p: Any, key: Array, count: Dim, least_positive: Dim) -> Array:
    p = _weights(xp, p, key, "p")
    if lengths_clash(xp, checked_shape(xp, p), (count,)):
        raise error(ValueError, f"p must have one entry for each of the {count} choices, not shape {tuple(p.shape)}.")
    if is_seen(xp, xp.logical_or(xp.less(p, 0), xp.logical_not(xp.isfinite(p)))):
        raise error(ValueError, "p must be finite and not negative. For logits, use xp.random.categorical.")
    if is_seen(xp, xp.less(xp.count_nonzero(p), least_positive)):
        raise error(ValueError, f"p must have at least {least_positive} positive entries for this draw.")
    return p


def _by_running_total(xp: Namespace, key: Array, p: Array, shape: Shape) -> Array:
    # An exact scaling keeps the totals from overflowing, and their shares from vanishing.
    greatest = xp.max(p)
    p = p * xp.where(greatest > 2.0**64, 2.0**-64, xp.where(greatest < 2.0**-64, 2.0**64, filled(xp, (), 1, p)))
    # In float32, a total would pass over the small entries, and could rise at an entry of 0.
    if can_use_float64(xp, p) or name_of(xp, p) == "float64":
        totals = xp.cumulative_sum(cast(xp, p, xp.float64))
    else:
        totals = totals_in_integers(xp, p)
    totals, shares = [cast(xp, each, p.dtype) for each in (totals, xp.subtract(1.0, fractions(xp, key, shape)))]
    return cast(xp, xp.searchsorted(totals, xp.multiply(xp.max(totals), shares)), xp.int32)


@public(apart="key a p")
def choice(
    key: Array,
    a: int | Array,
    shape: ShapeLike = (),
    replace: bool = True,
    p: Array | None = None,
    axis: int = 0,
    mode: str | None = None,
    *,
    xp: Namespace,
) -> Array:
    """Return elements of `a` along `axis`, whose place `shape` takes, or for an integer numbers below it, in int32.

    The chances are equal, or in proportion to `p`. With `p` and `replace=False`, `mode` is as in `categorical`.

    >>> xp.random.choice(xp.random.key(0), xp.asarray([10, 20, 30]), (4,), p=xp.asarray([0.5, 0.0, 0.5])).tolist()
    [10, 10, 30, 30]
    """
    key, shape = as_key(xp, key), drawn_shape(xp, shape)
    check_choice("mode", mode, _MODES)
    array, count, axis = _population(xp, a, key, axis, "a")
    wanted = count_of(xp, shape)
    message = "there is nothing to choose from. Pass a positive integer or an array with elements."
    refuse_if(xp, is_shorter(xp, count, 1) & is_shorter(xp, 0, wanted), ValueError, message)
    if is_known(wanted) and wanted == 0:
        positions = filled(xp, shape, 0, key, xp.int32)
    elif replace and p is None:
        positions = integers_between(xp, key, shape, 0, count)
    elif replace:
        positions = _by_running_total(xp, key, _probabilities(xp, p, key, count, 1), shape)
    elif p is None:
        _check_enough(xp, wanted, count)
        positions = xp.reshape(cut(xp, _shuffled_positions(xp, key, count), 0, 0, wanted), shape)
    else:
        _check_enough(xp, wanted, count)
        p = _probabilities(xp, p, key, count, wanted)
        is_possible = xp.greater(p, 0)
        logits = xp.where(is_possible, xp.log(xp.where(is_possible, p, 1.0)), -math.inf)
        scores = xp.add(logits, _gumbel_noise(xp, key, (count,), mode, logits.dtype))
        positions = xp.reshape(_first(xp, prims.argsort(xp, xp.negative(scores), axis=0), wanted, 0), shape)
    if array is None:
        return positions
    # Only a `p` that fails its checks can lead beyond the end.
    return take_in_range(xp, array, positions, axis) if p is None else xp.take(array, positions, axis=axis)


@public(apart="key logits")
def categorical(
    key: Array,
    logits: Array,
    axis: int = -1,
    shape: ShapeLike | None = None,
    replace: bool = True,
    mode: str | None = None,
    *,
    xp: Namespace,
) -> Array:
    """Return positions along `axis`, in int32, with the chances `softmax(logits, axis)`.

    `shape` ends in the other axes of `logits`, which are its default. With `replace=False`, its leading axes hold
    distinct positions. `mode="high"` takes twice as long, and also gets chances below 1e-7 right.

    >>> xp.random.categorical(xp.random.key(0), xp.asarray([0.0, -xp.inf, 0.0]), shape=(4,)).tolist()
    [0, 0, 2, 0]
    """
    key = as_key(xp, key)
    check_choice("mode", mode, _MODES)
    logits = _weights(xp, logits, key, "logits")
    axis, own = normalize_axis(axis, logits.ndim), shape_of(xp, logits)
    message = f"there is nothing to choose from, since axis {axis} of the logits is empty."
    refuse_if(xp, is_shorter(xp, own[axis], 1), ValueError, message)
    batch = replace_at(own, axis)
    shape = batch if shape is None else drawn_shape(xp, shape)
    check_fits(xp, batch, shape, "a batch of logits")
    place = len(shape) - len(batch)
    if replace:
        noise = _gumbel_noise(xp, key, (*shape[: place + axis], own[axis], *shape[place + axis :]), mode, logits.dtype)
        scores = xp.add(_from_the_greatest(xp, logits, axis), noise)
        return cast(xp, xp.argmax(scores, axis=place + axis), xp.int32)
    if lengths_clash(xp, batch, shape[place:]):
        raise error(ValueError, f"without replacement, shape must end in {batch}, the other axes of the logits.")
    wanted = count_of(xp, shape[:place])
    _check_enough(xp, wanted, own[axis])
    chosen = _first(xp, _ranking(xp, logits, _gumbel_noise(xp, key, own, mode, logits.dtype), axis), wanted, axis)
    return xp.reshape(xp.moveaxis(chosen, axis, 0), shape)
