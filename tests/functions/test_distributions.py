"""The distributions, judged by SciPy with seeded samples, at extreme parameters too."""

import math

import numpy as np
import pytest
import scipy.stats as st

import xp_keras
from tests.compiling.differentiation import derivatives, each_backend
from tests.support import BACKENDS, DEPTH
from tests.support.compare import assert_same, backend_of, host
from tests.support.exporting import each_exporter, exported
from tests.support.releases import jax_in_32_bits
from xp_keras import get_namespace, grad, jit, vmap
from xp_keras.numpy import random

KEY, COUNT, INF = random.key(2026), 20_000 * DEPTH, math.inf
_CONTINUOUS = [
    ("exponential", (), st.expon()),
    ("laplace", (), st.laplace()),
    ("logistic", (), st.logistic()),
    ("gumbel", (), st.gumbel_r()),
    ("cauchy", (), st.cauchy()),
    ("lognormal", (3,), st.lognorm(3)),
    *[("gamma", (a,), st.gamma(a)) for a in (0.1, 0.999, 1, 4, 150, 1e8)],
    *[("chisquare", (df,), st.chi2(df)) for df in (0.5, 7)],
    *[("t", (df,), st.t(df)) for df in (0.3, 4, 1e12)],
    *[("beta", pair, st.beta(*pair)) for pair in ((0.1, 0.7), (3, 4), (1, 1e7), (1e6, 1e6))],
    *[
        ("truncated_normal", ends, st.truncnorm(*ends))
        for ends in ((-1, 2), (-INF, INF), (5, INF), (9, 9.5), (-70, -40), (-1e-6, 1e-6))
    ],
]
_DISCRETE = [
    *[("poisson", (lam,), st.poisson(lam)) for lam in (1e-3, 3, 9.99, 10, 77.7, 2e9)],
    *[
        ("binomial", pair, st.binom(*pair))
        for pair in ((1, 0.3), (20, 0.5), (21, 0.52), (10**9, 1e-8), (10**9, 1 - 3e-8), (2 * 10**9, 0.4))
    ],
    *[("geometric", (p,), st.geom(p)) for p in (1e-7, 0.3, 0.999)],
]


def _ids(rows):
    return [f"{name}{parameters}" for name, parameters, _ in rows]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("name", "parameters", "judge"), _CONTINUOUS, ids=_ids(_CONTINUOUS))
def test_a_continuous_distribution_is_scipys(name, parameters, judge, dtype):
    x = getattr(random, name)(KEY, *parameters, shape=(COUNT,), dtype=dtype)
    assert x.dtype == dtype
    assert st.kstest(x.astype(float), judge.cdf).pvalue > 1e-3


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize(("name", "parameters", "judge"), _DISCRETE, ids=_ids(_DISCRETE))
def test_a_discrete_distribution_is_scipys(name, parameters, judge, dtype):
    x = getattr(random, name)(KEY, *parameters, shape=(COUNT,), dtype=dtype)
    assert x.dtype == dtype
    below, share = judge.cdf(x.astype(int) - 1), np.random.default_rng(0).random(COUNT)
    assert st.kstest(below + share * (judge.cdf(x) - below), "uniform").pvalue > 1e-3
    assert judge.std() < 100 or st.binomtest(int((x % 2).sum()), COUNT).pvalue > 1e-3


def test_vanishing_parameters_give_corners_in_proportion():
    assert random.gamma(KEY, 1e-30, 100).max() == 0
    assert random.beta(KEY, 1e-36, 3e-36, COUNT).mean() == pytest.approx(0.25, abs=0.01)
    assert random.dirichlet(KEY, [1e-36, 0, 3e-36], COUNT).mean(0) == pytest.approx([0.25, 0, 0.75], abs=0.01)
    assert (random.poisson(KEY, 0, 9).tolist(), random.binomial(KEY, 5, [0, 1]).tolist()) == ([0] * 9, [0, 5])
    assert random.geometric(KEY, 1, 3).tolist() == [1, 1, 1]


def test_the_distributions_of_vectors_have_scipys_moments():
    alpha, p, cov = np.array([0.2, 1, 5]), np.array([0.1, 0, 0.2, 0.3, 0.4]), np.array([[2.0, -1], [-1, 1]])
    singular = np.outer([1.0, -2], [1.0, -2])
    for x, judge in (
        (random.dirichlet(KEY, alpha, COUNT), st.dirichlet(alpha)),
        (random.multinomial(KEY, 50, p, shape=(COUNT, 5)), st.multinomial(50, p)),
    ):
        assert x.sum(-1) == pytest.approx(judge.mean().sum())
        assert x.mean(0) == pytest.approx(judge.mean(), rel=0.04)
        assert np.cov(x.T) == pytest.approx(judge.cov(), abs=0.04 * judge.cov().max())
    for method, matrix in ("cholesky", cov), ("eigh", cov), ("svd", singular):
        x = random.multivariate_normal(KEY, [1, 2], matrix, COUNT, method=method)
        assert (x.mean(0), np.cov(x.T)) == (pytest.approx([1, 2], abs=0.04), pytest.approx(matrix, rel=0.04))


@pytest.mark.skipif("jax" not in BACKENDS, reason="JAX is left out")
def test_the_draws_by_formula_are_jaxs():
    import jax

    def draws(r, key):
        plain = [getattr(r, name)(key, (50,)) for name in ("exponential", "laplace", "logistic", "gumbel", "cauchy")]
        given = r.lognormal(key, 0.5, (50,)), r.truncated_normal(key, -1.0, 2.0, (50,)), r.geometric(key, 0.3, (50,))
        return *plain, *given, r.multivariate_normal(key, np.float32([1, 2]), np.float32([[2, 1], [1, 1]]), (9,))

    with jax_in_32_bits():
        want = jax.jit(lambda key: draws(jax.random, key))(KEY)
    for ours, theirs in zip(draws(random, KEY), want, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=2e-4, atol=1e-5)


_SHAPES = np.float32([0.3, 2.5, 40])
_DRAWS = {
    "gamma": lambda r, key, a, size: r.gamma(key, a, (size, 3)),
    "poisson": lambda r, key, a, size: r.poisson(key, a, (size, 3)),
    "binomial": lambda r, key, a, size: r.binomial(key, 100, a / 50, (size, 3)),
    "truncated_normal": lambda r, key, a, size: r.truncated_normal(key, a, a * 2, (size, 3)),
    "multinomial": lambda r, key, a, size: r.multinomial(key, 1000, a[1:], shape=(size, 2)),
    "dirichlet": lambda r, key, a, size: r.dirichlet(key, a, (size,)),
    "geometric": lambda r, key, a, size: r.geometric(key, a / 50, (size, 3)),
}


def _drawing(name, size=100):
    return lambda key, a: _DRAWS[name](get_namespace(key, a).random, key, a, size)


def _assert_same_draws(got, want):
    """Rounding may decide a rejection."""
    assert (host(got).dtype, host(got).shape) == (want.dtype, want.shape)
    assert np.isclose(host(got), want, rtol=2e-4, atol=1e-30).mean() > 0.99


@pytest.mark.sampled("jax", "tensorflow", "openvino", one_in=14)
@pytest.mark.sampled("torch", one_in=5)
@pytest.mark.parametrize("way", ["eager", "jit"])
@pytest.mark.parametrize("name", _DRAWS)
def test_one_key_gives_the_same_numbers_everywhere(xp, name, way, without_inductor):
    draw = jit(_drawing(name)) if way == "jit" else _drawing(name)
    _assert_same_draws(draw(xp.asarray(KEY), xp.asarray(_SHAPES)), _drawing(name)(KEY, _SHAPES))


@pytest.mark.sampled("onnx", one_in=2)
@pytest.mark.sampled("openvino", one_in=7)
@each_exporter
@pytest.mark.parametrize("name", _DRAWS)
@pytest.mark.deep("openvino")
def test_and_in_a_model(exporter, name):
    model = exported(exporter, _drawing(name), random.key(0), _SHAPES / 2)
    _assert_same_draws(model(KEY, _SHAPES)[0], _drawing(name)(KEY, _SHAPES))


@pytest.mark.parametrize("name", _DRAWS)
def test_a_number_depends_on_no_other_element_and_on_no_map(name):
    keys, whole = random.split(KEY, 2), _drawing(name, 20_000)(KEY, _SHAPES)
    _assert_same_draws(_drawing(name, 5)(KEY, _SHAPES), whole[:5])
    _assert_same_draws(
        vmap(_drawing(name), (0, None))(keys, _SHAPES), np.stack([_drawing(name)(k, _SHAPES) for k in keys])
    )


@pytest.mark.sampled("jax", "tensorflow", "grad.tensorflow", "grad.openvino", one_in=2)
@each_backend
@pytest.mark.parametrize("name", ["gamma", "truncated_normal"])
def test_the_gradient_is_that_of_the_quantile(backend, name):
    def judge(a):
        return st.gamma(a) if name == "gamma" else st.truncnorm(a, a * 2)

    def drawn(xp, a):
        return getattr(xp.random, name)(xp.asarray(KEY), *((a,) if name == "gamma" else (a, a * 2)), dtype=xp.float64)

    a = np.array([0.05, 0.9, 2.5, 7, 300 if name == "gamma" else 12])
    shares = judge(a).cdf(drawn(xp_keras.numpy, a))
    below, at, above = (judge(a * scale).ppf(shares) for scale in (1 - 1e-4, 1, 1 + 1e-4))
    first, *second = derivatives(backend, drawn, a, 2 if backend in ("grad.numpy", "torch") else 1)
    np.testing.assert_allclose(first, (above - below) / (2e-4 * a), rtol=1e-4)
    for got in second:
        np.testing.assert_allclose(got, (above - 2 * at + below) / (1e-4 * a) ** 2, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize(
    ("mean_of", "at", "slope"),
    [
        (lambda r, a: r.beta(KEY, a, 2.0, COUNT), 0.5, 2 / 2.5**2),
        (lambda r, a: r.chisquare(KEY, a, COUNT), 3.0, 1),
        (lambda r, a: r.t(KEY, a, COUNT) ** 2, 20.0, -2 / 18**2),
        (lambda r, a: r.dirichlet(KEY, a * np.float32([1, 0]) + 1, COUNT)[:, 0], 1.0, 1 / 9),
        (lambda r, a: r.lognormal(KEY, a, COUNT), 0.5, 0.5 * math.exp(0.125)),
        (lambda r, a: r.multivariate_normal(KEY, [0, 0], a * np.eye(2, dtype="f"), COUNT, method="eigh") ** 2, 2.0, 1),
    ],
)
def test_the_gradient_of_a_mean_is_the_true_one(mean_of, at, slope):
    assert grad(lambda a: mean_of(random, a).mean())(np.float32(at)) == pytest.approx(slope, rel=0.06)


_OUTSIDE = {
    "gamma": (lambda r, key, x: r.gamma(key, x), "a must be finite and positive"),
    "beta": (lambda r, key, x: r.beta(key, 1.0, x), "b must be"),
    "lognormal": (lambda r, key, x: r.lognormal(key, x), "sigma must be"),
    "dirichlet": (lambda r, key, x: r.dirichlet(key, x), "alpha must be"),
    "truncated_normal": (lambda r, key, x: r.truncated_normal(key, 0.0, x), "lower must be less"),
    "poisson": (lambda r, key, x: r.poisson(key, x), "lam must be from 0"),
    "binomial": (lambda r, key, x: r.binomial(key, 5, x), "p must be from 0 to 1"),
    "geometric": (lambda r, key, x: r.geometric(key, x), "p must be at most 1"),
    "multinomial": (lambda r, key, x: r.multinomial(key, 5, x), "p must be finite"),
    "multivariate_normal": (
        lambda r, key, x: r.multivariate_normal(key, [0, 0], x * x[:, None] * x, method="eigh"),
        "cov must be",
    ),
}


@pytest.mark.sampled("jax", "tensorflow", "openvino", one_in=10)
@pytest.mark.parametrize("bad", [-1.0, math.nan])
@pytest.mark.parametrize("name", _OUTSIDE)
def test_a_parameter_outside_the_domain_is_refused(xp, name, bad):
    draw, message = _OUTSIDE[name]
    with pytest.raises(ValueError, match=rf"{name}\(\) on .*{message}"):
        draw(xp.random, xp.asarray(KEY), xp.asarray(np.float32([0.5, bad])))


def test_a_count_that_could_overflow_is_refused():
    for draw in (
        lambda: random.poisson(KEY, 3e9),
        lambda: random.geometric(KEY, 1e-9),
        lambda: random.binomial(KEY, 2**24 + 1, 0.5),
    ):
        with pytest.raises(ValueError, match="A wider dtype"):
            draw()


def test_compiled_it_is_an_error_or_nan_and_the_sampler_ends(xp, without_inductor):
    given = xp.asarray(KEY), xp.asarray(np.float32([2, math.nan, -1]))
    with pytest.raises(ValueError, match="a must be finite and positive"):
        jit(_drawing("gamma"))(*given)
    if backend_of(xp) == "jax":
        import jax

        assert_same(np.isnan(jax.jit(_drawing("gamma"))(*given)).mean(0), np.array([0.0, 1, 1]))
