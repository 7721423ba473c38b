"""The tangent of a constant in a record. torch's forward mode makes it a zero that has no memory."""

from typing import Any

import torch
from torch.fx import Graph, Node

from xp_keras._backends.torch.hooks import returned_operand

_aten = torch.ops.aten


def _fill_with_zeros(node: Node) -> None:
    like = node.meta["val"]
    node.target, node.args = _aten.zeros.default, (tuple(like.shape),)
    node.kwargs = {"dtype": like.dtype, "device": like.device}


def fill_zero_tangents(graph: Graph) -> None:
    """Give them memory, since Inductor's code would read from address 0."""
    zeros: set[Any] = set()
    for node in graph.nodes:
        factors = {_aten.mul.Tensor: node.args, _aten.div.Tensor: node.args[:1]}.get(node.target, ())
        # As in a plain call, such a zero times infinity is zero.
        if node.target is _aten._efficientzerotensor.default or not zeros.isdisjoint(factors):
            zeros.add(node)
            _fill_with_zeros(node)
        elif node.is_impure() and not zeros.isdisjoint(node.all_input_nodes):
            zeros.clear()  # The step may write to one.
        elif returned_operand(node) in zeros:
            zeros.add(node)
        elif node.target is _aten._new_zeros_with_same_feature_meta.default and 0 in node.meta["val"].stride():
            # It is laid out like a broadcast zero, and then written to.
            _fill_with_zeros(node)
