"""What the bounds on integers take for granted, and so a model has to check when it runs."""

from xp_keras._core.dtypes import INTEGRAL
from xp_keras._export.openvino.bounds import counted_axes, is_short
from xp_keras._export.openvino.lowering import WIDE_INTEGERS
from xp_keras._export.openvino.narrowing import keeps_all_of_uint32, needs_its_operands_whole
from xp_keras._graph.control import ENDLESS
from xp_keras._graph.nodes import Graph, Node
from xp_keras._graph.recording import fill_value

TOO_WIDE = "an index does not fit 32 bits"
TOO_LONG = "a dynamic length that it counts along exceeds 2**24"
TOO_MANY_STEPS = "a while_loop that carries integers takes more than 2**24 steps"
INFINITE = "a float64 result is infinite, which OpenVINO can return only as float32"


def _reads_as_number(reader: Node, x: Node) -> bool:
    as_bits = x.dtype == "uint32" and x in reader.data and keeps_all_of_uint32(reader)
    return needs_its_operands_whole(reader) and not as_bits


def _serves_as_position(graph: Graph, x: Node) -> bool:
    for reader in graph.readers.get(x, ()):
        if reader.op == "loop" and reader.operands[0] is x:
            return True
        for body in reader.bodies:
            pairs = zip(body.inputs[::-1], reader.operands[::-1], strict=False)
            if any(outer is x and _serves_as_position(body, inner) for inner, outer in pairs):
                return True
        if reader.is_position and not reader.bodies and _reads_as_number(reader, x):
            return True
    return False


def trusted_inputs(graph: Graph) -> list[Node]:
    """Return the inputs that are taken to fit 32 bits, since they serve as positions."""
    return [x for x in graph.inputs if x.dtype.name in WIDE_INTEGERS and _serves_as_position(graph, x)]


def trusted_words(graph: Graph, node: Node) -> list[Node]:
    """Return the operands of a loop or a branch that hold all of uint32, and serve as positions within it."""
    return [x for x in node.operands if x.dtype == "uint32" and _serves_as_position(graph, x)]


def bounded_lengths(graph: Graph) -> set[Node]:
    """Return the unknown lengths on whose bound a later step relies. Positions that are 0-d are exact without it."""

    def is_scalar_position(node: Node) -> bool:
        return node.is_position and not node.shape and not any(x.shape for x in node.operands)

    def asks(node: Node) -> tuple[Node, ...]:
        # Only a length that is a multiple of 2**32 could be mistaken for 0.
        if node.op == "equal" and not node.shape and fill_value(node.operands[1]) == 0:
            return ()
        return () if is_scalar_position(node) or (node.op == "astype" and node.dtype.kind == "f") else node.operands

    def passes_on(node: Node) -> bool:
        return node.dtype.name in INTEGRAL and is_scalar_position(node) and not node.is_length

    return {node for node in graph.demanded(asks, passes_on) if node.is_length and node.dtype.name in INTEGRAL}


def bounded_axes(node: Node) -> list[tuple[Node, int]]:
    """Return the unknown axes of operands that a step takes to be no longer than the bound."""
    if node.op in ("slice", "flip"):
        entries = enumerate(node.parameters.get("key", ()))
        strided = [
            axis for axis, each in entries if type(each) is slice and (each.step or 1) != 1 and not is_short(each)
        ]
        x = node.operands[0]
        return [(x, axis) for axis in node.parameters.get("axes", strided) if x.shape[axis] is None]
    counted = counted_axes(node.op, node.parameters)
    if counted is None or not (node.dtype.name in INTEGRAL or node.op == "cumulative_prod"):
        return []
    x = node.operands[counted[0]]
    return [(x, axis) for axis in counted[1] if x.shape[axis] is None]


def has_bounded_steps(loop: Node) -> bool:
    """Whether the bounds on a carry may rest on a number of steps that the loop itself does not keep to."""
    steps, carries = loop.operands[0], loop.operands[2 : 2 + loop.parameters["carried"]]
    return steps.op == "constant" and steps.values == ENDLESS and any(x.dtype.name in INTEGRAL for x in carries)
