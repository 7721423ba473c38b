"""Reading the key of `x[key]`."""

from typing import Any, NamedTuple

import numpy as np

from xp_keras._core.dtypes import EXACT
from xp_keras._core.errors import error, type_name
from xp_keras._core.shapes import as_length, check_rank, is_known, lengths_differ, shape_of
from xp_keras._core.typing import Array, Dim, Namespace, Shape
from xp_keras._operands.axes import EVERYTHING
from xp_keras._operands.checks import check_later
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.indexing.windows import traced_slice


class Key(NamedTuple):
    """A checked key with its ellipsis spelt out."""

    #: None, integers, slices, and integer or boolean arrays.
    entries: tuple[Any, ...]
    is_basic: bool
    #: Whether no slice, None or ellipsis stands between the arrays and integers.
    is_adjacent: bool
    #: What the caller wrote for each entry. A trace hides the values of the array that it makes of a list.
    given: tuple[Any, ...] = ()


def is_array(entry: object) -> bool:
    return entry is not None and entry is not Ellipsis and not isinstance(entry, (int, slice))


def is_mask(xp: Namespace, entry: Any) -> bool:
    return is_array(entry) and entry.dtype == xp.bool


def axes_used(xp: Namespace, entry: Any) -> int:
    if entry is None or entry is Ellipsis:
        return 0
    return entry.ndim if is_mask(xp, entry) else 1


def held_fixed(length: Dim) -> Dim:
    """Return a length or an index that can be kept: if it is an array, the caller may go on to write to it."""
    return length._snapshot() if hasattr(length, "_snapshot") else length


def picks_one_element(key: Any, ndim: int) -> bool:
    """Whether `key` is one integer for each axis. As in NumPy, that gives a value and not a view."""
    items = key if isinstance(key, tuple) else (key,)
    return len(items) == ndim and all([isinstance(item, (int, np.integer)) for item in items])


def _entry(xp: Namespace, item: Any, x: Array) -> Any:
    if type(item) is int or item is None or item is Ellipsis:
        return item
    if type(item) is slice:
        start, stop, step = (
            None if bound is None else held_fixed(as_length(xp, bound, "a slice index"))
            for bound in (item.start, item.stop, item.step)
        )
        if not isinstance(step, (int, type(None))) or step == 0:
            raise error(ValueError, "a slice's step must be a known integer other than zero.")
        return slice(start, stop, step)
    if isinstance(item, np.integer):
        return int(item)
    array = xp._backend.arrays.adopt(item)
    if array is None and isinstance(item, (bool, np.bool_, list, tuple, range, np.ndarray)):
        array = xp.asarray(item, device=xp._backend.devices.beside(x))
        array = xp.astype(array, int) if 0 in array.shape and not isinstance(item, np.ndarray) else array
    if array is None or name_of(xp, array) not in EXACT:
        found = type_name(item) if array is None else f"a {name_of(xp, array)} array"
        raise error(
            IndexError, f"an index is an integer, slice, ellipsis, None, or integer or boolean array, not {found}."
        )
    return held_fixed(array)


def read_key(xp: Namespace, x: Array, key: Any) -> Key:
    """Check `key` against the shape of `x`."""
    shape = x.shape
    given = list(key) if isinstance(key, tuple) else [key]
    items = [_entry(xp, item, x) for item in given]
    spare = len(shape) - sum([axes_used(xp, item) for item in items])
    if spare < 0:
        raise error(IndexError, f"too many indices for array of dimension {len(shape)}.")
    ellipses = [place for place, item in enumerate(items) if item is Ellipsis]
    if len(ellipses) > 1:
        raise error(IndexError, "an index can only have a single ellipsis.")
    picks = [place for place, item in enumerate(items) if type(item) is int or is_array(item)]
    place = ellipses[0] if ellipses else len(items)
    items[place : place + 1] = given[place : place + 1] = [EVERYTHING] * spare
    check_rank(xp, len(shape) + sum([item is None for item in items]))
    axis = 0
    for place, item in enumerate(items):
        if type(item) is slice and (_is_traced(xp, item.start) or _is_traced(xp, item.stop)):
            items[place] = traced_slice(xp, given[place], item, shape[axis])
        if type(item) is int and shape[axis] is not None and not -shape[axis] <= item < shape[axis]:
            raise error(IndexError, f"index {item} is out of bounds for axis {axis} with size {shape[axis]}.")
        if is_mask(xp, item) and _mask_misfits(item.shape, shape[axis : axis + item.ndim]):
            raise error(IndexError, f"a boolean index did not match: {item.shape} at axis {axis} of shape {shape}.")
        if is_mask(xp, item) and not is_known(*item.shape, *shape[axis : axis + item.ndim]):
            _check_unknown_lengths(xp, item, shape_of(xp, x)[axis:])
        axis += axes_used(xp, item)
    is_basic, is_adjacent = not any(map(is_array, items)), not picks or picks[-1] - picks[0] == len(picks) - 1
    return Key(tuple(items), is_basic, is_adjacent, () if is_basic else tuple(given))


def _is_traced(xp: Namespace, bound: Any) -> bool:
    return not (bound is None or isinstance(bound, int) or xp._backend.tracing.is_symbolic(bound))


def _check_unknown_lengths(xp: Namespace, mask: Array, shape: Shape) -> None:
    tracing = xp._backend.tracing
    for own, length in zip(shape_of(xp, mask), shape, strict=False) if tracing.has_symbols() else ():
        if not is_known(own, length) and not tracing.is_same_length(own, length):
            check_later(xp, lambda differs=own != length: differs)  # type: ignore[misc]


def _mask_misfits(mask: tuple[int | None, ...], shape: tuple[int | None, ...]) -> bool:
    # The standard lets a mask have an empty axis wherever the array has any length.
    return lengths_differ([own or length for own, length in zip(mask, shape, strict=True)], shape)
