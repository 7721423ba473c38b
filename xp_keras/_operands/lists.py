"""Lists and numbers where a function also takes arrays."""

from typing import Any

import numpy as np

from xp_keras._core.dtypes import FLOATING, INTEGRAL, ORDERED, REAL_FLOAT, REAL_PART
from xp_keras._core.errors import error
from xp_keras._core.typing import Array, DType, Namespace
from xp_keras._operands.dtypes import (
    SCALAR_RANK,
    dtype_name,
    float_name,
    index_dtype,
    name_of,
    python_scalar,
    require_dtype,
)
from xp_keras._operands.promotion import (
    LISTS,
    arrays_and_scalars,
    cast,
    common_name,
    convert_all,
    from_python,
    operand,
    promote,
    promote_floating,
    promote_pair,
)


def array_beside(xp: Namespace, values: Any, like: Array, dtype: DType = None) -> Array:
    """Return an argument that may be an array, a number or a list as an array beside `like`."""
    if isinstance(values, (list, tuple, range, int, float, complex)) and xp._backend.arrays.adopt(values) is None:
        return xp.asarray(values, dtype=dtype, device=xp._backend.devices.beside(like))
    array = operand(xp, values)
    return array if dtype is None else xp.astype(array, dtype, copy=False)


def lists_to_arrays(xp: Namespace, *values: Any, dtype: DType = None) -> list[Any]:
    """Turn the lists among `values` into arrays beside the others, and leave scalars as they are.

    A list of floats gets the default float dtype, or the precision of a wider array or `dtype` that it meets.
    """
    return from_python(xp, values, LISTS, dtype)


def as_separate_arrays(xp: Namespace, *values: Any) -> list[Array]:
    """Return arrays, numbers and lists as arrays that keep their own dtypes. A number is treated like a list."""
    numbers = [value if xp._backend.arrays.adopt(value) is not None else python_scalar(value) for value in values]
    values = tuple([value if number is None else number for value, number in zip(values, numbers, strict=True)])
    return [operand(xp, value) for value in from_python(xp, values, (*LISTS, int, float, complex), None)]


def as_promoted_arrays(xp: Namespace, *values: Any) -> list[Array]:
    """Return arrays, numbers and lists as arrays of their common dtype."""
    return promote(xp, *lists_to_arrays(xp, *values))


def as_array(xp: Namespace, value: Any, dtype: DType = None) -> Array:
    """Return an array, a number or a list as an array, in which floats keep the precision of a `dtype=` argument."""
    return lists_to_arrays(xp, value, dtype=dtype)[0] if isinstance(value, LISTS) else operand(xp, value, dtype)


def real_floats(xp: Namespace, *values: Any) -> list[Array]:
    """Return arrays, numbers and lists in their common dtype, or a floating one in place of integers."""
    arrays = promote_floating(xp, *lists_to_arrays(xp, *values))
    require_dtype(xp, arrays[0], REAL_FLOAT, "it takes real numbers")
    return arrays


def floats_for(xp: Namespace, dtype: DType, *values: Any) -> list[Array]:
    """Return arrays, numbers and lists in one floating dtype, from which a result in `dtype` loses nothing.

    Without a `dtype`, that is the one to which they promote.
    """
    name = None if dtype is None else xp._backend.dtypes.enabled(dtype_name(xp, dtype))
    wanted = None if name is None else name if name in FLOATING else xp._backend.dtypes.enabled("float64")
    checked = arrays_and_scalars(xp, lists_to_arrays(xp, *values, dtype=wanted))
    common = float_name(xp, common_name(xp, checked))
    # Integers come from the arrays' own floats, as in NumPy: more precision would move them across a step.
    has_floats = any([type(each) not in SCALAR_RANK and name_of(xp, each) in FLOATING for each in checked])
    if wanted is not None and (name in FLOATING or not has_floats):
        common = promote_pair(xp, common, REAL_PART.get(wanted, wanted))
    return convert_all(xp, checked, common)


def integer_array(xp: Namespace, values: Any, like: Array, what: str) -> Array:
    """Return indices or counts as an integer array; an empty list counts as one."""
    array = array_beside(xp, values, like)
    if isinstance(values, (list, tuple, range)) and 0 in array.shape:
        return cast(xp, array, index_dtype(xp))
    require_dtype(xp, array, INTEGRAL, f"{what} must be integers")
    return array


def number_or_array(xp: Namespace, value: Any, what: str) -> Any:
    """Return a real option as a Python number, or as a 0-d array if it is one: reading that would lose its gradient."""
    if (number := python_scalar(value)) is not None:
        return number
    if isinstance(value, np.ndarray) and value.ndim == 0:
        return value.item()
    array = operand(xp, value)
    require_dtype(xp, array, ORDERED, f"{what} must be real")
    if array.ndim:
        raise error(TypeError, f"{what} must be one number, not an array of shape {tuple(array.shape)}.")
    return array
