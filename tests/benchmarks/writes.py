"""Whether a write to the array class costs only what it writes. If so, each ratio is 1."""

import importlib
import time

import xp_keras
from tests.benchmarks.rows import Row

_ROWS, _COLUMNS, _WRITES, _VIEWS = 1000, 1000, 100, 100
#: A round ends after this many seconds, and counts as if its other writes took as long.
_PATIENCE = 1.0


def _seconds(xp, target):
    """Return the time of a hundred row writes that follow a first one."""
    row = xp.ones(_COLUMNS, dtype=xp.float32)
    target[0] = row
    _wait(target)
    start = time.perf_counter()
    for count in range(1, _WRITES + 1):
        target[count] = row
        # JAX would otherwise queue writes faster than it does them, and the limit would not hold.
        if count % 10 == 0 and xp.__name__.endswith("jax.wrapped"):
            _wait(target)
        if time.perf_counter() - start > _PATIENCE:
            break
    _wait(target)
    return (time.perf_counter() - start) * _WRITES / count


def _wait(target):
    """Read one element. Unwrapping would let the array's memory be seen, so that the next write must copy it."""
    xp_keras.to_numpy(target[0, 0] + 0)


def _plain(xp, rows):
    return _seconds(xp, xp.zeros((rows, _COLUMNS), dtype=xp.float32))


def _through_views(xp, count):
    chain = [xp.zeros((_ROWS + _VIEWS, _COLUMNS), dtype=xp.float32)]
    for _ in range(count):
        chain.append(chain[-1][_VIEWS // count :])
    return _seconds(xp, chain[-1])


def _row(name, measure, xp, sizes):
    rounds = [[measure(xp, size) for size in sizes] for _ in range(3)]
    return Row(name, *map(min, zip(*rounds, strict=True)), call=f"{_WRITES} times x[i] = row")


def in_a_larger_array(namespace, is_chosen):
    if is_chosen("writes"):
        yield _row("writes", _plain, importlib.import_module(f"xp_keras.{namespace}"), (10 * _ROWS, _ROWS))


def through_a_chain(namespace, is_chosen):
    if is_chosen("writes"):
        yield _row("writes", _through_views, importlib.import_module(f"xp_keras.{namespace}"), (_VIEWS, 1))
