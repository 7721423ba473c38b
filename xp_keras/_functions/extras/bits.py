"""Counting, packing and unpacking bits."""

from typing import Any

from xp_keras._core.declaration import public
from xp_keras._core.dtypes import BITS, EXACT
from xp_keras._core.errors import check_choice, error
from xp_keras._core.shapes import as_integer, check_shape, is_known, normalize_axis, replace_at, shape_of
from xp_keras._core.typing import Array, Dim, Namespace
from xp_keras._functions.standard.manipulation import known_length
from xp_keras._operands.axes import along, cut, flatten
from xp_keras._operands.creation import filled
from xp_keras._operands.dtypes import name_of, require_dtype
from xp_keras._operands.lists import array_beside, as_array
from xp_keras._operands.promotion import as_bool, cast

_PLACE_VALUES = {"big": (128, 64, 32, 16, 8, 4, 2, 1), "little": (1, 2, 4, 8, 16, 32, 64, 128)}


@public("x")
def bitwise_count(x: Array, /, *, xp: Namespace) -> Array:
    """Count the bits that are set in the magnitude of each integer, as uint8.

    >>> xp.bitwise_count(xp.asarray([7, -8])).tolist()
    [3, 1]
    """
    x = as_array(xp, x)
    require_dtype(xp, x, EXACT, "it takes integer or boolean arrays")
    if x.dtype == xp.bool:
        return cast(xp, x, xp.uint8)
    width, counts = BITS[name_of(xp, x)], xp.abs(x)
    # Each step adds neighbouring fields of bits, and so doubles their width.
    for field in (1, 2, 4):
        lower_fields = (2**width - 1) // (2**field + 1)
        upper = xp.bitwise_right_shift(counts, field)
        counts = xp.add(xp.bitwise_and(counts, lower_fields), xp.bitwise_and(upper, lower_fields))
    for field in (8, 16, 32):
        if field < width:
            counts = xp.add(counts, xp.bitwise_right_shift(counts, field))
    return cast(xp, xp.bitwise_and(counts, 127), xp.uint8)


def _along_bits(xp: Namespace, a: Array, axis: Any, bitorder: str) -> tuple[Array, int, Array]:
    """Return the array, its axis, and the value of each bit of a byte along a new axis after that one."""
    check_choice("bitorder", bitorder, tuple(_PLACE_VALUES))
    a = flatten(xp, a) if axis is None or a.ndim == 0 else a
    axis = normalize_axis(axis or 0, a.ndim)
    return a, axis, along(xp, array_beside(xp, _PLACE_VALUES[bitorder], a, xp.uint8), axis + 1, a.ndim + 1)


def _with_zeros(xp: Namespace, bits: Array, axis: int, count: Dim) -> Array:
    if is_known(count) and count == 0:
        return bits
    return xp.concat([bits, filled(xp, check_shape(replace_at(shape_of(xp, bits), axis, count)), 0, bits)], axis=axis)


@public("a")
def packbits(a: Array, /, axis: int | None = None, bitorder: str = "big", *, xp: Namespace) -> Array:
    """Pack the truth values along `axis` into uint8, eight to each, with zeros after the last.

    >>> xp.packbits(xp.asarray([1, 0, 1])).tolist()
    [160]
    """
    a = as_array(xp, a)
    require_dtype(xp, a, EXACT, "it takes integer or boolean arrays")
    bits, axis, place_values = _along_bits(xp, cast(xp, as_bool(xp, a), xp.uint8), axis, bitorder)
    shape = shape_of(xp, bits)
    with xp._backend.tracing.index_arithmetic():
        count = (shape[axis] + 7) // 8
        missing = count * 8 - shape[axis]
    by_byte = xp.reshape(_with_zeros(xp, bits, axis, missing), replace_at(shape, axis, count, 8))
    return xp.sum(xp.multiply(by_byte, place_values), axis=axis + 1, dtype=xp.uint8)


@public("a")
def unpackbits(
    a: Array, /, axis: int | None = None, count: int | None = None, bitorder: str = "big", *, xp: Namespace
) -> Array:
    """Unpack each uint8 into eight zeros and ones along `axis`. Keep `count` of them, or drop `-count`.

    >>> xp.unpackbits(xp.asarray([160], dtype=xp.uint8), count=3).tolist()
    [1, 0, 1]
    """
    a = as_array(xp, a)
    require_dtype(xp, a, frozenset({"uint8"}), "it takes uint8 arrays")
    a, axis, place_values = _along_bits(xp, a, axis, bitorder)
    shape = shape_of(xp, a)
    by_byte = cast(xp, xp.not_equal(xp.bitwise_and(xp.expand_dims(a, axis + 1), place_values), 0), xp.uint8)
    with xp._backend.tracing.index_arithmetic():
        bits = xp.reshape(by_byte, replace_at(shape, axis, shape[axis] * 8))
    if count is None:
        return bits
    count, length = as_integer(count, "count"), known_length(a, axis) * 8
    if count < -length:
        raise error(ValueError, f"count={count} would drop more than the {length} bits that there are.")
    return _with_zeros(xp, bits, axis, count - length) if count > length else cut(xp, bits, axis, 0, count)
