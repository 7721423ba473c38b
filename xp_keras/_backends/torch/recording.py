"""Recording a function that has a loop or a branch, which Dynamo can neither differentiate nor follow as we write it.

The function runs on fake tensors, and Dynamo then reads the record.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from xp_keras._backends.torch.hooks import proxy_tracing, reenter_make_fx, write_counts
from xp_keras._core.context import changed
from xp_keras._core.errors import TracingError, UnsupportedError
from xp_keras._core.trees import FlatOutputs
from xp_keras._core.typing import Kernel


def _is_position(part: Any) -> bool:
    return isinstance(part, Tensor) and not part.ndim and part.dtype in (torch.int32, torch.int64)


class _TracedPositions(TorchFunctionMode):
    """`x[i]` would read a 0-d index as a Python integer, which a fake tensor has not."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function not in (Tensor.__getitem__, Tensor.__setitem__):
            return function(*args, **kwargs or {})
        x, key, *value = args
        parts = list(key) if type(key) is tuple else [key]
        if value:
            count = len([*itertools.takewhile(_is_position, parts)])
            is_basic = count and all([type(part) in (int, slice) for part in parts[count:]])
            return function(x, (*[i[None] for i in parts[:count]], *parts[count:]) if is_basic else key, *value)
        plain = [*itertools.takewhile(lambda part: type(part) in (int, slice) or _is_position(part), parts)]
        axes = [axis for axis, part in enumerate(plain) if _is_position(part)]
        for axis in reversed(axes):
            x = torch.ops.aten.index.Tensor(x, [*[None] * axis, parts.pop(axis)])
        return function(x, tuple(parts) if axes else key)


def recorded(flat: FlatOutputs, examples: Sequence[Tensor]) -> Any:
    def function(*xs: Tensor) -> Any:
        with _TracedPositions():
            return flat.trace(*xs)

    inputs = [x.detach() for x in examples]
    with changed(recording=object()), torch.no_grad():
        graph = proxy_tracing().make_fx(function, tracing_mode="fake", _allow_non_fake_inputs=True)(*inputs)
    graph.graph.eliminate_dead_code()
    graph.recompile()
    return graph


def _held_by(module: Any) -> list[Any]:
    """Return the nodes that read the tensors of the function's closure."""
    reads = [node for node in module.graph.nodes if node.op == "get_attr"]
    return [node for node in reads if isinstance(getattr(module, node.target), Tensor)]


def without_autograd(run: Kernel, module: Any) -> Kernel:
    """Refuse a call that autograd would follow. Through a compiled loop it fails, or loses the gradient."""
    closure = [getattr(module, node.target) for node in _held_by(module)]

    def checked(*tensors: Tensor) -> Any:
        if torch.is_grad_enabled() and any([x.requires_grad for x in (*tensors, *closure)]):
            raise UnsupportedError(
                "jit() on torch: autograd cannot follow a compiled loop or branch, and a tensor requires a gradient. "
                "Call it under torch.no_grad(). For gradients, compile xp_keras.grad(f), or leave jit out."
            )
        with torch.no_grad():
            return run(*tensors)

    return checked


def apart(tensors: Sequence[Tensor]) -> list[Tensor]:
    """Loops and branches take and give only tensors that share no memory, and that keep their strides."""
    return [x.clone(memory_format=torch.contiguous_format) for x in tensors]


def closed(function: Kernel, examples: Sequence[Tensor]) -> tuple[Kernel, list[Tensor]]:
    """Return a body as a function of its inputs and then of the tensors in its closure, and those tensors."""
    unrecorded = proxy_tracing().disable_proxy_modes_tracing
    with unrecorded():
        inputs = apart([x.detach() for x in examples])
    with changed(recording=object()):
        module = reenter_make_fx(lambda *xs: apart(function(*xs)))(*inputs)
    graph, closure = module.graph, dict[str, Any]()
    first_step = next(node for node in graph.nodes if node.op != "placeholder")
    held = _held_by(module)
    with graph.inserting_before(first_step):
        for node in held:
            if node.target not in closure:
                closure[node.target] = graph.placeholder(f"closure_{len(closure)}")
            node.replace_all_uses_with(closure[node.target])
    for node in held:
        graph.erase_node(node)
    tensors = [getattr(module, name) for name in closure]
    body = torch.fx.GraphModule(module, graph)
    with unrecorded():
        copies = apart([x.detach() for x in tensors])
        before = write_counts(copies)
        body(*inputs, *copies)
    if write_counts(copies) != before:
        raise TracingError(
            "jit() on torch: the body of a loop or a branch cannot write to a tensor that was made outside it. "
            "Put the tensor in the carry, or return a changed copy."
        )
    return body, apart(tensors)
