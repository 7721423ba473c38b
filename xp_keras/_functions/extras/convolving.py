"""Convolution and correlation: of vectors as in NumPy, and of several axes as in `scipy.signal`."""

import functools
import math

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import (
    is_empty,
    is_known,
    length_of,
    shape_of,
)
from xp_keras._core.typing import Array, Namespace
from xp_keras._functions.standard.manipulation import known_length, open_length
from xp_keras._operands.axes import along, cut, flatten
from xp_keras._operands.checks import refuse_if
from xp_keras._operands.creation import iota, never_empty
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.indexing.bounds import take_in_range
from xp_keras._operands.lists import as_promoted_arrays
from xp_keras._operands.promotion import cast, widen_half

_BLOCK_ELEMENTS = 2**21
_FEW_TAPS = 32


def _tap_by_tap(xp: Namespace, signal: Array, taps: Array, before: int, length: int) -> Array:
    """Add up shifted products, for which no element is gathered."""

    def term(tap: int) -> Array:
        start, stop = max(tap - before, 0), min(tap - before + length, signal.shape[0])
        products, lead = (
            xp.multiply(cut(xp, signal, 0, start, stop), cut(xp, taps, 0, tap, tap + 1)),
            max(before - tap, 0),
        )
        return products if stop - start == length else xp.pad(products, (lead, length - lead - (stop - start)))

    return functools.reduce(xp.add, map(term, range(taps.shape[0])))


@prims.correlate.generic_body
def _correlate(signal: Array, taps: Array, *, before: int, length: int, xp: Namespace) -> Array:
    """Return `length` sums of `signal[i + j - before] * taps[j]` over j, a bounded block of products at a time."""
    count, size = taps.shape[0], signal.shape[0]
    if count <= _FEW_TAPS and size >= 64 * count:
        return _tap_by_tap(xp, signal, taps, before, length)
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


def _promoted(xp: Namespace, a: Array, v: Array, mode: str, *, least_rank: int) -> tuple[Array, Array]:
    check_choice("mode", mode, ("full", "same", "valid"))
    a, v = as_promoted_arrays(xp, a, v)
    if min(a.ndim, v.ndim) < least_rank or max(a.ndim, 1) != max(v.ndim, 1) or is_empty(a) or is_empty(v):
        shapes = f"{tuple(a.shape)} and {tuple(v.shape)}"
        raise error(ValueError, f"the arrays must have equally many axes, and must not be empty, unlike {shapes}.")
    return (a, v) if a.ndim > 1 else (flatten(xp, a), flatten(xp, v))


def _is_the_taps(x: Array, other: Array, mode: str) -> bool:
    """Whether `x` is the one to slide over the other."""
    if not is_known(*x.shape, *other.shape):
        return is_known(*x.shape)
    if mode != "valid":
        return math.prod(x.shape) <= math.prod(other.shape)
    surpluses = [b - a for a, b in zip(x.shape, other.shape, strict=True)]
    if min(surpluses) < 0 < max(surpluses):
        shapes = f"{tuple(other.shape)} and {tuple(x.shape)}"
        raise error(
            ValueError, f'with mode="valid", one array must be at least as long along every axis, unlike {shapes}.'
        )
    return bool(min(surpluses) >= 0)


def _convolve_axes(xp: Namespace, a: Array, v: Array, mode: str) -> Array:
    if name_of(xp, a) == "bool":
        return _convolve_axes(xp, cast(xp, a, xp.int32), cast(xp, v, xp.int32), mode) != 0
    is_swapped = not _is_the_taps(v, a, mode)
    signal, taps = (v, a) if is_swapped else (a, v)
    window, ones = [known_length(taps, axis) for axis in range(a.ndim)], (1,) * a.ndim
    for length, width in zip(shape_of(xp, signal), window, strict=True):
        message = 'with mode="valid", the array with dynamic axes must be the longer along every axis.'
        refuse_if(xp, length < (width if mode == "valid" else 1), ValueError, message)
    is_whole = mode == "full" or (mode == "same" and is_swapped)
    padding = [(n - 1, n - 1) if is_whole else (n // 2, (n - 1) // 2) if mode == "same" else (0, 0) for n in window]
    operands = signal[None, None, ...], xp.flip(taps)[None, None, ...]
    y = prims.conv(xp, *operands, strides=ones, padding=tuple(padding), dilations=ones, groups=1)[0, 0, ...]
    for axis, length in enumerate(shape_of(xp, v) if mode == "same" and is_swapped else ()):
        y = cut(xp, y, axis, (length - 1) // 2, (length - 1) // 2 + window[axis])
    return y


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
    """Return the cross-correlation of two arrays, conjugating `v`; `mode` is "valid", "same" or "full".

    With several axes, the modes are as in `convolve`.

    >>> xp.correlate(xp.asarray([1, 2, 3]), xp.asarray([1, 10])).tolist()
    [21, 32]
    """
    a, v = _promoted(xp, a, v, mode, least_rank=1)
    if a.ndim > 1:
        return _convolve_axes(xp, a, xp.flip(xp.conj(v)), mode)
    if not is_known(open_length(xp, a, 0), open_length(xp, v, 0)):
        return _convolve_any_lengths(xp, a, xp.flip(xp.conj(v)), mode, is_correlation=True)
    if known_length(a, 0) < known_length(v, 0):
        return xp.flip(_slide(xp, xp.conj(v), a, mode))
    return _slide(xp, a, xp.conj(v), mode)


@public("a v")
def convolve(a: Array, v: Array, mode: str = "full", *, xp: Namespace) -> Array:
    """Return the convolution of two arrays with equally many axes; `mode` is "full", "same" or "valid".

    For vectors, "same" keeps the greater length, as in NumPy. With more axes it keeps the shape of `a`, as in SciPy.

    >>> xp.convolve(xp.asarray([1, 2, 3]), xp.asarray([1, 10])).tolist()
    [1, 12, 23, 30]
    """
    a, v = _promoted(xp, a, v, mode, least_rank=0)
    if a.ndim > 1:
        return _convolve_axes(xp, a, v, mode)
    if not is_known(open_length(xp, a, 0), open_length(xp, v, 0)):
        return _convolve_any_lengths(xp, a, v, mode, is_correlation=False)
    signal, taps = (v, a) if known_length(a, 0) < known_length(v, 0) else (a, v)
    return _slide(xp, signal, xp.flip(taps), mode)
