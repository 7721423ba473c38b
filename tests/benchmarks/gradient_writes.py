"""Whether a loop of writes under `grad` costs only what it writes. If so, each ratio is 1."""

import importlib
import time
import tracemalloc

import xp_keras
from tests.benchmarks.rows import Row

_FEW, _MANY, _COLUMNS = 60, 600, 100


@xp_keras.grad
def slopes(x):
    y = xp_keras.get_namespace(x).zeros_like(x)
    y[0] = x[0]
    for i in range(1, len(x)):
        y[i] = y[i - 1] * 0.5 + x[i]
    return y.sum()


def _seconds(x):
    start = time.process_time()
    xp_keras.to_numpy(slopes(x))
    return time.process_time() - start


def _bytes(x):
    tracemalloc.start()
    slopes(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def rows(namespace, is_chosen):
    if not is_chosen("writes"):
        return
    xp = importlib.import_module(f"xp_keras.{namespace}")
    few, many = (xp.ones((count, _COLUMNS), dtype=xp.float32) for count in (_FEW, _MANY))
    # Python traces only NumPy's memory.
    for quantity, measure in {"time": _seconds, **({"memory": _bytes} if namespace == "numpy" else {})}.items():
        ours, tenth = (min(measure(x) for _ in range(3)) for x in (many, few))
        yield Row("writes", ours, tenth * _MANY / _FEW, call=f"{quantity} of y[i] = y[i - 1] * 0.5 + x[i]")
