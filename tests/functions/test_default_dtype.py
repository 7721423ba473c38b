"""`set_default_dtype`, on the namespaces whose backend has no switch of its own."""

import importlib
import pickle

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS
from tests.support.cases import check_all
from tests.support.compare import assert_same
from tests.support.extra_cases import EXTRAS
from tests.support.standard_cases import STANDARD


@pytest.fixture(params=[name for name in ("tensorflow", "openvino") if name in BACKENDS])
def xp(request):
    namespace = importlib.import_module(f"xp_keras.{request.param}")
    namespace.set_default_dtype(namespace.float64)
    yield namespace
    namespace.set_default_dtype(namespace.float32)


def test_new_arrays_and_the_inspection_follow(xp):
    defaults = xp.__array_namespace_info__().default_dtypes()
    assert (defaults["real floating"], defaults["complex floating"]) == (xp.float64, xp.complex128)
    assert_same(xp.asarray([0.1]), [0.1])
    assert_same(xp.asarray(1j), 1j)
    assert_same(xp.linspace(0, 1, 4), np.linspace(0, 1, 4))
    assert_same(xp.arange(3) / 3, np.arange(3) / 3)
    assert_same(xp.ones(2, xp.float32) * 0.1, np.full(2, 0.1, "float32"))


@pytest.mark.filterwarnings("ignore")
def test_every_function_gives_numpys_dtype_and_precision_for_integers(xp):
    for case in STANDARD + EXTRAS:
        if dtypes := [name for name in ("int32", "int64") if name in case.dtypes][:1]:
            check_all(xp, case, dtypes, most=1)


def test_a_compiled_function_traces_again(xp):
    ratio = xp_keras.jit(lambda x: x / 4, narrow=xp.__name__.endswith("openvino"))
    x = xp.asarray([1, 2], dtype=xp.int32)
    assert ratio(x).dtype == xp.float64
    xp.set_default_dtype("float32")
    assert ratio(x).dtype == xp.float32


@pytest.mark.parametrize("dtype", ["float16", "int64", "complex128", None])
def test_any_other_dtype_raises_and_changes_nothing(xp, dtype):
    with pytest.raises(TypeError, match=r"^set_default_dtype\(\) on .*xp\.float32"):
        xp.set_default_dtype(dtype)
    assert xp.zeros(1).dtype == xp.float64


def test_the_function_pickles(xp):
    assert pickle.loads(pickle.dumps(xp.set_default_dtype)) is xp.set_default_dtype
