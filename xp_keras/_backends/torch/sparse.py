"""torch's sparse tensors. Those of a compressed layout are read as COO."""

from typing import Any

import torch
from torch import Tensor

from xp_keras._core.sparse import Entries, SparseFormat
from xp_keras._core.typing import Kernel

_FULL_FLOATS = (torch.float32, torch.float64)


def _is_plain(x: Tensor) -> bool:
    """Whether torch's own kernels suit `x`. Some of their gradients for a sparse operand are dense."""
    if x.layout is torch.strided:
        return True
    return x.is_sparse and x.dtype in _FULL_FLOATS and not (x.requires_grad or x.dense_dim())


def _on_alike(function: Kernel) -> Kernel:
    def kernel(x1: Tensor, x2: Tensor) -> Tensor | None:
        are_alike = _is_plain(x1) and _is_plain(x2) and x1.shape == x2.shape and x1.dtype == x2.dtype and x1.ndim
        return function(x1, x2) if are_alike else None

    return kernel


def _matmul(x1: Tensor, x2: Tensor) -> Tensor | None:
    return torch.sparse.mm(x1, x2) if _is_plain(x1) and _is_plain(x2) else None


def _concat(*arrays: Tensor, axis: int) -> Tensor | None:
    return torch.cat(arrays, axis) if all(_is_plain(x) and x.dtype == arrays[0].dtype for x in arrays) else None


def _without_dense_axes(entries: Entries) -> Entries:
    """Give each element of a hybrid tensor's blocks an entry of its own."""
    indices, values = entries.indices, entries.values
    within = torch.ones(values.shape[1:], dtype=torch.bool, device=values.device).nonzero().T
    indices = torch.cat([indices.repeat_interleave(within.shape[1], 1), within.repeat(1, len(values))])
    return entries._replace(indices=indices, values=values.reshape(-1))


class CooFormat(SparseFormat):
    entry_axis = 1

    def __init__(self) -> None:
        self.kernels = {
            "add": _on_alike(torch.add),
            "subtract": _on_alike(torch.sub),
            "multiply": _on_alike(lambda x1, x2: x1.coalesce() * x2.coalesce()),
            "matmul": _matmul,
            "concat": _concat,
            # With more axes, torch can mark a result as coalesced that is not sorted.
            "permute_dims": lambda x, axes: x.permute(axes) if len(axes) == 2 and _is_plain(x) else None,
            "expand_dims": lambda x, axis: x.unsqueeze(axis) if _is_plain(x) else None,
        }

    def holds(self, x: object) -> bool:
        return isinstance(x, Tensor) and x.layout is not torch.strided and not x.is_nested

    def read(self, x: Any) -> Entries:
        x = x if x.is_sparse else x.to_sparse_coo()
        # Only the values of a coalesced tensor have a gradient.
        x = x.coalesce() if x.requires_grad else x
        is_coalesced = x.is_coalesced()
        entries = Entries(
            x._indices(), x.values() if is_coalesced else x._values(), tuple(x.shape), *[is_coalesced] * 2
        )
        return _without_dense_axes(entries) if x.dense_dim() else entries

    def build(self, entries: Entries) -> Any:
        return torch.sparse_coo_tensor(
            entries.indices,
            entries.values,
            entries.shape,
            check_invariants=False,
            is_coalesced=entries.is_unique and entries.is_sorted,
        )
