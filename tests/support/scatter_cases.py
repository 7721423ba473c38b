"""Cases for the functions that scatter, group and rank."""

import numpy as np

from tests.support.cases import call, table
from tests.support.draw import INTEGER, NUMERIC, ORDERED


def _segments(d):
    data, count = d.array(1), d.choice(3, 3, 5, 0)
    ids = d.indices(count + 3, data.shape[:1], negative=False) - 1
    return call(data, ids.astype(d.choice("int64", "int32", "int8")), count)


def by_segment(ufunc):
    """Return the oracle that reduces each segment by itself."""

    def oracle(data, segment_ids, num_segments):
        limits = (-np.inf, np.inf) if data.dtype.kind not in "biu" else (False, True)
        limits = (np.iinfo(data.dtype).min, np.iinfo(data.dtype).max) if data.dtype.kind in "iu" else limits
        start = {np.add: 0, np.maximum: limits[0], np.minimum: limits[1]}[ufunc]
        rows = [ufunc.reduce(data[segment_ids == each], 0, data.dtype, initial=start) for each in range(num_segments)]
        return np.array(rows, data.dtype).reshape(num_segments, *data.shape[1:])

    return oracle


def _top(d):
    x = d.array(1)
    axis = d.optional_axis(x)
    length = x.size if axis is None else x.shape[axis]
    return call(
        x, d.choice(min(length, 1), min(length, 2), min(length, 3), length), axis, d.choice("largest", "smallest")
    )


def top_k(x, k, axis=-1, mode="largest"):
    """Sort everything by rank, in which all NaNs are the greatest and equal."""
    x, axis = (x.ravel(), 0) if axis is None else (x, axis)
    ranks = np.unique(x, return_inverse=True)[1].reshape(x.shape)
    indices = np.argsort(-ranks if mode == "largest" else ranks, axis, stable=True).take(np.arange(k), axis)
    return np.take_along_axis(x, indices, axis), indices


def _classes(d):
    x = d.array(0, 3)
    return call(x, d.choice(7, 7, 3, 0), dtype=d.choice(None, "float32", "int32"), axis=d.integer(-x.ndim - 1, x.ndim))


def _one_hot(x, num_classes, dtype=None, axis=-1):
    return np.moveaxis(x[..., None] == np.arange(num_classes), -1, axis).astype(dtype or float)


SCATTERING = table(
    ("segment_sum", NUMERIC, _segments, by_segment(np.add)),
    ("segment_max", ORDERED, _segments, by_segment(np.maximum)),
    ("segment_min", ORDERED, _segments, by_segment(np.minimum)),
    ("top_k", ORDERED, _top, top_k),
    ("one_hot", INTEGER, _classes, _one_hot),
)
