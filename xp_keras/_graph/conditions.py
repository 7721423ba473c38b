"""Branches on a model's dynamic lengths. They are taken as for the examples, and the model checks that."""

import operator
from typing import NamedTuple

from xp_keras._graph.evaluation import depends_on_values, evaluate
from xp_keras._graph.lengths import as_length
from xp_keras._graph.nodes import Graph, Node, ordered
from xp_keras._graph.recording import record
from xp_keras._graph.traces import Trace

_OPERATORS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "floor_divide": "//", "remainder": "%"}
#: Each comparison's sign, that of its opposite, and the function.
_COMPARISONS = {
    "equal": ("==", "!=", operator.eq),
    "not_equal": ("!=", "==", operator.ne),
    "less": ("<", ">=", operator.lt),
    "less_equal": ("<=", ">", operator.le),
    "greater": (">", "<=", operator.gt),
    "greater_equal": (">=", "<", operator.ge),
}


class Condition(NamedTuple):
    text: str
    is_broken: Node
    #: Whether it is not worth a warning, since the user has declared it or it only rules out an empty axis.
    is_slight: bool


def _label(node: Node) -> str | None:
    is_of_an_input = node.op == "length" and node.operands[0].op == "input"
    return node.operands[0].parameters["labels"][node.parameters["axis"]] if is_of_an_input else None


def labels_in(node: Node) -> frozenset[str]:
    return frozenset(filter(None, map(_label, ordered([node]))))


def formula(node: Node, depth: int = 0) -> str:
    """Return a 0-d node as Python would spell it."""
    if node.op == "constant":
        return str(node.values)
    if node.op == "astype":
        return formula(node.operands[0], depth)
    if node.op in _OPERATORS and depth < 4:
        text = f" {_OPERATORS[node.op]} ".join([formula(x, depth + 1) for x in node.operands])
        return f"({text})" if depth else text
    return _label(node) or f"<a length that follows from {' and '.join(sorted(labels_in(node))) or 'values'}>"


def _holds_from(test: Node, answer: bool, least: int) -> bool:
    """Whether a comparison gives this answer at all lengths from `least`, which is 0 or 1."""
    first, second = test.operands
    if first is second:
        return True
    lengths = [x for x in test.operands if x.op != "constant"]
    if len(lengths) != 1 or as_length(lengths[0]) is None or any(x.values > 1 for x in {first, second} - {*lengths}):
        return False
    pairs = [[length if x in lengths else x.values for x in test.operands] for length in range(least, 3)]
    return all(_COMPARISONS[test.op][2](*pair) == answer for pair in pairs)


def decided(trace: Trace, test: Node) -> bool | None:
    """Return what a 0-d boolean is for the examples, and note the condition. None unless their shapes decide it."""
    if depends_on_values(test) or any(x.op == "input" and x not in trace.examples for x in ordered([test])):
        return None
    answer = bool(evaluate(Graph(list(trace.examples), [test]), list(trace.examples.values()))[0])
    is_broken = record("logical_not", (test,), {}) if answer else test
    if test.op not in _COMPARISONS:
        trace.conditions.append(Condition(f"a test of {formula(test)} is {answer}", is_broken, False))
    elif not _holds_from(test, answer, 0):
        text = f" {_COMPARISONS[test.op][not answer]} ".join(map(formula, test.operands))
        # A quotient is 0 for more than an empty axis.
        is_slight = _holds_from(test, answer, 1) and all(x.is_length or x.op != "floor_divide" for x in test.operands)
        trace.conditions.append(Condition(text, is_broken, is_slight))
    return answer
