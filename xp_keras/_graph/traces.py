"""Making nodes. Within a trace, equal steps are one node."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._core.context import changed, context
from xp_keras._core.dtypes import EXACT
from xp_keras._core.errors import current_call, users_line
from xp_keras._graph.nodes import Length, Node


@dataclass(eq=False)
class Trace:
    """One run of a function on nodes."""

    assume_finite: bool = False
    #: The dtypes that the model may compute in others, with those.
    narrowed: Mapping[str, str] = field(default_factory=dict)
    #: Each input, with the values of its example.
    examples: dict[Node, NDArray[Any]] = field(default_factory=dict)
    #: Whether the model is to stand alone. One for `jit` has only the shapes that every backend can compile.
    is_for_export: bool = False
    #: What the function has taken for granted of the dynamic lengths.
    conditions: list[Any] = field(default_factory=list)
    #: Marks that the function has asked for memory of any contents, which the plain call does not clear.
    empties: list[None] = field(default_factory=list)
    #: Marks that a dynamic length has been hashed, perhaps for a lookup.
    hashes: list[None] = field(default_factory=list)
    #: The large constants by their contents. The traces of bodies share this.
    weights: dict[Hashable, Any] = field(default_factory=dict)
    nodes: dict[Hashable, Node] = field(default_factory=dict)

    @contextmanager
    def active(self) -> Iterator[None]:
        ACTIVE.append(self)
        try:
            with changed(graph=self):
                yield
        finally:
            ACTIVE.remove(self)
            self.nodes.clear()


#: The traces of all threads.
ACTIVE: list[Trace] = []


def current_trace() -> Trace | None:
    return context.graph  # type: ignore[no-any-return]


def counting_positions() -> AbstractContextManager[None]:
    return changed(are_positions=True)


def _hashable(value: Any) -> Hashable:
    if type(value) is tuple:
        return tuple(map(_hashable, value))
    return (slice, value.start, value.stop, value.step) if type(value) is slice else value


def make(
    op: str,
    operands: tuple[Node, ...],
    parameters: dict[str, Any],
    dtype: np.dtype[Any],
    lengths: tuple[Length, ...],
    *,
    is_length: bool = False,
) -> Node:
    """Return the node for a step, which is new unless the trace has taken that step before."""
    trace, is_exact = current_trace(), dtype.name in EXACT
    is_position = is_length or (is_exact and context.are_positions in (True, dtype.name))
    key = (op, operands, _hashable(tuple(parameters.items())), is_position, is_length)
    if trace is not None and key in trace.nodes:
        return trace.nodes[key]
    node = Node(op, operands, parameters, dtype, lengths, current_call()[0], is_position, is_length)
    node.line = users_line() if trace is not None and trace.is_for_export else ""
    if trace is not None:
        # What derives from an infinite constant, such as a mask of -inf, keeps its guards. Attention absorbs that.
        sources = operands[:3] if op == "attention" else operands
        node.is_finite = trace.assume_finite and (is_exact or all(x.is_finite for x in sources))
        trace.nodes[key] = node
    return node


def new_constant(values: NDArray[Any]) -> Node:
    """Return a node that owns these values."""
    trace, held = current_trace(), values.view()
    held.flags.writeable = False
    is_finite = trace is not None and trace.assume_finite and bool(np.isfinite(values).all())
    return Node("constant", (), {"values": held}, values.dtype, values.shape, is_finite=is_finite)


def constant(values: NDArray[Any]) -> Node:
    """Return a node of the present values, which later writes leave alone."""
    trace, key = current_trace(), (values.dtype, values.shape, values.tobytes())
    nodes = {} if trace is None else trace.nodes
    return nodes.get(key) or nodes.setdefault(key, new_constant(np.array(values, order="C")))
