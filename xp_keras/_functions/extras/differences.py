"""Steps between neighbouring elements."""

import math
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import NUMERIC, REAL_FLOAT, SIGNED
from xp_keras._core.shapes import normalize_axis
from xp_keras._core.typing import Array, Namespace
from xp_keras._functions.extras.writing import without_loss_of_kind
from xp_keras._operands.axes import cut, flatten
from xp_keras._operands.dtypes import name_of, require_dtype
from xp_keras._operands.lists import as_array
from xp_keras._operands.promotion import cast, promote, widen_half


@public("ary", apart="to_end to_begin")
def ediff1d(ary: Array, to_end: Any = None, to_begin: Any = None, *, xp: Namespace) -> Array:
    """Return the differences between neighbours in the flattened array, between `to_begin` and `to_end`.

    >>> xp.ediff1d(xp.asarray([1, 4, 9]), to_begin=0).tolist()
    [0, 3, 5]
    """
    flat = flatten(xp, as_array(xp, ary))
    require_dtype(xp, flat, NUMERIC, "it takes numeric arrays")
    steps = xp.subtract(cut(xp, flat, 0, 1), cut(xp, flat, 0, 0, -1))
    if to_begin is None and to_end is None:
        return steps
    before, after = (
        [] if end is None else [flatten(xp, without_loss_of_kind(xp, end, flat))] for end in (to_begin, to_end)
    )
    return xp.concat([*before, steps, *after])


@public("p", apart="discont period")
def unwrap(
    p: Array, discont: float | None = None, axis: int = -1, *, period: float = 2 * math.pi, xp: Namespace
) -> Array:
    """Add multiples of `period`, so that no step along `axis` exceeds half of it. Steps below `discont` stay.

    >>> xp.unwrap(xp.asarray([350, 10, 30]), period=360).tolist()
    [350, 370, 390]
    """
    p = as_array(xp, p)
    axis, dtype = normalize_axis(axis, p.ndim), promote(xp, p, period)[0].dtype
    p, period = promote(xp, widen_half(xp, cast(xp, p, dtype)), period)
    require_dtype(xp, p, SIGNED | REAL_FLOAT, "it takes real floats or signed integers")
    is_whole = name_of(xp, p) in SIGNED
    steps, half = xp.diff(p, axis=axis), period // 2 if is_whole else period / 2
    shortest = xp.remainder(steps + half, period) - half
    # A step of just half a period keeps its direction.
    is_tie = (shortest == -half) & (steps > 0) & (half + half == period)
    jumps = xp.where(is_tie, half, shortest) - steps
    jumps = xp.where(xp.less(xp.abs(steps), half if discont is None else discont), 0, jumps)
    if is_whole:
        return cast(xp, p + xp.cumulative_sum(jumps, axis=axis, dtype=p.dtype, include_initial=True), dtype)
    # Whole turns add up exactly, where the jumps would gather their roundings.
    turns = xp.round(prims.detach(xp, xp.where(jumps == 0, 0, jumps / period)))
    turns = xp.cumulative_sum(turns, axis=axis, include_initial=True)
    return cast(xp, p + turns * xp.where(turns == 0, 0, period), dtype)
