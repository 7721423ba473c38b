"""The calls that go straight to torch."""

from typing import Any

import torch
from torch import Tensor

from xp_keras._backends.common_rules import ARITHMETIC, COMPARISONS
from xp_keras._backends.torch.hooks import may_be_differentiated
from xp_keras._core.dtypes import ALL, BOOL, COMPLEX, FULL_FLOAT, HALF, SIGNED
from xp_keras._core.results import QRResult, SlogdetResult
from xp_keras._core.rules import Speed
from xp_keras._core.shapes import is_small_shape
from xp_keras._rules.calls import WIDE, Own

_INT64 = frozenset({"int64"})
_REAL = SIGNED | FULL_FLOAT
#: The dtypes that all of torch's functions for moving elements take.
_MOVED = _REAL | BOOL | HALF | COMPLEX | {"uint8"}
_DOUBLE = FULL_FLOAT | COMPLEX


def _is_constant(x: Tensor) -> bool:
    """For the functions whose derivatives in torch differ from ours, or are missing."""
    return not may_be_differentiated(x)


def _are_constant(x1: Tensor, x2: Any) -> bool:
    return not may_be_differentiated(x1, x2 if type(x2) is Tensor else x1)


def _is_readable(x: Tensor) -> bool:
    """For the functions that look at values, or that raise for a bad one only on the CPU."""
    return x.is_cpu and not may_be_differentiated(x)


def _has_plain_bounds(x: Tensor, min: Any, max: Any) -> bool:
    """Whether both bounds are numbers or both are tensors. With one, torch gives NaN no gradient."""
    if type(min) is Tensor or type(max) is Tensor:
        return type(min) is type(max)
    if min is None or max is None:
        return (min is not None or max is not None) and min == min and max == max and _is_constant(x)
    return bool(min <= max)


def _expand_dims(x: Tensor, axis: Any) -> Tensor:
    if type(axis) is int:
        return torch.unsqueeze(x, axis)
    rank = x.ndim + len(axis)
    for each in sorted([each + rank if each < 0 else each for each in axis]):
        x = torch.unsqueeze(x, each)
    return x


def _has_distinct_axes(x: Tensor, axis: Any) -> bool:
    if type(axis) is int:
        return x.ndim < 64
    rank = x.ndim + len(axis)
    return rank <= 64 and min(axis) >= -rank and len({each % rank for each in axis}) == len(axis)


def _has_unit_axes(x: Tensor, axis: Any) -> bool:
    return axis is None or (x.shape[axis] == 1 if type(axis) is int else all([x.shape[each] == 1 for each in axis]))


def _are_plain_operands(operands: tuple[Any, ...]) -> bool:
    if len(operands) < 2 or type(operands[0]) is not str or " " in operands[0]:
        return False
    dtype = getattr(operands[1], "dtype", None)
    for x in operands[1:]:
        if type(x) is not Tensor or x.dtype is not dtype or x.layout is not torch.strided or x.numel() < 2:
            return False
    # With more operands, torch goes from left to right.
    return (dtype is torch.float32 or dtype is torch.float64) and len(operands) <= 3


_ELEMENTWISE = (
    Speed(ARITHMETIC, WIDE, Own(torch, any_size=True, numbers="any")),
    *(
        Speed(name, WIDE, Own(getattr(torch, own), any_size=True, numbers="later"))
        for name, own in zip(COMPARISONS.split(), ("eq", "ne", "lt", "le", "gt", "ge"), strict=True)
    ),
    Speed("abs negative square", _REAL, Own(torch, any_size=True)),
    Speed(
        "acos acosh asin asinh atan atanh cos cosh exp expm1 log log10 log1p log2 sin sinh sqrt tan tanh "
        "reciprocal deg2rad rad2deg exp2",
        WIDE,
        Own(torch, any_size=True),
    ),
    Speed("isfinite isinf isnan isneginf isposinf isreal signbit", _REAL, Own(torch, any_size=True)),
    Speed("ceil floor trunc round positive real conj", SIGNED, Own(torch.clone, any_size=True)),
    Speed("positive real conj", FULL_FLOAT, Own(torch.clone, any_size=True)),
    Speed("imag", _REAL, Own(torch.zeros_like, any_size=True)),
    Speed("fabs", FULL_FLOAT, Own(torch.abs, any_size=True)),
    Speed("logical_and logical_or logical_xor logical_not", _REAL, Own(torch, any_size=True)),
    Speed("atan2 copysign", WIDE - FULL_FLOAT, Own(torch, any_size=True)),
    Speed("fmax fmin", _REAL, Own(torch, any_size=True), when=_are_constant),
    Speed(
        "gcd",
        SIGNED - {"int8", "int16"},
        Own(lambda x1, x2: torch.gcd(x1, x2).abs_(), any_size=True),
        when=lambda x1: x1.is_cpu,
    ),
    Speed(
        "pow",
        FULL_FLOAT,
        Own(torch, any_size=True, numbers="later"),
        when=lambda x1, x2: (
            x2 != 0.5 and x2 != -0.5 and _is_constant(x1) if type(x2) is not Tensor else _are_constant(x1, x2)
        ),
    ),
    Speed("float_power", WIDE, Own(torch, any_size=True), when=_are_constant),
    Speed("sinc i0", WIDE, Own(torch, any_size=True), when=_is_constant),
    Speed("angle", COMPLEX, Own(torch, any_size=True), when=_is_constant),
    Speed("erf erfc expit", WIDE, Own(torch.special, any_size=True)),
    Speed("xlogy", WIDE, Own(torch.special, any_size=True), when=_are_constant),
    Speed("nan_to_num", FULL_FLOAT, Own(torch, "nan posinf neginf", any_size=True), when=_is_constant),
    Speed("clip", WIDE, Own(torch.clamp, "min max", any_size=True, numbers="later"), when=_has_plain_bounds),
    Speed("where", _MOVED, Own(torch, "x1 x2", any_size=True)),
    Speed("where", WIDE, Own(torch, "x1 x2", any_size=True, numbers="any")),
    Speed("isclose", FULL_FLOAT, Own(torch, "rtol atol equal_nan"), when=lambda rtol, atol: rtol >= 0 and atol >= 0),
    Speed("array_equal", _REAL, Own(torch.equal), when=lambda a1, a2: _is_readable(a1) and a2.is_cpu),
)
_CREATION = (
    Speed("asarray", ALL, Own(lambda obj: obj, any_size=True)),
    Speed("copy", ALL, Own(torch.clone, any_size=True)),
    Speed("astype", _MOVED - COMPLEX, Own(lambda x, dtype, copy: x.to(dtype, copy=copy), any_size=True)),
    Speed("empty zeros ones", ALL, Own(torch, "dtype="), when=is_small_shape),
    Speed(
        "empty_like zeros_like ones_like", ALL, Own(torch, "dtype=", any_size=True), when=lambda x: x.is_contiguous()
    ),
    Speed("tril triu", _MOVED, Own(torch, "k"), when=lambda x: x.ndim > 1),
    Speed("diag", _MOVED, Own(torch, "k"), when=lambda v, k: v.ndim == 1 and abs(k) < 2**20),
    Speed("diagflat", _MOVED, Own(torch, "k"), when=lambda k: abs(k) < 2**20),
)
_MANIPULATION = (
    Speed("shape", ALL, Own(lambda a: tuple(a.shape), any_size=True)),
    Speed("ndim", ALL, Own(Tensor.dim, any_size=True)),
    Speed("size", ALL, Own(Tensor.numel, any_size=True)),
    Speed("reshape", ALL, Own(torch), when=lambda shape: type(shape) is not int and len(shape) <= 64),
    Speed("reshape", ALL, Own(Tensor.reshape), when=lambda shape: type(shape) is int),
    Speed("ravel", ALL, Own(lambda a: torch.reshape(a, (-1,)))),
    Speed("permute_dims", ALL, Own(torch.permute, "axes"), when=lambda axes: axes is not None),
    Speed("matrix_transpose", ALL, Own(lambda x: torch.transpose(x, -2, -1))),
    Speed("swapaxes", ALL, Own(torch.transpose)),
    Speed("moveaxis", ALL, Own(torch), when=lambda source, destination: type(source) is type(destination)),
    Speed(
        "squeeze",
        ALL,
        Own(lambda x, axis: torch.squeeze(x) if axis is None else torch.squeeze(x, axis)),
        when=_has_unit_axes,
    ),
    Speed("expand_dims", ALL, Own(_expand_dims), when=_has_distinct_axes),
    Speed(
        "flip",
        _MOVED,
        Own(
            lambda x, axis: torch.flip(
                x, tuple(range(x.ndim)) if axis is None else (axis,) if type(axis) is int else axis
            )
        ),
    ),
    Speed("fliplr flipud", _MOVED, Own(torch)),
    Speed("rot90", _MOVED, Own(torch, "k axes")),
    Speed(
        "roll",
        _MOVED,
        Own(lambda x, shift, axis: torch.roll(x, shift, () if axis is None else axis)),
        when=lambda shift, axis: (
            type(shift) is type(axis) is int
            or (type(shift) is int and axis is None)
            or (type(shift) is type(axis) is tuple and len(shift) == len(axis))
        ),
    ),
    Speed("broadcast_to", ALL, Own(torch), when=lambda shape: type(shape) is not int and is_small_shape(shape)),
    Speed("broadcast_arrays", ALL, Own(torch.broadcast_tensors)),
    Speed("atleast_1d atleast_2d atleast_3d", ALL, Own(torch)),
    Speed(
        "tile",
        _MOVED,
        Own(torch),
        when=lambda repetitions: type(repetitions) is not int and is_small_shape(repetitions),
    ),
    Speed(
        "repeat",
        _MOVED,
        Own(torch.repeat_interleave, "axis"),
        when=lambda repeats: type(repeats) is int and 0 <= repeats < 2**20,
    ),
    Speed("concat", ALL, Own(torch.cat, "axis"), when=lambda axis: axis is not None),
    Speed("stack", ALL, Own(torch, "axis")),
    Speed("hstack vstack dstack column_stack", ALL, Own(torch)),
    Speed("unstack", ALL, Own(lambda x, axis: tuple([torch.select(x, axis, each) for each in range(x.shape[axis])]))),
    Speed(
        "take",
        _MOVED,
        Own(lambda x, indices, axis: torch.index_select(x, axis, indices)),
        when=lambda x, indices, axis: (
            axis is not None and indices.ndim == 1 and _is_readable(indices) and indices.min() >= 0
        ),
    ),
    Speed("diagonal", ALL, Own(torch, "offset axis1 axis2")),
    Speed("linalg.diagonal", ALL, Own(torch.linalg, "offset=")),
    Speed("diff", _REAL, Own(torch, "n axis"), when=lambda x, n, axis: 0 < n < x.shape[axis]),
)
_REDUCTIONS = (
    Speed("sum", _REAL | BOOL, Own(torch, "axis keepdims")),
    Speed("mean", FULL_FLOAT, Own(torch, "axis keepdims")),
    Speed("nansum", _REAL, Own(torch, "axis keepdims")),
    Speed("nanmean", FULL_FLOAT, Own(torch, "axis keepdims"), when=_is_constant),
    Speed("max", _REAL, Own(torch.amax, "axis keepdims")),
    Speed("min", _REAL, Own(torch.amin, "axis keepdims")),
    Speed("all any argmax argmin", _REAL, Own(torch, "axis keepdims")),
    Speed("all any", BOOL, Own(torch, "axis keepdims")),
    Speed("prod", _REAL, Own(torch, "axis keepdims"), when=lambda axis: type(axis) is int),
    Speed("count_nonzero", _REAL | BOOL, Own(torch, "axis")),
    Speed("cumsum cumprod", _REAL, Own(torch, "axis"), when=lambda axis: axis is not None),
    Speed("cumulative_sum", _REAL, Own(torch.cumsum, "axis"), when=lambda axis: axis is not None),
    Speed("cumulative_prod", _REAL, Own(torch.cumprod, "axis"), when=lambda axis: axis is not None),
    Speed(
        "trapezoid",
        FULL_FLOAT,
        Own(torch, "dx= dim=axis"),
        when=lambda y, axis: y.numel() < 2**12 and y.shape[axis] > 1,
    ),
    Speed("softmax", FULL_FLOAT, Own(torch, "axis"), when=lambda axis: type(axis) is int),
    Speed(
        "vector_norm",
        FULL_FLOAT,
        Own(torch.linalg, "ord axis keepdims"),
        when=lambda x, ord: ord in (1, 2) and _is_constant(x),
    ),
)
_SEARCHING = (
    Speed(
        "sort",
        _REAL,
        Own(lambda x, axis, descending: torch.sort(x, dim=axis, descending=descending, stable=True)[0]),
        when=lambda axis: axis is not None,
    ),
    Speed(
        "argsort",
        _REAL,
        Own(lambda x, axis, descending: torch.argsort(x, dim=axis, descending=descending, stable=True)),
        when=lambda axis: axis is not None,
    ),
    Speed(
        "searchsorted",
        SIGNED,
        Own(torch, "side="),
        when=lambda x1, x2: x1.ndim == 1 and x1.is_contiguous() and x2.is_contiguous(),
    ),
    Speed("nonzero", _REAL | BOOL, Own(lambda x: torch.nonzero(x, as_tuple=True)), when=_is_readable),
    Speed("argwhere", _REAL | BOOL, Own(torch), when=_is_readable),
    Speed("isin", _REAL, Own(torch, "invert="), when=_is_readable),
    Speed("bincount", frozenset({"int32"}), Own(torch), when=lambda x: x.ndim == 1 and _is_readable(x)),
)
_PRODUCTS = (
    Speed("matmul", _DOUBLE, Own(torch)),
    Speed("matmul", _INT64, Own(torch), when=lambda x1: x1.is_cpu),
    Speed("dot", _DOUBLE, Own(torch.matmul), when=lambda b: b.ndim <= 2),
    Speed("inner", _DOUBLE, Own(torch)),
    Speed("vdot", _DOUBLE, Own(torch), when=lambda a, b: a.ndim == b.ndim == 1),
    Speed("outer linalg.outer", _REAL, Own(torch), when=lambda x1, x2: x1.ndim == x2.ndim == 1),
    Speed("kron", _REAL, Own(torch), when=lambda a, b: a.is_contiguous() and b.is_contiguous()),
    Speed("einsum", ALL, Own(torch, unchecked="operands"), when=_are_plain_operands),
)
_LINALG = (
    Speed("inv", _DOUBLE, Own(torch.linalg)),
    Speed("cholesky", _DOUBLE, Own(torch.linalg, "upper="), when=_is_constant),
    Speed("slogdet", _DOUBLE, Own(lambda x: SlogdetResult(*torch.linalg.slogdet(x)))),
    Speed(
        "qr",
        _DOUBLE,
        Own(lambda x, mode: QRResult(*torch.linalg.qr(x, mode))),
        when=lambda x, mode: mode in ("reduced", "complete") and _is_constant(x),
    ),
    Speed("matrix_power", _DOUBLE, Own(torch.linalg), when=lambda n: n > 1),
    Speed("fft ifft irfft hfft", COMPLEX, Own(torch.fft, "n axis norm"), when=lambda n: n is None or 0 < n < 2**32),
    Speed("rfft", FULL_FLOAT, Own(torch.fft, "n axis norm"), when=lambda n: n is None or 0 < n < 2**32),
)
OWN_FUNCTIONS = (*_ELEMENTWISE, *_CREATION, *_MANIPULATION, *_REDUCTIONS, *_SEARCHING, *_PRODUCTS, *_LINALG)
