"""Parameters and behaviour that the random cases do not reach."""

import numpy as np
import pytest

import xp_keras
from tests.support.compare import assert_same, host
from tests.support.releases import is_before
from xp_keras._functions.extras.quantile_methods import METHODS

GRID = np.arange(24, dtype="float32").reshape(2, 3, 4) * 7 % 11


def assert_like_numpy(xp, function):
    got, want = function(xp, xp.asarray(GRID)), function(np, GRID)
    for ours, theirs in zip(*[each if isinstance(each, tuple) else (each,) for each in (got, want)], strict=True):
        np.testing.assert_allclose(host(ours), theirs, rtol=2e-5)
        assert host(ours).shape == np.shape(theirs)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.deep("jax")
def test_every_quantile_method_on_and_between_its_steps(xp, method):
    levels = [0, 0.1, 0.125, 0.25, 0.3, 0.375, 0.5, 0.625, 0.75, 0.9, 1]
    for function in ("quantile", "nanquantile"):
        for axis in (None, 1, 2):
            assert_like_numpy(xp, lambda lib, x: getattr(lib, function)(x, levels, axis, method=method))  # noqa: B023


@pytest.mark.parametrize(
    "function",
    [
        lambda xp, x: xp.linspace(0, 1, 5, retstep=True),
        lambda xp, x: xp.linspace(x[0, 0], 20, 4, retstep=True, axis=1),
        lambda xp, x: xp.linspace(-3, 4, 6, dtype=xp.int32),
        lambda xp, x: xp.eye(2, M=3, k=1),
        lambda xp, x: xp.max(x[:0], axis=0, initial=-1),
        lambda xp, x: xp.isin(x, [1, 7], assume_unique=False),
        lambda xp, x: xp.round(xp.asarray([15, 25, -15, 149]), decimals=-1),
        pytest.param(
            lambda xp, x: xp.clip(xp.asarray([1, 200], dtype=xp.uint8), -5, 1000),
            marks=pytest.mark.skipif(is_before("numpy", "2.1"), reason="NumPy refuses these bounds"),
        ),
        lambda xp, x: xp.clip(xp.asarray([1, 5]), 1.5, None),
        lambda xp, x: xp.pad(
            x, ((0, 0), (0, 0), (1, 2)) if xp is np else {-1: (1, 2)}, constant_values=((1, 2), (3, 4), (5, 6))
        ),
        lambda xp, x: xp.einsum(x, [0, 1, 2], x, [0, 3, 2], [3, 1]),
        lambda xp, x: xp.einsum("...j,...j", x, x[:1]),
        lambda xp, x: xp.interp(x, xp=[0, 4, 8], fp=[1, -1, 3]),
        lambda xp, x: xp.nanvar(x, 1, mean=x[:, :1], where=x > 0),
        lambda xp, x: xp.intersect1d([5, 1, 3], [3, 9, 5], assume_unique=True, return_indices=True),
        lambda xp, x: xp.setdiff1d([5, 1, 3], [1], assume_unique=True),
        lambda xp, x: xp.lexsort(x[0]),
        lambda xp, x: xp.ldexp(xp.asarray([2.0**-100, 2.0**100], dtype=xp.float32), xp.asarray([200, -200])),
        lambda xp, x: xp.i0(xp.linspace(0, 60, 41, dtype=xp.float32)),
        lambda xp, x: xp.floor(xp.log2(xp.exp2(xp.arange(-100.0, 100.0)))),
        lambda xp, x: xp.isclose(xp.asarray([2**40]), xp.asarray([2**40 + 1]), rtol=0),
        lambda xp, x: xp.vectorize(lambda a, b: a + b if a > b else a - b)(x[0], 4),
        lambda xp, x: xp.vectorize(lambda a, b: (a @ b, xp.max(b)), signature="(m,n),(n)->(m),()")(x, x[:, 0]),
        lambda xp, x: xp.vectorize(lambda a, p: a * len(p), otypes=[xp.int32], excluded={"p"})(x[0], p="abc"),
        lambda xp, x: xp.vectorize(abs, otypes=[xp.float32])(x[:0]),
    ],
)
def test_option_matches_numpy(xp, function):
    assert_like_numpy(xp, function)


def test_bincount_takes_a_batch_with_weights(xp):
    values, weights = np.array([[0, 2, 2], [1, 1, 3]]), np.array([[1, 2, 4], [8, 16, 32]], "float64")
    want = [np.bincount(*row, minlength=5) for row in zip(values, weights, strict=True)]
    assert_same(xp.bincount(xp.asarray(values), xp.asarray(weights), 5), want)


def test_einsum_avoids_a_huge_intermediate(xp):
    # From the left, the first product would have 10**12 elements.
    u = xp.ones(10**6, dtype=xp.float64)
    assert float(xp.einsum("i,j,i,j", u, u, u, u)) == 10**12


@pytest.mark.skip_backend("jax", reason="its arrays cannot be written to")
def test_results_do_not_alias_their_operand(xp):
    same = [xp.positive, xp.copy, xp.array, xp.conj, xp.clip, xp.round, xp.nan_to_num, lambda x: xp.sum(x, ())]
    same += [
        lambda x: xp.pad(x, 0),
        lambda x: xp.tile(x, 1),
        lambda x: xp.diff(x, 0),
        lambda x: xp.astype(x, x.dtype),
        lambda x: xp.roll(x, 0),
    ]
    for function in same:
        x = xp.asarray([1, 2])
        function(x)[0] = 9
        assert x.tolist() == [1, 2]


@pytest.mark.parametrize("limits", [(-3, 7), (1000, 1001), (0, 1e-3), (-1e38, 1e38)])
def test_histogram_counts_values_at_and_beside_its_edges_in_several_blocks(xp, limits):
    edges = xp_keras.to_numpy(xp.histogram(xp.zeros(0, xp.float32), 37, limits)[1])
    beside = [np.nextafter(edges[edges != 0], np.float32(end)) for end in (-np.inf, np.inf)]
    values = np.tile(np.concatenate([edges, *beside, [np.nan, np.inf, -np.inf]], dtype="float32"), 1300)
    assert_same(xp.histogram(xp.asarray(values), 37, limits)[0], np.histogram(values, edges)[0])
