"""Operands of unlike dtypes lose nothing in silence."""

import numpy as np
import pytest

from tests.support.compare import host

YEARS = np.arange(2000, 2020)


def test_polyfit_of_integers_has_the_precision_of_the_values(xp):
    values = xp.asarray((YEARS - 2000.0) ** 2)
    for points in (xp.asarray(YEARS), YEARS.tolist()):
        np.testing.assert_allclose(host(xp.polyfit(points, values, 2)), [1, -4000, 4e6], rtol=1e-6)
    slope, _ = host(xp.polyfit(xp.asarray(np.arange(5.0)), xp.asarray(np.array([1, 3, 2, 5, 4]) + 2**30), 1))
    assert slope == pytest.approx(0.8, rel=1e-5)


def test_a_given_mean_keeps_its_precision(xp):
    x, mean = xp.asarray(np.array([1, 2, 3]) + 2**30), xp.asarray(np.array(2.0**30 + 2))
    assert [float(xp.var(x, mean=mean)), float(xp.std(x, mean=mean)) ** 2] == pytest.approx([2 / 3] * 2)


@pytest.mark.parametrize("mode", ["mean", "median"])
def test_a_margin_of_large_integers_is_exact(xp, mode):
    assert host(xp.pad(xp.asarray([1700000001, 1700000003]), 1, mode))[0] == 1700000002


@pytest.mark.parametrize("name", ["place", "putmask"])
def test_values_that_might_wrap_are_refused(xp, name):
    write, mask = getattr(xp, name), xp.asarray([True, False])
    with pytest.raises(TypeError, match="astype"):
        write(xp.zeros(2, xp.int8), mask, xp.asarray([300]), inplace=False)
    assert host(write(xp.ones(2, xp.bool), mask, 0, inplace=False)).tolist() == [False, True]


def test_the_parts_of_a_subnormal_number_give_it_back(xp):
    x = np.float32([1e-40])
    assert np.ldexp(*map(host, xp.frexp(xp.asarray(x)))) == x


def test_pythons_float_is_the_widest(xp):
    assert [xp.issubdtype(dtype, float) for dtype in (xp.float32, xp.float64)] == [False, True]
