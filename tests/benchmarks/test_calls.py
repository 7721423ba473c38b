"""No public function escapes the benchmark."""

import pytest

import xp_keras.numpy as xp
from tests.benchmarks import page
from tests.benchmarks.calls import ALIASES, CASES, WITHOUT_ARRAYS, dtypes_of, small_samples
from tests.benchmarks.large_calls import NEVER_LARGE, large_samples, largest
from tests.benchmarks.rows import Row
from tests.test_namespaces import functions_of

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
#: A hundredth of the benchmark's size, to be quick.
ELEMENTS = 10_000


def test_every_public_function_has_a_case():
    public = {name for name in functions_of(xp) if not name.startswith("_")}
    # A call of `at` takes an index and a method too, so `scattering.py` measures it. `stop_gradient` computes nothing.
    # `cho_factor` is `cholesky` with a flag, and `apply_where` and `lazy_apply` call functions of yours.
    assert public - {
        *ALIASES,
        "at",
        "apply_where",
        "lazy_apply",
        "sparse_coo",
        "stop_gradient",
        "linalg.cho_factor",
    } == {case.name for case in CASES}


def test_every_function_has_a_small_call_that_numpy_accepts():
    missing = [(case.name, dtype) for case in CASES for dtype in dtypes_of(case) if not any(small_samples(case, dtype))]
    assert missing == []


def _is_large(sample):
    """Decompositions are of matrices with about a tenth of the elements."""
    results = sample.results() if sample else None
    return results is not None and largest(sample, results) >= ELEMENTS / 12


def test_every_function_of_arrays_has_a_large_call_that_numpy_accepts():
    pairs = [(case, dtype) for case in CASES if case not in WITHOUT_ARRAYS for dtype in dtypes_of(case)]
    firsts = {(case.name, dtype): next(large_samples(case, dtype, ELEMENTS), None) for case, dtype in pairs}
    assert [key for key, sample in firsts.items() if _is_large(sample) == (key[0] in NEVER_LARGE)] == []


def test_one_run_fills_the_page():
    text = "<!-- measured: verdicts small -->\nold\n<!-- end -->\n<!-- measured: each import -->\n<!-- end -->"
    labels = {"work": "small calls", "peer": "compat"}
    rows = [Row("add", 1, 2, namespace="numpy", **labels), Row("add", 2, 1, namespace="torch", **labels)]
    with pytest.raises(LookupError, match="has not measured 'import'"):
        page.refreshed(text, rows)
    rows.append(Row("start", 4, 5, work="import", namespace="numpy", peer="both"))
    written = page.refreshed(text, rows)
    assert "| small calls | compat | numpy 2.00 |  | torch 0.50 |" in written
    assert "| import | both | numpy | start 1.25 |" in written
    assert "old" not in written
    with pytest.raises(LookupError, match="no block for"):
        page.refreshed(text, [*rows, Row("fit", 1, 1, work="fits")])
