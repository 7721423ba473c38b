"""When torch's own function gives what the shared body gives. Those that read values do so only on the CPU."""

import math
import operator
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from xp_keras._backends.torch.hooks import compiling_scope, has_storage, is_autocasting, is_constant
from xp_keras._core.shapes import are_plain_integers, is_small_shape
from xp_keras._core.versions import is_at_least

#: Below this size, a call's overhead outweighs its work, and a sum from left to right loses few digits.
FEW = 2**10
_TAKES_NEGATIVE_INDICES = is_at_least(torch, "2.11")


def is_compiled(*operands: Tensor, **parameters: Any) -> bool:
    return bool(compiling_scope())


def is_compiled_by_dynamo(*operands: Tensor, **parameters: Any) -> bool:
    """under `torch.compile`"""
    # For the faults that `jit` avoids by Inductor's options, or by an eager kernel.
    return torch.compiler.is_compiling()


def are_constant(x1: Tensor, x2: Any) -> bool:
    return is_constant(x1) and not (type(x2) is Tensor and x2.requires_grad)


def is_readable(x: Tensor) -> bool:
    """For the functions that look at values, or that raise for a bad one only on the CPU."""
    return x.is_cpu and is_constant(x)


def are_readable(first: Tensor, second: Tensor) -> bool:
    return first.is_cpu and second.is_cpu and is_constant(first)


def are_at_hand(x: Tensor, other: Tensor | None = None) -> bool:
    """`is_readable` for a kernel's operands, which may also be empty, distributed or in the compiler's hands."""
    is_plain = not compiling_scope() and type(x) is Tensor and is_readable(x) and x.numel() > 0
    return is_plain and (other is None or are_at_hand(other))


def extent(x: Tensor) -> tuple[Any, Any]:
    # Under a transformation, an older torch cannot make a list of a tensor.
    can_list = has_storage(x)
    if can_list and x.ndim == 1 and x.numel() <= 16 and not x.is_floating_point():
        values = x.tolist()
        return min(values), max(values)
    low, high = torch.aminmax(x)
    return (low.item(), high.item()) if x.is_cpu or not can_list else tuple(torch.stack([low, high]).tolist())


def lacks_nan(x: Tensor) -> bool:
    """Like `is_finite`, this may say no in vain: a sum of numbers can be infinite or NaN too."""
    return is_readable(x) and (x.equal(x) if x.numel() < FEW or not x.is_floating_point() else not x.sum().isnan())


def is_finite(x: Tensor) -> bool:
    return is_readable(x) and math.isfinite(x.sum().item())


def has_magnitude(least: float) -> Callable[[Tensor], bool]:
    return lambda x: lies_within(x.abs(), least, 1e30)


def have_small_products(x1: Tensor, x2: Tensor) -> bool:
    bound = math.isqrt(torch.iinfo(x1.dtype).max)
    return lies_within(x1, -bound, bound) and lies_within(x2, -bound, bound)


def lies_within(x: Tensor, least: float, greatest: float) -> bool:
    if not (x.numel() and is_readable(x)):
        return False
    low, high = extent(x)
    return bool(least <= low and high <= greatest)


def cannot_trap(x1: Tensor, x2: Tensor) -> bool:
    """Whether integers divide with no divisor of 0, and without the one quotient that overflows."""
    if not are_at_hand(x1, x2):
        return False
    if x2.numel() <= 64 and has_storage(x2):
        divisors = (x2 if x2.ndim == 1 else x2.flatten()).tolist()
        return 0 not in divisors and (-1 not in divisors or x1.min().item() > torch.iinfo(x1.dtype).min)
    low, high = extent(x2)
    return low > 0 or high < -1 or (bool(x2.all()) and x1.min().item() > torch.iinfo(x1.dtype).min)


def fits(operand: Any) -> bool:
    """Whether this is anything but NaN, or a number that torch refuses as too large for float32."""
    return type(operand) is not float or abs(operand) < 3e38 or math.isinf(operand)


def has_plain_bounds(x: Tensor, min: Any, max: Any) -> bool:
    """Whether both bounds are numbers or both are tensors. Else, and for numbers, torch's gradients differ at ties."""
    if min is None or max is None:
        bound = max if min is None else min
        return bound is not None and fits(bound) and are_constant(x, bound)
    if type(min) is Tensor or type(max) is Tensor:
        return type(min) is type(max)
    return min <= max and fits(min) and fits(max) and is_constant(x)


def has_plain_exponent(x1: Tensor, x2: Any) -> bool:
    """torch does not round a number to the dtype of the base, and for three of them its formulas differ at extremes."""
    is_plain = type(x2) is Tensor or (abs(x2) < FEW and x2 % 0.125 == 0 and x2 not in (0.5, -0.5, -2))
    return is_plain and are_constant(x1, x2)


def has_plain_tolerances(rtol: Any, atol: Any) -> bool:
    """To torch, no tolerance covers a distance that overflows."""
    return bool(0 <= rtol < 1 and 0 <= atol < 1e30)


def is_plain_filling(fill_value: Any) -> bool:
    return type(fill_value) in (float, int, bool) and not 2**15 < abs(fill_value) < math.inf


def is_small_triangle(n: int, k: int, m: int | None) -> bool:
    return 0 < n < 2**14 and 0 < (n if m is None else m) < 2**14 and abs(k) < 2**14


def has_distinct_axes(x: Tensor, axis: Any) -> bool:
    if type(axis) is int:
        return x.ndim < 64
    rank = x.ndim + len(axis)
    return rank <= 64 and min(axis) >= -rank and len({each % rank for each in axis}) == len(axis)


def has_unit_axes(x: Tensor, axis: Any) -> bool:
    return axis is None or (x.shape[axis] == 1 if type(axis) is int else all([x.shape[each] == 1 for each in axis]))


def are_plain_shifts(shift: Any, axis: Any) -> bool:
    if type(shift) is int:
        return (axis is None or type(axis) is int) and abs(shift) < 2**60
    is_paired = type(shift) is type(axis) is tuple and len(shift) == len(axis)
    return is_paired and are_plain_integers(shift) and max(map(abs, shift)) < 2**60


def are_few_cuts(ary: Tensor, cuts: Any) -> bool:
    return cuts < 2**20 if type(cuts) is int else are_plain_integers(cuts)


def are_even_cuts(ary: Tensor, cuts: Any, axis: int) -> bool:
    return 0 < cuts < 2**20 and not ary.shape[axis] % cuts if type(cuts) is int else are_plain_integers(cuts)


def are_few_repeats(x: Tensor, repeats: Any) -> bool:
    if type(repeats) is not Tensor:
        return type(repeats) is int and 0 <= repeats < 2**20
    return x.is_cpu and repeats.dtype is torch.int64 and repeats.ndim == 1 and lies_within(repeats, 0, 2**20)


def is_plain_margin(pad_width: Any, constant_values: Any) -> bool:
    return (
        type(pad_width) is int
        and 0 < pad_width < FEW
        and (constant_values is None or is_plain_filling(constant_values))
    )


def are_in_bounds(x: Tensor, indices: Tensor, axis: int | None) -> bool:
    """Along an axis, torch would take any index modulo the length, and an older one no negative index."""
    least = -x.shape[axis or 0] if _TAKES_NEGATIVE_INDICES else 0
    return axis is not None and x.is_cpu and lies_within(indices, least, x.shape[axis] - 1)


def are_from_front(x: Tensor, indices: Tensor, axis: int | None) -> bool:
    return axis is not None and indices.ndim == 1 and x.is_cpu and lies_within(indices, 0, math.inf)


def can_view(x: Tensor, dtype: torch.dtype | None) -> bool:
    """Whether the memory of `x` can be read as `dtype`. As a bool, a byte must be 0 or 1."""
    if dtype is None or dtype is torch.bool or not (is_readable(x) and x.stride(-1) == 1) or x.is_conj() or x.is_neg():
        return False
    width = dtype.itemsize // x.itemsize
    is_whole = width <= 1 or math.gcd(width, x.shape[-1], x.storage_offset(), *x.stride()[:-1]) == width
    return is_whole and not x.data_ptr() % dtype.itemsize


def _count(x: Tensor, axis: Any) -> int:
    if axis is None:
        return x.numel()
    return x.shape[axis] if type(axis) is int else math.prod([x.shape[each] for each in axis])


def has_freedom(x: Tensor, axis: Any, correction: float, ddof: float) -> bool:
    return not (correction and ddof) and _count(x, axis) > correction + ddof and is_constant(x)


def has_short_axis(x: Tensor, axis: Any) -> bool:
    """A softmax sums from left to right, in several lanes along the last axis, and long sums lose digits."""
    return type(axis) is int and x.shape[axis] <= (2**17 if axis in (-1, x.ndim - 1) else 2**12)


def has_observations(m: Tensor, rowvar: bool, ddof: int | None = None, fweights: Any = None) -> bool:
    count = m.shape[-1 if rowvar else 0]
    if fweights is not None:
        count = fweights.sum().item() if lies_within(fweights, 0, FEW) and fweights.shape == (count,) else 0
    return count > max(ddof or 1, 1) and is_readable(m) and not is_autocasting()


def has_plain_levels(a: Tensor, q: Any, axis: Any, method: str) -> bool:
    """Whether a sort is cheap, no gap between two values is infinite, and no rounding of `q` can miss a step."""
    is_plain = type(q) in (int, float) or (type(q) is Tensor and q.dtype is a.dtype and q.ndim == 1 and is_readable(q))
    is_known = method in ("linear", "lower", "higher", "nearest") and (axis is None or type(axis) is int)
    is_rounded = method != "linear" and type(q) is Tensor and q.dtype is torch.float32
    return (
        is_plain
        and is_known
        and not is_rounded
        and a.numel() < FEW
        and is_readable(a)
        and a.abs().nansum().item() < 1e38
    )


def sorts_by_value(x: Tensor, axis: int | None) -> bool:
    """An accelerator orders NaNs by their bits."""
    return axis is not None and (x.is_cpu or not x.is_floating_point())


def is_searchable(x1: Tensor, sorter: Any) -> bool:
    """Whether the sorted array has no NaN to mislead the search. It would be at the end."""
    if x1.ndim != 1 or not (sorter is None or (sorter.ndim == 1 and is_readable(sorter))):
        return False
    return not x1.is_floating_point() or lacks_nan(x1 if sorter is not None or x1.numel() < FEW else x1[-1])


def are_rising(bins: Tensor) -> bool:
    edges = bins.tolist() if bins.ndim == 1 and 1 < bins.numel() < FEW and is_readable(bins) else None
    return edges is not None and all(map(operator.le, edges, edges[1:]))


def is_ordered(x: Tensor) -> bool:
    """Whether values that are equal are also alike, and each equals itself: there is no -0.0 and no NaN."""
    if not x.is_floating_point():
        return is_readable(x)
    bits = torch.int32 if x.dtype is torch.float32 else torch.int64
    return lacks_nan(x) and x.view(bits).min().item() > torch.iinfo(bits).min


def can_multiply(x: Tensor) -> bool:
    """Accelerators have no integer product."""
    return x.is_cpu or x.dtype is not torch.int64


def have_one_length(x1: Tensor, x2: Tensor, axis: int) -> bool:
    return axis < 0 and x1.shape[axis] == x2.shape[axis] and x1.is_cpu is x2.is_cpu


def have_paired_axes(x1: Tensor, x2: Tensor, axes: Any) -> bool:
    """torch would broadcast an axis of length 1."""
    left, right = (range(-axes, 0), range(axes)) if type(axes) is int else axes
    if type(left) is int or type(right) is int:
        return False
    is_paired = [x1.shape[each] for each in left] == [x2.shape[each] for each in right]
    return is_paired and x1.ndim + x2.ndim <= 64 and can_multiply(x1)


def are_plain_operands(operands: tuple[Any, ...]) -> bool:
    if len(operands) < 2 or type(operands[0]) is not str or " " in operands[0] or is_autocasting():
        return False
    # torch sums over an ellipsis that the output lacks.
    if "..." in operands[0] and "->" in operands[0] and "..." not in operands[0].partition("->")[2]:
        return False
    dtype = getattr(operands[1], "dtype", None)
    for x in operands[1:]:
        if type(x) is not Tensor or x.dtype is not dtype or x.layout is not torch.strided or x.numel() < 2:
            return False
    # With more operands, torch goes from left to right.
    return dtype in (torch.float32, torch.float64, torch.int64) and len(operands) <= 3 and can_multiply(operands[1])


def has_plain_rtol(x: Tensor, rtol: Any) -> bool:
    return (rtol is None or (type(rtol) is float and 0 < rtol < 1)) and lies_within(x, -1e30, 1e30)


def has_short_sums(x: Tensor, axis: Any) -> bool:
    """A norm sums from left to right too, and takes a short cut for one element."""
    return 1 < _count(x, axis) <= 2**12 and is_constant(x)


def has_plain_order(x: Tensor, ord: Any, axis: Any) -> bool:
    """A norm that takes singular values must refuse NaN."""
    return has_short_sums(x, axis) and (ord in (None, "fro", 1, math.inf) or is_finite(x))


def are_plain_lengths(s: Any) -> bool:
    return s is None or (is_small_shape(s) and min(s) > 0)


def are_plain_planes(s: Any, axes: Any) -> bool:
    return axes is not None and are_plain_lengths(s)


def has_condition(x: Tensor, p: Any) -> bool:
    """Of a matrix of zeros, torch takes the quotient of two zeros."""
    return p in (None, 2, 1, math.inf, "fro") and is_finite(x) and bool(x.any((-2, -1)).all())
