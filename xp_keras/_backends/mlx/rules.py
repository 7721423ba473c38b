"""MLX's table of rules."""

from typing import Any

import mlx.core as mx

from xp_keras._backends.common_rules import DTYPE_RULES, KERNEL_RULES, derivative_rules, nextafter_rule
from xp_keras._backends.mlx import decompositions, kernels
from xp_keras._backends.mlx.hooks import is_transforming
from xp_keras._backends.mlx.mapping import UNMAPPED, Unmapped
from xp_keras._backends.mlx.own_functions import OWN_FUNCTIONS, WITH_NUMBERS
from xp_keras._backends.mlx.transformations import differentiate_as, may_be_differentiated
from xp_keras._backends.mlx.wrapping import unfused
from xp_keras._core.dtypes import ALL, FULL_FLOAT, HALF, INTEGRAL, REAL_FLOAT
from xp_keras._core.rules import Correction, Hole, Speed
from xp_keras._core.typing import Array
from xp_keras._derived import complex_math, factorisations, floats, integers, matrices
from xp_keras._primitives.primitive import Trait, with_trait
from xp_keras._rules.fixes import Correct, Derive, Use, Via

_COMPLEX = frozenset({"complex64"})
_FULL_PRECISION = FULL_FLOAT | _COMPLEX
_SINGLE = frozenset({"float32"})
_SPECIAL = "infinite, NaN or zero parts give other results than the standard's"
_TRAPS = "dividing the least integer by -1 ends the process, and a remainder by zero is not 0"
_BY_ELIMINATION = ("solve", "det", "slogdet")
_LATE = "it takes no complex numbers, and fails on a singular matrix only once the result is read"
_REAL_ONLY = "MLX has no kernel for complex numbers"


def _is_on_the_cpu(*operands: Any) -> bool:
    """on the CPU"""
    return bool(mx.default_device() == mx.cpu)


def _is_traced(*operands: Array, **parameters: Any) -> bool:
    """in a trace"""
    return is_transforming()


def _writes_in_order(*operands: Any) -> bool:
    """A GPU writes in any order, and MLX gives every write to an element a gradient."""
    return _is_on_the_cpu() and not may_be_differentiated()


RULES = (
    Hole("matmul", INTEGRAL, Derive(integers.matmul), "MLX multiplies only matrices of floats"),
    Correction("sum", _FULL_PRECISION, Use(kernels.sum_in_blocks), "it loses digits", when=kernels.is_a_long_sum),
    Correction(
        "matmul", _SINGLE | _COMPLEX, Use(kernels.product_in_blocks), "it loses digits", when=kernels.is_a_long_product
    ),
    Correction("floor_divide", INTEGRAL, Correct(integers.safe_quotient), _TRAPS),
    Correction("remainder", INTEGRAL, Correct(integers.safe_remainder), _TRAPS),
    Correction("eig", _COMPLEX, Correct(decompositions.eig_of_complex), "it gives the conjugates of the eigenvectors"),
    Hole("fmod", REAL_FLOAT, Correct(floats.fmod_from_remainder), "MLX has only the flooring kernel"),
    Hole("fmod", INTEGRAL, Derive(integers.fmod), "MLX has only the flooring kernel"),
    Correction("floor_divide", REAL_FLOAT, Derive(floats.floor_divide), "1.0 // 0.1 gives 10"),
    Correction("remainder", REAL_FLOAT, Derive(floats.remainder), "a zero result has the wrong sign"),
    *(Hole(name, _FULL_PRECISION, Derive(getattr(factorisations, name)), _LATE) for name in _BY_ELIMINATION),
    Hole("inv", _FULL_PRECISION, Derive(matrices.inv_by_solving), _LATE),
    Correction(
        "exp erf sin",
        _SINGLE,
        Via("float64"),
        "it loses digits, the sign of zero or the greatest results",
        when=_is_on_the_cpu,
    ),
    Correction("exp sin", HALF, Via("float32"), "it has the faults of float32"),
    Correction("hypot logaddexp floor_divide", HALF, Via("float32"), "every step would round to half precision"),
    Correction("sign", REAL_FLOAT, Correct(floats.sign_keeping_nan), "NaN gives 0"),
    Hole("expm1", _COMPLEX, Derive(complex_math.expm1), _REAL_ONLY),
    Correction("sign", _COMPLEX, Derive(complex_math.sign), _SPECIAL),
    Correction("pow", _COMPLEX, Correct(complex_math.pow_at_zero), _SPECIAL),
    Hole("cholesky", _COMPLEX, Derive(factorisations.cholesky), _REAL_ONLY),
    Hole("qr", _COMPLEX, Derive(factorisations.qr), _REAL_ONLY),
    Hole("lu", _COMPLEX, Derive(), _REAL_ONLY),
    Hole("lu", FULL_FLOAT, Derive(), "MLX can neither describe nor differentiate it", when=_is_traced),
    Hole(
        "svd",
        _FULL_PRECISION,
        Correct(decompositions.reduced_svd),
        "MLX gives only the full factors",
        when=decompositions.is_reduced,
    ),
    Correction(
        with_trait(Trait.ELEMENTWISE),
        frozenset({"int32", "int64"}),
        Correct(unfused),
        "a fused kernel assumes that no result wraps",
        when=_is_traced,
    ),
    nextafter_rule(may_be_differentiated),
    *derivative_rules(may_be_differentiated, differentiate_as),
    Speed("scatter put", ALL, Use(kernels.scatter_in_order), when=_writes_in_order),
    WITH_NUMBERS,
    *KERNEL_RULES,
    *DTYPE_RULES,
    *OWN_FUNCTIONS,
    Correction(
        UNMAPPED, ALL, Unmapped(), "MLX's vmap misreads bitwise operators", when=lambda: may_be_differentiated()
    ),
)
