"""What torch's rules run in place of a kernel."""

import math
from typing import Any

import torch
from torch import Tensor

from xp_keras._backends.torch.conditions import are_at_hand, is_finite, lacks_nan
from xp_keras._backends.torch.hooks import can_branch_on, is_intercepted
from xp_keras._core.typing import Kernel, Namespace
from xp_keras._derived import floats
from xp_keras._functions.extras.special.error_function import erf_near_zero


def remainder(x1: Tensor, x2: Tensor, *, xp: Namespace) -> Tensor:
    """Use torch's kernel where nothing can tell it from the derivation, which takes a dozen passes."""
    if are_at_hand(x1, x2):
        rest = torch.remainder(x1, x2).copysign_(x2)
        if lacks_nan(rest):
            return rest
    return floats.remainder(x1, x2, xp=xp)  # type: ignore[no-any-return]


def floor_divide(x1: Tensor, x2: Tensor, *, xp: Namespace) -> Tensor:
    if are_at_hand(x1, x2) and is_finite(x2):
        quotient = torch.floor_divide(x1, x2)
        if lacks_nan(quotient):
            return quotient
    return floats.floor_divide(x1, x2, xp=xp)  # type: ignore[no-any-return]


def count(bins: Tensor, *, length: int) -> Tensor:
    return torch.bincount(bins, minlength=length)


def count_between(values: Tensor, edges: Tensor, *, are_even: bool, kernel: Kernel, xp: Namespace) -> Any:
    """Where bins are far wider than a rounding error, estimate the nearest edge and compare with that one."""
    if are_even and len(values):
        low, high, count = edges[0].item(), edges[-1].item(), len(edges) - 1
        size, width = max(abs(low), abs(high)), (high - low) / count
        if size < 1e30 and width > max(64 * torch.finfo(edges.dtype).eps * size, 1e-30):
            # The last bin includes its right edge. Slots 0 and `count + 1` collect what lies outside, NaN included.
            limits, slots = torch.cat([edges[:-1], torch.nextafter(edges[-1:], edges[-1:] + size)]).detach(), []
            for block in torch.split(values.detach(), 2**17):
                nearest = (block - low).div_(width).add_(0.5).clamp_(0, count).nan_to_num_(0).int()
                slots.append(
                    torch.bincount(nearest.add_(block >= limits.index_select(0, nearest)), minlength=count + 2)
                )
            return torch.stack(slots).sum(0)[1:-1]
    return kernel(values, edges, are_even=are_even)


def order_statistics(x: Tensor, *, ranks: tuple[int, ...]) -> Tensor:
    return torch.stack([torch.kthvalue(x, rank + 1).values for rank in ranks], -1)


def pad_constant(x: Tensor, *, widths: tuple[tuple[int, int], ...], value: float) -> Tensor:
    return torch.constant_pad_nd(x, [width for pair in widths[::-1] for width in pair], value)


def det(x: Tensor, *, kernel: Kernel, xp: Namespace) -> Any:
    product = kernel(x)
    if x.is_cpu and x.ndim == 2 and can_branch_on(product) and 0 < abs(product.item()) < math.inf:
        return product
    is_right = xp.isfinite(product) & (product != 0)
    if x.is_cpu and can_branch_on(product) and is_right.all():
        return product
    sign, logarithm = xp.linalg.slogdet(x)
    return xp.where(is_right, product, sign * xp.exp(logarithm))


def sinh(x: Tensor, *, kernel: Kernel, xp: Namespace) -> Any:
    return _up_to_overflow(kernel, x, is_odd=True)


def cosh(x: Tensor, *, kernel: Kernel, xp: Namespace) -> Any:
    return _up_to_overflow(kernel, x, is_odd=False)


def _up_to_overflow(kernel: Kernel, x: Tensor, *, is_odd: bool) -> Any:
    """Where `exp(x)` overflows and half of it may not, scale `exp(x - 1)`."""
    if x.is_cpu and can_branch_on(x) and not is_intercepted():
        result = kernel(x)
        if math.isfinite(result.sum().item()):
            return result
    is_large = x.abs() > (709 if x.dtype is torch.float64 else 88)
    half = torch.exp(x.where(is_large, 0).abs() - 1) * (math.e / 2)
    return torch.where(is_large, half.where(x > 0, -half) if is_odd else half, kernel(x.where(~is_large, 0)))


def erf(x: Tensor, *, kernel: Kernel, xp: Namespace) -> Any:
    return erf_near_zero(xp, kernel, x)


_ZEROS = {dtype: torch.zeros((), dtype=dtype, device="cpu") for dtype in (torch.int32, torch.int64)}


def wrapping(*operands: Tensor, kernel: Kernel, xp: Namespace) -> Any:
    """Pass the result through a step whose outcome the C++ compiler cannot foresee. The zero is an input to it.

    So does an operand, since the compiler saturates a result that it knows to overflow.
    """
    first, *others = operands
    result = kernel(first ^ _ZEROS[first.dtype] if first.is_cpu and first.dtype in _ZEROS else first, *others)
    return result ^ _ZEROS[result.dtype] if result.is_cpu else result


def equal_masks(x1: Tensor, x2: Tensor, *, xp: Namespace) -> Tensor:
    return ~(x1 ^ x2)


def unequal_masks(x1: Tensor, x2: Tensor, *, xp: Namespace) -> Tensor:
    return x1 ^ x2
