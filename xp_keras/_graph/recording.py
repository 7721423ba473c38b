"""Adding a primitive to the graph, unless something simpler gives its result."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._core.dtypes import COMPLEX, INTEGRAL
from xp_keras._core.shapes import replace_at
from xp_keras._graph.evaluation import compute
from xp_keras._graph.lengths import INDEX, as_length, lengths_of, result_lengths
from xp_keras._graph.nodes import Length, Node, traits_of
from xp_keras._graph.traces import constant, current_trace, make
from xp_keras._graph.weights import is_weight, weight
from xp_keras._primitives.primitive import PRIMITIVES, Trait

_Values = NDArray[Any]
_Lengths = tuple[Length, ...]
_OF_NO_ELEMENTS = {"prod": 1, "all": True, "mean": math.nan}
_OF_FINITE_NUMBERS = {"isnan": False, "isinf": False, "isfinite": True}
#: The operand that changes nothing, and the one that decides alone.
_NEUTRAL = {"add": 0, "multiply": 1, "logical_or": False, "logical_and": True}
_ABSORBING = {"multiply": 0, "logical_or": True, "logical_and": False}


def result_dtype(op: str, operand: np.dtype[Any], parameters: dict[str, Any]) -> np.dtype[Any]:
    (name,) = PRIMITIVES[op].result_dtypes(operand.name, parameters["dtype"].name if "dtype" in parameters else "")
    return np.dtype(name)


def is_elementwise(op: str) -> bool:
    return bool(traits_of(op) & Trait.ELEMENTWISE)


def filled(value: _Values, shape: Sequence[Any]) -> Node:
    """Return a node that holds the 0-d `value` everywhere."""
    shape = tuple(shape)
    lengths = tuple(map(as_length, shape))
    if all(isinstance(length, int) for length in shape) and math.prod(shape) <= 1:
        return constant(np.broadcast_to(value, shape))
    if value.dtype.name in COMPLEX:
        return make("complex", (filled(value.real, shape), filled(value.imag, shape)), {}, value.dtype, lengths)
    return make("broadcast_to", (constant(value),), {"shape": shape}, value.dtype, lengths)


def fill_value(node: Node) -> _Values | None:
    """Return the one value that a node is known to hold everywhere."""
    source = node.operands[0] if node.op == "broadcast_to" else node
    return source.values.reshape(()) if source.op == "constant" and source.values.size == 1 else None


def as_node(values: Node | _Values) -> Node:
    """Return an operand as a node. An array of one value, as from `zeros_like`, takes no room in the model."""
    if isinstance(values, Node):
        return values
    if values.size > 1 and values.dtype.name not in COMPLEX:
        bits = values.view(f"u{values.itemsize}")
        if bits.flat[0] == bits.flat[-1] and (bits == bits.flat[0]).all():
            return filled(np.array(values.flat[0]), values.shape)
    trace = current_trace()
    return weight(trace, values) if trace is not None and is_weight(values) else constant(values)


def known_values(node: Node) -> _Values | None:
    """Return the values of a node that does not depend on the inputs."""
    if node.op == "constant":
        return node.values
    value = fill_value(node)
    return None if value is None or None in node.shape else np.broadcast_to(value, node.shape)  # type: ignore[arg-type]


def iota(count: Node) -> Node:
    return make("iota", (count,), {}, INDEX, (as_length(count),))


def _spread(x: Node, lengths: _Lengths) -> Node:
    return record("broadcast_to", (x,), {"shape": lengths})


def _without_elements(
    op: str, operands: tuple[Node, ...], parameters: dict[str, Any], dtype: np.dtype[Any], lengths: _Lengths
) -> Node | None:
    """Answer a step that an empty array decides. Runtimes abort on some, and disagree about others."""
    if traits_of(op) & Trait.SCATTERS and 0 in operands[-1].shape:
        return operands[0]
    if op in ("flatnonzero", "take") and operands[0].shape[axis := parameters.get("axis", 0)] == 0:
        # An empty axis has no index.
        lengths = replace_at(lengths, axis, 0)
    if None in lengths or not any(0 in shape for shape in (lengths, *[x.shape for x in operands])):
        return None
    return filled(np.array(_OF_NO_ELEMENTS.get(op, 0), dtype), lengths)


def _has_a_computed_entry(shape: Sequence[Any]) -> bool:
    """Whether a new shape has an entry that may be any number. The step has to stay, since it checks that."""
    return any(isinstance(entry, Node) and as_length(entry) is None for entry in shape)


def _changes_nothing(op: str, x: Node, parameters: dict[str, Any], dtype: np.dtype[Any], lengths: _Lengths) -> bool:
    if op == "permute_dims":
        return list(parameters["axes"]) == sorted(parameters["axes"])
    if op == "reshape" and _has_a_computed_entry(parameters["shape"]):
        return False
    keeps_order = op in ("copy", "reshape", "broadcast_to", "slice", "astype")
    return keeps_order and dtype == x.dtype and lengths == lengths_of(x)


def _decided(op: str, operands: tuple[Node, ...], lengths: _Lengths) -> Node | None:
    """Return the result of an elementwise step if one operand settles it. Floats would have to keep NaN and -0.0."""
    x, fills = operands[0], [fill_value(each) for each in operands]
    if op in _OF_FINITE_NUMBERS and x.is_finite:
        return filled(np.array(_OF_FINITE_NUMBERS[op]), lengths)
    if op in ("equal", "not_equal") and x.is_finite and fills[1] is not None and np.isinf(fills[1]):
        return filled(np.array(op == "not_equal"), lengths)
    if op in ("real", "imag") and x.op == "complex":
        return x.operands[op == "imag"]
    if op == "maximum" and x.is_length and x.dtype == INDEX and fills[1] == 0:
        return _spread(x, lengths)
    if op == "where" and fills[2] is not None:
        return _spread(operands[0 if fills[2] else 1], lengths)
    if x.dtype.name in INTEGRAL and op == "subtract" and x is operands[1]:
        return filled(np.zeros((), x.dtype), lengths)
    if op in _NEUTRAL and x.dtype.kind in "biu":
        for value, other in zip(fills, reversed(operands), strict=True):
            if value is not None and value == _NEUTRAL[op]:
                return _spread(other, lengths)
            if value is not None and value == _ABSORBING.get(op):
                return filled(value, lengths)
    return None


def _folded(op: str, operands: tuple[Node, ...], parameters: dict[str, Any], lengths: _Lengths) -> Node | None:
    """Return the result of a step on arrays that hold one value each."""
    fills: list[Any] = [fill_value(x) for x in operands]
    if None in lengths or any(value is None for value in fills):
        return None
    if is_elementwise(op):
        return filled(compute(op, fills, parameters), lengths)
    only_moves = PRIMITIVES[op].family == "layout"
    return filled(fills[0], lengths) if only_moves or (op in ("all", "any") and fills[0] == (op == "all")) else None


def _with_lone_values(operands: tuple[Node, ...], lengths: _Lengths) -> tuple[Node, ...]:
    """Let an elementwise step broadcast a filled operand itself, if another has the result's shape."""
    fills = [fill_value(x) for x in operands]
    if not any(value is None and lengths_of(x) == lengths for x, value in zip(operands, fills, strict=True)):
        return operands
    return tuple([x if value is None else constant(value) for x, value in zip(operands, fills, strict=True)])


def _merged_layout(op: str, x: Node, parameters: dict[str, Any], lengths: _Lengths) -> Node | None:
    """Return one reshape for steps that keep the order of the elements. In a loop, each step costs a microsecond."""
    if op not in ("reshape", "permute_dims") or not all(type(length) is int for length in (*lengths, *x.shape)):
        return None
    if _has_a_computed_entry(parameters.get("shape", ())):
        return None
    if op == "permute_dims":
        moved = [axis for axis in parameters["axes"] if x.shape[axis] != 1]
        return record("reshape", (x,), {"shape": lengths}) if moved == sorted(moved) else None
    is_repeated = x.op == "reshape" and None not in x.operands[0].shape
    return record("reshape", x.operands, {"shape": lengths}) if is_repeated else None


def record(op: str, operands: Sequence[Node], parameters: dict[str, Any]) -> Node:
    """Return the node for a primitive."""
    operands = tuple(operands)
    if op == "concat":
        operands = tuple([x for x in operands if x.shape[parameters["axis"]] != 0]) or operands[:1]
        if len(operands) == 1:
            return operands[0]
    if op == "permute_dims" == operands[0].op:
        earlier = operands[0].parameters["axes"]
        operands, parameters = operands[0].operands, {"axes": tuple([earlier[axis] for axis in parameters["axes"]])}
    dtype, lengths = result_dtype(op, operands[0].dtype, parameters), result_lengths(op, operands, parameters)
    if _changes_nothing(op, operands[0], parameters, dtype, lengths):
        return operands[0]
    simpler = (
        _without_elements(op, operands, parameters, dtype, lengths)
        or _folded(op, operands, parameters, lengths)
        or _merged_layout(op, operands[0], parameters, lengths)
        or (_decided(op, operands, lengths) if is_elementwise(op) else None)
    )
    if simpler is not None:
        return simpler
    if op == "complex":
        operands = tuple([_spread(x, lengths) for x in operands])
    elif is_elementwise(op):
        operands = _with_lone_values(operands, lengths)
    elif op == "reshape" and None not in lengths and -1 in parameters["shape"]:
        # Beside a length that turns out to be 0, a -1 could be anything.
        is_ambiguous = any(isinstance(length, Node) for length in parameters["shape"])
        parameters = {"shape": lengths} if is_ambiguous else parameters
    return make(op, operands, parameters, dtype, lengths)
