"""The shapes of the primitives' results, from their operands' shapes and their parameters. None is unknown."""

from typing import Any

from xp_keras._core.shapes import broadcast_lengths, is_known, replace_at
from xp_keras._core.typing import Dim, DType, Kernel, Shape

_Axes = tuple[int, ...]
#: A number for each spatial axis.
PerAxis = tuple[int, ...]
#: The widths before and after each spatial axis.
Padding = tuple[tuple[int, int], ...]


def _fixed(length: Dim) -> int | None:
    return length if isinstance(length, int) else None


def _total(*lengths: Dim) -> int | None:
    return sum(lengths) if is_known(*lengths) else None


def _times(length: Dim, count: Dim) -> int | None:
    return length * count if is_known(length, count) else None


def _shortest(x: Shape) -> int | None:
    return min(x[-2:]) if is_known(*x[-2:]) else None


def same(x: Shape) -> Shape:
    return x


def broadcast(*operands: Shape) -> Shape:
    return broadcast_lengths(*operands)


def two_broadcast(*operands: Shape) -> tuple[Shape, ...]:
    return (broadcast_lengths(*operands),) * 2


def converted(x: Shape, *, dtype: DType) -> Shape:
    return x


def in_width(x: Shape, *, dtype: DType, length: Dim) -> Shape:
    return (*x[:-1], _fixed(length))


def given(x: Shape, *, shape: Shape) -> Shape:
    """A -1 remains only where a length is unknown."""
    return tuple([length if isinstance(length, int) and length >= 0 else None for length in shape])


def permuted(x: Shape, *, axes: _Axes) -> Shape:
    return tuple([x[axis] for axis in axes])


def flipped(x: Shape, *, axes: _Axes) -> Shape:
    return x


def sliced(x: Shape, *, key: tuple[Any, ...]) -> Shape:
    def count(length: Dim, entry: slice) -> int | None:
        bounds = [bound for bound in (entry.start, entry.stop) if bound is not None]
        return len(range(length)[entry]) if is_known(length, *bounds) else None

    return tuple([count(length, entry) for length, entry in zip(x, key, strict=True) if type(entry) is slice])


def diagonal(x: Shape, *, offset: int) -> Shape:
    if not is_known(*x[-2:]):
        return (*x[:-2], None)
    return (*x[:-2], max(min(x[-2] + min(offset, 0), x[-1] - max(offset, 0)), 0))


def triangle(x: Shape, *, k: int, lower: bool) -> Shape:
    return x


def concatenated(*arrays: Shape, axis: int) -> Shape:
    return replace_at(
        broadcast_lengths(*[replace_at(x, axis, 1) for x in arrays]), axis, _total(*[x[axis] for x in arrays])
    )


def stacked(*arrays: Shape, axis: int) -> Shape:
    shape = broadcast_lengths(*arrays)
    return (*shape[:axis], len(arrays), *shape[axis:])


def repeated(x: Shape, *, count: Dim, axis: int) -> Shape:
    return replace_at(x, axis, _times(x[axis], count))


def tiled(x: Shape, *, counts: Shape) -> Shape:
    return tuple([_times(length, count) for length, count in zip(x, counts, strict=True)])


def windowed(x: Shape, *, axis: int, width: int) -> Shape:
    return (*replace_at(x, axis, _total(x[axis], 1 - width)), width)


def padded(x: Shape, *, widths: tuple[tuple[int, int], ...], value: Any) -> Shape:
    return tuple([_total(length, *pair) for length, pair in zip(x, widths, strict=True)])


def taken(x: Shape, indices: Shape, *, axis: int) -> Shape:
    return replace_at(x, axis, *indices)


def taken_along(x: Shape, indices: Shape, *, axis: int) -> Shape:
    return indices


def scattered(x: Shape, updates: Shape, indices: Shape) -> Shape:
    return x


def overwritten(x: Shape, block: Shape, *, shape: Shape, key: tuple[slice, ...]) -> Shape:
    return x


def by_values(x: Shape, *mask: Shape) -> Shape:
    return (None,)


def reduced(x: Shape, *, axes: _Axes, keepdims: bool) -> Shape:
    return tuple([1 if axis in axes else length for axis, length in enumerate(x) if keepdims or axis not in axes])


def variance(x: Shape, *, axes: _Axes, correction: float, keepdims: bool) -> Shape:
    return reduced(x, axes=axes, keepdims=keepdims)


def weighted_mean(x: Shape, weights: Shape, *, axes: _Axes, keepdims: bool) -> tuple[Shape, ...]:
    return reduced(x, axes=axes, keepdims=keepdims), reduced(weights, axes=axes, keepdims=keepdims)


def along(x: Shape, *, axis: int) -> Shape:
    return x


def without_axis(x: Shape, *, axis: int) -> Shape:
    return replace_at(x, axis)


def ordered(x: Shape, *, axis: int, stable: bool) -> Shape:
    return x


def partitioned(x: Shape, *, ranks: _Axes, axis: int) -> Shape:
    return x


def ranked(x: Shape, *, ranks: _Axes) -> Shape:
    return (*x[:-1], len(ranks))


def top(x: Shape, *, k: int, largest: bool) -> Shape:
    return (*x[:-1], k)


def quantiles(
    x: Shape, *, axes: _Axes, keepdims: bool, levels: Shape, ranks: _Axes, weights: Any, dtype: DType
) -> Shape:
    return (*levels, *reduced(x, axes=axes, keepdims=keepdims))


def searched(ordered: Shape, values: Shape, *, side: str) -> Shape:
    return values


def looked_up(values: Shape, candidates: Shape) -> Shape:
    return values


def counted(bins: Shape, *, length: Dim) -> Shape:
    return (_fixed(length),)


def confined(ids: Shape, *, length: Dim) -> Shape:
    return ids


def binned(values: Shape, bins: Shape, *, length: Dim) -> Shape:
    return (_fixed(length), *values[1:])


def between_edges(values: Shape, edges: Shape, *, are_even: bool) -> Shape:
    return (_total(edges[0], -1),)


def correlated(signal: Shape, taps: Shape, *, before: int, length: int) -> Shape:
    return (length,)


def product(x1: Shape, x2: Shape) -> Shape:
    return (*broadcast_lengths(x1[:-2], x2[:-2]), x1[-2], x2[-1])


def reach(width: int, dilation: int) -> int:
    """Return how many elements a dilated window spans."""
    return (width - 1) * dilation + 1


def pooled(x: Shape, *, window: PerAxis, strides: PerAxis, padding: Padding) -> Shape:
    axes = zip(x[2:], window, strides, padding, strict=True)
    return (*x[:2], *[(n + sum(pair) - width) // step + 1 if is_known(n) else None for n, width, step, pair in axes])


def convolved(
    x: Shape, kernel: Shape, *bias: Shape, strides: PerAxis, padding: Padding, dilations: PerAxis, groups: int = 1
) -> Shape:
    window = tuple([reach(width, each) for width, each in zip(kernel[2:], dilations, strict=True)])
    return replace_at(pooled(x, window=window, strides=strides, padding=padding), 1, kernel[0])


def margins(padding: Padding) -> tuple[list[int], list[int], list[int]]:
    """Return the widths before and after each axis, and `output_padding`, which is kept as a negative width after."""
    before, after = [pair[0] for pair in padding], [pair[1] for pair in padding]
    return before, [max(width, 0) for width in after], [max(-width, 0) for width in after]


def spread_out(
    x: Shape, kernel: Shape, *bias: Shape, strides: PerAxis, padding: Padding, dilations: PerAxis, groups: int
) -> Shape:
    axes = zip(x[2:], kernel[2:], strides, dilations, padding, strict=True)
    lengths = [
        (n - 1) * step + reach(width, each) - sum(pair) if is_known(n) else None for n, width, step, each, pair in axes
    ]
    return (x[0], kernel[1] * groups, *lengths)


def resized(x: Shape, *, shape: Shape, method: str, antialias: bool) -> Shape:
    return (*x[:2], *map(_fixed, shape))


def attended(q: Shape, k: Shape, v: Shape, *bias: Shape, scale: float, is_causal: bool) -> Shape:
    return (*broadcast_lengths(q[:-2], k[:-2], v[:-2]), q[-2], v[-1])


def normalized(x: Shape, *affine: Shape, epsilon: float) -> Shape:
    return x


def gated(x: Shape, *, approximate: bool) -> Shape:
    return x


def per_matrix(x: Shape) -> Shape:
    return x[:-2]


def two_per_matrix(x: Shape) -> tuple[Shape, ...]:
    return x[:-2], x[:-2]


def solved(a: Shape, b: Shape) -> Shape:
    return b


def substituted(a: Shape, b: Shape, *, lower: bool, unit_diagonal: bool) -> Shape:
    return b


def factors_and_pivots(x: Shape) -> tuple[Shape, ...]:
    return x, x[:-1]


def spectrum(x: Shape) -> Shape:
    return (*x[:-2], _shortest(x))


def eigenpairs(x: Shape) -> tuple[Shape, ...]:
    return x[:-1], x


def qr(x: Shape, *, full: bool) -> tuple[Shape, ...]:
    inner = x[-2] if full else _shortest(x)
    return (*x[:-1], inner), (*x[:-2], inner, x[-1])


def svd(x: Shape, *, full: bool) -> tuple[Shape, ...]:
    left, right = x[-2:] if full else (_shortest(x),) * 2
    return (*x[:-1], left), spectrum(x), (*x[:-2], right, x[-1])


def transformed(x: Shape, *, axes: _Axes, norm: str) -> Shape:
    return x


def half_spectrum(x: Shape, *, axis: int, norm: str) -> Shape:
    return replace_at(x, axis, x[axis] // 2 + 1)


def real_signal(x: Shape, *, n: int, axis: int, norm: str) -> Shape:
    return replace_at(x, axis, n)


def as_computed(*inputs: Shape, compute: Kernel, formula: Kernel) -> None:
    """There is no rule: the results are those of the steps that `compute` takes."""
