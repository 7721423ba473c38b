"""NumPy's kernels: the NumPy backend's own, and the last resort of a backend that cannot compute."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._core.context import is_checking_a_model
from xp_keras._core.typing import Kernel
from xp_keras._kernels import elimination, scattering
from xp_keras._kernels.standard import kernels_from

_Values = NDArray[Any]


def _complex(real: _Values, imag: _Values) -> _Values:
    result = np.empty(np.broadcast_shapes(real.shape, imag.shape), np.result_type(real, np.complex64))
    result.real, result.imag = real, imag
    return result


def _astype(x: _Values, dtype: Any) -> _Values:
    return np.asarray(x).astype(dtype)


def _scatter(x: _Values, updates: _Values, indices: _Values) -> _Values:
    result = x.copy()
    result[indices] = updates
    return result


def _scatter_add(x: _Values, updates: _Values, indices: _Values) -> _Values:
    result = x.copy()
    np.add.at(result, indices, updates)
    return result


def _sort(x: _Values, axis: int, stable: bool) -> _Values:
    # The unstable sort is many times faster, and differs only in how it orders 0.0 and -0.0.
    must_be_stable = stable and x.dtype.kind == "f" and bool(np.signbit(x[x == 0]).any())
    return np.sort(x, axis=axis, stable=must_be_stable)


def _floor_divide(x1: _Values, x2: _Values) -> Any:
    """Divide as NumPy does, except with an infinite operand, where the standard prefers the plain quotient."""
    if x1.dtype.kind != "f" or not np.count_nonzero(infinite := np.isinf(x1) | np.isinf(x2)):
        return np.floor_divide(x1, x2)
    with np.errstate(all="ignore"):
        return np.where(infinite, x1 / x2, x1 // x2)


SQUARE_ROOT = "an exponent of 0.5 that is broadcast gives NaN at -inf"


def takes_square_root(x1: Any, x2: Any) -> bool:
    """Whether NumPy's `pow` may take a square root of something other than positive numbers."""
    if (
        type(x2) is np.ndarray
        and type(x1) is np.ndarray
        and x1.shape == x2.shape
        and x2.size > 1
        and 0 not in x2.strides
    ):
        return False
    return bool((x2 == 0.5 if type(x2) is not np.ndarray else (x2 == 0.5).any()) and not np.greater(x1, 0).all())


def _eig(x: _Values) -> tuple[_Values, ...]:
    return tuple(part.astype(np.result_type(x, np.complex64), copy=False) for part in np.linalg.eig(x))


def _correlate(signal: _Values, taps: _Values, before: int, length: int) -> _Values:
    # NumPy conjugates the taps, and the primitive does not.
    mode = "valid" if length == signal.size - taps.size + 1 else "full"
    start = 0 if mode == "valid" else taps.size - 1 - before
    return np.correlate(signal, taps.conj(), mode)[start : start + length]  # type: ignore[call-overload,no-any-return]


def _reduction(ufunc: np.ufunc) -> Kernel:
    return lambda x, axes, keepdims: ufunc.reduce(x, axes, x.dtype, keepdims=keepdims)


KERNELS: dict[str, Kernel] = kernels_from(np) | {
    # Where the operands' checks make NumPy's own wrappers redundant
    "astype": _astype,
    "copy": lambda x: np.array(x),
    "matmul": np.matmul,
    "solve": np.linalg.solve,
    "reshape": lambda x, shape: x.reshape(shape),
    "permute_dims": lambda x, axes: x.transpose(axes),
    "take": lambda x, indices, axis: x.take(indices, axis),
    "argmax": lambda x, axis: x.argmax(axis),
    "argmin": lambda x, axis: x.argmin(axis),
    "cumulative_sum": lambda x, axis: x.cumsum(axis, x.dtype),
    "cumulative_prod": lambda x, axis: x.cumprod(axis, x.dtype),
    "sum": _reduction(np.add),
    "prod": _reduction(np.multiply),
    "max": _reduction(np.maximum),
    "min": _reduction(np.minimum),
    "all": _reduction(np.logical_and),
    "any": _reduction(np.logical_or),
    "round": np.rint,
    "ceil": np.ceil,
    "floor": np.floor,
    "trunc": np.trunc,
    "clip": lambda x, low, high: x.clip(low, high),
    "sort": _sort,
    # What the standard lacks or defines otherwise
    "bitcast": lambda x, dtype: np.asarray(x).view(dtype),
    "complex": _complex,
    "eig": _eig,
    "lu": elimination.lu,
    "solve_triangular": elimination.solve_triangular,
    "floor_divide": _floor_divide,
    "isin": np.isin,
    "count": lambda bins, length: np.bincount(bins, minlength=length),
    "count_between": lambda values, edges, are_even: np.histogram(values, edges)[0],
    "count_true": lambda mask, axes, keepdims: np.add.reduce(mask, axes, np.int64, keepdims=keepdims),
    "pad_constant": lambda x, widths, value: np.pad(x, widths, constant_values=np.array(value, x.dtype)),
    "cbrt": np.cbrt,
    "correlate": _correlate,
    "order_statistics": lambda x, ranks: np.partition(x, ranks).take(ranks, -1),
    # The order within the parts is open. A model sorts, and so must the call that it is compared with.
    "partition": lambda x, ranks, axis: np.sort(x, axis) if is_checking_a_model() else np.partition(x, ranks, axis),
    "argpartition": lambda x, ranks, axis: (
        np.argsort(x, axis, stable=True) if is_checking_a_model() else np.argpartition(x, ranks, axis)
    ),
    "scatter": _scatter,
    "scatter_add": _scatter_add,
    **scattering.KERNELS,
}


def on_host(primitive: str, values: Any, parameters: dict[str, Any]) -> Any:
    with np.errstate(all="ignore"):
        result = KERNELS[primitive](*values, **parameters)
    return tuple(map(np.asarray, result)) if isinstance(result, tuple) else np.asarray(result)
