"""The rows for combining elements by index, and for the most extreme ones."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from xp_keras._backends.torch.accelerators import with_one_nan
from xp_keras._backends.torch.conditions import are_at_hand, is_compiled
from xp_keras._backends.torch.distributed import also_distributed, is_distributed
from xp_keras._backends.torch.hooks import is_intercepted, may_be_differentiated
from xp_keras._core.dtypes import FLOATING, FULL_FLOAT, NUMERIC, REAL, SIGNED
from xp_keras._core.rules import Correction, Speed
from xp_keras._core.typing import Kernel
from xp_keras._derived.binning import FEW_TERMS
from xp_keras._kernels.scattering import are_confined, as_they_are
from xp_keras._rules.fixes import AsSigned, Site, Use

_WIDE_UNSIGNED = frozenset({"uint16", "uint32", "uint64"})
_IN_PLACE = "Inductor adds in place even to a broadcast tensor, such as vmap makes"


class _UseOnAnyTensor(Use):
    """Run another kernel, and gather a DTensor for it if need be."""

    def build(self, site: Site, why: str) -> Kernel:
        return also_distributed(site.xp, site.primitive.name, self.kernel)


def _spread(indices: Tensor, axis: int, shape: Sequence[int]) -> Tensor:
    """Return an index for each element, from one for each position along `axis`."""
    return indices.long().reshape(indices.shape[0], *[1] * (len(shape) - axis - 1)).expand(shape)


def _reducing(reduction: str) -> Kernel:
    return lambda x, updates, indices: x.scatter_reduce(0, _spread(indices, 0, updates.shape), updates, reduction)


def _add_by_element(x: Tensor, updates: Tensor, indices: Tensor) -> Tensor:
    return x.scatter_add(0, _spread(indices, 0, updates.shape), updates)


def _take_by_element(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    return x.gather(axis, _spread(indices, axis, [*x.shape[:axis], indices.shape[0], *x.shape[axis + 1 :]]))


def is_compiled_whole(*operands: Tensor, **parameters: Any) -> bool:
    """Whether Inductor gets the step, on tensors that are not spread over devices."""
    return is_compiled() and not any([is_distributed(x) for x in operands])


def _has_no_gradient(x: Tensor, updates: Tensor, indices: Tensor) -> bool:
    """torch's product has no forward mode, and no second derivative at zeros."""
    return not may_be_differentiated(x, updates)


def _are_vectors_at_hand(x: Tensor, updates: Tensor, indices: Tensor) -> bool:
    return x.ndim == 1 and are_at_hand(x, updates) and type(indices) is Tensor and indices.dtype is torch.int64


def _can_look_at(x: Tensor) -> bool:
    """A tracer would keep the steps that these values happen to allow."""
    return are_at_hand(x) and not is_intercepted()


def _are_confined(ids: Tensor, *, length: Any) -> bool:
    return _can_look_at(ids) and are_confined(ids.numpy(), length=length)


def _are_many_for_few_bins(values: Tensor, bins: Tensor, *, length: Any) -> bool:
    return _are_vectors_at_hand(values, values, bins) and length <= FEW_TERMS < len(values)


def _totals_in_blocks(values: Tensor, bins: Tensor, *, length: int) -> Tensor:
    """Converting to float64 would take as long as adding, and threads can share blocks."""
    blocks, rest = divmod(len(values), FEW_TERMS)
    table = values.new_zeros((blocks + 1, length))
    table[0].scatter_add_(0, bins[:rest], values[:rest])
    table[1:].scatter_add_(1, bins[rest:].reshape(blocks, -1), values[rest:].reshape(blocks, -1))
    return table.sum(0)


def _is_local(x: Tensor, **parameters: Any) -> bool:
    return not is_distributed(x)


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
    can_look = _can_look_at(x) and k < x.shape[-1]
    values, chosen = torch.topk(x, k + can_look, largest=largest)
    # NaN fails these comparisons, and so takes the long way.
    is_ahead = (torch.gt if largest else torch.lt)(values[..., :-1], values[..., 1:]) if can_look else None
    if is_ahead is not None and is_ahead.all():
        return chosen[..., :k].contiguous()
    if is_ahead is not None and is_ahead[..., -1].all():
        chosen = chosen[..., :k].sort().values
    else:
        chosen = _earliest_to_reach(x, values[..., k - 1 : k], k, largest)
    return chosen.gather(-1, torch.argsort(with_one_nan(x.gather(-1, chosen)), stable=True, descending=largest))


SCATTER_RULES = (
    Speed("scatter_max", REAL - _WIDE_UNSIGNED, _UseOnAnyTensor(_reducing("amax"))),
    Speed("scatter_min", REAL - _WIDE_UNSIGNED, _UseOnAnyTensor(_reducing("amin"))),
    Speed("scatter_multiply", FULL_FLOAT | SIGNED, _UseOnAnyTensor(_reducing("prod")), when=_has_no_gradient),
    Speed("top_positions", REAL - _WIDE_UNSIGNED, Use(_top_positions), when=_is_local),
    Speed("scatter_max scatter_min top_positions", _WIDE_UNSIGNED, AsSigned(ordered=True)),
    Speed("scatter_multiply", _WIDE_UNSIGNED | {"uint8"}, AsSigned()),
    Speed(
        "scatter_add",
        FULL_FLOAT | SIGNED,
        Use(lambda x, updates, indices: x.scatter_add(0, indices, updates)),
        when=_are_vectors_at_hand,
    ),
    Correction("scatter_add", NUMERIC - _WIDE_UNSIGNED, Use(_add_by_element), _IN_PLACE, when=is_compiled_whole),
    Correction("take", FLOATING, Use(_take_by_element), f"in its gradient, {_IN_PLACE}", when=is_compiled_whole),
    Speed("confine", frozenset({"int64"}), Use(as_they_are), when=_are_confined),
    Speed("totals", frozenset({"float32"}), Use(_totals_in_blocks), when=_are_many_for_few_bins),
)
