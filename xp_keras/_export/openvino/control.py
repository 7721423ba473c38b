"""Lowerings of loops and branches."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
import openvino as ov
import openvino.opset15 as op

from xp_keras._export.openvino.terms import Term, apply, constant, copied, index, result_of_body, vector
from xp_keras._graph.control import ENDLESS


def _with_lengths_of_its_own(x: Term) -> Term:
    """Outside a body, the compiler would take a broadcast length for that of an operand, and read one for the other."""
    if None not in x.shape:
        return x
    shape = copied(Term(op.shape_of(x.output, "i32")))
    lengths = [apply(op.gather, shape, index(axis), index(0)) if n is None else n for axis, n in enumerate(x.shape)]
    return apply(op.reshape, x, vector(lengths), special_zero=False)


def _body(inputs: Sequence[Term], outputs: Sequence[Term], carries: range = range(0)) -> Any:
    """Give each result a tensor of its own. The runtime would share one between two ports, and overwrite it.

    A carry is always copied, since the compiler can make a view of another carry from steps of many kinds.
    """
    apart = [
        copied(x, place)
        if place in carries or x.op_name == "Parameter" or x.output in [other.output for other in outputs[:place]]
        else x
        for place, x in enumerate(outputs)
    ]
    apart = [x if place in carries else _with_lengths_of_its_own(x) for place, x in enumerate(apart)]
    return ov.Model([op.result(x.output) for x in apart], [x.output.get_node() for x in inputs])


def _scatter_into_copies(body: Any, carries: Sequence[Term]) -> None:
    """A scatter works in place, also on an input that all steps share, where its updates would pile up."""
    scatters = [node for node in body.get_ordered_ops() if node.get_type_name().startswith("Scatter")]
    renewed = [*[x.output for x in carries], *[node.output(0) for node in scatters]]
    for node in scatters:
        if (target := node.input_value(0)) not in renewed:
            node.input(0).replace_source_output(copied(Term(target)).output)


def _read_from_copies(closure: Sequence[Term]) -> None:
    """The compiler may make a view of a 0-d input that all steps share, and then compute in its place."""
    for x in [x for x in closure if not x.shape]:
        readers = x.output.get_target_inputs()
        copy = copied(x).output
        for reader in readers:
            reader.replace_source_output(copy)


def _as_vector(x: Term) -> Term:
    return (
        constant(x.output.get_node().data.reshape(1)) if x.op_name == "Constant" else apply(op.unsqueeze, x, index([0]))
    )


def _true_at_run_time() -> Term:
    """Return [True], from the one op that the compiler never takes for a constant."""
    return Term(op.random_uniform(index([1]), np.float32(0), np.float32(1), "f32")) < 2


def _parameters_like(terms: Sequence[Term]) -> list[Term]:
    return [Term(op.parameter(x.output.get_partial_shape(), x.type)) for x in terms]


def loop(operands: Sequence[Term], inputs: Sequence[Term], outputs: Sequence[Term], carried: int) -> list[Term]:
    """`inputs` and `outputs` are those of the body."""
    steps, starts, *given = operands
    none = [
        constant(np.empty((0, *[each or 0 for each in y.shape]), y.type.to_dtype())) for y in outputs[1 + carried :]
    ]
    is_counted = steps.op_name == "Constant"
    if is_counted and steps.output.get_node().data == 0:
        return [*given[:carried], *none]
    if is_counted and starts.op_name == "Constant":
        return _of_some_steps(steps, given, inputs, outputs, carried)
    # After no step, a Loop leaves its results as the call before did.
    taken, skipped = _parameters_like([steps, *given]), _parameters_like([steps, *given])
    results = _of_some_steps(steps if is_counted else taken[0], taken[1:], inputs, outputs, carried)
    runs = starts if is_counted else steps > 0
    return cond([runs, steps, *given], (taken, results), (skipped, [*skipped[1 : 1 + carried], *none]))


def _of_some_steps(
    steps: Term, given: Sequence[Term], inputs: Sequence[Term], outputs: Sequence[Term], carried: int
) -> list[Term]:
    rows = [apply(op.unsqueeze, y, index([0])) for y in outputs[1 + carried :]]
    body = _body(inputs, [_as_vector(outputs[0]), *outputs[1 : 1 + carried], *rows], range(1, 1 + carried))
    _scatter_into_copies(body, inputs[:carried])
    _read_from_copies(inputs[carried:])
    parameters, results = body.get_parameters(), [each.output(0) for each in body.get_results()]
    is_endless = steps.op_name == "Constant" and steps.output.get_node().data == ENDLESS
    # The compiler runs a loop of constants beforehand, and fails at any shape that depends on it. Within a body, the
    # operands may yet turn out to be constants.
    may_stop_early = bool(rows) and outputs[0].op_name != "Constant"
    starts = _true_at_run_time() if may_stop_early or all(x.is_constant() for x in given) else constant([True])
    node = op.loop(_as_vector(constant(np.int32(-1)) if is_endless else steps).output, starts.output)
    node.set_function(body)
    node.set_special_body_ports([-1, 0])
    for place, (parameter, x) in enumerate(zip(parameters, given, strict=True)):
        if place < carried:
            node.set_merged_input(parameter, x.output, results[1 + place])
        else:
            node.set_invariant_input(parameter, x.output)
    last = [node.get_iter_value(result, -1) for result in results[1 : 1 + carried]]
    stacked = [node.get_concatenated_slices(result, 0, 1, 1, -1, 0) for result in results[1 + carried :]]
    node.validate_and_infer_types()
    return [*map(result_of_body, (*last, *stacked))]


def with_lengths(result: Term, known: Sequence[int | None]) -> Term:
    """State the lengths that OpenVINO has lost, such as the number of rows that a loop with a condition stacks."""
    pairs = list(zip_longest(result.shape, known))
    if not any(own is None and length is not None for own, length in pairs):
        return result
    lengths = [result.length(axis) if length is None else length for axis, (_, length) in enumerate(pairs)]
    return apply(op.reshape, result, vector(lengths), special_zero=False)


def cond(operands: Sequence[Term], *branches: tuple[Sequence[Term], Sequence[Term]]) -> list[Term]:
    """Each branch is the inputs and the outputs of a body."""
    node, (first, second) = op.if_op(operands[0].output), [_body(*branch) for branch in branches]
    node.set_then_body(first)
    node.set_else_body(second)
    for x, *pair in zip(operands[1:], first.get_parameters(), second.get_parameters(), strict=True):
        node.set_input(x.output, *pair)
    outputs = [node.set_output(*pair) for pair in zip(first.get_results(), second.get_results(), strict=True)]
    node.validate_and_infer_types()
    return [*map(result_of_body, outputs)]
