"""Products whose derivatives do not overflow or underflow with their values."""

from typing import Any

import torch
from torch import Tensor

from xp_keras._backends.torch.derivatives import with_values
from xp_keras._backends.torch.distributed import OnMesh, gathered, is_distributed
from xp_keras._backends.torch.hooks import can_branch_on, compiling_scope, is_differentiated
from xp_keras._core.shapes import is_known
from xp_keras._core.typing import Kernel, Namespace
from xp_keras._operands.axes import fold_to_last, restore_axes


def _is_out_of_range(x: Tensor) -> Tensor:
    size = x.detach().abs()
    return (size < torch.finfo(size.dtype).tiny) | size.isinf()


def _on_whole_tensors(remedy: Kernel) -> Kernel:
    """Gather a DTensor first, as the kernel would for its gradient."""

    def run(x: Any, *, kernel: Kernel, xp: Namespace, **parameters: Any) -> Any:
        if is_distributed(x) and x.requires_grad:
            return OnMesh(x.device_mesh).replicate(remedy(gathered(x), kernel=kernel, xp=xp, **parameters))
        return remedy(x, kernel=kernel, xp=xp, **parameters)

    return run


@_on_whole_tensors
def prod(x: Tensor, *, axes: tuple[int, ...], keepdims: bool, kernel: Kernel, xp: Namespace) -> Any:
    """torch divides the product by each factor, except beside a zero and where it cannot read the values."""
    product = kernel(x, axes=axes, keepdims=keepdims)
    if not (can_branch_on(product) and is_differentiated(product) and _is_out_of_range(product).any()):
        return product
    is_lost = _is_out_of_range(product) & xp.all(x != 0, axis=axes, keepdims=keepdims)
    if not is_lost.any():
        return product
    in_lost = restore_axes(xp, is_lost, axes, not keepdims)
    paired = _of_lost_rows(_by_pairs, fold_to_last(xp, x, axes), is_lost).reshape(product.shape)
    return with_values(paired.where(is_lost, kernel(x.where(~in_lost, 1), axes=axes, keepdims=keepdims)), product)


@_on_whole_tensors
def cumulative_prod(x: Tensor, *, axis: int, kernel: Kernel, xp: Namespace) -> Any:
    """Up to the first zero, torch divides the products by the factors. Rows that it would spoil take a scan's history.

    The other rows keep torch's, since a step of the scan can overflow where no result does.
    """
    products = kernel(x, axis=axis)
    if not (compiling_scope() or is_differentiated(products)):
        return products
    is_lost = _is_out_of_range(products)
    if can_branch_on(is_lost) and not is_lost.any():
        return products
    is_lost = (is_lost & ((x == 0).cumsum(axis) == 0)).any(axis, keepdim=True)
    if can_branch_on(is_lost) and not is_lost.any():
        return products
    scanned = _of_lost_rows(_by_doubling, x.movedim(axis, -1), is_lost.movedim(axis, -1)).movedim(-1, axis)
    return with_values(scanned.where(is_lost, kernel(x.where(~is_lost, 1), axis=axis)), products)


def _of_lost_rows(function: Kernel, rows: Tensor, is_lost: Tensor) -> Any:
    """Apply `function` along the last axis. The other rows give ones, and are skipped where the mask can be read."""
    if not can_branch_on(is_lost):
        return function(rows.where(is_lost, 1))
    flat, places = rows.reshape(-1, rows.shape[-1]), is_lost.flatten().nonzero()[:, 0]
    found = function(flat.index_select(0, places))
    return found.new_ones(len(flat), found.shape[-1]).index_put((places,), found).reshape(*rows.shape[:-1], -1)


def _by_pairs(rows: Tensor) -> Tensor:
    count, length = rows.shape
    rows = torch.cat([rows, rows.new_ones(count, 2 ** (length - 1).bit_length() - length)], 1)
    while rows.shape[1] > 1:
        rows = torch.mul(*rows.view(count, -1, 2).unbind(2))
    return rows


def _by_doubling(x: Tensor) -> Tensor:
    """Unlike the shared scan, this has one shape throughout, so that one graph serves many lengths."""
    length = x.shape[-1]
    places = torch.arange(length, device=x.device)
    for step in range(31):
        # Each test of a dynamic length costs another graph.
        if step % 4 == 0 and is_known(length) and length <= 2**step:
            break
        x = x * x.index_select(-1, (places - 2**step).clamp(min=0)).where(places >= 2**step, 1)
    return x
