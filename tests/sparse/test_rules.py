"""What is refused, what other layouts mean, and where gradients go."""

import sys

import array_api_strict
import numpy as np
import pytest

import xp_keras
from tests.compiling.differentiation import DIFFERENTIATING, derivatives
from tests.sparse.support import Coo, as_coo, draw, draw_values, with_values
from tests.support import BACKENDS, run_python
from tests.support.cases import lookup
from tests.support.compare import assert_same, backend_of, host
from tests.support.releases import jax_in_32_bits
from tests.support.tracing import traceable_examples
from xp_keras._functions import DECLARATIONS
from xp_keras._functions.sparse import BODIES

pytestmark = pytest.mark.filterwarnings("ignore")


def example(xp, shape=(3, 4)):
    coo = draw(np.random.default_rng(0), shape)
    return coo.native(backend_of(xp)), coo.dense()


def sparse_like(xp, values):
    return Coo(np.argwhere(values != 0), values[values != 0].reshape(-1), values.shape).native(backend_of(xp))


def test_namespace_and_ways_out(xp):
    x, dense = example(xp)
    assert xp_keras.get_namespace(x, xp.ones(1), 2) is xp
    assert xp_keras.unwrap(x) is xp.asarray(x) is x
    assert (xp.shape(x), xp.ndim(x), xp.size(x), xp.result_type(x, 1j)) == ((3, 4), 2, 12, xp.complex64)
    assert_same(xp_keras.to_dense(xp_keras.to_dense(x)), dense)
    for way_out in (xp_keras.to_numpy, xp_keras.wrap):
        with pytest.raises(TypeError, match=rf"{way_out.__name__}\(\).*xp_keras\.to_dense"):
            way_out(x)
    for other in set(BACKENDS) - {backend_of(xp)}:
        assert_same(as_coo(getattr(xp_keras, other).asarray(x)).dense(), dense)


def test_the_array_class_meets_sparse_arrays(xp):
    x, dense = example(xp)
    ones = xp_keras.wrap(xp.ones((3, 4), xp.float32))
    assert_same(as_coo(ones * x).dense(), dense)
    assert_same(ones.T @ x, np.ones((4, 3), "float32") @ dense)
    assert_same(xp_keras.jit(lambda a, b: a + b)(ones, x), dense + 1)


@pytest.mark.deep("jax")
def test_every_other_function_names_itself_and_the_way_out(xp):
    unnamed = []
    calls = [(case.name, examples[0][1]) for case, examples in traceable_examples(("float32", "int32"))]
    for name, arguments in calls:
        if DECLARATIONS[name].body.__name__ not in (*BODIES, "isscalar"):
            try:
                arguments.map(lambda values: sparse_like(xp, values))(lookup(xp, name))
                message = "no error"
            except Exception as failure:
                message = str(failure)
            if not (message.startswith(f"{name.rpartition('.')[2]}()") and "xp_keras.to_dense" in message):
                unnamed.append((name, message[:80]))
    assert unnamed == []
    for function in (xp.unique, xp.unique_all, xp.nonzero, xp.argwhere, xp.from_dlpack, xp.finfo):
        with pytest.raises(TypeError, match=rf"^{function.__name__}\(\).*to_dense"):
            function(example(xp)[0])


def test_bad_input(xp):
    x, ones = example(xp)[0], xp.ones(5, xp.float32)
    for kind, function, *arguments in (
        (ValueError, xp.multiply, x, ones),
        (ValueError, xp.add, x, xp.transpose(x)),
        (ValueError, xp.matmul, x, ones),
        (ValueError, xp.reshape, x, (5, -1)),
        (ValueError, xp.squeeze, x, 0),
        (ValueError, xp.concat, [x, xp.transpose(x)]),
        (TypeError, xp.concat, [x, xp_keras.to_dense(x)]),
        (TypeError, xp.asarray, [x, x]),
        (TypeError, xp.bincount, x),
        (TypeError, xp.multiply, x, "a"),
        (IndexError, xp.sum, x, 2),
    ):
        with pytest.raises(kind, match=rf"^{function.__name__}\(\) on"):
            function(*arguments)


def test_a_library_without_sparse_arrays_says_so():
    xp = xp_keras.get_namespace(array_api_strict.asarray(0))
    for function in (lambda: xp.bincount(xp.asarray([1]), sparse=True), lambda: xp.sparse_coo([1], [[0]], (1,))):
        with pytest.raises(xp_keras.UnsupportedError, match="has no sparse arrays"):
            function()


def test_a_shape_that_overflows_the_indices_raises(xp):
    # JAX's indices have 32 bits by default.
    dtype, length = ("int32", 2**30) if backend_of(xp) == "jax" else ("int64", 2**61)
    x = Coo(np.array([[length - 1, 1]], dtype), np.ones(1, "float32"), (length, 2)).native(backend_of(xp))
    assert as_coo(xp.reshape(x, (2, length))).indices.tolist() == [[1, length - 1]]
    with pytest.raises(OverflowError, match=r"concat\(\).*overflows"):
        xp.concat([x, x, x])
    if dtype == "int32":
        with pytest.raises(OverflowError, match=r"reshape\(\).*overflows int32"):
            xp.reshape(x, -1)


def test_jax_without_64_bits_reshapes_a_huge_array_or_raises():

    xp = xp_keras.jax
    with jax_in_32_bits():
        indices = np.array([[999_999, 5], [7, 999_998], [999_999, 5]], "int32")
        x = Coo(indices, np.array([1, -2, 3], "float32"), (10**6, 10**6)).native("jax")
        result = as_coo(xp.abs(xp.reshape(x, (1000, 10**9))))
        assert (result.indices.tolist(), result.values.tolist()) == ([[0, 7_999_998], [999, 999_000_005]], [2, 4])
        with pytest.raises(OverflowError, match="64-bit"):
            xp.reshape(Coo(indices, x.data, (10**6 + 3, 10**6)).native("jax"), (10**6, 10**6 + 3))


@pytest.mark.sampled
@pytest.mark.parametrize("layout", [{"nse": 20}, {"n_batch": 1}, {"n_dense": 1}, "negative"])
@pytest.mark.deep
def test_jax_padding_batches_and_blocks(layout):
    import jax
    from jax.experimental.sparse import BCOO

    xp, dense = xp_keras.jax, draw(np.random.default_rng(0), (3, 4), form="sorted").dense()
    x = BCOO.fromdense(dense, **{} if layout == "negative" else layout)
    x = BCOO((x.data, x.indices - np.array([3, 0], "int32")), shape=x.shape) if layout == "negative" else x

    def function(a):
        grown = xp.concat([xp.reshape(xp.maximum(xp.abs(a), a), (4, 3))] * 2)
        return xp_keras.to_dense(grown), xp.sum(a, axis=0), xp.matmul(a, xp.ones(4, xp.float32))

    for got, compiled, want in zip(function(x), jax.jit(function)(x), function(xp.asarray(dense)), strict=True):
        assert_same(got, host(want))
        assert_same(compiled, host(want))


def test_torch_hybrid_and_compressed_layouts():
    import torch

    xp, dense = xp_keras.torch, torch.tensor([[0.0, -2], [0, 0], [3, 4]])
    for x in (dense.to_sparse(1), dense.to_sparse_csr()):
        assert_same(as_coo(xp.abs(xp.transpose(xp.add(x, x)))).dense(), 2 * abs(dense.numpy(force=True).T))
        assert_same(xp.matmul(x, dense.T), (dense @ dense.T).numpy(force=True))


def test_torch_compile_leaves_sparse_steps_to_the_plain_call():
    import torch

    def f(x, dense):
        xp = xp_keras.get_namespace(x)
        twice = xp.multiply(xp.concat([x, x]), 2.0)
        return xp.sum(xp.multiply(xp_keras.to_dense(twice), dense)) + xp_keras.to_dense(xp.sum(twice))

    torch.compiler.reset()
    assert torch.compile(f, backend="eager")(torch.eye(3).to_sparse(), torch.arange(3.0)) == 24


def test_tensorflow_refuses_an_index_out_of_bounds():
    x = Coo(np.array([[5]]), np.ones(1), (5,)).native("tensorflow")
    with pytest.raises(IndexError, match=r"sum\(\).*out of bounds"):
        xp_keras.tensorflow.sum(x)


@pytest.mark.parametrize("form", ["sorted", "messy"])
@pytest.mark.parametrize(
    "call",
    [
        "matmul(x, w.T)",
        "matmul(w.T, x)",
        "multiply(x, w)",
        "divide(x, w * w + 1)",
        "mean(xp.tanh(xp.add(x, x)), 0)",
        "maximum(x, xp.multiply(x, w + 0.125))",
    ],
)
def test_gradients_reach_both_operands(xp, call, form):
    rng, backend = np.random.default_rng(3), backend_of(xp)
    backend, given = backend if backend in DIFFERENTIATING else f"grad.{backend}", xp
    coo, w = draw(rng, (3, 4), "float64", form), draw_values(rng, (3, 4), "float64")

    def loss(x, w):
        xp = xp_keras.get_namespace(x, given.asarray(w)) if backend.startswith("grad.") else given
        return xp.sum(xp.sin(xp_keras.to_dense(eval(f"xp.{call}", {"xp": xp, "x": x, "w": xp.asarray(w)})) + 1))

    def gradient(function, at):
        return derivatives(backend, lambda xp, varied: function(varied), at)[0]

    got = gradient(lambda values: loss(with_values(coo, values), w), coo.values)
    assert_same(got, gradient(lambda x: loss(x, w), coo.dense())[tuple(coo.indices.T)], scale=1)
    if "w" in call:
        sparse, dense = with_values(coo, xp.asarray(coo.values)), xp.asarray(coo.dense())
        assert_same(gradient(lambda w: loss(sparse, w), w), gradient(lambda w: loss(dense, w), w), scale=1)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.deep
@pytest.mark.skip_backend("numpy", "openvino", "mlx", reason="the run takes the backend's own gradients")
def test_a_million_by_a_million_stays_under_4_gib(xp):
    done = run_python("-m", "tests.sparse.huge_run", backend_of(xp))
    assert done.returncode == 0, done.stderr[-3000:]
    assert float(done.stdout) < 4
