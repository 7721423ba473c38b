"""A record's views and branches hold for the strides that it saw, and Inductor lays tensors out as it likes."""

from collections.abc import Sequence
from typing import Any, cast

import torch
from torch.fx import Graph, Node

from xp_keras._backends.torch.hooks import control_flow, force_stride_order, returned_operand


def _fix_operands(branch: Node) -> None:
    with branch.graph.inserting_before(branch):
        operands = [
            branch.graph.call_function(force_stride_order(), (x, list(x.meta["val"].stride())))
            for x in cast(Sequence[Node], branch.args[-1])
        ]
    branch.args = (*branch.args[:-1], tuple(operands))


def _fix_base(view: Node) -> None:
    """The step that owns the memory is changed for all its readers, so that a write still reaches them."""
    base: Any = view
    while (operand := returned_operand(base)) is not None:
        if base.target is torch.ops.aten.contiguous.default:
            return
        base = operand
    like = base.meta.get("val")
    if base.op == "call_function" and like is not None and like.ndim > 1 and like.is_contiguous():
        with base.graph.inserting_after(base):
            ordered = base.graph.call_function(torch.ops.aten.contiguous.default, (base,))
        ordered.meta["val"] = like
        base.replace_all_uses_with(ordered, lambda user: user is not ordered)


def fix_strides(graph: Graph) -> None:
    for node in list(graph.nodes):
        if node.target is control_flow("cond"):
            _fix_operands(node)
        elif node.target is torch.ops.aten.view.default:
            _fix_base(node)
