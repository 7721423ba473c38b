"""ONNX's table of rules. A hole is an op that the specification lacks, or a dtype for which ONNX Runtime lacks it."""

from typing import Any

from xp_keras._backends.common_rules import KERNEL_RULES
from xp_keras._backends.recording.kernels import folded, recording, traced
from xp_keras._backends.recording.networks import network_rules
from xp_keras._backends.recording.rules import GRAPH_RULES, HOST_CORRECTIONS
from xp_keras._core.dtypes import ALL, FULL_FLOAT, HALF, INTEGRAL, REAL_FLOAT, SIGNED
from xp_keras._core.rules import Correction, Hole, Speed
from xp_keras._core.typing import Array, Kernel
from xp_keras._derived import elementary, floats, integers, movement
from xp_keras._kernels.host import KERNELS as HOST_KERNELS
from xp_keras._kernels.host import on_host
from xp_keras._primitives.primitive import PRIMITIVES, of_families
from xp_keras._rules.fixes import AsSigned, Correct, Derive, Use, Via

_FLOAT64, _UINT64 = frozenset({"float64"}), frozenset({"uint64"})
_NO_OP, _NO_KERNEL = "there is no such op", "ONNX Runtime lacks kernels"
_COMPUTING = (
    of_families("elementwise", "reduction", "along axis", "product", without="astype nextafter")
    + " scatter_add scatter_multiply scatter_max scatter_min top_positions"
)
_NEAR_ZEROS = "near its zeros, ONNX Runtime's has no right digit"
_ORDERED = (
    "less less_equal greater greater_equal maximum minimum max min argmax argmin argsort "
    "scatter_max scatter_min top_positions"
)


def _on_host(primitive: str) -> Kernel:
    return lambda *values, **parameters: folded(primitive, values, parameters, on_host)


def _are_constants(*operands: Array, **parameters: Any) -> bool:
    return not traced(*operands, **parameters)


RULES = (
    *(
        Hole(name, FULL_FLOAT, Derive(getattr(elementary, name)), _NO_OP)
        for name in "signbit copysign trunc log1p expm1 atan2".split()
    ),
    Hole("nextafter", REAL_FLOAT, Derive(elementary.nextafter), _NO_OP),
    Hole("floor_divide", FULL_FLOAT, Derive(floats.floor_divide), _NO_OP),
    Hole("remainder", FULL_FLOAT, Derive(floats.remainder), "Mod of floats takes the sign of the dividend"),
    *(
        Hole(name, _FLOAT64, Derive(getattr(elementary, name)), _NO_KERNEL)
        for name in "tan asin acos atan sinh cosh asinh acosh".split()
    ),
    Correction("sin", _FLOAT64, Correct(elementary.sin_near_zeros), _NEAR_ZEROS),
    Correction("cos", _FLOAT64, Correct(elementary.cos_near_zeros), _NEAR_ZEROS),
    Hole("atanh", _FLOAT64, Derive(floats.atanh_from_log1p), _NO_KERNEL),
    Hole("erf", _FLOAT64, Derive(), _NO_KERNEL),
    Correction("fmod", SIGNED, Derive(integers.fmod), "ONNX Runtime's Mod passes through float64"),
    Correction("pow", INTEGRAL, Derive(integers.power), "ONNX Runtime's Pow passes through float64"),
    Correction("prod", SIGNED, Derive(movement.prod_by_scan), "ONNX Runtime's ReduceProd passes through float64"),
    Hole(_COMPUTING, frozenset({"int8", "int16", "uint8", "uint16"}), Via("int32"), _NO_KERNEL),
    Hole(_COMPUTING, frozenset({"uint32"}), Via("int64"), _NO_KERNEL),
    Hole(_COMPUTING, _UINT64, AsSigned(), _NO_KERNEL),
    Hole(_ORDERED, _UINT64, AsSigned(ordered=True), _NO_KERNEL),
    Hole("floor_divide", _UINT64, Derive(integers.unsigned_quotient), _NO_KERNEL),
    Hole("remainder fmod", _UINT64, Derive(integers.remainder), _NO_KERNEL),
    Hole("pow", _UINT64, Derive(integers.unsigned_power), _NO_KERNEL),
    Hole("sign", _UINT64, Derive(integers.unsigned_sign), _NO_KERNEL),
    Hole("bitwise_right_shift", _UINT64, Derive(integers.unsigned_right_shift), _NO_KERNEL),
    *GRAPH_RULES,
    *network_rules(recording, traced),
    *(
        Speed(name, ALL, Use(_on_host(name)), "constants fold", when=_are_constants)
        for name in HOST_KERNELS
        if name in PRIMITIVES
    ),
    Hole(_COMPUTING, HALF, Via("float32"), _NO_KERNEL),
    *HOST_CORRECTIONS,
    *KERNEL_RULES,
)
