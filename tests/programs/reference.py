"""The namespace in which the judge runs a step: NumPy, with plain definitions of what it lacks."""

import functools
import itertools
import types

import numpy as np
import scipy.special

from tests.support import oracles
from tests.support.scatter_cases import by_segment, top_k


def _floor_divide(x1, x2):
    """The standard prefers the plain quotient where an operand is infinite."""
    result = np.floor_divide(x1, x2)
    return np.where(np.isinf(x1) | np.isinf(x2), np.divide(x1, x2), result) if result.dtype.kind == "f" else result


def _log_softmax(x, axis):
    """SciPy's own loses the digits of a result near 0."""
    plain = scipy.special.log_softmax(x, axis=axis)
    return np.where(np.isfinite(plain), plain - scipy.special.logsumexp(plain, axis=axis, keepdims=True), plain)


class _At:
    def __init__(self, x):
        self._x = x

    def __getitem__(self, key):
        def updated(update, value):
            result = np.array(self._x)
            update(result, key, np.broadcast_to(np.asarray(value, result.dtype), np.shape(result[key])))
            return result

        updates = {name: getattr(np, name).at for name in ("add", "subtract", "multiply")}
        updates |= {"min": np.minimum.at, "max": np.maximum.at, "set": np.ndarray.__setitem__}
        return types.SimpleNamespace(**{name: functools.partial(updated, each) for name, each in updates.items()})


def _threefry(key, counters):
    """Threefry-2x32 with 20 rounds, of counters whose upper word is 0."""
    words = [*key, key[0] ^ key[1] ^ np.uint32(0x1BD11BDA)]
    first, second = np.zeros_like(counters) + words[0], counters + words[1]
    for group in range(1, 6):
        for bits in (13, 15, 26, 6) if group % 2 else (17, 29, 16, 24):
            first = first + second
            second = (second << bits | second >> (32 - bits)) ^ first
        first, second = first + words[group % 3], second + words[(group + 1) % 3] + group
    return first, second


def _uniform(key, shape, dtype):
    """These are the numbers of float32, whatever their `dtype`, so that finite differences see the same."""
    first, second = _threefry(key, np.arange(np.prod(shape, dtype=int), dtype="uint32"))
    return (((first ^ second) >> 9) / 2**23).reshape(shape).astype(dtype)


def _associative_scan(fn, x):
    return np.array([*itertools.accumulate(x, fn)], x.dtype).reshape(x.shape) if len(x) else x.copy()


_ADDED = {
    "linalg": np.linalg,
    "special": types.SimpleNamespace(**vars(scipy.special) | {"log_softmax": _log_softmax}),
    "floor_divide": _floor_divide,
    "at": _At,
    "segment_sum": by_segment(np.add),
    "segment_max": by_segment(np.maximum),
    "segment_min": by_segment(np.minimum),
    "top_k": top_k,
    "one_hot": lambda x, count, dtype: (x[..., None] == np.arange(count)).astype(dtype),
    "random": types.SimpleNamespace(
        key=lambda seed: np.array([0, seed], "uint32"),
        fold_in=lambda key, number: np.concatenate(_threefry(key, np.array([number]).astype("uint32"))),
        uniform=_uniform,
    ),
}
NUMPY = types.SimpleNamespace(**vars(oracles.NUMPY) | _ADDED)
IN_FLOAT64 = types.SimpleNamespace(**vars(NUMPY) | {"float32": np.float64})


@functools.cache
def with_means_scaled(roundings):
    """A mean's error is the same for all that it is subtracted from, so noise in the elements cannot stand for it."""

    def mean(x, **options):
        result = NUMPY.mean(x, **options)
        return result * (1 + roundings * float(np.finfo(result.dtype).eps))

    return types.SimpleNamespace(**vars(NUMPY) | {"mean": mean})


#: Stands for `xp_keras`. A native array sees no write to the one that it came from, nor the other way round.
TOP_LEVEL = types.SimpleNamespace(wrap=np.array, unwrap=np.array, associative_scan=_associative_scan)
