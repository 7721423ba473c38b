"""Convolution of several axes, `map_coordinates` and `lfilter`, against SciPy."""

import numpy as np
import pytest
import scipy.signal

import xp_keras
from tests.support.compare import host
from tests.support.exporting import each_exporter, exported
from tests.support.network_cases import MODES, map_coordinates
from xp_keras import get_namespace

_FILTERS = {
    "narrow low-pass": scipy.signal.butter(6, 0.02),
    "high-pass": scipy.signal.butter(4, 0.002, "high"),
    "slow": scipy.signal.butter(3, 1e-4),
    "elliptic": scipy.signal.ellip(8, 1, 60, 0.2),
    "integrator": (np.ones(1), np.array([1.0, -1])),
    "growing": (np.ones(1), np.array([2, -2.002])),
    "echo": (np.ones(1), np.array([1, *[0] * 99, -0.5])),
    "moving sum": (np.ones(70), np.full(1, 2.0)),
}


def _noise(*shape, dtype="float32"):
    return (np.random.default_rng(sum(shape)).normal(size=shape) * (4 if dtype == "int32" else 1)).astype(dtype)


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize(
    ("first", "second", "dtype"),
    [
        ((6, 7), (2, 3), "float32"),
        ((2, 3), (5, 6), "int32"),
        ((3, 4, 5), (2, 2, 4), "complex64"),
        ((3, 2, 2, 4), (2, 1, 2, 3), "float32"),
    ],
)
def test_several_axes_convolve_as_in_scipy(xp, first, second, dtype, mode):
    a, v = (
        _noise(*first, dtype=dtype),
        _noise(*second, dtype=dtype) * np.array(1j if dtype == "complex64" else 1, dtype),
    )
    for name in "convolve", "correlate":
        got, want = (
            getattr(xp, name)(xp.asarray(a), xp.asarray(v), mode),
            getattr(scipy.signal, name)(a, v, mode, "direct"),
        )
        np.testing.assert_allclose(host(got), want, atol=1e-4, strict=True)


def test_axes_that_cross_have_no_valid_part(xp):
    a, v = _noise(2, 6), _noise(4, 2)
    np.testing.assert_allclose(
        host(xp.convolve(xp.asarray(a), xp.asarray(v), "same")), scipy.signal.convolve(a, v, "same"), atol=1e-5
    )
    with pytest.raises(ValueError, match="at least as long along every axis"):
        xp.convolve(xp.asarray(a), xp.asarray(v), "valid")


def test_a_large_image_is_convolved_in_blocks():
    a, v = _noise(700, 500, dtype="float64"), _noise(5, 4, dtype="float64")
    np.testing.assert_allclose(xp_keras.numpy.convolve(a, v), scipy.signal.convolve(a, v), atol=1e-10)


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("mode", MODES)
def test_coordinates_on_and_between_the_edges(xp, mode, order):
    x, places = _noise(4, 1), np.stack([np.arange(-13, 14, 0.25), np.zeros(108)]).astype("float32")
    got = xp.map_coordinates(xp.asarray(x), xp.asarray(places), order=order, mode=mode, cval=3)
    np.testing.assert_allclose(host(got), map_coordinates(x, places, order=order, mode=mode, cval=3), atol=1e-5)


def test_a_coordinate_that_is_nan_reads_nan_and_slopes_reach_the_last_element(xp):
    def read(places, order=1):
        return get_namespace(places).map_coordinates([1.0, 3.0, 7.0], [places], order=order)

    for order in 0, 1:
        np.testing.assert_array_equal(host(read(xp.asarray([np.nan, np.inf, 1]), order)), [np.nan, 0, 3])
    assert host(xp_keras.grad(lambda x: get_namespace(x).sum(read(x)))(xp.asarray([0.0, 1.5, 2.0]))).tolist() == [
        2,
        4,
        4,
    ]


@pytest.mark.parametrize("name", _FILTERS)
def test_a_filter_given_as_lists_keeps_the_digits_of_float32(xp, name):
    (b, a), x = _FILTERS[name], _noise(2, 3000)
    want = scipy.signal.lfilter(b, a, x)
    np.testing.assert_allclose(
        host(xp.lfilter(b.tolist(), a.tolist(), xp.asarray(x))), want, atol=2e-5 * abs(want).max()
    )


@pytest.mark.parametrize("name", _FILTERS)
def test_a_stream_goes_on_from_its_delays(name):
    (b, a), x, found = _FILTERS[name], _noise(700, 2, dtype="float64"), []
    delays = np.zeros((max(len(a), len(b)) - 1, 1))
    for part in np.split(x, [0, 1, 3, 200], axis=0):
        y, delays = xp_keras.numpy.lfilter(b, a, part, 0, delays)
        found.append(y)
    want = scipy.signal.lfilter(b, a, x, 0)
    np.testing.assert_allclose(np.concatenate(found), want, atol=1e-6 * abs(want).max())


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_a_sample_that_is_not_finite_spoils_nothing_before_it(xp, value):
    x = _noise(2, 200)
    x[1, 100] = value
    np.testing.assert_allclose(
        host(xp.lfilter([0.5], [1, -0.5], xp.asarray(x))), scipy.signal.lfilter([0.5], [1, -0.5], x), atol=1e-5
    )


def test_a_filter_that_starts_with_zero_is_refused(xp):
    with pytest.raises(ValueError, match=r"lfilter\(\) on .*a\[0\] must not be 0"):
        xp.lfilter([1.0], xp.asarray([0.0, 1.0]), xp.ones(3))


@each_exporter
def test_models_take_signals_and_images_of_any_size(exporter):
    (b, a), taps = _FILTERS["elliptic"], _noise(2, 3)

    def function(x):
        xp = get_namespace(x)
        places = [x[0] * 3, x[0] * 5]
        return (
            xp.lfilter(b.tolist(), a.tolist(), x),
            *xp.lfilter([1, 0.5], [1, -0.5, 0.25], x, zi=xp.ones((1, 2), dtype=x.dtype)),
            xp.convolve(x, taps, "same"),
            xp.correlate(taps, x, "same"),
            xp.map_coordinates(x, places, order=1, mode="reflect"),
            xp.lib.stride_tricks.sliding_window_view(xp.pad(x, ((0, 0), (12, 0))), 8, axis=1)[:, 4::4],
        )

    model = exported(exporter, function, _noise(2, 70), dynamic_axes={"x": {0: "rows", 1: "samples"}})
    for x in _noise(3, 1001), _noise(1, 1):
        for got, want in zip(model(x), function(x), strict=True):
            np.testing.assert_allclose(got, want, atol=1e-4)


@each_exporter
@pytest.mark.parametrize("length", [129, 1000, 1009, 2 * 521, 3**7])
def test_a_transform_of_any_fixed_length_exports(exporter, length):
    def function(x):
        xp = get_namespace(x)
        spectrum = xp.fft.rfft(x, axis=0)
        return xp.real(spectrum), xp.imag(spectrum), xp.fft.irfft(spectrum, n=length, axis=0)

    x = _noise(length, 2)
    for got, want in zip(exported(exporter, function, x, check=False)(x), function(x.astype("float64")), strict=True):
        np.testing.assert_allclose(got, want, atol=3e-6 * abs(want).max())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.deep("jax")
def test_silence_stays_silence_in_an_unstable_filter(xp):
    x = np.eye(1, 100_000, 99_950, "float32")[0]
    got = xp.lfilter([1.0], list(np.array([1, -1.02])), xp.asarray(x))
    np.testing.assert_allclose(host(got), scipy.signal.lfilter([1.0], [1, -1.02], x), rtol=1e-5)


def test_a_neighbour_of_no_weight_does_not_count(xp):
    got = xp.map_coordinates(xp.asarray([1, np.inf, 3]), xp.asarray([[0.0, 2.0, 9.0]]), order=1, mode="nearest")
    assert host(got).tolist() == [1, 3, 3]


@pytest.mark.skip_backend("openvino", reason="it has no float64")
def test_large_integers_are_interpolated_exactly(xp):
    x, places = xp.asarray([2**24 + 1, 2**24 + 5], dtype=xp.int32), xp.asarray([[0, 0.5]], dtype=xp.float32)
    assert host(xp.map_coordinates(x, places, order=1)).tolist() == [2**24 + 1, 2**24 + 3]
