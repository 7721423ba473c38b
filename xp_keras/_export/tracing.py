"""Running a function on nodes, to get its graph."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xp_keras._core.context import collecting_checks
from xp_keras._core.effects import check_holders, tracing_once
from xp_keras._core.errors import TracingError, error, type_name
from xp_keras._core.libraries import library_of
from xp_keras._core.snapshots import Snapshot
from xp_keras._core.trees import Partition
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._core.weak import Weak
from xp_keras._export import estimators
from xp_keras._export.ports import DynamicAxes, Labels, axis_labels, input_ports, output_names
from xp_keras._graph.checks import INVALID_VALUES, with_check
from xp_keras._graph.lengths import lengths_of
from xp_keras._graph.nodes import Graph, Length, Node
from xp_keras._graph.patterns import with_softmaxes
from xp_keras._graph.recording import as_node
from xp_keras._graph.traces import Trace, constant

_Values = NDArray[Any]


class Program(NamedTuple):
    """What an exporter needs of a function."""

    graph: Graph
    examples: list[_Values]
    input_names: list[str]
    output_names: list[str]


def _inputs(trace: Trace, examples: Sequence[_Values], labels: Sequence[Labels], equal: frozenset[str]) -> None:
    """Give the trace its inputs. Axes that share a label among `equal` share one length."""
    named: dict[str | None, Length] = {}
    for values, own in zip(examples, labels, strict=True):
        given = [length if label is None else named.get(label) for length, label in zip(values.shape, own, strict=True)]
        node = Node("input", (), {"labels": own}, values.dtype, tuple(given), is_finite=trace.assume_finite)
        node.lengths = tuple(
            [
                named.setdefault(label, length) if label in equal else length
                for label, length in zip(own, lengths_of(node), strict=True)
            ]
        )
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
        graph = Graph(list(trace.examples), [x if isinstance(x, Node) else constant(x) for x in results])
    if any(node.op == "input" and node not in trace.examples for node in graph.nodes):
        raise error(
            TracingError,
            "the function cannot be compiled, since it uses an array from another trace. Pass that as an argument.",
        )
    return graph


def _with_other_lengths(examples: Sequence[_Values], labels: Sequence[Labels]) -> list[_Values]:
    """Return stand-ins for the examples, in which each label has grown by an amount of its own."""
    order = list(dict.fromkeys(label for own in labels for label in own if label))
    return [
        np.broadcast_to(
            np.zeros((), x.dtype),
            [
                2 * length + 3 + order.index(label) if label else length
                for length, label in zip(x.shape, own, strict=True)
            ],
        )
        for x, own in zip(examples, labels, strict=True)
    ]


def _is_output(x: object) -> bool:
    return type(x) is Weak or library_of(x) is not None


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
    subject, advice = "the function", "Use xp.shape(x)[0] instead."
    if is_estimator := estimators.is_estimator(owner := getattr(f, "__self__", None)):
        subject, advice = type(owner).__name__, "Export it for a fixed batch."
        f, examples = estimators.as_function(xp, f, examples)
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

    def function(*inputs: Array) -> list[Array]:
        arguments, roots = (
            given.combine(inputs),
            [("the function", owner if is_estimator else f), ("examples", examples)],
        )
        # An estimator's generator is among its attributes, and scikit-learn's code takes long to go through.
        snapshot = Snapshot(roots, "torch", follows_code=not is_estimator, reads_large_arrays=False)
        with collecting_checks(xp) as found:
            result = Partition(tracing_once(where, xp, snapshot, lambda: f(*arguments)), _is_output, "the result")
        flags[:] = [as_node(flag._native()) for flag in found]
        others = [(place, x) for place, x in enumerate(result.leaves) if not _is_output(x)]
        check_holders(where, "the result", result.node, others)
        results.append(result)
        return result.arrays

    def graph_of(trace: Trace, examples: Sequence[_Values]) -> Graph:
        return with_check(trace_function(xp, function, trace, examples, labels, equal), flags, INVALID_VALUES)

    trace = Trace(assume_finite, narrowed)
    graph = graph_of(trace, values)
    if not graph.outputs:
        raise error(ValueError, "the function returned no array.")
    if trace.has_read_a_length:
        other = graph_of(Trace(assume_finite, narrowed), _with_other_lengths(values, labels))
        if other.fingerprint() != graph.fingerprint():
            raise error(
                TracingError,
                f"{subject} cannot be compiled for other lengths, since its graph depends on len() of a dynamic axis. "
                + advice,
            )
    names = [port.name for port in ports]
    return Program(with_softmaxes(graph), values, names, output_names(results[0].paths(), names))
