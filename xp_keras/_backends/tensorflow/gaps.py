"""What TensorFlow lacks or gets wrong."""

from xp_keras._backends.derivative_gaps import POWERS_OF_ZERO, derivative_gaps
from xp_keras._backends.tensorflow import decompositions, derivatives, xla
from xp_keras._core.dtypes import COMPLEX, FLOATING, FULL_FLOAT, HALF, INTEGRAL, REAL_FLOAT, UNSIGNED
from xp_keras._core.gaps import AsSigned, Correct, Derive, Fix, Gap, Refuse, Via, WhenCompiled, WhenDifferentiated
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._standard.derived import complex_math, floats, integers, matrices

_SMALL_INTEGERS = frozenset({"int8", "int16", "uint8", "uint16"})
_WIDE_UNSIGNED = frozenset({"uint32", "uint64"})
_UINT64 = frozenset({"uint64"})
_FULL_PRECISION = FLOATING - HALF
_INEXACT = "XLA's result depends on the scale, is short of double precision, or lacks complex numbers"
_SMALL_GAPS = "its derivatives take small differences between the values for none"
_NO_KERNEL = "TensorFlow has no kernel for this dtype"
_NO_XLA_KERNEL = "XLA has no kernel for this dtype"
_SPECIAL = "huge, infinite, NaN or zero parts give other results than the standard's"


def _compiled(fix: Fix) -> Fix:
    return WhenCompiled(xla.is_compiling, fix)


def _differentiated(body: Kernel) -> Fix:
    return WhenDifferentiated(derivatives.may_be_differentiated, Correct(body))


def _by_a_variable(x1: Array, x2: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    # XLA does not see that this condition never holds.
    return kernel(x1, xp.where(xp.less(x1, x1), x1, x2))


def _erf_of_finite(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    return kernel(xp.clip(x, -30.0, 30.0))


GAPS = (
    Gap("matmul pow", _SMALL_INTEGERS, Via("int32"), "there is no kernel; int32 wraps to the same bits"),
    Gap("matmul", _WIDE_UNSIGNED, AsSigned(), _NO_KERNEL),
    Gap("negative", UNSIGNED, AsSigned(), _NO_KERNEL),
    Gap("pow", frozenset({"uint32"}), Via("int64"), _NO_KERNEL),
    Gap("pow", _UINT64, Derive(integers.unsigned_power), _NO_KERNEL),
    Gap("pow", frozenset({"int32", "int64"}), _compiled(Derive(integers.power)), "XLA reads six bits of an exponent"),
    Gap("sign", UNSIGNED, Derive(integers.unsigned_sign), _NO_KERNEL),
    Gap("floor_divide", INTEGRAL, Correct(integers.safe_quotient), "division by zero raises"),
    Gap("remainder", INTEGRAL, Correct(integers.safe_remainder), "division by zero raises"),
    Gap("fmod", INTEGRAL, Derive(integers.fmod), "only the flooring kernel takes every integer dtype"),
    Gap("bitwise_left_shift", INTEGRAL, Correct(integers.long_left_shift), "long shifts are clamped"),
    Gap("bitwise_right_shift", INTEGRAL, Correct(integers.long_right_shift), "long shifts are clamped"),
    Gap("fmod", REAL_FLOAT, Correct(floats.fmod_from_remainder), "only the flooring kernel has a gradient"),
    Gap("floor_divide", REAL_FLOAT, Derive(floats.floor_divide), "1.0 // 0.1 gives 10"),
    Gap("remainder", REAL_FLOAT, Derive(floats.remainder), "a zero result has the wrong sign"),
    Gap("argmax", REAL_FLOAT, Derive(floats.argmax_by_keys), "NaN is skipped and subnormals compare as zero"),
    Gap("argmin", REAL_FLOAT, Derive(floats.argmin_by_keys), "NaN is skipped and subnormals compare as zero"),
    Gap("argsort", REAL_FLOAT, Derive(floats.argsort_by_keys), "NaN misorders a sort"),
    Gap("searchsorted", REAL_FLOAT, Derive(floats.searchsorted_by_keys), "NaN misleads the search"),
    Gap(
        "floor_divide hypot logaddexp log2 log10 matmul",
        HALF,
        Via("float32"),
        "every step would round to half precision",
    ),
    Gap(
        "divide",
        REAL_FLOAT,
        _compiled(Correct(_by_a_variable)),
        "XLA multiplies by the reciprocal of a constant or a broadcast divisor, so 41 / 41 is below 1",
    ),
    Gap("cumulative_sum cumulative_prod", _WIDE_UNSIGNED, _compiled(AsSigned()), _NO_XLA_KERNEL),
    Gap("cumulative_sum cumulative_prod", _SMALL_INTEGERS, _compiled(Via("int32")), _NO_XLA_KERNEL),
    Gap("argsort", frozenset({"uint16"}), _compiled(Via("int32")), _NO_XLA_KERNEL),
    Gap(
        "cumulative_prod",
        _FULL_PRECISION,
        _differentiated(derivatives.cumulative_prod),
        "its derivatives are wrong for complex numbers, and the second at zeros",
    ),
    Gap("prod", COMPLEX, _differentiated(derivatives.prod), "its second derivative is wrong"),
    *(
        Gap(name, _FULL_PRECISION, _compiled(Derive(getattr(decompositions, name))), _INEXACT)
        for name in ("det", "slogdet", "eigh", "svd", "svdvals")
    ),
    Gap("solve", FULL_FLOAT, _compiled(Correct(matrices.solve_balanced)), _INEXACT),
    Gap("solve", COMPLEX, _compiled(Derive(matrices.solve_by_parts)), _INEXACT),
    Gap("inv", _FULL_PRECISION, _compiled(Derive(matrices.inv_by_solving)), _INEXACT),
    Gap(
        "eig",
        _FULL_PRECISION,
        Correct(matrices.eig_at_unit_scale),
        "huge matrices give NaN, and tiny ones a wrong gradient",
    ),
    Gap(
        "eig",
        _FULL_PRECISION,
        _compiled(Refuse("Call it outside jit, or use eigh for Hermitian matrices.")),
        "XLA has no such op",
    ),
    *(
        Gap(name, _FULL_PRECISION, _differentiated(getattr(derivatives, name)), _SMALL_GAPS)
        for name in ("eigh", "svd", "svdvals")
    ),
    Gap("slogdet", _FULL_PRECISION, _differentiated(derivatives.slogdet), "a complex sign gets no gradient"),
    Gap(
        "cholesky eigh",
        _FULL_PRECISION,
        _differentiated(matrices.of_lower_triangle),
        "the unread triangle gets a gradient",
    ),
    Gap("eigvalsh", _FULL_PRECISION, Derive(matrices.eigvalsh_from_eigh), "it has the faults of eigh"),
    Gap(
        "det",
        _FULL_PRECISION,
        _differentiated(derivatives.det),
        "its second derivative is wrong at repeated singular values",
    ),
    Gap("pow", REAL_FLOAT, _differentiated(floats.pow_of_zero), POWERS_OF_ZERO),
    *derivative_gaps(derivatives.may_be_differentiated, derivatives.differentiate_as),
    Gap("euclidean_norm", _FULL_PRECISION, Correct(floats.norm_of_tiny), "subnormal squares are flushed to zero"),
    Gap("qr", _FULL_PRECISION, Correct(floats.qr_of_scaled_columns), "the squares of large elements overflow"),
    Gap("erf", frozenset({"float64"}), Correct(_erf_of_finite), "infinity gives NaN"),
    Gap("round", HALF, Via("float32"), _NO_KERNEL),
    Gap("abs", COMPLEX, Derive(complex_math.modulus), "it has its own op, which overflows"),
    Gap("isfinite isinf isnan", COMPLEX, Derive(), _NO_KERNEL),
    Gap("sqrt", COMPLEX, Correct(complex_math.sqrt), _SPECIAL),
    Gap("pow", COMPLEX, Correct(complex_math.pow_at_zero), _SPECIAL),
    *(
        Gap(name, COMPLEX, Derive(getattr(complex_math, name)), _SPECIAL)
        for name in ("exp", "expm1", "log", "log1p", "sign", "divide")
    ),
)
