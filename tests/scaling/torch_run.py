"""Checks for one of two torch processes, which meet through a file and talk over loopback."""

import datetime
import random
import sys

import numpy as np
import pytest
import torch
import torch.distributed as dist
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import DTensor, Partial, Shard, distribute_tensor
from torch.distributed.tensor.debug import CommDebugMode

import xp_keras
from tests.scaling import programs
from tests.support import DEPTH
from tests.support.cases import check_all, lookup
from tests.support.extra_cases import EXTRAS
from tests.support.sampling import sample
from tests.support.standard_cases import STANDARD
from xp_keras.testing import assert_close

_DATA = programs.table(41)
# The DTensor of torch 2.11 has no `!=`.
_HAS_EVERY_OPERATOR = torch.__version__ >= "2.13"


def with_collectives(function, *arguments):
    with CommDebugMode() as mode:
        result = function(*arguments)
    return result, {str(op).rpartition(".")[2] for op in mode.get_comm_counts()}


def agree(got, want):
    assert isinstance(xp_keras.unwrap(got), DTensor)
    assert_close(got, want, rtol=1e-9, atol=1e-9, check_namespace=False, check_dtype=False)


def check_programs(shard):
    x, y = shard(torch.tensor(_DATA)), shard(torch.tensor(np.nan_to_num(_DATA)))
    for given in (x, xp_keras.wrap(x)):
        result, used = with_collectives(programs.standardised_covariance, given)
        assert used == {"all_reduce"}, used
        agree(result, programs.expected_covariance(_DATA))
    assert with_collectives(DTensor.full_tensor, x)[1] == {"all_gather_into_tensor"}
    gathering = []
    for call in programs.STAY_SHARDED + programs.MAY_GATHER * _HAS_EVERY_OPERATOR:
        result, used = with_collectives(programs.evaluate, call, x, y)
        agree(result, programs.expected(call, _DATA))
        is_sharded = len(_DATA) not in result.shape or result.placements[0].is_shard()
        gathering += [call] * (call in programs.STAY_SHARDED and not (is_sharded and used <= {"all_reduce"}))
    assert set(gathering) <= set(programs.GATHER_ON_OLD_TORCH * (torch.__version__ < "2.11")), gathering


def check_shards_that_would_branch_apart(shard):
    """Only one process holds the value that takes a kernel the long way."""
    xp, x = xp_keras.torch, np.array([7.5, -1.25, np.nan, 3.0])
    for name in ("remainder", "floor_divide", "fmod"):
        agree(getattr(xp, name)(shard(torch.tensor(x)), 2.0), getattr(np, name)(x, 2.0))
    matrices = np.stack([np.diag([1.0, 2.0, 3.0]), np.diag([1e200, 1e200, 1e-200])])
    agree(xp.linalg.det(shard(torch.tensor(matrices))), np.array([6.0, 1e200]))
    for factorise in (xp.linalg.inv, xp.linalg.cholesky, lambda x: xp.linalg.solve(x, x)):
        with pytest.raises(np.linalg.LinAlgError):
            factorise(shard(torch.tensor(np.stack([np.eye(2), np.zeros((2, 2))]))))


def check_what_the_collectives_lack(shard):
    xp, z = xp_keras.torch, np.array([[2 + 1j, 1], [0, 3j]])
    agree(xp.prod(shard(torch.tensor(z[0]))), np.prod(z[0]))
    factors = shard(torch.tensor([[1e-200, 1e-200], [2, 3]], dtype=torch.float64)).requires_grad_()
    for product in (xp.prod(factors, axis=1), xp.cumulative_prod(factors, axis=1)[:, -1]):
        (slopes,) = torch.autograd.grad(xp.sum(product), factors)
        agree(slopes / factors.detach().flip(1), np.ones((2, 2)))
    sides = np.array([[2.0, 3], [4, 1e200]])
    for function, want in [
        (xp.asinh, sides / np.hypot(sides, 1)),
        (lambda x: xp.atan2(x, x.detach()), np.full((2, 2), 0.5)),
        (lambda x: xp.hypot(x, x) / x.detach(), np.full((2, 2), 2**0.5)),
        (lambda x: xp.abs(x * (1 + 1j)) / x.detach(), np.full((2, 2), 2**0.5)),
    ]:
        x = shard(torch.tensor(sides)).requires_grad_()
        agree(torch.autograd.grad(xp.sum(function(x)), x)[0] * x.detach(), want)
    agree(xp.linalg.det(shard(torch.tensor(z))), np.linalg.det(z))
    n = np.arange(6, dtype="int16").reshape(2, 3)
    agree(xp.add(shard(torch.tensor(n)), shard(torch.tensor(n[0]))), n + n[0])
    for values in (n[0], n[0] / np.float32(2)):
        agree(xp.histogram(shard(torch.tensor(values)), shard(torch.tensor(n[0])))[0], np.histogram(values, n[0])[0])
    a, b = np.triu(np.ones((1, 2, 2))), np.arange(8.0).reshape(2, 2, 2)
    agree(xp.linalg.solve_triangular(shard(torch.tensor(a)), shard(torch.tensor(b))), np.linalg.solve(a, b))


def check_a_reshape_across_shards(shard):
    """DTensor's own reshape leaves every second element on each process here."""
    xp, z = xp_keras.torch, np.array([3, 1j, 3, 2, 1j, 0]).reshape(3, 2)
    flat = xp.reshape(shard(torch.tensor(z), 1), (-1,))
    agree(xp.diff(flat), np.diff(z.ravel()))
    agree(xp.unique_values(flat), np.unique(z))
    agree(xp.diff(shard(torch.tensor(z), 1).reshape(-1)), np.diff(z.ravel()))


def check_views_as_several_dtypes(shard):
    n = np.arange(7, dtype="int32")
    shard(torch.tensor(n), None).view(torch.int16)  # DTensor remembers this result's shape
    for dtype in ("float32", "uint32"):
        agree(xp_keras.torch.view(shard(torch.tensor(n), None), dtype), n.view(dtype))


def check_partial_sums(mesh):
    def partial(*parts):
        return DTensor.from_local(torch.tensor([parts[mesh.get_local_rank()]]), mesh, [Partial()])

    xp = xp_keras.torch
    assert_close(xp.add(partial(2**60, 2), 1), np.array([2**60 + 3]), check_namespace=False)
    agree(xp.astype(partial(4097.0, -4096.0), xp.float16), np.ones(1))
    agree(xp.asarray(partial(4097.0, -4096.0), dtype=xp.float16), np.ones(1))
    written = partial(1.0, 2.0)
    xp.at(written)[0].set(5.0, copy=False)
    agree(written, np.array([5.0]))


def check_gradients(shard):
    xp, x = xp_keras.torch, torch.tensor([[2.0, 0.0], [-3.0, 4.0], [5.0, 6.0]])
    for f in (
        xp.prod,
        lambda x: xp.cumulative_prod(x, axis=1),
        lambda x: xp.copysign(x, 1 - x),
        lambda x: xp.segment_max(x, torch.tensor([0, 1, 0]), 2),
    ):
        leaves = shard(x).requires_grad_(), x.clone().requires_grad_()
        agree(*[torch.autograd.grad(xp.sum(f(leaf)), leaf)[0] for leaf in leaves])


def check_every_function(shard):
    """A function gives NumPy's result for sharded arguments too, along whichever axis, and beside replicated ones."""
    xp, choices = xp_keras.torch, random.Random(0)
    for case in sample(STANDARD + EXTRAS, 8):

        def run(*args, case=case, **kwargs):
            return lookup(xp, case.name)(*map(spread, args), **{name: spread(x) for name, x in kwargs.items()})

        def spread(x):
            if torch.is_tensor(x):
                return shard(x, choices.choice([0, 0, None, *range(x.ndim)]))
            return type(x)(map(spread, x)) if isinstance(x, list | tuple) else x

        dtypes = [dtype for dtype in ("float32", "int32", "bool", "complex64") if dtype in case.dtypes]
        check_all(xp, case, dtypes[: 1 if DEPTH == 1 else None] or case.dtypes[:1], run=run)


def main(rank, meeting_place):
    torch.set_num_threads(1)
    dist.init_process_group("gloo", meeting_place, datetime.timedelta(seconds=60), world_size=2, rank=int(rank))
    try:
        mesh = init_device_mesh("cpu", (2,))

        def shard(x, axis=0):
            placements = [Shard(axis)] if x.ndim and axis is not None else None
            return distribute_tensor(x, mesh, placements, src_data_rank=None)

        check_programs(shard)
        if _HAS_EVERY_OPERATOR:
            check_shards_that_would_branch_apart(shard)
            check_what_the_collectives_lack(shard)
            check_a_reshape_across_shards(shard)
            check_views_as_several_dtypes(shard)
            check_partial_sums(mesh)
            check_gradients(shard)
            check_every_function(shard)
    finally:
        dist.destroy_process_group()


if __name__ == "__main__":
    main(*sys.argv[1:])
