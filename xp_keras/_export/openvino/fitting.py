"""Keeping a model going where lengths do not fit, so that it gets to the step that fails.

If the runtime itself refuses the lengths, it leaves the steps before with shapes that a later call may take for its
own, and on one thread it returns the results of the call before. So operands are padded or cut to what a step needs.
Where the inputs' shapes decide that, it is done once, to the inputs, and the steps stay as the compiler can fuse them.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import openvino as ov

from xp_keras._export.openvino.elementwise import length_quotient
from xp_keras._export.openvino.lowering import CARRIERS, lower
from xp_keras._export.openvino.structural import extended, reshape
from xp_keras._export.openvino.terms import Term, constant, where, without_bounds
from xp_keras._graph.lengths import INDEX, Named, as_length, divides_a_length, lengths_of
from xp_keras._graph.needs import Needs, formula_of
from xp_keras._graph.nodes import Node

#: The steps of a formula for a length. On 0-d terms they are exact.
_ARITHMETIC = frozenset("add subtract multiply floor_divide negative minimum maximum equal less where".split())


def _term(length: int | Term) -> Term:
    return constant(np.int32(length)) if isinstance(length, int) else length


def _fitted(x: Term, lengths: Sequence[int | Term | None]) -> Term:
    """Pad each axis with zeros, or cut it, to its length, unless that is None."""
    amounts = [0 if length is None else _term(length) - x.length(axis) for axis, length in enumerate(lengths)]
    return extended(x, amounts, [length if isinstance(length, int) else None for length in lengths])


class Lengths:
    """Works lengths out from those that are known."""

    def __init__(self, known: dict[Node, Any]) -> None:
        self._known = known
        self._flags: dict[tuple[Named, Named], Term] = {}

    def learn(self, node: Node, terms: Mapping[Node, Term]) -> None:
        """Take note of the numbers in a step's parameters, and of its operands' shapes."""
        for x in node.sources[len(node.operands) :]:
            self._known.setdefault(x.original or x, terms[x].to(ov.Type.i32))
        for x in node.operands:
            for axis, name in enumerate(lengths_of(x)):
                if isinstance(name, Node) and name not in self._known:
                    self._known[name] = terms[x].length(axis)

    def _finds(self, name: Named) -> bool:
        if isinstance(name, int) or name in self._known:
            return True
        if name.dtype != INDEX and name.op not in ("equal", "less"):
            return False
        if name.op == "constant":
            self._known[name] = int(name.values)
        elif name.op == "length" and (formula := formula_of(name)) is not None and self._finds(formula):
            self._known[name] = self.of(formula)
        elif name.op in _ARITHMETIC and all(map(self._finds, name.operands)):
            operands = [_term(self._known[x]) for x in name.operands]
            carrier = CARRIERS[name.dtype.name]
            term = length_quotient(*operands) if divides_a_length(name) else lower(name.op, operands, {}, carrier)
            self._known[name] = term if as_length(name) is not None else without_bounds(term)
        return name in self._known

    def of(self, name: Named) -> Any:
        self._finds(name)
        return name if isinstance(name, int) else self._known[name]

    def decide(self, needs: Needs) -> bool:
        return all(self._finds(name) for pair in needs.doubts for name in pair)

    def misfits(self, needs: Needs) -> list[Term]:
        """Return a flag for each doubt."""
        for has, needed in needs.doubts:
            if (has, needed) not in self._flags:
                self._flags[has, needed] = _term(self.of(has)).differs(self.of(needed))
        return [self._flags[pair] for pair in needs.doubts]

    def fitted(self, x: Term, own: Sequence[Named | None], needed: Sequence[Named]) -> Term:
        return _fitted(x, [None if a == b else self.of(b) for a, b in zip(own, needed, strict=True)])

    def operand(self, node: Node, place: int, x: Term, needs: Needs) -> Term:
        if (needed := needs.operands[place]) is None:
            return x
        if node.op == "reshape":
            return self.fitted(reshape(x, (-1,)), (None,), needed)
        return self.fitted(x, lengths_of(node.operands[place]), needed)


def of_inputs(inputs: Sequence[Node]) -> tuple[Lengths, list[Term]]:
    """Start from the shapes of a model's inputs. Also return a flag for each axis that has another's name."""
    known: dict[Node, Any] = {}
    flags = []
    for x in inputs:
        for axis, name in enumerate(lengths_of(x)):
            if isinstance(name, Node) and known.setdefault(name, own := Term(x.native).length(axis)) is not own:
                flags.append(own.differs(known[name]))
    return Lengths(known), flags


def as_the_example(x: Term, shape: Sequence[int], failed: Term) -> Term:
    """Give an input the shape of its example if a check has failed. A complex one has a further axis."""
    lengths = zip(x.lengths(), shape, strict=False)
    return extended(
        x, [0 if isinstance(own, int) else where(failed, without_bounds(length - own), 0) for own, length in lengths]
    )
