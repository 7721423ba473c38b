"""Every function, on every backend and dtype, has NumPy's values, shape and dtype."""

import array_api_strict
import pytest

import xp_keras
from tests.support import BACKENDS, DEPTH
from tests.support.cases import check_all
from tests.support.compare import backend_of
from tests.support.extra_cases import EXTRAS
from tests.support.sampling import sample
from tests.support.standard_cases import STANDARD
from xp_keras._functions.extras import ALIASES


def named(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


def _usual_dtype(case):
    return ["float32" if "float32" in case.dtypes else case.dtypes[0]]


@named(STANDARD + EXTRAS)
def test_function_matches_numpy(xp, case):
    if backend_of(xp) not in ("jax", "openvino") or DEPTH > 1:
        check_all(xp, case)
        return
    # These compile every step anew for each dtype, so a quick run gives each function its usual one and a few others.
    is_jax = backend_of(xp) == "jax"
    check_all(xp, case, _usual_dtype(case), 1 if is_jax else 2)
    dtypes = [name for name in case.dtypes if hasattr(xp, name)]
    check_all(xp, case, sample(dtypes, len(dtypes) if is_jax else 3, key=case.name), 1)


@pytest.mark.sampled("jax", one_in=8)
@named(STANDARD + EXTRAS)
@pytest.mark.parametrize("backend", [name for name in ("jax", "torch") if name in BACKENDS])
def test_function_matches_numpy_on_wrapped_arrays(backend, case):
    # The kernels are those of the native namespace, so one dtype shows that a function reaches them.
    check_all(getattr(xp_keras, backend).wrapped, case, *((_usual_dtype(case), 2) if DEPTH == 1 else ()))


# The standard has no way to read a number's bits.
@named([case for case in EXTRAS if case.name not in ("view", *ALIASES)])
def test_generic_body_matches_numpy_on_array_api_strict(case):
    check_all(xp_keras.get_namespace(array_api_strict.asarray(0)), case)
