"""The first two derivatives of every function agree with finite differences."""

import contextlib

import numpy as np
import pytest

import xp_keras.numpy
from tests.compiling.differentiation import (
    DIFFERENTIATING,
    assert_follows_curve,
    direction_like,
    each_backend,
    finite_differences,
    real_parts,
    weighted_sum,
    with_unknown_batch,
)
from tests.support import BACKENDS, DEPTH
from tests.support.compare import host
from tests.support.tracing import NEED_KNOWN_LENGTHS, as_function_of_arrays, each_traceable

# Bits and uninitialised memory
_NOT_DIFFERENTIABLE = ("view", "nextafter", "empty_like", "from_dlpack")
# These are unique only up to their signs and order, and test_matrix_gradients has them.
_FACTORS = ("linalg.eig", "linalg.eigvals", "linalg.eigh", "linalg.svd", "linalg.qr")
# These are finite at infinity, where a gradient may be NaN.
_HAVE_A_LIMIT = ("atan2", "special.erf", "special.erfc", "special.ndtr")
# The first of these that gives finite results is used, so NaN and infinity stay for the functions that skip them.
_REPAIRS = (
    lambda x: x,
    lambda x: np.where(np.isinf(x), 2, x),
    lambda x: np.where(np.isfinite(x), x, 0.5),
    lambda x: np.where(np.isfinite(x), abs(x) / 5 + 0.1, 0.5),
    lambda x: np.where(np.isfinite(x), abs(x) + 1.5, 2),
)


def _curve(case, dtype, arguments, transform):
    """Return the finite results, along a line through the arguments that avoids their ties."""
    function, values = as_function_of_arrays(case.name, arguments)
    rng = np.random.default_rng(0)
    varied = [place for place, x in enumerate(values) if x.dtype.name == dtype]
    # Sorted offsets keep an ascending argument so.
    offsets = {place: rng.uniform(0.01, 0.1, values[place].shape) for place in varied}
    offsets = {place: np.sort(x) if x.ndim == 1 else x for place, x in offsets.items()}
    offsets = {place: x * (1 + 1j) if dtype == "complex128" else x for place, x in offsets.items()}
    directions = {place: direction_like(values[place], rng) / 20 for place in varied}
    if case.name == "digitize":
        varied.pop()

    def results(xp, t, repair):
        inputs = [
            xp.asarray(np.nan_to_num(x, nan=0.5, posinf=2, neginf=-2) if x.dtype.kind == "f" else x) for x in values
        ]
        for place in varied:
            start = np.asarray(repair(values[place]) + offsets[place], dtype)
            inputs[place] = xp.asarray(xp.add(xp.asarray(start), xp.multiply(t, xp.asarray(directions[place]))))
        return transform(function)(*inputs)

    def curve_after(repair):
        return lambda xp, t: xp.take(real_parts(xp, results(xp, t, repair)), xp.asarray(kept))

    # Some results are NaN whatever the values, such as the mean of nothing. The others must have a gradient.
    finite = {}
    for repair in _REPAIRS[case.name in _HAVE_A_LIMIT :]:
        # A repair may leave the function's domain.
        with contextlib.suppress(ValueError):
            finite[repair] = abs(real_parts(xp_keras.numpy, results(xp_keras.numpy, np.zeros(()), repair))) < 1e100
    kept = np.flatnonzero(max(finite.values(), key=np.sum))
    for repair in finite:
        curve = curve_after(repair)
        if finite_differences(curve, 1e-3)[2].all() and (abs(curve(xp_keras.numpy, np.zeros(()))) < 1e100).all():
            return curve
    pytest.fail("the example has no smooth stretch")


def _check(backend, case, examples, transform=lambda function: function, order=2):
    for dtype, arguments in examples[:DEPTH]:
        if case.name == "astype" and arguments.args[1] in ("float16", "float32", "complex64"):
            continue  # Differences would measure its rounding.
        curve = _curve(case, dtype, arguments, transform)
        terms = abs(curve(xp_keras.numpy, np.zeros(()))).max(initial=0)
        assert_follows_curve(backend, lambda xp, t, f=curve: weighted_sum(xp, f(xp, t)), order=order, terms=terms)


@pytest.mark.filterwarnings("ignore")
@each_backend
@each_traceable(("float64",), leave_out=_NOT_DIFFERENTIABLE + _FACTORS)
def test_derivatives_by_real_arguments(backend, case, examples):
    _check(backend, case, examples)


@pytest.mark.filterwarnings("ignore")
@each_backend
@each_traceable(("complex128",), leave_out=_NOT_DIFFERENTIABLE + _FACTORS)
def test_derivatives_by_complex_arguments(backend, case, examples):
    _check(backend, case, examples)


each_first_example = pytest.mark.parametrize(
    ("case", "example"),
    [
        pytest.param(row.values[0], row.values[1][0], id=f"{row.id}-{dtype}")
        for dtype in ("float64", "complex128")
        for row in each_traceable((dtype,), leave_out=_NOT_DIFFERENTIABLE + _FACTORS).args[1]
    ],
)


@pytest.mark.sampled("torch", one_in=6)
@pytest.mark.sampled("jax", one_in=160)
@pytest.mark.sampled("tensorflow", "openvino", one_in=40)
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("backend", BACKENDS)
@each_first_example
def test_forward_mode_agrees_with_reverse_mode_and_finite_differences(backend, case, example):
    xp, curve = getattr(xp_keras, backend), _curve(case, *example, lambda function: function)

    def total(t):
        return weighted_sum(own := xp_keras.get_namespace(t), curve(own, t))

    at, (first, second, _) = xp.asarray(np.zeros(())), finite_differences(lambda _, t: total(t), 1e-3)
    value, slope = map(float, xp_keras.jvp(total, (at,), (xp.ones_like(at),)))
    reverse, bend = map(float, xp_keras.jvp(xp_keras.grad(total), (at,), (xp.ones_like(at),)))
    assert slope == pytest.approx(reverse, rel=1e-10, abs=1e-13 * (1 + abs(value)))
    assert slope == pytest.approx(first, rel=1e-7, abs=1e-10 * (1 + abs(value)))
    assert bend == pytest.approx(second, rel=1e-7, abs=1e-7 * (1 + abs(value)))


@pytest.mark.sampled(one_in=16)
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("backend", [name for name in ("torch", "mlx") if name in BACKENDS])
@each_first_example
def test_a_backends_own_forward_mode_nests_and_maps(backend, case, example):
    xp, curve = getattr(xp_keras, backend), _curve(case, *example, lambda function: function)

    def total(t):
        return weighted_sum(own := xp_keras.get_namespace(t), curve(own, own.sum(t)))

    first, second, _ = finite_differences(lambda _, t: total(t), 1e-3)
    slopes, near = xp_keras.jacfwd(total), {"rel": 1e-7, "abs": 1e-7 * (1 + abs(total(np.zeros(()))))}
    at = xp.asarray(np.zeros(()))
    assert float(xp_keras.jacfwd(slopes)(at)) == pytest.approx(second, **near)
    assert float(xp_keras.grad(slopes)(at)) == pytest.approx(second, **near)
    # A mapped axis may be mistaken for another of its length.
    for length in (2, 3):
        assert host(xp_keras.vmap(slopes)(xp.asarray(np.zeros((length, length))))) == pytest.approx(first, **near)


@pytest.mark.sampled(one_in=32)
@pytest.mark.filterwarnings("ignore")
@pytest.mark.skipif("tensorflow" not in DIFFERENTIATING, reason="TensorFlow is left out")
@each_traceable(("float64",), leave_out=(*_NOT_DIFFERENTIABLE, *_FACTORS, *NEED_KNOWN_LENGTHS))
@pytest.mark.deep("special.betainc", "special.betaincc", "special.fdtr", "special.fdtrc", "special.stdtr")
def test_gradient_of_a_graph_with_an_unknown_batch(case, examples):
    _check("tensorflow", case, examples, with_unknown_batch, order=1)


@pytest.mark.sampled(one_in=32)
@pytest.mark.filterwarnings("ignore")
@pytest.mark.skipif("tensorflow" not in DIFFERENTIATING, reason="TensorFlow is left out")
@each_traceable(("float64",), leave_out=_NOT_DIFFERENTIABLE + _FACTORS)
def test_forward_mode_on_tensorflow(case, examples):
    import tensorflow as tf

    curve = _curve(case, *examples[0], lambda function: function)

    def total(xp, t):
        return weighted_sum(xp, curve(xp, t))

    t = tf.constant(0.0, tf.float64)
    with tf.autodiff.ForwardAccumulator(t, tf.ones_like(t)) as accumulator:
        value = xp_keras.unwrap(total(xp_keras.tensorflow, xp_keras.tensorflow.asarray(t)))
    got = accumulator.jvp(value, unconnected_gradients="zero")
    assert float(got) == pytest.approx(
        finite_differences(total, 1e-3)[0], rel=1e-7, abs=1e-10 * (1 + abs(float(value)))
    )
