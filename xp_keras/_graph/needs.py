"""The lengths that a step needs of its operands, where a trace cannot tell that they have them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from xp_keras._core.shapes import replace_at
from xp_keras._graph.lengths import (
    Named,
    alike,
    are_equal_in_size,
    arithmetic,
    as_length,
    broadcast,
    lengths_of,
    product,
    replaced,
    reshaped,
    result_lengths,
    surely_spreads,
    total,
)
from xp_keras._graph.nodes import Node, substituted
from xp_keras._primitives import shapes
from xp_keras._primitives.primitive import PRIMITIVES, Trait

_Lengths = tuple[Named, ...]


class Needs(NamedTuple):
    """With operands of these lengths and this `shape`, the step succeeds, and gives the lengths that were foretold."""

    #: What the step has and what it needs. It fails if the two of any pair differ.
    doubts: list[tuple[Named, Named]]
    #: None for an operand that fits. A reshape takes its own flat.
    operands: Sequence[_Lengths | None]
    #: In place of the parameter.
    shape: _Lengths | None = None
    #: What to cut the result to, where operands that were too short would make it too long.
    result: _Lengths | None = None


def _spreading(own: _Lengths, whole: _Lengths) -> _Lengths:
    """Return lengths that broadcast to `whole`. A known one is 1, or else has to be that of the whole."""
    pairs = zip(own, whole[len(whole) - len(own) :], strict=True)
    return tuple([a if surely_spreads(a, b) else b if isinstance(a, int) else replaced(a, 1, 1, b) for a, b in pairs])


def _together(own: Sequence[_Lengths]) -> list[_Lengths]:
    """Of `(n,)` and `(m,)`, the first fits as it is, and the second needs 1 or the length of the result."""
    whole = broadcast(*own)
    return [_spreading(lengths, whole) for lengths in own]


def _at_least(length: Named, least: int) -> Named:
    if isinstance(length, int) or (least <= 0 and as_length(length) is not None):
        return length
    return arithmetic("maximum", length, max(least, 0))


def _shortest_axes(node: Node, own: Sequence[_Lengths]) -> list[int]:
    """Return the lengths at which each spatial axis still gives a result of one element."""
    parameters = node.parameters
    if node.op == "resize":
        return [1] * len(parameters["shape"])
    kernel: Any = own[1][2:] if len(own) > 1 else parameters["window"]
    reaches = map(shapes.reach, kernel, parameters.get("dilations", (1,) * len(kernel)))
    missing = [reach - sum(pair) for reach, pair in zip(reaches, parameters["padding"], strict=True)]
    if node.op == "conv_transpose":
        missing = [1 - (each - 1) // stride for each, stride in zip(missing, parameters["strides"], strict=True)]
    return [max(each, 1) for each in missing]


def _of_operands(node: Node, own: list[_Lengths]) -> list[_Lengths]:
    """Where axes must be alike, the one after which the result is named prevails."""
    axis, first = node.parameters.get("axis", 0), own[0]
    if node.has(Trait.ELEMENTWISE):
        return _together(own)
    if node.has(Trait.SCATTERS):
        return [first, (*own[2], *first[1:]), own[2]]
    if node.family == "spatial":
        return [(*first[:2], *map(_at_least, first[2:], _shortest_axes(node, own))), *own[1:]]
    match node.op:
        case "matmul":
            inner, (left, right) = alike(first[-1], own[1][-2]), _together([each[:-2] for each in own])
            return [(*left, first[-2], inner), (*right, inner, own[1][-1])]
        case "concat":
            common = tuple(map(alike, *own))
            return [replace_at(common, axis, lengths[axis]) for lengths in own]
        case "take_along_axis":
            return [replace_at(own[1], axis, first[axis]), own[1]]
        case "top_positions":
            return [(*first[:-1], _at_least(first[-1], node.parameters["k"]))]
        case "attention":
            keys = alike(own[1][-2], own[2][-2])
            biases = [_spreading(bias, (*first[:-1], keys)) for bias in own[3:]]
            return [first, *[(*first[:-2], keys, each[-1]) for each in own[1:3]], *biases]
    return own


def _if_open(entry: Named, value: Named, otherwise: Named) -> Named:
    """Choose by whether an entry of a new shape is -1, as one that the trace has computed may turn out to be."""
    if as_length(entry) is not None:
        return otherwise
    return value if isinstance(entry, int) else replaced(entry, -1, value, otherwise)


def _of_reshape(x: Node, shape: _Lengths) -> Needs:
    """To `(-1, 2)`, a size `n` leaves the share `n // 2` for the open entry, and so needs to be `n // 2 * 2`."""
    size, unsure = product(lengths_of(x)), [axis for axis, entry in enumerate(shape) if as_length(entry) is None]
    if len(unsure) == 1 and None not in reshaped(x, shape):
        # The other entries cancel, and the result is named after what they leave.
        if (entry := shape[unsure[0]]) == -1:
            return Needs([], [None])
        rest = product(replace_at(shape, unsure[0]))
        share = replaced(rest, 0, _at_least(entry, 0), arithmetic("floor_divide", size, _at_least(rest, 1)))
        return Needs([(_if_open(entry, share, entry), share)], [None], replace_at(shape, unsure[0], share))
    if not unsure and are_equal_in_size(lengths_of(x), shape):
        return Needs([], [None])
    share = arithmetic("floor_divide", size, _at_least(product([_if_open(each, 1, each) for each in shape]), 1))
    whole = tuple([_if_open(entry, share, _at_least(entry, 0)) for entry in shape])
    doubts = [(size, needed := product(whole)), *[(_if_open(shape[i], share, shape[i]), whole[i]) for i in unsure]]
    if len(unsure) > 1:
        count = total([_if_open(entry, 1, 0) for entry in shape])
        doubts.append((count, arithmetic("minimum", count, 1)))
    return Needs([pair for pair in doubts if pair[0] != pair[1]], [(needed,)], whole)


def needs_of(node: Node) -> Needs:
    is_static = node.sources == node.operands and all(None not in x.shape for x in node.operands)
    if is_static or node.restates or node.op not in PRIMITIVES:
        return Needs([], [None] * len(node.operands))
    own = [lengths_of(x) for x in node.operands]
    given: _Lengths = substituted(node.parameters.get("shape", ()), lambda x: x.original or x)
    if node.op == "reshape":
        return _of_reshape(node.operands[0], given)
    shape = tuple([_at_least(entry, 1 if node.op == "resize" else 0) for entry in given])
    needed = [_spreading(own[0], shape)] if node.op == "broadcast_to" else _of_operands(node, own)
    pairs = [pair for a, b in zip((given, *own), (shape, *needed), strict=True) for pair in zip(a, b, strict=True)]
    if not (doubts := [pair for pair in dict.fromkeys(pairs) if pair[0] != pair[1]]):
        return Needs([], [None] * len(own))
    result: Any = None
    if node.family == "spatial":
        spatial = [_at_least(entry, 0) for entry in given]
        result = (*own[0][:2], *spatial) if given else result_lengths(node.op, node.operands, node.parameters)
    return Needs(doubts, [None if a == b else b for a, b in zip(own, needed, strict=True)], shape or None, result)


def reason_for(node: Node) -> str:
    """Return the reason that a model gives for failing at this step."""
    return f"the lengths do not fit {node.origin or node.op}()"


def formula_of(length: Node) -> Named | None:
    """Return what a length that was read off a result comes to, if that step was given it as a number."""
    (x,), axis = length.operands, length.parameters["axis"]
    if x.op == "iota":
        return _at_least(x.operands[0], 0)
    shape = needs_of(x).shape
    return shape[axis - len(x.shape)] if shape else None
