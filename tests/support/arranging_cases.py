"""Cases for the extras that arrange, select and overwrite elements, or make indices for that."""

import operator

import numpy as np

from tests.support.cases import call, table
from tests.support.part_cases import KINDS

_MOVED = (*KINDS, "float64")


def _on_a_copy(name):
    """NumPy always writes in place."""

    def oracle(target, *args, inplace, **options):
        result = target.copy()
        getattr(np, name)(result, *args, **options)
        return result

    return oracle


def _some_values(d):
    return d.choice(d.values(()), d.values((3,)), d.values((2, 4)))


def _put(d):
    x, mode = d.array(1), d.choice("raise", "raise", "wrap", "clip")
    reach = x.size + (d.choice(0, 0, 9) if mode == "raise" else 9)
    return call(x, d.indices(reach, d.choice((), (5,), (2, 3))), _some_values(d), mode, inplace=False)


def _put_along_axis(d):
    x = d.array(1, empty=False)
    axis = d.axis(x)
    shape = [3 if each == axis % x.ndim else d.choice(length, length, 1) for each, length in enumerate(x.shape)]
    return call(x, d.indices(x.shape[axis], shape), d.values(d.choice((), shape)), axis, inplace=False)


def _masked_write(d):
    x = d.array()
    return call(x, d.values(x.shape, "bool"), d.choice(_some_values(d), d.values(x.shape)), inplace=False)


def _fill_diagonal(d):
    x = d.values(d.choice((4, 4), (3, 4), (7, 2), (3, 3, 3), (0, 3), (2, 3, 4)))
    return call(x, _some_values(d), d.flag(), inplace=False)


def _block(d):
    a, b, c, row = (d.values(shape) for shape in ((3, 4), (3, 1), (2, 4), (4,)))
    return call(d.choice([[a, b], [c, d.values((2, 1))]], [[a], [row]], [a, b], [[[row]], [[row]]], [[a], b], a))


def _zero_bordered(d):
    x = d.array(1, 3)
    return call(np.pad(x, (d.integer(0, 2), 1)), d.choice("fb", "f", "B"), d.optional_axis(x))


def _windows(d):
    x = d.array(1, 3)
    axis = d.axis(x)
    return call(x, *d.choice((2, axis), ((2,) * x.ndim,), ((2, 2), (axis, axis)), (d.choice(0, 1, 3), axis)))


def _choose(d):
    mode = d.choice("raise", "wrap", "clip")
    index = d.indices(3, (3, 4), negative=False) if mode == "raise" and d.integer(0, 3) else d.indices(5, (3, 4))
    several = [d.values((3, 4)), d.values((4,)), d.values(())]
    return call(index, d.choice(several, several, d.values((3,)), d.values((3, 1, 4))), mode=mode)


def _compress(d):
    x = d.array(1)
    axis = d.optional_axis(x)
    length = x.size if axis is None else x.shape[axis]
    # In an array without elements, NumPy overlooks a position beyond the axis.
    surplus = min(d.choice(0, 0, -1, 2), 2 if x.size else 0)
    return call(d.values((max(length + surplus, 0),), d.choice("bool", "int32"), False), x, axis)


def _overlapping(d):
    x = d.array(1)
    return call(x, np.concatenate([x.ravel()[::2], d.values((3,))]))


def _piecewise(d):
    x = d.array(1)
    conditions = [d.values(x.shape, "bool") for _ in range(2)]
    return call(x, conditions, d.choice([3, -1], [3, -1, 2], [operator.neg, 2], [1, _from_first, operator.abs]))


def _from_first(vector):
    return vector - vector[0]


def _table_of_products(vector):
    return vector[:2, None] * vector[None, :]


def _apply_along_axis(d):
    x = d.values(d.choice((5,), (3, 4), (2, 3, 2), (0, 3)))
    function, axis = d.choice(_from_first, _table_of_products, lambda vector: vector[-1]), d.axis(x)
    # The error for an index into an empty vector would be the backend's own, and the standard allows no such slice.
    return call(function if x.shape[axis] else lambda vector: vector[:, None] * vector[None, :], axis, x)


def _from_row(ones, k):
    return ones[min(k, ones.shape[0]) :, :]


def _sum_of_ends(x, axis):
    before = (slice(None),) * axis
    return x[(*before, 0, ...)] + x[(*before, -1, ...)]


def _ix(d):
    return call(*[d.choice(d.plain((3,)), d.plain((4,)), d.values((5,), "bool")) for _ in range(d.integer(1, 3))])


ARRANGING = table(
    *[
        (name, _MOVED, draw, _on_a_copy(name))
        for name, draw in (
            ("put", _put),
            ("put_along_axis", _put_along_axis),
            ("putmask", _masked_write),
            ("place", _masked_write),
            ("fill_diagonal", _fill_diagonal),
        )
    ],
    ("rollaxis", KINDS, lambda d: call(x := d.array(1), d.axis(x), d.integer(-x.ndim, x.ndim + 1))),
    ("resize", _MOVED, lambda d: call(d.array(), d.choice(3, (2, 7), (3, 4), (0, 2)))),
    ("block", _MOVED, _block),
    ("trim_zeros", KINDS, _zero_bordered),
    ("lib.stride_tricks.sliding_window_view", _MOVED, _windows),
    ("choose", _MOVED, _choose),
    ("compress", KINDS, _compress),
    ("extract", KINDS, lambda d: call(d.values((x := d.array()).shape, d.choice("bool", d.dtype)), x)),
    ("array_equiv", KINDS, lambda d: call(x := d.array(), d.choice(np.stack([x, x]), d.values(x.shape), d.array()))),
    ("setxor1d", KINDS, _overlapping),
    ("piecewise", ("int64", "float32"), _piecewise),
    ("apply_along_axis", ("int64", "float32", "float64"), _apply_along_axis),
    (
        "apply_over_axes",
        ("int64", "float32", "float64"),
        lambda d: call(_sum_of_ends, x := d.array(1, empty=False), d.choice(d.axis(x), d.distinct_axes(x, 2))),
    ),
    ("fromfunction", ("int64", "float32"), lambda d: call(operator.sub, d.shape(2, 2), dtype=d.dtype)),
    ("indices", ("int64", "float32"), lambda d: call(d.shape(), d.dtype, d.flag())),
    ("mask_indices", ("int64",), lambda d: call(d.integer(0, 3), _from_row, d.integer(0, 1))),
    ("ix_", ("int32", "int64"), _ix),
    ("diag_indices_from", ("float32",), lambda d: call(d.values(d.choice((4, 4), (2, 2, 2), (3, 4), (5,))))),
    ("tril_indices_from triu_indices_from", ("float32",), lambda d: call(d.array(2, 2), d.integer(-2, 2))),
)
