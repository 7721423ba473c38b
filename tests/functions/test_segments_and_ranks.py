"""What the table of cases is too small to show of the segment reductions, `bincount(length=)` and `top_k`."""

import contextlib
import tracemalloc

import numpy as np
import pytest

import xp_keras
from tests.sparse.support import as_coo
from tests.support import BACKENDS
from tests.support.compare import assert_same, backend_of, host
from tests.support.releases import jax_in_32_bits
from tests.support.scatter_cases import top_k

AWKWARD = np.array([0.0, -0.0, np.nan, 1, -np.nan, np.inf, 0, -np.inf, 1, np.nan, np.inf, -np.inf, -0.0], "float32")


def crowded(count, segments):
    """Return tenths, of which most go to two segments by turns, with their exact sums."""
    ids = np.where(np.arange(count) % 16 == 5, np.arange(count) % (segments + 3), np.arange(count) % 2 * 7)
    data = np.full(count, 0.1, "float32")
    return data, ids.astype("int32"), np.bincount(ids, data, segments)[:segments]


@pytest.mark.parametrize("segments", [10, 200_000])
def test_a_long_float32_sum_keeps_its_digits(xp, segments):
    data, ids, want = crowded(400_000, segments)
    with jax_in_32_bits() if backend_of(xp) == "jax" else contextlib.nullcontext():
        # Inductor takes seconds, and compiles the same steps in float64.
        for run in (lambda function: function, xp_keras.jit)[: 1 if backend_of(xp) == "torch" else 2]:
            got = run(lambda data, ids: xp.segment_sum(data, ids, segments))(xp.asarray(data), xp.asarray(ids))
            np.testing.assert_allclose(host(got), want, rtol=3e-5)


@pytest.mark.skipif("numpy" not in BACKENDS, reason="only NumPy's memory can be traced")
def test_memory_grows_with_the_data_plus_the_segments():
    xp, data = xp_keras.numpy, np.ones(100_000, "float32")
    ids = np.arange(len(data))
    tracemalloc.start()
    xp.segment_sum(data, ids, len(data)), xp.segment_max(data, ids, len(data)), xp.top_k(data, 1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * data.nbytes


@pytest.mark.skipif("jax" not in BACKENDS, reason="JAX is the judge")
def test_jax_agrees_on_ids_out_of_range_and_on_empty_segments(xp):
    import jax

    ids, weights = np.array([3, -1, 0, 3, 9, 4, -7]), np.arange(7.0, dtype="float32")
    for name in ("segment_sum", "segment_max", "segment_min"):
        for data in (weights, weights.astype("int16")):
            got = getattr(xp, name)(xp.asarray(data), xp.asarray(ids), 4)
            assert_same(got, np.asarray(getattr(jax.ops, name)(data, ids, 4)))
    assert host(xp.one_hot(xp.asarray(ids), 4, axis=0)).tolist() == jax.nn.one_hot(ids, 4, axis=0).tolist()
    for given in (None, weights):
        want = np.asarray(jax.numpy.bincount(ids, given, 9, length=4))
        got = xp.bincount(xp.asarray(ids), None if given is None else xp.asarray(given), 9, length=4)
        assert host(got).tolist() == want.tolist()


def test_an_id_beyond_32_bits_is_dropped(xp):
    for ids in (np.array([2**32 + 1, 1, -(2**32) + 1]), np.array([2**63 + 1, 1, 2**64 - 1], "uint64")):
        assert host(xp.segment_sum(xp.asarray([1, 2, 4]), xp.asarray(ids), 2)).tolist() == [0, 2]
        assert host(xp.one_hot(xp.asarray(ids), 2)).sum(0).tolist() == [0, 1]
    assert host(xp.bincount(xp.asarray(ids), length=2)).tolist() == [0, 1]


def test_bincount_keeps_each_row_of_a_batch_to_its_length(xp):
    x, want = xp.asarray([[0, 5, 2], [3, 1, 1]]), [[1, 0, 1], [0, 2, 0]]
    assert host(xp.bincount(x, length=3)).tolist() == want
    assert host(xp.bincount(x, length=0)).shape == (2, 0)
    if backend_of(xp) in ("torch", "tensorflow"):
        assert as_coo(xp.bincount(x, length=3, sparse=True)).dense().tolist() == want


def _samples():
    rng = np.random.default_rng(0)
    long = rng.integers(-2000, 2000, 40_000).astype("float32")
    yield from [(AWKWARD, k) for k in (1, 4, 9, 13)]
    yield np.stack([AWKWARD, np.arange(13, dtype="float32"), np.full(13, np.nan, "float32")]), 4
    yield np.array([-1, -0.0, 0.0, -2], "float32"), 1
    yield long, 25
    yield np.where(np.arange(len(long)) == 30_000, np.finfo("float32").min, -np.inf).astype("float32"), 4
    yield np.where(long == 7, -np.nan, long), 4
    yield np.append(long[2:], np.float32([3000, -3000])), 4
    yield np.where(long == 7, np.nan, long), 25
    yield np.array([2**62, 2**62 + 1, -(2**63), 2**62 + 1]), 3


@pytest.mark.parametrize("mode", ["largest", "smallest"])
def test_nan_is_the_greatest_and_ties_keep_their_order(xp, mode):
    for x, k in _samples():
        found, (values, indices) = xp.top_k(xp.asarray(x), k, mode=mode), top_k(x, k, mode=mode)
        assert_same(found.indices, indices)
        assert host(found.values).tobytes() == values.tobytes()


def test_subnormal_numbers_are_ranked(xp):
    x = xp.asarray(np.array([0, 1e-44, 3e-44, -1e-44], "float32"))
    assert host(xp.top_k(x, 3).indices).tolist() == [2, 1, 0]


@pytest.mark.parametrize(
    ("name", "arguments", "kind", "text"),
    [
        ("segment_sum", ([1, 2], [0], 2), ValueError, "an id for each row"),
        ("segment_max", ([1, 2], [0.0, 1.0], 2), TypeError, "segment_ids must be integers"),
        ("segment_min", ([1, 2], [0, 1], -1), ValueError, "negative"),
        ("segment_sum", ([1, 2], [0, 1], 2.0), TypeError, "num_segments must be an integer"),
        ("segment_sum", ([True], [0], 2), TypeError, "not bool"),
        ("top_k", ([1, 2], 3), ValueError, "between 0 and the length"),
        ("top_k", ([1, 2], -1), ValueError, "between 0 and the length"),
        ("top_k", ([1, 2], 1, -1, "most"), ValueError, "mode must be one of"),
        ("top_k", ([1j], 1), TypeError, "real arrays"),
        ("one_hot", ([0.5], 2), TypeError, "must be integers"),
    ],
)
def test_bad_input_is_named(xp, name, arguments, kind, text):
    with pytest.raises(kind, match=rf"^{name}\(\) on \w+: .*{text}"):
        getattr(xp, name)(*arguments)
