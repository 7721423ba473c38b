"""New arrays: matrices with structure, geometric sequences and windows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from xp_keras._core.declaration import public
from xp_keras._core.dtypes import COMPLEX, FLOATING
from xp_keras._core.errors import error
from xp_keras._core.shapes import as_integer, as_length, check_rank, check_shape, is_known, length_of, normalize_axis
from xp_keras._core.typing import Array, Device, DType, Namespace, Scalar
from xp_keras._functions.extras.shaping import with_rank
from xp_keras._functions.standard.creation import checked_device, diagonal_offsets
from xp_keras._operands.axes import along, flatten
from xp_keras._operands.checks import is_seen
from xp_keras._operands.creation import iota
from xp_keras._operands.dtypes import SCALAR_RANK, as_dtype, default_float, default_name, dtype_name, name_of
from xp_keras._operands.lists import as_array, floats_for
from xp_keras._operands.promotion import at_least_default_float, cast, operand


@public("object")
def array(
    object: Any, dtype: DType = None, *, copy: bool | None = True, ndmin: int = 0, device: Device = None, xp: Namespace
) -> Array:
    """Like `asarray`, but copying by default, and with at least `ndmin` axes.

    >>> xp.array([1, 2], ndmin=2).tolist()
    [[1, 2]]
    """
    check_rank(xp, as_integer(ndmin, "ndmin"))
    x = operand(xp, xp.asarray(object, dtype=dtype, device=device, copy=copy))
    return xp.expand_dims(x, range(ndmin - x.ndim)) if x.ndim < ndmin else x


@public()
def identity(n: int, dtype: DType = None, *, device: Device = None, xp: Namespace) -> Array:
    """Return the identity matrix.

    >>> xp.identity(2).tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """
    return xp.eye(n, dtype=dtype, device=device)


@public()
def tri(
    N: int, M: int | None = None, k: int = 0, dtype: DType = None, *, device: Device = None, xp: Namespace
) -> Array:
    """Return a matrix with ones on and below diagonal `k`.

    >>> xp.tri(2, dtype=xp.int8).tolist()
    [[1, 0], [1, 1]]
    """
    rows, columns = (as_length(xp, length) for length in (N, N if M is None else M))
    rows, columns = (max(length, 0) if is_known(length) else length for length in (rows, columns))
    row, column = diagonal_offsets(xp, rows, columns, k, checked_device(xp, device))
    return cast(xp, row >= column, default_float(xp) if dtype is None else as_dtype(xp, dtype))


@public("v")
def diag(v: Array, k: int = 0, *, xp: Namespace) -> Array:
    """Return diagonal `k` of a matrix, or the matrix that has a vector there.

    >>> xp.diag(xp.asarray([1, 2])).tolist()
    [[1, 0], [0, 2]]
    """
    v = as_array(xp, v)
    if v.ndim not in (1, 2):
        raise error(ValueError, f"the array must have one or two dimensions, not {v.ndim}.")
    return xp.diagflat(v, k) if v.ndim == 1 else xp.linalg.diagonal(v, offset=k)


@public("v")
def diagflat(v: Array, k: int = 0, *, xp: Namespace) -> Array:
    """Return the matrix that has the flattened `v` on diagonal `k`.

    >>> xp.diagflat(xp.asarray([[5]]), 1).tolist()
    [[0, 5], [0, 0]]
    """
    return xp.create_diagonal(flatten(xp, as_array(xp, v)), offset=as_integer(k, "k"))


@public("x")
def create_diagonal(x: Array, /, *, offset: int = 0, xp: Namespace) -> Array:
    """Return a stack of matrices that have the vectors along the last axis of `x` on diagonal `offset`.

    >>> xp.create_diagonal(xp.asarray([[1, 2], [3, 4]])).tolist()
    [[[1, 0], [0, 2]], [[3, 0], [0, 4]]]
    """
    x, k = with_rank(xp, x, 1), as_integer(offset, "offset")
    by_column = xp.pad(x, (*[(0, 0)] * (x.ndim - 1), (max(k, 0), max(-k, 0)))) if k else x
    side = length_of(xp, by_column, -1)
    row, column = diagonal_offsets(xp, side, side, k, xp._backend.devices.beside(by_column))
    return xp.where(row == column, xp.expand_dims(by_column, -2), False)


@public("x")
def vander(x: Array, N: int | None = None, increasing: bool = False, *, xp: Namespace) -> Array:
    """Return the `N` powers of each element of a vector, as rows.

    >>> xp.vander(xp.asarray([2, 3]), 3).tolist()
    [[4, 2, 1], [9, 3, 1]]
    """
    x = as_array(xp, x)
    if x.ndim != 1:
        raise error(ValueError, f"the array must have one dimension, not {x.ndim}.")
    # NumPy promotes with its default integer, which turns float32 into float64 there.
    x = cast(xp, x, default_float(xp) if name_of(xp, x) == "uint64" else xp.result_type(x.dtype, int))
    rows = length_of(xp, x, 0)
    shape = check_shape((rows, rows if N is None else as_length(xp, N, "N")))
    factors = xp.where(iota(xp, shape[1], x) == 0, 1, xp.expand_dims(x, 1))
    powers = xp.cumulative_prod(factors, axis=1)
    return powers if increasing else xp.flip(powers, 1)


def _table(xp: Namespace, compute: Callable[[], Any], numbers: tuple[Any, ...], dtype: DType, device: Device) -> Array:
    rank = max([2, *[SCALAR_RANK[type(number)] for number in numbers]])
    name = default_name(xp, rank) if dtype is None else xp._backend.dtypes.enabled(dtype_name(xp, dtype))
    return xp._backend.arrays.from_table(compute, name, checked_device(xp, device))


def _are_numbers(*values: Any) -> bool:
    return all(type(value) in SCALAR_RANK for value in values)


@public("start stop base")
def logspace(
    start: Array | Scalar,
    stop: Array | Scalar,
    num: int = 50,
    endpoint: bool = True,
    base: Array | float = 10.0,
    dtype: DType = None,
    axis: int = 0,
    *,
    device: Device = None,
    xp: Namespace,
) -> Array:
    """Return `base` to the power of `linspace(start, stop, num)`.

    >>> xp.logspace(0, 3, 4, base=2).tolist()
    [1.0, 2.0, 4.0, 8.0]
    """
    if _are_numbers(start, stop, base, num):
        check_shape((as_integer(num, "num"),))
        normalize_axis(axis, 1)
        return _table(xp, lambda: np.logspace(start, stop, num, endpoint, base), (start, stop, base), dtype, device)
    start, stop, base = xp.broadcast_arrays(*floats_for(xp, dtype, start, stop, base))
    powers = xp.moveaxis(xp.pow(base, xp.linspace(start, stop, num, endpoint)), 0, axis)
    return xp.astype(powers, powers.dtype if dtype is None else dtype, copy=False, device=device)


@public("start stop")
def geomspace(
    start: Array | Scalar,
    stop: Array | Scalar,
    num: int = 50,
    endpoint: bool = True,
    dtype: DType = None,
    axis: int = 0,
    *,
    device: Device = None,
    xp: Namespace,
) -> Array:
    """Return `num` values from `start` to `stop`, each a constant multiple of the one before.

    >>> xp.geomspace(1, 100, 3).tolist()
    [1.0, 10.0, 100.0]
    """
    if _are_numbers(start, stop, num) and start != 0 and stop != 0:
        check_shape((as_integer(num, "num"),))
        normalize_axis(axis, 1)
        # Between ends of opposite signs there is a path only through the complex plane.
        kind = complex if dtype is not None and dtype_name(xp, dtype) in COMPLEX else None
        return _table(xp, lambda: np.geomspace(start, stop, num, endpoint, kind), (start, stop), dtype, device)
    ends = floats_for(xp, dtype, start, stop)
    wide = xp.result_type(ends[0].dtype, default_float(xp), *([] if dtype is None else [dtype]))
    first, last = xp.broadcast_arrays(*[cast(xp, end, wide) for end in ends])
    if is_seen(xp, (first == 0) | (last == 0)):
        raise error(ValueError, "a geometric sequence cannot include zero.")
    sign = xp.sign(first)
    values = sign * xp.logspace(xp.log10(first / sign), xp.log10(last / sign), num, endpoint)
    # The logarithms round, and the ends must not.
    step = along(xp, iota(xp, num, first), 0, values.ndim)
    values = xp.where(step == 0, first, xp.where(step == num - 1, last, values) if endpoint else values)
    return xp.astype(xp.moveaxis(values, 0, axis), wide if dtype is None else dtype, copy=False, device=device)


def _check_floating(xp: Namespace, dtype: DType) -> None:
    if dtype is not None and dtype_name(xp, dtype) not in FLOATING:
        raise error(ValueError, f"dtype must be floating, not {dtype_name(xp, dtype)}.")


def _window(
    xp: Namespace, function: Callable[..., Any], points: Any, dtype: DType, device: Device, *parameters: float
) -> Array:
    _check_floating(xp, dtype)
    (count,) = check_shape((max(as_integer(points, "M"), 0),))
    return _table(xp, lambda: function(count, *parameters), (), dtype, device)


@public()
def bartlett(M: int, *, dtype: DType = None, device: Device = None, xp: Namespace) -> Array:
    """Return the triangular window of `M` points.

    >>> xp.bartlett(5).tolist()
    [0.0, 0.5, 1.0, 0.5, 0.0]
    """
    return _window(xp, np.bartlett, M, dtype, device)


@public()
def blackman(M: int, *, dtype: DType = None, device: Device = None, xp: Namespace) -> Array:
    """Return the Blackman window of `M` points.

    >>> round(xp.blackman(5)[1].item(), 4)
    0.34
    """
    return _window(xp, np.blackman, M, dtype, device)


@public()
def hamming(M: int, *, dtype: DType = None, device: Device = None, xp: Namespace) -> Array:
    """Return the Hamming window of `M` points.

    >>> round(xp.hamming(5)[1].item(), 4)
    0.54
    """
    return _window(xp, np.hamming, M, dtype, device)


@public()
def hanning(M: int, *, dtype: DType = None, device: Device = None, xp: Namespace) -> Array:
    """Return the Hann window of `M` points.

    >>> round(xp.hanning(5)[1].item(), 4)
    0.5
    """
    return _window(xp, np.hanning, M, dtype, device)


@public("beta")
def kaiser(M: int, beta: float | Array, *, dtype: DType = None, device: Device = None, xp: Namespace) -> Array:
    """Return the Kaiser window of `M` points, which narrows as `beta` grows.

    >>> xp.kaiser(3, 0).tolist()
    [1.0, 1.0, 1.0]
    """
    if _are_numbers(beta):
        return _window(xp, np.kaiser, M, dtype, device, beta)
    _check_floating(xp, dtype)
    beta = at_least_default_float(xp, *floats_for(xp, dtype, as_array(xp, beta, dtype)))
    device = xp._backend.devices.beside(beta) if device is None else device
    offsets = xp.linspace(-1.0, 1.0, max(as_integer(M, "M"), 0), dtype=beta.dtype, device=device)
    window = xp.ones_like(offsets) if M == 1 else xp.i0(beta * xp.sqrt(1 - xp.square(offsets))) / xp.i0(beta)
    return window if dtype is None else cast(xp, window, as_dtype(xp, dtype))
