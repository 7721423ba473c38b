"""Padding."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.errors import UnsupportedError, check_choice, error
from xp_keras._core.shapes import as_open_length, check_shape, is_known, normalize_axis
from xp_keras._core.typing import Array, Dim, Namespace, Scalar
from xp_keras._functions.extras.margins import Margin, margin_of
from xp_keras._operands.checks import check_later, require_concrete
from xp_keras._operands.creation import fresh
from xp_keras._operands.dtypes import SCALAR_RANK, fit_scalar, name_of
from xp_keras._operands.lists import as_array
from xp_keras._operands.promotion import operand

#: Each mode, and the keyword that it takes.
_MODES = {
    "constant": "constant_values",
    "edge": None,
    "empty": None,
    "linear_ramp": "end_values",
    **dict.fromkeys(("maximum", "mean", "median", "minimum"), "stat_length"),
    **dict.fromkeys(("reflect", "symmetric"), "reflect_type"),
    "wrap": None,
}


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
    elif xp._backend.arrays.adopt(pad_width) is not None and not xp._backend.tracing.has_symbols():
        require_concrete(xp, operand(xp, pad_width))
    pairs = _pairs(pad_width.tolist() if isinstance(pad_width, np.ndarray) else pad_width, ndim, "pad_width")
    return [check_shape(tuple([_width(xp, width) for width in pair])) for pair in pairs]


def _width(xp: Namespace, given: Any) -> Dim:
    width = as_open_length(xp, given, "pad_width")
    if is_known(width):
        return width
    check_later(xp, lambda: width < 0)
    return xp.maximum(width, 0)


@public("array", apart="constant_values end_values")
def pad(
    array: Array,
    pad_width: Any,
    mode: str = "constant",
    *,
    constant_values: Any = None,
    end_values: Any = None,
    reflect_type: str | None = None,
    stat_length: Any = None,
    xp: Namespace,
) -> Array:
    """Extend each axis, by any width, in one of NumPy's modes.

    >>> xp.pad(xp.asarray([1, 2, 3]), (2, 1), mode="reflect").tolist()
    [3, 2, 1, 2, 3, 2]
    """
    x = as_array(xp, array)
    if callable(mode):
        raise error(UnsupportedError, "a function as the mode is not supported. Use xp.apply_along_axis.")
    check_choice("mode", mode, tuple(_MODES))
    check_choice("reflect_type", reflect_type, (None, "even", "odd"))
    options = {
        "constant_values": constant_values,
        "end_values": end_values,
        "reflect_type": reflect_type,
        "stat_length": stat_length,
    }
    keyword = _MODES[mode] or ""
    option = options.pop(keyword, None)
    if any([value is not None for value in options.values()]):
        raise error(ValueError, f"unsupported keyword arguments for mode {mode!r}, which takes {keyword or 'none'}.")
    widths = _widths(xp, pad_width, x.ndim)
    if are_known := all([is_known(*pair) for pair in widths]):
        check_shape(tuple([(length or 0) + sum(pair) for length, pair in zip(x.shape, widths, strict=True)]))
    mode = "constant" if mode == "empty" else mode
    option = 0 if option is None and mode in ("constant", "linear_ramp") else option
    if mode == "constant" and type(option) in SCALAR_RANK and x.ndim and are_known:
        return prims.pad_constant(xp, x, widths=tuple(widths), value=fit_scalar(option, name_of(xp, x)))
    return fresh(xp, _extend(xp, x, widths, mode, _pairs(option, x.ndim, keyword)), x)


@prims.pad_constant.generic_body
def _pad_constant(x: Array, *, widths: tuple[tuple[int, int], ...], value: Scalar, xp: Namespace) -> Array:
    return fresh(xp, _extend(xp, x, widths, "constant", [[value, value]] * x.ndim), x)


def _extend(xp: Namespace, x: Array, widths: Sequence[tuple[Dim, ...]], mode: str, options: list[list[Any]]) -> Array:
    for axis, ((before, after), (first, last)) in enumerate(zip(widths, options, strict=True)):
        head = [margin_of(xp, x, Margin(mode, axis, before, True, first))] if not is_known(before) or before else []
        tail = [margin_of(xp, x, Margin(mode, axis, after, False, last))] if not is_known(after) or after else []
        x = prims.concat(xp, *head, x, *tail, axis=axis) if head or tail else x
    return x
