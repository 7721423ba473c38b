"""NumPy's table of rules."""

from numpy.lib.stride_tricks import sliding_window_view

from xp_keras._backends.common_rules import DTYPE_RULES, KERNEL_RULES
from xp_keras._backends.numpy.own_functions import OWN_FUNCTIONS
from xp_keras._backends.numpy.random import RANDOM_RULES
from xp_keras._backends.numpy.special import SPECIAL_FUNCTIONS
from xp_keras._backends.numpy.updating import AddingAtOnce
from xp_keras._core.dtypes import ALL, BOOL, COMPLEX, FULL_FLOAT, REAL_FLOAT
from xp_keras._core.rules import Correction, Speed
from xp_keras._core.sparse import OnSparse
from xp_keras._core.typing import Array, DType
from xp_keras._derived import complex_math, floats
from xp_keras._kernels.host import SQUARE_ROOT, takes_square_root
from xp_keras._kernels.scattering import are_confined, as_they_are
from xp_keras._kernels.scipy_sparse import as_result, suit_scipy
from xp_keras._rules.calls import WIDE
from xp_keras._rules.fixes import Correct, Derive, Use


def _has_whole_rows(x: Array, *, dtype: DType, length: int) -> bool:
    # Booleans hold no byte but 0 and 1.
    return bool(x.size and x.strides[-1] == x.itemsize and dtype.kind != "b")


def _are_alike(x1: Array, x2: Array) -> bool:
    return x1.shape == x2.shape and x1.ndim == 2 and suit_scipy(x1, x2)


RULES = (
    Correction(
        "expm1", COMPLEX, Derive(complex_math.expm1), "infinite and NaN parts give other results than the standard's"
    ),
    Correction("log1p", COMPLEX, Derive(complex_math.log1p), "it adds 1 first, and so loses small values"),
    Correction("sign", COMPLEX, Derive(complex_math.sign), "a NaN part does not always give NaN"),
    Correction("pow", REAL_FLOAT, Correct(floats.pow_by_a_half), SQUARE_ROOT, when=takes_square_root),
    Correction("mean", COMPLEX, Derive(), "a NaN in one part spreads to the other"),
    Speed("reinterpret", ALL - BOOL, Use(lambda x, dtype, length: x.view(dtype)), when=_has_whole_rows),
    Speed("confine", frozenset({"int64"}), Use(as_they_are), when=are_confined),
    Speed("windows", ALL, Use(lambda x, axis, width: sliding_window_view(x, width, axis))),
    *KERNEL_RULES,
    *DTYPE_RULES,
    *SPECIAL_FUNCTIONS,
    *OWN_FUNCTIONS,
    Speed("at", WIDE, AddingAtOnce()),
    *RANDOM_RULES,
    Speed("matmul", FULL_FLOAT, OnSparse(lambda x1, x2: as_result(x1 @ x2)), when=suit_scipy),
    Speed("add", FULL_FLOAT, OnSparse(lambda x1, x2: as_result(x1 + x2)), when=_are_alike),
    Speed("subtract", FULL_FLOAT, OnSparse(lambda x1, x2: as_result(x1 - x2)), when=_are_alike),
)
