"""`xp.random.default_rng`: NumPy's generator, as a container of one key."""

import copy
import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.stats
from xp_keras.numpy.random import Generator, default_rng

import xp_keras
from tests.support.compare import assert_same, backend_of, host
from tests.support.exporting import each_exporter, exported
from xp_keras import get_namespace, grad, jit, scan, vmap

_CALLS = {
    "random": (),
    "uniform": ([0, -3], 2),
    "integers": (-2, [5, 9]),
    "choice": (np.arange(5.0),),
    "standard_normal": (),
    "normal": (1, [2, 3]),
    "lognormal": (1, 0.5),
    "laplace": (1, 2),
    "logistic": (1, 2),
    "gumbel": (1, 2),
    "exponential": (3,),
    "standard_exponential": (),
    "standard_cauchy": (),
    "gamma": ([0.5, 3], 2),
    "standard_gamma": (3,),
    "beta": (2, 5),
    "chisquare": (3,),
    "standard_t": (3,),
    "dirichlet": ([1, 2, 3],),
    "multivariate_normal": ([1, 2], [[2, 1], [1, 1]]),
    "poisson": ([3, 30],),
    "binomial": ([10, 100], 0.3),
    "geometric": (0.2,),
    "multinomial": (20, [0.2, 0.3, 0.1]),
}


def test_every_method_takes_numpys_arguments():
    methods = [name for name in vars(Generator) if not name.startswith("_")]
    assert set(methods) == {*_CALLS, "spawn", "bytes", "permutation", "permuted", "shuffle"}
    for name in methods:
        signature = inspect.signature(getattr(Generator, name))
        header = inspect.getdoc(getattr(np.random.Generator, name)).partition("\n\n")[0]
        places = [header.find(each, len(name)) for each in signature.parameters if each not in ("self", "dtype")]
        assert -1 not in places, name


@pytest.mark.parametrize("name", _CALLS)
def test_a_method_has_numpys_shapes_and_distribution(name):
    ours, theirs = (getattr(rng, name) for rng in (default_rng(1), np.random.default_rng(1)))
    one = ours(*_CALLS[name])
    assert (type(one), one.shape) == (np.ndarray, np.shape(theirs(*_CALLS[name])))
    got, want = (draw(*_CALLS[name], size=(4000, 2)) for draw in (ours, theirs))
    assert got.shape == want.shape
    assert got.dtype.name == {"f": "float64" if name == "choice" else "float32", "i": "int32"}[want.dtype.kind]
    assert scipy.stats.ks_2samp(got, want).pvalue.min() > 1e-4
    assert ours(*_CALLS[name], dtype=want.dtype).dtype == want.dtype


def test_integers_reach_their_endpoint_and_refuse_an_empty_range():
    rng = default_rng(0)
    assert set(rng.integers(254, 255, 50, "uint8", endpoint=True).tolist()) == {254, 255}
    assert set(rng.integers(2, size=50, dtype=bool).tolist()) == {False, True}
    with pytest.raises(ValueError, match=r"integers\(\) on NumPy: low must be less than high"):
        rng.integers(3, 3)


def test_seeds():
    firsts = [float(default_rng(seed).random()) for seed in (0, 1, [0, 1], [1, 0], 2**70, None, None)]
    assert len(set(firsts)) == len(firsts)
    assert float(default_rng(xp_keras.numpy.random.key(1)).random()) == firsts[1]
    assert default_rng(rng := default_rng(0)) is rng
    assert len({float(each.random()) for each in (*rng.spawn(2), *rng.spawn(2), rng)}) == 5


def _program(rng):
    return rng.normal(1, 2, 3), rng.integers(0, 100, 4), rng.permutation(5)


def _assert_like_numpys(got, turns):
    rng = default_rng(7)
    for ours, theirs in zip(got, [_program(rng) for _ in range(turns)][-1], strict=True):
        assert_same(ours, theirs)


def test_one_seed_gives_the_same_everywhere_also_after_pickling(xp):
    rng = xp.random.default_rng(7)
    _assert_like_numpys(_program(rng), 1)
    for each in (pickle.loads(pickle.dumps(rng)), copy.deepcopy(rng), rng):
        assert type(each.key) is type(rng.key)
        _assert_like_numpys(_program(each), 2)


def test_it_advances_through_jit(xp, without_inductor):
    rng, twin, compiled = xp.random.default_rng(7), default_rng(7), jit(lambda rng: rng.random(2))
    for draw in (compiled, compiled, lambda rng: rng.random(2)):
        assert_same(draw(rng), twin.random(2))


def _walk(rng, x):
    return scan(lambda rng, row: (rng, row + rng.uniform()), rng, x)


@pytest.mark.sampled("jax", "tensorflow", "openvino")
def test_a_loop_carries_it(xp, without_inductor):
    twin = default_rng(7)
    rng, steps = jit(_walk)(xp.random.default_rng(7), xp.zeros(3, dtype=xp.float32))
    assert_same(steps, np.stack([twin.uniform() for _ in range(3)]))
    assert_same(rng.key, twin.key)


@each_exporter
def test_a_model_takes_and_returns_its_key(exporter):
    twin = default_rng(7)
    key, value = exported(exporter, lambda rng: (rng, rng.random(2)), default_rng(0))(twin.key)
    assert_same(value, twin.random(2))
    assert_same(key, twin.key)


def test_it_advances_once_under_grad_and_is_refused_where_rows_would_share_it(xp):
    rng, twin, x = xp.random.default_rng(7), default_rng(7), xp.ones(3, dtype=xp.float32)
    assert_same(grad(lambda x, rng: get_namespace(x).sum(rng.normal(0, x)))(x, rng), twin.standard_normal(3))
    assert_same(rng.key, twin.key)
    with pytest.raises(xp_keras.TracingError, match=r"changes .*key"):
        vmap(lambda x: x + rng.random())(x)


def test_shuffling(xp):
    rng, x, items = xp.random.default_rng(0), np.arange(12, dtype="float32").reshape(4, 3), list("abcdefgh")
    rng.shuffle(items)
    assert sorted(items) == list("abcdefgh") != items
    rng.shuffle(shuffled := xp_keras.wrap(xp.asarray(x.copy())))
    assert sorted(shuffled.tolist()) == x.tolist() != shuffled.tolist()
    by_row, whole = host(rng.permuted(xp.asarray(x), axis=1)), host(rng.permuted(xp.asarray(x)))
    assert np.sort(by_row).tolist() == x.tolist() != by_row.tolist()
    assert np.sort(whole, None).tolist() == x.ravel().tolist() != np.sort(whole).ravel().tolist()
    if backend_of(xp) == "jax":
        with pytest.raises(TypeError, match="takes no writes"):
            rng.shuffle(xp.asarray(x))


def test_threads_never_draw_from_one_key():
    rng = default_rng(0)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: rng.bytes(8), range(200)))) == 200


def test_what_numpys_programs_also_do():
    rng = default_rng(np.random.SeedSequence(3))
    assert set(rng.choice(["a", "b"], 40)) == {"a", "b"}
    assert sorted(rng.permutation(np.array(["a", "b", "c"]))) == ["a", "b", "c"]
    assert rng.multinomial(10**9, [0.999995, 0])[1] == pytest.approx(5000, rel=0.1)
    for draw in (lambda: rng.random(3, out=np.empty((2, 3))), lambda: rng.integers(7, dtype=bool)):
        with pytest.raises(ValueError, match=r"out has the shape|a boolean is"):
            draw()


@pytest.mark.sampled("jax", "tensorflow", "openvino", one_in=3)
def test_variables_in_very_different_units_keep_their_variances(xp):
    spreads = np.array([1, 1e-2, 1e3, 0])
    x = host(
        xp.random.default_rng(0).multivariate_normal(
            np.zeros(4), (np.eye(4) + 1) / 2 * np.outer(spreads, spreads), 4000
        )
    )
    np.testing.assert_allclose(x.std(0), spreads, rtol=0.05)
