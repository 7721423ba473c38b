"""One key gives JAX's numbers on every namespace, and a call without a key is told how to get one."""

import importlib

import array_api_strict
import numpy as np
import pytest

import xp_keras
import xp_keras.numpy
from tests.support import BACKENDS
from tests.support.compare import assert_same, backend_of, host
from tests.support.random_cases import ALL_DRAWS, DATA, DRAWS, KEY, assert_drawn, jaxs
from tests.support.releases import jax_in_32_bits
from xp_keras import _primitives as prims

numpys = xp_keras.numpy.random


_RARELY_ON_JAX = pytest.mark.sampled("jax", one_in=16)


def needs(backend):
    return pytest.mark.skipif(backend not in BACKENDS, reason=f"{backend} is left out")


def drawn(xp, name):
    return ALL_DRAWS[name](xp.random, xp.asarray(KEY), {each: xp.asarray(x) for each, x in DATA.items()})


@needs("jax")
@pytest.mark.parametrize(
    "name", [*DRAWS, *[pytest.param(name, marks=_RARELY_ON_JAX) for name in ALL_DRAWS if name not in DRAWS]]
)
def test_draws_are_jaxs(xp, name):
    assert_drawn(name, drawn(xp, name), jaxs(name))


@needs("jax")
@pytest.mark.parametrize("namespace", ["jax.wrapped", "torch.wrapped", "array_api_strict"])
@pytest.mark.deep("jax")
def test_other_namespaces_draw_the_same(namespace):
    if namespace == "array_api_strict":
        xp = xp_keras.get_namespace(array_api_strict.ones(1))
    else:
        xp = importlib.import_module(f"xp_keras.{namespace}")
    for name in DRAWS:
        result = drawn(xp, name)
        assert type(result) is type(xp.ones(1))
        assert_drawn(name, result, jaxs(name))


@needs("jax")
def test_bfloat16_takes_eight_bits():
    import jax

    from xp_keras import jax as xp

    assert host(xp.random.uniform(xp.asarray(KEY), 50, xp.bfloat16)).tobytes() == (
        np.asarray(jax.random.uniform(KEY, (50,), "bfloat16")).tobytes()
    )


def test_the_hash_gives_its_authors_known_answers(xp):
    """The three vectors of Random123, as the keys' and the counters' words."""
    words = [[0, 2**32 - 1, word] for word in (0x13198A2E, 0x03707344, 0x243F6A88, 0x85A308D3)]
    want = [[0x6B200159, 0x1CB996FC, 0xC4923A9C], [0x99BA4EFE, 0xBB002BE7, 0x483DF7A0]]
    operands = [xp.asarray(np.array(each, "uint32")) for each in words]
    assert [host(x).tolist() for x in prims.threefry(xp, *operands)] == want
    crossed = prims.threefry(xp, *[xp.reshape(x, (3, 1)) for x in operands[:2]], *operands[2:])
    assert [host(x).diagonal().tolist() for x in crossed] == want


@needs("jax")
@pytest.mark.parametrize("seed", [0, -1, 2**31, 2**40 + 5, -(2**63), np.int64(-7)])
def test_a_seed_has_64_bits(xp, seed):
    import jax

    want = np.asarray(jax.random.PRNGKey(seed))
    assert_same(xp.random.key(seed), want)
    assert_same(xp.random.key(xp.asarray(seed)), want)


@needs("jax")
def test_jaxs_flags_change_nothing():
    import jax

    from xp_keras import jax as xp

    with jax_in_32_bits(), jax.threefry_partitionable(False), jax.default_prng_impl("rbg"):
        assert xp.random.key(2**40 + 5).tolist() == [256, 5]
        found = {name: drawn(xp, name) for name in ("split", "uniform")}
    for name, result in found.items():
        assert_drawn(name, result, jaxs(name))


@needs("jax")
def test_a_long_draw_is_jaxs_across_blocks(xp):
    import jax

    count, key = 2**18 + 77, xp.asarray(KEY)
    np.testing.assert_array_equal(host(xp.random.uniform(key, count)), jax.random.uniform(KEY, (count,), "float32"))
    np.testing.assert_array_equal(host(xp.random.bits(key, count)), jax.random.bits(KEY, (count,), "uint32"))


def test_shapes_without_elements_or_axes(xp):
    r, key = xp.random, xp.asarray(KEY)
    assert_same(r.split(key, 0), np.zeros((0, 2), "uint32"))
    assert_same(r.uniform(key, (3, 0)), np.zeros((3, 0), "float32"))
    assert_same(r.permutation(key, 0), np.zeros(0, "int32"))
    assert_same(r.choice(key, xp.asarray(DATA["x"]), (0,)), np.zeros((0, 3), "float32"))
    assert_same(r.uniform(key), numpys.uniform(KEY, 1)[0])
    assert_same(r.split(key, ()), numpys.split(KEY)[0])


def test_the_default_dtypes_of_parameters_change_nothing():
    wide = np.array([0.1, 0.2, 0.7])
    narrow = wide.astype("float32")
    assert_same(numpys.bernoulli(KEY, wide, (9, 3)), numpys.bernoulli(KEY, narrow, (9, 3)))
    assert_same(numpys.choice(KEY, [4, 5, 6], 9, p=wide), numpys.choice(KEY, np.arange(4, 7), 9, p=narrow))
    assert_same(numpys.categorical(KEY, wide, shape=9), numpys.categorical(KEY, narrow, shape=9))


def test_logits_keep_their_precision():
    logits = np.array([0.0, 1.0, 2.0])
    assert_same(numpys.categorical(KEY, logits - 1e9, shape=99), numpys.categorical(KEY, logits, shape=99))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "uint32", "int64", "uint64"])
def test_bounds_mean_the_same_as_numbers_and_as_arrays_of_any_dtype(dtype):
    least, greatest = np.iinfo(dtype).min, np.iinfo(dtype).max
    pairs = [(least, greatest + 1), (least, least), (least, 1), (least, 0), (greatest - 2, greatest + 1), (9, 3)]
    for low, high in pairs:
        want = numpys.randint(KEY, 60, low, high, dtype)
        assert low <= want.min() <= want.max() < max(high, low + 1)
        assert len(set(want.tolist())) >= min(high - low, 3)
        for own in ("int8", "uint8", "int32", "uint32", "int64", "uint64"):
            bounds = [np.array(x, own) if np.iinfo(own).min <= x <= np.iinfo(own).max else x for x in (low, high)]
            assert_same(numpys.randint(KEY, 60, *bounds, dtype), want)


def test_results_share_no_memory_with_arguments(xp):
    key, one = xp_keras.wrap(xp.asarray(KEY.copy())), xp_keras.wrap(xp.ones(1))
    r = xp_keras.get_namespace(key).random
    for result in (r.split(key), r.permutation(key, one), r.choice(key, one, 1, False)):
        result[...] = 0
    assert (host(key).tolist(), host(one).tolist()) == (KEY.tolist(), [1])


_MAKE_A_KEY = r".*key = xp\.random\.key\(seed\)"
BAD_CALLS = [
    (lambda r, key, xp: r.normal(0, (3,)), TypeError, "must be a key.*not the number 0" + _MAKE_A_KEY),
    (lambda r, key, xp: r.uniform(xp.asarray(7)), TypeError, r"must be a key.*not int64 of shape \(\)" + _MAKE_A_KEY),
    (lambda r, key, xp: r.split(xp.asarray([0, 7])), TypeError, "must be a key.*not int64"),
    (lambda r, key, xp: r.bits(np.random.default_rng(0)), TypeError, "not numpy.Generator" + _MAKE_A_KEY),
    (lambda r, key, xp: r.uniform(r.split(key)), TypeError, r"not several of shape \(2, 2\).*vmap"),
    (lambda r, key, xp: r.normal(size=3), TypeError, "Pass shape=" + _MAKE_A_KEY),
    (lambda r, key, xp: r.uniform(key, low=1), TypeError, "Pass minval="),
    (lambda r, key, xp: r.normal(), TypeError, "got no key" + _MAKE_A_KEY),
    (lambda r, key, xp: r.randint(0, 10), TypeError, "got no minval or maxval" + _MAKE_A_KEY),
    (lambda r, key, xp: r.key(1.5), TypeError, "seed must be one integer, not float"),
    (lambda r, key, xp: r.key(key), TypeError, "seed must be one integer, not uint32"),
    (lambda r, key, xp: r.key(2**64), OverflowError, "must fit 64 bits"),
    (lambda r, key, xp: r.fold_in(key, 2**32), OverflowError, "must fit 32 bits"),
    (lambda r, key, xp: r.fold_in(key, 0.5), TypeError, "data must be one integer, not float"),
    (lambda r, key, xp: r.uniform(key, -1), ValueError, "negative dimensions"),
    (lambda r, key, xp: r.uniform(key, 2**31), ValueError, "draw in parts"),
    (lambda r, key, xp: r.uniform(key, 3, xp.int32), TypeError, "dtype must be a real float"),
    (lambda r, key, xp: r.uniform(key, 3, maxval=xp.ones(2)), ValueError, r"maxval of shape \(2,\) cannot be broad"),
    (lambda r, key, xp: r.randint(key, 3, 0, 2.5), TypeError, "maxval must be an integer"),
    (lambda r, key, xp: r.randint(key, 3, 0, 2**31 + 1), OverflowError, "beyond the range of int32"),
    (lambda r, key, xp: r.randint(key, 3, 0, xp.asarray(2**40)), OverflowError, "beyond the range of int32"),
    (lambda r, key, xp: r.randint(key, 3, -1, 3, xp.uint8), OverflowError, "beyond the range of uint8"),
    (lambda r, key, xp: r.bernoulli(key, mode="exact"), ValueError, "mode must be one of"),
    (lambda r, key, xp: r.permutation(key, 2.5), TypeError, "must be an integer or one of its arrays"),
    (lambda r, key, xp: r.choice(key, 0), ValueError, "nothing to choose from"),
    (lambda r, key, xp: r.choice(key, 3, 4, False), ValueError, "4 cannot be chosen of 3"),
    (lambda r, key, xp: r.choice(key, 3, p=xp.ones(2)), ValueError, "one entry for each of the 3"),
    (lambda r, key, xp: r.choice(key, 2, p=xp.asarray([-1.0, 2])), ValueError, "not negative"),
    (lambda r, key, xp: r.choice(key, 2, 2, False, xp.asarray([0.0, 1])), ValueError, "at least 2 positive"),
    (lambda r, key, xp: r.categorical(key, xp.ones((2, 3)), shape=5), ValueError, "cannot be broadcast"),
]


@pytest.mark.parametrize(("call", "kind", "message"), BAD_CALLS)
def test_bad_input_gets_one_error_everywhere(xp, call, kind, message):
    with pytest.raises(kind, match=rf"^\w+\(\) on {xp._backend.title}: .*{message}"):
        call(xp.random, xp.asarray(KEY), xp)


@pytest.mark.parametrize(("name", "instead"), [("seed", "default_rng"), ("rand", "uniform")])
def test_numpys_functions_name_ours(xp, name, instead):
    with pytest.raises(AttributeError, match=rf"Use xp\.random\.{instead}\." + _MAKE_A_KEY):
        getattr(xp.random, name)


def test_a_key_of_another_library_is_to_be_converted(xp):
    other = array_api_strict.asarray(KEY) if backend_of(xp) == "numpy" else KEY
    with pytest.raises(TypeError, match=rf"{xp.__name__}\.asarray"):
        xp.random.normal(other)


@needs("jax")
def test_jaxs_typed_key_is_to_be_converted():
    import jax

    with pytest.raises(TypeError, match=r"jax\.random\.key_data"):
        xp_keras.jax.random.normal(jax.random.key(0))


def test_a_library_keeps_its_own_random():
    da = pytest.importorskip("dask.array")
    assert xp_keras.get_namespace(da.ones(1)).random is da.random


@needs("torch")
def test_draws_are_on_the_keys_device():
    from xp_keras import torch as xp

    key, data = xp.random.key(0, device="meta"), {name: xp.asarray(x, device="meta") for name, x in DATA.items()}
    assert {draw(xp.random, key, data).device.type for draw in DRAWS.values()} == {"meta"}
