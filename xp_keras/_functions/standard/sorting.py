"""Sorting functions. Every sort is stable, and NaN counts as the greatest value."""

from collections.abc import Sequence

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import COMPLEX, REAL
from xp_keras._core.errors import check_choice
from xp_keras._core.shapes import length_of, normalize_axis
from xp_keras._core.typing import Array, Namespace
from xp_keras._functions.standard.promotion import order_booleans
from xp_keras._operands.axes import flatten
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.promotion import cast, operand

SORT_KINDS = (None, "quicksort", "mergesort", "heapsort", "stable")


def order_by_keys(xp: Namespace, keys: Sequence[Array], axis: int) -> Array:
    """Return the order that sorts by the last key, then by the one before it, and so on."""
    order = _ascending(xp, keys[0], axis)
    for key in keys[1:]:
        refined = _ascending(xp, prims.take_along_axis(xp, key, order, axis=axis), axis)
        order = prims.take_along_axis(xp, order, refined, axis=axis)
    return order


def _ascending(xp: Namespace, x: Array, axis: int) -> Array:
    if name_of(xp, x) not in COMPLEX:
        return prims.argsort(xp, order_booleans(xp, x), axis=axis)
    real, imag = xp.real(x), xp.imag(x)
    nan_parts = cast(xp, xp.isnan(real), xp.int8) * 2 + cast(xp, xp.isnan(imag), xp.int8)
    return order_by_keys(xp, (imag, real, nan_parts), axis)


def _along(xp: Namespace, x: Array, axis: int | None, kind: str | None) -> tuple[Array, int]:
    check_choice("kind", kind, SORT_KINDS)
    x = operand(xp, x)
    return (flatten(xp, x), 0) if axis is None else (x, normalize_axis(axis, x.ndim))


@public("x")
def argsort(
    x: Array,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool = True,
    xp: Namespace,
) -> Array:
    """Return the indices that sort `x` along `axis`. Equal elements keep their order."""
    x, axis = _along(xp, x, axis, kind)
    if not descending:
        return _ascending(xp, x, axis)
    backwards = xp.flip(_ascending(xp, xp.flip(x, axis), axis), axis)
    return xp.subtract(length_of(xp, x, axis) - 1, backwards)


@public("x")
def sort(
    x: Array,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool = True,
    xp: Namespace,
) -> Array:
    """Return `x` sorted along `axis`; complex numbers by their real part first."""
    x, axis = _along(xp, x, axis, kind)
    if name_of(xp, x) not in REAL:
        return prims.take_along_axis(xp, x, xp.argsort(x, axis, descending=descending), axis=axis)
    if descending:
        return xp.flip(prims.sort(xp, xp.flip(x, axis), axis=axis, stable=bool(stable)), axis)
    return prims.sort(xp, x, axis=axis, stable=bool(stable))


@prims.sort.generic_body
def _sort(x: Array, *, axis: int, stable: bool, xp: Namespace) -> Array:
    """Sort; only the order of 0.0 and -0.0 can tell whether it is stable."""
    return prims.take_along_axis(xp, x, prims.argsort(xp, x, axis=axis), axis=axis)
