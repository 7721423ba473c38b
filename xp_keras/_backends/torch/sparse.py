"""torch's sparse tensors. Those of a compressed layout are read as COO."""

from typing import Any

import torch
from torch import Tensor

from xp_keras._backends.torch.hooks import is_recording
from xp_keras._core.dtypes import FULL_FLOAT
from xp_keras._core.rules import Speed
from xp_keras._core.sparse import Entries, OnSparse, SparseFormat
from xp_keras._core.transformations import sparse_outside_jit
from xp_keras._core.typing import Namespace


def _are_plain(*arrays: Tensor, **parameters: Any) -> bool:
    """Whether torch's own kernels suit the arrays. Some of their gradients for a sparse operand are dense."""
    return all(x.layout is torch.strided or (x.is_sparse and not (x.requires_grad or x.dense_dim())) for x in arrays)


def _are_alike(x1: Tensor, x2: Tensor) -> bool:
    return _are_plain(x1, x2) and x1.shape == x2.shape and x1.ndim > 0


SPARSE_RULES = (
    Speed("add", FULL_FLOAT, OnSparse(torch.add), when=_are_alike),
    Speed("subtract", FULL_FLOAT, OnSparse(torch.sub), when=_are_alike),
    Speed("multiply", FULL_FLOAT, OnSparse(lambda x1, x2: x1.coalesce() * x2.coalesce()), when=_are_alike),
    Speed("matmul", FULL_FLOAT, OnSparse(torch.sparse.mm), when=_are_plain),
    Speed("concat", FULL_FLOAT, OnSparse(lambda *arrays, axis: torch.cat(arrays, axis)), when=_are_plain),
    # With more axes, torch can mark a result as coalesced that is not sorted.
    Speed(
        "permute_dims",
        FULL_FLOAT,
        OnSparse(lambda x, axes: x.permute(axes)),
        when=lambda x, axes: len(axes) == 2 and _are_plain(x),
    ),
    Speed("expand_dims", FULL_FLOAT, OnSparse(lambda x, axis: x.unsqueeze(axis)), when=_are_plain),
)


def _without_dense_axes(entries: Entries) -> Entries:
    """Give each element of a hybrid tensor's blocks an entry of its own."""
    indices, values = entries.indices, entries.values
    within = torch.ones(values.shape[1:], dtype=torch.bool, device=values.device).nonzero().T
    indices = torch.cat([indices.repeat_interleave(within.shape[1], 1), within.repeat(1, len(values))])
    return entries._replace(indices=indices, values=values.reshape(-1))


class TensorFormat(SparseFormat):
    entry_axis = 1

    def holds(self, x: object) -> bool:
        return (
            isinstance(x, Tensor)
            and x.layout is not torch.strided
            and not x.is_nested
            and sparse_outside_jit(is_recording())
        )

    def read(self, x: Any) -> Entries:
        x = x if x.is_sparse else x.to_sparse_coo()
        # Only the values of a coalesced tensor have a gradient.
        x = x.coalesce() if x.requires_grad else x
        is_coalesced = x.is_coalesced()
        entries = Entries(
            x._indices(), x.values() if is_coalesced else x._values(), tuple(x.shape), *[is_coalesced] * 2
        )
        return _without_dense_axes(entries) if x.dense_dim() else entries

    def build(self, xp: Namespace, entries: Entries) -> Any:
        sparse_outside_jit(is_recording())
        return torch.sparse_coo_tensor(
            entries.indices,
            entries.values,
            entries.shape,
            check_invariants=False,
            is_coalesced=entries.is_unique and entries.is_sorted,
        )
