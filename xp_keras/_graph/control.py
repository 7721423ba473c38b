"""Loops and branches, as nodes that hold graphs.

A `loop` takes the greatest number of steps, whether to take the first, the carry and the closure. Its body takes the
last two, and gives whether to go on, the next carry, and a row of each output. Its results are the last carry and the
outputs. A `cond` takes the condition and the closure, which is all that its two bodies take.
"""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from xp_keras._core.shapes import replace_at
from xp_keras._graph.checks import checked, with_unread_checks
from xp_keras._graph.failures import may_fail
from xp_keras._graph.foresight import foreseen
from xp_keras._graph.lengths import INDEX, arithmetic, as_length, lengths_of
from xp_keras._graph.nodes import Graph, Length, Node, ordered, substituted
from xp_keras._graph.patterns import with_fused_ops
from xp_keras._graph.recording import fill_value, iota, record
from xp_keras._graph.traces import Trace, constant, counting_positions, current_trace, make

#: The limit of a loop that has none.
ENDLESS = 2**31 - 1
_NO_DTYPE = np.dtype(bool)
#: OpenVINO's time to compile doubles with each level of branches, and protobuf reads only about 30 levels.
_DEEPEST_BRANCHES = 8
_NO_ROWS = "a scan took no step, and only a step could show the shape of its outputs. Give it at least one row"
_UNEQUAL_ROWS = "the outputs of a scan differ in shape from step to step"


def _input_like(node: Node, *, is_finite: bool) -> Node:
    return Node("input", (), {"labels": (None,) * len(node.shape)}, node.dtype, lengths_of(node), is_finite=is_finite)


def _copied(node: Node, new: Mapping[Node, Node]) -> Node:
    operands, parameters = tuple([new[x] for x in node.operands]), substituted(node.parameters, new.__getitem__)
    return dataclasses.replace(node, operands=operands, parameters=parameters, original=node.original or node)


@contextmanager
def _body() -> Iterator[Trace]:
    """Record in a trace of its own, so that a write to an array from outside is refused."""
    with (trace := dataclasses.replace(current_trace() or Trace(), nodes={})).active():
        yield trace


def _closed(inner: Sequence[Node], inputs: Sequence[Node], *outputs: Sequence[Node]) -> tuple[list[Graph], list[Node]]:
    """Return a graph for each list of outputs, in which further inputs stand for what the inner nodes read."""
    new, closure = {x: x for x in inputs}, []

    def inside(node: Node) -> Node:
        if node not in new and node.op != "constant":
            new[node] = dataclasses.replace(_input_like(node, is_finite=node.is_finite), original=node)
            closure.append(node)
        return new.get(node, node)

    for node in inner:
        if node not in new:
            new[node] = _copied(node, {x: inside(x) for x in node.sources})
    results = [[inside(x) for x in each] for each in outputs]
    return [with_fused_ops(Graph([*inputs, *[new[x] for x in closure]], each)) for each in results], closure


def _result(source: Node, place: int, like: Node, lengths: Sequence[Length]) -> Node:
    node = make("result", (source,), {"place": place}, like.dtype, tuple(lengths))
    node.is_finite = like.is_finite
    return node


def _outer_lengths(node: Node, since: int) -> list[Length]:
    return [None if isinstance(each, Node) and each.serial >= since else each for each in lengths_of(node)]


def loop(
    steps: Node,
    starts: Node,
    init: Sequence[Node],
    step: Callable[[list[Node]], Sequence[Node]],
    *,
    is_own: bool = False,
) -> list[Node]:
    """Record a loop whose body is `step`. One that `is_own` belongs to a decomposition, and is never cut short."""
    is_finite = [x.is_finite for x in init]
    while True:
        inputs = [_input_like(x, is_finite=flag) for x, flag in zip(init, is_finite, strict=True)]
        since = inputs[0].serial
        with _body() as trace:
            outputs = with_unread_checks(trace, step(inputs))
        stays_finite = [flag and x.is_finite for flag, x in zip(is_finite, outputs[1:], strict=False)]
        if stays_finite == is_finite:
            break
        is_finite = stays_finite
    is_sure_to_start = bool(fill_value(steps)) and bool(fill_value(starts))
    varying, count = _varying(inputs, outputs, is_sure_to_start), len(init)

    def is_varying(length: Node) -> bool:
        return any(node in varying for node in ordered([length], since))

    rows = outputs[1 + count :]
    shapes = [[foreseen(n, is_varying) for n in lengths_of(y)] for y in rows]
    if not is_own and any(None in shape for shape in shapes):
        with _body():
            alike = [*map(_like_the_first, rows, shapes)]
        rows, kept = [y for y, _ in alike], [pair for _, pairs in alike for pair in pairs]
        init, inputs = [*init, *[constant(np.array(-1, INDEX))] * len(kept)], [*inputs, *[x for x, _ in kept]]
        outputs = [*outputs[: 1 + count], *[x for _, x in kept], *rows]
        varying = _varying(inputs, outputs, is_sure_to_start)
    bodies, closure = _closed(list(varying), inputs, outputs)
    parameters = {"bodies": tuple(bodies), "carried": len(init), "is_own": is_own}
    node = make("loop", (steps, starts, *init, *closure), parameters, _NO_DTYPE, ())
    last = [_result(node, place, x, x.lengths) for place, x in enumerate(inputs[:count])]
    shown = iter([_result(node, place, inputs[place], ()) for place in range(count, len(init))])
    stacks = [_stacked(node, len(init) + turn, y, shapes[turn], shown) for turn, y in enumerate(rows)]
    return [*last, *stacks]


def _varying(inputs: Sequence[Node], outputs: Sequence[Node], is_sure_to_start: bool) -> dict[Node, None]:
    """What no step changes is computed once, before the loop, unless that could fail where the loop takes no step."""
    found = dict.fromkeys(inputs)
    for node in ordered(outputs, inputs[0].serial):
        if any(x in found for x in node.sources) or (not is_sure_to_start and may_fail(node)):
            found[node] = None
    return found


def _like_the_first(row: Node, foretold: Sequence[Length]) -> tuple[Node, list[tuple[Node, Node]]]:
    """Check a row whose lengths depend on the step. Each such length is a further carry: an input and an output."""
    shape, kept = lengths_of(row), []
    for axis in [axis for axis, length in enumerate(foretold) if length is None]:
        before = Node("input", (), {"labels": ()}, INDEX, ())
        first = arithmetic("where", shape[axis], before, arithmetic("less", before, 0))
        row = checked(row, arithmetic("not_equal", first, shape[axis]), _UNEQUAL_ROWS)
        shape = replace_at(shape, axis, first)
        kept.append((before, first))
    return _reshaped(row, shape) if kept else row, kept


def _reshaped(x: Node, shape: Sequence[Length], *, restates: bool = False) -> Node:
    parts = [record(part, (x,), {}) for part in ("real", "imag")] if x.dtype.kind == "c" else [x]
    parts = [record("reshape", (part,), {"shape": tuple(shape)}) for part in parts]
    for part in parts:
        part.restates = restates
    return record("complex", parts, {}) if x.dtype.kind == "c" else parts[0]


def _stacked(source: Node, place: int, row: Node, foretold: Sequence[Length], shown: Iterator[Node]) -> Node:
    """A runtime cannot know the unknown lengths of a row after no step, and so is told them.

    Those that could not be foretold are `shown` by further results.
    """
    count, steps = source.operands[0], as_length(source.operands[0])
    stack = _result(source, place, row, (steps, *row.shape))
    if None not in row.shape:
        return stack
    if None not in foretold or not source.parameters["is_own"]:
        lengths = [arithmetic("maximum", next(shown), 0) if length is None else length for length in foretold]
        stack = _reshaped(stack, (count if steps is None else steps, *lengths), restates=steps is not None)
    if None in foretold and not fill_value(count):
        return checked(stack, arithmetic("equal", count, 0), _NO_ROWS)
    return stack


def depth_of_branches(nodes: Sequence[Node]) -> int:
    return max([1 + depth_of_branches(body.nodes) for x in nodes if x.op == "cond" for body in x.bodies], default=0)


def _can_run_both(inner: Sequence[Node], first: Sequence[Node], second: Sequence[Node]) -> bool:
    pairs = zip(first, second, strict=True)
    return not any(map(may_fail, inner)) and all(
        lengths_of(a) == lengths_of(b) and a.dtype.kind != "c" for a, b in pairs
    )


def cond(pred: Node, *branches: Callable[[], Sequence[Node]]) -> list[Node]:
    since, outputs = Node("input", (), {}, _NO_DTYPE, ()).serial, []
    for branch in branches:
        with _body() as trace:
            outputs.append(with_unread_checks(trace, branch()))
    inner = [node for node in ordered([x for each in outputs for x in each], since) if node.operands]
    if depth_of_branches(inner) >= _DEEPEST_BRANCHES and _can_run_both(inner, *outputs):
        return [record("where", (first, second, pred), {}) for first, second in zip(*outputs, strict=True)]
    bodies, closure = _closed(inner, [], *outputs)
    node = make("cond", (pred, *closure), {"bodies": tuple(bodies)}, _NO_DTYPE, ())
    results = []
    for place, (first, second) in enumerate(zip(*outputs, strict=True)):
        pairs = zip(*[_outer_lengths(x, since) for x in (first, second)], strict=True)
        results.append(_result(node, place, first, [a if a == b else None for a, b in pairs]))
        results[-1].is_finite &= second.is_finite
    return results


def _is_users_loop(node: Node) -> bool:
    return node.op == "loop" and not node.parameters["is_own"]


def _has_longer_loops(graph: Graph, most: int) -> bool:
    return any(
        (_is_users_loop(node) and (node.operands[0].op != "constant" or node.operands[0].values > most))
        or any(_has_longer_loops(body, most) for body in node.bodies)
        for node in graph.nodes
    )


def shortened(graph: Graph, most: int) -> Graph:
    """Return a graph whose loops end after `most` steps and repeat their last outputs; `graph` if none is longer."""
    if not _has_longer_loops(graph, most):
        return graph
    new: dict[Node, Node] = {x: x for x in graph.inputs}
    with Trace().active():
        for node in graph.nodes:
            new[node] = _copied(node, new) if node.operands else node
            if node.bodies:
                new[node] = _shortened_step(new[node], most)
            elif _holds_rows(node):
                new[node] = _at_full_length(new[node], new[node.operands[0].operands[0]])
    return Graph(graph.inputs, [new[x] for x in graph.outputs])


def _holds_rows(node: Node) -> bool:
    if node.op != "result" or not _is_users_loop(source := node.operands[0]):
        return False
    return bool(node.parameters["place"] >= source.parameters["carried"])


def _shortened_step(node: Node, most: int) -> Node:
    operands, bodies = node.operands, tuple([shortened(body, most) for body in node.bodies])
    if _is_users_loop(node):
        with counting_positions():
            operands = (record("minimum", (operands[0], constant(np.array(most, INDEX))), {}), *operands[1:])
    return dataclasses.replace(node, operands=operands, parameters=node.parameters | {"bodies": bodies})


def _at_full_length(rows: Node, steps: Node) -> Node:
    taken = rows.operands[0].operands[0]
    short = dataclasses.replace(rows, lengths=(as_length(taken), *rows.lengths[1:]))
    with counting_positions():
        last = record("subtract", (taken, constant(np.array(1, INDEX))), {})
        return record("take", (short, record("minimum", (iota(steps), last), {})), {"axis": 0})
