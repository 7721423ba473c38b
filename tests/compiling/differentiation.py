"""Derivatives by `grad`, by each backend's own transformations, and by finite differences of NumPy's values."""

import importlib

import numpy as np
import pytest

import xp_keras
import xp_keras.numpy
from tests.support import BACKENDS
from tests.support.cases import leaves
from tests.support.compare import host

DIFFERENTIATING = [name for name in ("jax", "torch", "tensorflow") if name in BACKENDS]
#: A name with "grad." in front stands for `xp_keras.grad`. On JAX, that is JAX's own.
each_backend = pytest.mark.parametrize(
    "backend", [*DIFFERENTIATING, *[f"grad.{name}" for name in BACKENDS if name != "jax"]]
)


def _by_jax(loss, at, order):
    import jax

    def found(x):
        summed, gradients = loss, []
        for _ in range(order):
            gradients.append(xp_keras.grad(summed)(x))
            summed = lambda y, inner=summed: jax.grad(inner)(y).sum()  # noqa: E731
        return gradients

    # Optimising takes most of the time, and has its own tests.
    return jax.jit(found, compiler_options={"xla_backend_optimization_level": 0})(at)


def _by_torch(loss, at, order):
    import torch

    at = at.clone().requires_grad_()
    found = [loss(at)]
    for _ in range(order):
        total = found[-1].sum()
        options = {"create_graph": order > 1, "materialize_grads": True}
        found += torch.autograd.grad(total, at, **options) if total.requires_grad else [torch.zeros_like(at)]
    return found[1:]


def _by_tensorflow(loss, at, order):
    import tensorflow as tf

    if not order:
        return [xp_keras.unwrap(loss(at))]
    with tf.GradientTape() as tape:
        tape.watch(at)
        found = _by_tensorflow(loss, at, order - 1)
    gradient = tape.gradient(found[-1], xp_keras.unwrap(at), unconnected_gradients="zero")
    return [*found[order == 1 :], tf.convert_to_tensor(gradient)]


def _by_grad(loss, at, order):
    def summed_gradient(inner):
        return lambda x: xp_keras.get_namespace(x).sum(xp_keras.grad(inner)(x))

    return [xp_keras.grad(loss)(at), *(_by_grad(summed_gradient(loss), at, order - 1) if order > 1 else [])]


def derivatives(backend, function, at, order=1, *, compiled=False):
    """Return the gradient of `sum(function(xp, x))` at `at`, then that of its sum, and so on up to `order`."""
    xp = importlib.import_module(f"xp_keras.{backend.removeprefix('grad.')}")

    def loss(x):
        return xp.sum(function(xp_keras.get_namespace(x) if backend.startswith("grad.") else xp, x))

    differentiate = {"jax": _by_jax, "torch": _by_torch, "tensorflow": _by_tensorflow}.get(backend, _by_grad)
    return [host(x) for x in differentiate(xp_keras.jit(loss) if compiled else loss, xp.asarray(np.array(at)), order)]


def finite_differences(function, step):
    """Return the first two derivatives of `function(xp, t)` at 0, and where its values lie on a smooth curve."""
    with np.errstate(all="ignore"):
        values = np.stack([function(xp_keras.numpy, np.asarray(k * step)) for k in range(-3, 4)], axis=-1)
        first = values @ [-1, 9, -45, 0, 45, -9, 1] / (60 * step)
        second = values @ [2, -27, 270, -490, 270, -27, 2] / (180 * step**2)
        roughness = abs(np.diff(values, 5)).max(axis=-1)
        return first, second, roughness < 1e-11 * (1 + abs(values[..., 3]))


def real_parts(xp, result):
    """Return a real number for each floating element of `result`, which depends on both of its parts."""
    found = [xp.zeros(0, dtype=xp.float64)]
    for leaf in leaves(result):
        if hasattr(leaf, "dtype") and xp.isdtype(leaf.dtype, "complex floating"):
            found.append(xp.ravel(xp.real(leaf) + 2 * xp.imag(leaf)))
        elif hasattr(leaf, "dtype") and xp.isdtype(leaf.dtype, "real floating"):
            found.append(xp.ravel(leaf))
    return xp.concat(found)


def weighted_sum(xp, result):
    parts = real_parts(xp, result)
    return xp.sum(parts * xp.asarray(np.cos(np.arange(parts.shape[0]))))


def direction_like(x, rng):
    real = rng.uniform(-1, 1, x.shape)
    return np.asarray(real + 1j * rng.uniform(-1, 1, x.shape) if x.dtype.kind == "c" else real)


def with_unknown_batch(function, *, xla=False):
    """Return `function` of TensorFlow's arrays as a graph that does not know the lengths of their first axes."""
    import tensorflow as tf

    def traced(*arrays):
        if not isinstance(arrays[0], np.ndarray):
            specs = [tf.TensorSpec((None, *x.shape[1:])[: x.ndim], x.dtype) for x in arrays]
            graph = tf.function(
                lambda *xs: leaves(function(*xs)), input_signature=specs, autograph=False, jit_compile=xla
            )
            return [xp_keras.tensorflow.asarray(x) for x in graph(*map(xp_keras.unwrap, arrays))]
        return function(*arrays)

    return traced


def assert_follows_curve(backend, curve, *, order=2, step=1e-3, terms=0, **options):
    """Check the derivatives of the number `curve(xp, t)` at 0. NaN in any element of a gradient reaches them.

    `terms` is the size of what may have cancelled in that number.
    """
    *want, is_smooth = finite_differences(curve, step)
    assert is_smooth, "the test needs another point"
    size = 1 + max(terms, abs(float(curve(xp_keras.numpy, np.asarray(0.0)))))
    for degree, got in enumerate(derivatives(backend, curve, 0.0, order, **options), 1):
        rounding = 1e-13 * size / step**degree
        assert got == pytest.approx(want[degree - 1], rel=1e-7, abs=rounding), f"derivative {degree}: {got}, {want}"
