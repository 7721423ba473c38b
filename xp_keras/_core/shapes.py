"""Axes and shapes, including lengths that a trace leaves unknown."""

import math
import operator
from collections.abc import Sequence
from typing import Any

from numpy.exceptions import AxisError

from xp_keras._core.dtypes import INTEGRAL
from xp_keras._core.errors import TracingError, error, type_name
from xp_keras._core.typing import Array, Axes, Dim, Namespace, Shape, ShapeLike

# Far beyond any memory, and low enough that no backend's own size arithmetic overflows and aborts.
MAX_ELEMENTS = 2**44
_SMALL_SIZE = 2**28


def as_integer(value: Any, what: str) -> int:
    """Return `value` as a Python integer, or raise a TypeError about `what`."""
    if isinstance(value, int):
        return value
    try:
        return operator.index(value)
    except TracingError:
        raise
    except TypeError:
        raise error(TypeError, f"{what} must be an integer, not {type_name(value)}.") from None


def is_sequence(values: object) -> bool:
    """Whether an argument gives several integers. The shape of TensorFlow's own tensor is no tuple."""
    return isinstance(values, (tuple, list, range)) or getattr(values, "ndim", 0) == 1 or hasattr(values, "as_list")


def as_integers(values: Any, what: str) -> tuple[int, ...]:
    """Return one integer, or a sequence of them, as a tuple."""
    if is_sequence(values):
        return tuple([as_integer(value, what) for value in values])
    return (as_integer(values, what),)


def are_plain_integers(values: object) -> bool:
    """Whether `values` is a Python sequence of integers, which a trace knows too."""
    return isinstance(values, (list, tuple, range)) and all([type(value) is int for value in values])


def normalize_axis(axis: Any, ndim: int) -> int:
    """Return `axis` counted from the front."""
    index: int = axis if type(axis) is int else as_integer(axis, "axis")
    if not -ndim <= index < ndim:
        raise error(AxisError, f"axis {index} is out of bounds for array of dimension {ndim}.")
    return index + ndim if index < 0 else index


def normalize_axes(axis: Axes, ndim: int) -> tuple[int, ...]:
    """Return distinct axes counted from the front, in the order given. None stands for all."""
    if axis is None:
        return tuple(range(ndim))
    if type(axis) is int:
        return (normalize_axis(axis, ndim),)
    axes = tuple([normalize_axis(each, ndim) for each in as_integers(axis, "axis")])
    if len(set(axes)) != len(axes):
        raise error(ValueError, f"there is a repeated axis, a duplicate value in {axis}.")
    return axes


def other_axes(axes: Sequence[int], ndim: int) -> tuple[int, ...]:
    return tuple([axis for axis in range(ndim) if axis not in axes])


def is_known(*lengths: Dim) -> bool:
    """Whether all of `lengths` are plain integers."""
    for length in lengths:  # noqa: SIM110 - twice as fast as all()
        if not isinstance(length, int):
            return False
    return True


def is_empty(x: Array) -> bool:
    """Whether `x` is known to have no elements."""
    return 0 in x.shape


def size_of(xp: Namespace, x: Array, axes: Sequence[int] | None = None) -> Dim:
    """Return the number of elements of `x` along `axes`."""
    shape = x.shape
    lengths = shape if axes is None else [shape[axis] for axis in axes]
    if is_known(*lengths):
        return math.prod(lengths)
    if 0 in lengths:
        return 0
    return xp._backend.tracing.unknown_size(x, tuple(range(len(shape)) if axes is None else axes))


def length_of(xp: Namespace, x: Array, axis: int) -> Dim:
    """Return the length of one axis."""
    length = x.shape[axis]
    return length if isinstance(length, int) else size_of(xp, x, (axis % x.ndim,))


def shape_of(xp: Namespace, x: Array) -> Shape:
    """Return the shape of `x`, with a 0-d array for each unknown length."""
    shape = tuple(x.shape)
    return shape if is_known(*shape) else tuple([length_of(xp, x, axis) for axis in range(len(shape))])


def replace_at(shape: Sequence[Dim], axis: int, *lengths: Dim) -> Shape:
    """Return `shape` with `lengths`, which may be none or several, in place of one axis."""
    return (*shape[:axis], *lengths, *shape[axis + 1 :])


def as_length(xp: Namespace, length: Any, what: str = "a length") -> Dim:
    """Return an integer, or the traced 0-d array that stands for one."""
    if isinstance(length, int) or xp._backend.tracing.is_symbolic(length):
        return length
    if length is None:
        raise error(TypeError, f"{what} must be an integer, not None. For unknown lengths use xp.shape(x).")
    array = xp._backend.arrays.adopt(length)
    if array is not None and array.ndim == 0 and not xp._backend.tracing.is_concrete(array):
        return array
    # CuPy's arrays are no index to Python.
    if array is not None and array.ndim == 0 and xp._backend.dtypes.names[array.dtype] in INTEGRAL:
        return int(array)
    return as_integer(length, what)


def as_open_length(xp: Namespace, length: Any, what: str) -> Dim:
    """`as_length` for an argument that only a model can leave unknown."""
    return as_length(xp, length, what) if xp._backend.tracing.has_symbols() else as_integer(length, what)


def as_shape(xp: Namespace, shape: ShapeLike) -> Shape:
    """Return a length or a sequence of them as a tuple."""
    if not isinstance(shape, (tuple, list)):
        shape = list(shape) if is_sequence(shape) else [shape]
    check_rank(xp, len(shape))
    return tuple(shape) if is_known(*shape) else tuple([as_length(xp, length) for length in shape])


def check_rank(xp: Namespace, rank: int) -> None:
    if rank > xp._backend.arrays.max_rank:
        raise error(ValueError, f"an array has at most {xp._backend.arrays.max_rank} dimensions, not {rank}.")


def check_shape(shape: Shape) -> Shape:
    """Return `shape` if an array can have it."""
    size = 1
    for length in shape:
        if isinstance(length, int):
            if length < 0:
                raise error(ValueError, f"negative dimensions are not allowed, as in {shape}.")
            size *= length or 1
    if size > MAX_ELEMENTS:
        raise error(ValueError, f"an array of shape {shape} is too big.")
    return shape


def as_offset(value: Any, what: str, rows: Dim, columns: Dim) -> int:
    """Return the number of a diagonal. One far outside the matrix is brought near, since kernels wrap large ones."""
    offset = as_integer(value, what)
    return min(max(offset, -rows), columns) if is_known(rows, columns) else offset


def is_small_offset(offset: int) -> bool:
    """Whether a backend's own function can be given this diagonal. NumPy's reads outside the array at -2**31."""
    return -(2**31) < offset < 2**31


def is_small_shape(shape: Any) -> bool:
    """Whether Python integers, or one, are a shape that any backend can be asked for without harm."""
    if type(shape) is int:
        return 0 <= shape < _SMALL_SIZE
    size = 1
    for length in shape if type(shape) is tuple or type(shape) is list else (None,):
        if type(length) is not int or length < 0:
            return False
        size *= length or 1
    return size < _SMALL_SIZE and len(shape) <= 64


def broadcast_lengths(*shapes: Sequence[Dim]) -> Shape:
    """Broadcast shapes. An unknown length is taken to fit a known one."""
    rank = max([len(shape) for shape in shapes] or [0])
    result: list[Dim] = [1] * rank
    for shape in shapes:
        for axis, length in enumerate(shape, rank - len(shape)):
            current = result[axis]
            if isinstance(length, int) and length == 1:
                continue
            if isinstance(current, int) and current != 1:
                if isinstance(length, int) and length != current:
                    listed = " and ".join(str(tuple(shape)) for shape in shapes)
                    raise error(ValueError, f"operands could not be broadcast together with shapes {listed}.")
            elif isinstance(current, int) or isinstance(length, int) or length is None:
                result[axis] = length
            else:
                result[axis] = current + (length - current) * (current == 1)
    return tuple(result)


def broadcasts_to(own: Sequence[Dim], shape: Sequence[Dim]) -> bool:
    """Whether an array of shape `own` may broadcast to `shape`."""
    pairs = zip(own[::-1][: len(shape)], shape[::-1][: len(own)], strict=True)
    return len(own) <= len(shape) and not any([is_known(a, b) and a not in (1, b) for a, b in pairs])


def lengths_differ(first: Sequence[Dim], second: Sequence[Dim]) -> bool:
    """Whether two shapes are known to differ."""
    return len(first) != len(second) or any(is_known(a, b) and a != b for a, b in zip(first, second, strict=True))
