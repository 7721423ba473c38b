"""Calls of `xp.random`. JAX judges them, so they are apart from the table that NumPy judges."""

import functools
from types import SimpleNamespace

import numpy as np

from tests.support.cases import call, table
from tests.support.compare import assert_same, host
from tests.support.releases import jax_in_32_bits

#: Both words have their top bit set, and neither fits float32.
KEY = np.array([0x9E3779B9, 0xFFFFFFFD], "uint32")
OTHER_KEY = np.array([0x01000001, 0x80000000], "uint32")
DATA = {
    "x": np.arange(12, dtype="float32").reshape(4, 3),
    "p": np.array([0.5, 0, 2, 1], "float32"),
    "logits": np.array([[0, 1, -np.inf], [0.5, -1, 0.25]], "float32"),
    "lows": np.array([-(2**31), -5, 0, 7], "int32"),
    "highs": np.array([2**31 - 1, 1_500_000_000, 60_000, 7], "int32"),
    "top": np.array(4_000_000_000, "uint32"),
    "step": np.array(-3, "int32"),
}

#: Each takes a module such as `jax.random`, a key, and the arrays of `DATA`.
DRAWS = {
    "key": lambda r, key, d: (r.PRNGKey if hasattr(r, "PRNGKey") else r.key)(d["step"]),
    "split": lambda r, key, d: r.split(key, (2, 3)),
    "fold_in": lambda r, key, d: r.fold_in(r.fold_in(key, 2**32 - 2), d["step"]),
    "bits": lambda r, key, d: r.bits(key, (3, 5)),
    "uniform": lambda r, key, d: r.uniform(key, (7, 9)),
    "uniform between": lambda r, key, d: r.uniform(key, (3, 4), minval=1.5, maxval=d["p"] + 1),
    "normal": lambda r, key, d: r.normal(key, (300,)),
    "randint": lambda r, key, d: r.randint(key, (25, 4), d["lows"], d["highs"]),
    "bernoulli": lambda r, key, d: r.bernoulli(key, 0.3, (50,)),
    "permutation": lambda r, key, d: r.permutation(key, 20),
    "choice": lambda r, key, d: r.choice(key, d["x"], (2, 9), p=d["p"]),
    "categorical": lambda r, key, d: r.categorical(key, d["logits"], shape=(20, 2)),
}
OTHER_OPTIONS = {
    "bits of uint8": lambda r, key, d: r.bits(key, (9,), "uint8"),
    "uniform of float16": lambda r, key, d: r.uniform(key, (40,), "float16"),
    "normal of float16": lambda r, key, d: r.normal(key, (40,), "float16"),
    "normal of complex64": lambda r, key, d: r.normal(key, (5,), "complex64"),
    "randint of int8": lambda r, key, d: r.randint(key, (40,), -128, 128, "int8"),
    "randint of uint32": lambda r, key, d: r.randint(key, (40,), 5, d["top"], "uint32"),
    "randint of a wide range": lambda r, key, d: r.randint(key, (40,), -5, 2**31 - 1),
    "bernoulli high": lambda r, key, d: r.bernoulli(key, d["x"] / 12, mode="high"),
    "permutation in two sorts": lambda r, key, d: r.permutation(key, 1626),
    "permutation of rows": lambda r, key, d: r.permutation(key, d["x"]),
    "permutation of each row": lambda r, key, d: r.permutation(key, d["x"], -1, True),
    "choice of columns": lambda r, key, d: r.choice(key, d["x"], (2, 4), axis=1),
    "choice of distinct": lambda r, key, d: r.choice(key, 20, (2, 3), False),
    "choice of distinct by weight": lambda r, key, d: r.choice(key, 4, (3,), False, d["p"]),
    "categorical high": lambda r, key, d: r.categorical(key, d["x"] / 9, 0, (9, 3), mode="high"),
    "categorical of distinct": lambda r, key, d: r.categorical(key, d["x"] / 9, 0, (2, 2, 3), False),
}
IN_64_BITS = {
    "bits of uint64": lambda r, key, d: r.bits(key, (9,), "uint64"),
    "uniform of float64": lambda r, key, d: r.uniform(key, (40,), "float64"),
    "normal of float64": lambda r, key, d: r.normal(key, (40,), "float64"),
    "randint of int64": lambda r, key, d: r.randint(key, (9, 4), d["lows"], 2**63 - 1, "int64"),
}
ALL_DRAWS = DRAWS | OTHER_OPTIONS | IN_64_BITS


def _randint_without_bias(key, shape, minval, maxval, dtype="int32"):
    """JAX's numbers, with those that make its wide ranges biased drawn again, in Python's exact integers."""
    import jax

    width = max(8 * np.dtype(dtype).itemsize, 32)
    high, low = (
        np.asarray(jax.random.bits(own, shape, f"uint{width}")).astype(object) for own in jax.random.split(key)
    )
    first, end = (np.broadcast_to(bound, shape).astype(object) for bound in (minval, maxval))
    span, golden = np.maximum(end - first, 1), 0x9E3779B97F4A7C15 >> 64 - width
    again = first + ((high * 2**width + low * golden % 2**width) * span >> 2 * width)
    is_biased = (span > 2 ** (width // 2)) & (low >= 2**width // span * span)
    return np.where(is_biased, again.astype(dtype), jax.random.randint(key, shape, minval, maxval, dtype))


@functools.cache
def jaxs(name):
    """Return JAX's answer. Its defaults have 32 bits only while it has no others."""
    import jax

    if name.startswith("randint"):
        return ALL_DRAWS[name](SimpleNamespace(randint=_randint_without_bias), KEY, DATA)
    # Optimising would take most of the time.
    run = jax.jit(
        functools.partial(ALL_DRAWS[name], jax.random), compiler_options={"xla_backend_optimization_level": 0}
    )
    if name in IN_64_BITS:
        return np.asarray(run(KEY, DATA))
    with jax_in_32_bits():
        return np.asarray(run(KEY, DATA))


def assert_drawn(name, got, want):
    """Floats that were scaled or transformed may differ by rounding, and nothing else at all."""
    assert_same(got, want)
    if not name.startswith(("normal", "uniform between")):
        np.testing.assert_array_equal(host(got), want, err_msg=name)


def _key(d):
    return d.rng.integers(0, 2**32, 2, "uint32")


def _positive(d):
    return abs(d.plain((2,))) + 1


def _with_bounds(d):
    return call(_key(d), d.shape(), d.choice(None, d.dtype), *d.choice((0.0, 1.0), (-0.1, 3), (2, 1), d.plain((2,))))


_FLOAT32 = ("float32",)
#: For the tests of rows, which compare with the shared body.
RANDOM = table(
    ("random.key", ("int32",), lambda d: call(d.values(()))),
    ("random.split random.bits random.normal", _FLOAT32, lambda d: call(_key(d), d.shape())),
    ("random.fold_in", ("int32",), lambda d: call(_key(d), d.choice(d.values(()), 5))),
    ("random.uniform", _FLOAT32, _with_bounds),
    ("random.randint", ("int32",), lambda d: call(_key(d), d.shape(), d.values(()), d.choice(d.values(()), 9))),
    ("random.bernoulli", _FLOAT32, lambda d: call(_key(d), d.choice(d.array(), 0.25))),
    ("random.permutation random.choice", _FLOAT32, lambda d: call(_key(d), d.choice(d.array(1, empty=False), 5))),
    (
        "random.exponential random.laplace random.logistic random.gumbel random.cauchy",
        _FLOAT32,
        lambda d: call(_key(d), d.shape()),
    ),
    (
        "random.lognormal random.gamma random.chisquare random.t random.dirichlet random.poisson",
        _FLOAT32,
        lambda d: call(_key(d), _positive(d)),
    ),
    ("random.beta random.truncated_normal", _FLOAT32, lambda d: call(_key(d), x := _positive(d), x + 1)),
    ("random.geometric", _FLOAT32, lambda d: call(_key(d), 1 / (1 + _positive(d)))),
    (
        "random.binomial random.multinomial",
        _FLOAT32,
        lambda d: call(_key(d), np.array(9, "int32"), 1 / (1 + _positive(d))),
    ),
    ("random.multivariate_normal", _FLOAT32, lambda d: call(_key(d), d.plain((2,)), np.diag(_positive(d)))),
    ("random.categorical", _FLOAT32, lambda d: call(_key(d), d.plain((3, 4)))),
)

#: The draws whose streams are ours, or JAX's only to rounding. SciPy judges their distributions.
FURTHER_DRAWS = {
    **{
        name: lambda r, key, d, name=name: getattr(r, name)(key, (4,))
        for name in ("exponential", "laplace", "logistic", "gumbel", "cauchy")
    },
    **{
        name: lambda r, key, d, name=name: getattr(r, name)(key, [0.5, 2, 9, 30])
        for name in ("lognormal", "gamma", "chisquare", "t", "dirichlet", "poisson")
    },
    "gamma of float64": lambda r, key, d: r.gamma(key, [0.5, 2, 9, 30], dtype="float64"),
    "poisson of int64": lambda r, key, d: r.poisson(key, [0.5, 2, 9, 1e12], dtype="int64"),
    "beta": lambda r, key, d: r.beta(key, [0.5, 2, 9, 30], 3),
    "truncated_normal": lambda r, key, d: r.truncated_normal(key, [-1, 2, 9, 30], np.inf),
    "multivariate_normal": lambda r, key, d: r.multivariate_normal(key, [1, 2], [[4, 1], [1, 1]], (2,), method="svd"),
    "binomial": lambda r, key, d: r.binomial(key, [5, 50, 500, 5000], 0.7),
    "geometric": lambda r, key, d: r.geometric(key, [0.5, 0.1, 0.01, 1e-6]),
    "multinomial": lambda r, key, d: r.multinomial(key, 100, d["p"]),
    "default_rng": lambda r, key, d: r.default_rng([1, 2]).spawn(2)[1].integers(1000, size=4),
    "Generator": lambda r, key, d: np.stack([(rng := r.Generator(key)).random(2), rng.random(2)]),
}
