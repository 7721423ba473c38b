"""Lowering a graph, node by node, to OpenVINO's ops."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import openvino as ov
import openvino.opset15 as op
from numpy.typing import NDArray

from xp_keras._core.dtypes import COMPLEX, EXACT, HALF, INTEGER_RANGE, INTEGRAL, REAL_PART
from xp_keras._core.errors import UnsupportedError, error
from xp_keras._export.openvino import assumptions, control, failing, fitting
from xp_keras._export.openvino.bounds import LONGEST_UNKNOWN, count, within
from xp_keras._export.openvino.elementwise import length_quotient, rounded_to_half, with_sign_of_zero
from xp_keras._export.openvino.lowering import (
    CARRIERS,
    ELEMENT_TYPES,
    LENGTH_CLASSES,
    NEVER_FUSED,
    WIDE_INTEGERS,
    keeping_all_bits,
    lower,
    wrapped,
)
from xp_keras._export.openvino.narrowing import Ranges
from xp_keras._export.openvino.quotients import decisive_nodes, refined, rounded_before_a_sum
from xp_keras._export.openvino.runtime import as_tensor
from xp_keras._export.openvino.sorting import sorted_values
from xp_keras._export.openvino.terms import (
    EXACT_IN_FLOAT32,
    Mode,
    Term,
    apply,
    constant,
    fenced,
    iota,
    where,
    without_bounds,
)
from xp_keras._export.ports import to_port
from xp_keras._graph.control import ENDLESS, depth_of_branches
from xp_keras._graph.lengths import divides_a_length, lengths_of
from xp_keras._graph.needs import needs_of, reason_for
from xp_keras._graph.nodes import Graph, Node, substituted
from xp_keras._graph.patterns import gelu_operand, is_a_sort, is_near_gelu, is_shifted, logistic_exponents
from xp_keras._graph.recording import fill_value, is_elementwise
from xp_keras._graph.traces import Trace
from xp_keras._graph.weights import is_weight
from xp_keras._primitives.primitive import PRIMITIVES

_DEEPEST_BRANCHES = 20
#: The time to compile a fused kernel grows with the square of its ops, so a longer chain is cut.
_LONGEST_CHAIN = 48
_ARITHMETIC = ("add", "subtract", "multiply", "divide")


def port_type(dtype: np.dtype[Any]) -> Any:
    return ELEMENT_TYPES[REAL_PART.get(dtype.name, dtype.name)]


def _hints(node: Node, graph: Graph) -> dict[str, Any]:
    """Return what a lowering can use of the steps around it, to emit the ops that the compiler's fusions look for."""
    readers = [reader for reader in graph.readers[node] if reader.op != "length"]
    if node.op in LENGTH_CLASSES:
        axes = node.parameters["axes"] if "axes" in node.parameters else (node.parameters["axis"],)
        return {"longest": max([count(node.operands[0].shape, (axis,)) for axis in axes])}
    if node.op == "reshape":
        own = dict(enumerate(lengths_of(node.operands[0])))
        return {
            "keeps_axes": all([isinstance(n, int) or n is own.get(axis) for axis, n in enumerate(lengths_of(node))])
        }
    if node.op == "erf":
        absolute = node not in graph.outputs and all(map(_adds_a_large_number, readers))
        return {"absolute": absolute, "is_near_gelu": is_near_gelu(node)}
    if node.op == "tanh":
        return {"is_near_gelu": is_near_gelu(node)}
    if node.op == "exp":
        return {"is_chained": True}
    if node.op in _ARITHMETIC:
        others = [set(graph.readers[x]) - {node} for x in node.operands if x.op != "constant"]
        return {"is_shared": all(any(is_elementwise(reader.op) for reader in each) for each in others)}
    return {}


def _adds_a_large_number(node: Node) -> bool:
    """Whether only the absolute error of the other operand counts, as that of `erf` does in `1 + erf(x)`."""
    values = [fill_value(x) for x in node.operands]
    return node.op in ("add", "subtract") and any(each is not None and abs(each) >= 0.5 for each in values)


def _sigmoids(graph: Graph, decisive: set[Node]) -> dict[Node, Node]:
    """Return the exponent of each node that can be a Sigmoid.

    The compiler makes one op of `x * sigmoid(x * b)`, and then fails or loses the shape of `b`.
    """

    def is_scaled(x: Node) -> bool:
        return is_scaled(x.operands[0]) if x.op == "negative" else x.op in ("multiply", "divide")

    return {
        node: exponent
        for node, exponent in logistic_exponents(graph).items()
        if node not in decisive and not (is_scaled(exponent) and any(x.op == "multiply" for x in graph.readers[node]))
    }


def may_be_infinite_in_64_bits(node: Node) -> bool:
    return port_type(node.dtype) == ov.Type.f64 and not node.is_finite


def _name(node: Node, terms: Sequence[Term]) -> None:
    """Name the ops that lead to the terms after the node, back to those that have a name."""
    pending = [term.output.get_node() for term in terms if node.name]
    while pending:
        step = pending.pop()
        if step.get_friendly_name() == step.get_name() and step.get_type_name() not in ("Parameter", "Constant"):
            step.set_friendly_name(node.name + step.get_name())
            pending += [source.get_node() for source in step.input_values()]


def _weight(values: NDArray[Any], carrier: Any) -> Term:
    """Keep the dtype, and share the memory with the graph."""
    if values.dtype.kind == "V" or not values.flags.c_contiguous:
        return Term(ov.op.Constant(as_tensor(values), False)).to(carrier)
    # OpenVINO shares only an array that could be written to.
    return Term(op.constant(np.asarray(values.base).reshape(values.shape), shared_memory=True)).to(carrier)


def _may_be_endless(node: Node) -> bool:
    return node.op == "loop" and fill_value(node.operands[0]) == ENDLESS


def _holds_an_endless_loop(node: Node) -> bool:
    return any(_may_be_endless(each) for body in node.bodies for each in body.all_nodes())


class Lowering:
    """The terms of one graph. `mode` is that of all steps, and `signed` has the floats whose zeros' signs are read."""

    def __init__(self, graph: Graph, ranges: Mapping[Node, Ranges], mode: Mode, signed: set[Node]) -> None:
        self._graph, self._ranges, self._mode, self._signed = graph, ranges, mode, signed
        self._decisive = decisive_nodes(graph)
        self._exponents = _sigmoids(graph, self._decisive)
        self._bounded = assumptions.bounded_lengths(graph)
        #: The steps that read only lengths, and for which the compiler works out bounds.
        self._of_lengths: set[Node] = set()
        self._chains: dict[Node, int] = {}
        self._results: dict[Node, list[Term]] = {}
        self.terms: dict[Node, Term] = {}
        #: A 0-d term for each check, true if it fails, and what each kind of failure means.
        self.flags: dict[Any, Term] = {}
        self.reasons: dict[str, None] = {}
        # In a trace, equal formulas are one node.
        with Trace().active():
            self._needs = {node: needs for node in graph.nodes if (needs := needs_of(node)).doubts}
        self._lengths = fitting.Lengths({})
        #: True once operands have been made to fit. A loop on such values might never end.
        self._has_misfit: Term | None = None
        #: The inputs that are made to fit, each with its example's shape and the flag.
        self._examples: dict[Node, tuple[Sequence[int], Term]] = {}

    def _note_misfit(self, flag: Term, *reasons: str) -> None:
        if flag.output not in self.flags:
            self._has_misfit = flag if self._has_misfit is None else self._has_misfit | flag
        self.fail_if(flag, *reasons)

    def _fail_to_fit(self, flags: Sequence[Term], *nodes: Node) -> None:
        reasons = [*map(reason_for, nodes)]
        for flag in flags:
            self._note_misfit(flag, *reasons)

    def fit_inputs(self, examples: Sequence[Sequence[int]]) -> None:
        """Settle the doubts that the inputs' shapes decide. If there is a misfit, they get the examples' shapes."""
        lengths, flags = fitting.of_inputs(self._graph.inputs)
        settled = [node for node, needs in self._needs.items() if lengths.decide(needs)]
        flags += [flag for node in settled for flag in lengths.misfits(self._needs.pop(node))]
        if flags:
            self._fail_to_fit(flags, *settled)
            pairs = zip(self._graph.inputs, examples, strict=True)
            self._examples = {x: (shape, self.failed()) for x, shape in pairs if None in x.shape}

    def fail_if(self, flag: Term, *reasons: str) -> None:
        self.flags[flag.output] = flag.under(self._mode)
        self.reasons |= dict.fromkeys(reasons)

    def failed(self) -> Term:
        return failing.any_of([*self.flags.values()] or [constant(False)])

    def _body(self, body: Graph, has_flag: bool) -> tuple["Lowering", list[Term]]:
        """Also return its inputs. If it `has_flag`, the first says whether operands have been made to fit."""
        inner = Lowering(body, self._ranges, self._mode, self._signed)
        flags = [Term(op.parameter([], ov.Type.boolean))] * has_flag
        inner._has_misfit = flags[0] if flags else None
        for x in body.inputs:
            shape = [-1 if length is None else length for length in x.shape] + [2] * (x.dtype.name in COMPLEX)
            inner.terms[x] = Term(op.parameter(ov.PartialShape(shape), CARRIERS[x.dtype.name]), self._mode)
        for node in body.nodes:
            if node.op != "input":
                inner.add(node)
        return inner, [*flags, *inner._of(body.inputs)]

    def _of(self, nodes: Sequence[Node]) -> list[Term]:
        return [self.terms[x] for x in nodes]

    def _cond(self, node: Node) -> list[Term]:
        """If a branch has checks, their flag is one more result."""
        if depth_of_branches([node]) > _DEEPEST_BRANCHES:
            raise error(
                UnsupportedError,
                f"over {_DEEPEST_BRANCHES} levels of cond whose steps may fail would take minutes to compile, "
                "twice as long for each more. Put them one after another, or in a loop.",
            )
        flags = [self._has_misfit] if self._has_misfit is not None and _holds_an_endless_loop(node) else []
        inner = [self._body(body, bool(flags)) for body in node.bodies]
        reasons = [reason for each, _ in inner for reason in each.reasons]
        branches = [
            (inputs, each._of(body.outputs) + [each.failed()] * bool(reasons))
            for (each, inputs), body in zip(inner, node.bodies, strict=True)
        ]
        results = control.cond([self.terms[node.operands[0]], *flags, *self._of(node.operands[1:])], *branches)
        if reasons:
            self._note_misfit(results.pop(), *reasons)
        return results

    def _loop(self, node: Node) -> list[Term]:
        """If the body has checks, or the steps a bound, their flag is one more carry, which ends a while_loop."""
        (body,), count, (steps, starts, *given) = node.bodies, node.parameters["carried"], self._of(node.operands)
        is_endless = _may_be_endless(node)
        inner, inputs = self._body(body, has_flag=not is_endless)
        before = Term(op.parameter([], ov.Type.boolean)) if is_endless else inputs.pop(0)
        goes_on, *outputs = inner._of(body.outputs)
        flag, reasons = inner.failed(), [*inner.reasons]
        if is_endless:
            starts = starts if self._has_misfit is None else starts & ~self._has_misfit
            goes_on = goes_on & ~flag if reasons else goes_on
        else:
            # A scan goes on, since its rows must be as many as was foretold.
            flag |= before
        if assumptions.has_bounded_steps(node):
            steps, flag = steps.like(LONGEST_UNKNOWN), flag | goes_on if reasons else goes_on
            reasons.append(assumptions.TOO_MANY_STEPS)
        if not reasons and (is_endless or not _holds_an_endless_loop(node)):
            return control.loop([steps, starts, *given], inputs, [goes_on, *outputs], count)
        so_far = constant(False) if self._has_misfit is None else self._has_misfit
        failed, *results = control.loop(
            [steps, starts, so_far, *given], [before, *inputs], [goes_on, flag, *outputs], count + 1
        )
        if reasons:
            self._note_misfit(failed, *reasons)
        return results

    def add(self, node: Node) -> None:
        if node.is_decomposition:
            return
        if node.bodies:
            self._results[node] = self._loop(node) if node.op == "loop" else self._cond(node)
            _name(node, self._results[node])
            for x in assumptions.trusted_words(self._graph, node):
                self.fail_if(failing.anywhere(self.terms[x] < 0), assumptions.TOO_WIDE)
            return
        self.terms[node] = term = self._with_its_sign(node, self._term(node).under(self._mode))
        _name(node, [term])
        lengths = [self.terms[x].length(axis % len(x.shape)) for x, axis in assumptions.bounded_axes(node)]
        for length in [*lengths, *[term] * (node in self._bounded)]:
            if isinstance(length, Term):
                self.fail_if(length.unfused() > LONGEST_UNKNOWN, assumptions.TOO_LONG)

    def _with_its_sign(self, node: Node, term: Term) -> Term:
        """Hide the first step that may turn lengths into a negative number."""
        variables = {x for x in node.operands if x.op != "constant"}
        if node.op != "length" and (node.op == "iota" or not variables or not variables <= self._of_lengths):
            return term
        if self._ranges[node].exact[0] < 0:
            return without_bounds(term)
        self._of_lengths.add(node)
        return term

    def _term(self, node: Node) -> Term:
        carrier = CARRIERS[node.dtype.name]
        match node.op:
            case "result":
                return control.with_lengths(self._results[node.operands[0]][int(node.parameters["place"])], node.shape)
            case "constant" if (
                is_weight(node.values) and node.dtype.itemsize <= 4 and node.dtype.name not in ("bool", "uint32")
            ):
                return _weight(node.values, carrier)
            case "constant":
                with np.errstate(over="ignore"):
                    return constant(to_port(node.values).astype(carrier.to_dtype(), copy=False))
            case "length":
                return constant(np.int32(0)).like(self.terms[node.operands[0]].length(node.parameters["axis"]))
            case "floor_divide" if divides_a_length(node):
                return length_quotient(*self._of(node.operands))
            case "iota":
                return iota(self.terms[node.operands[0]], self._mode)
            case "computed":
                return self.terms[node.operands[0]]
            case "checked":
                self.fail_if(self.terms[node.operands[1]], node.parameters["reason"])
                return self.terms[node.operands[0]]
        if node in self._needs:
            return self._fitted_step(node)
        if (
            is_a_sort(node)
            and node not in self._signed
            and count(node.shape, (node.parameters["axis"],)) <= EXACT_IN_FLOAT32
        ):
            x = self.terms[node.operands[0]].under(self._mode._replace(is_finite=node.operands[0].is_finite))
            return sorted_values(x, node.parameters["axis"])
        if node in self._exponents:
            return self._cut_if_long(node, self._logistic(self._exponents[node]))
        if not node.is_finite and (given := gelu_operand(node)) is not None:
            # The fused op gives NaN for infinity, and overflows before it.
            return where(self.terms[given] > 2.0**100, self.terms[given], self._step(node, self._of(node.operands)))
        if node.operands:
            return self._cut_if_long(node, self._step(node, self._of(node.operands)))
        term = Term(node.native, self._mode).to(carrier)
        if node in self._examples:
            term = fitting.as_the_example(term, *self._examples[node])
        return failing.with_infinities(term) if may_be_infinite_in_64_bits(node) else term

    def _fitted_step(self, node: Node) -> Term:
        needs, lengths = self._needs[node], self._lengths
        lengths.learn(node, self.terms)
        self._fail_to_fit(lengths.misfits(needs), node)
        operands = [lengths.operand(node, place, self.terms[x], needs) for place, x in enumerate(node.operands)]
        term = self._step(node, operands, **{"shape": tuple(map(lengths.of, needs.shape))} if needs.shape else {})
        if needs.result is not None:
            term = lengths.fitted(term, (*needs.result[:2], *node.shape[2:]), needs.result)
        return control.with_lengths(term, node.shape)

    def _logistic(self, exponent: Node) -> Term:
        """Sigmoid needs no guard, and fuses into a product before it."""
        x = self.terms[exponent.operands[0]] if exponent.op == "negative" else -self.terms[exponent]
        return apply(op.sigmoid, x)

    def _cut_if_long(self, node: Node, term: Term) -> Term:
        if not is_elementwise(node.op) or not node.shape:
            return term
        self._chains[node] = 1 + max([self._chains.get(x, 0) for x in node.operands])
        if self._chains[node] < _LONGEST_CHAIN:
            return term
        del self._chains[node]
        return fenced(term)

    def _has_large_integers(self, node: Node, data: Sequence[Node]) -> bool:
        """Whether the step may meet integers that float32 cannot hold."""
        if node.is_position and not any(x.shape for x in data):
            return False
        spans = [(node, self._ranges[node].exact), *[(x, self._ranges[x].held) for x in data]]
        limits = (-EXACT_IN_FLOAT32, EXACT_IN_FLOAT32)
        return any(x.dtype.name in INTEGRAL and not within(span, limits) for x, span in spans)

    def _reads_sign_of_zero(self, node: Node, operands: Sequence[Term]) -> bool:
        """Whether this is a step that may give the other zero, and a later one would show that."""
        constants = [x.op_name == "Constant" for x in operands]
        may_lose = node.op in ("negative", "subtract") or (node.op in _ARITHMETIC and any(constants))
        return may_lose and node in self._signed and operands[0].is_float and not (all(constants) or is_shifted(node))

    def _step(self, node: Node, given: Sequence[Term], **changes: Any) -> Term:
        name, primitive, data = node.dtype.name, PRIMITIVES.get(node.op), node.data
        is_large = self._has_large_integers(node, data)
        mode = keeping_all_bits(node.op, is_large, self._mode._replace(is_finite=all(x.is_finite for x in data)))
        parameters = substituted(node.parameters, lambda x: self.terms[x].under(mode)) | changes
        parameters |= _hints(node, self._graph)
        if primitive is not None and primitive.selector is not None:
            parameters[primitive.selector] = given[-1].under(mode)
        operands = [x.under(mode) for x in given[: len(data)]]
        if self._reads_sign_of_zero(node, operands):
            term = with_sign_of_zero(node.op, *operands)
        else:
            term = lower(node.op, operands, parameters, CARRIERS[name])
        if name in EXACT - WIDE_INTEGERS and not within(self._ranges[node].exact, INTEGER_RANGE[name]):
            term = wrapped(term.under(mode), name)
        term = term.under(self._mode)
        may_fuse = node in self._graph.outputs or any(x.op not in NEVER_FUSED for x in self._graph.readers[node])
        if is_large and may_fuse and primitive is not None and primitive.family not in ("layout", "movement"):
            term = fenced(term)
        if name in HALF and node.op == "astype":
            # Its many ops would make a chain too long.
            term = fenced(rounded_to_half(term, name))
        if node not in self._decisive:
            return term
        if node.op == "multiply" and any(x.op in ("add", "subtract") for x in self._graph.readers[node]):
            return rounded_before_a_sum(term)
        return refined(term) if node.op in ("divide", "mean") else term
