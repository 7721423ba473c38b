"""`size=` and `fill_value=`, with which a shape no longer depends on values."""

import numpy as np
import pytest

import xp_keras
from tests.support import BACKENDS
from tests.support.compare import host
from tests.support.exporting import each_exporter, exported
from xp_keras import get_namespace

A, B = np.int32([[3, 0, 5], [3, 7, 0]]), np.int32([7, 1, 3, 3])
#: Each call, and its results with a size of 5 and the default padding.
CALLS = {
    "nonzero": (lambda xp, a, b, **size: xp.nonzero(a, **size), [[0, 0, 1, 1, 0], [0, 2, 0, 1, 0]]),
    "where": (lambda xp, a, b, **size: xp.where(b > 2, **size), [[0, 2, 3, 0, 0]]),
    "flatnonzero": (lambda xp, a, b, **size: [xp.flatnonzero(a == 0, **size)], [[1, 5, 0, 0, 0]]),
    "argwhere": (lambda xp, a, b, **size: [xp.argwhere(a > 4, **size)], [[[0, 2], [1, 1], [0, 0], [0, 0], [0, 0]]]),
    "extract": (lambda xp, a, b, **size: [xp.extract(a > 4, a, **size)], [[5, 7, 0, 0, 0]]),
    "compress": (lambda xp, a, b, **size: [xp.compress(b[:2] < 5, a, 0, **size)], [[[3, 7, 0], *[[0, 0, 0]] * 4]]),
    "unique_values": (lambda xp, a, b, **size: [xp.unique_values(b, **size)], [[1, 3, 7, 1, 1]]),
    "unique_counts": (lambda xp, a, b, **size: xp.unique_counts(a, **size), [[0, 3, 5, 7, 0], [2, 2, 1, 1, 0]]),
    "unique_all": (lambda xp, a, b, **size: xp.unique_all(b, **size)[:2], [[1, 3, 7, 1, 1], [1, 2, 0, 1, 1]]),
    "unique": (lambda xp, a, b, **size: [xp.unique(a.T, axis=0, **size)], [[[0, 7], [3, 3], [5, 0], [0, 7], [0, 7]]]),
    "union1d": (lambda xp, a, b, **size: [xp.union1d(a[1], b, **size)], [[0, 1, 3, 7, 0]]),
    "intersect1d": (lambda xp, a, b, **size: [xp.intersect1d(a, b, **size)], [[3, 7, 3, 3, 3]]),
    "setdiff1d": (lambda xp, a, b, **size: [xp.setdiff1d(a, b, **size)], [[0, 5, 0, 0, 0]]),
    "setxor1d": (lambda xp, a, b, **size: [xp.setxor1d(a, b, **size)], [[0, 1, 5, 0, 0]]),
    "repeat": (lambda xp, a, b, **size: [xp.repeat(b, b // 7 * 2 + b // 3 % 2, **size)], [[7, 7, 3, 3, 3]]),
}


def everything(a, b):
    xp, options = get_namespace(a), ({"size": 5}, {"size": 2}, {"size": 5, "fill_value": -1}, {"size": 0})
    return {name: [list(call(xp, a, b, **each)) for each in options] for name, (call, _) in CALLS.items()}


def assert_right(results):
    for name, (padded, cut, filled, none) in results.items():
        call, want = CALLS[name]
        whole = call(xp_keras.numpy, A, B)[0].tolist()
        assert [host(x).tolist() for x in padded] == want, name
        assert [host(x).tolist() for x in cut] == [each[:2] for each in want], name
        assert host(filled[0])[: len(whole)].tolist() == whole, name
        assert (host(filled[0])[len(whole) :] == -1).all(), name
        assert all(x.shape[0] == 0 for x in none), name


@pytest.mark.usefixtures("without_inductor")
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.deep("tensorflow")
@pytest.mark.deep("torch", "jax")
def test_a_size_makes_a_function_compile(backend):
    xp = getattr(xp_keras, backend)
    assert_right(xp_keras.jit(everything)(xp.asarray(A), xp.asarray(B)))


@pytest.mark.parametrize("backend", [name for name in BACKENDS if name != "jax"])
def test_a_size_works_eagerly_and_on_nothing(backend):
    xp = getattr(xp_keras, backend)
    assert_right(everything(xp.asarray(A), xp.asarray(B)))
    values, counts = xp.unique_counts(xp.asarray(B[:0]), size=2, fill_value=9)
    assert (host(values).tolist(), host(counts).tolist()) == ([9, 9], [0, 0])


@each_exporter
def test_a_size_gives_a_model_fixed_outputs(exporter):
    got = exported(exporter, everything, A, B)(A, B)
    assert_right(xp_keras.tree.unflatten(xp_keras.tree.flatten(everything(A, B))[1], got))


def test_a_size_can_be_mapped():
    found = xp_keras.vmap(lambda row: get_namespace(row).unique_values(row, size=3, fill_value=-1))(A)
    assert found.tolist() == [[0, 3, 5], [0, 3, 7]]


@pytest.mark.skipif("jax" not in BACKENDS, reason="JAX is the judge")
@pytest.mark.parametrize("name", ["nonzero", "argwhere", "unique_counts", "unique_all", "unique", "union1d"])
def test_the_padding_is_jaxs(name):
    import jax.numpy as jnp

    call, want = CALLS[name]
    assert [x.tolist() for x in call(jnp, jnp.asarray(A), jnp.asarray(B), size=5)] == want


def test_a_bad_size_is_refused():
    with pytest.raises(ValueError, match="negative"):
        xp_keras.numpy.nonzero(A, size=-1)
    with pytest.raises(TypeError, match="size must be an integer"):
        xp_keras.numpy.unique(A, size=2.5)
