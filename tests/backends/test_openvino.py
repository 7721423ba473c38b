"""OpenVINO computes what it can, says when it does not, and builds on the user's nodes."""

import inspect
import weakref

import numpy as np
import openvino as ov
import openvino.opset15 as op
import pytest

import xp_keras
import xp_keras.openvino as xp
from tests.support.cases import check_all
from tests.support.compare import assert_same
from tests.support.extra_cases import EXTRAS
from tests.support.standard_cases import STANDARD
from xp_keras._export.openvino.runtime import EXACT_SETTINGS
from xp_keras._primitives.primitive import PRIMITIVES

_NEED_THE_HOST = (
    "fft.",
    "linalg.",
    "slogdet",
    "polyfit",
    "lfilter",
    "roots",
    "sort_complex",
    "float_power",
    "astype",
    "full",
    "view",
    "nanquantile",
    "nanpercentile",
    "quantile",
    "percentile",
)


@pytest.mark.sampled(one_in=4)
@pytest.mark.parametrize(
    "case",
    [case for case in STANDARD + EXTRAS if "float32" in case.dtypes and not case.name.startswith(_NEED_THE_HOST)],
    ids=lambda case: case.name,
)
def test_float32_needs_no_fallback(case):
    with xp_keras.host_fallbacks() as log:
        check_all(xp, case, ["float32"])
    # Some of their draws are complex.
    excused = ("sign of a NaN", *["no complex type"] * (case.name in ("poly", "real_if_close")))
    assert [entry for entry in log if not any(reason in entry.reason for reason in excused)] == []


def test_quantiles_and_wide_integers_need_no_fallback():
    with xp_keras.host_fallbacks(forbid=True):
        assert xp.nanquantile(xp.asarray([0, np.nan, 4.0]), [0.25]).tolist() == [1]
        assert (xp.asarray([100000]) * 100000 // 3).tolist() == [3333333333]


def test_fallbacks_are_logged_with_their_reason():
    with xp_keras.host_fallbacks() as outer, xp_keras.host_fallbacks() as inner:
        xp.ptp(xp.ones(2, dtype=xp.float64))
    assert outer == inner
    assert [entry[:3] for entry in outer] == [("ptp", primitive, "float64") for primitive in ("max", "min", "subtract")]
    assert outer[0].reason == "OpenVINO has no float64 arithmetic"


def test_fallbacks_can_be_forbidden():
    with (
        xp_keras.host_fallbacks(forbid=True),
        pytest.raises(xp_keras.HostFallbackError, match=r"inv\(\) on OpenVINO.*no decompositions"),
    ):
        xp.linalg.inv(xp.eye(2))
    assert xp.linalg.inv(xp.eye(1)).tolist() == [[1]]


def test_a_result_is_not_overwritten_by_the_next_call():
    x = xp.ones(3)
    first, second = x + x, x + 5 * x
    assert (x.tolist(), first.tolist(), second.tolist()) == ([1] * 3, [2] * 3, [6] * 3)


def test_division_is_correctly_rounded():
    a, b = np.random.default_rng(0).normal(size=(2, 1000)).astype("float32")
    assert_same(xp.asarray(a) / xp.asarray(b), a / b, slack=0)


@pytest.mark.parametrize("length", [300, 5000, 47000])
@pytest.mark.parametrize("dtype", ["float32", "int32", "int64"])
def test_long_axes(length, dtype):
    values = np.random.default_rng(0).integers(-50, 50, (length, 2)).astype(dtype)
    if dtype == "float32":
        values[::7, 0], values[::11, 0] = np.nan, np.inf
    x = xp.asarray(values)
    assert_same(xp.argsort(x, axis=0), np.argsort(values, axis=0, stable=True))
    for name in ("argmax", "min", "sum", "cumsum"):
        assert_same(getattr(xp, name)(x, axis=0), getattr(np, name)(values, axis=0))


def test_tensors_are_shared_both_ways():
    values = np.zeros(3, "float32")
    tensor = xp_keras.unwrap(xp.asarray(ov.Tensor(values, shared_memory=True)))
    assert np.shares_memory(tensor.data, values)
    with pytest.raises(xp_keras.UnsupportedError, match="no complex type"):
        xp_keras.unwrap(xp.asarray([1j]))


def test_generic_code_extends_the_users_graph():
    parameter = op.parameter([-1, 2], np.float32)
    assert xp_keras.get_namespace(parameter, parameter.output(0)) is xp
    x = xp.asarray(parameter)
    assert x.shape == (None, 2)
    x[x < 0] = 0
    output = xp_keras.unwrap(xp.nansum(xp.rot90(x), axis=1))
    compiled = ov.Core().compile_model(ov.Model([output], [parameter]), "CPU", EXACT_SETTINGS)
    assert compiled(np.array([[1, -2], [np.nan, 4], [5, 6]], "float32"))[0].tolist() == [10, 6]
    with pytest.raises(xp_keras.TracingError, match="has no values"):
        bool(xp.any(x))


_SPECIAL = np.array(
    [0.0, -0.0, 1, -1, 0.5, -0.75, 3, 88.5, -100, 1e-40, -1e30, 3.4e38, np.inf, -np.inf, np.nan], "float32"
)


@pytest.mark.sampled(one_in=3)
@pytest.mark.parametrize(
    "name",
    [
        name
        for name, primitive in PRIMITIVES.items()
        if primitive.family == "elementwise" and "float32" in primitive.dtypes and name not in ("astype", "complex")
    ],
)
def test_long_arrays_run_in_blocks_with_the_results_of_short_ones(name):
    function = getattr(xp, name, None) or getattr(xp.special, name)
    if name == "where":
        operands = [np.isnan(_SPECIAL[:, None] / _SPECIAL), *np.meshgrid(_SPECIAL, _SPECIAL)]
    else:
        operands = np.meshgrid(_SPECIAL, _SPECIAL)[: 1 + ("x2" in inspect.signature(function).parameters)]
    short = xp_keras.to_numpy(function(*[xp.asarray(x) for x in operands]))
    # A NaN's sign is the one thing here that OpenVINO leaves to NumPy whatever the size.
    with xp_keras.host_fallbacks(forbid=name not in ("signbit", "copysign")):
        long = function(*[xp.asarray(np.tile(x, (1201, 1))) for x in operands])
    assert_same(long, np.tile(short, (1201, 1)), slack=0.02, zero_signs=True)


def test_a_long_array_is_not_kept_alive_by_the_model_that_read_it():
    values = np.ones(300_000, "float32")
    reference = weakref.ref(values)
    result = xp.asarray(values) + 1
    del values
    assert reference() is None
    assert float(result[-1]) == 2
