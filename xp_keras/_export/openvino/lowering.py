"""One entry to all lowerings. Compiled code has three element types, in which every dtype is carried."""

from typing import Any

import openvino as ov

from xp_keras._core.dtypes import BITS, FLOATING, INTEGER_RANGE, INTEGRAL
from xp_keras._core.errors import error
from xp_keras._export.openvino import elementwise, networks, sorting, structural
from xp_keras._export.openvino.terms import PLAIN, Mode, Term, of_one_rank
from xp_keras._graph.recording import is_elementwise
from xp_keras._primitives.primitive import PRIMITIVES

LOWERINGS = elementwise.LOWERINGS | structural.LOWERINGS | sorting.LOWERINGS
_OF_SOME_CALLS = structural.OF_GRAPHS | networks.LOWERINGS
LENGTH_CLASSES = structural.LENGTH_CLASSES | {"argsort": (sorting.LONGEST_QUICK_SORT,)}

ELEMENT_TYPES = {
    "bool": ov.Type.boolean,
    "float16": ov.Type.f16, "bfloat16": ov.Type.bf16, "float32": ov.Type.f32, "float64": ov.Type.f64,
    "int8": ov.Type.i8, "int16": ov.Type.i16, "int32": ov.Type.i32, "int64": ov.Type.i64,
    "uint8": ov.Type.u8, "uint16": ov.Type.u16, "uint32": ov.Type.u32, "uint64": ov.Type.u64,
}  # fmt: skip
#: A complex number is a last axis of two floats.
CARRIERS = {"bool": ov.Type.boolean} | dict.fromkeys(INTEGRAL, ov.Type.i32) | dict.fromkeys(FLOATING, ov.Type.f32)
_NAMES = {element_type.get_type_name(): name for name, element_type in ELEMENT_TYPES.items()}

#: Integers that int32 carries only while their values are small.
WIDE_INTEGERS = frozenset({"uint32", "int64", "uint64"})
#: The compiler fuses nothing with these, so each is a fence itself.
NEVER_FUSED = frozenset({"bitwise_and", "bitwise_or", "bitwise_xor"})


def name_of_type(element_type: Any) -> str:
    name = _NAMES.get(element_type.get_type_name())
    if name is None:
        raise error(TypeError, f"the element type {element_type.get_type_name()} is not supported. Convert it first.")
    return name


def result_name(primitive: str, operand: str, parameters: dict[str, Any]) -> str:
    """Return the dtype that `primitive` gives for operands of dtype `operand`."""
    return PRIMITIVES[primitive].result_dtypes(operand, parameters["dtype"].name if "dtype" in parameters else "")[0]


def wrapped(x: Term, name: str) -> Term:
    """Reduce int32 values to the range of an 8- or 16-bit dtype. Converting would saturate instead."""
    if name not in INTEGRAL or BITS[name] >= 32:
        return x
    low, high = INTEGER_RANGE[name]
    return ((x - low) & (high - low)) + low if low else x & high


def lower(primitive: str, operands: list[Term], parameters: dict[str, Any], carrier: Any) -> Term:
    """Add the nodes of a primitive whose result is to have the element type `carrier`."""
    if primitive == "astype":
        parameters = {"dtype": carrier}
    if is_elementwise(primitive):
        operands = of_one_rank(*operands)
    return (LOWERINGS.get(primitive) or _OF_SOME_CALLS[primitive])(*operands, **parameters).to(carrier)  # type: ignore[no-any-return]


def keeping_all_bits(primitive: str, is_needed: bool, mode: Mode = PLAIN) -> Mode:
    """Return the mode in which to lower `primitive`; `is_needed` if it may meet integers beyond float32's."""
    if not is_needed or primitive in NEVER_FUSED or (family := PRIMITIVES[primitive].family) in ("layout", "movement"):
        return mode
    return mode.fencing(0 if family == "elementwise" else 1)
