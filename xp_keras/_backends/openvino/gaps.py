"""What OpenVINO lacks, gets wrong or is far too slow at."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._backends.host_kernels import KERNELS as HOST_KERNELS
from xp_keras._backends.openvino.kernels import Host
from xp_keras._backends.openvino.lowering import LOWERINGS, WIDE_INTEGERS
from xp_keras._backends.openvino.structural import LONGEST_QUICK_SORT
from xp_keras._backends.openvino.terms import EXACT_IN_FLOAT32
from xp_keras._core.dtypes import BOOL, COMPLEX, HALF, INTEGRAL, REAL, REAL_FLOAT, UNSIGNED
from xp_keras._core.gaps import Derive, Gap, Via
from xp_keras._core.primitives import PRIMITIVES
from xp_keras._core.typing import Array, Namespace
from xp_keras._standard.derived import complex_math, floats, integers


def _family(*families: str, without: str = "") -> str:
    return " ".join(
        name for name, primitive in PRIMITIVES.items() if primitive.family in families and name not in without.split()
    )


def _count_in_float32(mask: Array, *, axes: tuple[int, ...], keepdims: bool, xp: Namespace) -> Array:
    is_exact = xp._backend.is_concrete(mask) and math.prod([mask.shape[axis] for axis in axes]) <= EXACT_IN_FLOAT32
    with xp._backend.index_arithmetic():
        return xp.astype(
            xp.sum(mask, axes, xp.float32 if is_exact else xp.int64, keepdims=keepdims), xp.int64, copy=False
        )


def _has_signed_nan(*values: NDArray[Any]) -> bool:
    signs = values[-1]
    return bool(np.signbit(signs[np.isnan(signs)]).any())


def _is_long(x: NDArray[Any], axis: int, **_: object) -> bool:
    return bool(x.shape[axis] > LONGEST_QUICK_SORT)


def _is_large(*values: NDArray[Any], **_: object) -> bool:
    return max([x.size for x in values]) > 2**15


def _has_many_products(x1: NDArray[Any], x2: NDArray[Any]) -> bool:
    return bool(max(x1.size * x2.shape[-1], x2.size * x1.shape[-2]) > 2**24)


_FLOAT32 = frozenset({"float32"})
_FLOAT64 = frozenset({"float64"})
_NO_FLOAT64 = "OpenVINO has no float64 arithmetic"
_NOT_ON_THE_HOST = " ".join(name for name in LOWERINGS if name not in HOST_KERNELS)
_COMPUTING = " ".join(
    name
    for name in HOST_KERNELS
    if name in PRIMITIVES and PRIMITIVES[name].family != "layout" and name not in ("diagonal", "real", "imag")
)

GAPS = (
    Gap("remainder", INTEGRAL, Derive(integers.remainder), "FloorMod passes through float32"),
    Gap("fmod", INTEGRAL, Derive(integers.fmod), "Mod passes through float32"),
    Gap("pow", INTEGRAL, Derive(integers.power), "Power passes through float32"),
    Gap("sign", UNSIGNED, Derive(integers.unsigned_sign), "the interpreter lacks it"),
    Gap("take_along_axis", WIDE_INTEGERS, Derive(), "the interpreter lacks GatherElements"),
    Gap(
        "matmul",
        INTEGRAL - WIDE_INTEGERS,
        Host(_has_many_products),
        "MatMul passes through float32, and the exact form stores every product",
    ),
    Gap("floor_divide", REAL_FLOAT, Derive(floats.floor_divide), "there is no such op for floats"),
    Gap("remainder", REAL_FLOAT, Derive(floats.remainder), "FloorMod rounds its quotient"),
    Gap("signbit copysign", _FLOAT32, Host(_has_signed_nan), "no op can read the sign of a NaN"),
    Gap(
        _family("elementwise", "reduction", "along axis", "search", "product", without="astype where nextafter"),
        HALF,
        Via("float32"),
        "compiled code computes in float32",
    ),
    Gap("clip", HALF, Via("float32"), "compiled code computes in float32"),
    Gap("nextafter", HALF, Derive(), "compiled code would step in float32"),
    Gap(
        "argsort sort",
        REAL,
        Host(_is_long),
        f"a stable sort of more than {LONGEST_QUICK_SORT:,} elements takes quadratic time",
    ),
    Gap(
        "sort argsort order_statistics partition argpartition searchsorted isin argmax argmin cumulative_prod "
        "count count_between",
        REAL - HALF,
        Host(_is_large, for_speed=True),
        "OpenVINO is far slower on more than 32,768 elements",
    ),
    Gap("count_true", BOOL, Derive(_count_in_float32), "integer sums are slow"),
    Gap(_COMPUTING, _FLOAT64, Host(), _NO_FLOAT64),
    Gap(_NOT_ON_THE_HOST, _FLOAT64, Derive(), _NO_FLOAT64),
    Gap(f"{_COMPUTING} real imag", COMPLEX, Host(), "OpenVINO has no complex type"),
    Gap("complex rfft", _FLOAT32, Host(), "OpenVINO has no complex type"),
    Gap(_family("decomposition"), _FLOAT32, Host(), "OpenVINO has no decompositions"),
    Gap("mean", COMPLEX, Derive(), "NumPy spreads a NaN in one part to the other"),
    *(
        Gap(name, COMPLEX, Derive(getattr(complex_math, name)), "NumPy's special values differ from the standard's")
        for name in ("expm1", "log1p", "sign")
    ),
)
