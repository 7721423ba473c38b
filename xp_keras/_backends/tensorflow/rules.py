"""TensorFlow's table of rules."""

import tensorflow as tf

from xp_keras._backends.common_rules import (
    DTYPE_RULES,
    KERNEL_RULES,
    KINK_RULES,
    POWERS_OF_ZERO,
    derivative_rules,
    nextafter_rule,
    one_row_rule,
    range_rules,
)
from xp_keras._backends.tensorflow import decompositions, derivatives, gpu, layout, quick_kernels
from xp_keras._backends.tensorflow.derivatives import may_be_differentiated
from xp_keras._backends.tensorflow.kernels import KERNELS
from xp_keras._backends.tensorflow.networks import NETWORK_RULES
from xp_keras._backends.tensorflow.own_functions import OWN_FUNCTIONS
from xp_keras._backends.tensorflow.random import RANDOM_RULES
from xp_keras._backends.tensorflow.scattering import SCATTER_RULES
from xp_keras._backends.tensorflow.solvers import SOLVER_RULES
from xp_keras._backends.tensorflow.sparse import SPARSE_RULES
from xp_keras._backends.tensorflow.xla import is_compiled
from xp_keras._core.dtypes import ALL, COMPLEX, FLOATING, FULL_FLOAT, HALF, INTEGRAL, REAL_FLOAT, SIGNED, UNSIGNED
from xp_keras._core.rules import Correction, Hole, Speed
from xp_keras._core.transformations import is_in_grad
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._core.versions import only_before
from xp_keras._derived import complex_math, floats, integers, kinks, matrices
from xp_keras._functions.extras.special.gamma import gammaln_near_zeros
from xp_keras._rules.fixes import AsSigned, Correct, Derive, Refuse, Use, Via

_SMALL_INTEGERS = frozenset({"int8", "int16", "uint8", "uint16"})
_WIDE_UNSIGNED = frozenset({"uint32", "uint64"})
_UINT64 = frozenset({"uint64"})
_FULL_PRECISION = FLOATING - HALF
_INEXACT = "XLA's result depends on the scale, is short of double precision, or lacks complex numbers"
_SMALL_GAPS = "its derivatives take small differences between the values for none"
_NO_KERNEL = "TensorFlow has no kernel for this dtype"
_NO_XLA_KERNEL = "XLA has no kernel for this dtype"
_SPECIAL = "huge, infinite, NaN or zero parts give other results than the standard's"


def _erf_of_finite(x: Array, *, kernel: Kernel, xp: Namespace) -> Array:
    return kernel(xp.clip(x, -30.0, 30.0))


RULES = (
    Hole("matmul pow", _SMALL_INTEGERS, Via("int32"), "there is no kernel; int32 wraps to the same bits"),
    Hole("matmul", _WIDE_UNSIGNED, AsSigned(), _NO_KERNEL),
    Hole("negative", UNSIGNED, AsSigned(), _NO_KERNEL),
    Hole("pow", frozenset({"uint32"}), Via("int64"), _NO_KERNEL),
    Hole("pow", _UINT64, Derive(integers.unsigned_power), _NO_KERNEL),
    Correction(
        "pow",
        frozenset({"int32", "int64"}),
        Derive(integers.power),
        "XLA reads six bits of an exponent",
        when=is_compiled,
    ),
    Hole("sign", UNSIGNED, Derive(integers.unsigned_sign), _NO_KERNEL),
    Correction("floor_divide", INTEGRAL, Correct(integers.safe_quotient), "division by zero raises"),
    Correction("remainder", INTEGRAL, Correct(integers.safe_remainder), "division by zero raises"),
    Hole("fmod", INTEGRAL, Derive(integers.fmod), "only the flooring kernel takes every integer dtype"),
    Correction("bitwise_left_shift", INTEGRAL, Correct(integers.long_left_shift), "long shifts are clamped"),
    Correction("bitwise_right_shift", INTEGRAL, Correct(integers.long_right_shift), "long shifts are clamped"),
    Correction("fmod", REAL_FLOAT, Correct(floats.fmod_from_remainder), "only the flooring kernel has a gradient"),
    Correction("floor_divide", REAL_FLOAT, Derive(floats.floor_divide), "1.0 // 0.1 gives 10"),
    Correction("remainder", REAL_FLOAT, Derive(floats.remainder), "a zero result has the wrong sign"),
    Correction("argmax", REAL_FLOAT, Derive(gpu.argmax_by_keys), "NaN is skipped and subnormals compare as zero"),
    Correction("argmin", REAL_FLOAT, Derive(gpu.argmin_by_keys), "NaN is skipped and subnormals compare as zero"),
    Correction("argsort", REAL_FLOAT, Derive(floats.argsort_by_keys), "NaN misorders a sort"),
    Correction("searchsorted", REAL_FLOAT, Derive(floats.searchsorted_by_keys), "NaN misleads the search"),
    Correction(
        "floor_divide hypot logaddexp log2 log10 matmul",
        HALF,
        Via("float32"),
        "every step would round to half precision",
    ),
    Correction(
        "divide",
        REAL_FLOAT,
        Correct(floats.by_a_variable),
        "XLA multiplies by the reciprocal of a constant or a broadcast divisor, so 41 / 41 is below 1",
        when=is_compiled,
    ),
    Hole("cumulative_sum cumulative_prod", _WIDE_UNSIGNED, AsSigned(), _NO_XLA_KERNEL, when=is_compiled),
    Hole("cumulative_sum cumulative_prod", _SMALL_INTEGERS, Via("int32"), _NO_XLA_KERNEL, when=is_compiled),
    Hole("argsort", frozenset({"uint16"}), Via("int32"), _NO_XLA_KERNEL, when=is_compiled),
    Correction(
        "cumulative_prod",
        _FULL_PRECISION,
        Correct(derivatives.cumulative_prod),
        "its derivatives are wrong for complex numbers, and the second at zeros",
        when=may_be_differentiated,
    ),
    Correction(
        "prod", COMPLEX, Correct(derivatives.prod), "its second derivative is wrong", when=may_be_differentiated
    ),
    *only_before(
        tf,
        "2.22",
        Correction(
            "prod",
            FULL_FLOAT,
            Correct(derivatives.prod),
            "before 2.22, its second derivative may be wrong at zeros",
            when=may_be_differentiated,
        ),
        Hole(
            "acos acosh asin asinh atan atanh",
            COMPLEX,
            Refuse("Call it outside jit, or use TensorFlow 2.22 or later."),
            "before 2.22, XLA may take the wrong branch",
            when=is_compiled,
        ),
    ),
    *(
        Correction(name, _FULL_PRECISION, Derive(getattr(decompositions, name)), _INEXACT, when=is_compiled)
        for name in ("det", "slogdet", "eigh", "svd", "svdvals")
    ),
    Correction(
        "eig",
        _FULL_PRECISION,
        Correct(matrices.eig_at_unit_scale),
        "huge matrices give NaN, and tiny ones a wrong gradient",
    ),
    Hole(
        "eig",
        _FULL_PRECISION,
        Refuse("Call it outside jit, or use eigh for Hermitian matrices."),
        "XLA has no such op",
        when=is_compiled,
    ),
    *(
        Correction(name, _FULL_PRECISION, Correct(getattr(derivatives, name)), _SMALL_GAPS, when=may_be_differentiated)
        for name in ("eigh", "svd", "svdvals")
    ),
    Correction(
        "slogdet",
        _FULL_PRECISION,
        Correct(derivatives.slogdet),
        "a complex sign gets no gradient",
        when=may_be_differentiated,
    ),
    Correction(
        "cholesky eigh",
        _FULL_PRECISION,
        Correct(matrices.of_lower_triangle),
        "the unread triangle gets a gradient",
        when=may_be_differentiated,
    ),
    Correction("eigvalsh", _FULL_PRECISION, Derive(matrices.eigvalsh_from_eigh), "it has the faults of eigh"),
    Correction(
        "det",
        _FULL_PRECISION,
        Correct(derivatives.det),
        "its second derivative is wrong at repeated singular values",
        when=may_be_differentiated,
    ),
    Correction("pow", REAL_FLOAT, Correct(floats.pow_of_zero), POWERS_OF_ZERO, when=may_be_differentiated),
    *range_rules(may_be_differentiated, pow=COMPLEX),
    nextafter_rule(may_be_differentiated),
    *derivative_rules(may_be_differentiated, derivatives.differentiate_as),
    Correction(
        "euclidean_norm", _FULL_PRECISION, Correct(floats.norm_of_tiny), "subnormal squares are flushed to zero"
    ),
    Correction("qr", _FULL_PRECISION, Correct(floats.qr_of_scaled_columns), "the squares of large elements overflow"),
    Correction("erf", frozenset({"float64"}), Correct(_erf_of_finite), "infinity gives NaN"),
    Correction("gammaln", FULL_FLOAT, Correct(gammaln_near_zeros), "XLA loses digits near 1 and 2", when=is_compiled),
    Hole("round", HALF, Via("float32"), _NO_KERNEL),
    Correction("abs", COMPLEX, Derive(complex_math.modulus), "it has its own op, which overflows"),
    Hole("isfinite isinf isnan", COMPLEX, Derive(), _NO_KERNEL),
    Correction("sqrt", COMPLEX, Correct(complex_math.sqrt), _SPECIAL),
    Correction("pow", COMPLEX, Correct(complex_math.pow_at_zero), _SPECIAL),
    *(
        Correction(name, COMPLEX, Derive(getattr(complex_math, name)), _SPECIAL)
        for name in ("exp", "expm1", "log", "log1p", "sign", "divide")
    ),
    *range_rules(may_be_differentiated, atan2=REAL_FLOAT, asin=COMPLEX, acos=COMPLEX, log=COMPLEX, log1p=COMPLEX),
    *KINK_RULES,
    Correction(
        "maximum minimum",
        REAL_FLOAT,
        Correct(kinks.extreme_of_pair),
        "the first of two equal operands gets all of the gradient",
        when=is_in_grad,
    ),
    Speed("argmax", FULL_FLOAT, Use(KERNELS["argmax"]), when=quick_kernels.has_normal_maxima),
    Speed("argmin", FULL_FLOAT, Use(KERNELS["argmin"]), when=quick_kernels.has_normal_minima),
    Speed("searchsorted", FULL_FLOAT, Use(KERNELS["searchsorted"]), when=quick_kernels.are_free_of_nan),
    Speed("sort", FULL_FLOAT, Use(quick_kernels.sort), when=quick_kernels.are_free_of_nan),
    *(
        Speed(name, INTEGRAL, Use(KERNELS[name]), when=quick_kernels.has_positive_divisors)
        for name in ("floor_divide", "remainder")
    ),
    Speed("remainder", FULL_FLOAT, Correct(quick_kernels.remainder), when=quick_kernels.are_at_hand),
    *(
        Speed(name, INTEGRAL, Use(KERNELS[name]), when=quick_kernels.has_short_shifts)
        for name in ("bitwise_left_shift", "bitwise_right_shift")
    ),
    Speed("diagonal", ALL, Use(quick_kernels.diagonal), when=quick_kernels.has_that_diagonal),
    Speed("triangle", FULL_FLOAT | SIGNED, Use(quick_kernels.triangle), when=quick_kernels.is_a_band),
    Speed("reinterpret", FULL_FLOAT | INTEGRAL, Use(quick_kernels.reinterpret), when=quick_kernels.gives_numbers),
    Speed("mean", FULL_FLOAT, Use(quick_kernels.mean)),
    Speed("count", frozenset({"int64"}), Use(quick_kernels.count), when=quick_kernels.is_at_hand),
    Speed("distinct", SIGNED, Correct(quick_kernels.distinct)),
    Speed("pad_constant", FULL_FLOAT, Use(quick_kernels.pad_constant), when=quick_kernels.suits_padding),
    Speed("overwrite", ALL, Use(layout.overwrite), when=quick_kernels.suits_overwriting),
    *KERNEL_RULES,
    *DTYPE_RULES,
    *SCATTER_RULES,
    one_row_rule("scatter_add", is_compiled),
    *NETWORK_RULES,
    *OWN_FUNCTIONS,
    *SPARSE_RULES,
    *RANDOM_RULES,
    *SOLVER_RULES,
)
