"""NumPy's own functions, for the rows whose arguments or results they spell otherwise."""

from typing import Any

from numpy import ndarray

from xp_keras._backends.numpy.hooks import np
from xp_keras._core.typing import Array, Kernel


def histogram(a: Array, bins: Any, range: Any, density: bool | None) -> Any:
    return np.histogram(a, bins if type(bins) is int else bins.copy(), range, density)


def sort(x: Array, axis: int, descending: bool) -> Array:
    result = x.copy()
    (np.flip(result, axis) if descending else result).sort(axis, stable=True)
    return result


def broadcast_arrays(arrays: tuple[Array, ...]) -> tuple[Array, ...]:
    """Return views that are read-only, where NumPy's only warn."""
    views = tuple([x.view() for x in np.broadcast_arrays(*arrays)])
    for view in views:
        view.setflags(False)
    return views


def eigvals(x: Array) -> Array:
    return np.linalg.eigvals(x).astype(np.result_type(x, np.complex64), copy=False)


def lstsq(a: Array, b: Array, rcond: float | None) -> Any:
    # NumPy's default is that of float64, whatever the dtype.
    return np.linalg.lstsq(a, b, rcond or np.finfo(a.dtype).eps * max(a.shape))


def euclidean_norm(x: Array, keepdims: bool) -> Array:
    """Return the Euclidean norm. BLAS sums a block at a time, as it loses digits over more."""
    flat, whole = x.ravel("K"), x.size - x.size % 1024
    blocks, rest = flat[:whole].reshape(-1, 1024), flat[whole:]
    length = np.sqrt(np.add.reduce(np.vecdot(blocks, blocks)) + rest.dot(rest))
    return length.reshape((1,) * x.ndim) if keepdims else length


def mean(x: Array, axis: Any, keepdims: bool) -> Array:
    total = np.add.reduce(x, axis, None, None, keepdims)
    return total / (x.size // total.size)


def histogramdd(sample: Any, bins: Any, range: Any, density: bool | None, weights: Array) -> Any:
    counts, grid = np.histogramdd(sample, bins, range, density, weights)
    return counts, [edges.copy() for edges in grid]


def histogram2d(x: Array, y: Array, bins: Any, range: Any, density: bool | None, weights: Array) -> Any:
    counts, x_edges, y_edges = np.histogram2d(x, y, bins, range, density, weights)
    return counts, x_edges.copy(), y_edges.copy()


def _written(write: Kernel, target: Array, inplace: bool, *arguments: Any) -> Array:
    if inplace:
        # NumPy would read what it has just written, if the arguments are views of the target.
        return write(
            target, *[x.copy() if type(x) is ndarray and np.may_share_memory(x, target) else x for x in arguments]
        )
    write(result := target.copy(), *arguments)
    return result


def put(a: Array, ind: Array, v: Array, mode: str, inplace: bool) -> Array:
    return _written(ndarray.put, a, inplace, ind, v, mode)


def put_along_axis(arr: Array, indices: Array, values: Array, axis: int, inplace: bool) -> Array:
    return _written(np.put_along_axis, arr, inplace, indices, values, axis)


def putmask(a: Array, mask: Array, values: Array, inplace: bool) -> Array:
    return _written(np.putmask, a, inplace, mask, values)


def place(arr: Array, mask: Array, vals: Array, inplace: bool) -> Array:
    return _written(np.place, arr, inplace, mask, vals)


def fill_diagonal(a: Array, val: Array, wrap: bool, inplace: bool) -> Array:
    return _written(np.fill_diagonal, a, inplace, val, wrap)
