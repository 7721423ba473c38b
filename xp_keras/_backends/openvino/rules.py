"""OpenVINO's table of rules."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._backends.common_rules import DTYPE_RULES, KERNEL_RULES
from xp_keras._backends.openvino.identities import from_narrow_identity, is_narrowed
from xp_keras._backends.openvino.kernels import Host, concrete, kernel_for, spreads_beyond
from xp_keras._backends.openvino.random import RANDOM_RULES
from xp_keras._backends.openvino.strides import STRIDE_RULES
from xp_keras._backends.recording.networks import network_rules
from xp_keras._backends.recording.rules import GRAPH_RULES, HOST_CORRECTIONS
from xp_keras._core.dtypes import ALL, BOOL, COMPLEX, HALF, INTEGRAL, REAL, REAL_FLOAT, UNSIGNED
from xp_keras._core.rules import Correction, Hole, Speed
from xp_keras._core.typing import Array, DType, Namespace
from xp_keras._derived import floats, integers
from xp_keras._export.openvino.lowering import LOWERINGS, WIDE_INTEGERS
from xp_keras._export.openvino.terms import EXACT_IN_FLOAT32
from xp_keras._kernels.host import KERNELS as HOST_KERNELS
from xp_keras._kernels.host import takes_square_root
from xp_keras._kernels.scattering import are_confined, as_they_are
from xp_keras._primitives.primitive import PRIMITIVES, of_families
from xp_keras._rules.fixes import Correct, Derive, Use, Via


def _count_in_float32(mask: Array, *, axes: tuple[int, ...], keepdims: bool, xp: Namespace) -> Array:
    is_exact = (
        xp._backend.tracing.is_concrete(mask) and math.prod([mask.shape[axis] for axis in axes]) <= EXACT_IN_FLOAT32
    )
    with xp._backend.tracing.index_arithmetic():
        return xp.astype(
            xp.sum(mask, axes, xp.float32 if is_exact else xp.int64, keepdims=keepdims), xp.int64, copy=False
        )


def _has_signed_nan(*values: NDArray[Any]) -> bool:
    signs = values[-1]
    return bool(np.signbit(signs[np.isnan(signs)]).any())


def _is_large(*values: NDArray[Any], **_: object) -> bool:
    return max([x.size for x in values]) > _MANY


def _has_many_updates(x: NDArray[Any], updates: NDArray[Any], indices: NDArray[Any]) -> bool:
    return x.ndim == 1 and _is_large(updates)


def _has_large_result(*values: NDArray[Any], **_: object) -> bool:
    return spreads_beyond(_MANY, values)


def _widens_many(x: NDArray[Any], dtype: DType) -> bool:
    return x.size > _MANY and dtype.name in WIDE_INTEGERS


def _joins_short_rows(*values: NDArray[Any], axis: int) -> bool:
    return _is_large(*values) and max([math.prod(x.shape[axis:]) for x in values]) < 16


def _is_large_power(x1: NDArray[Any], x2: NDArray[Any]) -> bool:
    return _has_large_result(x1, x2) and not takes_square_root(x1, x2)


def _has_many_products(x1: NDArray[Any], x2: NDArray[Any]) -> bool:
    return bool(max(x1.size * x2.shape[-1], x2.size * x1.shape[-2]) > 2**24)


def _faster_on_the_host(names: str, dtypes: frozenset[str], why: str, test: Callable[..., bool]) -> Speed:
    return Speed(names, dtypes, Host(), f"{why}, which is slow on large arrays", when=concrete(test, for_speed=True))


_MANY = 2**15
_FLOAT32 = frozenset({"float32"})
_CONVERTED = INTEGRAL - {"int32"}
_ONE_BY_ONE = "OpenVINO takes one element at a time"
_CONVERTS = "OpenVINO converts to int32 and back"
_FLOAT64 = frozenset({"float64"})
_NO_FLOAT64 = "OpenVINO has no float64 arithmetic"
_NOT_ON_THE_HOST = " ".join(name for name in LOWERINGS if name not in HOST_KERNELS)
_COMPUTING = " ".join(
    name
    for name in HOST_KERNELS
    if name in PRIMITIVES and PRIMITIVES[name].family != "layout" and name not in ("diagonal", "real", "imag")
)

RULES = (
    Correction("remainder", INTEGRAL, Derive(integers.remainder), "FloorMod passes through float32"),
    Correction("fmod", INTEGRAL, Derive(integers.fmod), "Mod passes through float32"),
    Correction("pow", INTEGRAL, Derive(integers.power), "Power passes through float32"),
    Hole("sign", UNSIGNED, Derive(integers.unsigned_sign), "the interpreter lacks it"),
    Hole("take_along_axis", WIDE_INTEGERS, Derive(), "the interpreter lacks GatherElements"),
    Correction(
        "matmul",
        INTEGRAL - WIDE_INTEGERS,
        Host(),
        "MatMul passes through float32, and the exact form stores every product",
        when=concrete(_has_many_products),
    ),
    Hole("floor_divide", REAL_FLOAT, Derive(floats.floor_divide), "there is no such op for floats"),
    Correction("remainder", REAL_FLOAT, Derive(floats.remainder), "FloorMod rounds its quotient"),
    Hole("signbit copysign", _FLOAT32, Host(), "no op can read the sign of a NaN", when=concrete(_has_signed_nan)),
    Correction(
        of_families("elementwise", "reduction", "along axis", "search", "product", without="astype where nextafter"),
        HALF,
        Via("float32"),
        "compiled code computes in float32",
    ),
    Correction("clip scatter_max scatter_min top_positions", HALF, Via("float32"), "compiled code computes in float32"),
    Correction(
        "scatter_max scatter_min",
        WIDE_INTEGERS,
        Correct(from_narrow_identity),
        "cut to 32 bits, the identity would be 0 or -1",
        when=is_narrowed,
    ),
    Correction("nextafter", HALF, Derive(), "compiled code would step in float32"),
    Speed(
        "sort argsort order_statistics partition argpartition searchsorted isin argmax argmin cumulative_prod "
        "count count_between totals top_positions",
        REAL - HALF,
        Host(),
        "OpenVINO is far slower on more than 32,768 elements",
        when=concrete(_is_large, for_speed=True),
    ),
    _faster_on_the_host(
        "acos acosh asin asinh atan atan2 atanh cbrt cos cosh log log10 log1p log2 sin sinh tan",
        _FLOAT32,
        _ONE_BY_ONE,
        _has_large_result,
    ),
    _faster_on_the_host("pow", _FLOAT32, _ONE_BY_ONE, _is_large_power),
    _faster_on_the_host("concat", _FLOAT32, _ONE_BY_ONE, _joins_short_rows),
    _faster_on_the_host("scatter_add", _FLOAT32, _ONE_BY_ONE, _has_many_updates),
    _faster_on_the_host("correlate", _FLOAT32, "OpenVINO gathers each window", _is_large),
    _faster_on_the_host("astype", _FLOAT32, _ONE_BY_ONE, _widens_many),
    _faster_on_the_host("all any flatnonzero", BOOL, _ONE_BY_ONE, _is_large),
    _faster_on_the_host(of_families("elementwise"), _CONVERTED, _CONVERTS, _has_large_result),
    _faster_on_the_host("max min concat matmul correlate", _CONVERTED, _CONVERTS, _is_large),
    _faster_on_the_host("sum prod", INTEGRAL, "an exact result takes OpenVINO a scan", _is_large),
    _faster_on_the_host(
        "floor_divide remainder fmod pow bitwise_left_shift bitwise_right_shift",
        frozenset({"int32"}),
        "an exact result takes OpenVINO many passes",
        _has_large_result,
    ),
    Speed("diagonal", ALL, Use(HOST_KERNELS["diagonal"]), "it is a matter of strides", when=concrete()),
    Speed("confine", frozenset({"int64"}), Use(as_they_are), when=concrete(are_confined)),
    Speed("count_true", BOOL, Derive(_count_in_float32), "integer sums are slow"),
    Hole(_COMPUTING, _FLOAT64, Host(), _NO_FLOAT64, when=concrete()),
    Hole(_NOT_ON_THE_HOST, _FLOAT64, Derive(), _NO_FLOAT64),
    Hole(f"{_COMPUTING} real imag", COMPLEX, Host(), "OpenVINO has no complex type", when=concrete()),
    Hole("complex rfft", _FLOAT32, Host(), "OpenVINO has no complex type", when=concrete()),
    Hole(of_families("decomposition"), _FLOAT32, Host(), "OpenVINO has no decompositions", when=concrete()),
    *GRAPH_RULES,
    *network_rules(kernel_for, lambda *operands, **parameters: True),
    *HOST_CORRECTIONS,
    *KERNEL_RULES,
    *DTYPE_RULES,
    *STRIDE_RULES,
    *RANDOM_RULES,
)
