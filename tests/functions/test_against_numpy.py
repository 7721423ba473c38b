"""Every function, on every backend and dtype, has NumPy's values, shape and dtype."""

import zlib

import array_api_strict
import pytest

import xp_keras
from tests.support import BACKENDS, DEPTH
from tests.support.cases import check_all
from tests.support.compare import backend_of
from tests.support.extra_cases import EXTRAS
from tests.support.standard_cases import STANDARD
from xp_keras._functions.extras import ALIASES


def named(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


@named(STANDARD + EXTRAS)
def test_function_matches_numpy(xp, case):
    # JAX compiles every step anew for each dtype, so a quick run gives each function a share of them.
    is_sampled = backend_of(xp) == "jax" and DEPTH == 1
    turn = zlib.crc32(case.name.encode())
    share = [
        dtype
        for place, dtype in enumerate(case.dtypes)
        if dtype == "float32" or (place + turn) % min(len(case.dtypes), 7) == 0
    ]
    check_all(xp, case, *((share, 2) if is_sampled else ()))


@named(STANDARD + EXTRAS)
@pytest.mark.parametrize("backend", [name for name in ("jax", "torch") if name in BACKENDS])
def test_function_matches_numpy_on_wrapped_arrays(backend, case):
    # The kernels are those of the native namespace, so one dtype shows that a function reaches them.
    is_sampled = DEPTH == 1 and (backend == "jax")
    if is_sampled and zlib.crc32(case.name.encode()) % 4:
        pytest.skip("left to the deep run")
    dtypes = None if DEPTH > 1 else ["float32" if "float32" in case.dtypes else case.dtypes[0]]
    check_all(getattr(xp_keras, backend).wrapped, case, dtypes, 2 if is_sampled else None)


# The standard has no way to read a number's bits.
@named([case for case in EXTRAS if case.name not in ("view", *ALIASES)])
def test_generic_body_matches_numpy_on_array_api_strict(case):
    check_all(xp_keras.get_namespace(array_api_strict.asarray(0)), case)
