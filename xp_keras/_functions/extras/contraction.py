"""Einstein summation, as a sequence of matrix products."""

import math
from itertools import combinations
from typing import Any, NamedTuple

from xp_keras._core.declaration import public
from xp_keras._core.errors import UnsupportedError, error
from xp_keras._core.shapes import broadcast_lengths, is_known, shape_of
from xp_keras._core.subscripts import Label, labels_of, output_labels, read_arguments
from xp_keras._core.typing import Array, DType, Namespace
from xp_keras._functions.standard.products import grouped
from xp_keras._operands.axes import cut
from xp_keras._operands.checks import checked_shape, lengths_clash
from xp_keras._operands.lists import as_promoted_arrays, lists_to_arrays
from xp_keras._operands.promotion import cast, widen_half

_UNKNOWN_LENGTH = 1000


class _Factor(NamedTuple):
    array: Array
    labels: tuple[Label, ...]


def _take_diagonals(xp: Namespace, factor: _Factor) -> _Factor:
    x, labels = factor
    for first, second in combinations(range(len(labels)), 2):
        if labels[first] == labels[second]:
            if lengths_clash(xp, (checked_shape(xp, x)[first],), (checked_shape(xp, x)[second],)):
                raise error(ValueError, f"a repeated subscript names axes of different lengths in {tuple(x.shape)}.")
            rest = [label for axis, label in enumerate(labels) if axis not in (first, second)]
            return _take_diagonals(xp, _Factor(xp.diagonal(x, 0, first, second), (*rest, labels[first])))
    return factor


def _drop_broadcast_axes(xp: Namespace, factor: _Factor, lengths: dict[Label, Any]) -> _Factor:
    """Remove the axes of length 1 whose label is longer in another operand, and empty those whose label is empty."""
    for axis, label in enumerate(factor.labels):
        if lengths[label] == 0:
            factor = _Factor(cut(xp, factor.array, axis, 0, 0), factor.labels)
    axes = [axis for axis, label in enumerate(factor.labels) if factor.array.shape[axis] == 1 and lengths[label] != 1]
    return _Factor(
        xp.squeeze(factor.array, axes), tuple([label for axis, label in enumerate(factor.labels) if axis not in axes])
    )


def _with_unknown_lengths_broadcast(xp: Namespace, factors: list[_Factor]) -> list[_Factor]:
    """One may turn out to be 1, beside a longer axis with the same label."""
    if all([is_known(*x.shape) for x, _ in factors]):
        return factors
    lengths: dict[Label, Any] = {}
    for x, labels in factors:
        for label, length in zip(labels, shape_of(xp, x), strict=True):
            other = lengths.setdefault(label, length)
            if not xp._backend.tracing.is_same_length(other, length) and other is not length:
                with xp._backend.tracing.index_arithmetic():
                    (lengths[label],) = broadcast_lengths((other,), (length,))
    return [_Factor(xp.broadcast_to(x, [lengths[label] for label in labels]), labels) for x, labels in factors]


def _sum_out(xp: Namespace, factor: _Factor, needed: set[Label]) -> _Factor:
    x, labels = factor
    axes = [axis for axis, label in enumerate(labels) if label not in needed]
    return _Factor(xp.sum(x, axes, x.dtype), tuple([label for label in labels if label in needed])) if axes else factor


def _contract(xp: Namespace, first: _Factor, second: _Factor, needed: set[Label]) -> _Factor:
    first, second = _sum_out(xp, first, needed | set(second.labels)), _sum_out(xp, second, needed | set(first.labels))
    shared = [label for label in first.labels if label in second.labels]
    batch, summed = [label for label in shared if label in needed], [label for label in shared if label not in needed]
    rows, columns = ([label for label in factor.labels if label not in shared] for factor in (first, second))

    def matrices(factor: _Factor, *groups: list[Label]) -> Array:
        return grouped(xp, factor.array, *[[factor.labels.index(label) for label in group] for group in groups])

    stacks = [batch] if batch else []
    left, right = matrices(first, *stacks, rows, summed), matrices(second, *stacks, summed, columns)
    lengths = {
        label: length for x, labels in (first, second) for label, length in zip(labels, shape_of(xp, x), strict=True)
    }
    labels = (*batch, *rows, *columns)
    product = xp.matmul(left, right) if summed else xp.multiply(left, right)
    return _Factor(xp.reshape(product, [lengths[label] for label in labels]), labels)


def _needed_without(factors: list[_Factor], pair: tuple[int, ...], output: tuple[Label, ...]) -> set[Label]:
    return {*output, *[label for place, factor in enumerate(factors) if place not in pair for label in factor.labels]}


def _best_pair(factors: list[_Factor], output: tuple[Label, ...], lengths: dict[Label, Any]) -> tuple[int, int]:
    """Choose greedily: the pair whose product frees the most memory, then the one with the fewest multiplications."""

    def size(labels: Any) -> int:
        return math.prod([lengths[label] if is_known(lengths[label]) else _UNKNOWN_LENGTH for label in labels])

    def cost(pair: tuple[int, int]) -> tuple[int, int]:
        first, second = (factors[place].labels for place in pair)
        involved = {*first, *second}
        return size(involved & _needed_without(factors, pair, output)) - size(first) - size(second), size(involved)

    return min(combinations(range(len(factors)), 2), key=cost) if len(factors) > 2 else (0, 1)


@public(apart="operands")
def einsum(*operands: Any, dtype: DType = None, optimize: bool | str = True, xp: Namespace) -> Array:
    """Sum products of elements as the subscripts say. Operands are always contracted in pairs, in a good order.

    They are converted to `dtype` first, so that int8 products can accumulate in int32.

    >>> xp.einsum("ij,j->i", xp.asarray([[1, 2], [3, 4]]), xp.asarray([1, 1])).tolist()
    [3, 7]
    """
    if optimize not in (True, False, "greedy", "optimal"):
        raise error(UnsupportedError, "an explicit contraction path is not supported. Nest the calls instead.")
    given, terms, wanted = read_arguments(operands)
    arrays = (
        as_promoted_arrays(xp, *given)
        if dtype is None
        else [xp.astype(x, dtype, copy=False) for x in lists_to_arrays(xp, *given, dtype=dtype)]
    )
    inputs = [labels_of(term, x) for term, x in zip(terms, arrays, strict=True)]
    output = output_labels(wanted, inputs)
    factors = [
        _take_diagonals(xp, _Factor(widen_half(xp, x), labels)) for x, labels in zip(arrays, inputs, strict=True)
    ]
    lengths: dict[Label, Any] = {}
    for x, labels in factors:
        for label, length in zip(labels, x.shape, strict=True):
            (lengths[label],) = broadcast_lengths((lengths.get(label, 1),), (length,))
    factors = [_drop_broadcast_axes(xp, factor, lengths) for factor in factors]
    factors = _with_unknown_lengths_broadcast(xp, factors)
    while len(factors) > 1:
        pair = _best_pair(factors, output, lengths)
        product = _contract(xp, factors[pair[0]], factors[pair[1]], _needed_without(factors, pair, output))
        factors = [*[factor for place, factor in enumerate(factors) if place not in pair], product]
    x, labels = _sum_out(xp, factors[0], set(output))
    return cast(xp, xp.permute_dims(x, [labels.index(label) for label in output]), arrays[0].dtype)
