"""The stated limits: ranks, absurd sizes, memory, threads, and no crash."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.support import BACKENDS, DEPTH, assert_runs, run_python
from tests.support.compare import assert_same, backend_of, host
from tests.support.oracles import NUMPY

AT_ANY_RANK = {
    "broadcast": lambda xp, x, y: xp.add(x, y),
    "where": lambda xp, x, y: xp.where(y > 1, x, y),
    "derived": lambda xp, x, y: xp.remainder(x, y + 1),
    "broadcast_to": lambda xp, x, y: xp.broadcast_to(y, np.broadcast_shapes(x.shape, y.shape)),
    "slice": lambda xp, x, y: x[1:, ..., None, 0],
    "gather": lambda xp, x, y: x[xp.asarray([1, 0]), ..., xp.asarray([0, 0])],
    "flip": lambda xp, x, y: xp.flip(x, tuple(range(0, x.ndim, 2))),
    "transpose": lambda xp, x, y: xp.transpose(x),
    "sum": lambda xp, x, y: xp.sum(x, tuple(range(0, x.ndim, 2))),
    "max": lambda xp, x, y: xp.max(x, 3, keepdims=True),
    "argmax": lambda xp, x, y: xp.argmax(x, 2),
    "cumsum": lambda xp, x, y: xp.cumsum(x, 2),
    "sort": lambda xp, x, y: xp.sort(x, axis=0),
    "median": lambda xp, x, y: xp.median(x, (0, 4)),
    "take": lambda xp, x, y: xp.take(x, xp.asarray([1, 0, 1]), axis=2),
    "nonzero": lambda xp, x, y: xp.argwhere(x),
    "join": lambda xp, x, y: xp.stack([xp.concat([x, x], axis=3)] * 2, axis=1),
    "tile": lambda xp, x, y: xp.repeat(xp.tile(x, (2, 1, 2)), 2, axis=1),
    "pad": lambda xp, x, y: xp.pad(x, [(1, 0), *[(0, 0)] * (x.ndim - 2), (0, 2)], mode="wrap"),
    "roll": lambda xp, x, y: xp.roll(xp.tril(x), 1, axis=4),
    "matmul": lambda xp, x, y: xp.matmul(x, xp.matrix_transpose(y * xp.ones(x.shape[-1], dtype=x.dtype))),
    "fft": lambda xp, x, y: xp.abs(xp.fft.fftn(x, axes=(0, 2, 4, 6))),
    "linalg": lambda xp, x, y: xp.linalg.svdvals(x),
}


@pytest.mark.parametrize("rank", [9, 16])
@pytest.mark.parametrize("name", AT_ANY_RANK)
def test_high_ranks_work(xp, name, rank):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 9, [1 if axis % 4 == 1 else 2 for axis in range(rank)]).astype("float32")
    y = rng.integers(0, 4, [2 if axis % 2 else 1 for axis in range(rank)]).astype("float32")
    # These two mix all of their input, so a small result carries the rounding errors of the rest.
    scale = 10 if name in ("fft", "linalg") else 0
    assert_same(AT_ANY_RANK[name](xp, xp.asarray(x), xp.asarray(y)), AT_ANY_RANK[name](NUMPY, x, y), scale=scale)


def test_absurd_shapes_and_depths_raise_at_once(xp):
    x, deep, endless = xp.ones(2), 1.0, []
    for _ in range(100_000):
        deep = [deep]
    endless += [endless, endless]
    for attempt in (
        lambda: xp.zeros((10**10, 10**10)),
        lambda: xp.ones((1,) * 1000),
        lambda: xp.arange(10**18),
        lambda: xp.linspace(0, 1, 10**18),
        lambda: xp.eye(10**9),
        lambda: xp.broadcast_to(x, (10**18, 2)),
        lambda: xp.tile(x, (10**18,)),
        lambda: xp.repeat(x, 10**18),
        lambda: xp.pad(x, 10**18),
        lambda: xp.bincount(xp.asarray([10**18])),
        lambda: xp.fft.rfft(x, n=10**18),
        lambda: xp.special.multigammaln(xp.inf, 2**62),
        lambda: xp.asarray(deep),
        lambda: xp.asarray(endless),
    ):
        with pytest.raises(ValueError, match=r"too big|at most \d+ dimensions"):
            attempt()
    while deep != 1.0:  # Freeing it in one go would recurse.
        (deep,) = deep


def test_eight_threads_get_right_answers(xp):
    def work(seed):
        rng = np.random.default_rng(seed)
        for _ in range(25):
            values = rng.uniform(0.5, 2, size=(rng.integers(2, 5), 6)).astype("float32")
            got, want = (
                lib.sort(lib.exp(x) + seed, axis=1) @ x.T * lib.argmax(x)
                for lib, x in ((xp, xp.asarray(values)), (np, values))
            )
            np.testing.assert_allclose(host(got), want, rtol=2e-5)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.deep("jax", "torch", "tensorflow")
def test_many_calls_on_varied_shapes_leave_memory_and_threads_flat(backend):
    # JAX compiles for each new shape, and keeps the result in caches of its own.
    lengths = 12 if backend == "jax" else 5000
    assert_runs(f"""
        import psutil, xp_keras.{backend} as xp
        process = psutil.Process()

        def work(calls):
            for step in range(calls // 5):
                x = xp.full((step % {lengths} + 1, 2), step / 7, dtype=xp.float32)
                xp.sum(xp.reshape(xp.multiply(x, step / 3), (-1,))[1:])
            return process.memory_info().rss, process.num_threads()

        (memory, threads), (later_memory, later_threads) = work(25_000), work(100_000)
        assert later_memory - memory < 20e6, (memory, later_memory)
        assert later_threads <= threads, (threads, later_threads)
    """)


@pytest.mark.deep("jax", "torch", "tensorflow", "openvino")
@pytest.mark.parametrize("backend", BACKENDS)
def test_hostile_arguments_never_crash_or_hang(backend):
    done = run_python("-m", "tests.support.fuzz", backend, timeout=3600)
    assert done.stdout.splitlines()[-1] == "survived", done.stderr[-1500:]
    assert done.returncode == 0


@pytest.mark.deep("jax")
def test_extras_scale_as_numpys_do(xp):
    """A table of elements by bins or by elements would need terabytes here, and a Python loop hours."""
    count = 10**7 if DEPTH > 1 else 10**6
    rng = np.random.default_rng(0)
    values, labels = rng.random(count, "float32"), rng.integers(0, count // 10, count)
    edges = np.linspace(0, 1, count // 10, dtype="float32")
    x, ids, bins = map(xp.asarray, (values, labels, edges))
    assert_same(xp.bincount(ids), np.bincount(labels))
    assert_same(xp.histogram(x, bins)[0], np.histogram(values, edges)[0])
    assert_same(xp.digitize(x, bins), np.digitize(values, edges))
    assert_same(xp.isin(ids, ids[: count // 20]), np.isin(labels, labels[: count // 20]))
    assert_same(xp.unique(ids, return_inverse=True)[1], np.unique(labels, return_inverse=True)[1])
    assert_same(xp.median(x), np.median(values))
    assert_same(xp.convolve(x, x[:5]), np.convolve(values, values[:5]))
    assert_same(
        xp.correlate(x, x),
        [values.astype(float) @ values],
        dtype="float32",
        slack=500 if backend_of(xp) == "numpy" else 5,
    )


BY_DIAGONAL = {
    "diagonal": lambda xp, x, k: xp.diagonal(x, k),
    "linalg.diagonal": lambda xp, x, k: xp.linalg.diagonal(x, offset=k),
    "trace": lambda xp, x, k: xp.trace(x, k),
    "linalg.trace": lambda xp, x, k: xp.linalg.trace(x, offset=k),
    "diag": lambda xp, x, k: xp.diag(x, k),
    "tril": lambda xp, x, k: xp.tril(x, k=k),
    "triu": lambda xp, x, k: xp.triu(x, k=k),
    "eye": lambda xp, x, k: xp.eye(*x.shape, k=k),
    "tri": lambda xp, x, k: xp.tri(*x.shape, k=k),
    "tril_indices_from": lambda xp, x, k: xp.stack(xp.tril_indices_from(x, k)),
    "triu_indices": lambda xp, x, k: xp.stack(xp.triu_indices(3, k, 4)),
}


@pytest.mark.parametrize("name", BY_DIAGONAL)
def test_a_diagonal_far_outside_is_like_one_just_outside(xp, name):
    compute, x = BY_DIAGONAL[name], np.arange(1, 13, dtype="float32").reshape(3, 4)
    for k in (2**31 - 1, 2**31, -(2**31), 2**40, 2**63 - 1, 3 - 2**63, -(2**70)):
        want = compute(np, x, 9 if k > 0 else -9)
        np.testing.assert_array_equal(host(compute(xp, xp.asarray(x), k)), want, err_msg=f"k={k}")
