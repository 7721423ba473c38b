"""The rows for random numbers."""

import math
from typing import Any

import torch
from torch import Tensor

from xp_keras._backends.torch.hooks import can_branch_on, compiling_scope, is_constant, is_intercepted
from xp_keras._backends.torch.remedies import wrapping
from xp_keras._core.rules import Rule, Speed
from xp_keras._core.typing import DType, Kernel, Namespace
from xp_keras._derived.threefry import PARITY, SCHEDULE
from xp_keras._functions.random.in_one_piece import PARAMETERS, between, is_plain_draw, lengths
from xp_keras._rules.calls import Own
from xp_keras._rules.fixes import Correct

# A kernel takes these faster than numbers, on any device.
_SMALL = [torch.tensor(number, dtype=torch.int32, device="cpu") for number in range(32)]
_LOW_BITS = [torch.tensor(2**count - 1, dtype=torch.int32, device="cpu") for count in range(32)]


def _can_work_in_place(x: Tensor) -> bool:
    return can_branch_on(x) and is_constant(x) and not is_intercepted()


def _mix(left: Tensor, right: Tensor, spare: Tensor, key0: Tensor, key1: Tensor) -> None:
    """Run the rounds in place, on counters to which the key has been added."""
    keys = key0, key1, key0 ^ key1 ^ PARITY
    for rotations, first, second, number in SCHEDULE:
        for count in rotations:
            left.add_(right)
            torch.bitwise_right_shift(right, _SMALL[32 - count], out=spare).bitwise_and_(_LOW_BITS[count])
            # This shifts to the left and joins the two parts in one pass.
            torch.add(spare, right, alpha=2**count, out=right).bitwise_xor_(left)
        left.add_(keys[first])
        right.add_(keys[second] + _SMALL[number])


def _in_place(*words: Tensor) -> tuple[Tensor, Tensor]:
    key0, key1, counter0, counter1 = [x.view(torch.int32) for x in words]
    spread = torch.broadcast_tensors(key0, key1, counter0, counter1)  # type: ignore[no-untyped-call]
    left, right = spread[2] + key0, spread[3] + key1
    _mix(left, right, torch.empty_like(right), key0, key1)
    return left.view(torch.uint32), right.view(torch.uint32)


def _for_inductor(*words: Tensor, xp: Namespace) -> tuple[Tensor, Tensor]:
    # With the values hidden from the start, the C++ compiler can conclude nothing from a sum that wraps.
    spread = torch.broadcast_tensors(*[wrapping(x, kernel=Tensor.int, xp=xp) for x in words])  # type: ignore[no-untyped-call]
    key0, key1, counter0, counter1 = [x.reshape(-1) for x in spread]
    keys = key0, key1, key0 ^ key1 ^ PARITY
    left, right = counter0 + key0, counter1 + key1
    for rotations, first, second, number in SCHEDULE:
        for place, count in enumerate(rotations):
            left = left + right
            right = (right << count | (right >> 32 - count) & 2**count - 1) ^ left
            if place % 2:
                # Inductor would trace a round anew for each use. This makes it a buffer, which is fused away later.
                left, right = [x.as_strided(x.shape, (1,)) for x in (left, right)]
        left, right = left + keys[first], right + keys[second] + number
    return left.to(torch.uint32).reshape(spread[0].shape), right.to(torch.uint32).reshape(spread[0].shape)


def _threefry(*words: Tensor, kernel: Kernel, xp: Namespace) -> Any:
    if not compiling_scope():
        return (_in_place if all(map(_can_work_in_place, words)) else kernel)(*words)
    are_plain = all([type(x) is Tensor and is_constant(x) for x in words])
    return _for_inductor(*words, xp=xp) if are_plain else kernel(*words)


def _uniform(key: Tensor, shape: Any, minval: float, maxval: float) -> Tensor:
    (key0, key1), size = key.view(torch.int32), math.prod(lengths(shape))
    right = torch.arange(size, dtype=torch.int32, device=key.device).add_(key1)
    left, result = key0.expand(size).clone(), torch.empty(lengths(shape), dtype=torch.float32, device=key.device)
    _mix(left, right, result.view(-1).view(torch.int32), key0, key1)
    left.bitwise_xor_(right).bitwise_right_shift_(_SMALL[9]).bitwise_and_(_LOW_BITS[23])
    return between(result.copy_(left.view(result.shape)).mul_(2.0**-23), minval, maxval)  # type: ignore[no-any-return]


def _is_plain_draw(key: Any, shape: Any, dtype: DType, minval: Any, maxval: Any) -> bool:
    is_key = _can_work_in_place(key) and key.layout is torch.strided and key.dtype is torch.uint32 and key.shape == (2,)
    return is_key and is_plain_draw(shape, dtype, torch.float32, minval, maxval)


RANDOM_RULES: tuple[Rule, ...] = (
    Speed("threefry", frozenset({"uint32"}), Correct(_threefry)),
    Speed("random.uniform", frozenset({"float32"}), Own(_uniform, unchecked=PARAMETERS), when=_is_plain_draw),
)
