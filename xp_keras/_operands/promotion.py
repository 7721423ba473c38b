"""Taking a function's arguments as the namespace's arrays, and bringing them to one dtype."""

from collections.abc import Sequence
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import (
    COMPLEX_OF,
    EXACT,
    FLOATING,
    HALF,
    INTEGRAL,
    RANK,
    REAL_PART,
)
from xp_keras._core.errors import error, namespace_name, type_name
from xp_keras._core.typing import Array, DType, Namespace
from xp_keras._core.weak import Weak, beside, rank_of
from xp_keras._operands.dtypes import (
    SCALAR_RANK,
    default_float,
    default_name,
    dtype_name,
    fit_scalar,
    float_name,
    name_of,
    python_scalar,
    real_dtype,
)

LISTS = (list, tuple, range)


def _array_or_scalar(xp: Namespace, x: object) -> Any:
    if type(x) in SCALAR_RANK:
        return x
    array = xp._backend.arrays.adopt(x)
    if array is None:
        scalar = python_scalar(x)
        if scalar is not None:
            return scalar
        module = namespace_name(xp)
        raise error(TypeError, f"expected one of its arrays, not {type_name(x)}. Convert it with {module}.asarray.")
    if array.dtype not in xp._backend.dtypes.names:
        raise error(TypeError, f"arrays of dtype {array.dtype} are not supported. Convert to a numeric dtype.")
    return array


def operand(xp: Namespace, x: Array, dtype: DType = None) -> Array:
    """Return `x` as the namespace's array. It may be any array of the backend, or a number.

    A float keeps double precision if the caller's `dtype=` argument has that.
    """
    backend = xp._backend
    if backend.arrays.is_plain(x) and x.dtype in backend.dtypes.names:
        return x
    x = x if isinstance(x, Weak) else _array_or_scalar(xp, x)
    if type(x) not in SCALAR_RANK and not isinstance(x, Weak):
        return x
    if dtype is not None and rank_of(x) > 1 and dtype_name(xp, dtype) in ("float64", "complex128"):
        return xp.asarray(x, dtype="float64" if rank_of(x) == 2 else "complex128")
    return xp.asarray(x)


def are_alike(xp: Namespace, x1: Array, x2: Array) -> bool:
    """Whether both are plain arrays of one dtype, which need no promoting."""
    backend = xp._backend
    return bool(
        backend.arrays.is_plain(x1)
        and backend.arrays.is_plain(x2)
        and (x1.dtype is x2.dtype or x1.dtype == x2.dtype)
        and x1.dtype in backend.dtypes.names
    )


def cast(xp: Namespace, x: Array, dtype: DType) -> Array:
    """Return `x` in `dtype`; `x` itself if it has that dtype."""
    return x if x.dtype == dtype else prims.astype(xp, x, dtype=dtype)


def promote_pair(xp: Namespace, first: str, second: str) -> str:
    """Return the name of the common dtype of two arrays."""
    name: str | None = xp._backend.dtypes.promotions[first, second]
    if name is None or (name in INTEGRAL and xp._backend.dtypes.enabled(name) != name):
        raise error(TypeError, f"no available dtype holds both {first} and {second}. Convert one with astype.")
    return xp._backend.dtypes.enabled(name)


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
        elif backend.dtypes.is_weak(value):
            scalar_rank = max(scalar_rank, RANK[backend.dtypes.names[value.dtype]])
        else:
            own = backend.dtypes.names[value.dtype]
            name = own if name is None or name == own else promote_pair(xp, name, own)
    return promote_with_scalar(xp, name, scalar_rank)


def convert_all(xp: Namespace, values: Sequence[Any], name: str, like: Array = None) -> list[Array]:
    """Return arrays and Python scalars as arrays of dtype `name`, beside the arrays or else `like`."""
    backend = xp._backend
    dtype = backend.dtypes.by_name[name]
    for value in values:
        if type(value) not in SCALAR_RANK:
            like = value
    converted = []
    for value in values:
        if type(value) not in SCALAR_RANK:
            converted.append(cast(xp, value, dtype))
        elif like is None:
            converted.append(backend.arrays.full((), fit_scalar(value, name), dtype, None))
        else:
            converted.append(backend.arrays.scalar(fit_scalar(value, name), dtype, like))
    return converted


def from_python(xp: Namespace, values: Sequence[Any], kinds: tuple[type, ...], dtype: DType) -> list[Any]:
    """Turn the Python data of these `kinds` into arrays, rounding floats no more than the others or `dtype` do."""
    backend = xp._backend
    arrays = [operand(xp, value) for value in values if backend.arrays.adopt(value) is not None]
    device = backend.devices.beside(arrays[0]) if arrays else None
    made = {
        place: xp.asarray(value, device=device)
        for place, value in enumerate(values)
        if isinstance(value, kinds) and backend.arrays.adopt(value) is None
    }
    names = [name_of(xp, array) for array in (*arrays, *made.values())] if made else []
    names += [] if dtype is None else [backend.dtypes.enabled(dtype_name(xp, dtype))]
    floats = [backend.dtypes.by_name[REAL_PART.get(name, name)] for name in names if name in FLOATING]

    def convert(place: int) -> Array:
        array = made[place]
        if name_of(xp, array) not in FLOATING or (wide := xp.result_type(array.dtype, *floats)) == array.dtype:
            return array
        return xp.asarray(values[place], dtype=wide, device=device)

    return [convert(place) if place in made else value for place, value in enumerate(values)]


def beside_arrays(xp: Namespace, values: Sequence[Any], dtype: DType = None) -> Sequence[Any]:
    """Turn the lists among `values` into arrays, if an array is among them too, as the standard's functions do."""
    for value in values:
        if isinstance(value, LISTS):
            has_array = any([xp._backend.arrays.adopt(each) is not None for each in values])
            return from_python(xp, values, LISTS, dtype) if has_array else values
    return values


def arrays_and_scalars(xp: Namespace, values: Sequence[object]) -> list[Any]:
    """Check `values`, and return each as the namespace's array or as a Python scalar."""
    given = beside_arrays(xp, values)
    checked = [x if isinstance(x, Weak) else _array_or_scalar(xp, x) for x in given]
    if any([isinstance(x, Weak) for x in checked]):
        checked = [_array_or_scalar(xp, x) for x in beside(xp, checked)]
    return xp._backend.arrays.together(checked)


def promote(xp: Namespace, *values: object, like: object = None) -> list[Array]:
    """Return arrays and scalars as arrays of their common dtype."""
    checked = arrays_and_scalars(xp, values)
    return convert_all(xp, checked, common_name(xp, checked), None if like is None else xp._backend.arrays.adopt(like))


def promote_floating(xp: Namespace, *values: object, smallest: bool = False) -> list[Array]:
    """Return arrays and scalars as arrays of their common dtype, or a floating one in place of integers."""
    checked = arrays_and_scalars(xp, values)
    return convert_all(xp, checked, float_name(xp, common_name(xp, checked), smallest=smallest))


def floating(xp: Namespace, x: object, *, smallest: bool = False) -> Array:
    """Return `x` as a floating array."""
    x = operand(xp, x)
    return cast(xp, x, xp._backend.dtypes.by_name[float_name(xp, name_of(xp, x), smallest=smallest)])


def at_least_default_float(xp: Namespace, x: Array, *others: Array) -> Array:
    """Return `x` for a function that NumPy always computes in float64, with the precision of `others` too."""
    floats = [real_dtype(xp, other) for other in others if name_of(xp, other) in FLOATING]
    return cast(xp, x, xp.result_type(x.dtype, default_float(xp), *floats))


def widen_half(xp: Namespace, x: Array) -> Array:
    """Return half-precision `x` in float32, in which it accumulates, and any other `x` as it is."""
    return cast(xp, x, xp.float32) if name_of(xp, x) in HALF else x


def as_bool(xp: Namespace, x: object) -> Array:
    return cast(xp, operand(xp, x), xp.bool)
