"""Writing in place to a tensor."""

from typing import Any

import torch
from torch import Tensor

from xp_keras._array.memory import Memory
from xp_keras._backends.torch.hooks import (
    compiling_scope,
    count_sharers,
    has_storage,
    is_intercepted,
    is_only_holder,
    may_be_differentiated,
)
from xp_keras._backends.torch.kernels import last_writes
from xp_keras._operands.indexing.placement import Place


class TensorMemory(Memory):
    @staticmethod
    def suits(values: Any, *operands: Any) -> bool:
        for x in operands:
            if type(x) is not Tensor:
                return False
        if type(values) is not Tensor or values.requires_grad or values.is_meta:
            return False
        if compiling_scope() or may_be_differentiated(*operands) or is_intercepted():
            return False
        return has_storage(values)

    @staticmethod
    def copy(values: Any) -> Any:
        # A tensor that is made in inference mode takes no writes outside it.
        with torch.inference_mode(False):
            return torch.empty(values.shape, dtype=values.dtype, device=values.device).copy_(values)

    @staticmethod
    def take_over(values: Any) -> Any:
        # Memory that is borrowed, or has been lent to NumPy, cannot be resized.
        storage = values.untyped_storage()
        is_own = values.is_cpu and storage.resizable() and not storage.is_shared() and storage.nbytes() == values.nbytes
        is_plain = values.is_contiguous() and not (values.is_conj() or values.is_neg() or values.is_inference())
        return values.detach() if is_own and is_plain else None

    @staticmethod
    def blank(values: Any) -> Any:
        return values.new_empty_strided(values.shape, (0,) * values.ndim)

    def alias(self) -> Any:
        return self.buffer.detach()

    def count_aliases(self) -> int:
        return count_sharers(self.buffer) - 1

    def is_seen_only_by(self, owner: Any, writer: Any) -> bool:
        if writer is owner:
            return count_sharers(self.buffer) == 2 and is_only_holder(owner)
        return count_sharers(self.buffer) == 3 and is_only_holder(owner) and is_only_holder(writer)

    def read(self, place: Place) -> Any:
        offset, (lengths, strides) = place
        return None if min(strides, default=0) < 0 else self.buffer.as_strided(lengths, strides, offset)

    def write(self, place: Place, values: Any) -> None:
        offset, (lengths, strides) = place
        backward = [axis for axis, stride in enumerate(strides) if stride < 0]
        if backward:
            offset += sum([strides[axis] * (lengths[axis] - 1) for axis in backward])
            strides, values = tuple(map(abs, strides)), _as_bits(values).flip(backward).view(values.dtype)
        self.buffer.as_strided(lengths, strides, offset).copy_(values)

    def put(self, positions: Any, values: Any) -> None:
        flat, values = _as_bits(self.buffer).view(-1), _as_bits(values)
        flat.scatter_(0, positions, values if flat.is_cpu else values[last_writes(positions)])


def _as_bits(x: Tensor) -> Tensor:
    """torch cannot move unsigned integers that are wider than 8 bits."""
    twin = {torch.uint16: torch.int16, torch.uint32: torch.int32, torch.uint64: torch.int64}.get(x.dtype)
    return x if twin is None else x.view(twin)
