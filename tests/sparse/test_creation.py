"""`sparse_coo`, SciPy's and pydata's formats, and sparse constants in compiled functions and models."""

import pickle

import numpy as np
import pytest
import scipy.sparse

import xp_keras
from tests.sparse.support import as_coo, is_sparse
from tests.support import BACKENDS, assert_runs
from tests.support.compare import assert_same
from tests.support.exporting import each_exporter, exported
from tests.support.releases import jax_in_32_bits

DENSE = np.float32([[0, 2, 0, 0], [0, 0, 0, 0], [-1, 0, 0, 5]])
W = np.arange(8, dtype="float32").reshape(4, 2)


def test_sparse_coo_adds_up_repeated_indices(xp):
    x = xp.sparse_coo(xp.asarray(np.float32([5, 3, -1, -1])), xp.asarray([[2, 0, 2, 0], [3, 1, 0, 1]]), (3, 4))
    assert is_sparse(x)
    assert xp_keras.get_namespace(x) is xp
    assert_same(as_coo(x).dense(), DENSE)
    assert_same(xp_keras.to_dense(xp.sparse_coo(xp.ones(0, xp.int8), [[], []], (2, 2))), np.zeros((2, 2), "int8"))


@pytest.mark.parametrize("index", [3, -1, 2**40])
def test_an_index_out_of_range_is_named(xp, index):
    with pytest.raises(IndexError, match=rf"^sparse_coo\(\) on .*entry 1 is at \(0, {index}\), outside the shape"):
        xp.sparse_coo([1.0, 2.0], [[1, 0], [0, index]], (2, 3))


def test_a_wide_index_is_not_wrapped_into_range():
    with jax_in_32_bits(), pytest.raises(OverflowError):
        xp_keras.jax.sparse_coo([1.0], [[2**32]], (2,))


@pytest.mark.parametrize(("values", "indices"), [([[1.0]], [[0], [0]]), ([1.0], [[0, 0]]), ([1.0, 2.0], [[0], [0]])])
def test_values_and_indices_must_fit(xp, values, indices):
    with pytest.raises(ValueError, match="a row for each of the 2 axes"):
        xp.sparse_coo(values, indices, (2, 2))


@pytest.mark.filterwarnings("ignore:jit.*takes no sparse arrays")
def test_compiled_entries_are_checked(xp):
    @xp_keras.jit
    def row_sums(values, indices):
        xp = xp_keras.get_namespace(values)
        return xp.matmul(xp.sparse_coo(values, indices, (2, 3)), xp.ones(3, values.dtype))

    values = xp.asarray(np.float32([1, 2, 4]))
    assert_same(row_sums(values, xp.asarray(np.int32([[0, 1, 1], [2, 0, 1]]))), np.float32([1, 6]))
    with pytest.raises(IndexError, match="entry 0"):
        row_sums(values, xp.asarray(np.int32([[0, 1, 1], [3, 0, 1]])))


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("layout", "bsr coo csc csr dia dok lil".split())
def test_every_format_of_scipys_is_read(layout, kind):
    x = getattr(scipy.sparse, f"{layout}_{kind}")(DENSE)
    xp = xp_keras.get_namespace(x, W)
    assert xp is xp_keras.numpy
    assert_same(as_coo(xp.multiply(xp.abs(x), x)).dense(), abs(DENSE) * DENSE)
    assert_same(as_coo(xp.subtract(x, xp.multiply(x, 3))).dense(), -2 * DENSE)
    assert_same(as_coo(xp.matmul(x, xp.transpose(x))).dense(), DENSE @ DENSE.T)
    assert type(xp.matmul(x, W)) is type(xp.matmul(W.T, x.T)) is type(xp.sum(x, axis=0)) is np.ndarray
    assert_same(xp.matmul(x, W), DENSE @ W)
    assert_same(xp_keras.to_dense(x), DENSE)


def test_scipys_bad_index_is_refused_before_its_kernel_reads_it():
    x = scipy.sparse.csr_array((np.float32([1]), [10**9], [0, 1]), shape=(1, 4))
    with pytest.raises(IndexError, match=r"^matmul\(\) on NumPy.*outside its shape"):
        xp_keras.numpy.matmul(x, W)


def test_scipy_has_no_float16():
    with pytest.raises(xp_keras.UnsupportedError, match=r"^sin\(\) on NumPy.*astype to float32"):
        xp_keras.numpy.sin(scipy.sparse.csr_array(DENSE.astype("int8")))


def test_only_a_sparse_array_imports_scipy():
    assert_runs("""
        import sys, xp_keras.numpy as xp
        xp.matmul(xp.abs(xp.asarray([[1.0]])), [2.0])
        assert "scipy" not in sys.modules
    """)


def test_to_dense_takes_an_array_of_pydatas():
    class COO:
        """pydata's `sparse` would take seconds to import, with Numba."""

        def __array_namespace__(self, api_version=None):
            raise AssertionError("it has no dense arrays")

        def todense(self):
            return DENSE

    assert xp_keras.to_dense(COO()) is DENSE


@pytest.mark.skip_backend("numpy", "jax", "torch", "tensorflow", reason="they have sparse types of their own")
def test_our_own_sparse_array(xp):
    x = xp.asarray(scipy.sparse.csr_array(DENSE))
    assert repr(x) == f"CooArray(shape=(3, 4), entries=3, dtype=float32, backend={xp._backend.title})"
    assert_same(x @ xp.asarray(W), DENSE @ W)
    assert_same(xp_keras.wrap(xp.asarray(W)).T @ x.T, W.T @ DENSE.T)
    x.indices[0, 0] = 99
    assert b"xp_keras._" not in pickle.dumps(x)
    assert_same(xp_keras.to_dense(pickle.loads(pickle.dumps(x))), DENSE)


@pytest.mark.filterwarnings("ignore:jit.*takes no sparse arrays")
def test_a_sparse_constant_under_our_transformations(xp):
    x = xp.asarray(scipy.sparse.csr_array(DENSE))

    def product(w):
        return xp_keras.get_namespace(w).matmul(x, w)

    assert_same(xp_keras.grad(lambda w: xp.sum(product(w)))(xp.asarray(W)), DENSE.T @ np.ones((3, 2), "float32"))
    assert_same(xp_keras.vmap(product)(xp.asarray(W.T.copy())), W.T @ DENSE.T)
    assert_same(xp_keras.jit(product)(xp.asarray(W)), DENSE @ W)


@pytest.mark.skipif("openvino" not in BACKENDS, reason="it is about OpenVINO")
def test_a_compiled_function_notices_a_write_to_its_sparse_constant():
    x = scipy.sparse.csr_array(DENSE)
    product = xp_keras.jit(lambda w: xp_keras.get_namespace(w).asarray(x) @ w, backend="openvino")
    assert_same(product(W), DENSE @ W)
    x.data *= 2
    assert_same(product(W), 2 * DENSE @ W)


@each_exporter
def test_a_model_grows_with_the_entries(exporter, tmp_path):
    side, rng = 100_000, np.random.default_rng(0)
    x = scipy.sparse.random_array((side, side), density=1e-7, format="csr", dtype="float32", rng=rng)
    rows, path = rng.normal(size=(3, side)).astype("float32"), tmp_path / f"m.{'onnx' if exporter == 'onnx' else 'xml'}"

    def product(rows):
        return xp_keras.get_namespace(rows).matmul(rows, x)

    assert_same(exported(exporter, product, rows[:2], dynamic_batch=True)(rows)[0], rows @ x, scale=1)
    getattr(xp_keras, exporter).export(product, rows[:2], path=path, check=False)
    assert sum(each.stat().st_size for each in tmp_path.iterdir()) < 24 * x.nnz + 40_000


@pytest.mark.parametrize("backend", [name for name in ("openvino", "mlx") if name in BACKENDS])
def test_a_compiled_sparse_result_is_refused_with_the_way_out(backend):
    xp = getattr(xp_keras, backend)
    with pytest.raises(xp_keras.TracingError, match="its values and indices"):
        xp_keras.jit(lambda v: xp.sparse_coo(v, [[0, 1]], (3,)))(xp.ones(2))
