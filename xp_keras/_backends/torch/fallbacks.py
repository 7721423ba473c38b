"""The steps of a recorded graph that run in torch's eager kernels, because Inductor's code gives other values.

The rules correct only our own functions. This table also reaches a tensor's operators and methods, torch's functions,
and the steps that autograd takes.
"""

import functools
import json
import operator
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.fx import Graph, Node

from xp_keras._backends.torch.hooks import define_operator

_BYTES = (torch.bool, torch.int8, torch.uint8)


def _gives_floats(result: Tensor, *operands: Any, **options: Any) -> bool:
    return result.is_floating_point()


def _rounds_floats(result: Tensor, *operands: Any, rounding_mode: str | None = None, **options: Any) -> bool:
    return result.is_floating_point() and rounding_mode is not None


def _is_root(result: Tensor, *operands: Any, **options: Any) -> bool:
    return result.is_floating_point() and type(operands[1]) is float and operands[1] == -0.5


def _takes_bytes(result: Tensor, *operands: Any, **options: Any) -> bool:
    return operands[0].dtype in _BYTES and not any(map(torch.is_tensor, operands[1:]))


def _gives_short_integers(result: Tensor, *operands: Any, **options: Any) -> bool:
    return result.dtype in (torch.int8, torch.uint8, torch.int16)


def _compares_masks(result: Tensor, *operands: Any, **options: Any) -> bool:
    return all([x.dtype == torch.bool if torch.is_tensor(x) else type(x) is bool for x in operands])


def _reduces_one_element(result: Any, *operands: Any, **options: Any) -> bool:
    return bool((result if isinstance(result, Tensor) else result[0]).numel() == operands[0].numel())


#: ATen's operators, with when Inductor gets them wrong.
_FAULTS: dict[str, Callable[..., bool]] = {
    # Its formulas lose all digits near zero, or overflow early.
    **dict.fromkeys(("expm1", "erf", "atanh", "acosh", "sinh", "cosh"), _gives_floats),
    # It rounds the quotient first, which may be inexact or infinite.
    **dict.fromkeys(("floor_divide", "remainder"), _gives_floats),
    "div": _rounds_floats,
    # The eager kernel takes a square root, which treats -0.0 and -inf otherwise.
    "pow": _is_root,
    # It lets the unused lanes of a vector take part, and its C++ for masks does not compile.
    **dict.fromkeys(("max", "min", "amax", "amin", "aminmax", "argmax", "argmin"), _takes_bytes),
    # It takes the variance of one element for 0, even of NaN.
    **dict.fromkeys(("var", "std", "var_mean", "std_mean"), _reduces_one_element),
    # C++ widens the result. The least value then does not wrap, and a minimum with it does not compile.
    **dict.fromkeys(("abs", "sign", "sgn"), _gives_short_integers),
    # Its analysis of ranges fails on masks that come of constants.
    **dict.fromkeys(("eq", "ne"), _compares_masks),
    # It has no code for this, and fails an assertion about that where the variable CI is set.
    "upsample_trilinear3d": _gives_floats,
}


@functools.cache
def _parsed(call: str) -> tuple[Any, list[Any], dict[str, Any]]:
    name, args, kwargs = json.loads(call)
    return getattr(torch.ops.aten, name), args, kwargs


def _run(call: str, tensors: list[Tensor]) -> list[Tensor]:
    """Make a call that is written in JSON, with `{}` for each tensor. As text, it is part of Inductor's cache key."""
    function, args, kwargs = _parsed(call)
    remaining = iter(tensors)
    result = function(*[next(remaining) if each == {} else each for each in args], **kwargs)
    return [result] if isinstance(result, Tensor) else list(result)


_EAGER = define_operator("eager(str call, Tensor[] tensors) -> Tensor[]", _run)


def _is_faulty(node: Node, name: str) -> bool:
    if name not in _FAULTS:
        return False
    result, args, kwargs = torch.fx.node.map_arg((node, node.args, node.kwargs), lambda each: each.meta.get("val"))
    return _FAULTS[name](result, *args, **kwargs)


def _replace(node: Node, name: str) -> None:
    if node.target is torch.ops.aten.pow.Tensor_Scalar and node.meta["val"].dtype.itemsize > 2:
        # Normalisations are full of this power, so it stays in their loops.
        node.target, node.args = torch.ops.aten.rsqrt.default, node.args[:1]
        return
    if node.target is torch.ops.aten.ne.Tensor:
        # For masks this is the same, and stays in its loop too.
        node.target = torch.ops.aten.bitwise_xor.Tensor
        return
    graph, schema = node.graph, node.target._schema  # type: ignore[union-attr]
    written = [each.name for each in schema.arguments if each.alias_info is not None]
    targets = [node.kwargs.get(each, node.args[0]) for each in written]
    options = {key: value for key, value in node.kwargs.items() if key not in written}
    call = json.dumps([name, node.args, options], default=lambda tensor: {})
    with graph.inserting_before(node):
        found = graph.call_function(_EAGER, (call, [each for each in node.args if isinstance(each, Node)]))
        results = [graph.call_function(operator.getitem, (found, place)) for place in range(len(schema.returns))]
        if targets:
            pairs = zip(targets, results, strict=True)
            results = [graph.call_function(torch.ops.aten.copy_.default, pair) for pair in pairs]
    if len(results) == 1:
        node.replace_all_uses_with(results[0])
    for user in list(node.users):
        user.replace_all_uses_with(results[user.args[1]])  # type: ignore[index]
        graph.erase_node(user)
    graph.erase_node(node)


def insert_fallbacks(graph: Graph) -> None:
    for node in list(graph.nodes):
        if getattr(node.target, "namespace", None) == "aten":
            # The name of a step in place ends in an underscore.
            name = node.target.overloadpacket.__name__.removesuffix("_")
            if _is_faulty(node, name):
                _replace(node, name)
