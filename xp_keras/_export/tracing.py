"""Running a function on nodes, to get its graph."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xp_keras._core.context import changed, collecting_checks
from xp_keras._core.effects import check_holders, tracing_once
from xp_keras._core.errors import TracingError, error, type_name, warn
from xp_keras._core.libraries import library_of
from xp_keras._core.snapshots import Snapshot
from xp_keras._core.trees import Partition, flatten_up_to
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._core.weak import Weak
from xp_keras._export import estimators
from xp_keras._export.ports import DynamicAxes, Labels, axis_labels, input_ports, output_names
from xp_keras._export.probes import Plain, keys_among
from xp_keras._graph.checks import INVALID_VALUES, with_check, with_unread_checks
from xp_keras._graph.conditions import Condition
from xp_keras._graph.folding import with_folded_convolutions
from xp_keras._graph.lengths import lengths_of
from xp_keras._graph.nodes import Graph, Node
from xp_keras._graph.patterns import with_fused_ops
from xp_keras._graph.recording import as_node, record
from xp_keras._graph.traces import Trace, constant

_Values = NDArray[Any]


class Program(NamedTuple):
    """What an exporter needs of a function."""

    graph: Graph
    examples: list[_Values]
    input_names: list[str]
    output_names: list[str]
    #: The function on NumPy's arrays, unless that could do harm or say nothing.
    plain: Plain | None
    #: What the model needs of its dynamic lengths.
    conditions: list[str]
    #: The lengths at which the function may take another way than its trace.
    keys: list[int]


def _inputs(trace: Trace, examples: Sequence[_Values], labels: Sequence[Labels], equal: frozenset[str]) -> None:
    """Give the trace its inputs. Axes that share a label among `equal` share one length."""
    named: dict[str | None, int | Node] = {}
    for values, own in zip(examples, labels, strict=True):
        given = [length if label is None else None for length, label in zip(values.shape, own, strict=True)]
        node = Node("input", (), {"labels": own}, values.dtype, tuple(given), is_finite=trace.assume_finite)
        lengths = list(lengths_of(node))
        for axis, label in enumerate(own):
            if label in equal and (first := named.setdefault(label, lengths[axis])) is not lengths[axis]:
                differs = record("not_equal", (first, lengths[axis]), {})  # type: ignore[arg-type]
                trace.conditions.append(Condition(f"equal lengths for all axes with the label {label}", differs, True))
                lengths[axis] = first
        node.lengths = tuple(lengths)
        trace.examples[node] = values


def trace_function(
    xp: Namespace,
    function: Kernel,
    trace: Trace,
    examples: Sequence[_Values],
    labels: Sequence[Labels] | None = None,
    equal: frozenset[str] = frozenset(),
) -> Graph:
    """Return the graph of a function of the namespace's arrays. Without `labels`, every length is the example's."""
    box = xp._backend.arrays.array_type
    with trace.active():
        _inputs(trace, examples, labels or [(None,) * x.ndim for x in examples], equal)
        results = [xp.asarray(x)._native() for x in function(*map(box, trace.examples))]
        results = [np.empty(x.shape, x.dtype) if 0 in x.shape and None not in x.shape else x for x in results]
        outputs = with_unread_checks(trace, [x if isinstance(x, Node) else constant(x) for x in results])
        graph = Graph(list(trace.examples), outputs)
    trace.weights.clear()
    if any(node.op == "input" and node not in trace.examples for node in graph.nodes):
        raise error(
            TracingError,
            "the function cannot be compiled, since it uses an array from another trace. Pass that as an argument.",
        )
    return graph


def _is_output(x: object) -> bool:
    return isinstance(x, Weak) or library_of(x) is not None


def program_of(
    xp: Namespace,
    f: Kernel,
    examples: tuple[Any, ...],
    *,
    dynamic_batch: bool,
    dynamic_axes: DynamicAxes | None,
    assume_finite: bool,
    narrowed: Mapping[str, str],
) -> Program:
    """Trace what the user passed to an `export`."""
    if not callable(f):
        advice = " Pass one of its methods, such as predict or transform." if estimators.is_estimator(f) else ""
        raise error(TypeError, f"it takes a function, not {type_name(f)}.{advice}")
    if is_estimator := estimators.is_estimator(owner := getattr(f, "__self__", None)):
        examples = estimators.examples_for(f, examples)
    given = Partition(examples, library_of, "examples")
    if not given.arrays:
        raise error(ValueError, "the examples must include an array.")
    # Only within a trace does `asarray` take the values of an example that has a gradient.
    with Trace().active():
        values = [xp._backend.arrays.to_host(xp.asarray(x)) for x in given.arrays]
    ports = input_ports(f, given.paths())
    labels = axis_labels(ports, [x.shape for x in values], dynamic_batch, dynamic_axes)
    equal = frozenset(label for axes in (dynamic_axes or {}).values() for label in axes.values())
    where, results = f"export() on {xp._backend.title}", list[Partition]()
    flags: list[Node] = []

    # An estimator's generator is among its attributes, and scikit-learn's code takes long to go through.
    roots = [("the function", owner if is_estimator else f), ("examples", examples)]
    snapshot = Snapshot(roots, "torch", follows_code=not is_estimator, reads_large_arrays=False)
    imports: list[tuple[Any, Array]] = []

    def function(*inputs: Array) -> list[Array]:
        run = functools.partial(estimators.traced_call, xp, f, given.combine(inputs), snapshot.seen.values(), inputs)
        with changed(imports=imports), collecting_checks(xp) as found:
            result = Partition(tracing_once(where, xp, snapshot, run), _is_output, "the result")
        flags[:] = [as_node(flag._native()) for flag in found]
        others = [(place, x) for place, x in enumerate(result.leaves) if not _is_output(x)]
        check_holders(where, "the result", result.node, others)
        results.append(result)
        return result.arrays

    def plain(*inputs: _Values) -> list[Any]:
        before = snapshot.again()
        try:
            leaves = flatten_up_to(results[0].node, f(*given.combine(inputs)))
        finally:
            before.restore()
        return [x for x, traced in zip(leaves, results[0].leaves, strict=True) if _is_output(traced)]

    trace = Trace(assume_finite, narrowed, is_for_export=True)
    graph = with_check(trace_function(xp, function, trace, values, labels, equal), flags, INVALID_VALUES)
    if not graph.outputs:
        raise error(ValueError, "the function returned no array.")
    conditions = {each.text: each for each in trace.conditions}
    for text, condition in conditions.items():
        graph = with_check(graph, [condition.is_broken], f"it needs {text}")
    if told := [text for text, condition in conditions.items() if not condition.is_slight]:
        warn(
            f"{where}: the function branches on a dynamic length, so the model fails unless {' and '.join(told)}. "
            "For a model of any length, use xp_keras.cond, xp.where, xp.minimum or xp.maximum."
        )
    names = [port.name for port in ports]
    outputs = output_names(results[0].paths(), names)
    if unprintable := [name for name in (*names, *outputs) if not name.isprintable()]:
        raise error(ValueError, f"a runtime cannot keep the name {unprintable[0]!r}. Rename that key.")
    is_judge = not trace.empties and not snapshot.is_written_by(imports)
    keys = keys_among([f, *snapshot.seen.values()]) if trace.hashes and not is_estimator else []
    graph = with_fused_ops(with_folded_convolutions(graph))
    return Program(graph, values, names, outputs, plain if is_judge else None, [*conditions], keys)
