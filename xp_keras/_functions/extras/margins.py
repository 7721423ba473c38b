"""What each mode of `pad` puts beside one end of an axis."""

from types import SimpleNamespace
from typing import Any, NamedTuple

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import EXACT
from xp_keras._core.errors import TracingError, error
from xp_keras._core.shapes import as_integer, check_shape, is_known, length_of, replace_at, shape_of
from xp_keras._core.typing import Array, Dim, Namespace
from xp_keras._functions.standard.manipulation import known_length
from xp_keras._operands.axes import cut
from xp_keras._operands.checks import refuse_if
from xp_keras._operands.creation import iota
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.lists import array_beside, floats_for
from xp_keras._operands.promotion import cast

_FEW = 32
#: What `_sources` needs, for Python integers.
_PLAIN_INTEGERS = SimpleNamespace(
    clip=lambda value, low, high: min(max(value, low), high),
    remainder=lambda value, period: value % period if period else 0,
    where=lambda condition, first, second: first if condition else second,
)
_STATISTICS = {"maximum": "max", "mean": "mean", "median": "median", "minimum": "min"}


class Margin(NamedTuple):
    mode: str
    axis: int
    width: Dim
    is_first: bool
    #: The value, for this end, of the one keyword that the mode takes.
    option: Any


def _spread(xp: Namespace, x: Array, margin: Margin, values: Array) -> Array:
    return xp.broadcast_to(values, replace_at(shape_of(xp, x), margin.axis, margin.width))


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


def _copied(xp: Namespace, x: Array, margin: Margin) -> Array:
    length = length_of(xp, x, margin.axis)
    start = -margin.width if margin.is_first else length
    if is_known(length, margin.width) and margin.width <= _FEW:
        sources = [_sources(_PLAIN_INTEGERS, start + offset, length, margin.mode) for offset in range(margin.width)]
        return prims.take(xp, x, array_beside(xp, sources, x), axis=margin.axis)
    with xp._backend.tracing.index_arithmetic():
        return prims.take(xp, x, _sources(xp, iota(xp, margin.width, x) + start, length, margin.mode), axis=margin.axis)


def _odd_reflection(xp: Namespace, x: Array, margin: Margin) -> Array:
    """Turn the values about the end, and again about each new end until the margin is full."""
    axis, length, skipped = margin.axis, known_length(x, margin.axis), int(margin.mode == "reflect")
    if not is_known(margin.width):
        raise error(TracingError, "an odd reflection cannot be compiled with a dynamic width. Pass an integer.")
    grown = xp.flip(x, axis) if margin.is_first else x
    while (missing := length + margin.width - grown.shape[axis]) > 0:
        mirrored = cut(xp, xp.flip(grown, axis), axis, skipped, skipped + missing)
        turned = xp.subtract(xp.multiply(cut(xp, grown, axis, -1), 2), mirrored)
        grown = prims.concat(xp, grown, cast(xp, turned, x.dtype), axis=axis)
    added = cut(xp, grown, axis, length)
    return xp.flip(added, axis) if margin.is_first else added


def _ramp(xp: Namespace, x: Array, margin: Margin) -> Array:
    edge = xp.squeeze(cut(xp, x, margin.axis, 0, 1) if margin.is_first else cut(xp, x, margin.axis, -1), margin.axis)
    ramp = xp.linspace(margin.option, edge, margin.width, endpoint=False, dtype=x.dtype, axis=margin.axis)
    return ramp if margin.is_first else xp.flip(ramp, margin.axis)


def _statistic(xp: Namespace, x: Array, margin: Margin) -> Array:
    sample = x
    if margin.option is not None:
        (count,) = check_shape((as_integer(margin.option, "stat_length"),))
        sample = cut(xp, x, margin.axis, 0, count) if margin.is_first or not count else cut(xp, x, margin.axis, -count)
    if margin.mode in ("mean", "median") and name_of(xp, x) in EXACT:
        (sample,) = floats_for(xp, x.dtype, sample)
    value = getattr(xp, _STATISTICS[margin.mode])(sample, margin.axis, keepdims=True)
    is_rounded = name_of(xp, x) in EXACT and x.dtype not in (xp.bool, value.dtype)
    return _spread(xp, x, margin, cast(xp, xp.round(value) if is_rounded else value, x.dtype))


def margin_of(xp: Namespace, x: Array, margin: Margin) -> Array:
    if margin.mode == "constant":
        return _spread(xp, x, margin, array_beside(xp, margin.option, x, x.dtype))
    if not x.shape[margin.axis]:
        message = f"can't extend empty axis {margin.axis} from its values. Use mode='constant'."
        refuse_if(xp, length_of(xp, x, margin.axis) == 0, ValueError, message)
    if margin.mode in _STATISTICS:
        return _statistic(xp, x, margin)
    if margin.mode == "linear_ramp":
        return _ramp(xp, x, margin)
    is_odd = margin.option == "odd" and x.shape[margin.axis] != 1
    return _odd_reflection(xp, x, margin) if is_odd else _copied(xp, x, margin)
