"""Derivatives to use in place of torch's own."""

from typing import Any

import torch
from torch import Tensor

from xp_keras._backends.torch.hooks import is_transforming, may_be_differentiated
from xp_keras._core.typing import Kernel, Namespace
from xp_keras._derived.floats import pow_of_zero


def differentiate_as(*inputs: Tensor, compute: Kernel, formula: Kernel, xp: Namespace) -> Any:
    results = tuple([x.clone() for x in formula(*inputs, xp=xp)])
    for result, value in zip(results, compute(*[x.detach() for x in inputs], xp=xp), strict=True):
        # Through a detached alias, the values change and their history does not.
        result.detach().copy_(value)
    return results


def pow_by_base(x1: Tensor, x2: Tensor, *, kernel: Kernel, xp: Namespace) -> Any:
    # Only second derivatives are at stake, which are not worth a wait for an accelerator at every `x**3`.
    return kernel(x1, x2) if x2.ndim == 0 and not x2.is_cpu else pow_of_zero(x1, x2, kernel=kernel, xp=xp)


def pow_by_exponent(x1: Tensor, x2: Tensor, *, kernel: Kernel, xp: Namespace) -> Any:
    """torch masks its gradients at an exponent or a base of 0, which spoils their derivatives by the exponent."""
    if not may_be_differentiated(x2):
        return kernel(x1, x2)
    is_one = (x2 == 0) & x1.isfinite() & ((x1 != 0) if x1.is_complex() else (x1 > 0))
    ones = torch.exp(torch.where(is_one, x2, 0) * torch.log(torch.where(is_one, x1, 1)))
    return torch.where(is_one, ones, kernel(x1, torch.where(x1 == 0, x2.detach(), x2)))


def det_by_logarithm(x: Tensor, *, kernel: Kernel, xp: Namespace) -> Any:
    """Multiply the value by a 1 that has the derivatives."""
    value, (sign, logarithm) = kernel(x.detach()), torch.linalg.slogdet(x)
    one = sign * sign.detach().conj() * torch.exp(logarithm - logarithm.detach())
    return torch.where(logarithm.isfinite(), value * one, value)


def is_under_torch_func(*tensors: Tensor) -> bool:
    """under `torch.func`"""
    return is_transforming()
