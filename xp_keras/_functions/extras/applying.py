"""Applying a Python function to slices, to pieces or to indices.

The function must get the arrays that the user's namespace returns, so these bodies call no primitive.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from xp_keras._core.declaration import public
from xp_keras._core.errors import TracingError, error
from xp_keras._core.shapes import as_integers, normalize_axis, shape_of
from xp_keras._core.typing import Array, Device, DType, Namespace
from xp_keras._functions.extras.deferring import if_any
from xp_keras._operands.checks import checked_shape, lengths_clash
from xp_keras._operands.dtypes import default_float
from xp_keras._operands.lists import as_array, as_separate_arrays

# Bodies that pass keywords on take their namespace as `_xp`, since the user's function may well have an `xp`.


@public("arr")
def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: Array, *args: Any, _xp: Namespace, **kwargs: Any
) -> Array:
    """Call `func1d(vector, *args, **kwargs)` on each vector along `axis`, and put the axes of its result there.

    As in NumPy this is a Python loop, and the first result decides the dtype.

    >>> xp.apply_along_axis(xp.flip, 1, xp.asarray([[1, 2], [3, 4]])).tolist()
    [[2, 1], [4, 3]]
    """
    xp, arr = _xp, as_array(_xp, arr)
    axis = normalize_axis(axis, arr.ndim)
    vectors = [xp.moveaxis(arr, axis, -1)]
    outer = tuple(vectors[0].shape)[:-1]
    for _ in outer:
        vectors = [row for stack in vectors for row in xp.unstack(stack)]
    if not vectors:
        raise error(ValueError, f"an array of shape {tuple(arr.shape)} has no vector along axis {axis}.")
    # Each result is copied at once, since the function may use the same array again.
    first = xp.copy(as_separate_arrays(xp, arr, func1d(vectors[0], *args, **kwargs))[1])
    options = {"dtype": first.dtype, "device": xp._backend.devices.beside(arr), "copy": True}
    results = [first, *[xp.asarray(func1d(vector, *args, **kwargs), **options) for vector in vectors[1:]]]
    stacked = xp.reshape(xp.stack(results), (*outer, *shape_of(xp, first)))
    own_axes = range(len(outer), stacked.ndim)
    return xp.permute_dims(stacked, (*range(axis), *own_axes, *range(axis, len(outer))))


@public("a")
def apply_over_axes(func: Callable[..., Any], a: Array, axes: int | Sequence[int], *, xp: Namespace) -> Array:
    """Call `func(a, axis)` for each of `axes` in turn, and put back an axis that it removes.

    >>> xp.apply_over_axes(xp.sum, xp.asarray([[1, 2], [3, 4]]), (0, 1)).tolist()
    [[10]]
    """
    a = as_array(xp, a)
    rank = a.ndim
    for axis in [normalize_axis(each, rank) for each in as_integers(axes, "an axis")]:
        a = as_separate_arrays(xp, a, func(a, axis))[1]
        if a.ndim not in (rank, rank - 1):
            raise error(ValueError, f"the function must return {rank} or {rank - 1} dimensions, not {a.ndim}.")
        a = a if a.ndim == rank else xp.expand_dims(a, axis)
    return a


@public()
def fromfunction(
    function: Callable[..., Any],
    shape: Sequence[int],
    *,
    dtype: DType = None,
    device: Device = None,
    _xp: Namespace,
    **kwargs: Any,
) -> Any:
    """Call `function` once, with the indices along each axis as an array of `shape`; by default of floats.

    >>> xp.fromfunction(lambda i, j: 10 * i + j, (2, 2)).tolist()
    [[0.0, 1.0], [10.0, 11.0]]
    """
    grid = _xp.indices(shape, default_float(_xp) if dtype is None else dtype, device=device)
    return function(*_xp.unstack(grid), **kwargs)


@public(needs_values=True)
def mask_indices(
    n: int, mask_func: Callable[..., Any], k: int = 0, *, device: Device = None, xp: Namespace
) -> tuple[Array, ...]:
    """Return the indices of the elements that `mask_func(ones, k)` leaves in an `n` by `n` matrix of ones.

    >>> [index.tolist() for index in xp.mask_indices(3, xp.triu, 1)]
    [[0, 0, 1], [1, 2, 2]]
    """
    return xp.nonzero(mask_func(xp.ones((n, n), dtype=int, device=device), k))


def _conditions(xp: Namespace, x: Array, condlist: Any, count: int) -> list[Array]:
    """Return a flat mask for each of `count` pieces."""
    stack = xp.astype(xp.asarray(condlist, device=xp._backend.devices.beside(x)), xp.bool, copy=False)
    if stack.ndim == 0 or (stack.ndim == 1 and x.ndim):
        stack = xp.expand_dims(stack, 0)
    masks = list(xp.unstack(stack))
    if count not in (len(masks), len(masks) + 1):
        raise error(ValueError, f"{len(masks)} conditions need as many functions or one more, not {count}.")
    if stack.ndim > 1 and lengths_clash(xp, checked_shape(xp, stack)[1:], checked_shape(xp, x)[: stack.ndim - 1]):
        raise error(IndexError, f"each condition must have the shape {tuple(x.shape)}, not {tuple(stack.shape[1:])}.")
    masks += [xp.logical_not(xp.any(stack, axis=0))] if count > len(masks) else []
    # As an index, a mask goes with the leading axes.
    trailing = tuple(range(stack.ndim - 1, x.ndim))
    return [xp.ravel(xp.broadcast_to(xp.expand_dims(mask, trailing), shape_of(xp, x))) for mask in masks]


@public("x", mask="condlist", needs_values=True)
def piecewise(x: Array, condlist: Any, funclist: Sequence[Any], *args: Any, _xp: Namespace, **kw: Any) -> Array:
    """Give the elements for which a condition holds a number, or what a function makes of them, in the dtype of `x`.

    The last condition that holds counts. An extra entry of `funclist` serves where none does, and else 0.
    A function gets only its own elements, so it exports, and does not compile; `select` does both.

    >>> x = xp.asarray([-2, 0, 3])
    >>> xp.piecewise(x, [x < 0, x > 0], [xp.negative, lambda v: v * v, 7]).tolist()
    [2, 7, 9]
    """
    xp, x = _xp, as_array(_xp, x)
    flat, device = xp.reshape(x, (-1,)), xp._backend.devices.beside(x)

    def filled(before: Array, mask: Array, piece: Any) -> Array:
        def put(piece: Any, /, *args: Any, **kw: Any) -> Array:
            positions = xp.flatnonzero(mask)
            values = piece(xp.take(flat, positions), *args, **kw) if callable(piece) else piece
            values = xp.broadcast_to(xp.asarray(values, dtype=x.dtype, device=device), shape_of(xp, positions))
            return xp.put(before, positions, values, inplace=False)

        # A function need not take an empty selection. `cond` looks for effects in a partial, not in our closures.
        return if_any(xp, mask, functools.partial(put, piece, *args, **kw), lambda: before)

    result = xp.zeros_like(flat)
    for mask, piece in zip(_conditions(xp, x, condlist, len(funclist)), funclist, strict=True):
        if not callable(piece) and xp.ndim(piece) == 0:
            result = xp.where(mask, xp.asarray(piece, dtype=x.dtype, device=device), result)
            continue
        if not xp._backend.tracing.may_size_a_result(mask):
            raise error(
                TracingError,
                "a piece's shape depends on the values, and a traced array has none. "
                "Compute each piece for all of x, and choose with xp.select or xp.where.",
            )
        result = filled(result, mask, piece)
    return xp.reshape(result, shape_of(xp, x))
