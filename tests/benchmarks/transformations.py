"""What the transformations cost beyond their work: watching a closure, and going through many leaves."""

import importlib
import statistics

import numpy as np

import xp_keras
from tests.benchmarks.growth import FEW, MANY, growth
from tests.benchmarks.measure import Statement, race
from tests.benchmarks.rows import Row


def closures(namespace, is_chosen):
    if not is_chosen("closure"):
        return
    rng, xp = np.random.default_rng(0), importlib.import_module(f"xp_keras.{namespace}")
    layers = [rng.normal(0, 0.02, (2500, 2500)).astype("float32") for _ in range(4)]
    for w in layers:
        w.flags.writeable = False
    x, layers = xp.ones((8, 2500), dtype=xp.float32), [xp.asarray(w) for w in layers]

    def network(x, layers):
        own = xp_keras.get_namespace(x)
        for w in layers:
            x = own.tanh(x @ own.asarray(w))
        return x

    backend = "openvino" if namespace == "numpy" else None
    scope = {"x": x, "layers": layers, "read": xp_keras.to_numpy}
    closed = Statement("read(f(x))", scope | {"f": xp_keras.jit(lambda x: network(x, layers), backend)})
    passed = Statement("read(f(x, layers))", scope | {"f": xp_keras.jit(network, backend)})
    np.testing.assert_allclose(closed.evaluate(), passed.evaluate(), atol=1e-4)
    yield Row("closure", *race(closed, passed, rounds=15, budget=0.1, best=statistics.median))


def _decay(weights):
    for w in weights:
        w -= 1  # noqa: PLW2901


def many_leaves(namespace, is_chosen):
    """If the cost is linear, each ratio is 1."""
    if not is_chosen("leaves"):
        return
    xp, decay = importlib.import_module(f"xp_keras.{namespace}"), xp_keras.jit(_decay)

    def calls(count):
        weights = [xp.ones(4, dtype=xp.float32) for _ in range(count)]
        return {
            "jit of writes to each": lambda: decay(weights),
            "grad by numbers": lambda: xp_keras.grad(lambda numbers, x: sum(numbers, x[0]))([1.0] * count, weights[0]),
            "vmap": lambda: xp_keras.vmap(lambda rows: rows)(weights),
            "scan": lambda: xp_keras.scan(lambda carry, _: (carry, None), weights, length=3),
        }

    few, many = calls(FEW), calls(MANY)
    for name in few:
        yield from growth("leaves", name, few[name], many[name], rounds=7)
