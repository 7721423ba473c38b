"""The table of cases itself: no function slips through it unchecked, and its comparison can fail."""

import numpy as np
import pytest

from tests.support.cancellation import CANCEL, MIX, TERMS
from tests.support.cases import call, leaves
from tests.support.compare import is_floating
from tests.support.draw import BOOL, COMPLEX, INTEGER
from tests.support.extra_cases import EXTRAS
from tests.support.standard_cases import STANDARD
from tests.support.tracing import NEED_KNOWN_LENGTHS, NEVER, NO_LOWERING, SOMETIMES, WITHOUT_ARRAYS, traceable_examples

CASES = STANDARD + EXTRAS
NAMES = {case.name for case in CASES}
#: NumPy refuses these dtypes, so the examples check the error.
ONLY_ERRORS = {
    ("subtract", "bool"),
    ("ptp", "bool"),
    *[(name, dtype) for name in ("isneginf", "isposinf") for dtype in COMPLEX],
}
#: Zero is the only finite result that these have.
ONLY_ZERO = {
    *[(name, "bool") for name in ("acosh", "arccosh", "log", "log2", "log10")],
    *[(name, dtype) for name in ("atanh", "arctanh") for dtype in BOOL + INTEGER],
}


def test_every_function_has_values_to_check_in_each_of_its_dtypes():
    unchecked = {
        (case.name, dtype)
        for case in CASES
        for dtype in case.dtypes
        if not any(case.checks_values(arguments) for _, arguments in case.examples([dtype]))
    }
    assert unchecked == ONLY_ERRORS | ONLY_ZERO


def test_every_function_reaches_the_compilers_with_values_or_is_listed():
    traced = {case.name for case, examples in traceable_examples() if any(case.checks_values(x) for _, x in examples)}
    assert NAMES - traced == NEVER | WITHOUT_ARRAYS


def test_the_lists_name_only_functions():
    assert {*CANCEL, *MIX, *TERMS, *NEED_KNOWN_LENGTHS, *NO_LOWERING, *SOMETIMES} <= NAMES


_NARROW = ("float16", "bfloat16", "float32")


def _spoiled(values):
    """Return the values with a tenth of a percent added to the smallest, or None if none of them is a number."""
    if not is_floating(values):
        return None
    # A result that cancels to rounding noise has no digits to spoil.
    size = np.where(np.isfinite(values) & (abs(values) > 1e-9), abs(values), np.inf)
    if not np.isfinite(size).any():
        return None
    spoiled = values.copy()
    spoiled.flat[size.argmin()] *= 1.001
    return spoiled


def test_a_small_error_in_the_smallest_element_is_noticed():
    missed, tried = set(), set()
    for case in [case for case in CASES if "float64" in case.dtypes and case.canonical is None]:
        for dtype, drawn in case.examples(["float64"]):
            # Beside a narrower array, the error would be within that one's rounding.
            arguments = drawn.map(lambda x: x.astype("float64") if x.dtype.name in _NARROW else x)
            want = [np.asarray(x) for x in leaves(case.expected(arguments))] if case.checks_values(arguments) else []
            is_wide = not any(x.dtype.name in _NARROW for x in want)
            if want and is_wide and (first := _spoiled(want[0])) is not None:
                tried.add(case.name)
                try:
                    case.assert_values(dtype, arguments, [first, *want[1:]], want)
                except AssertionError:
                    continue
                missed.add(case.name)
    assert missed == set()
    assert tried >= {name for name in CANCEL if name in NAMES}


@pytest.mark.parametrize("name", ["exp", "cumulative_sum", "logaddexp", "special.softmax"])
def test_a_large_element_does_not_excuse_a_small_one(name):
    (case,) = [case for case in CASES if case.name == name]
    x = np.array([-12, 12], "float32")
    arguments = call(x, x) if name == "logaddexp" else call(np.exp(x) if name == "cumulative_sum" else x)
    (want,) = leaves(case.expected(arguments))
    with pytest.raises(AssertionError, match=r"at \[\[0\]\]"):
        case.assert_values("float32", arguments, want * np.float32([1.001, 1]), want)
