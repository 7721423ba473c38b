"""torch's table of rules."""

from typing import Any

import torch
from torch import Tensor

from xp_keras._backends.common_rules import (
    DTYPE_RULES,
    KERNEL_RULES,
    KINK_RULES,
    LEAVES_THE_RANGE,
    POWERS_OF_ZERO,
    derivative_rules,
    range_rules,
)
from xp_keras._backends.torch import products, remedies
from xp_keras._backends.torch.accelerators import ACCELERATOR_RULES
from xp_keras._backends.torch.barriers import BARRIER_RULES
from xp_keras._backends.torch.conditions import are_at_hand, can_view, cannot_trap, is_compiled, is_compiled_by_dynamo
from xp_keras._backends.torch.derivatives import (
    by_halves,
    det_by_logarithm,
    differentiate_as,
    is_under_torch_func,
    pow_by_base,
    pow_by_exponent,
    solve_by_factors,
)
from xp_keras._backends.torch.distributed import is_distributed
from xp_keras._backends.torch.hooks import can_branch_on, is_in_forward_mode, may_be_differentiated
from xp_keras._backends.torch.networks import NETWORK_RULES
from xp_keras._backends.torch.own_functions import OWN_FUNCTIONS
from xp_keras._backends.torch.random import RANDOM_RULES
from xp_keras._backends.torch.scattering import SCATTER_RULES
from xp_keras._backends.torch.sparse import SPARSE_RULES
from xp_keras._core.dtypes import ALL, BOOL, COMPLEX, FLOATING, FULL_FLOAT, HALF, INTEGRAL, REAL_FLOAT, SIGNED
from xp_keras._core.rules import Correction, Hole, Speed
from xp_keras._core.transformations import is_in_grad
from xp_keras._core.versions import only_before
from xp_keras._derived import complex_math, factorisations, floats, integers, kinks, matrices
from xp_keras._rules.fixes import AsSigned, ByParts, Correct, Derive, Use, Via

_WIDE_UNSIGNED = frozenset({"uint16", "uint32", "uint64"})
_FULL_PRECISION = FLOATING - HALF
_UINT64 = frozenset({"uint64"})
_NO_KERNEL = "torch has no kernel for unsigned integers wider than 8 bits"
_SPECIAL = "infinite, NaN or zero parts give other results than the standard's"
_CANCELS = "Inductor's formula loses all digits near zero"
_FIXED_FACTORS = "its derivative takes the factors for constants, which spoils the next one"
_OVERFLOWS = "it overflows early, wherever exp does"


def _is_at_hand(x: Tensor, *others: Tensor, **parameters: Any) -> bool:
    return can_branch_on(x)


def _runs_in_mkl(x: Tensor) -> bool:
    """Only MKL's `erfinv` has been measured to keep its digits in the tails."""
    return _is_at_hand(x) and x.is_cpu and torch.backends.mkl.is_available()  # type: ignore[no-untyped-call]


def _is_local(x: Tensor, **parameters: Any) -> bool:
    return not is_distributed(x)


def _is_local_and_filled(x: Tensor, **parameters: Any) -> bool:
    """An older torch cannot pad an array without elements."""
    return not is_distributed(x) and 0 not in x.shape


def _is_viewable(x: Tensor, *, dtype: torch.dtype, length: int) -> bool:
    return are_at_hand(x) and can_view(x, dtype)


def _are_few_ranks(x: Tensor, *, ranks: tuple[int, ...]) -> bool:
    # Among equal elements, `kthvalue` picks any.
    return len(ranks) <= 2 and x.is_cpu and not is_distributed(x) and not is_in_grad()


RULES = (
    Hole(
        "add subtract multiply negative square sum prod cumulative_sum cumulative_prod matmul equal not_equal "
        "bitwise_and bitwise_or bitwise_xor bitwise_invert bitwise_left_shift where flip take take_along_axis "
        "scatter scatter_add triangle repeat_each compress",
        _WIDE_UNSIGNED,
        AsSigned(),
        _NO_KERNEL,
    ),
    Hole(
        "less less_equal greater greater_equal maximum minimum max min argmax argmin sort argsort searchsorted",
        _WIDE_UNSIGNED,
        AsSigned(ordered=True),
        _NO_KERNEL,
    ),
    Hole("floor_divide remainder fmod bitwise_right_shift pow", _WIDE_UNSIGNED - _UINT64, Via("int64"), _NO_KERNEL),
    Hole("floor_divide", _UINT64, Derive(integers.unsigned_quotient), _NO_KERNEL),
    Hole("remainder fmod", _UINT64, Derive(integers.remainder), _NO_KERNEL),
    Hole("bitwise_right_shift", _UINT64, Derive(integers.unsigned_right_shift), _NO_KERNEL),
    Hole("pow", _UINT64, Derive(integers.unsigned_power), _NO_KERNEL),
    Hole("sign", _WIDE_UNSIGNED, Derive(integers.unsigned_sign), _NO_KERNEL),
    Correction("floor_divide", INTEGRAL - _WIDE_UNSIGNED, Correct(integers.safe_quotient), "division by zero raises"),
    Correction(
        "remainder fmod", INTEGRAL - _WIDE_UNSIGNED, Correct(integers.safe_remainder), "division by zero raises"
    ),
    Correction(
        "floor_divide", REAL_FLOAT, Derive(remedies.floor_divide), "infinities give NaN, and it has no gradient"
    ),
    Correction(
        "remainder",
        REAL_FLOAT,
        Derive(remedies.remainder),
        "a zero result has the wrong sign, and a huge quotient gives NaN",
    ),
    Correction("floor_divide", HALF, Via("float32"), "every step would round to half precision"),
    Correction("sign", REAL_FLOAT, Correct(floats.sign_keeping_nan), "NaN gives 0"),
    Correction(
        "searchsorted", REAL_FLOAT, Derive(floats.searchsorted_by_keys), "NaN in the sorted array misleads the search"
    ),
    Correction(
        "max min argmax argmin",
        frozenset({"int8", "uint8"}),
        Via("int32"),
        "Inductor lets the unused lanes of a vector take part",
        when=is_compiled_by_dynamo,
    ),
    Correction(
        "add subtract multiply square negative abs",
        frozenset({"int32", "int64"}),
        Correct(remedies.wrapping),
        "Inductor's C++ assumes that no result wraps",
        when=is_compiled_by_dynamo,
    ),
    Correction(
        "matmul",
        frozenset({"int8", "uint8", "int16", "int32"}),
        Via("int64"),
        "Inductor's product of a stack by vectors returns int64",
        when=is_compiled,
    ),
    Correction(
        "equal",
        BOOL,
        Derive(remedies.equal_masks),
        "Inductor's C++ cannot compare masks from different dtypes",
        when=is_compiled,
    ),
    Correction(
        "not_equal",
        BOOL,
        Derive(remedies.unequal_masks),
        "Inductor's analysis of ranges fails on masks that come of constants",
        when=is_compiled,
    ),
    *only_before(
        torch,
        "2.11",
        Correction(
            "divide",
            REAL_FLOAT,
            Correct(floats.by_a_variable),
            "before 2.11, Inductor may multiply by the reciprocal of a constant, so 41 / 41 is below 1",
            when=is_compiled_by_dynamo,
        ),
    ),
    Correction("sinh", FULL_FLOAT, Correct(remedies.sinh), _OVERFLOWS),
    Correction("cosh", FULL_FLOAT, Correct(remedies.cosh), _OVERFLOWS),
    Correction("sinh cosh", frozenset({"bfloat16"}), Via("float32"), _OVERFLOWS),
    Correction("expm1", FULL_FLOAT, Correct(floats.expm1_near_zero), _CANCELS, when=is_compiled_by_dynamo),
    Correction("atanh", FULL_FLOAT, Derive(floats.atanh_from_log1p), _CANCELS, when=is_compiled_by_dynamo),
    Correction("erf", frozenset({"float32"}), Correct(remedies.erf), _CANCELS, when=is_compiled_by_dynamo),
    Correction(
        "acosh", FULL_FLOAT, Correct(floats.acosh_of_huge), "Inductor's formula overflows", when=is_compiled_by_dynamo
    ),
    Correction(
        "expm1 atanh acosh", HALF, Via("float32"), "Inductor uses its formulas for float32", when=is_compiled_by_dynamo
    ),
    Correction("solve", _FULL_PRECISION, Correct(solve_by_factors), _FIXED_FACTORS, when=is_in_forward_mode),
    Correction("det", _FULL_PRECISION, Derive(factorisations.det), _FIXED_FACTORS, when=is_in_forward_mode),
    Correction("slogdet", _FULL_PRECISION, Derive(factorisations.slogdet), _FIXED_FACTORS, when=is_in_forward_mode),
    Correction("det", _FULL_PRECISION, Correct(remedies.det), "the product of the pivots can overflow midway"),
    Correction(
        "cholesky eigh eigvalsh",
        _FULL_PRECISION,
        Correct(matrices.of_lower_triangle),
        "the unread triangle gets a gradient",
        when=may_be_differentiated,
    ),
    Correction(
        "pow",
        FLOATING,
        Correct(pow_by_exponent),
        "second derivatives by the exponent fail at zeros",
        when=may_be_differentiated,
    ),
    Correction("pow", REAL_FLOAT, Correct(pow_by_base), POWERS_OF_ZERO, when=may_be_differentiated),
    Correction("hypot", REAL_FLOAT, Correct(by_halves), LEAVES_THE_RANGE, when=may_be_differentiated),
    Correction("abs", COMPLEX, Correct(by_halves), LEAVES_THE_RANGE, when=may_be_differentiated),
    Correction("prod", FLOATING, Correct(products.prod), LEAVES_THE_RANGE, when=may_be_differentiated),
    Correction(
        "cumulative_prod", FLOATING, Correct(products.cumulative_prod), LEAVES_THE_RANGE, when=may_be_differentiated
    ),
    Correction(
        "det",
        _FULL_PRECISION,
        Correct(det_by_logarithm),
        "its second derivative is NaN at repeated singular values",
        when=is_under_torch_func,
    ),
    *range_rules(
        may_be_differentiated,
        atan2=REAL_FLOAT,
        asinh=FLOATING,
        acosh=FLOATING,
        asin=COMPLEX,
        acos=COMPLEX,
    ),
    *derivative_rules(may_be_differentiated, differentiate_as),
    Correction(
        "add subtract negative", COMPLEX, ByParts(), "it multiplies by 1 first, which turns an infinite part into NaN"
    ),
    Correction("mean", COMPLEX, Derive(), _SPECIAL),
    Correction("acos", COMPLEX, Correct(complex_math.acos_sign), "a zero imaginary part has the wrong sign"),
    Correction("pow", COMPLEX, Correct(complex_math.pow_at_zero), _SPECIAL),
    *(
        Correction(name, COMPLEX, Derive(getattr(complex_math, name)), _SPECIAL)
        for name in ("exp", "expm1", "log1p", "sign")
    ),
    *(
        Speed(name, INTEGRAL - _WIDE_UNSIGNED, Use(getattr(torch, name)), when=cannot_trap)
        for name in ("floor_divide", "remainder", "fmod")
    ),
    Speed("erfinv", FULL_FLOAT, Use(torch.erfinv), when=_runs_in_mkl),
    Speed("reinterpret", ALL, Use(lambda x, dtype, length: x.view(dtype)), when=_is_viewable),
    Speed("count", frozenset({"int64"}), Use(remedies.count), when=_is_at_hand),
    Speed("count_between", FULL_FLOAT, Correct(remedies.count_between), when=_is_at_hand),
    Speed("order_statistics", FULL_FLOAT, Use(remedies.order_statistics), when=_are_few_ranks),
    Speed("pad_constant", REAL_FLOAT | SIGNED, Use(remedies.pad_constant), when=_is_local_and_filled),
    Speed("windows", ALL, Use(lambda x, axis, width: x.unfold(axis, width, 1)), when=_is_local),
    *ACCELERATOR_RULES,
    *KINK_RULES,
    Correction("copysign", REAL_FLOAT, Derive(kinks.copysign), "its slope at 0 is not that of abs", when=is_in_grad),
    Correction("hypot", FULL_FLOAT, Derive(), "its gradient at the origin is NaN", when=is_in_grad),
    Correction("clip", REAL_FLOAT, Derive(), "a bound that is met gets no part of the gradient", when=is_in_grad),
    *KERNEL_RULES,
    *DTYPE_RULES,
    *SCATTER_RULES,
    *NETWORK_RULES,
    *BARRIER_RULES,
    *OWN_FUNCTIONS,
    *SPARSE_RULES,
    *RANDOM_RULES,
)
