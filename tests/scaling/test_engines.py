"""Generic code leaves data where a distributed engine put it. Each test starts and stops its own engine."""

import sys
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.array as da
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster, get_task_stream

import xp_keras
from tests.scaling import programs
from tests.support import run_python
from tests.support.cases import check, check_all, lookup
from tests.support.extra_cases import EXTRAS
from xp_keras._functions.extras import ALIASES
from xp_keras.testing import assert_close


@pytest.mark.deep
def test_four_jax_devices():
    done = run_python("-m", "tests.scaling.jax_run", environment={"JAX_NUM_CPU_DEVICES": "4", "JAX_PLATFORMS": "cpu"})
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.deep
def test_two_torch_processes(tmp_path):
    def run(rank):
        loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
        return run_python("-m", "tests.scaling.torch_run", rank, (tmp_path / "store").as_uri(), environment=loopback)

    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(run, "01"))
    assert [done.returncode for done in runs] == [0, 0], "\n".join(done.stderr[-2000:] for done in runs)


def _never_compute(*args, **kwargs):
    raise AssertionError("the array was computed")


@pytest.mark.deep
def test_a_dask_cluster_of_two_workers():
    data = programs.table(4001)
    addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **addresses) as cluster, Client(cluster) as client:
        x = client.persist(da.from_array(data, chunks=(500, -1)))
        with dask.config.set(scheduler=_never_compute):
            lazy = programs.standardised_covariance(x)
        with get_task_stream() as stream:
            result = lazy.compute()
    assert_close(result, programs.expected_covariance(data), atol=1e-12)
    assert len({task["worker"] for task in stream.data}) == 2
    assert max(task["nbytes"] for task in stream.data) < data.nbytes / 4


@pytest.mark.sampled(one_in=8)
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("case", [case for case in EXTRAS if case.name not in ALIASES], ids=lambda case: case.name)
def test_an_extra_stays_lazy_on_dask_and_matches_numpy(case):
    if case.name in programs.MISSING_ON_DASK:
        with pytest.raises(xp_keras.UnsupportedError, match="the library has no such function"):
            check_all(xp_keras.get_namespace(da.ones(1)), case, ["float32"])
        return
    xp, dtype = xp_keras.get_namespace(da.ones(1)), "float32" if "float32" in case.dtypes else case.dtypes[0]

    def in_chunks(x):
        if isinstance(x, list | tuple):
            return type(x)(map(in_chunks, x))
        return (
            x.rechunk(-1 if case.name in programs.NEED_WHOLE_CHUNKS else 3) if isinstance(x, da.Array) and x.size else x
        )

    def run(*args, **kwargs):
        with dask.config.set(scheduler="sync" if case.name in programs.COMPUTE_ON_DASK else _never_compute):
            return lookup(xp, case.name)(*in_chunks(args), **{name: in_chunks(x) for name, x in kwargs.items()})

    # A lazy array's values are checked late, and Dask's own `min` and `max` fail on arrays without elements.
    examples = [(dtype, call) for _, call in case.examples([dtype]) if case.checks_values(call)]
    if case.name in ("linalg.expm", "linalg.sqrtm"):
        # Dask solves no stack.
        examples = [(dtype, call.map(lambda x: x.reshape(-1, *x.shape[-2:])[0])) for _, call in examples]
    assert examples
    with dask.config.set(scheduler="sync"):
        for example in examples[:2]:
            check(xp, case, *example, run=run)


def test_a_check_under_grad_is_made_at_once():
    places = da.asarray([7])
    with pytest.raises(IndexError, match="on Dask"):
        xp_keras.grad(lambda x: xp_keras.get_namespace(x).at(x)[places].set(9.0).sum())(da.ones(6))


def test_dask_takes_the_first_element_of_a_chunk():
    x = da.arange(5, chunks=5)
    xp = xp_keras.get_namespace(x)
    padded = xp.pad(x, 1, mode="wrap")
    assert (padded.shape, int(padded[-1])) == ((7,), 0)


@pytest.mark.parametrize(
    ("call", "good", "bad"),
    [
        ("at(x)[v].set(9.0)", 4, 5),
        ("at(x)[v].add(9.0)", -5, -6),
        ("quantile(x, v)", 0.5, 1.5),
        ("choose(v, [x, -x])", 1, 2),
    ],
)
def test_a_lazy_check_raises_when_the_result_is_computed(call, good, bad):
    def run(library, value):
        x = library.arange(5.0)
        with dask.config.set(scheduler=_never_compute):
            return eval(f"xp.{call}", {"xp": xp_keras.get_namespace(x), "x": x, "v": library.asarray([value])})

    np.testing.assert_allclose(run(da, good).compute(), run(np, good))
    lazy = run(da, bad)
    with pytest.raises(IndexError, match="on Dask: an index is out of range, or"):
        lazy.compute()
