"""A large step that NumPy takes over for speed is logged, and has the values that OpenVINO gives to a small one."""

import inspect

import numpy as np
import pytest

import xp_keras
import xp_keras.openvino as xp
from tests.functions.test_special_values import all_pairs, awkward
from tests.support import BACKENDS
from tests.support.compare import assert_same, host
from xp_keras._backends.openvino import rules
from xp_keras._core.rules import Speed
from xp_keras._primitives.primitive import PRIMITIVES

pytestmark = [
    pytest.mark.skipif("openvino" not in BACKENDS, reason="it is about OpenVINO"),
    pytest.mark.filterwarnings("ignore"),
]
_DTYPES = {"bool", "float32", "int8", "int32", "int64", "uint64"}
_STEPS = [
    (name, dtype)
    for rule in xp._backend.rules
    if isinstance(rule, Speed) and rule.why.endswith("slow on large arrays")
    for name in rule.names.split()
    for dtype in sorted(rule.dtypes & PRIMITIVES[name].dtypes & _DTYPES)
    # This is a copy.
    if (name, dtype) != ("abs", "uint64")
]
_CALLS = {
    "astype": lambda x, y: xp.astype(xp.clip(xp.nan_to_num(x), 0, 100), xp.uint32),
    "where": lambda x, y: xp.where(x > y, x, y),
    "concat": lambda x, y: xp.concat([x[:, None], y[:, None]], axis=1),
    "matmul": lambda x, y: xp.matmul(x[:5], xp.stack([y[:5], x[-5:]], axis=1)),
    "correlate": lambda x, y: xp.correlate(xp.clip(xp.nan_to_num(x), 0, 9), xp.ones(3, dtype=x.dtype), "same"),
    "scatter_add": lambda x, y: xp.at(x)[xp.arange(y.shape[0])[::-1]].add(y),
    "flatnonzero": lambda x, y: xp.flatnonzero(x),
    "pow": lambda x, y: xp.pow(x, y if y.dtype == xp.float32 else xp.maximum(y, 0)),
    **{name: lambda x, y, name=name: getattr(xp, name)(x[-5:], dtype=x.dtype) for name in ("sum", "prod")},
}


def _call(name, x, y):
    if name in _CALLS:
        return _CALLS[name](x, y)
    function = getattr(xp, name)
    return function(x, y) if "x2" in inspect.signature(function).parameters else function(x)


@pytest.mark.parametrize(("name", "dtype"), _STEPS)
def test_numpy_takes_over_with_the_same_values(name, dtype, monkeypatch):
    x, y = map(xp.asarray, all_pairs(np.array([False, True]) if dtype == "bool" else awkward(dtype)))
    small = host(_call(name, x, y))
    monkeypatch.setattr(rules, "_MANY", 1)
    with xp_keras.host_fallbacks() as log:
        large = _call(name, x, y)
    assert any(entry.primitive == name and entry.reason.endswith("slow on large arrays") for entry in log)
    assert_same(large, small, zero_signs=True)


def test_openvino_computes_where_fallbacks_are_forbidden():
    values = np.arange(1, 50_000)
    with xp_keras.host_fallbacks(forbid=True):
        assert_same(xp.asarray(values) // 7, values // 7)
        assert_same(xp.log(xp.asarray(values, dtype=xp.float32)), np.log(values, dtype="float32"))


@pytest.mark.parametrize("rank", [1, 40])
def test_the_size_that_counts_is_the_results(rank):
    values = np.arange(300).reshape(-1, *[1] * (rank - 1))
    with xp_keras.host_fallbacks() as log:
        assert_same(xp.asarray(values)[:, None] - xp.asarray(values), values[:, None] - values)
    assert [entry.primitive for entry in log] == ["subtract"]


def test_a_square_root_by_pow_keeps_the_standards_value_at_minus_infinity():
    assert xp.all(xp.full(50_000, -xp.inf) ** 0.5 == xp.inf)


def test_constants_of_a_trace_are_no_fallback():
    with xp_keras.host_fallbacks() as log:
        result = xp_keras.jit(lambda x: x + xp.sum(xp.log(xp.ones(50_000))))(xp.ones(2))
    assert (result.tolist(), log) == ([1, 1], [])
