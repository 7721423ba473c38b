"""Jacobians, Hessians, eager gradients, and the gradient of a compiled `while_loop`."""

import importlib
import statistics

import numpy as np

import xp_keras
from tests.benchmarks.algorithms import _network
from tests.benchmarks.measure import Statement, race
from tests.benchmarks.rows import Row


def _row(name, ours, theirs, *arguments):
    def read(f):
        return Statement(
            "[read(x) for x in leaves(f(*given))]",
            {"f": f, "given": arguments, "read": np.asarray, "leaves": xp_keras.tree.leaves},
        )

    for got, want in zip(read(ours).evaluate(), read(theirs).evaluate(), strict=True):
        np.testing.assert_allclose(got, want, atol=1e-3 * abs(want).max())
    return Row(name, *race(read(ours), read(theirs), rounds=15, budget=0.03, best=statistics.median))


def jacobians(namespace, is_chosen):
    """Of 100 parameters, against JAX's and `torch.func`'s own, all compiled."""
    xp, library, rng = (
        importlib.import_module(f"xp_keras.{namespace}"),
        importlib.import_module(namespace),
        np.random.default_rng(0),
    )
    own, compiled, native = (
        (library, library.jit, library.numpy) if namespace == "jax" else (library.func, library.compile, library)
    )
    given = [xp.asarray(rng.normal(0, 0.1, shape).astype("float32")) for shape in ((100,), (500, 100), (100, 500))]

    def layers(xp, p, first, second):
        return second @ xp.tanh(first @ p)

    def loss(xp, *arrays):
        return xp.sum(layers(xp, *arrays) ** 2)

    for name, f in ("jacfwd", layers), ("jacrev", layers), ("hessian", loss):
        if is_chosen(name):
            ours = getattr(xp_keras, name)(lambda *arrays, f=f: f(xp_keras.get_namespace(*arrays), *arrays))
            yield _row(
                name, xp_keras.jit(ours), compiled(getattr(own, name)(lambda *arrays, f=f: f(native, *arrays))), *given
            )


def _training_loss(xp, weights, x, labels):
    logits = xp.maximum(x @ weights[0] + weights[1], 0) @ weights[2] + weights[3]
    logits = logits - xp.max(logits, axis=1, keepdims=True)
    return xp.mean(xp.log(xp.sum(xp.exp(logits), axis=1))) - xp.sum(logits * labels) / len(labels)


def _kalman_loss(xp, moves, reads, measurements):
    mean, covariance, noise, total = np.zeros(4), np.eye(4), np.eye(2), 0.0
    for measured in measurements:
        mean, covariance = moves @ mean, moves @ covariance @ moves.T + np.eye(4)
        shared, surprise = reads @ covariance, measured - reads @ mean
        spread = shared @ reads.T + noise
        gain = xp.linalg.solve(spread, shared).T
        mean, covariance = mean + gain @ surprise, covariance - gain @ shared
        total = total + xp.sum(surprise * xp.linalg.solve(spread, surprise)) + xp.linalg.slogdet(spread)[1]
    return total


def eager_gradients(namespace, is_chosen):
    """On NumPy, against the package `autograd`."""
    autograd, rng = importlib.import_module("autograd"), np.random.default_rng(0)
    *weights, x, labels = _network("digits")
    for name, f, arguments in (
        ("training step", _training_loss, (weights, x, np.eye(10, dtype="float32")[labels])),
        ("Kalman filter", _kalman_loss, (np.eye(4) * 0.9, rng.normal(size=(2, 4)), rng.normal(size=(100, 2)))),
    ):
        if is_chosen(name):
            ours = xp_keras.grad(lambda *given, f=f: f(xp_keras.get_namespace(xp_keras.tree.leaves(given)[0]), *given))
            yield _row(
                name,
                ours,
                autograd.grad(lambda *given, f=f: f(importlib.import_module("autograd.numpy"), *given)),
                *arguments,
            )


def _by_scan(w, h, count):
    xp = xp_keras.get_namespace(w)
    return xp.sum(xp_keras.scan(lambda h, _: (h + xp.tanh(w @ h) / 100, None), h, length=1000)[0])


def _by_while_loop(w, h, count):
    xp = xp_keras.get_namespace(w)
    return xp.sum(
        xp_keras.while_loop(
            lambda now: now[0] < count, lambda now: (now[0] + 1, now[1] + xp.tanh(w @ now[1]) / 100), (count * 0, h)
        )[1]
    )


def while_loops(namespace, is_chosen):
    """1,000 steps on a vector of 64. NumPy's arrays go through ONNX Runtime."""
    if is_chosen("while_loop"):
        xp, rng = importlib.import_module(f"xp_keras.{namespace}"), np.random.default_rng(0)
        given = rng.normal(0, 0.1, (64, 64)).astype("float32"), np.ones(64, "float32"), np.asarray(1000, "int32")
        compiled = [
            xp_keras.jit(xp_keras.grad(f), "onnx" if namespace == "numpy" else None) for f in (_by_while_loop, _by_scan)
        ]
        yield _row("while_loop", *compiled, *map(xp.asarray, given))
