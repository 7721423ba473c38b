"""torch's kernels and their gaps."""

import math
from typing import Any

import array_api_compat.torch as compat
import torch
from numpy.linalg import LinAlgError
from torch import Tensor

from xp_keras._backends.derivative_gaps import POWERS_OF_ZERO, derivative_gaps
from xp_keras._backends.standard_kernels import kernels_from
from xp_keras._backends.torch.derivatives import differentiate_as, may_be_differentiated, pow_by_base, pow_by_exponent
from xp_keras._backends.torch.distributed import is_distributed
from xp_keras._core.dtypes import BOOL, COMPLEX, FLOATING, FULL_FLOAT, HALF, INTEGRAL, REAL_FLOAT
from xp_keras._core.gaps import AsSigned, ByParts, Correct, Derive, Fix, Gap, Via, WhenCompiled, WhenDifferentiated
from xp_keras._core.typing import Kernel, Namespace
from xp_keras._extras.special.error_function import erf_near_zero
from xp_keras._standard.derived import complex_math, floats, integers, matrices


def has_values(x: Tensor) -> bool:
    """Whether `x` can be read: it is not being compiled, nor on the meta device, nor a batch under vmap."""
    if torch.compiler.is_compiling() or x.is_meta:
        return False
    functorch = torch._C._functorch
    while functorch.is_functorch_wrapped_tensor(x):
        if functorch.is_batchedtensor(x):
            return False
        x = functorch.get_unwrapped(x)
    return True


def _product(x: Tensor, axes: tuple[int, ...], keepdims: bool) -> Tensor:
    for axis in sorted(axes, reverse=True):
        x = torch.prod(x, axis, keepdims, dtype=x.dtype)
    return x


def _matmul(x1: Tensor, x2: Tensor) -> Tensor:
    if x1.dtype.is_floating_point or x1.dtype.is_complex or x1.is_cpu or x1.is_meta:
        return torch.matmul(x1, x2)
    # Accelerators have no integer product. Slabs of the inner axis bound the memory.
    slabs = zip(torch.split(x1, 16, -1), torch.split(x2, 16, -2), strict=True)
    return sum((a.unsqueeze(-1) * b.unsqueeze(-3)).sum(-2, dtype=x1.dtype) for a, b in slabs)  # type: ignore[return-value]


def _fmod(x1: Tensor, x2: Tensor) -> Tensor:
    rest = torch.fmod(x1, x2)
    if not (x1.is_floating_point() and x1.is_cpu) or (has_values(rest) and not rest.detach().sum().isnan()):
        return rest
    # The vectorised kernel gives NaN where the quotient overflows, so large multiples go first.
    step = 2.0**900 if x1.dtype == torch.float64 else 2.0**100
    large = x2.detach() * step
    return torch.fmod(torch.fmod(torch.fmod(x1, large * step), large), x2)


def _remainder(x1: Tensor, x2: Tensor, *, xp: Namespace) -> Tensor:
    """Use torch's kernel where nothing can tell it from the derivation, which takes a dozen passes."""
    if x1.is_cpu and not may_be_differentiated(x1, x2) and has_values(x1) and has_values(x2):
        rest = torch.remainder(x1, x2).copysign_(x2)
        if not rest.sum().isnan():
            return rest
    return floats.remainder(x1, x2, xp=xp)  # type: ignore[no-any-return]


def _count(bins: Tensor, *, length: int, general: Kernel) -> Any:
    is_plain = type(bins) is Tensor and has_values(bins)
    return torch.bincount(bins, minlength=length) if is_plain else general(bins, length=length)


def _count_between(values: Tensor, edges: Tensor, *, are_even: bool, general: Kernel) -> Any:
    """Where bins are far wider than a rounding error, estimate the nearest edge and compare with that one."""
    if are_even and type(values) is Tensor and has_values(values) and len(values):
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
    return general(values, edges, are_even=are_even)


def _order_statistics(x: Tensor, *, ranks: tuple[int, ...], general: Kernel) -> Any:
    if len(ranks) > 2 or not x.is_cpu or is_distributed(x):
        return general(x, ranks=ranks)
    return torch.stack([torch.kthvalue(x, rank + 1).values for rank in ranks], -1)


def _pad_constant(x: Tensor, *, widths: tuple[tuple[int, int], ...], value: float, general: Kernel) -> Any:
    if is_distributed(x):
        return general(x, widths=widths, value=value)
    return torch.nn.functional.pad(x, [width for pair in widths[::-1] for width in pair], value=value)


def _scatter(x: Tensor, updates: Tensor, indices: Tensor) -> Tensor:
    indices = indices.long()
    if not (type(x) is Tensor and x.is_cpu and has_values(x)) or may_be_differentiated(x, updates):
        # Here torch writes in any order, and it gives each write a gradient. So the others repeat the last, detached.
        turns = torch.arange(indices.shape[0], device=indices.device)
        last = indices.new_zeros(x.shape).scatter_reduce(0, indices, turns, "amax")[indices]
        updates = torch.where(last == turns, updates, updates.detach()[last])
    # Inductor would run `index_put` in place, even on a concatenation whose parts are read later.
    return x.scatter(0, indices, updates)


def _det(x: Tensor, *, kernel: Kernel, xp: Namespace) -> Any:
    product = kernel(x)
    if x.is_cpu and x.ndim == 2 and has_values(x) and 0 < abs(product.item()) < math.inf:
        return product
    is_right = product.isfinite() & (product != 0)
    if x.is_cpu and has_values(x) and is_right.all():
        return product
    sign, logarithm = xp.linalg.slogdet(x)
    return xp.where(is_right, product, sign * xp.exp(logarithm))


def _erf(x: Tensor, *, kernel: Kernel, xp: Namespace) -> Any:
    return erf_near_zero(xp, kernel, x)


_ZEROS = {dtype: torch.zeros((), dtype=dtype, device="cpu") for dtype in (torch.int32, torch.int64)}


def _wrapping(*operands: Tensor, kernel: Kernel, xp: Namespace) -> Any:
    """Pass the result through a step whose outcome the C++ compiler cannot foresee. The zero is an input to it."""
    result = kernel(*operands)
    return result ^ _ZEROS[result.dtype] if result.is_cpu else result


def _equal_masks(x1: Tensor, x2: Tensor, *, xp: Namespace) -> Tensor:
    return ~(x1 ^ x2)


def _compiled(fix: Fix) -> Fix:
    return WhenCompiled(torch.compiler.is_compiling, fix)


def _differentiated(fix: Fix) -> Fix:
    return WhenDifferentiated(may_be_differentiated, fix)


def _reporting(function: Kernel) -> Kernel:
    def kernel(*operands: Tensor) -> Any:
        try:
            return function(*operands)
        except torch.linalg.LinAlgError as cause:  # type: ignore[attr-defined]
            raise LinAlgError(str(cause)) from None

    return kernel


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
    "cholesky": _reporting(torch.linalg.cholesky),
    "inv": _reporting(torch.linalg.inv),
    "solve": _reporting(torch.linalg.solve),
}

_WIDE_UNSIGNED = frozenset({"uint16", "uint32", "uint64"})
_FULL_PRECISION = FLOATING - HALF
_UINT64 = frozenset({"uint64"})
_NO_KERNEL = "torch has no kernel for unsigned integers wider than 8 bits"
_SPECIAL = "infinite, NaN or zero parts give other results than the standard's"
_CANCELS = "Inductor's formula loses all digits near zero"

FAST_PATHS: dict[str, tuple[frozenset[str], Kernel]] = {
    "count": (frozenset({"int64"}), _count),
    "count_between": (FULL_FLOAT, _count_between),
    "order_statistics": (FULL_FLOAT, _order_statistics),
    "pad_constant": (REAL_FLOAT, _pad_constant),
}

GAPS = (
    Gap(
        "add subtract multiply negative square sum prod cumulative_sum cumulative_prod matmul equal not_equal "
        "bitwise_and bitwise_or bitwise_xor bitwise_invert bitwise_left_shift where flip take take_along_axis "
        "scatter scatter_add triangle repeat_each compress",
        _WIDE_UNSIGNED,
        AsSigned(),
        _NO_KERNEL,
    ),
    Gap(
        "less less_equal greater greater_equal maximum minimum max min argmax argmin sort argsort searchsorted",
        _WIDE_UNSIGNED,
        AsSigned(ordered=True),
        _NO_KERNEL,
    ),
    Gap("floor_divide remainder fmod bitwise_right_shift pow", _WIDE_UNSIGNED - _UINT64, Via("int64"), _NO_KERNEL),
    Gap("floor_divide", _UINT64, Derive(integers.unsigned_quotient), _NO_KERNEL),
    Gap("remainder fmod", _UINT64, Derive(integers.remainder), _NO_KERNEL),
    Gap("bitwise_right_shift", _UINT64, Derive(integers.unsigned_right_shift), _NO_KERNEL),
    Gap("pow", _UINT64, Derive(integers.unsigned_power), _NO_KERNEL),
    Gap("sign", _WIDE_UNSIGNED, Derive(integers.unsigned_sign), _NO_KERNEL),
    Gap("floor_divide", INTEGRAL - _WIDE_UNSIGNED, Correct(integers.safe_quotient), "division by zero raises"),
    Gap("remainder fmod", INTEGRAL - _WIDE_UNSIGNED, Correct(integers.safe_remainder), "division by zero raises"),
    Gap("floor_divide", REAL_FLOAT, Derive(floats.floor_divide), "infinities give NaN, and it has no gradient"),
    Gap("remainder", REAL_FLOAT, Derive(_remainder), "a zero result has the wrong sign, and a huge quotient gives NaN"),
    Gap("floor_divide", HALF, Via("float32"), "every step would round to half precision"),
    Gap("sign", REAL_FLOAT, Correct(floats.sign_keeping_nan), "NaN gives 0"),
    Gap("searchsorted", REAL_FLOAT, Derive(floats.searchsorted_by_keys), "NaN in the sorted array misleads the search"),
    Gap(
        "max min argmax argmin",
        frozenset({"int8", "uint8"}),
        _compiled(Via("int32")),
        "Inductor lets the unused lanes of a vector take part",
    ),
    Gap(
        "add subtract multiply square negative abs",
        frozenset({"int32", "int64"}),
        _compiled(Correct(_wrapping)),
        "Inductor's C++ assumes that no result wraps",
    ),
    Gap(
        "matmul",
        frozenset({"int8", "uint8", "int16", "int32"}),
        _compiled(Via("int64")),
        "Inductor's product of a stack by vectors returns int64",
    ),
    Gap("equal", BOOL, _compiled(Derive(_equal_masks)), "Inductor's C++ cannot compare masks from different dtypes"),
    Gap("expm1", FULL_FLOAT, _compiled(Correct(floats.expm1_near_zero)), _CANCELS),
    Gap("atanh", FULL_FLOAT, _compiled(Derive(floats.atanh_from_log1p)), _CANCELS),
    Gap("erf", frozenset({"float32"}), _compiled(Correct(_erf)), _CANCELS),
    Gap("acosh", FULL_FLOAT, _compiled(Correct(floats.acosh_of_huge)), "Inductor's formula overflows"),
    Gap("expm1 atanh acosh", HALF, _compiled(Via("float32")), "Inductor uses its formulas for float32"),
    Gap("det", _FULL_PRECISION, Correct(_det), "the product of the pivots can overflow midway"),
    Gap(
        "cholesky eigh eigvalsh",
        _FULL_PRECISION,
        _differentiated(Correct(matrices.of_lower_triangle)),
        "the unread triangle gets a gradient",
    ),
    Gap("pow", FLOATING, _differentiated(Correct(pow_by_exponent)), "second derivatives by the exponent fail at zeros"),
    Gap("pow", REAL_FLOAT, _differentiated(Correct(pow_by_base)), POWERS_OF_ZERO),
    *derivative_gaps(may_be_differentiated, differentiate_as),
    Gap("add subtract negative", COMPLEX, ByParts(), "it multiplies by 1 first, which turns an infinite part into NaN"),
    Gap("mean", COMPLEX, Derive(), _SPECIAL),
    Gap("acos", COMPLEX, Correct(complex_math.acos_sign), "a zero imaginary part has the wrong sign"),
    Gap("pow", COMPLEX, Correct(complex_math.pow_at_zero), _SPECIAL),
    *(Gap(name, COMPLEX, Derive(getattr(complex_math, name)), _SPECIAL) for name in ("exp", "expm1", "log1p", "sign")),
)
