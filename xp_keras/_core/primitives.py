"""The closed vocabulary of operations from which every function is built.

A kernel takes its data operands positionally, already promoted to one dtype, and everything else by
keyword. Axes are in range and not negative, and so are indices. A backend supplies a kernel for each
primitive that has no derivation; see `derivation`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from xp_keras._core.dtypes import (
    ALL,
    BOOL,
    COMPLEX,
    FLOATING,
    FULL_FLOAT,
    HALF,
    INTEGRAL,
    NUMERIC,
    REAL,
    REAL_FLOAT,
)
from xp_keras._core.typing import Array, Kernel, Namespace

_Function = TypeVar("_Function", bound=Kernel)


class Primitive(NamedTuple):
    """What a kernel is given and what it returns."""

    family: str
    dtypes: frozenset[str]
    keeps_dtype: bool


def _declare(family: str, dtypes: frozenset[str], names: str, *, keeps_dtype: bool = True) -> dict[str, Primitive]:
    return dict.fromkeys(names.split(), Primitive(family, dtypes, keeps_dtype))


_ACCUMULATING = NUMERIC - HALF

PRIMITIVES: dict[str, Primitive] = {
    # (x) or (x1, x2), broadcasting
    **_declare("elementwise", FLOATING, "acos acosh asin asinh atan atanh cos cosh sin sinh tan tanh"),
    **_declare("elementwise", FLOATING, "exp expm1 log log1p log2 log10 sqrt divide reciprocal"),
    **_declare("elementwise", REAL_FLOAT, "atan2 copysign hypot logaddexp nextafter ceil floor round trunc"),
    **_declare("elementwise", FULL_FLOAT, "erf erfc expit gammaln"),
    **_declare("elementwise", NUMERIC, "abs add subtract multiply negative pow sign square"),
    **_declare("elementwise", REAL, "floor_divide remainder fmod maximum minimum"),
    **_declare("elementwise", INTEGRAL, "bitwise_and bitwise_or bitwise_xor bitwise_invert"),
    **_declare("elementwise", INTEGRAL, "bitwise_left_shift bitwise_right_shift"),
    **_declare("elementwise", BOOL, "logical_and logical_or logical_xor logical_not"),
    **_declare("elementwise", ALL, "equal not_equal", keeps_dtype=False),
    **_declare("elementwise", REAL, "less less_equal greater greater_equal", keeps_dtype=False),
    **_declare("elementwise", FLOATING, "isfinite isinf isnan", keeps_dtype=False),
    **_declare("elementwise", REAL_FLOAT, "signbit", keeps_dtype=False),
    **_declare("elementwise", COMPLEX, "real imag conj"),
    **_declare("elementwise", FULL_FLOAT, "complex", keeps_dtype=False),  # (real, imag)
    **_declare("elementwise", ALL, "where"),  # (x1, x2, condition=)
    **_declare("elementwise", ALL, "astype", keeps_dtype=False),  # (x, dtype=), never complex to real
    # New shapes or types for the same elements
    **_declare("layout", ALL, "copy"),  # (x)
    **_declare("layout", ALL, "reshape broadcast_to"),  # (x, shape=)
    **_declare("layout", ALL, "permute_dims flip"),  # (x, axes=)
    **_declare("layout", ALL, "slice"),  # (x, key=), an integer or a forward slice for each axis
    **_declare("layout", ALL, "bitcast", keeps_dtype=False),  # (x, dtype=), of the same width
    # Moving elements
    **_declare("movement", ALL, "concat"),  # (*arrays, axis=)
    **_declare("movement", ALL, "take"),  # (x, indices=, axis=), 1-d indices
    **_declare("movement", ALL, "take_along_axis"),  # (x, indices=, axis=), other axes equal
    **_declare("movement", ALL, "scatter"),  # (x, updates, indices=), all 1-d: a copy with x[indices] set
    **_declare("movement", _ACCUMULATING, "scatter_add"),  # the same, adding; for sparse products also rows
    **_declare("movement", BOOL, "flatnonzero", keeps_dtype=False),  # (x), 1-d
    # (x, axes=, keepdims=), at least one axis
    **_declare("reduction", _ACCUMULATING, "sum prod"),
    **_declare("reduction", REAL, "max min"),
    **_declare("reduction", BOOL, "all any"),
    # (x, axis=)
    **_declare("along axis", _ACCUMULATING, "cumulative_sum cumulative_prod"),
    **_declare("along axis", REAL, "argmax argmin", keeps_dtype=False),  # the first, NaN winning
    **_declare("along axis", REAL, "argsort", keeps_dtype=False),  # stable, ascending, NaN last
    **_declare("search", REAL, "searchsorted", keeps_dtype=False),  # (sorted, values, side=), 1-d
    **_declare("product", NUMERIC, "matmul"),  # (x1, x2), two axes or more
    # Stacks of matrices, not empty; results as in the standard
    **_declare("decomposition", FLOATING - HALF, "cholesky det slogdet inv solve eig eigh eigvalsh svdvals"),
    **_declare("decomposition", FLOATING - HALF, "qr svd"),  # (x, full=)
    **_declare("fourier", COMPLEX, "fftn ifftn"),  # (x, axes=, norm=)
    **_declare("fourier", FULL_FLOAT, "rfft"),  # (x, axis=, norm=)
    **_declare("fourier", COMPLEX, "irfft"),  # (x, n=, axis=, norm=)
}

DERIVATIONS: dict[str, Kernel] = {}


def derivation(dtypes: frozenset[str] | None = None, *, keeps_dtype: bool = True) -> Callable[[_Function], _Function]:
    """Register the generic body of the primitive of the same name, for backends without its kernel.

    Giving `dtypes` declares a new, composite primitive: a place where a backend may offer a fast path.
    """

    def register(function: _Function) -> _Function:
        name = function.__name__.lstrip("_")
        if dtypes is not None:
            PRIMITIVES[name] = Primitive("composite", dtypes, keeps_dtype)
        DERIVATIONS[name] = function
        return function

    return register


def run(xp: Namespace, primitive: str, *operands: Array, **parameters: Any) -> Array:
    """Run the namespace's kernel for `primitive` and the dtype of the operands."""
    return xp._kernels[primitive][operands[0].dtype](*operands, **parameters)
