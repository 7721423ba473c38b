"""What TensorFlow lacks or gets wrong."""

from xp_keras._core.dtypes import COMPLEX, FLOATING, HALF, INTEGRAL, REAL_FLOAT, UNSIGNED
from xp_keras._core.gaps import AsSigned, Correct, Derive, Gap, Via
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._standard.derived import complex_math, floats, integers

_SMALL_INTEGERS = frozenset({"int8", "int16", "uint8", "uint16"})
_WIDE_UNSIGNED = frozenset({"uint32", "uint64"})
_UINT64 = frozenset({"uint64"})
_NO_KERNEL = "TensorFlow has no kernel for this dtype"
_SPECIAL = "huge, infinite, NaN or zero parts give other results than the standard's"


def _erf_of_finite(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    return kernel(xp.clip(x, -30.0, 30.0))


GAPS = (
    Gap("matmul pow", _SMALL_INTEGERS, Via("int32"), "there is no kernel; int32 wraps to the same bits"),
    Gap("matmul", _WIDE_UNSIGNED, AsSigned(), _NO_KERNEL),
    Gap("negative", UNSIGNED, AsSigned(), _NO_KERNEL),
    Gap("pow", frozenset({"uint32"}), Via("int64"), _NO_KERNEL),
    Gap("pow", _UINT64, Derive(integers.power), _NO_KERNEL),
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
        "floor_divide remainder fmod hypot logaddexp log2 log10 matmul",
        HALF,
        Via("float32"),
        "every step would round to half precision",
    ),
    Gap("qr", FLOATING - HALF, Correct(floats.qr_of_scaled_columns), "the squares of large elements overflow"),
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
