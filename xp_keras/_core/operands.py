"""Checking a function's arguments, and bringing them to one dtype."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from xp_keras._core.dtypes import (
    BITS,
    COMPLEX,
    COMPLEX_OF,
    EXACT,
    FORMAT,
    HALF,
    INTEGER_RANGE,
    INTEGRAL,
    RANK,
    REAL_PART,
)
from xp_keras._core.errors import TracingError, error, type_name
from xp_keras._core.primitives import run
from xp_keras._core.typing import Array, DType, Namespace, Scalar

SCALAR_RANK: dict[type, int] = {bool: 0, int: 1, float: 2, complex: 3}


def name_of(xp: Namespace, x: Array) -> str:
    """Return the name of the dtype of `x`."""
    return xp._backend.names[x.dtype]  # type: ignore[no-any-return]


def dtype_named(xp: Namespace, name: str) -> DType:
    """Return the dtype called `name`, or the one that stands for it in the backend's current mode."""
    backend = xp._backend
    return backend.dtypes[backend.enabled(name)]


def default_name(xp: Namespace, rank: int) -> str:
    """Return the dtype that a Python bool, int, float or complex (rank 0 to 3) takes on its own."""
    backend = xp._backend
    if rank < 2:
        return backend.enabled("int64") if rank else "bool"
    real: str = backend.default_float()
    return real if rank == 2 else COMPLEX_OF[real]


def index_dtype(xp: Namespace) -> DType:
    return dtype_named(xp, "int64")


def default_float(xp: Namespace) -> DType:
    return xp._backend.dtypes[xp._backend.default_float()]


def dtype_name(xp: Namespace, dtype: Any) -> str:
    """Return the name of a `dtype=` argument: the namespace's dtype, NumPy's, a name or a Python type."""
    backend = xp._backend
    if isinstance(dtype, type) and dtype in SCALAR_RANK:
        return default_name(xp, SCALAR_RANK[dtype])
    try:
        name = backend.names.get(dtype)
        if name is None and dtype is not None:
            name = dtype if isinstance(dtype, str) and dtype in BITS else np.dtype(dtype).name
    except (TypeError, ValueError):
        name = None
    if name not in backend.dtypes:
        raise error(TypeError, f"{dtype!r} is not one of its dtypes. Use one such as xp.float32.")
    return name  # type: ignore[no-any-return]


def as_dtype(xp: Namespace, dtype: Any) -> DType:
    """Return a `dtype=` argument as the namespace's dtype."""
    return dtype_named(xp, dtype_name(xp, dtype))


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
    """Return `value` as the Python number that an array of dtype `name` would store."""
    if name == "bool":
        return bool(value)
    if name in COMPLEX:
        value, part = complex(value), REAL_PART[name]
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


def _array_or_scalar(xp: Namespace, x: object) -> Any:
    if type(x) in SCALAR_RANK:
        return x
    array = xp._backend.adopt(x)
    if array is None:
        scalar = python_scalar(x)
        if scalar is not None:
            return scalar
        module = xp.__name__.removesuffix(".linalg").removesuffix(".fft")
        raise error(TypeError, f"expected one of its arrays, not {type_name(x)}. Convert it with {module}.asarray.")
    if array.dtype not in xp._backend.names:
        raise error(TypeError, f"arrays of dtype {array.dtype} are not supported. Convert to a numeric dtype.")
    return array


def operand(xp: Namespace, x: Array, dtype: DType = None) -> Array:
    """Return `x` as the namespace's array. It may be any array of the backend, or a number.

    A float keeps double precision if the caller's `dtype=` argument has that.
    """
    backend = xp._backend
    if backend.is_plain(x) and x.dtype in backend.names:
        return x
    x = _array_or_scalar(xp, x)
    if type(x) not in SCALAR_RANK:
        return x
    if dtype is not None and type(x) in (float, complex) and dtype_name(xp, dtype) in ("float64", "complex128"):
        return xp.asarray(x, dtype="float64" if type(x) is float else "complex128")
    return xp.asarray(x)


def are_alike(xp: Namespace, x1: Array, x2: Array) -> bool:
    """Whether both are plain arrays of one dtype, which need no promoting."""
    backend = xp._backend
    return bool(backend.is_plain(x1) and backend.is_plain(x2) and x1.dtype is x2.dtype and x1.dtype in backend.names)


def cast(xp: Namespace, x: Array, dtype: DType) -> Array:
    """Return `x` in `dtype`; `x` itself if it has that dtype."""
    return x if x.dtype == dtype else xp._kernels["astype"][x.dtype](x, dtype=dtype)


def promote_pair(xp: Namespace, first: str, second: str) -> str:
    """Return the name of the common dtype of two arrays."""
    name: str | None = xp._backend.promotions[first, second]
    if name is None or (name in INTEGRAL and xp._backend.enabled(name) != name):
        raise error(TypeError, f"no available dtype holds both {first} and {second}. Convert one with astype.")
    return xp._backend.enabled(name)  # type: ignore[no-any-return]


def promote_with_scalar(xp: Namespace, name: str | None, rank: int) -> str:
    """Return the name of the common dtype of an array, if any, and a Python scalar of kind `rank`."""
    if name is None:
        return default_name(xp, rank)
    if rank <= RANK[name]:
        return name
    return default_name(xp, rank) if name in EXACT else COMPLEX_OF[name]


def common_name(xp: Namespace, values: Sequence[Any]) -> str:
    """Return the name of the dtype to which arrays and Python scalars promote."""
    backend = xp._backend
    name, scalar_rank = None, -1
    for value in values:
        if type(value) in SCALAR_RANK:
            scalar_rank = max(scalar_rank, SCALAR_RANK[type(value)])
        elif backend.is_weak(value):
            scalar_rank = max(scalar_rank, RANK[backend.names[value.dtype]])
        else:
            own = backend.names[value.dtype]
            name = own if name is None or name == own else promote_pair(xp, name, own)
    return promote_with_scalar(xp, name, scalar_rank)


def float_name(xp: Namespace, name: str, *, smallest: bool = False) -> str:
    """Return the floating dtype in which an array of dtype `name` is computed.

    NumPy's elementwise functions take the `smallest` one that holds 8- and 16-bit integers.
    """
    if name not in EXACT:
        return name
    if smallest and BITS[name] <= 16:
        wanted = f"float{2 * BITS[name]}"
        return wanted if wanted in xp._backend.dtypes else "float32"
    return default_name(xp, 2)


def convert_all(xp: Namespace, values: Sequence[Any], name: str, like: Array = None) -> list[Array]:
    """Return arrays and Python scalars as arrays of dtype `name`, beside the arrays or else `like`."""
    backend = xp._backend
    dtype = backend.dtypes[name]
    for value in values:
        if type(value) not in SCALAR_RANK:
            like = value
    converted = []
    for value in values:
        if type(value) not in SCALAR_RANK:
            converted.append(cast(xp, value, dtype))
        elif like is None:
            converted.append(backend.full((), fit_scalar(value, name), dtype, None))
        else:
            converted.append(backend.scalar(fit_scalar(value, name), dtype, like))
    return converted


def arrays_and_scalars(xp: Namespace, values: Sequence[object]) -> list[Any]:
    """Check `values`, and return each as the namespace's array or as a Python scalar."""
    return xp._backend.together([_array_or_scalar(xp, value) for value in values])  # type: ignore[no-any-return]


def promote(xp: Namespace, *values: object, like: object = None) -> list[Array]:
    """Return arrays and scalars as arrays of their common dtype."""
    checked = arrays_and_scalars(xp, values)
    return convert_all(xp, checked, common_name(xp, checked), None if like is None else xp._backend.adopt(like))


def promote_floating(xp: Namespace, *values: object, smallest: bool = False) -> list[Array]:
    """Return arrays and scalars as arrays of their common dtype, or a floating one in place of integers."""
    checked = arrays_and_scalars(xp, values)
    return convert_all(xp, checked, float_name(xp, common_name(xp, checked), smallest=smallest))


def floating(xp: Namespace, x: object, *, smallest: bool = False) -> Array:
    """Return `x` as a floating array."""
    x = operand(xp, x)
    return cast(xp, x, xp._backend.dtypes[float_name(xp, name_of(xp, x), smallest=smallest)])


def widen_half(xp: Namespace, x: Array) -> Array:
    """Return half-precision `x` in float32, in which it accumulates, and any other `x` as it is."""
    return cast(xp, x, xp.float32) if name_of(xp, x) in HALF else x


def as_bool(xp: Namespace, x: object) -> Array:
    return cast(xp, operand(xp, x), xp.bool)


def real_dtype(xp: Namespace, x: Array) -> DType:
    """Return the dtype of the real part of `x`."""
    name = name_of(xp, x)
    return xp._backend.dtypes[REAL_PART.get(name, name)]


def require_dtype(xp: Namespace, x: Array, accepted: frozenset[str], what: str) -> None:
    """Raise a TypeError that says `what` is needed unless `x` has an accepted dtype."""
    if name_of(xp, x) not in accepted:
        raise error(TypeError, f"{what}, not {name_of(xp, x)}. Convert with astype first.")


def require_concrete(xp: Namespace, x: Array) -> None:
    """Raise unless `x` has values, for a function whose result's shape depends on them."""
    if not xp._backend.is_concrete(x):
        raise error(
            TracingError,
            "the result's shape depends on the values, and a traced array has none. "
            "Keep the shape fixed with xp.where, or call this outside the compiled function.",
        )


def can_check(xp: Namespace, x: Array) -> bool:
    """Whether the values of `x` are at hand for validation."""
    backend = xp._backend
    return bool(backend.is_concrete(x) and not backend.is_lazy(x) and 0 not in x.shape)


def copy_of(xp: Namespace, x: Array) -> Array:
    return run(xp, "copy", x)


def fresh(xp: Namespace, result: Array, source: object) -> Array:
    """Return `result`, copied if it is `source` itself."""
    return copy_of(xp, result) if result is source else result
