"""Inductor compiles a branch for the recorded strides of its operands, and then lays those out as it likes."""

from collections.abc import Sequence
from typing import cast

from torch.fx import GraphModule, Node

from xp_keras._backends.torch.hooks import control_flow, force_stride_order


def _fix_strides(branch: Node) -> None:
    with branch.graph.inserting_before(branch):
        operands = [
            branch.graph.call_function(force_stride_order(), (x, list(x.meta["val"].stride())))
            for x in cast(Sequence[Node], branch.args[-1])
        ]
    branch.args = (*branch.args[:-1], tuple(operands))


def with_fixed_strides(module: GraphModule) -> GraphModule:
    """Hold the operands of each branch to their recorded strides, in place."""
    for part in module.modules():
        if isinstance(part, GraphModule):
            for node in [each for each in part.graph.nodes if each.target is control_flow("cond")]:
                _fix_strides(node)
    return module
