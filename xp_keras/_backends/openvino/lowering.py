"""One entry to all lowerings. Compiled code has three element types, in which every dtype is carried."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import openvino as ov

from xp_keras._backends.openvino import elementwise, structural
from xp_keras._backends.openvino.terms import Term, of_one_rank, unfused
from xp_keras._core.dtypes import BITS, INTEGER_RANGE, INTEGRAL, REAL_FLOAT
from xp_keras._primitives.primitive import PRIMITIVES

LOWERINGS = elementwise.LOWERINGS | structural.LOWERINGS

ELEMENT_TYPES = {
    "bool": ov.Type.boolean,
    "float16": ov.Type.f16, "bfloat16": ov.Type.bf16, "float32": ov.Type.f32, "float64": ov.Type.f64,
    "int8": ov.Type.i8, "int16": ov.Type.i16, "int32": ov.Type.i32, "int64": ov.Type.i64,
    "uint8": ov.Type.u8, "uint16": ov.Type.u16, "uint32": ov.Type.u32, "uint64": ov.Type.u64,
}  # fmt: skip
CARRIERS = {"bool": ov.Type.boolean} | dict.fromkeys(INTEGRAL, ov.Type.i32) | dict.fromkeys(REAL_FLOAT, ov.Type.f32)

#: Integers that int32 carries only while their values are small.
WIDE_INTEGERS = frozenset({"uint32", "int64", "uint64"})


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
    if PRIMITIVES[primitive].family == "elementwise" or primitive == "clip":
        operands = of_one_rank(*operands)
    return LOWERINGS[primitive](*operands, **parameters).to(carrier)  # type: ignore[no-any-return]


def keeping_all_bits(primitive: str, is_needed: bool) -> AbstractContextManager[None]:
    """Return the context in which to lower `primitive`; `is_needed` if it may meet integers beyond float32's."""
    family = PRIMITIVES[primitive].family
    only_moves = family in ("layout", "movement")
    return unfused(scalars=family == "elementwise") if is_needed and not only_moves else nullcontext()
