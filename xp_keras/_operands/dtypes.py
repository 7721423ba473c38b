"""The dtypes of arrays, of arguments and of Python numbers."""

import math
from typing import Any

import numpy as np

from xp_keras._core.backend import lacking
from xp_keras._core.dtypes import (
    BITS,
    COMPLEX,
    COMPLEX_OF,
    EXACT,
    FORMAT,
    INTEGER_RANGE,
    INTEGRAL,
    REAL_PART,
)
from xp_keras._core.errors import error
from xp_keras._core.typing import Array, DType, Namespace, Scalar

SCALAR_RANK: dict[type, int] = {bool: 0, int: 1, float: 2, complex: 3}


def name_of(xp: Namespace, x: Array) -> str:
    """Return the name of the dtype of `x`."""
    return xp._backend.dtypes.names[x.dtype]


def dtype_named(xp: Namespace, name: str) -> DType:
    """Return the dtype called `name`, or the one that stands for it in the backend's current mode."""
    backend = xp._backend
    return backend.dtypes.by_name[backend.dtypes.enabled(name)]


def default_name(xp: Namespace, rank: int) -> str:
    """Return the dtype that a Python bool, int, float or complex (rank 0 to 3) takes on its own."""
    backend = xp._backend
    if rank < 2:
        return backend.dtypes.enabled("int64") if rank else "bool"
    real: str = backend.dtypes.default_float()
    return real if rank == 2 else COMPLEX_OF[real]


def can_use_float64(xp: Namespace, x: Array) -> bool:
    """Whether a function of `x` may compute an inner step in float64."""
    backend = xp._backend
    is_enabled = backend.dtypes.has_float64 and backend.dtypes.enabled("float64") == "float64"
    is_enabled = is_enabled and (name_of(xp, x) not in COMPLEX or "complex128" in backend.dtypes.by_name)
    return is_enabled and backend.devices.has_float64(backend.devices.beside(x))


def index_dtype(xp: Namespace) -> DType:
    return dtype_named(xp, "int64")


def default_float(xp: Namespace) -> DType:
    return xp._backend.dtypes.by_name[xp._backend.dtypes.default_float()]


def dtype_name(xp: Namespace, dtype: Any) -> str:
    """Return the name of a `dtype=` argument: the namespace's dtype, NumPy's, a name or a Python type."""
    backend = xp._backend
    if isinstance(dtype, type) and dtype in SCALAR_RANK:
        return default_name(xp, SCALAR_RANK[dtype])
    try:
        name = backend.dtypes.names.get(dtype)
        if name is None and dtype is not None:
            name = dtype if isinstance(dtype, str) and dtype in BITS else np.dtype(dtype).name
    except (TypeError, ValueError):
        name = None
    if name in BITS and name not in backend.dtypes.by_name:
        raise lacking(name)
    if name not in backend.dtypes.by_name:
        raise error(TypeError, f"{dtype!r} is not one of its dtypes. Use one such as xp.float32.")
    return name


def as_dtype(xp: Namespace, dtype: Any) -> DType:
    """Return a `dtype=` argument as the namespace's dtype."""
    return dtype_named(xp, dtype_name(xp, dtype))


def real_dtype(xp: Namespace, x: Array) -> DType:
    """Return the dtype of the real part of `x`."""
    name = name_of(xp, x)
    return xp._backend.dtypes.by_name[REAL_PART.get(name, name)]


def float_name(xp: Namespace, name: str, *, smallest: bool = False) -> str:
    """Return the floating dtype in which an array of dtype `name` is computed.

    NumPy's elementwise functions take the `smallest` one that holds 8- and 16-bit integers.
    """
    if name not in EXACT:
        return name
    if smallest and BITS[name] <= 16:
        wanted = f"float{2 * BITS[name]}"
        return wanted if wanted in xp._backend.dtypes.by_name else "float32"
    return default_name(xp, 2)


def python_scalar(value: object) -> Scalar | None:
    """Return a Python or NumPy number as a plain Python one, and None for anything else."""
    if type(value) in SCALAR_RANK:
        return value  # type: ignore[return-value]
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, (int, np.integer)):
        return int(value)
    if isinstance(value, (float, np.floating)):
        return float(value)
    return complex(value) if isinstance(value, (complex, np.complexfloating)) else None


def fit_scalar(value: Scalar, name: str) -> Scalar:
    """Return a Python number equal to what an array of dtype `name` would store of `value`."""
    if name == "bool":
        return bool(value)
    if name in COMPLEX:
        part = REAL_PART[name]
        if not isinstance(value, complex):
            return fit_scalar(value, part)
        return complex(fit_scalar(value.real, part).real, fit_scalar(value.imag, part).real)
    if isinstance(value, complex):
        raise error(TypeError, f"the complex number {value} does not fit {name}. Pass its real part.")
    if name in INTEGRAL:
        low, high = INTEGER_RANGE[name]
        if not low <= int(value) <= high:
            raise error(OverflowError, f"the integer {value} does not fit {name}. Use a wider dtype.")
        return int(value)
    value, layout = float(value), FORMAT[name]
    if abs(value) > layout.max:
        rounds_down = abs(value) < (2 - layout.eps / 2) * 2.0**layout.max_exponent and name != "float64"
        return math.copysign(layout.max if rounds_down else math.inf, value)
    return value


def require_dtype(xp: Namespace, x: Array, accepted: frozenset[str], what: str) -> None:
    """Raise a TypeError that says `what` is needed unless `x` has an accepted dtype."""
    if name_of(xp, x) not in accepted:
        raise error(TypeError, f"{what}, not {name_of(xp, x)}. Convert with astype first.")
