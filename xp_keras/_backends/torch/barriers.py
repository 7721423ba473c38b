"""A step that Inductor cannot see through, and the rows that need one.

Inductor computes a value again for each of its readers, with vectorised and scalar functions that round differently.
So an array may not contain its own maximum. And before torch 2.14, it may move a read ahead of the scatter that it
must follow. A barrier's operand is computed once and in full, and its readers wait for it.

`jit` prevents these faults by Inductor's options. A user's own `torch.compile` has no such options, and gets barriers.
"""

from typing import Any

import torch
from torch import Tensor

from xp_keras import _primitives as prims
from xp_keras._backends.torch.conditions import is_compiled_by_dynamo
from xp_keras._backends.torch.derivatives import differentiate_as
from xp_keras._backends.torch.distributed import is_distributed
from xp_keras._backends.torch.hooks import define_identity, is_exporting, may_be_differentiated
from xp_keras._core.dtypes import ALL, FLOATING, REAL, REAL_FLOAT
from xp_keras._core.rules import Correction
from xp_keras._core.typing import Kernel, Namespace
from xp_keras._core.versions import only_before
from xp_keras._rules.fixes import Correct

_RECOMPUTES = "Inductor computes the operand twice, with other roundings, and then no element equals the extreme"
_OVERTAKES = "before 2.14, Inductor may read an array ahead of a scatter into it"
_KEEPS_DIGITS = "Inductor does not round a value that it widens again"
_OVERWRITES = "Inductor may overwrite a part while it still reads the whole, as in `y - concat([first, y])[:-1]`"

define_identity("barrier")


def barrier(x: Tensor) -> Tensor:
    """Return the values of `x` from behind a barrier. Their gradient passes one too."""
    return torch.ops.xp_keras.barrier.default(x, True)  # type: ignore[no-any-return]


def gradient_barrier(x: Tensor) -> Tensor:
    """Return `x`, whose gradient alone passes a barrier."""
    has_gradient = (x.is_floating_point() or x.is_complex()) and may_be_differentiated(x)
    return torch.ops.xp_keras.barrier.default(x, False) if has_gradient else x


def is_compiled_by_torch(*operands: Tensor, **parameters: Any) -> bool:
    """under `torch.compile`"""
    # An exported program must run without this package.
    is_compiling = torch.compiler.is_compiling() and not is_exporting()
    return is_compiling and not any([is_distributed(x) for x in operands])


def _extreme(x: Tensor, *, axes: tuple[int, ...], keepdims: bool, kernel: Kernel, xp: Namespace) -> Any:
    return kernel(barrier(x), axes=axes, keepdims=keepdims)


def _scattered_extreme(x: Tensor, updates: Tensor, indices: Tensor, *, kernel: Kernel, xp: Namespace) -> Any:
    """torch's own gradient counts the ties by a scatter, which no barrier could follow, and finds none for NaN."""
    if is_compiled_by_torch(x, updates):
        x, updates = barrier(x), barrier(updates)
    found = kernel(x.detach(), updates.detach(), indices)

    def mean_of_ties(x: Tensor, updates: Tensor, *, xp: Namespace) -> tuple[Tensor]:
        stays, wins = x == found, updates == prims.take(xp, found, indices, axis=0)
        wide = torch.promote_types(x.dtype, torch.float32)
        total = prims.scatter_add(xp, x.where(stays, 0).to(wide), updates.where(wins, 0).to(wide), indices)
        return ((total / prims.scatter_add(xp, stays.to(wide), wins.to(wide), indices).clamp(min=1)).to(x.dtype),)

    return differentiate_as(x, updates, compute=lambda *arrays, xp: (found,), formula=mean_of_ties, xp=xp)[0]


def _scatter(x: Tensor, updates: Tensor, indices: Tensor, *, kernel: Kernel, xp: Namespace) -> Any:
    return barrier(kernel(gradient_barrier(x), gradient_barrier(updates), indices))


def _gather(*operands: Tensor, kernel: Kernel, xp: Namespace, **parameters: Any) -> Any:
    return kernel(*[gradient_barrier(x) for x in operands], **parameters)


def is_compiled_to_half(x: Tensor, *, dtype: torch.dtype) -> bool:
    """under `torch.compile`, to half precision"""
    return dtype in (torch.float16, torch.bfloat16) and is_compiled_by_torch(x)


def _rounded(x: Tensor, *, dtype: torch.dtype, kernel: Kernel, xp: Namespace) -> Any:
    return barrier(kernel(x, dtype=dtype))


def _of_views(*parts: Tensor, kernel: Kernel, xp: Namespace, axis: int) -> Any:
    """Inductor computes a part in its place within the whole, but not a view. Views suit an exported program too."""
    return kernel(*[x.unsqueeze(0).squeeze(0) for x in parts], axis=axis)


BARRIER_RULES = (
    *only_before(
        torch,
        "2.14",
        Correction(
            "scatter scatter_add scatter_multiply scatter_max scatter_min",
            ALL,
            Correct(_scatter),
            _OVERTAKES,
            when=is_compiled_by_torch,
        ),
        Correction(
            "take take_along_axis sort order_statistics windows diagonal",
            FLOATING,
            Correct(_gather),
            f"in its gradient, {_OVERTAKES}",
            when=is_compiled_by_torch,
        ),
    ),
    Correction(
        "scatter_max scatter_min",
        REAL_FLOAT,
        Correct(_scattered_extreme),
        "a NaN spoils the gradient of its whole bin, even of one that is dropped",
        when=may_be_differentiated,
    ),
    Correction("max min", REAL_FLOAT, Correct(_extreme), _RECOMPUTES, when=is_compiled_by_torch),
    Correction("astype", REAL, Correct(_rounded), _KEEPS_DIGITS, when=is_compiled_to_half),
    Correction("concat", ALL, Correct(_of_views), _OVERWRITES, when=is_compiled_by_dynamo),
)
