"""Naming the lengths that a trace leaves unknown, so that equal ones are known to be equal."""

import functools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from xp_keras._core.shapes import broadcast_lengths, replace_at
from xp_keras._graph.nodes import Length, Node
from xp_keras._graph.traces import constant, counting_positions, make
from xp_keras._primitives import shapes
from xp_keras._primitives.primitive import PRIMITIVES, Trait

INDEX = np.dtype("int64")
Named = int | Node


def lengths_of(node: Node) -> tuple[Named, ...]:
    """Return each length as a number or a node."""
    if None in node.lengths:
        node.lengths = tuple(
            [
                make("length", (node,), {"axis": axis}, INDEX, (), is_length=True) if length is None else length
                for axis, length in enumerate(node.lengths)
            ]
        )
    return node.lengths  # type: ignore[return-value]


def arithmetic(op: str, *operands: Named, may_be_negative: bool = False) -> Node:
    nodes = tuple([constant(np.array(x, INDEX)) if isinstance(x, int) else x for x in operands])
    dtype = np.dtype(bool) if op in ("equal", "not_equal", "less") else INDEX
    with counting_positions():
        return make(op, nodes, {}, dtype, (), is_length=not may_be_negative)


def replaced(length: Named, value: int, other: Named, otherwise: Named) -> Node:
    """Return `other` if the length turns out to be `value`."""
    is_unsure = None in map(as_length, (other, otherwise))
    return arithmetic("where", other, otherwise, arithmetic("equal", length, value), may_be_negative=is_unsure)


def _combined(op: str, number: int, lengths: Sequence[Named]) -> Named:
    """Add or multiply the unknown ones among `lengths` and `number`, which stands for the known ones."""
    terms: list[Named] = [length for length in lengths if isinstance(length, Node)]
    if not terms or number != (op == "multiply"):
        terms.append(number)
    return functools.reduce(lambda first, second: arithmetic(op, first, second), terms)


def total(lengths: Sequence[Named]) -> Named:
    return _combined("add", sum([length for length in lengths if isinstance(length, int)]), lengths)


def product(lengths: Sequence[Named]) -> Named:
    number = math.prod([length for length in lengths if isinstance(length, int)])
    return _combined("multiply", number, lengths) if number else 0


def as_length(length: Any) -> Length:
    """Return an entry of a shape if it is sure to be a length, and not -1."""
    if isinstance(length, int):
        return length if length >= 0 else None
    if length.op == "constant":
        return as_length(int(length.values))
    keeps_the_sign = length.op in ("add", "multiply", "floor_divide", "minimum", "maximum") and length.dtype == INDEX
    if length.is_length or (keeps_the_sign and all(as_length(x) is not None for x in length.operands)):
        return length  # type: ignore[no-any-return]
    return None


def divides_a_length(node: Node) -> bool:
    """Whether this is the quotient of a length and a positive number."""
    if node.op != "floor_divide" or node.shape or as_length(node) is None:
        return False
    return node.is_length or (node.operands[1].op == "constant" and int(node.operands[1].values) > 0)


def _factors(lengths: Sequence[Named]) -> tuple[int, Counter[Node]]:
    number, unknown, pending = 1, Counter[Node](), list(reversed(lengths))
    while pending:
        length = pending.pop()
        if isinstance(length, int) or length.op == "constant":
            number *= length if isinstance(length, int) else int(length.values)
        elif length.op == "multiply":
            pending += reversed(length.operands)
        else:
            unknown[length] += 1
    return number, unknown


def are_equal_in_size(first: Sequence[Any], second: Sequence[Any]) -> bool:
    """Whether arrays of these lengths are sure to have as many elements."""
    return _factors(first) == _factors(second)


def reshaped(x: Node, shape: Sequence[Any]) -> tuple[Length, ...]:
    """Return the lengths of a new shape, with its -1 filled in where the others cancel."""
    lengths = tuple(map(as_length, shape))
    if lengths.count(None) != 1:
        return lengths
    (whole, above), (part, below) = _factors(lengths_of(x)), _factors([each for each in lengths if each is not None])
    if not part or whole % part or (whole and not below <= above):
        return lengths
    return replace_at(lengths, lengths.index(None), product([whole // part, *(above - below).elements()]))


def _sides(length: Node) -> tuple[Node, ...]:
    """Return the two lengths that have been broadcast to give this one, if any. The first counts unless it is 1."""
    if length.op != "where" or not length.is_length:
        return ()
    second, first, test = length.operands
    is_for_one = test.op == "equal" and test.operands[0] is first and as_length(test.operands[1]) == 1
    return (first, second) if is_for_one else ()


def _parts(length: Node) -> frozenset[Node]:
    return frozenset([part for side in _sides(length) for part in _parts(side)] or [length])


def surely_spreads(length: Named, whole: Named) -> bool:
    """Whether a length is 1 or else the other."""
    if length in (1, whole):
        return True
    return isinstance(whole, Node) and any(surely_spreads(length, first) for first in _sides(whole)[:1])


def broadcast(*all_lengths: Sequence[Named]) -> tuple[Named, ...]:
    """Broadcast lengths. An unknown one is taken to fit a known one."""
    known = broadcast_lengths(*[[each if isinstance(each, int) else None for each in own] for own in all_lengths])

    def common(axis: int) -> Named:
        names = [length for own in all_lengths if len(own) >= -axis and isinstance(length := own[axis], Node)]
        # A name that holds another's parts stands for both, or a long formula would get a new one at each step.
        parts = {_parts(name): name for name in sorted(names, key=lambda name: -name.serial)}
        widest = [name for own, name in reversed(parts.items()) if not any(own < other for other in parts)]
        return functools.reduce(lambda a, b: replaced(a, 1, b, a), widest)

    return tuple([common(axis) if known[axis] is None else known[axis] for axis in range(-len(known), 0)])


def alike(*candidates: Named) -> Named:
    """Choose among the lengths of axes that must be equally long."""
    return next((length for length in candidates if isinstance(length, int)), candidates[0])


def _slid(rule: Callable[..., Any], own: Sequence[Sequence[Named]], parameters: dict[str, Any]) -> tuple[Length, ...]:
    """Work an unknown length out from the operand's. Asking the result for it would keep a runtime from fusing."""
    (batch, channels, *lengths), found = own[0], list(rule(*own, **parameters))
    # With strides of 1, each rule adds a number to the length.
    shifts = rule((batch, channels, *[0] * len(lengths)), *own[1:], **parameters | {"strides": (1,) * len(lengths)})[2:]
    for axis, (length, stride) in enumerate(zip(lengths, parameters["strides"], strict=True)):
        if isinstance(length, int):
            continue
        if rule is shapes.spread_out:
            found[2 + axis] = _shifted(product([length, stride]), shifts[axis] + 1 - stride)
        else:
            whole = _shifted(length, shifts[axis] - 1 + stride)
            found[2 + axis] = whole if stride == 1 else arithmetic("floor_divide", whole, stride)
    return tuple(found)


def _shifted(length: Named, shift: int) -> Named:
    """For a length that is too short, the model goes on to its check."""
    if shift >= 0:
        return total([length, shift])
    return _less(length, -shift)


def _less(length: Named, count: Named) -> Named:
    """Subtract, but not below 0."""
    return length if count == 0 else arithmetic("subtract", arithmetic("maximum", length, count), count)


def _shortened(length: Named, count: Named) -> Named:
    """Two cuts by known counts become one, and so get the name of that."""
    if isinstance(length, int) and isinstance(count, int):
        return max(length - count, 0)
    if isinstance(length, Node) and length.op == "subtract" and isinstance(count, int):
        inner, earlier = length.operands
        if earlier.op == "constant" and inner.op == "maximum" and inner.operands[1] is earlier:
            length, count = inner.operands[0], count + int(earlier.values)
    return _less(length, count)


def _place(length: Named, bound: Named) -> Named:
    """Return where along an axis a slice's bound lies."""
    if isinstance(bound, int) and bound < 0:
        return _shortened(length, -bound)
    if isinstance(bound, int) and isinstance(length, int):
        return min(bound, length)
    if bound in (0, length):
        return bound
    if as_length(bound) is not None:
        return arithmetic("minimum", bound, length)
    from_the_end = arithmetic("add", bound, length, may_be_negative=True)
    found = arithmetic("where", from_the_end, bound, arithmetic("less", bound, 0), may_be_negative=True)
    return arithmetic("minimum", arithmetic("maximum", found, 0), length)


def _sliced(length: Named, entry: slice) -> Length:
    """Work the length out, so that it is known before the step, and `x[1:]` is known to be as long as `x[:-1]`."""
    start, stop, step = entry.start or 0, entry.stop, entry.step or 1
    if not all(x.dtype == INDEX if isinstance(x, Node) else abs(x or 0) < 2**30 for x in (start, stop, step)):
        return None
    end = length if stop is None else _place(length, stop)
    count = _shortened(end, start if isinstance(start, int) and start >= 0 else _place(length, start))
    return count if step == 1 or count == 0 else arithmetic("floor_divide", total([count, step - 1]), step)


def result_lengths(op: str, operands: Sequence[Node], parameters: dict[str, Any]) -> tuple[Length, ...]:
    """Apply a primitive's rule for its shape. Most rules only move lengths about, and so keep their names."""
    rule, own = PRIMITIVES[op].shape, [lengths_of(x) for x in operands]
    if rule is shapes.broadcast:
        return broadcast(*own)
    if rule is shapes.product:
        return (*broadcast(own[0][:-2], own[1][:-2]), own[0][-2], own[1][-1])
    if rule is shapes.attended:
        return (*own[0][:-1], own[2][-1])
    if rule is shapes.resized:
        return (*own[0][:2], *map(as_length, parameters["shape"]))
    if rule in (shapes.pooled, shapes.convolved, shapes.spread_out):
        return _slid(rule, own, parameters)
    if rule is shapes.concatenated:
        return tuple(
            [
                total(across) if axis == parameters["axis"] else alike(*across)
                for axis, across in enumerate(zip(*own, strict=True))
            ]
        )
    if op == "reshape":
        return reshaped(operands[0], parameters["shape"])
    if op == "broadcast_to":
        return tuple(map(as_length, parameters["shape"]))
    if op == "slice":
        kept = [pair for pair in zip(own[0], parameters["key"], strict=True) if type(pair[1]) is slice]
        return tuple(
            [
                count if count is not None else 0 if length == 0 else _sliced(length, entry)
                for (length, entry), count in zip(kept, rule(*own, **parameters), strict=True)
            ]
        )
    return tuple(rule(*own, **parameters))


def _widens(node: Node) -> bool:
    return node.op == "astype" and np.can_cast(node.operands[0].dtype, node.dtype)


def index_bounds(node: Node) -> tuple[int, Named] | None:
    """Return a number that none of a node's integers is below, and one that all are below, if they are plain to see."""
    while (node.has(Trait.MOVES) and len(node.data) == 1) or _widens(node):
        node = node.operands[0]
    if node.dtype == bool:
        return 0, 2
    if node.op == "constant" and node.values.size:
        return int(node.values.min()), int(node.values.max()) + 1
    if node.op == "iota":
        return 0, node.operands[0]
    if node.has(Trait.GIVES_POSITIONS):
        return 0, lengths_of(node.operands[0])[node.parameters.get("axis", -1)]
    return None
