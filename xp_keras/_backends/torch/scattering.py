"""The rows for combining elements by index, and for the most extreme ones."""

from typing import Any

import torch
from torch import Tensor

from xp_keras._backends.torch.conditions import are_at_hand, lies_within
from xp_keras._backends.torch.distributed import also_distributed
from xp_keras._backends.torch.hooks import may_be_differentiated
from xp_keras._core.dtypes import FULL_FLOAT, REAL, SIGNED
from xp_keras._core.rules import Speed
from xp_keras._core.typing import Kernel
from xp_keras._kernels.scattering import as_they_are
from xp_keras._rules.fixes import AsSigned, Site, Use

_WIDE_UNSIGNED = frozenset({"uint16", "uint32", "uint64"})


class _UseOnAnyTensor(Use):
    """Run another kernel, and gather a DTensor for it if need be."""

    def build(self, site: Site, why: str) -> Kernel:
        return also_distributed(site.xp, site.primitive.name, self.kernel)


def _reducing(reduction: str) -> Kernel:
    def kernel(x: Tensor, updates: Tensor, indices: Tensor) -> Tensor:
        spread = indices.reshape(indices.shape[0], *[1] * (x.ndim - 1)).expand(updates.shape)
        return x.scatter_reduce(0, spread, updates, reduction)

    return kernel


def _has_no_gradient(x: Tensor, updates: Tensor, indices: Tensor) -> bool:
    """torch's product has no forward mode, and no second derivative at zeros."""
    return not may_be_differentiated(x, updates)


def _are_vectors_at_hand(x: Tensor, updates: Tensor, indices: Tensor) -> bool:
    return x.ndim == 1 and are_at_hand(x, updates) and type(indices) is Tensor and indices.dtype is torch.int64


def _are_confined(ids: Tensor, *, length: Any) -> bool:
    return are_at_hand(ids) and lies_within(ids, 0, length - 1)


def _earliest_to_reach(x: Tensor, limit: Tensor, k: int, largest: bool) -> Tensor:
    """Return the positions of all that is beyond `limit`, and then of the first that equal it, `k` in all."""
    is_nan, is_nan_limit = x != x, limit != limit
    is_beyond = (x > limit) | (is_nan & ~is_nan_limit) if largest else (x < limit) | (is_nan_limit & ~is_nan)
    is_tied = (x == limit) | (is_nan & is_nan_limit)
    length = x.shape[-1]
    positions = torch.arange(length, device=x.device)
    turns = torch.where(is_beyond, positions - length, torch.where(is_tied, positions, length))
    return torch.topk(turns, k, largest=False).indices


def _top_positions(x: Tensor, k: int, largest: bool) -> Tensor:
    """torch's own takes any of several equal elements, and returns them in any order."""
    x = x.detach()
    can_look = are_at_hand(x) and k < x.shape[-1]
    values, chosen = torch.topk(x, k + can_look, largest=largest)
    limit = values[..., k - 1 : k]
    if can_look and bool((limit > values[..., k:] if largest else limit < values[..., k:]).all()):
        if not (values[..., 1:] == values[..., :-1]).any() and values.equal(values):
            return chosen[..., :k].contiguous()
        chosen = chosen[..., :k].sort().values
    else:
        chosen = _earliest_to_reach(x, limit, k, largest)
    return chosen.gather(-1, torch.argsort(x.gather(-1, chosen), stable=True, descending=largest))


SCATTER_RULES = (
    Speed("scatter_max", REAL - _WIDE_UNSIGNED, _UseOnAnyTensor(_reducing("amax"))),
    Speed("scatter_min", REAL - _WIDE_UNSIGNED, _UseOnAnyTensor(_reducing("amin"))),
    Speed("scatter_multiply", FULL_FLOAT | SIGNED, _UseOnAnyTensor(_reducing("prod")), when=_has_no_gradient),
    Speed("top_positions", REAL - _WIDE_UNSIGNED, _UseOnAnyTensor(_top_positions)),
    Speed("scatter_max scatter_min top_positions", _WIDE_UNSIGNED, AsSigned(ordered=True)),
    Speed("scatter_multiply", _WIDE_UNSIGNED | {"uint8"}, AsSigned()),
    Speed(
        "scatter_add",
        FULL_FLOAT | SIGNED,
        Use(lambda x, updates, indices: x.scatter_add(0, indices, updates)),
        when=_are_vectors_at_hand,
    ),
    Speed("confine", frozenset({"int64"}), Use(as_they_are), when=_are_confined),
)
