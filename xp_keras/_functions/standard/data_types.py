"""Data type functions."""

from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import (
    BITS,
    CATEGORIES,
    COMPLEX,
    FORMAT,
    INTEGER_RANGE,
    INTEGRAL,
    RANK,
    REAL,
    REAL_PART,
)
from xp_keras._core.errors import error
from xp_keras._core.results import FloatInfo, IntegerInfo
from xp_keras._core.typing import Array, Device, DType, Namespace
from xp_keras._operands.checks import can_check
from xp_keras._operands.creation import copy_of
from xp_keras._operands.dtypes import SCALAR_RANK, dtype_name, fit_scalar, name_of
from xp_keras._operands.promotion import operand, promote_pair, promote_with_scalar


def _name_of_either(xp: Namespace, array_or_dtype: Any) -> str:
    if type(array_or_dtype) in xp._backend.dtypes.types:
        return dtype_name(xp, array_or_dtype)
    array = xp._backend.arrays.adopt(array_or_dtype)
    return dtype_name(xp, array_or_dtype if array is None else array.dtype)


@public("x")
def astype(x: Array, /, dtype: DType, *, copy: bool = True, device: Device = None, xp: Namespace) -> Array:
    """Convert to `dtype`. With `copy=False`, return `x` itself if nothing has to change."""
    backend = xp._backend
    x = result = operand(xp, x, dtype)
    asked = dtype_name(xp, dtype)
    name, own = backend.dtypes.enabled(asked), name_of(xp, x)
    if own in COMPLEX and name in REAL:
        raise error(TypeError, f"converting {own} to {name} would drop the imaginary part. Take xp.real first.")
    if name != asked and name != own and name in INTEGRAL and own in REAL and can_check(xp, x):
        for extreme in backend.arrays.extent(x):
            fit_scalar(extreme, name)
    if name != own or backend.dtypes.is_weak(x):
        result = prims.astype(xp, x, dtype=backend.dtypes.by_name[name])
    if device is not None:
        result = backend.devices.move(result, backend.devices.check(device))
    return copy_of(xp, x) if copy and result is x else result


@public()
def can_cast(from_: DType | Array, to: DType, /, *, xp: Namespace) -> bool:
    """Whether promotion turns `from_` into `to`, without loss."""
    source, target = _name_of_either(xp, from_), dtype_name(xp, to)
    if source in INTEGRAL and RANK[target] > RANK[source]:
        # As NumPy, which also counts 64-bit integers as safe in float64.
        return BITS[REAL_PART.get(target, target)] >= min(2 * BITS[source], 64)
    return bool(xp._backend.dtypes.promotions[source, target] == target)


@public()
def finfo(type: DType | Array, /, *, xp: Namespace) -> FloatInfo:
    """Return the limits of a floating dtype, or of an array's."""
    name = _name_of_either(xp, type)
    if name not in FORMAT:
        raise error(ValueError, f"{name} is not a floating dtype. Use iinfo for integers.")
    name = REAL_PART.get(name, name)
    layout = FORMAT[name]
    return FloatInfo(
        BITS[name], layout.eps, layout.max, -layout.max, layout.smallest_normal, xp._backend.dtypes.by_name[name]
    )


@public()
def iinfo(type: DType | Array, /, *, xp: Namespace) -> IntegerInfo:
    """Return the limits of an integer dtype, or of an array's."""
    name = _name_of_either(xp, type)
    if name not in INTEGRAL:
        raise error(ValueError, f"{name} is not an integer dtype. Use finfo for floats.")
    low, high = INTEGER_RANGE[name]
    return IntegerInfo(BITS[name], high, low, xp._backend.dtypes.by_name[name])


@public()
def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...], *, xp: Namespace) -> bool:
    """Whether `dtype` is `kind`: a dtype, a category such as "real floating", or any of a tuple of them."""
    name = dtype_name(xp, dtype)
    found = False
    for each in kind if isinstance(kind, tuple) else (kind,):
        if not isinstance(each, str):
            found |= dtype_name(xp, each) == name
        elif each in CATEGORIES:
            found |= name in CATEGORIES[each]
        else:
            raise error(ValueError, f"{each!r} is not a kind of dtype. Choose among {', '.join(CATEGORIES)}.")
    return found


@public(apart="arrays_and_dtypes")
def result_type(*arrays_and_dtypes: Any, xp: Namespace) -> DType:
    """Return the dtype to which arrays, dtypes and Python scalars promote."""
    names = [_name_of_either(xp, each) for each in arrays_and_dtypes if type(each) not in SCALAR_RANK]
    if not names:
        raise error(ValueError, "at least one array or dtype is required.")
    # Floats first, as uint64 and a signed integer have no common dtype of their own.
    name, *others = sorted(names, key=lambda each: -RANK[each])
    for other in others:
        name = name if other == name else promote_pair(xp, name, other)
    rank = max([SCALAR_RANK.get(type(each), 0) for each in arrays_and_dtypes])
    return xp._backend.dtypes.by_name[promote_with_scalar(xp, name, rank)]
