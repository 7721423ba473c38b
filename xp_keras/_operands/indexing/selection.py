"""Selecting and replacing elements, as NumPy's indexing does, without changing any array."""

from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.errors import error
from xp_keras._core.shapes import (
    broadcast_lengths,
    broadcasts_to,
    is_empty,
    is_known,
    length_of,
    other_axes,
    shape_of,
    size_of,
)
from xp_keras._core.typing import Array, Dim, Namespace, Shape
from xp_keras._operands.axes import EVERYTHING, along, flatten
from xp_keras._operands.checks import require_open_shape
from xp_keras._operands.creation import filled, iota
from xp_keras._operands.dtypes import index_dtype
from xp_keras._operands.indexing.bounds import Checked, checked_indices, either, take_checked
from xp_keras._operands.indexing.keys import Key, axes_used, is_array, is_mask
from xp_keras._operands.indexing.placement import narrowed, whole, written_at
from xp_keras._operands.indexing.windows import is_window, window_positions


def _forward(entry: slice, length: int | None) -> slice:
    """Return a forward slice that selects the same from the axis, flipped first if the step is negative."""
    start, stop, step = entry.start, entry.stop, entry.step or 1
    if step < 0:
        start, stop, step = None if start is None else -1 - start, None if stop is None else -1 - stop, -step
    if length is None or not is_known(0 if start is None else start, 0 if stop is None else stop):
        return slice(start, stop, step)
    picked = range(length)[start:stop]
    return slice(picked.start, picked.stop, min(step, length)) if len(picked) else slice(0, 0, 1)


def _checked_integer(xp: Namespace, index: int, length: Dim, axis: int, like: Array, shape: Shape) -> Checked:
    """Check an integer against a length that was unknown when the key was read."""
    return checked_indices(xp, filled(xp, shape, index, like, index_dtype(xp)), length, axis, index)


def select_basic(xp: Namespace, x: Array, entries: tuple[Any, ...]) -> Array:
    """Apply integers, slices and None."""
    shape = x.shape
    key: list[Any] = []
    backward, new_axes, rank = [], [], 0
    for entry in entries:
        axis = len(key)
        if entry is None:
            new_axes.append(rank)
        elif type(entry) is int and shape[axis] is None:
            x = take_checked(xp, x, _checked_integer(xp, entry, length_of(xp, x, axis), axis, x, (1,)), axis)
            key.append(0)
        elif is_window(entry):
            x = take_checked(xp, x, window_positions(xp, entry, shape[axis], x), axis)
            key.append(EVERYTHING)
        elif type(entry) is int or entry is EVERYTHING:
            key.append(entry)
        else:
            if entry.step is not None and entry.step < 0:
                backward.append(axis)
            key.append(_forward(entry, shape[axis]))
        rank += type(entry) is not int
    if backward:
        x = prims.flip(xp, x, axes=tuple(backward))
    x = prims.slice(xp, x, key=tuple(key))
    return xp.expand_dims(x, new_axes) if new_axes else x


def _mask_indices(xp: Namespace, mask: Array) -> tuple[Array, ...]:
    if is_empty(mask):
        return tuple([iota(xp, 0, mask) for _ in mask.shape])
    require_open_shape(xp, mask)
    return xp.nonzero(mask if mask.ndim else flatten(xp, mask))


def _separate(xp: Namespace, x: Array, key: Key) -> tuple[list[Any], dict[int, Array], dict[int, Any]]:
    """Return a basic key, the arrays that index its result, by axis, and what the caller wrote for those."""
    basic: list[Any] = []
    indices: dict[int, Array] = {}
    written: dict[int, Any] = {}
    for entry, given in zip(key.entries, key.given or key.entries, strict=True):
        if is_mask(xp, entry):
            for index in _mask_indices(xp, entry):
                indices[len(basic)] = index
                basic.append(EVERYTHING if entry.ndim else None)
        elif type(entry) is int and not key.is_basic:
            indices[len(basic)], written[len(basic)] = xp.asarray(entry, device=xp._backend.devices.beside(x)), entry
            basic.append(EVERYTHING)
        elif is_array(entry):
            indices[len(basic)], written[len(basic)] = entry, given
            basic.append(EVERYTHING)
        else:
            basic.append(entry)
    try:
        broadcast_lengths(*[index.shape for index in indices.values()])
    except ValueError as mismatch:
        raise IndexError(*mismatch.args) from None
    return basic, indices, written


def _checked(xp: Namespace, indices: dict[int, Array], written: dict[int, Any], axis: int, length: Dim) -> Checked:
    if any([is_empty(index) for index in indices.values()]):
        return Checked(xp.zeros_like(indices[axis], dtype=int))
    return checked_indices(xp, indices[axis], length, axis, written.get(axis))


def select(xp: Namespace, x: Array, key: Key) -> Array:
    """Return `x[key]`."""
    if key.is_basic:
        return select_basic(xp, x, key.entries)
    basic, indices, written = _separate(xp, x, key)
    if any(entry is not EVERYTHING for entry in basic):
        x = select_basic(xp, x, tuple(basic))
    return _gather(xp, x, indices, written, min(indices) if key.is_adjacent else 0)


def _gather(xp: Namespace, x: Array, indices: dict[int, Array], written: dict[int, Any], place: int) -> Array:
    """Index several axes with arrays that broadcast together, and put their shape at axis `place`."""
    linear = is_outside = None
    with xp._backend.tracing.index_arithmetic():
        for axis in indices:
            length = length_of(xp, x, axis)
            own = _checked(xp, indices, written, axis, length)
            linear = own.positions if linear is None else linear * length + own.positions
            is_outside = either(is_outside, own.is_outside)
    kept = other_axes(tuple(indices), x.ndim)
    shape = shape_of(xp, x)
    merged = (
        *[shape[axis] for axis in kept[:place]],
        size_of(xp, x, tuple(indices)),
        *[shape[axis] for axis in kept[place:]],
    )
    if len(indices) > 1 or place not in indices:
        x = xp.reshape(xp.permute_dims(x, (*kept[:place], *indices, *kept[place:])), merged)
    if x.shape[place] == 0:
        linear = xp.zeros_like(linear)
    return take_checked(xp, x, Checked(linear, is_outside), place)


def _along_slice(xp: Namespace, entry: slice, length: Dim, like: Array) -> Checked:
    if is_window(entry):
        return window_positions(xp, entry, length, like)
    if not is_known(length, *[bound for bound in (entry.start, entry.stop) if bound is not None]):
        return Checked(select_basic(xp, iota(xp, length, like), (entry,)))
    picked = range(length)[entry]
    return Checked(iota(xp, len(picked), like) * (picked.step if len(picked) > 1 else 1) + picked.start)


def positions(xp: Namespace, like: Array, key: Key, lengths: Shape, strides: Shape, offset: Dim = 0) -> Checked:
    """Return the position of each element that `key` selects from an array with this layout."""
    basic, indices, written = _separate(xp, like, key)
    picked, vectors, axes = filled(xp, (), 0, like, index_dtype(xp)), [], iter(zip(lengths, strides, strict=True))
    is_outside = None
    with xp._backend.tracing.index_arithmetic():
        for place, entry in enumerate(basic):
            length, stride = (1, 0) if entry is None else next(axes)
            if place in indices or (type(entry) is int and not is_known(length)):
                own = (
                    _checked(xp, indices, written, place, length)
                    if place in indices
                    else _checked_integer(xp, entry, length, place, like, ())
                )
                picked, is_outside = picked + own.positions * stride, either(is_outside, own.is_outside)
            elif type(entry) is int:
                picked = picked + (entry + length if entry < 0 else entry) * stride
            else:
                vectors.append((_along_slice(xp, EVERYTHING if entry is None else entry, length, like), stride))
        at, rank = min(indices) if indices and key.is_adjacent else 0, len(vectors) + picked.ndim
        total = xp.expand_dims(picked + offset, tuple([*range(at), *range(at + picked.ndim, rank)]))
        if is_outside is not None:
            is_outside = xp.expand_dims(is_outside, tuple(range(at - len(vectors), 0)))
        for number, (vector, stride) in enumerate(vectors):
            axis = number if number < at else number + picked.ndim
            total = total + along(xp, vector.positions * stride, axis, rank)
            if vector.is_outside is not None:
                is_outside = either(is_outside, along(xp, vector.is_outside, axis, rank))
    return Checked(total, is_outside)


def flat_positions(xp: Namespace, x: Array, key: Key) -> Checked:
    """Return where each element of `x[key]` stands in the flattened `x`."""
    strides = tuple([size_of(xp, x, range(axis + 1, x.ndim)) for axis in range(x.ndim)])
    return positions(xp, x, key, shape_of(xp, x), strides)


def fit(xp: Namespace, value: Array, shape: tuple[Any, ...]) -> Array:
    """Broadcast an assigned value, which may have extra leading axes of length 1."""
    extra = value.ndim - len(shape)
    if extra > 0 and all(length == 1 for length in value.shape[:extra]):
        value = xp.squeeze(value, tuple(range(extra)))
    if is_known(*shape) and tuple(value.shape) == shape:
        return value
    if not broadcasts_to(value.shape, shape):
        raise error(ValueError, f"could not broadcast input array from shape {tuple(value.shape)} into shape {shape}.")
    return xp.broadcast_to(value, shape)


def is_one_mask(xp: Namespace, x: Array, key: Key, value: Array) -> bool:
    """Whether a selection can do the write: the key is a mask alone, and all that it selects gets the same."""
    partial = [entry for entry in key.entries if not is_everything(entry)]
    if len(partial) != 1 or not is_mask(xp, partial[0]) or is_empty(partial[0]):
        return False
    return bool(value.ndim <= _axes_after(xp, x, key))


def _axes_after(xp: Namespace, x: Array, key: Key) -> int:
    ((place, mask),) = [(place, entry) for place, entry in enumerate(key.entries) if is_array(entry)]
    return int(x.ndim - place - axes_used(xp, mask))


def replace(xp: Namespace, x: Array, key: Key, value: Array) -> Array:
    """Return a copy of `x` with `value`, of the same dtype, at `key`."""
    place = whole(x.shape) if key.is_basic else None
    place = None if place is None else narrowed(place, key.entries)
    if place is not None:
        value = fit(xp, value, place.layout.lengths)
        return x if is_empty(value) else written_at(xp, x, place, value)
    if is_one_mask(xp, x, key, value):
        (mask,) = [entry for entry in key.entries if is_array(entry)]
        spread = xp.expand_dims(mask, tuple(range(-_axes_after(xp, x, key), 0)))
        return xp.where(spread, xp.broadcast_to(value, shape_of(xp, x)[x.ndim - value.ndim :]), x)
    chosen = flat_positions(xp, x, key)
    value = fit(xp, value, shape_of(xp, chosen.positions))
    return x if is_empty(value) else written_at(xp, x, chosen, value)


def is_everything(entry: Any) -> bool:
    return type(entry) is slice and entry.start is None and entry.stop is None and entry.step is None
