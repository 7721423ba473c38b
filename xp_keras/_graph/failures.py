"""Which steps are sure to end without an error, whatever the inputs."""

from xp_keras._graph.lengths import as_length
from xp_keras._graph.needs import needs_of
from xp_keras._graph.nodes import Node
from xp_keras._primitives.primitive import Trait


def _takes_empty_axes(node: Node) -> bool:
    """Whether a step has a result for operands that fit one another. One that is not known here is taken not to."""
    parameters, first = node.parameters, node.operands[0]
    match node.op:
        case "length" | "permute_dims" | "flip" | "flatnonzero" | "all" | "any":
            return True
        case "reshape" | "broadcast_to" | "concat" | "matmul":
            return True
        case "iota":
            return as_length(first) is not None
        case "slice":
            return all(type(entry) is slice or first.shape[axis] for axis, entry in enumerate(parameters["key"]))
    if node.family == "spatial" or node.op == "attention":
        return False
    if node.op == "take" or (node.has(Trait.PICKS | Trait.GIVES_POSITIONS) and len(node.operands) == 1):
        return all(first.shape[axis] for axis in parameters.get("axes", (parameters.get("axis", -1),)))
    return node.has(Trait.ELEMENTWISE | Trait.ACCUMULATES)


def may_fail(node: Node) -> bool:
    """Whether a step may fail or hang. Indices are in range by then, so only loops and unknown lengths can do that."""
    if node.op == "cond":
        return any(may_fail(each) for body in node.bodies for each in body.nodes)
    if node.bodies or node.op == "checked":
        return True
    if node.op == "result" or not node.operands:
        return False
    has_unknown_lengths = any(None in x.shape for x in (node, *node.operands))
    return (has_unknown_lengths and not _takes_empty_axes(node)) or bool(needs_of(node).doubts)
