"""Counts, ranks and turns are right where float32 alone would lose them, also on a backend without float64."""

import importlib

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS
from tests.support.compare import host
from tests.support.exporting import each_exporter, exported
from tests.support.releases import with_default_settings

pytestmark = pytest.mark.filterwarnings("error:jit:RuntimeWarning")
NOW = 1_700_000_000
TIMES = np.int32(NOW + np.random.default_rng(0).integers(-300, 300, 50))
#: float32 has only every 128th integer there.
COARSE = np.float32([-np.inf, NOW - 128, NOW, NOW + 256, 2**31])


@pytest.fixture
def xp(xp):
    with with_default_settings(xp):
        yield xp


@pytest.fixture(params=[name for name in ("jax", "openvino") if name in BACKENDS])
def narrow_xp(request):
    """Each namespace that by default computes nothing in float64."""
    xp = importlib.import_module(f"xp_keras.{request.param}")
    with with_default_settings(xp):
        yield xp


def assert_equal(got, want):
    np.testing.assert_array_equal(host(got), want)


@pytest.mark.parametrize(
    "edges",
    [[1.7e9, 1.7e9 + 30, 1.7e9 + 60], [-np.inf, -3e9, NOW - 0.5, NOW + 0.5, float(TIMES[0]) + 200, 1e30], COARSE[1:4]],
    ids=["list", "list beyond the dtype", "float32"],
)
def test_integers_between_float_edges(xp, edges):
    values = np.concatenate([TIMES, np.int32([NOW, NOW + 10, NOW + 30, NOW + 60, NOW + 61, NOW + 256, NOW + 257])])
    x, edges = xp.asarray(values), sorted(edges) if isinstance(edges, list) else edges
    ours = edges if isinstance(edges, list) else xp.asarray(edges)
    assert_equal(xp.histogram(x, ours)[0], np.histogram(values, edges)[0])
    falling = ours[::-1] if isinstance(edges, list) else xp.flip(ours)
    for right in (False, True):
        assert_equal(xp.digitize(x, ours, right), np.digitize(values, edges, right))
        assert_equal(xp.digitize(x, falling, right), np.digitize(values, edges[::-1], right))


@pytest.mark.parametrize(
    "options",
    [{"bins": 7}, {"bins": "sturges"}, {"bins": 4, "range": (NOW - 0.5, NOW + 99.5)}, {"bins": [NOW, NOW + 30.0, 2e9]}],
    ids=str,
)
def test_histograms_of_large_integers(xp, options):
    for density in (False, True):
        got, want = (
            xp.histogram(xp.asarray(TIMES), density=density, **options),
            np.histogram(TIMES, density=density, **options),
        )
        np.testing.assert_allclose(host(got[0]), want[0], rtol=1e-5)
        np.testing.assert_allclose(host(got[1]), want[1], rtol=1e-7)


@pytest.mark.deep("jax")
def test_large_integers_beside_floats_in_a_grid(xp):
    y, bins = np.linspace(0, 1, TIMES.size, dtype="float32"), [[NOW - 70.0, NOW, NOW + 30], 2]
    assert_equal(xp.histogram2d(xp.asarray(TIMES), xp.asarray(y), bins)[0], np.histogram2d(TIMES, y, bins)[0])
    assert_equal(xp.histogram2d(xp.asarray(TIMES), xp.asarray(y), 3)[0], np.histogram2d(TIMES, y, 3)[0])


def test_edges_that_float32_cannot_keep_apart_are_refused(narrow_xp):
    with pytest.raises(ValueError, match="too narrow for 50 bins in float32"):
        narrow_xp.histogram_bin_edges(narrow_xp.asarray(TIMES), 50)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("dtype", ["int32", "uint32"])
def test_searchsorted_compares_true_values(xp, side, dtype):
    limits = np.iinfo(dtype)
    near = [limits.min, limits.min + 1, 3, 2**24 - 1, 2**24 + 1, 2**24 + 3, 2**25 - 1, limits.max - 1, limits.max]
    integers = np.sort(np.concatenate([TIMES, near, [NOW - 1, NOW, NOW + 1]]).astype(dtype))
    floats = np.sort(np.concatenate([COARSE, np.float32(near), [np.nan]]).astype("float32"))
    numbers = [-1e10, 2.5, NOW - 0.5, NOW + 1.0, 2.0**31 - 1, 1e10, float("nan")]
    for first, second in [
        (integers, floats),
        (floats, integers),
        (integers, numbers),
        (numbers, integers),
        (integers, NOW + 0.5),
    ]:
        ours = [xp.asarray(each) if isinstance(each, np.ndarray) else each for each in (first, second)]
        assert_equal(xp.searchsorted(*ours, side=side), np.searchsorted(first, second, side))


def _binned_times(times, edges):
    xp = xp_keras.get_namespace(times)
    return xp.digitize(times, edges), xp.histogram(times, [1.7e9, 1.7e9 + 30, 2e9])[0], xp.histogram(times, 7)[0]


@each_exporter
def test_a_model_bins_large_integers(exporter):
    got = exported(exporter, _binned_times, TIMES, COARSE, dynamic_axes={"times": {0: "n"}})(TIMES[:40], COARSE)
    for part, want in zip(got, _binned_times(TIMES[:40], COARSE), strict=True):
        assert_equal(part, want)


def test_unwrap_counts_whole_turns(xp):
    phase = np.arange(200_000) * 2.9
    got = host(xp.unwrap(xp.asarray(np.float32(phase % (2 * np.pi)))))
    np.testing.assert_allclose(got, phase, rtol=3e-7, atol=1e-5)


@pytest.mark.parametrize("name", ["bartlett", "blackman", "hamming", "hanning", "kaiser"])
def test_a_window_has_the_digits_of_its_dtype(name):
    xp = importlib.import_module(f"xp_keras.{BACKENDS[-1]}")
    for beta in [(5.1,), (xp.asarray(5.1, dtype=xp.float64),)] if name == "kaiser" else [()]:
        got = host(getattr(xp, name)(6, *beta, dtype=xp.float64))
        np.testing.assert_allclose(got, getattr(np, name)(6, *map(float, beta)), rtol=1e-14, atol=1e-16, strict=True)
        assert getattr(xp, name)(6, *beta, dtype=xp.float16).dtype == xp.float16
        with pytest.raises(ValueError, match="dtype must be floating"):
            getattr(xp, name)(6, *beta, dtype=xp.int32)


RANKS = np.arange(300_007, dtype="float32")
LEVELS = [0.0, 0.5, 1.0, *np.random.default_rng(1).random(40).tolist()]


@pytest.mark.parametrize("method", ["lower", "nearest", "closest_observation", "averaged_inverted_cdf", "hazen"])
def test_ranks_on_a_long_axis(narrow_xp, method):
    # The gaps are wide beside the values, so that an error in the weight shows too.
    xp, values = narrow_xp, RANKS - 150_000
    want = np.quantile(values.astype(float), LEVELS, method=method)
    np.testing.assert_allclose(
        host(xp.nanquantile(xp.asarray(values), LEVELS, method=method)), want, rtol=1e-7, atol=1e-5
    )
    percents = np.float32(LEVELS) * 100
    want = np.percentile(values.astype(float), percents.astype(float), method=method)
    got = xp.percentile(xp.asarray(values), xp.asarray(percents), method=method)
    np.testing.assert_allclose(host(got), want, rtol=1e-7, atol=1e-5)


def test_one_level_on_a_long_axis(narrow_xp):
    level = (200_000 - 1e-3) / (RANKS.size - 1)
    assert narrow_xp.nanquantile(narrow_xp.asarray(RANKS), level, method="lower").item() == 199_999


def test_many_weights_do_not_drift(narrow_xp):
    xp, weights = narrow_xp, np.full(RANKS.size, 0.1, "float32")
    got = xp.quantile(xp.asarray(RANKS), [0.1, 0.5, 0.9], method="inverted_cdf", weights=xp.asarray(weights))
    assert_equal(got, np.quantile(RANKS, [0.1, 0.5, 0.9], method="inverted_cdf"))
    counted = xp.bincount(xp.zeros(RANKS.size, dtype=xp.int32), xp.asarray(weights))
    np.testing.assert_allclose(host(counted), [weights.sum(dtype=float)], rtol=3e-5)


@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted_searches_each_row(xp, side):
    rows = np.float32([[-np.inf, 0, 1, 1, np.nan], [1, 2, 3, np.inf, np.inf]])
    values = np.float32([[[1, np.nan, -np.inf, np.inf]], [[0, 2.5, 3, -0.0]]])
    want = np.array([[np.searchsorted(row, each[0], side) for row in rows] for each in values])
    assert host(xp.searchsorted(xp.asarray(rows), xp.asarray(values), side=side)).tolist() == want.tolist()
    backwards, order = xp.asarray(rows[:, ::-1].copy()), xp.asarray([[4, 3, 2, 1, 0]])
    assert host(xp.searchsorted(backwards, xp.asarray(values), side=side, sorter=order)).tolist() == want.tolist()
    wide, between = xp.asarray(np.int32([[2**24, 2**24 + 1], [0, 1]])), xp.asarray(np.float32([[2**24], [0.5]]))
    assert host(xp.searchsorted(wide, between, side=side)).tolist() == [[int(side == "right")], [1]]
    assert xp.searchsorted(xp.zeros((2, 0)), xp.ones((2, 3))).shape == (2, 3)
    with pytest.raises(ValueError, match="2 dimensions cannot be searched for one of 0"):
        xp.searchsorted(xp.asarray(rows), 1.0)


def test_angles_scale_each_part_of_a_complex_number(xp):
    found = host(xp.deg2rad(xp.asarray(np.complex64([complex(np.inf, 180)]))))
    assert found.tolist() == np.complex64([complex(np.inf, np.pi)]).tolist()


@pytest.mark.parametrize("method", ["lower", "higher", "midpoint", "inverted_cdf", "weighted"])
def test_a_level_in_float32_lies_on_the_step_that_it_stands_for(xp, method):
    x, q = np.arange(40 if method in ("inverted_cdf", "weighted") else 41, dtype="float32"), np.arange(21) / 20
    ours, numpys = (
        {"method": "inverted_cdf", "weights": lib.ones(40)} if method == "weighted" else {"method": method}
        for lib in (xp, np)
    )
    got = xp.quantile(xp.asarray(x), xp.asarray(np.float32(q)), **ours)
    np.testing.assert_array_equal(host(got), np.quantile(x, np.float32(q), **numpys))
