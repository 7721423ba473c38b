"""Which steps are sure to end without an error, whatever the inputs."""

from collections.abc import Sequence

from xp_keras._core.shapes import replace_at
from xp_keras._graph.lengths import are_equal_in_size, as_length, lengths_of
from xp_keras._graph.nodes import Length, Node
from xp_keras._primitives.primitive import Trait

_Lengths = Sequence[Length]


def _broadcast_surely(*shapes: _Lengths) -> bool:
    rank = max(map(len, shapes))
    return all(len({own[axis] for own in shapes if len(own) >= -axis} - {1}) <= 1 for axis in range(-rank, 0))


def _fits(node: Node, own: Sequence[_Lengths]) -> bool:
    """Whether a step takes its operands at any lengths. One that is not known here is taken not to."""
    parameters, first = node.parameters, node.operands[0]
    if node.has(Trait.ELEMENTWISE):
        return _broadcast_surely(*own)
    if node.family == "spatial" or node.op == "attention":
        return False
    match node.op:
        case "length" | "permute_dims" | "flip" | "flatnonzero" | "all" | "any":
            return True
        case "iota":
            return as_length(first) is not None
        case "slice":
            return all(type(entry) is slice or first.shape[axis] for axis, entry in enumerate(parameters["key"]))
        case "reshape":
            return None not in map(as_length, parameters["shape"]) and are_equal_in_size(own[0], lengths_of(node))
        case "broadcast_to":
            return None not in map(as_length, parameters["shape"]) and _broadcast_surely(own[0], lengths_of(node))
        case "concat":
            return len({replace_at(lengths, parameters["axis"]) for lengths in own}) == 1
        case "matmul":
            return own[0][-1] == own[1][-2] and _broadcast_surely(own[0][:-2], own[1][:-2])
    if node.op == "take" or (node.has(Trait.PICKS | Trait.GIVES_POSITIONS) and len(own) == 1):
        # These need an element along their axes.
        return all(first.shape[axis] for axis in parameters.get("axes", (parameters.get("axis", -1),)))
    return node.has(Trait.ACCUMULATES)


def may_fail(node: Node) -> bool:
    """Whether a step may fail or hang. Indices are in range by then, so only loops and unknown lengths can do that."""
    if node.op == "cond":
        return any(may_fail(each) for body in node.bodies for each in body.nodes)
    if node.bodies or node.op == "checked":
        return True
    if node.op == "result" or not node.operands or all(None not in x.shape for x in (node, *node.operands)):
        return False
    return not _fits(node, [lengths_of(x) for x in node.operands])
