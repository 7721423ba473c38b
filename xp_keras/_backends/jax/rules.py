"""JAX's table of rules."""

from xp_keras._backends.common_rules import (
    LEAVES_THE_RANGE,
    POWERS_OF_ZERO,
    READS_ITS_WRITES,
    derivative_rules,
    nextafter_rule,
    one_row_rule,
    range_rules,
)
from xp_keras._backends.jax import derivatives
from xp_keras._backends.jax.accelerators import is_on_an_accelerator
from xp_keras._backends.jax.barriers import of_stored_operands
from xp_keras._backends.jax.kernels import det_by_elimination, is_compiled, overwrite_by_scatter
from xp_keras._backends.jax.networks import NETWORK_RULES
from xp_keras._backends.jax.own_functions import OWN_FUNCTIONS
from xp_keras._backends.jax.random import RANDOM_RULES
from xp_keras._backends.jax.scattering import SCATTER_RULES
from xp_keras._backends.jax.sparse import SPARSE_RULES
from xp_keras._core.dtypes import ALL, COMPLEX, FLOATING, FULL_FLOAT, HALF, INTEGRAL, REAL_FLOAT
from xp_keras._core.rules import Correction
from xp_keras._derived import complex_math, floats, integers, matrices
from xp_keras._functions.extras.special.gamma import gammaln_near_zeros
from xp_keras._rules.fixes import Correct, Derive, Use, Via

_FULL_PRECISION = FLOATING - HALF
_SPECIAL = "infinite, NaN or zero parts give other results than the standard's"
_FLOAT64 = frozenset({"float64"})
_LOSES_DIGITS = "it loses two digits near 0.4 from zero"

RULES = (
    Correction("log2 log10", FULL_FLOAT, Derive(), "an exact power can miss its whole number"),
    Correction("floor_divide", INTEGRAL, Correct(integers.safe_quotient), "division by zero does not give 0"),
    Correction(
        "floor_divide",
        REAL_FLOAT,
        Derive(floats.floor_divide),
        "infinities and zeros give other results than the standard's",
    ),
    Correction("remainder", REAL_FLOAT, Derive(floats.remainder), "a zero result has the wrong sign"),
    Correction("hypot", FULL_FLOAT, Derive(), "its second derivative is 0 where the magnitudes are equal"),
    Correction(
        "floor_divide hypot logaddexp log2 log10", HALF, Via("float32"), "every step would round to half precision"
    ),
    Correction("sign", REAL_FLOAT, Correct(floats.sign_of_zero), "-0.0 keeps its sign"),
    Correction("gammaln", FULL_FLOAT, Correct(gammaln_near_zeros), "it loses all digits near 1 and 2"),
    Correction("log1p", _FLOAT64, Correct(floats.log1p_below_zero), _LOSES_DIGITS),
    Correction("atanh", _FLOAT64, Derive(floats.atanh_from_log1p), _LOSES_DIGITS),
    Correction("argmax", REAL_FLOAT, Derive(floats.argmax_by_keys), "subnormals compare as zero"),
    Correction("argmin", REAL_FLOAT, Derive(floats.argmin_by_keys), "subnormals compare as zero"),
    Correction("nextafter", REAL_FLOAT, Derive(), "subnormals compare as zero"),
    Correction("det", _FULL_PRECISION, Derive(det_by_elimination), "the closed forms for two and three rows cancel"),
    Correction(
        "eig", _FULL_PRECISION, Correct(matrices.eig_at_unit_scale), "tiny and huge matrices give wrong eigenvalues"
    ),
    Correction(
        "eigh", _FULL_PRECISION, Correct(matrices.eig_at_unit_scale), "large eigenvalues give a gradient of NaN"
    ),
    Correction("eigh", _FULL_PRECISION, Correct(matrices.of_lower_triangle), "it averages the two triangles"),
    Correction(
        "cholesky",
        _FULL_PRECISION,
        Correct(matrices.of_lower_triangle),
        "the unread triangle gets a gradient",
        when=derivatives.may_be_differentiated,
    ),
    Correction(
        "qr",
        _FULL_PRECISION,
        Correct(floats.qr_of_scaled_columns),
        "in cuBLAS, the squares of large elements overflow",
        when=is_on_an_accelerator,
    ),
    Correction("eigvalsh", _FULL_PRECISION, Derive(matrices.eigvalsh_from_eigh), "it has the faults of eigh"),
    *derivative_rules(derivatives.may_be_differentiated, derivatives.differentiate_as),
    Correction(
        "logaddexp",
        FULL_FLOAT,
        Derive(floats.logaddexp),
        "beside infinity, the gradient of a number is its exponential",
        when=derivatives.may_be_differentiated,
    ),
    Correction(
        "max min maximum minimum",
        REAL_FLOAT,
        Correct(of_stored_operands),
        "under jax.jit, the gradient looks for the result among operands that were rounded anew",
        when=is_on_an_accelerator,
    ),
    Correction("pow", REAL_FLOAT, Correct(floats.pow_of_zero), POWERS_OF_ZERO),
    Correction(
        "acosh", COMPLEX, Correct(derivatives.complex_acosh), "its gradient has the wrong sign in the left half plane"
    ),
    Correction(
        "euclidean_norm", _FULL_PRECISION, Correct(floats.norm_of_tiny), "subnormal squares are flushed to zero"
    ),
    Correction(
        "overwrite",
        ALL,
        Use(overwrite_by_scatter),
        READS_ITS_WRITES,
        when=is_compiled,
    ),
    Correction("abs", COMPLEX, Derive(complex_math.modulus), _SPECIAL),
    Correction("log2 log10 mean reciprocal", COMPLEX, Derive(), _SPECIAL),
    Correction("pow", COMPLEX, Correct(complex_math.pow_by_logarithm), "two factors of its magnitude leave the range"),
    Correction("pow", COMPLEX, Correct(complex_math.pow_at_zero), _SPECIAL),
    *(
        Correction(name, COMPLEX, Derive(getattr(complex_math, name)), _SPECIAL)
        for name in (
            "exp",
            "expm1",
            "log",
            "log1p",
            "sinh",
            "cosh",
            "sin",
            "cos",
            "tan",
            "asin",
            "atan",
            "sign",
            "divide",
        )
    ),
    *(
        Correction(name, COMPLEX, Correct(getattr(complex_math, name)), _SPECIAL)
        for name in ("sqrt", "acos", "acosh", "asinh", "atanh", "tanh")
    ),
    *range_rules(
        derivatives.may_be_differentiated,
        atan2=REAL_FLOAT,
        asinh=FLOATING,
        acosh=REAL_FLOAT,
        acos=COMPLEX,
        log=COMPLEX,
        log1p=COMPLEX,
    ),
    Correction(
        "divide", COMPLEX, Correct(derivatives.complex_divide), LEAVES_THE_RANGE, when=derivatives.may_be_differentiated
    ),
    nextafter_rule(derivatives.may_be_differentiated),
    *SCATTER_RULES,
    one_row_rule("scatter_add scatter_multiply scatter_max scatter_min", is_compiled),
    *NETWORK_RULES,
    *OWN_FUNCTIONS,
    *SPARSE_RULES,
    *RANDOM_RULES,
)
