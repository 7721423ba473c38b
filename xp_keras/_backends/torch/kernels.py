"""torch's kernels."""

import math
from typing import Any

import array_api_compat.torch as compat
import torch
from numpy.linalg import LinAlgError
from torch import Tensor

from xp_keras._backends.torch.hooks import can_branch_on, compiling_scope, is_in_forward_mode, may_be_differentiated
from xp_keras._core.typing import Kernel
from xp_keras._kernels.standard import kernels_from


def _product(x: Tensor, axes: tuple[int, ...], keepdims: bool) -> Tensor:
    for axis in sorted(axes, reverse=True):
        x = torch.prod(x, axis, keepdims, dtype=x.dtype)
    return x


def _matmul(x1: Tensor, x2: Tensor) -> Tensor:
    if x1.is_floating_point() and x1.ndim == x2.ndim == 2 and x1.shape[0] == x2.shape[1] == 1:
        # As a product of matrices, a long sum would lose digits.
        return torch.dot(x1[0], x2[:, 0]).reshape(1, 1)
    if x1.dtype.is_floating_point or x1.dtype.is_complex or x1.is_cpu or x1.is_meta:
        return torch.matmul(x1, x2)
    # Accelerators have no integer product. Slabs of the inner axis bound the memory.
    slabs = zip(torch.split(x1, 16, -1), torch.split(x2, 16, -2), strict=True)
    return sum((a.unsqueeze(-1) * b.unsqueeze(-3)).sum(-2, dtype=x1.dtype) for a, b in slabs)  # type: ignore[return-value]


def _fmod(x1: Tensor, x2: Tensor) -> Tensor:
    rest = torch.fmod(x1, x2)
    if not (x1.is_floating_point() and x1.is_cpu) or (can_branch_on(rest) and not math.isnan(rest.detach().sum())):
        return rest
    # The vectorised kernel gives NaN where the quotient overflows, so large multiples go first.
    step = 2.0**900 if x1.dtype == torch.float64 else 2.0**100
    large = x2.detach().abs() * step
    # Only a multiple that goes into `x1` follows `x2`, since its tangent can overflow.
    x1 = torch.fmod(x1, torch.where(x1.abs() >= large * step, x2, x2.detach()) * step * step)
    x1 = torch.fmod(x1, torch.where(x1.abs() >= large, x2, x2.detach()) * step)
    return torch.fmod(x1, x2)


def last_writes(indices: Tensor) -> Tensor:
    """Return, for each write, the last one to its element. torch writes in any order, and gives each a gradient."""
    ordered, turns = torch.sort(indices, stable=True)
    return turns[torch.searchsorted(ordered, indices.contiguous(), side="right") - 1]


def _scatter(x: Tensor, updates: Tensor, indices: Tensor) -> Tensor:
    indices = indices.long()
    if not (x.is_cpu and can_branch_on(x)) or may_be_differentiated(x, updates):
        last = last_writes(indices)
        is_last = last == torch.arange(indices.shape[0], device=indices.device)
        if is_in_forward_mode():
            # Tangents are written in any order too, so the earlier writes go to a spare element.
            return torch.cat([x, x.new_zeros(1)]).scatter(0, indices.where(is_last, x.shape[0]), updates)[:-1]
        updates = torch.where(is_last, updates, updates.detach()[last])
    # Inductor would run `index_put` in place, even on a concatenation whose parts are read later.
    return x.scatter(0, indices, updates)


def _reporting(function: Kernel, unchecked: Kernel) -> Kernel:
    def kernel(*operands: Tensor) -> Any:
        if compiling_scope():
            # A compiler may drop torch's check as dead code, and what a failed factorisation leaves looks plausible.
            result, failures = unchecked(*operands)
            return result * torch.where(failures == 0, 1.0, math.nan).to(result.dtype)[..., None, None]
        try:
            return function(*operands)
        except torch.linalg.LinAlgError as cause:  # type: ignore[attr-defined]
            raise LinAlgError(str(cause)) from None

    return kernel


def _lu(x: Tensor) -> tuple[Tensor, Tensor]:
    factors, swaps, _ = torch.linalg.lu_factor_ex(x)
    return factors, swaps.long() - 1


_DIRECT: dict[str, Kernel] = {
    "add": torch.add, "subtract": torch.sub, "multiply": torch.mul, "divide": torch.div, "pow": torch.pow,
    "equal": torch.eq, "not_equal": torch.ne, "less": torch.lt, "less_equal": torch.le,
    "greater": torch.gt, "greater_equal": torch.ge, "maximum": torch.maximum, "minimum": torch.minimum,
    "round": torch.round, "sign": torch.sign, "conj": torch.conj_physical, "detach": Tensor.detach,
    "complex": torch.complex, "fmod": _fmod, "clip": torch.clamp, "copy": Tensor.clone,
    "erf": torch.erf, "erfc": torch.erfc, "expit": torch.sigmoid, "gammaln": torch.lgamma,
}  # fmt: skip

KERNELS: dict[str, Kernel] = {
    **kernels_from(compat),
    # The operands are promoted and checked already, which is all that compat adds to these.
    **_DIRECT,
    "where": lambda x1, x2, condition: torch.where(condition, x1, x2),
    "astype": lambda x, dtype: x.to(dtype),
    "reshape": lambda x, shape: x.reshape(shape),
    "broadcast_to": lambda x, shape: x.expand(shape),
    "permute_dims": lambda x, axes: x.permute(axes),
    "flip": lambda x, axes: x.flip(axes),
    "concat": lambda *arrays, axis: torch.cat(arrays, axis),
    "take": lambda x, indices, axis: torch.index_select(x, axis, indices),
    "take_along_axis": lambda x, indices, axis: torch.gather(x, axis, indices),
    "sum": lambda x, axes, keepdims: torch.sum(x, axes, keepdims, dtype=x.dtype),
    "prod": _product,
    "max": lambda x, axes, keepdims: torch.amax(x, axes, keepdims),
    "min": lambda x, axes, keepdims: torch.amin(x, axes, keepdims),
    "all": lambda x, axes, keepdims: torch.all(x, axes, keepdims),
    "any": lambda x, axes, keepdims: torch.any(x, axes, keepdims),
    "mean": lambda x, axes, keepdims: torch.mean(x, axes, keepdims),
    "argmax": lambda x, axis: torch.argmax(x, axis),
    "argmin": lambda x, axis: torch.argmin(x, axis),
    "cumulative_sum": lambda x, axis: torch.cumsum(x, axis, dtype=x.dtype),
    "cumulative_prod": lambda x, axis: torch.cumprod(x, axis, dtype=x.dtype),
    "sort": lambda x, axis, stable: torch.sort(x, dim=axis, stable=True).values,
    "searchsorted": lambda ordered, values, side: torch.searchsorted(
        ordered.contiguous(), values.contiguous(), side=side
    ),
    # What the standard lacks, or torch reports in its own way
    "bitcast": lambda x, dtype: x.resolve_conj().resolve_neg().view(dtype),
    "scatter": _scatter,
    "scatter_add": lambda x, updates, indices: x.index_add(0, indices, updates),
    "matmul": _matmul,
    "cholesky": _reporting(torch.linalg.cholesky, torch.linalg.cholesky_ex),
    "inv": _reporting(torch.linalg.inv, torch.linalg.inv_ex),
    "solve": _reporting(torch.linalg.solve, torch.linalg.solve_ex),
    "lu": _lu,
    "solve_triangular": lambda a, b, lower, unit_diagonal: torch.linalg.solve_triangular(
        a, b, upper=not lower, unitriangular=unit_diagonal
    ),
}
