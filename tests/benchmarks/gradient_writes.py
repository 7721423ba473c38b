"""Whether a loop of writes under `grad` costs only what it writes. If so, each ratio is 1."""

import importlib
from functools import partial

import xp_keras
from tests.benchmarks.growth import FEW, MANY, growth

_COLUMNS = 100


@xp_keras.grad
def slopes(x):
    y = xp_keras.get_namespace(x).zeros_like(x)
    y[0] = x[0]
    for i in range(1, len(x)):
        y[i] = y[i - 1] * 0.5 + x[i]
    return y.sum()


def _read_slopes(x):
    return xp_keras.to_numpy(slopes(x))


def rows(namespace, is_chosen):
    if not is_chosen("writes"):
        return
    xp = importlib.import_module(f"xp_keras.{namespace}")
    few, many = (partial(_read_slopes, xp.ones((count, _COLUMNS), dtype=xp.float32)) for count in (FEW, MANY))
    # Python traces only NumPy's memory.
    yield from growth("writes", "y[i] = y[i - 1] * 0.5 + x[i]", few, many, rounds=3, has_memory=namespace == "numpy")
