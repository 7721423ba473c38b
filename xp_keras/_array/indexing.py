"""Selecting and replacing elements, as NumPy's indexing does, without changing any array."""

from typing import Any

from xp_keras._array.keys import Key, axes_used, is_array, is_mask
from xp_keras._core.helpers import EVERYTHING, checked_indices, cut, flatten, iota
from xp_keras._core.operands import require_concrete
from xp_keras._core.primitives import run
from xp_keras._core.shapes import (
    broadcast_lengths,
    is_empty,
    is_known,
    length_of,
    other_axes,
    replace_at,
    shape_of,
    size_of,
)
from xp_keras._core.typing import Array, Namespace


def _forward(entry: slice, length: int | None) -> slice:
    """Return a forward slice that selects the same from the axis, flipped first if the step is negative."""
    start, stop, step = entry.start, entry.stop, entry.step or 1
    if step < 0:
        start, stop, step = None if start is None else -1 - start, None if stop is None else -1 - stop, -step
    if length is None or not is_known(0 if start is None else start, 0 if stop is None else stop):
        return slice(start, stop, step)
    picked = range(length)[start:stop]
    return slice(picked.start, picked.stop, min(step, length)) if len(picked) else slice(0, 0, 1)


def select_basic(xp: Namespace, x: Array, entries: tuple[Any, ...]) -> Array:
    """Apply integers, slices and None."""
    shape = x.shape
    key: list[Any] = []
    backward, new_axes, rank = [], [], 0
    for entry in entries:
        if entry is None:
            new_axes.append(rank)
        elif type(entry) is int or entry is EVERYTHING:
            key.append(entry)
        else:
            if entry.step is not None and entry.step < 0:
                backward.append(len(key))
            key.append(_forward(entry, shape[len(key)]))
        rank += type(entry) is not int
    if backward:
        x = run(xp, "flip", x, axes=tuple(backward))
    x = run(xp, "slice", x, key=tuple(key))
    return xp.expand_dims(x, new_axes) if new_axes else x


def _mask_indices(xp: Namespace, mask: Array) -> tuple[Array, ...]:
    if is_empty(mask):
        return tuple([iota(xp, 0, mask) for _ in mask.shape])
    require_concrete(xp, mask)
    return xp.nonzero(mask if mask.ndim else flatten(xp, mask))  # type: ignore[no-any-return]


def select(xp: Namespace, x: Array, key: Key) -> Array:
    """Return `x[key]`."""
    if key.is_basic:
        return select_basic(xp, x, key.entries)
    basic: list[Any] = []
    indices: dict[int, Array] = {}
    for entry in key.entries:
        if is_mask(xp, entry):
            for index in _mask_indices(xp, entry):
                indices[len(basic)] = index
                basic.append(EVERYTHING if entry.ndim else None)
        elif is_array(entry) or type(entry) is int:
            indices[len(basic)] = entry
            basic.append(EVERYTHING)
        else:
            basic.append(entry)
    if any(entry is not EVERYTHING for entry in basic):
        x = select_basic(xp, x, tuple(basic))
    return _gather(xp, x, indices, min(indices) if key.is_adjacent else 0)


def _gather(xp: Namespace, x: Array, indices: dict[int, Any], place: int) -> Array:
    """Index several axes with arrays that broadcast together, and put their shape at axis `place`."""
    arrays = {
        axis: xp.asarray(index, device=xp._backend.device_beside(x)) if type(index) is int else index
        for axis, index in indices.items()
    }
    try:
        broadcast_lengths(*[index.shape for index in arrays.values()])
    except ValueError as mismatch:
        raise IndexError(*mismatch.args) from None
    selects_nothing = any(is_empty(index) for index in arrays.values())
    linear = None
    with xp._backend.index_arithmetic():
        for axis, index in arrays.items():
            length = length_of(xp, x, axis)
            position = xp.zeros_like(index, dtype=int) if selects_nothing else checked_indices(xp, index, length, axis)
            linear = position if linear is None else linear * length + position
    kept = other_axes(tuple(arrays), x.ndim)
    shape = shape_of(xp, x)
    merged = (
        *[shape[axis] for axis in kept[:place]],
        size_of(xp, x, tuple(arrays)),
        *[shape[axis] for axis in kept[place:]],
    )
    x = xp.reshape(xp.permute_dims(x, (*kept[:place], *arrays, *kept[place:])), merged)
    taken = run(xp, "take", x, indices=flatten(xp, linear), axis=place)
    return xp.reshape(taken, replace_at(merged, place, *shape_of(xp, linear)))


def _fit(xp: Namespace, value: Array, shape: tuple[Any, ...]) -> Array:
    """Broadcast an assigned value, which may have extra leading axes of length 1."""
    extra = value.ndim - len(shape)
    if extra > 0 and all(length == 1 for length in value.shape[:extra]):
        value = xp.squeeze(value, tuple(range(extra)))
    return xp.broadcast_to(value, shape)


def replace(xp: Namespace, x: Array, key: Key, value: Array) -> Array:
    """Return a copy of `x` with `value`, of the same dtype, at `key`."""
    if key.is_basic and is_known(*x.shape) and all(map(_is_contiguous, key.entries)):
        return _replace_block(xp, x, key, value)
    partial = [entry for entry in key.entries if not _is_everything(entry)]
    if len(partial) == 1 and is_mask(xp, partial[0]) and not is_empty(partial[0]):
        mask = partial[0]
        place = next(place for place, entry in enumerate(key.entries) if entry is mask)
        trailing = x.ndim - place - axes_used(xp, mask)
        if value.ndim <= trailing:
            spread = xp.expand_dims(mask, tuple(range(-trailing, 0)))
            return xp.where(spread, xp.broadcast_to(value, shape_of(xp, x)[x.ndim - value.ndim :]), x)
    return replace_at_positions(xp, x, select(xp, positions_of(xp, x), key), value)


def positions_of(xp: Namespace, x: Array) -> Array:
    """Return the place of each element in the flattened array."""
    return xp.reshape(iota(xp, size_of(xp, x), x), shape_of(xp, x))


def replace_at_positions(xp: Namespace, x: Array, positions: Array, value: Array) -> Array:
    """Return a copy of `x` with `value` at some of its `positions_of`."""
    updates = flatten(xp, _fit(xp, value, shape_of(xp, positions)))
    if is_empty(positions):
        return x
    return xp.reshape(run(xp, "scatter", flatten(xp, x), updates, indices=flatten(xp, positions)), shape_of(xp, x))


def _is_everything(entry: Any) -> bool:
    return type(entry) is slice and entry.start is None and entry.stop is None and entry.step is None


def _is_contiguous(entry: Any) -> bool:
    if type(entry) is not slice:
        return True
    return entry.step in (None, 1) and all(isinstance(bound, (int, type(None))) for bound in (entry.start, entry.stop))


def _replace_block(xp: Namespace, x: Array, key: Key, value: Array) -> Array:
    """Replace a rectangular block by concatenation, which needs no array of positions."""
    spans: list[range] = []
    selected = []
    for entry in key.entries:
        if entry is None:
            selected.append(1)
            continue
        picked = range(x.shape[len(spans)])[entry]
        spans.append(range(picked, picked + 1) if isinstance(picked, int) else picked)
        if not isinstance(picked, int):
            selected.append(len(picked))
    block = xp.reshape(_fit(xp, value, tuple(selected)), [len(span) for span in spans])
    return x if is_empty(block) else _embed(xp, x, block, spans, 0)


def _embed(xp: Namespace, x: Array, block: Array, spans: list[range], axis: int) -> Array:
    while axis < x.ndim and len(spans[axis]) == x.shape[axis]:
        axis += 1
    if axis == x.ndim:
        return run(xp, "copy", block)
    start, stop = spans[axis].start, spans[axis].stop
    middle = _embed(xp, cut(xp, x, axis, start, stop), block, spans, axis + 1)
    parts = (cut(xp, x, axis, 0, start), middle, cut(xp, x, axis, stop))
    return run(xp, "concat", *[part for part in parts if not is_empty(part)], axis=axis)
