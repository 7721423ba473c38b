"""The calls that go straight to torch."""

import math
import operator

import torch
from torch import Tensor

from xp_keras._backends import numbers
from xp_keras._backends.common_rules import ARITHMETIC, COMPARISONS
from xp_keras._backends.torch import adapters, conditions
from xp_keras._backends.torch.adapters import floating
from xp_keras._backends.torch.conditions import FEW, are_constant, fits, is_finite, is_readable, lacks_nan, lies_within
from xp_keras._backends.torch.hooks import is_autocasting, is_constant
from xp_keras._core import results
from xp_keras._core.dtypes import ALL, BOOL, COMPLEX, FULL_FLOAT, HALF, SIGNED
from xp_keras._core.rules import Speed
from xp_keras._core.shapes import is_small_offset, is_small_shape
from xp_keras._rules.calls import WIDE, Own

_INT64 = frozenset({"int64"})
_REAL = SIGNED | FULL_FLOAT
#: The dtypes that all of torch's functions for moving elements take.
_MOVED = _REAL | BOOL | HALF | COMPLEX | {"uint8"}
_SINGLE = frozenset({"float32"})
_DOUBLE = FULL_FLOAT | COMPLEX

_ELEMENTWISE = (
    Speed(ARITHMETIC, WIDE, Own(torch, any_size=True, numbers="any")),
    *(
        Speed(name, WIDE, Own(getattr(torch, own), any_size=True, numbers="later"))
        for name, own in zip(COMPARISONS.split(), ("eq", "ne", "lt", "le", "gt", "ge"), strict=True)
    ),
    Speed("abs square", _REAL, Own(torch, any_size=True)),
    Speed("negative", _REAL, Own(Tensor.neg, any_size=True)),
    Speed("sinh cosh", WIDE, Own(torch, any_size=True, if_result=is_finite), when=is_readable),
    Speed("ceil floor trunc round", FULL_FLOAT, Own(torch, any_size=True)),
    Speed(
        "round",
        FULL_FLOAT,
        Own(torch, "decimals=", if_result=is_finite),
        when=lambda x, decimals: 0 < decimals <= 10 and is_readable(x),
    ),
    Speed("floor_divide remainder fmod", SIGNED, Own(torch), when=conditions.cannot_trap),
    Speed("fmod", FULL_FLOAT, Own(torch, if_result=lacks_nan), when=conditions.are_readable),
    Speed(
        "remainder",
        FULL_FLOAT,
        Own(lambda x1, x2: x1.remainder(x2).copysign_(x2), if_result=lacks_nan),
        when=conditions.are_readable,
    ),
    Speed("lcm", SIGNED - {"int8", "int16"}, Own(torch), when=conditions.have_small_products),
    Speed(
        "acos asin atan atanh cos exp expm1 log log10 log1p log2 sin sqrt tan tanh reciprocal deg2rad rad2deg exp2",
        WIDE,
        Own(torch, any_size=True),
    ),
    Speed("acosh asinh", WIDE, Own(torch, any_size=True), when=is_constant),
    Speed("isfinite isinf isnan isneginf isposinf isreal signbit", _REAL, Own(torch, any_size=True)),
    Speed("ceil floor trunc round positive real conj", SIGNED, Own(torch.clone, any_size=True)),
    Speed("positive real conj", FULL_FLOAT, Own(torch.clone, any_size=True)),
    Speed("imag", _REAL, Own(torch.zeros_like, any_size=True)),
    Speed("fabs", WIDE, Own(lambda x: floating(x).abs(), any_size=True)),
    Speed("fabs", FULL_FLOAT, Own(Tensor.abs, any_size=True)),
    Speed("sign", FULL_FLOAT, Own(torch, any_size=True), when=lacks_nan),
    Speed("logical_and logical_or logical_xor logical_not", _REAL, Own(torch, any_size=True)),
    Speed("atan2 copysign", WIDE - FULL_FLOAT, Own(torch, any_size=True)),
    Speed("fmax fmin", _REAL, Own(torch, any_size=True), when=are_constant),
    Speed(
        "gcd",
        SIGNED - {"int8", "int16"},
        Own(lambda x1, x2: torch.gcd(x1, x2).abs_(), any_size=True),
        when=lambda x1: x1.is_cpu,
    ),
    Speed("pow", SIGNED, Own(torch), when=lambda x2: lies_within(x2, 0, math.inf)),
    Speed("pow", FULL_FLOAT, Own(torch, any_size=True, numbers="later"), when=conditions.has_plain_exponent),
    Speed("float_power", WIDE, Own(torch, any_size=True), when=are_constant),
    Speed("ldexp", FULL_FLOAT, Own(torch), when=lambda x1, x2: is_readable(x1) and lies_within(x2, -126, 126)),
    Speed("logaddexp2", FULL_FLOAT, Own(torch, any_size=True), when=are_constant),
    Speed("heaviside", WIDE, Own(adapters.heaviside), when=lambda x1, x2: lacks_nan(x1) and is_readable(x2)),
    Speed("rint", FULL_FLOAT, Own(torch.round, any_size=True)),
    Speed("rint", WIDE - FULL_FLOAT, Own(floating, any_size=True)),
    Speed("frexp", WIDE, Own(lambda x: tuple(floating(x).frexp()), any_size=True), when=is_readable),
    Speed("iscomplexobj", ALL, Own(torch.is_complex, any_size=True)),
    Speed("isrealobj", ALL, Own(lambda x: not x.is_complex(), any_size=True)),
    Speed("sinc i0", WIDE, Own(torch, any_size=True), when=is_constant),
    Speed("i0e i1e erfcx", FULL_FLOAT, Own(torch.special, any_size=True), when=is_constant),
    Speed("angle", COMPLEX | {"int32", "int64"}, Own(torch, any_size=True), when=is_constant),
    Speed("angle", FULL_FLOAT, Own(lambda z: torch.atan2(torch.zeros_like(z), z), any_size=True), when=is_constant),
    Speed("gammaln", FULL_FLOAT, Own(torch.lgamma), when=is_finite),
    # In single precision these lose digits.
    *(
        Speed(name, _SINGLE, Own(adapters.in_double(getattr(torch.special, name))), when=is_readable)
        for name in ("logit", "digamma", "ndtri", "log_ndtr")
    ),
    Speed("i1", _SINGLE, Own(adapters.in_double(torch.special.i1), if_result=lacks_nan), when=is_readable),
    *(
        Speed(
            name,
            _SINGLE,
            Own(adapters.pair_in_double(getattr(torch.special, name))),
            when=lambda a, x: lies_within(a, 1e-3, 1e3) and lies_within(x, 0, 1e30),
        )
        for name in ("gammainc", "gammaincc")
    ),
    Speed(
        "polygamma",
        _SINGLE,
        Own(lambda n, x: x.double().polygamma(n).float(), unchecked="n"),
        when=lambda n, x: type(n) is int and 0 <= n < 10 and lies_within(x, 1e-3, 1e4),
    ),
    Speed(
        "multigammaln",
        _SINGLE,
        Own(lambda a, d: a.double().mvlgamma(d).float()),
        when=lambda a, d: 0 < d < FEW and lies_within(a, d / 2, 1e30),
    ),
    Speed("entr", FULL_FLOAT, Own(torch.special), when=is_constant),
    Speed("xlog1py", FULL_FLOAT, Own(torch.special), when=are_constant),
    Speed("erf erfc expit", WIDE, Own(torch.special, any_size=True)),
    Speed("xlogy", WIDE, Own(torch.special, any_size=True), when=are_constant),
    Speed("nan_to_num", FULL_FLOAT, Own(torch, "nan posinf neginf", any_size=True), when=is_constant),
    Speed("clip", WIDE, Own(torch.clamp, "min max", any_size=True, numbers="later"), when=conditions.has_plain_bounds),
    Speed("where", WIDE, Own(torch, "x1 x2", any_size=True, numbers="any"), when=lambda x1, x2: fits(x1) and fits(x2)),
    Speed("where", _MOVED, Own(torch, "x1 x2", any_size=True)),
    Speed("isclose", FULL_FLOAT, Own(torch, "rtol atol equal_nan"), when=conditions.has_plain_tolerances),
    Speed(
        "allclose",
        FULL_FLOAT,
        Own(torch, "rtol atol equal_nan"),
        when=lambda a, b, rtol, atol: conditions.are_readable(a, b) and conditions.has_plain_tolerances(rtol, atol),
    ),
    Speed("array_equal", _REAL, Own(torch.equal, any_size=True), when=conditions.are_readable),
)
_CREATION = (
    Speed("asarray", FULL_FLOAT, Own(torch.tensor, "dtype? device?", unchecked="obj"), when=numbers.are_plain),
    Speed("linspace", FULL_FLOAT, Own(adapters.linspace, unchecked="start stop"), when=numbers.is_short_span),
    *(
        Speed(name, FULL_FLOAT, Own(adapters.frequencies(half=name == "rfftfreq")), when=numbers.is_short_spectrum)
        for name in ("fftfreq", "rfftfreq")
    ),
    Speed(
        "asarray",
        _MOVED - COMPLEX,
        Own(lambda obj, dtype, device, copy: obj.to(device, dtype, copy=bool(copy)), any_size=True),
        when=lambda copy: copy is not False,
    ),
    Speed("asarray", ALL, Own(lambda obj: obj, any_size=True)),
    Speed("copy array", ALL, Own(torch.clone, any_size=True)),
    Speed("astype", _MOVED - COMPLEX, Own(lambda x, dtype, copy: x.to(dtype=dtype, copy=copy), any_size=True)),
    Speed("empty zeros ones", ALL, Own(torch, "dtype? device?"), when=is_small_shape),
    Speed(
        "empty_like zeros_like ones_like", ALL, Own(torch, "dtype?", any_size=True), when=lambda x: x.is_contiguous()
    ),
    Speed("meshgrid", _REAL, Own(adapters.grids)),
    Speed(
        "full",
        WIDE,
        Own(torch, "dtype? device?", unchecked="fill_value"),
        when=lambda shape, fill_value: (
            type(shape) is not int and is_small_shape(shape) and conditions.is_plain_filling(fill_value)
        ),
    ),
    Speed(
        "full_like",
        WIDE,
        Own(torch, "dtype?", any_size=True, unchecked="fill_value"),
        when=lambda x, fill_value: x.is_contiguous() and conditions.is_plain_filling(fill_value),
    ),
    Speed("arange", WIDE, Own(adapters.arange), when=numbers.is_plain_range),
    Speed("eye", _MOVED, Own(adapters.eye), when=lambda n_rows, n_cols, k: max(n_rows, n_cols or 0, abs(k)) < 2**14),
    Speed("identity", _MOVED, Own(torch.eye, "dtype= device="), when=lambda n: n < 2**14),
    Speed(
        "kaiser",
        ALL,
        Own(adapters.kaiser, unchecked="beta"),
        when=lambda M, beta: 0 < M < 2**28 and type(beta) in (int, float) and 0 <= beta < 700,
    ),
    *(
        Speed(name, ALL, Own(adapters.indices_by(getattr(torch, name))), when=conditions.is_small_triangle)
        for name in ("tril_indices", "triu_indices")
    ),
    Speed("tril triu", _MOVED, Own(torch, "k", any_size=True), when=lambda x, k: x.ndim > 1 and is_small_offset(k)),
    Speed("diag", _MOVED, Own(torch, "k"), when=lambda v, k: v.ndim == 1 and abs(k) < 2**20),
    Speed("diagflat", _MOVED, Own(torch, "k"), when=lambda k: abs(k) < 2**20),
)
_MANIPULATION = (
    Speed("shape", ALL, Own(lambda a: tuple(a.shape), any_size=True)),
    Speed("ndim", ALL, Own(Tensor.dim, any_size=True)),
    Speed("size", ALL, Own(Tensor.numel, any_size=True)),
    Speed("reshape", ALL, Own(Tensor.reshape), when=lambda shape: type(shape) is int),
    Speed("reshape", ALL, Own(torch), when=lambda shape: type(shape) is not int and len(shape) <= 64),
    Speed("view", ALL, Own(Tensor.view, "dtype"), when=conditions.can_view),
    Speed("ravel", ALL, Own(lambda a: a.reshape(-1), any_size=True)),
    Speed("permute_dims", ALL, Own(torch.permute, "axes", any_size=True), when=lambda axes: axes is not None),
    Speed("permute_dims", ALL, Own(torch.t, any_size=True), when=lambda x: x.ndim == 2),
    Speed("matrix_transpose", ALL, Own(operator.attrgetter("mT"))),
    Speed("swapaxes", ALL, Own(torch.transpose)),
    Speed("moveaxis", ALL, Own(torch), when=lambda source, destination: type(source) is type(destination)),
    Speed(
        "squeeze",
        ALL,
        Own(lambda x, axis: torch.squeeze(x) if axis is None else torch.squeeze(x, axis)),
        when=conditions.has_unit_axes,
    ),
    Speed("expand_dims", ALL, Own(adapters.expand_dims, any_size=True), when=conditions.has_distinct_axes),
    Speed("flip", _MOVED, Own(adapters.flip)),
    Speed("fliplr flipud", _MOVED, Own(torch, any_size=True)),
    Speed("rot90", _MOVED, Own(torch, "k axes"), when=lambda k: abs(k) < 2**60),
    Speed("roll", _MOVED, Own(adapters.roll), when=conditions.are_plain_shifts),
    Speed(
        "fftshift ifftshift",
        _MOVED,
        Own(torch.fft, "axes"),
        when=lambda x, axes: axes is None or type(axes) is int or len({each % x.ndim for each in axes}) == len(axes),
    ),
    Speed("pad", WIDE, Own(adapters.pad, numbers="later"), when=conditions.is_plain_margin),
    Speed("broadcast_to", ALL, Own(torch), when=lambda shape: type(shape) is not int and is_small_shape(shape)),
    Speed("broadcast_arrays", ALL, Own(torch.broadcast_tensors, any_size=True)),
    Speed("atleast_1d atleast_2d atleast_3d", ALL, Own(torch, any_size=True)),
    Speed(
        "tile",
        _MOVED,
        Own(torch),
        when=lambda repetitions: type(repetitions) is not int and is_small_shape(repetitions),
    ),
    Speed("repeat", _MOVED, Own(torch.repeat_interleave, "axis", unchecked="repeats"), when=conditions.are_few_repeats),
    Speed("concat", ALL, Own(torch.cat, "axis"), when=lambda axis: axis is not None),
    Speed("stack", ALL, Own(torch, "axis", any_size=True)),
    Speed("hstack vstack dstack column_stack", ALL, Own(torch)),
    # The parts that `unbind` returns cannot be written to under autograd.
    Speed("unstack", ALL, Own(lambda x, axis: tuple([x.select(axis, each) for each in range(x.shape[axis])]))),
    Speed("array_split", ALL, Own(adapters.split), when=conditions.are_few_cuts),
    Speed("split", ALL, Own(adapters.split), when=conditions.are_even_cuts),
    *(
        Speed(name, ALL, Own(adapters.split_by(getattr(torch, name))), when=conditions.are_few_cuts)
        for name in ("hsplit", "vsplit", "dsplit")
    ),
    Speed("take", _MOVED, Own(lambda x, indices, axis: x.index_select(axis, indices)), when=conditions.are_from_front),
    Speed("take_along_axis", _MOVED, Own(torch.take_along_dim, "axis"), when=conditions.are_in_bounds),
    Speed("diagonal", ALL, Own(torch, "offset axis1 axis2", any_size=True), when=is_small_offset),
    Speed("linalg.diagonal", ALL, Own(torch.linalg, "offset=", any_size=True), when=is_small_offset),
    Speed(
        "trace",
        _REAL,
        Own(lambda a, offset, axis1, axis2: a.diagonal(offset, axis1, axis2).sum(-1)),
        when=is_small_offset,
    ),
    Speed("trace", _REAL, Own(torch), when=lambda a: a.ndim == 2 and is_readable(a)),
    Speed("linalg.trace", _REAL, Own(lambda x, offset: x.diagonal(offset, -2, -1).sum(-1)), when=is_small_offset),
    Speed("diff", _REAL, Own(torch, "n axis prepend append"), when=lambda n: 0 < n < FEW),
    Speed("gradient", WIDE, Own(adapters.gradient), when=lambda axis: axis is None or type(axis) is int),
)
_REDUCTIONS = (
    Speed("sum", _REAL | BOOL, Own(torch, "axis keepdims")),
    Speed("mean", FULL_FLOAT, Own(torch, "axis keepdims")),
    Speed("nansum", _REAL, Own(torch, "axis keepdims")),
    Speed("nanmean", FULL_FLOAT, Own(torch, "axis keepdims"), when=is_constant),
    Speed("max", _REAL, Own(torch.amax, "axis keepdims")),
    Speed("min", _REAL, Own(torch.amin, "axis keepdims")),
    Speed("all any", _REAL | BOOL, Own(torch, "axis keepdims")),
    # Under `vmap`, torch keeps only one of all the axes.
    Speed(
        "argmax argmin",
        _REAL,
        Own(torch, "axis keepdims"),
        when=lambda axis, keepdims: not keepdims or axis is not None,
    ),
    Speed("prod", _REAL, Own(torch, "axis keepdims"), when=lambda x, axis: type(axis) is int and is_constant(x)),
    Speed("var", FULL_FLOAT, Own(adapters.variance), when=conditions.has_freedom),
    Speed("std", FULL_FLOAT, Own(adapters.deviation), when=conditions.has_freedom),
    Speed(
        "median",
        FULL_FLOAT,
        Own(adapters.median),
        when=lambda a, axis: (axis is None or type(axis) is int) and a.numel() < FEW and lacks_nan(a),
    ),
    Speed("cov", WIDE, Own(adapters.cov), when=conditions.has_observations),
    Speed(
        "corrcoef",
        WIDE,
        Own(lambda x, rowvar: torch.corrcoef(adapters.variables(x, rowvar))),
        when=lambda x, rowvar: conditions.has_observations(x, rowvar),
    ),
    *(
        Speed(
            prefix + name,
            FULL_FLOAT,
            Own(adapters.quantile_by(function, scale), unchecked="q"),
            when=conditions.has_plain_levels,
        )
        for prefix, function in (("", torch.quantile), ("nan", torch.nanquantile))
        for name, scale in (("quantile", 1), ("percentile", 100))
    ),
    Speed(
        "count_nonzero",
        _REAL | BOOL,
        Own(lambda x, axis, keepdims: x.bool().sum(axis, keepdims)),
        when=lambda x: x.numel() < FEW,
    ),
    Speed("count_nonzero", _REAL | BOOL, Own(torch, "axis")),
    Speed("cumsum", _REAL, Own(lambda a, axis: a.flatten().cumsum(0) if axis is None else a.cumsum(axis))),
    Speed(
        "cumprod",
        _REAL,
        Own(lambda a, axis: a.flatten().cumprod(0) if axis is None else a.cumprod(axis)),
        when=is_constant,
    ),
    Speed("cumulative_sum", _REAL, Own(torch.cumsum, "axis"), when=lambda axis: axis is not None),
    Speed(
        "cumulative_prod", _REAL, Own(torch.cumprod, "axis"), when=lambda x, axis: axis is not None and is_constant(x)
    ),
    # torch subtracts the ends from the sum, which turns an infinity into NaN.
    Speed(
        "trapezoid",
        WIDE,
        Own(lambda y, dx, axis: torch.trapezoid(floating(y), dx=dx, dim=axis)),
        when=lambda y, dx: 0 < dx < 1e8 and (not y.is_floating_point() or lies_within(y, -1e20, 1e20)),
    ),
    Speed("softmax", FULL_FLOAT, Own(torch, "axis"), when=conditions.has_short_axis),
    # Near 0, these two logarithms have lost the smaller terms.
    Speed(
        "log_softmax",
        FULL_FLOAT,
        Own(torch, "axis", if_result=lambda y: lies_within(y, -math.inf, -0.05)),
        when=lambda x, axis: conditions.has_short_axis(x, axis) and is_readable(x),
    ),
    Speed(
        "logsumexp",
        FULL_FLOAT,
        Own(torch, "axis keepdims", if_result=conditions.has_magnitude(0.25)),
        when=lambda a, axis: axis is not None and is_readable(a),
    ),
    Speed("vector_norm", FULL_FLOAT, Own(torch.linalg, "ord axis keepdims"), when=conditions.has_short_sums),
    Speed("norm", FULL_FLOAT, Own(torch.linalg, "ord axis keepdims"), when=conditions.has_plain_order),
    Speed(
        "matrix_norm",
        FULL_FLOAT,
        Own(torch.linalg, "ord keepdim=keepdims"),
        when=lambda x, ord: conditions.has_plain_order(x, ord, (-2, -1)),
    ),
)
_SEARCHING = (
    Speed(
        "sort",
        _REAL,
        Own(lambda x, axis, descending: torch.sort(x, dim=axis, descending=descending, stable=True)[0]),
        when=conditions.sorts_by_value,
    ),
    Speed(
        "argsort",
        _REAL,
        Own(lambda x, axis, descending: torch.argsort(x, dim=axis, descending=descending, stable=True)),
        when=conditions.sorts_by_value,
    ),
    Speed("searchsorted", _REAL, Own(adapters.searchsorted, any_size=True), when=conditions.is_searchable),
    Speed(
        "digitize",
        _REAL,
        Own(lambda x, bins, right: torch.bucketize(x.contiguous(), bins.contiguous(), right=not right)),
        when=lambda x, bins: x.is_cpu and conditions.are_rising(bins),
    ),
    Speed("unique_values", _REAL, Own(torch.unique), when=conditions.is_ordered),
    Speed(
        "unique_counts",
        _REAL,
        Own(lambda x: results.UniqueCountsResult(*x.unique(return_counts=True))),
        when=conditions.is_ordered,
    ),
    Speed(
        "unique_inverse",
        _REAL,
        Own(lambda x: results.UniqueInverseResult(*x.unique(return_inverse=True))),
        when=conditions.is_ordered,
    ),
    # Along an axis, torch takes microseconds for each slice.
    Speed(
        "unique",
        _REAL,
        Own(torch, "return_inverse= return_counts= dim=axis"),
        when=lambda ar, axis: (axis is None or ar.numel() < FEW) and conditions.is_ordered(ar),
    ),
    Speed("nonzero", _REAL | BOOL, Own(lambda x: torch.nonzero(x, as_tuple=True)), when=is_readable),
    Speed("argwhere", _REAL | BOOL, Own(torch), when=is_readable),
    Speed(
        "isin", _REAL, Own(torch, "invert="), when=lambda x1, x2: x2.is_contiguous() and conditions.are_readable(x1, x2)
    ),
    Speed("bincount", SIGNED, Own(torch, "minlength="), when=lambda x: x.ndim == 1 and is_readable(x)),
)
_PRODUCTS = (
    Speed("matmul", _INT64, Own(torch), when=conditions.can_multiply),
    Speed("matmul", _DOUBLE, Own(torch)),
    Speed("tensordot", _DOUBLE | _INT64, Own(torch, "axes"), when=conditions.have_paired_axes),
    Speed(
        "vecdot", FULL_FLOAT | _INT64, Own(lambda x1, x2, axis: (x1 * x2).sum(axis)), when=conditions.have_one_length
    ),
    Speed("linalg.cross", SIGNED, Own(adapters.cross), when=conditions.have_one_length),
    Speed(
        "linalg.cross",
        FULL_FLOAT,
        Own(adapters.cross_of_floats),
        when=lambda x1, x2, axis: axis < 0 and x1.shape[axis] == x2.shape[axis] == 3 and x1.numel() < FEW,
    ),
    Speed("cdist", _SINGLE, Own(adapters.distances, if_result=is_finite), when=conditions.are_readable),
    Speed("dot", _DOUBLE | _INT64, Own(torch.matmul), when=lambda b: b.ndim <= 2 and conditions.can_multiply(b)),
    Speed("inner", _DOUBLE | _INT64, Own(torch), when=conditions.can_multiply),
    Speed("vdot", _DOUBLE | _INT64, Own(torch), when=lambda a, b: a.ndim == b.ndim == 1 and conditions.can_multiply(a)),
    Speed("outer linalg.outer", _REAL, Own(torch), when=lambda x1, x2: x1.ndim == x2.ndim == 1),
    Speed("kron", _REAL, Own(torch, any_size=True), when=lambda a, b: a.is_contiguous() and b.is_contiguous()),
    Speed("einsum", ALL, Own(torch, unchecked="operands"), when=conditions.are_plain_operands),
)
_LINALG = (
    Speed("det", FULL_FLOAT, Own(torch.linalg, if_result=conditions.has_magnitude(1e-30)), when=is_readable),
    Speed("eigvals", FULL_FLOAT, Own(torch.linalg), when=is_finite),
    Speed("inv", _DOUBLE, Own(torch.linalg)),
    Speed("cholesky", _DOUBLE, Own(torch.linalg, "upper="), when=is_constant),
    Speed("slogdet", _DOUBLE, Own(lambda x: results.SlogdetResult(*torch.linalg.slogdet(x))), when=is_constant),
    Speed(
        "qr",
        _DOUBLE,
        Own(lambda x, mode: results.QRResult(*torch.linalg.qr(x, mode))),
        when=lambda x, mode: mode in ("reduced", "complete") and is_readable(x),
    ),
    # With other ranks, torch tells vectors from matrices by their lengths.
    Speed("solve", _DOUBLE, Own(torch.linalg), when=lambda x1, x2: x2.ndim in (1, x1.ndim) and is_constant(x1)),
    Speed("eigvalsh svdvals", FULL_FLOAT, Own(torch.linalg), when=is_finite),
    Speed("eigh", FULL_FLOAT, Own(lambda x: results.EighResult(*torch.linalg.eigh(x))), when=is_finite),
    Speed("eig", FULL_FLOAT, Own(lambda x: results.EigResult(*torch.linalg.eig(x))), when=is_finite),
    Speed(
        "svd",
        FULL_FLOAT,
        Own(lambda x, full_matrices: results.SVDResult(*torch.linalg.svd(x, full_matrices))),
        when=is_finite,
    ),
    Speed("pinv matrix_rank", FULL_FLOAT, Own(torch.linalg, "rtol=", unchecked="rtol"), when=conditions.has_plain_rtol),
    Speed(
        "lstsq",
        FULL_FLOAT,
        Own(adapters.lstsq),
        when=lambda a, b, rcond: a.ndim == 2 and b.ndim <= 2 and conditions.has_plain_rtol(a, rcond) and is_finite(b),
    ),
    Speed(
        "multi_dot",
        _DOUBLE | _INT64,
        Own(torch.linalg),
        when=lambda arrays: conditions.can_multiply(arrays[0]) and not is_autocasting(),
    ),
    Speed("tensorinv", _DOUBLE, Own(torch.linalg, "ind")),
    Speed("tensorsolve", _DOUBLE, Own(torch.linalg, "axes"), when=lambda a: is_constant(a)),
    Speed("cond", FULL_FLOAT, Own(torch.linalg, "p"), when=conditions.has_condition),
    Speed("matrix_power", _DOUBLE, Own(torch.linalg), when=lambda n: n > 0 and not is_autocasting()),
    Speed("fftn ifftn irfftn", COMPLEX, Own(torch.fft, "s axes norm"), when=conditions.are_plain_lengths),
    Speed("rfftn", FULL_FLOAT, Own(torch.fft, "s axes norm"), when=conditions.are_plain_lengths),
    Speed("fft2 ifft2 irfft2", COMPLEX, Own(torch.fft, "s axes norm"), when=conditions.are_plain_planes),
    Speed("rfft2", FULL_FLOAT, Own(torch.fft, "s axes norm"), when=conditions.are_plain_planes),
    Speed("fft ifft irfft hfft", COMPLEX, Own(torch.fft, "n axis norm"), when=lambda n: n is None or 0 < n < 2**32),
    Speed("rfft ihfft", FULL_FLOAT, Own(torch.fft, "n axis norm"), when=lambda n: n is None or 0 < n < 2**32),
)
OWN_FUNCTIONS = (*_ELEMENTWISE, *_CREATION, *_MANIPULATION, *_REDUCTIONS, *_SEARCHING, *_PRODUCTS, *_LINALG)
