"""array-api-compat's helpers, on native, wrapped, traced and foreign arrays."""

import importlib

import array_api_compat
import array_api_strict
import dask.array
import numpy as np
import pytest
import scipy.sparse

import xp_keras
from tests.support import ALL_BACKENDS, assert_runs
from tests.support.compare import assert_same, backend_of
from tests.support.exporting import each_exporter, exported
from tests.support.natives import native

X = np.arange(6, dtype="float32").reshape(2, 3)
LIBRARIES = (*ALL_BACKENDS, "cupy", "dask", "pydata_sparse")


def libraries_of(value, kind):
    return [name for name in LIBRARIES if getattr(xp_keras, f"is_{name}_{kind}")(value)]


def described(x):
    return libraries_of(x, "array"), libraries_of(xp_keras.get_namespace(x), "namespace"), xp_keras.size(x)


def test_native_and_wrapped_arrays(xp):
    name = backend_of(xp)
    for x in (native(name, X), xp.asarray(X), xp_keras.wrap(xp.asarray(X))):
        assert described(x) == ([name], [name], 6)
        assert xp_keras.is_array_api_obj(x)
        assert not xp_keras.is_lazy_array(x)
        assert xp_keras.device(xp.zeros(1, device=xp_keras.device(x))) == xp_keras.device(x)
        assert_same(xp_keras.to_device(x, xp_keras.device(x)), X)


def test_writeable_means_that_an_assignment_works(xp):
    x = xp.asarray(X.copy())
    for each in (native(backend_of(xp), X), x, xp_keras.wrap(x), x[0, 0]):
        try:
            each[...] = 1
        except (TypeError, ValueError):
            assert not xp_keras.is_writeable_array(each)
        else:
            assert xp_keras.is_writeable_array(each)


@pytest.mark.usefixtures("without_inductor")
@pytest.mark.parametrize("way", ["jit", "vmap", "grad"])
def test_traced_arrays_and_what_their_namespace_can_do(xp, way):
    name, has_values = backend_of(xp), way == "grad" or (way, backend_of(xp)) == ("jit", "numpy")

    def look(x):
        own = xp_keras.get_namespace(x)
        assert described(x) == ([name], [name], 3 if way == "vmap" else 6)
        assert xp_keras.is_lazy_array(x) != has_values
        capabilities = own.__array_namespace_info__().capabilities()
        assert capabilities["boolean indexing"] == capabilities["data-dependent shapes"] == has_values
        return own.sum(x + own.ones(3, x.dtype, device=xp_keras.device(x)))

    getattr(xp_keras, way)(look)(xp.asarray(X))
    assert xp.__array_namespace_info__().capabilities()["data-dependent shapes"]


@each_exporter
def test_a_model_has_a_symbol_for_its_size_and_takes_masks(exporter):
    def mean(x):
        xp = xp_keras.get_namespace(x)
        assert xp.__array_namespace_info__().capabilities()["boolean indexing"]
        return xp.sum(x) / xp_keras.size(x)

    assert_same(exported(exporter, mean, X, dynamic_batch=True)(X[:1])[0], np.float32(1))


def test_other_libraries():
    lazy, strict, sparse = dask.array.asarray(X), array_api_strict.asarray(X), scipy.sparse.csr_array(X)
    assert described(lazy) == (["dask"], ["dask"], 6)
    assert described(strict) == ([], [], 6)
    assert described(sparse) == ([], ["numpy"], 6)
    assert xp_keras.size(lazy[lazy > 0]) is None
    assert [*map(xp_keras.is_lazy_array, (lazy, strict, sparse))] == [True, False, False]
    assert [*map(xp_keras.is_writeable_array, (lazy, strict, sparse))] == [True, True, False]
    assert xp_keras.device(lazy) == xp_keras.device(sparse) == "cpu"
    other = array_api_strict.Device("device1")
    assert xp_keras.device(xp_keras.to_device(strict, other)) == other
    assert xp_keras.is_array_api_strict_namespace(xp_keras.get_namespace(strict))


def test_the_libraries_own_namespaces(xp):
    name = backend_of(xp)
    module = importlib.import_module({"jax": "jax.numpy", "mlx": "mlx.core"}.get(name, name))
    assert libraries_of(module, "namespace") == [name]
    assert libraries_of(array_api_compat.array_namespace(X), "namespace") == ["numpy"]


@pytest.mark.filterwarnings("ignore:the matrix subclass")
def test_what_is_no_array():
    for value in (1.0, [1.0], None, np.ndarray, np.matrix(X)):
        assert not xp_keras.is_array_api_obj(value)
        assert not xp_keras.is_lazy_array(value)
    assert libraries_of([1.0], "array") == libraries_of(pytest, "namespace") == []
    with pytest.raises(TypeError, match=r"device\(\) got list"):
        xp_keras.device([1.0])


def test_a_question_imports_no_backend():
    assert_runs(f"""
        import sys, xp_keras
        assert not any(getattr(xp_keras, name)(1) for name in xp_keras.__all__ if name.startswith("is_"))
        assert not set({ALL_BACKENDS}) & set(sys.modules)
    """)
