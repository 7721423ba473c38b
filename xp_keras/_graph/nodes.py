"""Nodes, and the graph that leads from some of them to others."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from xp_keras._primitives.primitive import PRIMITIVES, Trait

#: An axis' length: a number, the 0-d node that computes it, or None until someone asks for that node.
Length: TypeAlias = "int | Node | None"

_OWN_TRAITS = {
    "softmax": Trait.ACCUMULATES | Trait.APPROXIMATE | Trait.ERASES_SIGN_OF_ZERO,
    "checked": Trait.MOVES,
    "computed": Trait.MOVES,
    "input": Trait.EXACT,
    "constant": Trait.EXACT,
}


def traits_of(op: str) -> Trait:
    return PRIMITIVES[op].traits if op in PRIMITIVES else _OWN_TRAITS.get(op, Trait.NONE)


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """One array. Its `op` is a primitive's name, or one of these:

    - `input`, with a label for each axis of any length, and `constant`, with its `values`;
    - `foreign`, which the user made with an exporter's own library;
    - `length` of its operand's `axis`, and `iota`, which counts up to its operand;
    - `softmax` along an `axis`, for the steps that spell it;
    - `checked`, which is its first operand, but makes the model fail if its second, a 0-d flag, is true;
    - `loop` and `cond`, which hold graphs and are no arrays, and the `result` at a `place` of one;
    - `computed`, the result at a `place` of its second operand. That is a decomposition, which is no array, and for
      which a model has no op. The model takes the first operand, which computes the same in other steps.

    Parameters may hold nodes, as a shape or a slice does.
    """

    op: str
    operands: tuple[Node, ...]
    parameters: dict[str, Any]
    dtype: np.dtype[Any]
    #: Two axes with the same node here are equally long.
    lengths: tuple[Length, ...]
    #: The function that the user called.
    origin: str = ""
    #: Whether its integers are positions or counts, which cannot exceed an array's size.
    is_position: bool = False
    #: Whether it is the length of an axis.
    is_length: bool = False
    #: Whether the user's promise rules out NaN and infinity.
    is_finite: bool = False
    #: Whether a search takes it to be sorted. If it is not, correct searches differ.
    is_searched: bool = False
    #: Whether it is a reshape to lengths that its operand is known to have, unless that is empty.
    restates: bool = False
    #: What stands for an input or a foreign node in an exporter's library.
    native: Any = None
    #: The user's file and line that led to it, in an export.
    line: str = ""
    #: If it holds sliding windows, what they were taken from.
    windows: Any = None
    #: If it is a copy, or a body's input for a node outside, that node. Only such a one names a length.
    original: Node | None = None
    #: Later nodes have greater ones.
    serial: int = field(init=False, default_factory=itertools.count().__next__)
    shape: tuple[int | None, ...] = field(init=False)
    sources: tuple[Node, ...] = field(init=False)

    def __post_init__(self) -> None:
        self.shape = tuple([length if isinstance(length, int) else None for length in self.lengths])
        self.sources = (*self.operands, *nodes_in(tuple(self.parameters.values())))

    @property
    def values(self) -> NDArray[Any]:
        return self.parameters["values"]  # type: ignore[no-any-return]

    @property
    def data(self) -> tuple[Node, ...]:
        """The operands but for a last one that only selects."""
        has_selector = self.op in ("checked", "computed") or (self.op in PRIMITIVES and PRIMITIVES[self.op].selector)
        return self.operands[:-1] if has_selector else self.operands

    def has(self, traits: Trait) -> bool:
        """Whether its op has any of these."""
        return bool(traits_of(self.op) & traits)

    @property
    def family(self) -> str:
        return PRIMITIVES[self.op].family if self.op in PRIMITIVES else ""

    @property
    def is_decomposition(self) -> bool:
        return self.family == "decomposition"

    @property
    def evaluated_sources(self) -> tuple[Node, ...]:
        """The sources that NumPy needs, which has a kernel for each decomposition."""
        return self.sources[1:] if self.op == "computed" else self.sources

    @property
    def bodies(self) -> tuple[Graph, ...]:
        return self.parameters.get("bodies", ())  # type: ignore[no-any-return]

    @property
    def name(self) -> str:
        """What the names of its ops in a model start with."""
        return f"{self.origin}@{self.line}/" if self.line else ""

    def __repr__(self) -> str:
        return (
            f"{self.op} of {self.dtype.name} and shape {self.shape}"
            + (f", in {self.origin}()" if self.origin else "")
            + (f" at {self.line}" if self.line else "")
        )


def nodes_in(value: Any) -> list[Node]:
    """Return the nodes in a parameter, also inside shapes and keys."""
    if type(value) is tuple:
        return [node for item in value for node in nodes_in(item)]
    if type(value) is slice:
        return nodes_in((value.start, value.stop))
    return [value] if type(value) is Node else []


def substituted(value: Any, replace: Callable[[Node], Any]) -> Any:
    """Return a parameter, or a dict of them, with each node replaced."""
    if type(value) is dict:
        return {name: substituted(item, replace) for name, item in value.items()}
    if type(value) is tuple:
        return tuple([substituted(item, replace) for item in value])
    if type(value) is slice:
        return slice(substituted(value.start, replace), substituted(value.stop, replace), value.step)
    return replace(value) if type(value) is Node else value


def ordered(outputs: Iterable[Node], since: int = 0, sources: str = "sources") -> list[Node]:
    """Return what `outputs` need, back to the serial number `since`, each node after its sources."""
    # A long chain would overflow a recursion.
    done: dict[Node, None] = {}
    pending = [(node, False) for node in reversed(list(outputs))]
    while pending:
        node, is_ready = pending.pop()
        if is_ready:
            done[node] = None
        elif node not in done and node.serial >= since:
            pending += [(node, True), *[(source, False) for source in reversed(getattr(node, sources))]]
    return list(done)


class Graph:
    """The steps from inputs to outputs. Those that no output needs are left out."""

    def __init__(self, inputs: Sequence[Node], outputs: Sequence[Node]) -> None:
        self.inputs, self.outputs = list(inputs), list(outputs)
        self.nodes = ordered(outputs)
        self.readers: dict[Node, list[Node]] = {node: [] for node in self.nodes}
        for node in self.nodes:
            for source in node.sources:
                self.readers[source].append(node)

    @functools.cached_property
    def evaluated(self) -> dict[Node, list[Node]]:
        """The nodes that NumPy computes, each with those that it is the last to read."""
        nodes = ordered(self.outputs, sources="evaluated_sources")
        last_readers = {source: node for node in nodes for source in node.evaluated_sources}
        found: dict[Node, list[Node]] = {node: [] for node in nodes}
        for source in last_readers.keys() - set(self.outputs):
            found[last_readers[source]].append(source)
        return found

    def all_nodes(self) -> Iterator[Node]:
        """Yield the nodes of the bodies within it too."""
        for node in self.nodes:
            for body in node.bodies:
                yield from body.all_nodes()
            yield node

    def demanded(self, asks: Callable[[Node], Iterable[Node]], passes_on: Callable[[Node], bool]) -> set[Node]:
        """Return the nodes of which a reader `asks` something, and the operands of those that pass the demand on."""
        found: set[Node] = set()
        for node in reversed(self.nodes):
            found.update(node.operands if node in found and passes_on(node) else asks(node))
        return found
