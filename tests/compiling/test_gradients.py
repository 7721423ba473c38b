"""Gradients agree with finite differences, and guards for special values do not poison them."""

import importlib

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS
from tests.support.cases import leaves
from tests.support.compare import host
from tests.support.tracing import as_function_of_arrays, each_traceable


def jax_gradient(loss, arrays):
    import jax

    return jax.jit(jax.grad(lambda xs: loss(*xs)))(list(arrays))


def torch_gradient(loss, arrays):
    import torch

    arrays = [x.clone().requires_grad_() for x in arrays]
    value = loss(*arrays)
    return torch.autograd.grad(value, arrays, allow_unused=True) if value.requires_grad else [None] * len(arrays)


def tensorflow_gradient(loss, arrays):
    import tensorflow as tf

    with tf.GradientTape() as tape:
        tape.watch(arrays)
        value = loss(*arrays)
    return tape.gradient(value, arrays)


GRADIENT = {"jax": jax_gradient, "torch": torch_gradient, "tensorflow": tensorflow_gradient}
each_backend = pytest.mark.parametrize("backend", [name for name in GRADIENT if name in BACKENDS])

# Bits, uninitialised memory, and factors that are unique only up to their signs and order.
_NOT_DIFFERENTIABLE = ("view", "nextafter", "empty_like", "from_dlpack", "linalg.eig", "linalg.eigvals")
_UP_TO_SIGNS = ("linalg.eigh", "linalg.svd", "linalg.qr")
# Triangles that are not read have no effect, but the backends spread the gradient over both.
_SYMMETRIC = ("linalg.eigh", "linalg.eigvalsh", "linalg.cholesky")


@pytest.mark.filterwarnings("ignore")
@each_backend
@each_traceable(("float64", "complex128"), leave_out=_NOT_DIFFERENTIABLE)
def test_gradient_matches_finite_differences(backend, case, examples):
    xp, rng = importlib.import_module(f"xp_keras.{backend}"), np.random.default_rng(0)
    dtype, arguments = examples[0]
    if case.name in ("linalg.svd", "linalg.qr"):
        arguments.args = arguments.args[:1]
        arguments.kwargs = {"full_matrices": False} if case.name == "linalg.svd" else {}
    function, values = as_function_of_arrays(case.name, arguments)
    values = [abs(x) for x in values] if "pow" in case.name.split(".")[0] else values
    varied = [place for place, x in enumerate(values) if x.dtype.name == dtype]

    def noise(place):
        drawn = rng.uniform(0.01, 0.1, values[place].shape)
        return np.asarray(drawn + drawn.mT if case.name in _SYMMETRIC else np.sort(drawn) if drawn.ndim == 1 else drawn)

    # Away from ties, steps and special values, where a derivative exists.
    offsets, directions = [noise(place) for place in varied], [noise(place) for place in varied]
    if case.name == "digitize":
        offsets[-1], directions[-1] = offsets[-1] * 0, directions[-1] * 0

    def loss(*shifts):
        inputs = [xp.asarray(np.nan_to_num(x, nan=0.5, posinf=2, neginf=-2)) for x in values]
        for place, shift in zip(varied, shifts, strict=True):
            inputs[place] = xp.add(inputs[place], shift)
        total = xp.zeros((), dtype=xp.float64)
        for leaf in leaves(function(*inputs)):
            if hasattr(leaf, "dtype") and xp.isdtype(leaf.dtype, ("real floating", "complex floating")):
                parts = xp.ravel(xp.abs(leaf) if case.name in _UP_TO_SIGNS else xp.real(leaf) + 2 * xp.imag(leaf))
                total = total + xp.sum(
                    xp.where(xp.isfinite(parts), parts, 0) * xp.cos(xp.arange(parts.shape[0], dtype=xp.float64))
                )
        return total

    def along(step):
        return float(
            loss(
                *[
                    xp.asarray(np.asarray(at + step * direction))
                    for at, direction in zip(offsets, directions, strict=True)
                ]
            )
        )

    gradients = GRADIENT[backend](loss, [xp.asarray(at) for at in offsets])
    # Outside a function's domain the value is NaN, and so may the gradient be.
    slope = sum(np.nansum(host(g) * d) for g, d in zip(gradients, directions, strict=True) if g is not None)
    assert slope == pytest.approx((along(1e-5) - along(-1e-5)) / 2e-5, rel=1e-4, abs=1e-6)


@each_backend
@pytest.mark.parametrize(
    ("function", "at", "want"),
    [
        (lambda xp, x: xp.divide_no_nan(1.0, x), [0.0, 2.0], [0, -0.25]),
        (lambda xp, x: xp.nansum(x * 3), [np.nan, 1.0], [0, 3]),
        (lambda xp, x: xp.nanmean(x), [np.nan, 1.0, 2.0], [0, 0.5, 0.5]),
        (lambda xp, x: xp.nanvar(x), [np.nan, 1.0, 3.0], [0, -1, 1]),
        (lambda xp, x: xp.nanmax(x), [np.nan, 1.0, 3.0], [0, 0, 1]),
        (lambda xp, x: xp.nanmedian(x), [np.nan, 1.0, 3.0], [0, 0.5, 0.5]),
        (lambda xp, x: xp.fmax(x, 0.0), [np.nan, 1.0], [0, 1]),
        (lambda xp, x: xp.nan_to_num(x), [np.inf, 1.0], [0, 1]),
        (lambda xp, x: xp.sinc(x), [0.0], [0]),
        (lambda xp, x: xp.i0(x), [0.0], [0]),
        (lambda xp, x: xp.remainder(x, -2.0), [4.0], [1]),
        (lambda xp, x: xp.log2(x), [4.0], [0.25 / np.log(2)]),
        (lambda xp, x: xp.logaddexp(x, x), [1.0], [1]),
        (lambda xp, x: xp.linalg.vector_norm(x), [0.0, 0.0], [0, 0]),
        (lambda xp, x: xp.imag(xp.exp(x * 1j + 1)), [0.0], [np.e]),
        (lambda xp, x: xp.imag(xp.sqrt(x * 1j + 4)), [0.0], [0.25]),
        (lambda xp, x: xp.interp(x, [0.0, 1.0, 2.0], [0.0, 3.0, 4.0]), [-np.inf, 0.5, 1.0], [0, 3, 1]),
    ],
)
def test_gradient_at_a_guarded_value(backend, function, at, want):
    xp = importlib.import_module(f"xp_keras.{backend}")
    (gradient,) = GRADIENT[backend](lambda x: xp.sum(function(xp, x)), [xp.asarray(at, dtype=xp.float64)])
    np.testing.assert_allclose(xp_keras.to_numpy(gradient), want, atol=1e-6)
