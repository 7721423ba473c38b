"""Lowerings of the primitives that move, reduce or scan.

Those with a `longest` parameter are told an upper bound on the length of their axis.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import openvino as ov
import openvino.opset15 as op

from xp_keras._core.shapes import is_known, replace_at
from xp_keras._core.typing import Kernel, Shape
from xp_keras._export.openvino.bounds import is_short
from xp_keras._export.openvino.terms import (
    EXACT_IN_FLOAT32,
    Term,
    apply,
    constant,
    copied,
    fenced,
    index,
    iota,
    of_one_rank,
    vector,
    where,
    without_bounds,
)

_END = 2**31 - 1
_OPEN_END = 2**63 - 1
_BLOCK = 256
#: The ops that the runtime makes views of, or that its compiler may drop between a view and its reader.
_VIEWS = ("Reshape", "Squeeze", "Unsqueeze", "Transpose", "Convert", "Broadcast", "Slice")

#: The bounds at which a lowering changes, so that one compiled model serves all lengths between two.
LENGTH_CLASSES = {
    "sum": (_BLOCK, _BLOCK**2, _BLOCK**3),
    "mean": (_BLOCK, _BLOCK**2, _BLOCK**3),
    "prod": (2**4, 2**8, 2**16),
    "cumulative_prod": (2**4, 2**8, 2**16),
    "argmax": (EXACT_IN_FLOAT32,),
    "argmin": (EXACT_IN_FLOAT32,),
}


def reshape(x: Term, shape: Shape, keeps_axes: bool = False) -> Term:
    """It `keeps_axes` if each unknown length is that of `x` in the same place."""
    if not keeps_axes and sum([isinstance(length, Term) for length in shape]) > 1:
        # The compiler would write 0 for a length that stays in place, and then read any other 0 as "as it was" too.
        unknown = [axis for axis, own in enumerate(x.shape) if own is None]
        shape = tuple(
            [n.pair(op.minimum, _END) if isinstance(n, Term) and axis in unknown else n for axis, n in enumerate(shape)]
        )
    return apply(op.reshape, x, vector(shape), special_zero=False)


def _broadcast_to(x: Term, shape: Shape) -> Term:
    # Compiling a Broadcast to no axes aborts the process.
    if x.shape == tuple(shape):
        return x
    if is_known(*shape):
        return apply(op.broadcast, x, vector(shape))
    # The compiler moves arithmetic above a Broadcast of the usual mode, and then turns a length of 0 into 1.
    return apply(op.broadcast, x, vector(shape), index(range(len(shape) - len(x.shape), len(shape))), "EXPLICIT")


def permute_dims(x: Term, axes: tuple[int, ...]) -> Term:
    if axes and x.is_constant():
        # The compiler would merge this with a product. It knows packed weights by their address, and would then
        # mistake them for those that are read the other way. With one more axis, it makes a new constant.
        wider = apply(op.transpose, apply(op.unsqueeze, x, index([len(axes)])), index([len(axes), *axes]))
        return reshape(wider, wider.shape[1:])
    moved = [axis for axis in axes if x.shape[axis] != 1]
    if moved != sorted(moved) or None not in x.shape or len(moved) == len(axes):
        return apply(op.transpose, x, index(axes)) if axes else x
    # The compiler would make this a Reshape, for which a length of 0 means "as it was".
    squeezed = apply(op.squeeze, x, index([axis for axis in axes if axis not in moved]))
    return apply(op.unsqueeze, squeezed, index([place for place, axis in enumerate(axes) if axis not in moved]))


def cut(x: Term, axis: int, start: Any, stop: Any, step: int = 1) -> Term:
    return apply(op.slice, x, vector([start]), vector([stop]), index([step]), index([axis]))


def pick(x: Term, axis: int, position: int | list[int]) -> Term:
    return apply(op.gather, x, index(position), index(axis))


def _place(size: int | Term, bound: int | Term) -> Term:
    """Return where along an axis a slice's bound lies."""
    length = constant(np.int32(0)).like(size)
    if isinstance(bound, int):
        return length.pair(op.minimum, min(bound, _END)) if bound >= 0 else length - _place(length, -bound)
    return where(bound < 0, without_bounds(bound + length).pair(op.maximum, 0), bound.pair(op.minimum, length))


def _of_any_length(x: Term, axis: int, entry: slice) -> Term:
    """The Slice op counts in float32, and so gets the end of more than 2**24 elements wrong."""
    length, step = x.shape[axis], entry.step or 1
    start, stop = 0 if entry.start is None else entry.start, _OPEN_END if entry.stop is None else entry.stop
    if (length or math.inf) <= EXACT_IN_FLOAT32 or is_short(entry):
        return cut(x, axis, start, stop, step)
    most = max(EXACT_IN_FLOAT32 // abs(step), 1)
    if is_known(length, start, stop):
        places = range(length)[entry]
        runs = [places[first : first + most] for first in range(0, len(places), most)]
        stops = [run.stop if run.stop >= 0 else -_OPEN_END for run in runs]
        return concat(*[cut(x, axis, run.start, end, step) for run, end in zip(runs, stops, strict=True)], axis=axis)
    if step != 1 and length is None:
        # The model checks the length.
        return cut(x, axis, start, stop, step)
    if step < 0:
        x = flip(x, (axis,))
        start, stop = 0 if entry.start is None else -1 - start, _END if entry.stop is None else -1 - stop
    first = _place(x.length(axis), start)
    count = _place(x.length(axis), stop).pair(op.maximum, first) - first
    span = Term(op.variadic_split(x.output, index(axis), vector([first, count, -1])).output(1), x.mode)
    if length is None or abs(step) == 1:
        return span
    reach = most * abs(step)
    return concat(*[cut(span, axis, each, each + reach, abs(step)) for each in range(0, length, reach)], axis=axis)


def _slice(x: Term, key: tuple[Any, ...]) -> Term:
    for axis in reversed(range(len(key))):
        entry = key[axis]
        if isinstance(entry, int):
            x = pick(x, axis, entry)
        elif entry not in (slice(None), slice(None, None, 1)):
            x = _of_any_length(x, axis, entry)
    return x


def flip(x: Term, axes: tuple[int, ...]) -> Term:
    for axis in axes:
        x = _of_any_length(x, axis, slice(-1, -_OPEN_END - 1, -1))
    return x


def concat(*arrays: Term, axis: int) -> Term:
    if len(arrays[0].shape) > 1:
        # Of a Broadcast that turns out empty, this op may copy a row.
        parts = [copied(x) if x.op_name == "Broadcast" and None in x.shape else x for x in arrays]
        return Term(op.concat([x.output for x in parts], axis), arrays[0].mode)
    # The compiler takes a 1-d Concat for a shape, and moves an Abs above it for all of its readers.
    return apply(op.squeeze, concat(*[apply(op.unsqueeze, x, index([0])) for x in arrays], axis=1), index([0]))


def pad(x: Term, axis: int, before: Any, after: Any, value: int) -> Term:
    none = (0,) * len(x.shape)
    begin, end = (op.convert(vector(replace_at(none, axis, amount)), "i64") for amount in (before, after))
    return Term(op.pad(x.output, begin, end, "constant", x.like(value).output), x.mode)


def extended(x: Term, amounts: Sequence[int | Term], known: Sequence[int | None] = ()) -> Term:
    """Add zeros to the ends of the first axes, or cut them by negative amounts. Some of the results may be `known`."""
    if x.type == ov.Type.boolean:
        return extended(where(x, 1, 0), amounts, known).differs(0)
    rank = len(x.shape)
    ends, lengths = [*amounts, *[0] * (rank - len(amounts))], [*known, *[None] * (rank - len(known))]
    padded = apply(op.pad, x, index([0] * rank), without_bounds(Term(vector(ends))).to(ov.Type.i64), "constant")
    # This states the lengths that OpenVINO has lost.
    kept = [own if isinstance(end, int) else length for own, end, length in zip(x.shape, ends, lengths, strict=True)]
    return apply(op.reshape, padded, index([length or 0 for length in kept]), special_zero=True)


def positions_along(x: Term, axis: int) -> Term:
    """Return the indices along `axis`, shaped to broadcast with `x`."""
    return reshape(iota(x.length(axis), x.mode), replace_at((1,) * len(x.shape), axis, -1))


def _reduced(function: Kernel, x: Term, axes: Sequence[int], keepdims: bool) -> Term:
    if keepdims and 1 in x.shape:
        # The compiler would move a Reshape that added such an axis past the reduction, and add it in another place.
        return apply(op.unsqueeze, _reduced(function, x, axes, False), index(axes))
    return apply(function, x, index(axes), keep_dims=keepdims)


def reduce_along(function: Kernel, x: Term, axis: int) -> Term:
    if x.is_compiled_integer:
        # It would run in float32 anyway, and take the integer ops that follow along.
        return reduce_along(function, x.to(ov.Type.f32), axis).to(ov.Type.i32)
    return _reduced(function, x, [axis], True)


def any_along(x: Term, axes: Sequence[int], keepdims: bool) -> Term:
    """ReduceLogicalOr would take one element at a time."""
    return _reduced(op.reduce_max, where(x, 1, 0), axes, keepdims) > 0


def _most_terms(x: Term, axes: Sequence[int]) -> int:
    """Return how many floats a reduction may add. Along the last axis, it keeps at least eight sums apart."""
    return 8 * _BLOCK if list(axes) == [len(x.shape) - 1] and x.shape[-1] is not None else _BLOCK


def _sum(x: Term, axis: int, longest: int) -> Term:
    if x.exceeds_float32:
        return pick(apply(op.cum_sum, pad(x, axis, 1, 0, 0), index(axis)), axis, [-1])
    # ReduceSum adds one by one, and a million terms lose 1%. Blocks keep the error that of a tree.
    while x.is_float and longest > _most_terms(x, [axis]):
        length = x.length(axis)
        block: Any = _BLOCK
        missing = -length & (_BLOCK - 1)
        if not isinstance(length, int):
            # An axis that turns out short is one block as it is.
            is_long = length > _BLOCK
            missing, block = where(is_long, missing, 0), where(is_long, _BLOCK, length.pair(op.maximum, 1))
        blocks = (length + missing) // _BLOCK if isinstance(length, int) else -1
        padded = x if isinstance(missing, int) and not missing else pad(x, axis, 0, missing, 0)
        x = apply(op.reduce_sum, reshape(padded, replace_at(x.lengths(), axis, blocks, block)), index([axis + 1]))
        longest = math.ceil(longest / _BLOCK)
    return reduce_along(op.reduce_sum, x, axis)


def _mean(x: Term, axes: tuple[int, ...], keepdims: bool, longest: int = _END) -> Term:
    lengths = [x.length(axis) for axis in axes]
    # Around a ReduceMean, the compiler takes whatever resembles a layer norm for one.
    if is_known(*lengths) and math.prod(lengths) <= _most_terms(x, axes):
        return _reduced(op.reduce_sum, x, axes, keepdims) / math.prod(lengths)
    counts = [x.like(length).to(x.type) for length in lengths]
    return _over_axes(_sum)(x, axes, keepdims, longest) / math.prod(counts[1:], start=counts[0])  # type: ignore[no-any-return]


def _cumulative_prod(x: Term, axis: int, longest: int) -> Term:
    """Scan by doubling: after step k, each element holds the product of the 2**k that end with it."""
    length = x.length(axis)
    for step in range((longest - 1).bit_length()):
        reach = min(2**step, length) if isinstance(length, int) else apply(op.minimum, length, length.like(2**step))
        x = x * cut(pad(x, axis, reach, 0, 1), axis, 0, length)
    return x


def _prod(x: Term, axis: int, longest: int) -> Term:
    if x.is_compiled_integer:
        return pick(_cumulative_prod(pad(x, axis, 1, 0, 1), axis, longest + 1), axis, [-1])
    return reduce_along(op.reduce_prod, x, axis)


def top_k(x: Term, count: Any, axis: int, mode: str, *, stable: bool = False) -> tuple[Term, Term]:
    size = count.output if isinstance(count, Term) else index(count)
    node = op.topk(x.output, size, axis, mode, "value", index_element_type="i32", stable=stable)
    return Term(node.output(0), x.mode), Term(node.output(1), x.mode)


def _extreme(x: Term, axis: int, mode: str) -> Term:
    if x.exceeds_float32:
        return top_k(x, 1, axis, mode)[0]
    found = reduce_along(op.reduce_max if mode == "max" else op.reduce_min, x, axis)
    if not x.needs_guards:
        return found
    # The reductions skip NaN, and start from the last finite number rather than from infinity.
    start = -math.inf if mode == "max" else math.inf
    seen = reduce_along(op.reduce_max, where(x.is_nan(), 2, where(x.equals(start), 0, 1)), axis)
    return where(seen.equals(2), math.nan, where(seen.equals(0), start, found))


def _first_extreme(x: Term, axis: int, mode: str, longest: int) -> Term:
    """Find a float's position in two reductions, by a score in which NaN comes first and a miss last."""
    positions = positions_along(x, axis).to(ov.Type.f32)
    is_hit = x.equals(reduce_along(op.reduce_max if mode == "max" else op.reduce_min, x, axis))
    if not x.needs_guards:
        return reduce_along(op.reduce_min, where(is_hit, positions, longest), axis)
    score = reduce_along(op.reduce_min, where(x.is_nan(), positions - longest, where(is_hit, positions, longest)), axis)
    # Nothing hits only among equal infinities, which the reduction never reaches.
    return where(score < 0, score + longest, where(score < longest, score, 0))


def _position_of(mode: str) -> Kernel:
    def lowering(x: Term, axis: int, longest: int) -> Term:
        if not x.is_float and not x.is_compiled_integer:
            first = top_k(x, 1, axis, mode, stable=True)[1]
        elif x.is_float and longest <= EXACT_IN_FLOAT32:
            first = _first_extreme(x, axis, mode, longest)
        else:
            is_hit = x.equals(_extreme(x, axis, mode))
            is_hit = is_hit | x.is_nan() if x.is_float else is_hit
            if longest <= EXACT_IN_FLOAT32:
                first = reduce_along(
                    op.reduce_min, where(is_hit, positions_along(x, axis).to(ov.Type.f32), longest), axis
                )
            else:
                first = top_k(where(is_hit, 1, 0), 1, axis, "max", stable=True)[1]
        return apply(op.squeeze, first, index([axis]))

    return lowering


def gather(x: Term, indices: Term, axis: int) -> Term:
    # The compiler drops a Slice in front of this op, along whichever axis.
    return Term(op.gather_elements(fenced(x).output, indices.output, axis), x.mode)


def _matmul(x1: Term, x2: Term, flip_second: bool = False) -> Term:
    if not x1.is_compiled_integer:
        stack = x2.shape[:-2]
        if None in x1.shape and None not in x2.shape and set(stack) - {1} and x1.shape[:-2] != stack:
            # The kernel for constant weights does not broadcast a dynamic input over a stack of them.
            x1 = apply(op.broadcast, x1, index([*stack, 1, 1]), broadcast_spec="BIDIRECTIONAL")
        return apply(op.matmul, x1, x2, transpose_a=False, transpose_b=flip_second)
    rows, columns = of_one_rank(apply(op.unsqueeze, x1, index([-1])), apply(op.unsqueeze, x2, index([-3])))
    products = rows * columns
    inner = len(products.shape) - 2
    return apply(op.squeeze, _sum(products, inner, 0), index([inner]))


def _over_axes(along_one: Kernel) -> Kernel:
    """Turn a reduction of one axis, which it keeps, into the primitive."""

    def lowering(x: Term, axes: tuple[int, ...], keepdims: bool, longest: int = _END) -> Term:
        for axis in sorted(axes, reverse=True):
            x = along_one(x, axis, min(x.shape[axis] or _END, longest))
        return x if keepdims else apply(op.squeeze, x, index(axes))

    return lowering


def _scatter(reduction: str) -> Kernel:
    def lowering(x: Term, updates: Term, indices: Term) -> Term:
        if len(x.shape) > 1:
            indices = apply(op.broadcast, indices, op.shape_of(updates.output, "i32"), index([0]), "EXPLICIT")

        def scattered(target: Term, values: Term) -> Term:
            # After a call on an empty array, the runtime would write through a view, even to the caller's input.
            target = copied(target) if None in target.shape and target.op_name in _VIEWS else target
            return apply(op.scatter_elements_update, target, indices, values, index(0), reduction=reduction)

        found = scattered(x, updates)
        if reduction not in ("max", "min") or not x.needs_guards:
            return found
        # These reductions skip NaN.
        mark = 1 if reduction == "max" else -1
        marks = scattered(where(x.is_nan(), mark, 0), where(updates.is_nan(), mark, 0))
        return where(marks.equals(0), found, math.nan)

    return lowering


def _softmax(x: Term, axis: int) -> Term:
    result = apply(op.softmax, x, axis)
    # With NaN or infinity in a row, Softmax leaves the row's other elements 0.
    return result + reduce_along(op.reduce_sum, where(x < math.inf, 0, math.nan), axis) if x.needs_guards else result


def _complex(real: Term, imag: Term) -> Term:
    return concat(*[apply(op.unsqueeze, x, index([-1])) for x in (real, imag)], axis=len(real.shape))


#: What only a graph has. Its transforms go along one axis, and are not scaled.
OF_GRAPHS: dict[str, Kernel] = {
    "softmax": _softmax,
    "complex": _complex,
    "real": lambda z: pick(z, len(z.shape) - 1, 0),
    "imag": lambda z: pick(z, len(z.shape) - 1, 1),
    "fftn": lambda z, axes, norm: apply(op.dft, z, index(axes)),
    "rfft": lambda x, axis, norm: apply(op.rdft, x, index([axis])),
}

LOWERINGS: dict[str, Kernel] = {
    "copy": lambda x: x,
    "reshape": reshape,
    "broadcast_to": _broadcast_to,
    "permute_dims": permute_dims,
    "flip": flip,
    "slice": _slice,
    "concat": concat,
    "take": lambda x, indices, axis: apply(op.gather, x, indices, index(axis)),
    "take_along_axis": gather,
    "scatter": _scatter("none"),
    "scatter_add": _scatter("sum"),
    "scatter_multiply": _scatter("prod"),
    "scatter_max": _scatter("max"),
    "scatter_min": _scatter("min"),
    "flatnonzero": lambda x: reshape(apply(op.non_zero, x, output_type="i32"), (-1,)),
    "sum": _over_axes(_sum),
    "mean": _mean,
    "prod": _over_axes(_prod),
    "max": _over_axes(lambda x, axis, longest: _extreme(x, axis, "max")),
    "min": _over_axes(lambda x, axis, longest: _extreme(x, axis, "min")),
    "all": lambda x, axes, keepdims: ~any_along(~x, axes, keepdims),
    "any": any_along,
    "cumulative_sum": lambda x, axis: apply(op.cum_sum, x, index(axis)),
    "cumulative_prod": _cumulative_prod,
    "argmax": _position_of("max"),
    "argmin": _position_of("min"),
    "matmul": _matmul,
}
