"""Lowerings of the primitives that move, reduce, scan, sort or transform."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from xp_keras._core.shapes import replace_at
from xp_keras._core.typing import Kernel, Shape
from xp_keras._export.onnx.values import BOOL, INDEX, Value, where

_OPEN_END = 2**63 - 1
#: Runtimes add one by one, and a million float32 terms lose 1%. Up to this many lose about 1e-5 at worst.
_MOST_TERMS = 1024


def _reshape(x: Value, shape: Shape) -> Value:
    # By default a 0 means "as it was". Beside a -1, that default is the only choice, and no other length is 0.
    return x.op("Reshape", x.index(shape), allowzero=int(-1 not in shape))


def _broadcast_to(x: Value, shape: Shape) -> Value:
    # ONNX Runtime does not expand bfloat16.
    wide = x.to("float32") if x.dtype.name == "bfloat16" else x
    return wide.op("Expand", x.index(shape)).to(x.dtype)


def _cut(x: Value, axes: Sequence[int], starts: Sequence[Any], stops: Sequence[Any], steps: Sequence[int]) -> Value:
    return x.op("Slice", *map(x.index, (starts, stops, axes, steps)))


def _slice(x: Value, key: tuple[Any, ...]) -> Value:
    cuts = [
        (
            axis,
            0 if entry.start is None else entry.start,
            _OPEN_END if entry.stop is None else entry.stop,
            entry.step or 1,
        )
        for axis, entry in enumerate(key)
        if type(entry) is slice and entry not in (slice(None), slice(None, None, 1))
    ]
    if cuts:
        x = _cut(x, *zip(*cuts, strict=True))
    for axis in reversed(range(len(key))):
        if type(key[axis]) is not slice:
            x = x.op("Gather", x.index(key[axis]), axis=axis)
    return x


def _flip(x: Value, axes: tuple[int, ...]) -> Value:
    return _cut(x, axes, *[[number] * len(axes) for number in (-1, -_OPEN_END - 1, -1)]) if axes else x


def _iota(count: Value) -> Value:
    return count.index(0).op("Range", count.to(INDEX), 1)


def _scatter(x: Value, updates: Value, indices: Value) -> Value:
    """ScatterElements is not defined for a repeated index, so it finds the last position at which each one stands."""
    nowhere = x.index([-1]).op("Expand", x.length(0))
    positions = _iota(indices.length(0).op("Squeeze"))
    last = nowhere.op("ScatterElements", indices, positions, reduction="max")
    own = _iota(x.length(0).op("Squeeze")) + indices.length(0)
    return updates.op("Concat", x, axis=0).op("Gather", where(last < 0, own, last))


def _combining(reduction: str) -> Kernel:
    def lowering(x: Value, updates: Value, indices: Value) -> Value:
        if len(x.shape) > 1:
            # ScatterND would take rows, but ONNX Runtime's threads race for a repeated one.
            column = indices.op("Unsqueeze", x.index(list(range(1, len(x.shape)))))
            indices = column.op("Expand", updates.op("Shape", gives=INDEX))
        found = x.op("ScatterElements", indices, updates, reduction=reduction)
        if reduction not in ("max", "min") or not (x.needs_guards or updates.needs_guards):
            return found
        # The specification says nothing of NaN.
        has_nan = x.is_nan().to("int32").op("ScatterElements", indices, updates.is_nan().to("int32"), reduction="max")
        return where(has_nan.to(BOOL), math.nan, found)

    return lowering


def _reduce(op: str, x: Value, axes: Sequence[int], keepdims: bool) -> Value:
    if x.builder.opset < 18 and op != "ReduceSum":
        return x.op(op, axes=list(axes), keepdims=int(keepdims))
    return x.op(op, x.index(axes), keepdims=int(keepdims))


def _any(x: Value, axes: tuple[int, ...], keepdims: bool) -> Value:
    return _reduce("ReduceMax", x.to("uint8"), axes, keepdims).to(BOOL)


def _padded(x: Value, axis: int, amount: Value) -> Value:
    """Put zeros in front along `axis`."""
    return x.op("Pad", amount * [place == axis for place in range(2 * len(x.shape))])


def _count(x: Value, axes: Sequence[int]) -> float:
    return math.prod([math.inf if x.shape[axis] is None else x.shape[axis] for axis in axes])  # type: ignore[misc]


def _sum_along(x: Value, axis: int) -> Value:
    if not x.is_float:
        # ONNX Runtime's ReduceSum passes through float64, and saturates.
        return _padded(x, axis, x.index([1])).op("CumSum", x.index(axis)).op("Gather", x.index([-1]), axis=axis)
    if _count(x, [axis]) <= _MOST_TERMS:
        return _reduce("ReduceSum", x, [axis], True)
    # Both stages add about the square root of the length.
    length = x.length(axis)
    block = length.to("float32").op("Sqrt").to(INDEX).op("Max", _MOST_TERMS // 16)
    blocks = (length + block - 1) / block
    before, after = x.op("Shape", gives=INDEX, end=axis), x.op("Shape", gives=INDEX, start=axis + 1)
    shape = before.op("Concat", blocks, block, after, axis=0)
    split = _padded(x, axis, blocks * block - length).op("Reshape", shape, allowzero=1)
    return _reduce("ReduceSum", _reduce("ReduceSum", split, [axis + 1], False), [axis], True)


def _sum(x: Value, axes: tuple[int, ...], keepdims: bool, *, counts: bool = False) -> Value:
    if counts or x.dtype == "float64" or (x.is_float and _count(x, axes) <= _MOST_TERMS):
        return _reduce("ReduceSum", x, axes, keepdims)
    for axis in sorted(axes, reverse=True):
        x = replace(_sum_along(x, axis), shape=replace_at(x.shape, axis, 1))
    return x if keepdims else x.op("Squeeze", x.index(axes))


def _mean(x: Value, axes: tuple[int, ...], keepdims: bool) -> Value:
    # Around a ReduceMean, runtimes take whatever resembles a layer norm for one.
    if (count := _count(x, axes)) < math.inf:
        return _sum(x, axes, keepdims) / count
    first, *rest = [x.length(axis) for axis in axes]
    return _sum(x, axes, keepdims) / math.prod(rest, start=first).op("Squeeze").to(x.dtype)


def _extreme(op: str) -> Kernel:
    def lowering(x: Value, axes: tuple[int, ...], keepdims: bool) -> Value:
        found = _reduce(op, x, axes, keepdims)
        # The specification says nothing of NaN, here and in the searches below.
        return where(_any(x.is_nan(), axes, keepdims), math.nan, found) if x.needs_guards else found

    return lowering


def _position_of(op: str) -> Kernel:
    def lowering(x: Value, axis: int) -> Value:
        found = x.op(op, gives=INDEX, axis=axis, keepdims=0)
        if not x.needs_guards:
            return found
        first_nan = x.is_nan().to("uint8").op("ArgMax", gives=INDEX, axis=axis, keepdims=0)
        return where(_any(x.is_nan(), (axis,), False), first_nan, found)

    return lowering


def _argsort(x: Value, axis: int) -> Value:
    def order_of(keys: Value) -> Value:
        return keys.op("TopK", x.length(axis), gives=INDEX, outputs=2, axis=axis, largest=0)

    if not x.needs_guards:
        return order_of(x)
    order = order_of(where(x.is_nan(), math.inf, x))
    # NaN moves behind the infinities among which it stands. A second sort would double the time.
    is_nan = x.op("GatherElements", order, axis=axis).is_nan()
    ahead = (~is_nan).to(INDEX).op("CumSum", x.index(axis))
    behind = is_nan.to(INDEX).op("CumSum", x.index(axis), reverse=1)
    return order.op("ScatterElements", where(is_nan, x.length(axis) - behind, ahead - 1), order, axis=axis)


def _top_positions(x: Value, k: int, largest: bool) -> Value:
    axis = len(x.shape) - 1

    def top(keys: Value, largest: bool) -> Value:
        return keys.op("TopK", x.index([k]), gives=INDEX, outputs=2, axis=axis, largest=int(largest))

    def taken(values: Value, positions: Value) -> Value:
        return values.op("GatherElements", positions, axis=axis)

    if not x.needs_guards:
        return top(x, largest)
    # TopK is stable, and says nothing of NaN. With infinity in its place, the last value found is the limit.
    keys = where(x.is_nan(), math.inf, x)
    limit = taken(keys, _cut(top(keys, largest), [axis], [k - 1], [k], [1]))
    is_beyond = (x > limit) | x.is_nan() if largest else x < limit
    chosen = top(is_beyond.to("int32") * 2 + x.equals(limit).to("int32"), True)
    # Read backwards, a stable sort of the reversed elements descends and keeps ties in their order.
    backwards = (axis,) * largest
    chosen = _flip(chosen, backwards)
    values = replace(taken(x, chosen), shape=(*x.shape[:-1], k))
    return _flip(taken(chosen, _argsort(values, axis)), backwards)


def checked(x: Value, failed: Value, reason: str) -> Value:
    """Return `x` after two steps that fail on the flag. A GPU checks no index, and a compiler may drop a Reshape."""
    label, count = f"the model cannot take these inputs, since {reason}", failed.to(INDEX)
    zero = x.index([0]).op("ScatterND", count.op("Reshape", [1, 1]), [0], label=label)
    zero = zero.op("Reshape", count + x.index([1]), label=label)
    return x.op("Reshape", x.op("Shape", gives=INDEX) + zero, allowzero=1)


def strictly(op: str, result: Value, operands: Sequence[Value], parameters: dict[str, Any], reason: str) -> Value:
    """Fail where ONNX Runtime is lenient.

    It expands to a longer operand, joins empty ones of any shape, and beside a -1 reads 0 as "as it was".
    """
    if op == "concat":
        wanted, found, free = result.op("Shape", gives=INDEX), list(operands), [parameters["axis"]]
    else:
        wanted, found = result.index(parameters["shape"]), [result]
        free = [axis for axis, entry in enumerate(parameters["shape"]) if isinstance(entry, int) and entry == -1]
    counts = result.index([int(axis not in free) for axis in range(len(result.shape))])
    gaps = [((x.op("Shape", gives=INDEX) - wanted) * counts).op("Abs") for x in found]
    return checked(result, sum(gaps[1:], gaps[0]).op("ReduceSum", keepdims=0) > 0, reason)


def _last_axis(x: Value) -> Value:
    return x.op("Unsqueeze", x.index([-1]))


def _transform(x: Value, axis: int, **attributes: Any) -> Value:
    if x.builder.opset < 20:
        return x.op("DFT", axis=axis, **attributes)
    return Value(x.builder, x.builder.add("DFT", [x.name, "", x.index(axis).name], **attributes), x.dtype)


LOWERINGS: dict[str, Kernel] = {
    "copy": lambda x: x,
    "reshape": _reshape,
    "broadcast_to": _broadcast_to,
    "permute_dims": lambda x, axes: x.op("Transpose", perm=axes),
    "flip": _flip,
    "slice": _slice,
    "concat": lambda x, *others, axis: x.op("Concat", *others, axis=axis),
    "take": lambda x, indices, axis: x.op("Gather", indices, axis=axis),
    "take_along_axis": lambda x, indices, axis: x.op("GatherElements", indices, axis=axis),
    "scatter": _scatter,
    "scatter_add": _combining("add"),
    "scatter_multiply": _combining("mul"),
    "scatter_max": _combining("max"),
    "scatter_min": _combining("min"),
    "flatnonzero": lambda x: x.op("NonZero", gives=INDEX).op("Squeeze", x.index([0])),
    "sum": _sum,
    "mean": _mean,
    "prod": lambda x, axes, keepdims: _reduce("ReduceProd", x, axes, keepdims),
    "max": _extreme("ReduceMax"),
    "min": _extreme("ReduceMin"),
    "any": _any,
    "all": lambda x, axes, keepdims: ~_any(~x, axes, keepdims),
    "cumulative_sum": lambda x, axis: x.op("CumSum", x.index(axis)),
    "argmax": _position_of("ArgMax"),
    "argmin": _position_of("ArgMin"),
    "argsort": _argsort,
    "top_positions": _top_positions,
    "matmul": lambda x1, x2: x1.op("MatMul", x2),
}
#: What only a graph has. A complex number is a last axis of two floats.
OF_GRAPHS: dict[str, Kernel] = {
    "length": lambda x, axis: x.op("Shape", gives=INDEX).op("Gather", axis),
    "iota": _iota,
    "checked": checked,
    "softmax": lambda x, axis: x.op("Softmax", axis=axis),
    "complex": lambda real, imag: _last_axis(real).op("Concat", _last_axis(imag), axis=-1),
    "real": lambda z: z.op("Gather", z.index(0), axis=-1),
    "imag": lambda z: z.op("Gather", z.index(1), axis=-1),
    "fftn": lambda z, axes, norm: _transform(z, axes[0]),
    "rfft": lambda x, axis, norm: _transform(_last_axis(x), axis, onesided=1),
}
