"""Arrays of indices."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from xp_keras._core.declaration import public
from xp_keras._core.dtypes import INTEGER_RANGE
from xp_keras._core.errors import by_either_name, check_choice, error
from xp_keras._core.shapes import as_integer, as_integers, as_offset, as_shape, check_rank, check_shape
from xp_keras._core.typing import Array, Device, DType, Namespace
from xp_keras._functions.standard.creation import checked_device
from xp_keras._functions.standard.manipulation import known_length
from xp_keras._operands.axes import along, flatten
from xp_keras._operands.dtypes import as_dtype, index_dtype
from xp_keras._operands.indexing.bounds import INDEX_MODES, Checked, checked_range, either, fill_outside, within_bounds
from xp_keras._operands.lists import array_beside, as_array, integer_array, lists_to_arrays
from xp_keras._operands.promotion import cast, operand


@public("a", needs_values=True)
def flatnonzero(a: Array, *, size: int | None = None, fill_value: Any = None, xp: Namespace) -> Array:
    """Return the indices of the elements of the flattened array that are not zero.

    >>> xp.flatnonzero(xp.asarray([[0, 3], [4, 0]])).tolist()
    [1, 2]
    """
    return xp.nonzero(flatten(xp, as_array(xp, a)), size=size, fill_value=fill_value)[0]


@public("a", needs_values=True)
def argwhere(a: Array, *, size: int | None = None, fill_value: Any = None, xp: Namespace) -> Array:
    """Return the index of each element that is not zero, as a row.

    >>> xp.argwhere(xp.asarray([[0, 3], [4, 0]])).tolist()
    [[0, 1], [1, 0]]
    """
    a = as_array(xp, a)
    if a.ndim:
        return xp.stack(xp.nonzero(a, size=size, fill_value=fill_value), axis=1)
    return xp.expand_dims(xp.flatnonzero(a, size=size), 1)[:, :0]


@public()
def diag_indices(n: int, ndim: int = 2, *, device: Device = None, xp: Namespace) -> tuple[Array, ...]:
    """Return the indices of the main diagonal of an array with `ndim` axes of length `n`.

    >>> [index.tolist() for index in xp.diag_indices(2)]
    [[0, 1], [0, 1]]
    """
    check_rank(xp, as_integer(ndim, "ndim"))
    return tuple([xp.arange(n, device=device) for _ in range(ndim)])


def _triangle_indices(
    xp: Namespace, compute: Callable[..., Any], n: int, k: int, m: int | None, device: Device
) -> tuple[Array, ...]:
    rows, columns = check_shape(
        tuple([max(as_integer(length, "a length"), 0) for length in (n, n if m is None else m)])
    )
    pair, name = compute(rows, as_offset(k, "k", rows, columns), columns), xp._backend.dtypes.enabled("int64")
    return tuple(xp.unstack(xp._backend.arrays.from_table(lambda: np.stack(pair), name, checked_device(xp, device))))


@public()
def tril_indices(
    n: int, k: int = 0, m: int | None = None, *, offset: int | None = None, device: Device = None, xp: Namespace
) -> tuple[Array, ...]:
    """Return the rows and the columns of the elements on and below diagonal `k` of an `n` by `m` matrix.

    `offset` is array-api-extra's name for `k`.

    >>> [index.tolist() for index in xp.tril_indices(2)]
    [[0, 1, 1], [0, 0, 1]]
    """
    return _triangle_indices(xp, np.tril_indices, n, by_either_name("k", k, 0, "offset", offset), m, device)


@public()
def triu_indices(
    n: int, k: int = 0, m: int | None = None, *, offset: int | None = None, device: Device = None, xp: Namespace
) -> tuple[Array, ...]:
    """Return the rows and the columns of the elements on and above diagonal `k` of an `n` by `m` matrix.

    `offset` is array-api-extra's name for `k`.

    >>> [index.tolist() for index in xp.triu_indices(2)]
    [[0, 0, 1], [0, 1, 1]]
    """
    return _triangle_indices(xp, np.triu_indices, n, by_either_name("k", k, 0, "offset", offset), m, device)


def diagonal_length(x: Array) -> int:
    """Return the one length that all of the two or more axes of `x` must have."""
    lengths = [known_length(x, axis) for axis in range(x.ndim)]
    if len(lengths) < 2 or min(lengths) != max(lengths):
        raise error(ValueError, f"the array must have two or more equally long axes, not the shape {tuple(lengths)}.")
    return lengths[0]


@public("arr")
def diag_indices_from(arr: Array, *, xp: Namespace) -> tuple[Array, ...]:
    """Return `diag_indices` for an array whose axes are equally long.

    >>> [index.tolist() for index in xp.diag_indices_from(xp.ones((2, 2)))]
    [[0, 1], [0, 1]]
    """
    arr = as_array(xp, arr)
    return tuple(xp.diag_indices(diagonal_length(arr), arr.ndim, device=xp._backend.devices.beside(arr)))


def _triangle_of(xp: Namespace, compute: Callable[..., Any], arr: Array, k: int) -> tuple[Array, ...]:
    arr = as_array(xp, arr)
    if arr.ndim != 2:
        raise error(ValueError, f"the array must have two dimensions, not {arr.ndim}.")
    return _triangle_indices(
        xp, compute, known_length(arr, 0), k, known_length(arr, 1), xp._backend.devices.beside(arr)
    )


@public("arr")
def tril_indices_from(arr: Array, k: int = 0, *, xp: Namespace) -> tuple[Array, ...]:
    """Return `tril_indices` for a matrix.

    >>> [index.tolist() for index in xp.tril_indices_from(xp.ones((2, 2)))]
    [[0, 1, 1], [0, 0, 1]]
    """
    return _triangle_of(xp, np.tril_indices, arr, k)


@public("arr")
def triu_indices_from(arr: Array, k: int = 0, *, xp: Namespace) -> tuple[Array, ...]:
    """Return `triu_indices` for a matrix.

    >>> [index.tolist() for index in xp.triu_indices_from(xp.ones((2, 2)))]
    [[0, 0, 1], [0, 1, 1]]
    """
    return _triangle_of(xp, np.triu_indices, arr, k)


@public()
def indices(
    dimensions: Sequence[int], dtype: DType = None, sparse: bool = False, *, device: Device = None, xp: Namespace
) -> Any:
    """Return the index along each axis of every element of a grid, stacked; by default as integers.

    With `sparse`, return a tuple of arrays that broadcast to those.

    >>> xp.indices((2, 2)).tolist()
    [[[0, 0], [1, 1]], [[0, 1], [0, 1]]]
    """
    shape, device = as_shape(xp, dimensions), checked_device(xp, device)
    dtype = index_dtype(xp) if dtype is None else as_dtype(xp, dtype)
    for part in [(length,) for length in shape] if sparse else [(len(shape), *shape)]:
        check_shape(part)
    vectors = [cast(xp, xp._backend.arrays.iota(length, device), dtype) for length in shape]
    grid = [along(xp, vector, axis, len(shape)) for axis, vector in enumerate(vectors)]
    if sparse:
        return tuple(grid)
    return xp.stack([xp.broadcast_to(x, shape) for x in grid]) if grid else xp.zeros(0, dtype=dtype, device=device)


@public(apart="args", needs_values=True)
def ix_(*args: Array, xp: Namespace) -> tuple[Array, ...]:
    """Give each vector of indices an axis of its own, so that together they select every combination.

    A mask stands for the indices at which it holds, so with one it exports, and does not compile.

    >>> [index.tolist() for index in xp.ix_([0, 2], [False, True])]
    [[[0], [2]], [[1]]]
    """
    check_rank(xp, len(args))
    grid = []
    for axis, (given, converted) in enumerate(zip(args, lists_to_arrays(xp, *args), strict=True)):
        vector = operand(xp, converted)
        if vector.ndim != 1:
            raise error(ValueError, f"each argument must have one dimension, not {vector.ndim}.")
        if vector.dtype == xp.bool or (converted is not given and 0 in vector.shape):
            vector = xp.flatnonzero(vector) if vector.dtype == xp.bool else xp.astype(vector, int)
        grid.append(xp.expand_dims(vector, tuple([each for each in range(len(args)) if each != axis])))
    return tuple(grid)


def _indexable_shape(xp: Namespace, shape: Any) -> tuple[int, ...]:
    lengths = as_integers(shape, "a length")
    if min(lengths, default=0) < 0 or math.prod(lengths) > INTEGER_RANGE[xp._backend.dtypes.enabled("int64")][1]:
        raise error(ValueError, f"the shape {lengths} is negative, or too big for the index dtype.")
    return lengths


def as_indices(xp: Namespace, values: Any, like: Array = None) -> Array:
    """Return integers as they are, and booleans as integers; a list beside `like`."""
    x = as_array(xp, values) if like is None else array_beside(xp, values, like)
    return cast(xp, x, index_dtype(xp)) if x.dtype == xp.bool else integer_array(xp, values, x, "indices")


@public("indices")
def unravel_index(indices: Array, shape: Sequence[int], *, xp: Namespace) -> tuple[Array, ...]:
    """Turn indices into the flattened array into an array of indices for each axis of `shape`.

    >>> [index.tolist() for index in xp.unravel_index(xp.asarray([1, 5]), (2, 3))]
    [[0, 1], [1, 2]]
    """
    array, lengths = as_indices(xp, indices), _indexable_shape(xp, shape)
    checked = checked_range(xp, array, 0, math.prod(lengths), indices)
    if checked is None or (array.ndim and not lengths):
        raise error(ValueError, f"an index is out of bounds for the shape {lengths}.")
    rest, found = checked.positions, []
    with xp._backend.tracing.index_arithmetic():
        for length in reversed(lengths):
            found.append(fill_outside(xp, xp.remainder(rest, length), checked.is_outside))
            rest = xp.floor_divide(rest, length)
    return tuple(found[::-1])


@public("multi_index")
def ravel_multi_index(
    multi_index: Sequence[Array], dims: Sequence[int], mode: str | Sequence[str] = "raise", *, xp: Namespace
) -> Array:
    """Turn an array of indices for each axis into indices into the flattened array.

    For an index out of bounds, `mode` says whether to "raise", "wrap" or "clip".

    >>> xp.ravel_multi_index((xp.asarray([0, 1]), xp.asarray([1, 2])), (2, 3)).tolist()
    [1, 5]
    """
    lengths = _indexable_shape(xp, dims)
    parts = multi_index if isinstance(multi_index, (list, tuple)) else xp.unstack(operand(xp, multi_index))
    modes = [mode] * len(lengths) if isinstance(mode, str) else mode
    if not len(parts) == len(modes) == len(lengths) or not lengths:
        raise error(ValueError, f"multi_index and mode must have an entry for each of {len(lengths)} axes.")
    flat: Any = 0
    is_outside = None
    for given, part, length, each in zip(parts, lists_to_arrays(xp, *parts), lengths, modes, strict=True):
        check_choice("mode", each, INDEX_MODES)
        index = as_indices(xp, part)
        if each == "raise" or length == 0:
            checked = checked_range(xp, index, 0, length, given)
        else:
            checked = Checked(within_bounds(xp, index, length, each))
        if checked is None:
            raise error(ValueError, f"an index is out of bounds for the shape {lengths}.")
        flat, is_outside = xp.add(flat * length, checked.positions), either(is_outside, checked.is_outside)
    return fill_outside(xp, flat, is_outside)
