"""Every function, on every backend and dtype, has NumPy's values, shape and dtype."""

import array_api_strict
import pytest

import xp_keras
from tests.support.cases import check_all
from tests.support.extra_cases import EXTRAS
from tests.support.standard_cases import STANDARD
from xp_keras._extras import ALIASES


def named(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


@named(STANDARD + EXTRAS)
def test_function_matches_numpy(xp, case):
    check_all(xp, case)


# The standard has no way to read a number's bits.
@named([case for case in EXTRAS if case.name not in ("view", *ALIASES)])
def test_generic_body_matches_numpy_on_array_api_strict(case):
    check_all(xp_keras.get_namespace(array_api_strict.asarray(0)), case)
