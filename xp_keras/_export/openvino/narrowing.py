"""Compiled OpenVINO computes in 32 bits. This finds where that could change a result."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from xp_keras._core.dtypes import EXACT, INTEGER_RANGE, INTEGRAL, REAL_FLOAT
from xp_keras._core.errors import UnsupportedError, current_call, error
from xp_keras._export.openvino.bounds import LONGEST_UNKNOWN, UNBOUNDED, Bounds, clamped, result_bounds, within
from xp_keras._export.openvino.lowering import CARRIERS, WIDE_INTEGERS
from xp_keras._graph.control import ENDLESS
from xp_keras._graph.nodes import Graph, Node
from xp_keras._graph.traces import current_trace
from xp_keras._primitives.primitive import Trait

_WIDE_FLOATS = {"float64": "float32", "complex128": "complex64"}
_ROUNDS = 2


class IntegersTooWide(UnsupportedError, OverflowError):
    """Integers may need more than 32 bits."""


class IndicesTooWide(IntegersTooWide, IndexError):
    """An index needs more than 32 bits, and so is out of range for any compiled array."""


def narrowed_dtypes(narrow: Any) -> dict[str, str]:
    """Return the dtypes that the option `narrow` lets through, with those that stand in for them."""
    if isinstance(narrow, str) and narrow != "integers":
        raise error(ValueError, f'narrow must be True, False or "integers", not {narrow!r}.')
    integers = {"int64": "int32", "uint64": "uint32"}
    return integers if narrow == "integers" else integers | _WIDE_FLOATS if narrow else {}


def accepted() -> Mapping[str, str]:
    """Return the dtypes that the model which is being traced may narrow."""
    trace = current_trace()
    return {} if trace is None else trace.narrowed


def check_precision(primitive: str, own: str, result: str) -> None:
    """Refuse a step in float64 where it is written, so that the function can take another way."""
    narrows = primitive == "astype" and result in REAL_FLOAT
    if (result == "float64" or (own == "float64" and not narrows)) and "float64" not in accepted():
        raise refusal(current_call()[0], "float64")


def carried_range(name: str) -> Bounds:
    """Return the values of an integer dtype that int32 can carry."""
    return clamped(INTEGER_RANGE[name], INTEGER_RANGE["int32"])


class Ranges(NamedTuple):
    """Bounds on a node's values: before any wrapping, and as compiled code holds them."""

    exact: Bounds
    held: Bounds


#: With those that move elements, the steps that are right on the bits of uint32, whatever int32 takes them for. Keys
#: of random numbers need no more.
_ON_BITS = frozenset({"equal", "not_equal", "bitwise_and", "bitwise_or", "bitwise_xor", "result"})


def keeps_all_of_uint32(node: Node) -> bool:
    own = node.dtype.name if node.op == "result" else node.operands[0].dtype.name
    return (
        own in INTEGRAL and node.dtype.name == "uint32"
        if node.op == "astype"
        else own == "uint32" and (node.has(Trait.MOVES) or node.op in _ON_BITS)
    )


def _of_step(node: Node, operands: list[Bounds]) -> Ranges:
    name = node.dtype.name
    if node.is_length and name != "bool":
        return Ranges((0, LONGEST_UNKNOWN), (0, LONGEST_UNKNOWN))
    exact = result_bounds(node.op, operands, [x.shape for x in node.operands], node.parameters)
    if keeps_all_of_uint32(node):
        return Ranges(exact, exact if within(exact, INTEGER_RANGE[name]) else INTEGER_RANGE[name])
    wraps = name not in WIDE_INTEGERS and not within(exact, INTEGER_RANGE[name])
    return Ranges(exact, INTEGER_RANGE[name] if wraps else clamped(exact, carried_range(name)))


def _hull(*bounds: Bounds) -> Bounds:
    return min([low for low, _ in bounds]), max([high for _, high in bounds])


def _of_branches(node: Node, found: dict[Node, Ranges]) -> list[Bounds]:
    for body in node.bodies:
        found |= ranges_of(
            body, {x: found[outer].held for x, outer in zip(body.inputs, node.operands[1:], strict=True)}
        )
    return [_hull(*[found[x].held for x in pair]) for pair in zip(*[body.outputs for body in node.bodies], strict=True)]


class _Drift:
    """Finds how far a step takes a carry, if it adds something to that or resets it, as with a counter."""

    def __init__(self, found: Mapping[Node, Ranges]) -> None:
        self._found = found
        #: Bounds on the values that may take the carry's place on the way.
        self.resets: list[Bounds] = []

    def of(self, node: Node, known: Mapping[Node, Bounds], depth: int = 12) -> Bounds | None:
        if node in known or not depth:
            return known.get(node)
        if node.op == "result" and (branch := node.operands[0]).op == "cond":
            given = [self.of(x, known, depth - 1) for x in branch.operands[1:]]
            inside = {x: drift for x, drift in zip(branch.bodies[0].inputs, given, strict=True) if drift}
            return self._of_any([body.outputs[node.parameters["place"]] for body in branch.bodies], inside, depth - 1)
        if node.has(Trait.MOVES):
            return self._of_any(node.data, known, depth - 1)
        if node.op not in ("add", "subtract"):
            return None
        for own, other in (node.operands, node.operands[::-1])[: 1 + (node.op == "add")]:
            if drift := self.of(own, known, depth - 1):
                return result_bounds(node.op, [drift, self._found[other].held], [], {})
        return None

    def _of_any(self, choices: Sequence[Node], known: Mapping[Node, Bounds], depth: int) -> Bounds | None:
        drifts = [self.of(x, known, depth) for x in choices]
        if not any(drifts):
            return None
        self.resets += [self._found[x].held for x, drift in zip(choices, drifts, strict=True) if not drift]
        return _hull(*[drift or (0, 0) for drift in drifts])


def _of_loop(node: Node, found: dict[Node, Ranges]) -> list[Bounds]:
    """Take the carry for anything at first. Each round then bounds it by its start and by what a step makes of it."""
    (body,), count = node.bodies, node.parameters["carried"]
    steps = found[node.operands[0]].held[1]
    steps = LONGEST_UNKNOWN if steps == ENDLESS else steps
    starts = {x: found[outer].held for x, outer in zip(body.inputs, node.operands[2:], strict=True)}
    integers = [
        pair for pair in zip(body.inputs[:count], body.outputs[1:], strict=False) if pair[0].dtype.name in INTEGRAL
    ]
    given = starts | {x: INTEGER_RANGE.get(x.dtype.name, UNBOUNDED) for x in body.inputs[:count]}
    for _ in range(_ROUNDS if integers else 0):
        inner = ranges_of(body, given)
        for x, after in integers:
            bounds, search = _hull(starts[x], inner[after].held), _Drift(inner)
            if drift := search.of(after, {x: (0, 0)}):
                low, high = _hull(starts[x], *search.resets)
                moved = low + steps * min(drift[0], 0), high + steps * max(drift[1], 0)
                bounds = moved if within(moved, carried_range(x.dtype.name)) else bounds
            given[x] = bounds
    found |= ranges_of(body, given)
    return [*[given[x] for x in body.inputs[:count]], *[found[y].held for y in body.outputs[1 + count :]]]


def ranges_of(graph: Graph, given: Mapping[Node, Bounds]) -> dict[Node, Ranges]:
    """Return bounds on every node. An input that is not `given` may hold anything."""
    found: dict[Node, Ranges] = {}
    results: dict[Node, list[Bounds]] = {}
    for node in graph.nodes:
        name = node.dtype.name
        if node.bodies:
            results[node] = _of_loop(node, found) if node.op == "loop" else _of_branches(node, found)
            found[node] = Ranges((0, 1), (0, 1))
        elif name not in EXACT:
            found[node] = Ranges(UNBOUNDED, UNBOUNDED)
        elif node.op == "result":
            bounds = results[node.operands[0]][node.parameters["place"]]
            found[node] = Ranges(bounds, bounds if name == "uint32" else clamped(bounds, carried_range(name)))
        elif node.operands:
            found[node] = _of_step(node, [found[x].held for x in node.data])
        elif node.op == "constant":
            bounds = (int(node.values.min()), int(node.values.max())) if node.values.size else (0, 0)
            found[node] = Ranges(bounds, bounds)
        else:
            found[node] = Ranges(*[given.get(node, INTEGER_RANGE[name])] * 2)
    return found


def needs_its_operands_whole(node: Node) -> bool:
    """A conversion to 32 bits or fewer keeps just what narrowing keeps."""
    own, name = node.operands[0].dtype.name, node.dtype.name
    narrows = node.op == "astype" and CARRIERS[own] == CARRIERS[name] and name not in WIDE_INTEGERS | {"float64"}
    return not narrows and node.op != "length"


def misfit(
    graph: Graph, ranges: Mapping[Node, Ranges], narrowed: Mapping[str, str], trusted: tuple[str, ...]
) -> tuple[Node, str] | None:
    """Return the first node that 32 bits may get wrong, and the dtype that is too wide for them.

    A node whose op is among `trusted` is taken to fit where it serves as a position.
    """

    def fits(x: Node, bounds: Bounds, is_position: bool) -> bool:
        name = x.dtype.name
        if name in WIDE_INTEGERS:
            return is_position or "int64" in narrowed or within(bounds, carried_range(name))
        return name not in _WIDE_FLOATS or name in narrowed

    for node in graph.all_nodes():
        if node.op == "loop":
            # What else enters a body is checked where it is used there.
            steps, starts = (
                node.operands[0],
                [x for x in node.operands[2:] if x.op == "constant" and x.dtype != "uint32"],
            )
            for x in (steps, *starts):
                if not fits(x, ranges[x].held, x.op in trusted):
                    return node, x.dtype.name
        elif node.operands and not node.bodies:
            read = node.sources if needs_its_operands_whole(node) else ()
            needed = [(x, ranges[x].held, node.is_position and x.op in trusted) for x in read]
            needed.append((node, ranges[node].exact, node.is_position))
            if keeps_all_of_uint32(node):
                needed = [each for each in needed if each[0].dtype.name != "uint32" and node.op != "astype"]
            for x, bounds, is_position in needed:
                if not fits(x, bounds, is_position):
                    return node, x.dtype.name
    outputs = [*graph.outputs, *[x for node in graph.all_nodes() for body in node.bodies for x in body.outputs]]
    unchanged = [x for x in outputs if x.op in ("input", "foreign") and x.dtype.name != "uint32"]
    return next(((x, x.dtype.name) for x in unchanged if not fits(x, ranges[x].held, False)), None)


def refusal(function: str, name: str) -> UnsupportedError:
    start = f"{function}() on OpenVINO: this cannot be compiled, since OpenVINO computes in 32 bits, and"
    if name in _WIDE_FLOATS:
        return UnsupportedError(
            f"{start} {name} would lose precision. Use float32, or pass narrow=True to accept that."
        )
    return IntegersTooWide(
        f'{start} {name} values may not fit. Use int32, or accept that with narrow="integers" or narrow=True.'
    )


def checked_ranges(graph: Graph, narrowed: Mapping[str, str], caller: str) -> dict[Node, Ranges]:
    """Return bounds that hold for any inputs, or raise if 32 bits may not do."""
    ranges = ranges_of(graph, {})
    if (found := misfit(graph, ranges, narrowed, ("input", "foreign"))) is not None:
        raise refusal(found[0].origin or caller, found[1])
    return ranges
