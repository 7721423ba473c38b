"""`grad`, `value_and_grad` and `stop_gradient`."""

import dataclasses
import threading
from collections import namedtuple

import array_api_strict
import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS
from tests.support.compare import assert_same, backend_of, host
from xp_keras import get_namespace, grad, value_and_grad

X = np.array([0.5, -1.0, 2.0], "float32")
Pair = namedtuple("Pair", "first second")


@dataclasses.dataclass(frozen=True)
class Layer:
    weights: object
    bias: object = None
    name: str = "dense"


def _squares(x):
    return get_namespace(x).sum(x * x)


@pytest.mark.inductor
def test_gradients_are_nested_as_the_arguments(xp, run):
    def loss(model, scale, unused):
        total = xp.sum(model["layer"].weights * model["pair"].first[0]) * scale
        return total, {"total": total * 2, "note": "kept", "count": 3}

    x = xp.asarray(X)
    model = {"layer": Layer(x), "pair": Pair([x * 3], None)}
    (value, aux), (by_model, by_unused) = run(value_and_grad(loss, (0, -1), has_aux=True), model, 2.0, x)
    assert_same(value, 6 * X @ X)
    assert_same(aux.pop("total"), 12 * X @ X)
    assert aux == {"note": "kept", "count": 3}
    assert (by_model["layer"].bias, by_model["layer"].name, by_model["pair"].second) == (None, "dense", None)
    assert_same(by_model["layer"].weights, 6 * X)
    assert_same(by_model["pair"].first[0], 2 * X)
    assert_same(by_unused, 0 * abs(X))
    assert get_namespace(value, by_unused) is xp


def test_an_array_that_is_also_in_the_closure_is_a_constant_there(xp, run):
    assert_same(run(lambda x: grad(lambda y: xp.sum(x * y))(x), xp.asarray(X)), X)


def test_an_inner_gradient_does_not_confuse_the_outer_one(xp, run):
    def outer(x):
        return x * grad(lambda y: x + y)(x)

    assert_same(run(grad(outer), xp.asarray(X[0])), np.float32(1))


def test_a_python_float_is_an_array_of_the_other_arguments(xp):
    assert_same(grad(lambda scale, x: xp.sum(x) * scale**2)(3.0, xp.asarray(X)), 9.0, dtype="float32")
    assert grad(grad(lambda x: x**3))(2.0) == 12


def test_a_number_or_a_numpy_array_goes_along_with_other_arrays(xp):
    x = xp.asarray(X)
    assert host(grad(lambda scale: xp.sum(x * scale))(2.0)) == X.sum()
    assert_same(grad(lambda weights, x: xp.sum(x * weights))(X, x), X)


def test_a_recurrence_may_be_written_in_place(xp):
    def f(x):
        products, mask = xp_keras.wrap(get_namespace(x).ones_like(x)), xp_keras.wrap(xp.asarray([True, False, True]))
        for place in (1, 2):
            products[place] = products[place - 1] * x[place]
        total = xp.sum(xp.where(xp_keras.unwrap(mask), products, 0.0))
        mask[...] = False
        return total

    assert_same(grad(f)(xp.asarray(X)), np.float32([0, 2, -1]))


def test_a_bound_of_arange_has_no_gradient_to_lose(xp):
    with pytest.raises(TypeError):
        grad(lambda start: xp.sum(xp.arange(start, 3.5)))(xp.asarray(X[0]))


@pytest.mark.skipif("tensorflow" not in BACKENDS, reason="it is about TensorFlow")
def test_nor_has_it_under_a_users_own_tape():
    import tensorflow as tf

    with tf.GradientTape(), pytest.raises(xp_keras.TracingError, match="gradient of a bound"):
        xp_keras.tensorflow.arange(tf.Variable(0.5), 3.5)


def test_stop_gradient(xp, run):
    assert_same(run(grad(lambda x: xp.sum(x * xp.stop_gradient(x))), xp.asarray(X)), X)
    assert_same(xp.stop_gradient(xp.asarray([1, 2], dtype=xp.int32)), np.int32([1, 2]))


def test_at_puts_what_is_differentiated_into_any_array(xp, run):
    assert_same(
        run(grad(lambda x: xp.sum(xp.at(xp.asarray(X))[[2, 2]].add(x[:2]) ** 2)), xp.asarray(X)), np.float32([3, 3, 0])
    )


def test_a_complex_gradient_is_not_conjugated(xp):
    z = np.array([1 + 2j, -3j], "complex64")
    assert_same(grad(lambda z: xp.sum(xp.real(z * z)))(xp.asarray(z)), 2 * z)


def test_eagerly_a_function_may_branch_mask_write_and_decompose(xp):
    def f(x):
        own = get_namespace(x)
        matrix = xp_keras.wrap(own.eye(2, dtype=x.dtype))
        matrix[0, 0] = x[2] if x[0] > 0 else x[1]
        return own.sum(x[x > 0] ** 2) + own.linalg.slogdet(own.asarray(matrix)).logabsdet + host(x)[0].item()

    assert_same(grad(f)(xp.asarray(X)), np.float32([1, 0, 4.5]))


def test_gradients_are_arrays_of_their_own(xp):
    first, second = map(xp_keras.wrap, grad(lambda a, b: xp.sum(a + b), (0, 1))(xp.asarray(X), xp.asarray(X)))
    first[0] = 7
    assert_same(first, np.float32([7, 1, 1]))
    assert_same(second, np.ones_like(X))


def test_a_write_to_the_argument_stays_inside(xp):
    def f(x):
        x *= 3
        return xp.sum(x * x)

    x = xp.asarray(X.copy())
    assert_same(grad(f)(x), 18 * X)
    assert_same(x, X)


_KINKS = {
    "abs": (lambda xp, x: xp.abs(x), [0.0, -0.0, -1], [1, 1, -1]),
    "copysign": (lambda xp, x: xp.copysign(x, -1.0), [0, 2, -1], [-1, -1, 1]),
    "maximum": (lambda xp, x: xp.maximum(x, 0.0), [0, 2, -1], [0.5, 1, 0]),
    "minimum": (lambda xp, x: xp.minimum(1.0, x), [1, 2, -1], [0.5, 0, 1]),
    "fmax": (lambda xp, x: xp.fmax(x, xp.zeros_like(x)), [0, 2, -1], [1, 1, 0]),
    "clip": (lambda xp, x: xp.clip(x, 0.0, 1.0), [0, 1, 0.5, 2], [0.5, 0.5, 1, 0]),
    "clip from below": (lambda xp, x: xp.clip(x, 0.0), [0, 1, -1], [0.5, 1, 0]),
    "max": (lambda xp, x: xp.max(x), [2, 1, 2, 2], [1 / 3, 0, 1 / 3, 1 / 3]),
    "nanmin": (lambda xp, x: xp.nanmin(x), [1, np.nan, 1], [0.5, 0, 0.5]),
    "ptp": (lambda xp, x: xp.ptp(x), [1, 1, 3], [-0.5, -0.5, 1]),
    "sort": (lambda xp, x: xp.sort(x)[1], [5, 5, 5], [0, 1, 0]),
    "median": (lambda xp, x: xp.median(x), [5, 5, 5, 5, 5], [0, 0, 1, 0, 0]),
    "partition": (lambda xp, x: xp.partition(x, 2)[2], [5, 5, 5, 5], [0, 0, 1, 0]),
    "top_k": (lambda xp, x: xp.top_k(x, 1)[0], [1, 5, 5], [0, 1, 0]),
    "at.max": (lambda xp, x: xp.at(x[:1])[[0, 0]].max(x[1:]), [2, 2, 1], [0.5, 0.5, 0]),
    "segment_min": (lambda xp, x: xp.segment_min(x, xp.asarray([0, 0, 1]), 2), [2, 2, 1], [0.5, 0.5, 1]),
    "steps": (lambda xp, x: xp.sign(x) + xp.floor(x) + xp.round(x) + xp.floor_divide(x, 1), [0, 1, 0.5], [0, 0, 0]),
    "remainder": (lambda xp, x: x % 2, [0, 2, -2], [1, 1, 1]),
    "hypot": (lambda xp, x: xp.hypot(x[0], x[1]), [0, 0], [0, 0]),
    "norm": (lambda xp, x: xp.linalg.vector_norm(x), [0, 0], [0, 0]),
    "1-norm": (lambda xp, x: xp.linalg.vector_norm(x, ord=1), [0, -2], [1, -1]),
    "complex abs": (lambda xp, x: xp.abs(x * (1 + 1j)), [0, 0], [0, 0]),
    "std": (lambda xp, x: xp.std(x), [1, 1], [0, 0]),
    "logaddexp": (lambda xp, x: xp.logaddexp(x[0], x[1]), [1, 1], [0.5, 0.5]),
    "prod": (lambda xp, x: xp.prod(x), [0, 2, 3], [6, 0, 0]),
    "powers": (lambda xp, x: x**0 + x**1 + x**2, [0, 0], [1, 1]),
    "sqrt": (lambda xp, x: xp.sqrt(x), [0, 4], [np.inf, 0.25]),
}


@pytest.mark.parametrize("name", _KINKS)
def test_all_backends_agree_at_ties_and_kinks(xp, run, name):
    function, at, want = _KINKS[name]
    gradient = grad(lambda x: xp.sum(function(get_namespace(x), x)))
    assert_same(run(gradient, xp.asarray(np.float32(at))), np.float32(want))


@pytest.mark.parametrize(
    ("f", "options", "argument", "kind", "message"),
    [
        (_squares, {}, np.int32([1]), TypeError, "only floating arrays have gradients, and argument 0 is int32"),
        (lambda d: d["w"], {}, {"w": np.array(True)}, TypeError, r"argument 0\['w'\] is bool"),
        (lambda x: x * 2, {}, X, TypeError, r"must return a scalar, and gave float32 of shape \(3,\)"),
        (lambda x: x[:1], {}, X, TypeError, r"must return a scalar, and gave float32 of shape \(1,\)"),
        (lambda x: x[0] > 0, {}, X, TypeError, r"must return a scalar, and gave bool of shape \(\)"),
        (lambda x: (x[0], x), {}, X, TypeError, "gave a tuple of 2. To return more, pass has_aux=True"),
        (lambda x: None, {}, X, TypeError, "must return a scalar, and gave None"),
        (_squares, {"has_aux": True}, X, TypeError, "must return a pair, not an array"),
    ],
)
def test_bad_input_gets_the_same_error_everywhere(xp, run, f, options, argument, kind, message):
    argument = {"w": xp.asarray(argument["w"])} if isinstance(argument, dict) else xp.asarray(argument)
    with pytest.raises(kind, match=rf"(?i)^grad\(\) on {backend_of(xp)}: .*{message}"):
        run(grad(f, **options), argument)


def test_bad_argnums():
    with pytest.raises(TypeError, match="argnums=1 names an argument that is missing"):
        grad(_squares, 1)(X)
    with pytest.raises(ValueError, match="twice"):
        grad(_squares, (0, -1))(X)
    with pytest.raises(TypeError, match="an integer or a sequence"):
        grad(_squares, "x")
    with pytest.raises(TypeError, match="takes a function"):
        grad(X)


def test_numpys_arrays_and_functions_take_what_is_differentiated():
    matrix, xp = np.arange(6.0).reshape(2, 3), xp_keras.numpy

    def f(x):
        return xp.sum(matrix @ x) + xp.linalg.norm(np.float64(2) * x) + np.exp(x)[0] + xp.stack([X, x])[1, 2]

    x = X.astype(float)
    assert_same(grad(f)(x), matrix.sum(0) + 2 * x / np.linalg.norm(x) + [np.exp(x[0]), 0, 1])


def _write_element(x):
    np.zeros(3)[0] = x[0]


def _add_in_place(x):
    total = np.zeros(3)
    total += x


@pytest.mark.parametrize(
    "leave",
    [
        _write_element,
        _add_in_place,
        np.asarray,
        np.cumsum,
        np.add.reduce,
        lambda x: float(x[0]),
        lambda x: xp_keras.numpy.put(np.zeros(3), [0], x[:1]),
    ],
)
def test_on_numpy_no_gradient_is_lost_in_silence(leave):
    def f(x):
        left = leave(x)
        return _squares(x if left is None else left)

    with pytest.raises((xp_keras.UnsupportedError, ValueError)) as caught:
        grad(f)(X)
    # NumPy puts a message of its own in front of ours.
    assert "grad" in str(caught.value.__cause__ or caught.value)


@pytest.mark.parametrize("size", [3, 30_000])
def test_a_constant_that_is_overwritten_later_counts_with_its_earlier_values(size):
    def f(x):
        buffer = np.ones(size)
        first = x * buffer
        buffer *= 5
        return xp_keras.numpy.sum(first + x * buffer)

    assert_same(grad(f)(np.zeros(size)), np.full(size, 6.0))


def test_an_array_that_outlives_its_gradient_is_a_constant():
    kept = []
    grad(lambda x: kept.append(x * 2) or _squares(x))(X)
    assert_same(grad(lambda x: xp_keras.numpy.sum(x * kept[0]))(X), 2 * X)
    assert_same(xp_keras.numpy.add(X, kept[0]), 3 * X)


def test_jit_sees_new_arrays_in_the_object_of_a_differentiated_method(xp):
    class Model:
        def loss(self, x):
            return xp.sum(x * self.w)

    model = Model()
    compiled = xp_keras.jit(grad(model.loss))
    for scale in (1, 5):
        model.w = xp.asarray(X * scale)
        assert_same(compiled(xp.asarray(X)), X * scale)


def test_threads_differentiate_apart():
    both, found = threading.Barrier(2), {}

    def work(power):
        def f(x):
            both.wait()
            total = xp_keras.numpy.sum(x**power)
            both.wait()
            return total

        found[power] = grad(f)(X)

    threads = [threading.Thread(target=work, args=(power,)) for power in (2, 3)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert_same(found[2], 2 * X)
    assert_same(found[3], 3 * X * X)


def test_any_conforming_library_can_be_differentiated_and_mapped():
    def f(x):
        xp = get_namespace(x)
        return xp.sum(xp_keras.scan(lambda total, row: (total + xp.sin(row), None), x[0], x)[0])

    found = xp_keras.vmap(grad(f))(array_api_strict.asarray(np.stack([X, -X])))
    assert type(found) is type(array_api_strict.asarray(X))
    assert_same(found, np.stack([np.cos(X) + np.float32([1, 0, 0])] * 2))


@pytest.mark.parametrize("backend", [name for name in ("jax", "torch", "tensorflow") if name in BACKENDS])
def test_the_backends_own_functions_can_be_used(backend):
    xp = getattr(xp_keras, backend)
    module = pytest.importorskip({"jax": "jax.nn", "torch": "torch.nn.functional", "tensorflow": "tensorflow"}[backend])
    softplus = getattr(module, "nn", module).softplus
    assert_same(grad(lambda x: xp.sum(softplus(x)))(xp.asarray(X)), 1 / (1 + np.exp(-X)))
