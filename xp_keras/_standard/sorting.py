"""Sorting functions. Every sort is stable, and NaN counts as the greatest value."""

from collections.abc import Sequence

from xp_keras._core.dtypes import COMPLEX, REAL
from xp_keras._core.errors import check_choice
from xp_keras._core.helpers import flatten
from xp_keras._core.operands import cast, name_of, operand
from xp_keras._core.primitives import derivation, run
from xp_keras._core.shapes import length_of, normalize_axis
from xp_keras._core.typing import Array, Namespace
from xp_keras._standard.promotion import order_booleans

SORT_KINDS = (None, "quicksort", "mergesort", "heapsort", "stable")


def order_by_keys(xp: Namespace, keys: Sequence[Array], axis: int) -> Array:
    """Return the order that sorts by the last key, then by the one before it, and so on."""
    order = _ascending(xp, keys[0], axis)
    for key in keys[1:]:
        refined = _ascending(xp, run(xp, "take_along_axis", key, indices=order, axis=axis), axis)
        order = run(xp, "take_along_axis", order, indices=refined, axis=axis)
    return order


def _ascending(xp: Namespace, x: Array, axis: int) -> Array:
    if name_of(xp, x) not in COMPLEX:
        return run(xp, "argsort", order_booleans(xp, x), axis=axis)
    real, imag = xp.real(x), xp.imag(x)
    nan_parts = cast(xp, xp.isnan(real), xp.int8) * 2 + cast(xp, xp.isnan(imag), xp.int8)
    return order_by_keys(xp, (imag, real, nan_parts), axis)


def _along(xp: Namespace, x: Array, axis: int | None, kind: str | None) -> tuple[Array, int]:
    check_choice("kind", kind, SORT_KINDS)
    x = operand(xp, x)
    return (flatten(xp, x), 0) if axis is None else (x, normalize_axis(axis, x.ndim))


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
        return run(xp, "take_along_axis", x, indices=xp.argsort(x, axis, descending=descending), axis=axis)
    if descending:
        return xp.flip(run(xp, "sort", xp.flip(x, axis), axis=axis, stable=bool(stable)), axis)
    return run(xp, "sort", x, axis=axis, stable=bool(stable))


@derivation(REAL)
def _sort(x: Array, *, axis: int, stable: bool, xp: Namespace) -> Array:
    """Sort; only the order of 0.0 and -0.0 can tell whether it is stable."""
    return run(xp, "take_along_axis", x, indices=run(xp, "argsort", x, axis=axis), axis=axis)
