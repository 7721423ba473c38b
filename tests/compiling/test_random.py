"""Compiled and exported draws give the eager numbers, which are JAX's."""

import importlib

import numpy as np
import pytest

import xp_keras
import xp_keras.numpy
from tests.compiling.differentiation import derivatives, each_backend
from tests.support import BACKENDS, DEPTH
from tests.support.compare import assert_same, backend_of, host
from tests.support.exporting import each_exporter, exported
from tests.support.random_cases import ALL_DRAWS, DATA, DRAWS, IN_64_BITS, KEY, OTHER_KEY, OTHER_OPTIONS, assert_drawn
from tests.support.releases import is_before

# OpenVINO's jit warns, and lets NumPy compute, if its model is wrong.
pytestmark = pytest.mark.filterwarnings("error:jit:RuntimeWarning")
needs_openvino = pytest.mark.skipif("openvino" not in BACKENDS, reason="OpenVINO is left out")
NAMES = [*DRAWS, *[name for name in OTHER_OPTIONS if DEPTH > 1 and "complex" not in name]]


def quickly(*names):
    """Return these draws, or in a deep run all. Some compilers take a second or two over each hash."""
    return list(names) if DEPTH == 1 else NAMES


def drawing(names):
    def draws(key, *arrays):
        xp = xp_keras.get_namespace(key)
        return [ALL_DRAWS[name](xp.random, key, dict(zip(DATA, arrays, strict=True))) for name in names]

    return draws


def assert_draws(names, run):
    for key in (KEY, OTHER_KEY):
        for name, got, want in zip(names, run(key, *DATA.values()), drawing(names)(key, *DATA.values()), strict=True):
            assert_drawn(name, got, want)


@pytest.mark.deep("openvino")
@pytest.mark.deep("jax", "tensorflow")
def test_jit(xp):
    names = quickly("bits") if backend_of(xp) == "torch" else NAMES
    compiled = xp_keras.jit(drawing(names))
    assert_draws(names, lambda *arrays: compiled(*map(xp.asarray, arrays)))


@pytest.mark.skipif("torch" not in BACKENDS, reason="torch is left out")
@pytest.mark.deep
def test_dynamo_follows_the_array_class():
    import torch

    from xp_keras.torch import wrapped as xp

    names = quickly("key", "choice")
    # An older Dynamo cannot read the slots of an argument, and breaks the graph there.
    compiled = torch.compile(drawing(names), fullgraph=not is_before("torch", "2.11"), dynamic=False, backend="eager")
    assert_draws(names, lambda *arrays: compiled(*map(xp.asarray, arrays)))


@each_exporter
@pytest.mark.deep("openvino")
def test_export(exporter):
    names = quickly("key", "split", "normal", "randint") if exporter == "openvino" else NAMES
    assert_draws(names, exported(exporter, drawing(names), np.zeros(2, "uint32"), *DATA.values()))


def along_a_batch(key, x):
    xp = xp_keras.get_namespace(x)
    return xp.random.uniform(key, xp.shape(x)), xp.random.permutation(key, x)


def assert_any_batch(run):
    # A shuffle takes no sort, one or two.
    for rows in (1, 6, 1626):
        x = np.arange(3 * rows, dtype="float32").reshape(rows, 3)
        for got, want in zip(run(KEY, x), along_a_batch(KEY, x), strict=True):
            np.testing.assert_array_equal(host(got), want, strict=True)


@each_exporter
@pytest.mark.deep("openvino")
def test_export_with_a_dynamic_length(exporter):
    assert_any_batch(exported(exporter, along_a_batch, OTHER_KEY, DATA["x"], dynamic_axes={"x": {0: "batch"}}))


@pytest.mark.skipif("tensorflow" not in BACKENDS, reason="TensorFlow is left out")
def test_tensorflow_with_an_unknown_length():
    import tensorflow as tf

    specs = [tf.TensorSpec((2,), tf.uint32), tf.TensorSpec((None, 3), tf.float32)]
    assert_any_batch(tf.function(along_a_batch, input_signature=specs, autograph=False))


def moving(keys, key, flag):
    xp = xp_keras.get_namespace(keys)
    first, second, _ = xp.unstack(keys)
    return (
        key,
        xp.where(flag, first, key),
        xp.concat([keys, key[None], xp.asarray(KEY)[None]])[::-1],
        xp.take(keys, xp.astype(flag, xp.int32), axis=0),
        keys == key,
        xp.astype(xp.astype(second ^ key, xp.int32) + 1, xp.uint32),
    )


_KEYS = np.stack([KEY, OTHER_KEY, KEY + 1])


@needs_openvino
def test_keys_keep_all_bits_in_openvino():
    example = (_KEYS * 0, KEY * 0, np.array(True))
    for run in (xp_keras.jit(moving, backend="openvino"), exported("openvino", moving, *example)):
        for arguments in (example, (_KEYS, KEY, np.array(True)), (_KEYS, OTHER_KEY, np.array(False))):
            for got, want in zip(run(*arguments), moving(*arguments), strict=True):
                assert_same(got, want)


@needs_openvino
@pytest.mark.parametrize(
    "step", [lambda x: x < 5, lambda x: x >> 1, lambda x: x.astype("float32"), lambda x: x.astype("int64")]
)
def test_openvino_still_refuses_what_would_take_a_word_for_negative(step):
    for make in (lambda key: key[::-1], lambda key: key.astype("int32").astype("uint32")):
        with pytest.raises(OverflowError, match="32 bits"):
            xp_keras.jit(lambda key, make=make: step(make(key)), backend="openvino")(KEY)


@needs_openvino
@pytest.mark.parametrize("name", IN_64_BITS)
def test_narrow_does_not_let_64_random_bits_through(name):
    with pytest.raises(xp_keras.UnsupportedError, match=r"on OpenVINO.*64 random bits.*astype"):
        xp_keras.openvino.export(drawing([name]), KEY, *DATA.values(), narrow=True)


@each_backend
def test_gradients_reach_the_bounds_and_the_elements(backend):
    def total(xp, x):
        key = xp.asarray(KEY)
        return xp.sum(xp.random.uniform(key, 5, minval=x[0], maxval=x[1])) + xp.random.choice(key, x[2:])

    fractions, chosen = xp_keras.numpy.random.uniform(KEY, 5), xp_keras.numpy.random.choice(KEY, 2)
    (found,) = derivatives(backend, total, np.arange(4, dtype="float32"))
    assert_same(found, np.float32([(1 - fractions).sum(), fractions.sum(), chosen == 0, chosen == 1]))


@pytest.mark.parametrize("backend", [name for name in ("jax", "torch") if name in BACKENDS])
def test_the_backends_vmap_maps_over_keys(backend):
    xp, vmap = importlib.import_module(f"xp_keras.{backend}"), importlib.import_module(backend).vmap
    want = np.stack([xp_keras.numpy.random.uniform(key, 4) for key in _KEYS])
    np.testing.assert_array_equal(host(vmap(lambda key: xp.random.uniform(key, 4))(xp.asarray(_KEYS))), want)
