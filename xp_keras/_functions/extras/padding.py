"""Padding."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.errors import UnsupportedError, error
from xp_keras._core.shapes import as_integer, check_shape, is_known, length_of, normalize_axis, replace_at, shape_of
from xp_keras._core.typing import Array, Dim, Namespace, Scalar
from xp_keras._operands.checks import require_concrete
from xp_keras._operands.creation import fresh, iota
from xp_keras._operands.dtypes import SCALAR_RANK, fit_scalar, name_of
from xp_keras._operands.lists import array_beside, as_array
from xp_keras._operands.promotion import operand

_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")
_OTHER_NUMPY_MODES = ("linear_ramp", "maximum", "mean", "median", "minimum", "empty")
_FEW = 32
#: What `_sources` needs, for Python integers.
_PLAIN_INTEGERS = SimpleNamespace(
    clip=lambda value, low, high: min(max(value, low), high),
    remainder=lambda value, period: value % period if period else 0,
    where=lambda condition, first, second: first if condition else second,
)


def _is_sequence(value: Any) -> bool:
    return isinstance(value, (list, tuple)) or getattr(value, "ndim", 0) > 0


def _repeated(values: Any, count: int, what: str) -> list[Any]:
    items = [values[index] for index in range(len(values))] if _is_sequence(values) else [values]
    if len(items) not in (1, count):
        raise error(ValueError, f"{what} must be one value, one pair, or a pair for each axis.")
    return items * count if len(items) == 1 else items


def _pairs(values: Any, ndim: int, what: str) -> list[list[Any]]:
    """Broadcast `values` to a (before, after) pair for each axis."""
    is_nested = _is_sequence(values) and len(values) > 0 and _is_sequence(values[0])
    return [_repeated(pair, 2, what) for pair in (_repeated(values, ndim, what) if is_nested else [values] * ndim)]


def _widths(xp: Namespace, pad_width: Any, ndim: int) -> list[tuple[Dim, ...]]:
    if isinstance(pad_width, dict):
        by_axis = {normalize_axis(axis, ndim): width for axis, width in pad_width.items()}
        pad_width = [_repeated(by_axis.get(axis, 0), 2, "pad_width") for axis in range(ndim)]
    elif xp._backend.arrays.adopt(pad_width) is not None:
        require_concrete(xp, operand(xp, pad_width))
    pairs = _pairs(pad_width.tolist() if isinstance(pad_width, np.ndarray) else pad_width, ndim, "pad_width")
    return [check_shape(tuple([as_integer(width, "pad_width") for width in pair])) for pair in pairs]


def _sources(xp: Any, positions: Array, length: Dim, mode: str) -> Array:
    """Map positions outside an axis to those inside that `mode` copies there."""
    if mode == "edge":
        return xp.clip(positions, 0, length - 1)
    if mode == "wrap":
        return xp.remainder(positions, length)
    # A reflection has the period of a walk there and back. Modulo zero, for one element, is zero.
    period, far_end = (2 * length - 2, 2 * length - 2) if mode == "reflect" else (2 * length, 2 * length - 1)
    phase = xp.remainder(positions, period)
    return xp.where(phase < length, phase, far_end - phase)


def _margin(xp: Namespace, x: Array, axis: int, start: Dim, width: int, mode: str, value: Any) -> Array:
    if mode == "constant":
        return xp.broadcast_to(array_beside(xp, value, x, x.dtype), replace_at(shape_of(xp, x), axis, width))
    length = length_of(xp, x, axis)
    if is_known(length) and length == 0:
        raise error(ValueError, f"the empty axis {axis} has nothing to repeat. Use mode='constant'.")
    if is_known(length) and width <= _FEW:
        sources = [_sources(_PLAIN_INTEGERS, start + offset, length, mode) for offset in range(width)]
        return prims.take(xp, x, array_beside(xp, sources, x), axis=axis)
    with xp._backend.tracing.index_arithmetic():
        return prims.take(xp, x, _sources(xp, iota(xp, width, x) + start, length, mode), axis=axis)


@public("array", apart="constant_values")
def pad(
    array: Array,
    pad_width: Any,
    mode: str = "constant",
    *,
    constant_values: Any = None,
    reflect_type: str | None = None,
    xp: Namespace,
) -> Array:
    """Extend each axis, by any width, in the mode "constant", "edge", "reflect", "symmetric" or "wrap".

    >>> xp.pad(xp.asarray([1, 2, 3]), (2, 1), mode="reflect").tolist()
    [3, 2, 1, 2, 3, 2]
    """
    x = as_array(xp, array)
    if mode not in _MODES:
        kind = UnsupportedError if mode in _OTHER_NUMPY_MODES or callable(mode) else ValueError
        raise error(kind, f"mode {mode!r} is not supported. Choose among {', '.join(_MODES)}.")
    if (constant_values is not None and mode != "constant") or (
        reflect_type is not None and mode not in ("reflect", "symmetric")
    ):
        raise error(ValueError, f"mode {mode!r} does not take this keyword.")
    if reflect_type not in (None, "even"):
        raise error(UnsupportedError, "only reflect_type='even' is supported.")
    widths = _widths(xp, pad_width, x.ndim)
    check_shape(tuple([(length or 0) + sum(pair) for length, pair in zip(x.shape, widths, strict=True)]))
    value = 0 if constant_values is None else constant_values
    if mode == "constant" and type(value) in SCALAR_RANK and x.ndim:
        return prims.pad_constant(xp, x, widths=tuple(widths), value=fit_scalar(value, name_of(xp, x)))
    return fresh(xp, _extend(xp, x, widths, mode, _pairs(value, x.ndim, "constant_values")), x)


@prims.pad_constant.generic_body
def _pad_constant(x: Array, *, widths: tuple[tuple[int, int], ...], value: Scalar, xp: Namespace) -> Array:
    return fresh(xp, _extend(xp, x, widths, "constant", [[value, value]] * x.ndim), x)


def _extend(xp: Namespace, x: Array, widths: Sequence[tuple[int, ...]], mode: str, fills: list[list[Any]]) -> Array:
    for axis, ((before, after), (first, last)) in enumerate(zip(widths, fills, strict=True)):
        head = [_margin(xp, x, axis, -before, before, mode, first)] if before else []
        tail = [_margin(xp, x, axis, length_of(xp, x, axis), after, mode, last)] if after else []
        x = prims.concat(xp, *head, x, *tail, axis=axis) if head or tail else x
    return x
