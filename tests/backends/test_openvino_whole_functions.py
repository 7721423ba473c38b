"""A large call that recurs runs as one model, and nobody can tell but by its speed."""

import weakref
import zlib
from collections import Counter

import numpy as np
import pytest

import xp_keras
import xp_keras.openvino as xp
from tests.rules.calls import CASES
from tests.support import BACKENDS, DEPTH
from tests.support.cases import check, leaves, lookup
from tests.support.compare import host
from xp_keras import _namespace
from xp_keras._backends.openvino import tally, whole_functions

pytestmark = [
    pytest.mark.skipif("openvino" not in BACKENDS, reason="it is about OpenVINO"),
    pytest.mark.filterwarnings("ignore"),
]
X = np.random.default_rng(0).normal(size=(300, 300)).astype("float32")
_RULES = [rule for rule in xp._backend.rules if isinstance(rule.fix, whole_functions.OneModel)]


@pytest.fixture(autouse=True)
def _earned_at_once(monkeypatch):
    monkeypatch.setattr(whole_functions, "SECONDS_TO_EARN", 0)
    monkeypatch.setattr(whole_functions._Call, "_is_faster", lambda *_: True)
    monkeypatch.setattr(whole_functions, "_calls", whole_functions.BoundedCache(32))


def counted(function, *arguments):
    counts = Counter()
    with tally.counting(counts):
        results = [host(x) for x in leaves(function(*arguments))]
    return results, Counter(name for (_, name, _), count in counts.items() for _ in range(count))


@pytest.mark.parametrize("function", [lambda x: xp.nanmax(x, axis=1), xp.nan_to_num, lambda x: xp.fmin(x, 0.5), xp.any])
def test_a_call_that_recurs_is_one_model_with_the_bits_of_its_steps(function):
    special = xp.asarray(np.where(X > 1, np.nan, np.where(X < -2, -np.inf, X * (X < 0))))
    (first,), steps = counted(function, special)
    (again,), later_steps = counted(function, special)
    assert steps.total() > 1
    assert later_steps == {"a whole function": 1}
    np.testing.assert_array_equal(again, first, strict=True)
    np.testing.assert_array_equal(np.signbit(again[again == 0]), np.signbit(first[first == 0]))


def test_a_model_that_differs_on_awkward_values_is_not_used():
    # Only the steps can read the sign of a NaN.
    for _ in range(2):
        xp.signbit(xp.asarray(X))
    assert xp.all(xp.signbit(xp.asarray(np.copysign(X * np.nan, -1))))


@pytest.mark.parametrize(
    "function", [lambda x: xp.sort(xp.ravel(x)), lambda x: xp.astype(x, xp.int64) @ xp.eye(300, dtype=xp.int64)]
)
def test_what_is_slow_as_a_model_is_not_tried(function, monkeypatch):
    built, build = [], whole_functions.Model
    monkeypatch.setattr(
        whole_functions, "Model", lambda graph, *rest, **options: built.append(graph) or build(graph, *rest, **options)
    )
    for _ in range(3):
        function(xp.asarray(X))
    assert not {"argsort", "matmul"} & {node.op for graph in built for node in graph.nodes}


def test_checks_of_values_are_still_made():
    x, indices = xp.asarray(X), np.arange(300)
    for _ in range(2):
        xp.take(x, xp.asarray(indices), axis=0)
    with pytest.raises(IndexError, match="out of bounds"):
        xp.take(x, xp.asarray(indices + 1), axis=0)


def test_integers_that_outgrow_the_model_take_the_steps():
    small = np.arange(X.size)
    for values in (small, small, small << 20):
        assert host(xp.ptp(xp.asarray(values))) == np.ptp(values)


def test_a_model_keeps_no_array_alive_and_logs_nothing():
    values = X.copy()
    reference = weakref.ref(values)
    with xp_keras.host_fallbacks() as log:
        results = [xp.copysign(xp.asarray(values), -1.0) for _ in range(3)] + [
            xp.nan_to_num(xp.asarray(values)) for _ in range(3)
        ]
    del values
    assert reference() is None
    assert log == []
    assert not np.shares_memory(host(results[-1]), host(results[-2]))


_CASES = [
    CASES[declaration] for declaration in _namespace.rules_by_function(_RULES) if "float32" in CASES[declaration].dtypes
]


@pytest.mark.parametrize(
    "case",
    [case for case in _CASES if DEPTH > 1 or zlib.crc32(case.name.encode()) % 8 == 0],
    ids=lambda case: case.name,
)
def test_function_matches_numpy_when_it_recurs(case, monkeypatch):
    monkeypatch.setattr(whole_functions, "LEAST_ELEMENTS", 1)
    for dtype, arguments in case.examples(["float32"], most=1):
        for _ in range(2):
            check(xp, case, dtype, arguments, run=lookup(xp, case.name))
