"""`associative_scan`: running results, by combining whole slices at a time."""

from collections.abc import Callable
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.shapes import is_known, length_of, normalize_axis, replace_at, shape_of
from xp_keras._core.transformations import Arrays
from xp_keras._core.trees import Partition
from xp_keras._core.typing import Array, Dim, Kernel, Namespace
from xp_keras._operands.axes import along, cut
from xp_keras._operands.creation import filled, iota
from xp_keras._transforms.calls import Call, copied, is_array
from xp_keras._transforms.loops import while_loop
from xp_keras._transforms.templates import Template

_KEEP_THE_TYPES = (
    "fn takes {first} as its arguments{path}, and returns {second}. It must keep the structure, shapes and dtypes."
)
_Combine = Callable[[Arrays, Arrays], Arrays]


def _woven(xp: Namespace, evens: Array, odds: Array, axis: int) -> Array:
    count = odds.shape[axis]
    pairs = xp.reshape(
        xp.stack([cut(xp, evens, axis, 0, count), odds], axis=axis + 1), replace_at(shape_of(xp, odds), axis, 2 * count)
    )
    return pairs if evens.shape[axis] == count else xp.concat([pairs, cut(xp, evens, axis, count)], axis=axis)


def _by_halving(xp: Namespace, combine: _Combine, xs: Arrays, axes: list[int], length: int) -> Arrays:
    """The scan of the pairs gives the odd places, and one more step from those the even ones."""

    def slices(arrays: Arrays, *bounds: Any) -> Arrays:
        return [cut(xp, x, axis, *bounds) for x, axis in zip(arrays, axes, strict=True)]

    if length < 2:
        return xs
    odds = _by_halving(xp, combine, combine(slices(xs, 0, length - 1, 2), slices(xs, 1, length, 2)), axes, length // 2)
    evens = slices(xs, 0, 1)
    if length > 2:
        later = combine(slices(odds, 0, (length - 1) // 2), slices(xs, 2, length, 2))
        evens = [xp.concat(pair, axis=axis) for *pair, axis in zip(evens, later, axes, strict=True)]
    return [_woven(xp, *each) for each in zip(evens, odds, axes, strict=True)]


def _by_doubling(call: Call, combine: _Combine, xs: Arrays, axes: list[int], length: Dim) -> Arrays:
    """For an unknown length, each step joins every result to the one twice as far back as before."""
    xp, places = call.xp, iota(call.xp, length, xs[0])

    def step(now: tuple[Array, Arrays]) -> tuple[Array, Arrays]:
        reach, arrays = now
        with xp._backend.tracing.index_arithmetic():
            has_partner, further = places >= reach, reach * 2
            # The first places repeat a pair that does occur, so that `fn` meets no other values.
            seconds = xp.maximum(places, reach)
            firsts = seconds - reach
        pairs = (
            [prims.take(xp, x, each, axis=axis) for x, axis in zip(arrays, axes, strict=True)]
            for each in (firsts, seconds)
        )
        triples = zip(combine(*pairs), arrays, axes, strict=True)
        return further, [xp.where(along(xp, has_partner, axis, x.ndim), new, x) for new, x, axis in triples]

    return while_loop(lambda now: now[0] < length, step, (filled(xp, (), 1, places), list(xs)), call.name)[1]  # type: ignore[no-any-return]


def associative_scan(fn: Kernel, elems: Any, reverse: bool, axis: int) -> Any:
    parts = Partition(elems, is_array, "elems")
    call = Call("associative_scan", parts.leaves)
    call.check_holders("elems", parts.node, parts.leaves)
    if not parts.arrays:
        raise call.error(ValueError, "there is nothing to go along. elems must hold an array.")
    xp, xs = call.xp, [call.array(x) for x in parts.arrays]
    axes = [normalize_axis(axis, x.ndim) for x in xs]
    lengths = [length_of(xp, x, each) for x, each in zip(xs, axes, strict=True)]
    if len(known := sorted({each for each in lengths if is_known(each)})) > 1:
        raise call.error(ValueError, f"the arrays must be equally long along axis {axis}, and have {known}.")
    length = (known or lengths)[0]
    if not is_known(*lengths):
        xs = [xp.reshape(x, replace_at(shape_of(xp, x), each, length)) for x, each in zip(xs, axes, strict=True)]

    def tree(arrays: Arrays) -> Any:
        return parts.combine([copied(call.returned(x, like)) for x, like in zip(arrays, parts.arrays, strict=True)])

    def combine(first: Arrays, second: Arrays) -> Arrays:
        earlier = tree(first)
        return Template(call, earlier, "elems", _KEEP_THE_TYPES).fit(fn(earlier, tree(second)))

    def turned(arrays: Arrays) -> Arrays:
        return [xp.flip(x, axis=each) if reverse else x for x, each in zip(arrays, axes, strict=True)]

    xs = list(turned(xs))
    return tree(
        turned(_by_halving(xp, combine, xs, axes, length) if known else _by_doubling(call, combine, xs, axes, length))
    )
