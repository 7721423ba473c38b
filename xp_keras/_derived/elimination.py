"""Triangular solves and LU factors by halving, so that most of the work is in `matmul`. Lengths must be known."""

from xp_keras import _primitives as prims
from xp_keras._core.shapes import length_of, shape_of, size_of
from xp_keras._core.typing import Array, Namespace
from xp_keras._derived.matrices import pivot_size
from xp_keras._operands.axes import cut, flatten, pick
from xp_keras._operands.creation import filled, iota

#: No square matrix of more rows fits in memory.
_MOST_ROWS = 2**22


def _halves(xp: Namespace, x: Array, axis: int, middle: int) -> tuple[Array, Array]:
    return cut(xp, x, axis, 0, middle), cut(xp, x, axis, middle)


@prims.solve_triangular.generic_body
def solve_triangular(a: Array, b: Array, *, lower: bool, unit_diagonal: bool, xp: Namespace) -> Array:
    def solve(block: Array, sides: Array) -> Array:
        return solve_triangular(block, sides, lower=lower, unit_diagonal=unit_diagonal, xp=xp)

    middle = a.shape[-1] // 2
    if middle == 0:
        return prims.copy(xp, b) if unit_diagonal else xp.divide(b, a)
    (head, right), (below, tail) = (_halves(xp, part, -1, middle) for part in _halves(xp, a, -2, middle))
    top, bottom = _halves(xp, b, -2, middle)
    if lower:
        top = solve(head, top)
        bottom = solve(tail, bottom - xp.matmul(below, top))
    else:
        bottom = solve(tail, bottom)
        top = solve(head, top - xp.matmul(right, bottom))
    return xp.concat([top, bottom], axis=-2)


def rows_in_order(xp: Namespace, x: Array, order: Array) -> Array:
    """Return `x[..., order, :]`, where each matrix has an order of its own."""
    *stack, rows, columns = shape_of(xp, x)
    shape = (*stack, length_of(xp, order, -1), columns)
    if not stack:
        return prims.take(xp, x, order, axis=0)
    count = size_of(xp, x, range(len(stack)))
    with xp._backend.tracing.index_arithmetic():
        positions = xp.reshape(order, (count, shape[-2])) + xp.expand_dims(iota(xp, count, x) * rows, -1)
    return xp.reshape(prims.take(xp, xp.reshape(x, (count * rows, columns)), flatten(xp, positions), axis=0), shape)


def _of_one_column(xp: Namespace, x: Array) -> tuple[Array, Array, Array]:
    sizes = pivot_size(xp, prims.detach(xp, pick(xp, x, -1, 0)))
    best, places = xp.argmax(sizes, axis=-1, keepdims=True), iota(xp, x.shape[-2], x)
    order = xp.where(places == 0, best, xp.where(xp.equal(places, best), 0, places))
    pivot, others = _halves(xp, rows_in_order(xp, x, order), -2, 1)
    return xp.concat([pivot, xp.divide(others, xp.where(pivot == 0, 1, pivot))], axis=-2), best, order


def lu_of_tall(xp: Namespace, x: Array) -> tuple[Array, Array, Array]:
    """Return the factors of matrices with no more columns than rows, the swaps, and the final order of the rows."""
    middle = x.shape[-1] // 2
    if middle == 0:
        return _of_one_column(xp, x)
    left, right = _halves(xp, x, -1, middle)
    left, swaps, order = lu_of_tall(xp, left)
    head, below = _halves(xp, left, -2, middle)
    top, rest = _halves(xp, rows_in_order(xp, right, order), -2, middle)
    top = prims.solve_triangular(xp, head, top, lower=True, unit_diagonal=True)
    rest, later_swaps, later_order = lu_of_tall(xp, rest - xp.matmul(below, top))
    halves = [xp.concat([head, top], axis=-1), xp.concat([rows_in_order(xp, below, later_order), rest], axis=-1)]
    settled, others = _halves(xp, order, -1, middle)
    with xp._backend.tracing.index_arithmetic():
        swaps = xp.concat([swaps, later_swaps + middle], axis=-1)
    order = xp.concat([settled, prims.take_along_axis(xp, others, later_order, axis=others.ndim - 1)], axis=-1)
    return xp.concat(halves, axis=-2), swaps, order


@prims.lu.generic_body
def lu(x: Array, *, xp: Namespace) -> tuple[Array, Array]:
    return lu_of_tall(xp, x)[:2]


def order_after(xp: Namespace, swaps: Array) -> Array:
    """Return the order of the rows once each in turn has changed places with the one, no earlier, that `swaps` names.

    A step picks up the row that the last step with the same target put there, or else the target's own. And a step puts
    down what it found in its own place, which leads back along a chain of earlier steps. Doubling follows all chains
    at once, where a loop over the steps would unroll in a trace.
    """
    shape = shape_of(xp, swaps)
    with xp._backend.tracing.index_arithmetic():
        steps = iota(xp, size_of(xp, swaps), swaps)
        # The whole stack is one sequence of steps.
        offsets = xp.reshape(steps, shape) - iota(xp, shape[-1], swaps)
        turns = flatten(xp, prims.argsort(xp, swaps, axis=swaps.ndim - 1) + offsets)
        targets, none = prims.take(xp, flatten(xp, swaps + offsets), turns, axis=0), filled(xp, (1,), -1, steps)
        is_last = targets != cut(xp, xp.concat([targets, none]), 0, 1)
        # Adding needs no order among the writes, which would cost XLA quadratic time.
        put_down = prims.scatter_add(xp, steps, xp.where(is_last, turns - targets, 0), targets)
        reach = 1
        while reach < (shape[-1] if isinstance(shape[-1], int) else _MOST_ROWS):
            put_down, reach = prims.take(xp, put_down, put_down, axis=0), 2 * reach
        last_target, last_row = (
            cut(xp, xp.concat([none, each]), 0, 0, -1) for each in (targets, prims.take(xp, put_down, turns, axis=0))
        )
        picked_up = xp.where(targets == last_target, last_row, targets)
        return xp.reshape(prims.scatter_add(xp, xp.zeros_like(steps), picked_up, turns), shape) - offsets
