"""Joining arrays and splitting them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from xp_keras._core.declaration import public
from xp_keras._core.errors import error
from xp_keras._core.shapes import as_integer, as_integers, check_shape, is_known, length_of, normalize_axis
from xp_keras._core.typing import Array, DType, Namespace
from xp_keras._functions.extras.shaping import with_rank
from xp_keras._functions.standard.manipulation import known_length
from xp_keras._operands.axes import cut
from xp_keras._operands.checks import refuse_if, require_concrete, require_open_shape
from xp_keras._operands.lists import as_array, as_promoted_arrays, lists_to_arrays
from xp_keras._operands.promotion import operand

_Cuts = int | Sequence[int] | Array


def _parts(xp: Namespace, arrays: Any, dtype: DType = None) -> list[Array]:
    if not isinstance(arrays, (list, tuple)):
        arrays = xp.unstack(arrays)
    if not arrays:
        raise error(ValueError, "joining will need at least one array.")
    if dtype is None:
        return as_promoted_arrays(xp, *arrays)
    return [xp.astype(x, dtype, copy=False) for x in lists_to_arrays(xp, *arrays, dtype=dtype)]


@public("arr values")
def append(arr: Array, values: Array, axis: int | None = None, *, xp: Namespace) -> Array:
    """Join `values` to the end of `arr` along `axis`; by default both are flattened.

    >>> xp.append(xp.asarray([1, 2]), [3]).tolist()
    [1, 2, 3]
    """
    return xp.concat(as_promoted_arrays(xp, arr, values), axis=axis)


@public("tup")
def hstack(tup: Sequence[Array], *, dtype: DType = None, xp: Namespace) -> Array:
    """Join along the second axis, or along the only one.

    >>> xp.hstack([xp.asarray([1]), xp.asarray([2, 3])]).tolist()
    [1, 2, 3]
    """
    parts = [xp.atleast_1d(x) for x in _parts(xp, tup, dtype)]
    return xp.concat(parts, axis=0 if parts[0].ndim == 1 else 1)


@public("tup")
def vstack(tup: Sequence[Array], *, dtype: DType = None, xp: Namespace) -> Array:
    """Join along the first axis, taking vectors as rows.

    >>> xp.vstack([xp.asarray([1, 2]), xp.asarray([3, 4])]).tolist()
    [[1, 2], [3, 4]]
    """
    return xp.concat([xp.atleast_2d(x) for x in _parts(xp, tup, dtype)])


@public("tup")
def dstack(tup: Sequence[Array], *, xp: Namespace) -> Array:
    """Join along the third axis.

    >>> xp.dstack([xp.asarray([1, 2]), xp.asarray([3, 4])]).tolist()
    [[[1, 3], [2, 4]]]
    """
    return xp.concat([xp.atleast_3d(x) for x in _parts(xp, tup)], axis=2)


@public("tup")
def column_stack(tup: Sequence[Array], *, xp: Namespace) -> Array:
    """Join along the second axis, taking vectors as columns.

    >>> xp.column_stack([xp.asarray([1, 2]), xp.asarray([3, 4])]).tolist()
    [[1, 3], [2, 4]]
    """
    return xp.concat([xp.expand_dims(xp.atleast_1d(x), 1) if x.ndim < 2 else x for x in _parts(xp, tup)], axis=1)


def _split(xp: Namespace, x: Array, cuts: Any, axis: int, *, must_be_even: bool) -> list[Array]:
    x = as_array(xp, x)
    axis = normalize_axis(axis, x.ndim)
    if xp._backend.arrays.adopt(cuts) is not None:
        cuts = operand(xp, cuts)
        if cuts.ndim == 1 and not xp._backend.tracing.is_concrete(cuts):
            require_open_shape(xp, cuts)
            return [x[(slice(None),) * axis + (slice(*ends),)] for ends in pairwise([None, *xp.unstack(cuts), None])]
        require_concrete(xp, cuts)
        cuts = xp._backend.arrays.to_host(cuts).tolist()
    if isinstance(cuts, (list, tuple, range)) or getattr(cuts, "ndim", 0) > 0:
        bounds: list[Any] = [0, *as_integers(cuts, "an index"), None]
    else:
        count = as_integer(cuts, "the number of sections")
        length = length_of(xp, x, axis) if xp._backend.tracing.has_symbols() else known_length(x, axis)
        is_uneven = count < 1 or (must_be_even and length % count != 0)
        refuse_if(
            xp,
            is_uneven,
            ValueError,
            f"there is no equal division of {x.shape[axis]} into {count} sections. Use array_split.",
        )
        check_shape((count,))
        least = min if is_known(length) else xp.minimum
        with xp._backend.tracing.index_arithmetic():
            bounds = [section * (length // count) + least(length % count, section) for section in range(count + 1)]
    return [cut(xp, x, axis, start, stop) for start, stop in pairwise(bounds)]


@public("ary")
def array_split(ary: Array, indices_or_sections: _Cuts, axis: int = 0, *, xp: Namespace) -> list[Array]:
    """Split at indices, or into a number of sections of which the first may be one longer.

    >>> [part.tolist() for part in xp.array_split(xp.arange(5), 2)]
    [[0, 1, 2], [3, 4]]
    """
    return _split(xp, ary, indices_or_sections, axis, must_be_even=False)


@public("ary")
def split(ary: Array, indices_or_sections: _Cuts, axis: int = 0, *, xp: Namespace) -> list[Array]:
    """Split at indices, or into a number of equal sections.

    >>> [part.tolist() for part in xp.split(xp.arange(4), [1])]
    [[0], [1, 2, 3]]
    """
    return _split(xp, ary, indices_or_sections, axis, must_be_even=True)


@public("ary")
def hsplit(ary: Array, indices_or_sections: _Cuts, *, xp: Namespace) -> list[Array]:
    """Split along the second axis, or along the only one.

    >>> [part.tolist() for part in xp.hsplit(xp.asarray([[1, 2]]), 2)]
    [[[1]], [[2]]]
    """
    ary = with_rank(xp, ary, 1)
    return _split(xp, ary, indices_or_sections, min(ary.ndim - 1, 1), must_be_even=True)


@public("ary")
def vsplit(ary: Array, indices_or_sections: _Cuts, *, xp: Namespace) -> list[Array]:
    """Split along the first axis.

    >>> [part.tolist() for part in xp.vsplit(xp.asarray([[1], [2]]), 2)]
    [[[1]], [[2]]]
    """
    return _split(xp, with_rank(xp, ary, 2), indices_or_sections, 0, must_be_even=True)


@public("ary")
def dsplit(ary: Array, indices_or_sections: _Cuts, *, xp: Namespace) -> list[Array]:
    """Split along the third axis.

    >>> [part.tolist() for part in xp.dsplit(xp.asarray([[[1, 2]]]), 2)]
    [[[[1]]], [[[2]]]]
    """
    return _split(xp, with_rank(xp, ary, 3), indices_or_sections, 2, must_be_even=True)
