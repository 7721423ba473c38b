"""Recording a function on fake tensors, with the steps by which autograd would go back through it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from xp_keras._backends.torch.hooks import (
    fake_like,
    is_fake,
    leaves_behind,
    new_recording,
    one_leads_to_another,
    proxy_tracing,
    reenter_make_fx,
    write_counts,
)
from xp_keras._backends.torch.modes import Recording
from xp_keras._core.backend import Program
from xp_keras._core.errors import TracingError
from xp_keras._core.typing import Kernel


class Record(NamedTuple):
    #: Takes the inputs and then the `constants`. Returns the outputs, and then the residuals for `backward`.
    forward: Any
    constants: list[Tensor]
    #: The places of the inputs that it writes to.
    written: list[int]
    #: For each output, whether it has a gradient.
    has_gradient: list[bool]
    #: Takes the residuals and the gradients by those outputs, and returns a gradient or None for each input.
    backward: Any = None
    #: Why autograd would not see in the graph what it sees in the function, if that is so.
    obstacle: str | None = None


def _obstacle(inputs: Sequence[Tensor], outputs: Sequence[Tensor], written: Sequence[int]) -> str | None:
    if any([inputs[place].grad_fn is not None for place in written]):
        return "it writes to a tensor from outside whose history autograd keeps"
    if not all(map(is_fake, leaves_behind(outputs))):
        return "a tensor that requires a gradient reaches autograd unrecorded. Pass it as an argument"
    if torch.is_grad_enabled() and one_leads_to_another(outputs):
        return (
            "one result is computed from another, and autograd would not see that in a compiled call. Return "
            "xp.stop_gradient(x) for a result that needs no gradient, or compile xp_keras.grad(f)"
        )
    return None


def recorded(program: Program, examples: Sequence[Tensor]) -> Record:
    found: dict[str, Any] = {}

    def joint(*given: Tensor) -> Any:
        # Only a tensor with a history takes writes, as the one that it stands for does.
        inputs = [
            x if like.is_leaf or not torch.is_grad_enabled() else x.clone()
            for x, like in zip(given, examples, strict=True)
        ]
        first, before = len(inputs) - len(program.closure), [x._version for x in inputs]
        mode = Recording({id(x): (x, traced) for x, traced in zip(program.closure, inputs[first:], strict=True)})
        asked = [x.requires_grad for x in inputs]
        with mode:
            outputs = mode.traced(program(*inputs[:first]))
        written = [place for place, x in enumerate(inputs) if x._version != before[place]]
        has_gradient = [x.requires_grad and torch.is_grad_enabled() for x in outputs]
        obstacle = mode.obstacle or _obstacle(inputs, outputs, written)
        if asked != [x.requires_grad for x in inputs]:
            obstacle = obstacle or "it changes whether a tensor from outside requires a gradient"
        found.update(written=written, has_gradient=has_gradient, obstacle=obstacle)
        differentiable = [x for x, has in zip(outputs, has_gradient, strict=True) if has]
        if found["obstacle"] or not differentiable:
            return outputs
        cotangents = [torch.empty(x.shape, dtype=x.dtype, device=x.device) for x in differentiable]
        wanted = [x for x in given if x.requires_grad]
        gradients = iter(torch.autograd.grad(differentiable, wanted, cotangents, allow_unused=True))
        return [*outputs, *cotangents, *[next(gradients) if x.requires_grad else None for x in given]]

    is_grad_enabled, random_state = torch.is_grad_enabled(), torch.get_rng_state()
    # Inference mode would not count the writes.
    with new_recording(), torch.inference_mode(False), torch.set_grad_enabled(is_grad_enabled):
        module = proxy_tracing().make_fx(joint, tracing_mode="fake")(
            *fake_like(examples, has_gradients=is_grad_enabled)
        )
    if not torch.equal(random_state, torch.get_rng_state()):
        # Fake tensors draw nothing.
        found["obstacle"] = "it sets the seed of torch's generator"
    if module.graph.find_nodes(op="call_function", target=torch.ops.aten.mkldnn_rnn_layer_backward.default):
        found["obstacle"] = "oneDNN's LSTM keeps what its gradient needs only under autograd"
    module.graph.eliminate_dead_code()
    constants = _lift_constants(module, program.closure)
    count, cotangents = len(found["has_gradient"]), sum(found["has_gradient"])
    nodes = list(module.graph.nodes)
    results = [*torch.fx.node.map_arg(nodes[-1].args[0], lambda node: node)]
    inputs = [node for node in nodes if node.op == "placeholder"]
    if len(results) == count:
        return Record(_part(module, inputs, nodes[len(inputs) : -1], results), constants, **found)
    seeds, turn = results[count : count + cotangents], nodes.index(results[count])
    back, gradients = [node for node in nodes[turn:-1] if node not in seeds], results[count + cotangents :]
    needed = {*gradients, *[operand for node in back for operand in node.all_input_nodes]}
    residuals = [node for node in nodes[:turn] if node in needed]
    forward = _part(module, inputs, nodes[len(inputs) : turn], [*results[:count], *residuals])
    return Record(forward, constants, backward=_part(module, [*residuals, *seeds], back, gradients), **found)


def without_unused(backward: Any, is_given: Sequence[bool]) -> Any:
    """Return the backward pass for a loss that only some outputs lead to. It takes the gradients by those alone.

    As in autograd, the steps of the others do not run. Zeros in their place would meet infinite slopes, and give NaN.
    """
    nodes = list(backward.graph.nodes)
    inputs = [node for node in nodes if node.op == "placeholder"]
    seeds = dict(zip(inputs[-len(is_given) :], is_given, strict=True))
    # For each step that depends on a seed, whether on one that is given.
    is_live = dict(seeds)
    for node in nodes[len(inputs) : -1]:
        if sources := [is_live[each] for each in node.all_input_nodes if each in is_live]:
            is_live[node] = any(sources)
    graph = torch.fx.Graph()
    new = {node: graph.node_copy(node) for node in inputs if seeds.get(node, True)}

    def operand(node: Any) -> Any:
        if node not in new:
            like = node.meta["val"]
            options = {"dtype": like.dtype, "device": like.device}
            new[node] = graph.call_function(torch.ops.aten.zeros.default, (tuple(like.shape),), options)
        return new[node]

    for node in nodes[len(inputs) : -1]:
        if is_live.get(node, True):
            new[node] = graph.node_copy(node, operand)
    graph.output(tuple([new[node] if node and is_live.get(node, True) else None for node in nodes[-1].args[0]]))
    return torch.fx.GraphModule(backward, graph)


def _part(module: Any, inputs: Sequence[Any], steps: Sequence[Any], outputs: Sequence[Any]) -> Any:
    graph = torch.fx.Graph()
    new = {node: graph.placeholder(f"input_{place}") for place, node in enumerate(inputs)}
    for node in inputs:
        new[node].meta = dict(node.meta)
    for node in steps:
        new[node] = graph.node_copy(node, new.__getitem__)
    graph.output(tuple([node and new[node] for node in outputs]))
    return torch.fx.GraphModule(module, graph)


def _held_by(module: Any) -> list[Any]:
    """Return the nodes that read tensors which are no inputs."""
    reads = [node for node in module.graph.nodes if node.op == "get_attr"]
    return [node for node in reads if isinstance(getattr(module, node.target), Tensor)]


def _lifted(module: Any, reads: Sequence[Any], inputs: dict[int, Any]) -> list[Tensor]:
    """Make further inputs of the tensors that these nodes read, unless they are among `inputs` by their ids."""
    graph, tensors = module.graph, list[Tensor]()
    with graph.inserting_before(next(node for node in graph.nodes if node.op != "placeholder")):
        for node in reads:
            x = getattr(module, node.target)
            if id(x) not in inputs:
                inputs[id(x)] = graph.placeholder(f"held_{len(tensors)}")
                tensors.append(x)
            node.replace_all_uses_with(inputs[id(x)])
    for node in reads:
        graph.erase_node(node)
    return tensors


def _is_literal(module: Any, node: Any) -> bool:
    is_fresh = all([user.target is torch.ops.aten.lift_fresh_copy.default for user in node.users])
    # Inductor cannot lower a short constant of these dtypes.
    return is_fresh and getattr(module, node.target).dtype not in (torch.uint16, torch.uint32, torch.uint64)


def _lift_constants(module: Any, closure: Sequence[Tensor]) -> list[Tensor]:
    """Inductor would take any tensor in the graph for a constant, also one that is written to later."""
    inputs = [node for node in module.graph.nodes if node.op == "placeholder"]
    known = {id(x): node for x, node in zip(closure[::-1], inputs[::-1], strict=False)}
    constants = _lifted(module, [node for node in _held_by(module) if not _is_literal(module, node)], known)
    if any(map(is_fake, constants)):
        raise TracingError(
            "jit() on torch: the function uses a traced array that was computed in another thread or another trace. "
            "Compute it in the function, or pass it as an argument."
        )
    return constants


def apart(tensors: Sequence[Tensor]) -> list[Tensor]:
    """Loops and branches take and give only tensors that share no memory, and that keep their strides."""
    return [x.clone(memory_format=torch.contiguous_format) for x in tensors]


class Closed(NamedTuple):
    #: A body as a function of its inputs, and then of the tensors in its closure.
    graph: Any
    closure: list[Tensor]


def closed(function: Kernel, examples: Sequence[Tensor]) -> Closed:
    unrecorded = proxy_tracing().disable_proxy_modes_tracing
    with unrecorded():
        inputs = apart([x.detach() for x in examples])
    with new_recording():
        module = reenter_make_fx(lambda *xs: apart(function(*xs)))(*inputs)
    # A step that has raised is in the record too, even if the body went on without it.
    module.graph.eliminate_dead_code()
    tensors = _lifted(module, _held_by(module), {})
    body = torch.fx.GraphModule(module, module.graph)
    with unrecorded():
        copies = apart([x.detach() for x in tensors])
        before = write_counts(copies)
        body(*inputs, *copies)
    if write_counts(copies) != before:
        raise TracingError(
            "jit() on torch: the body of a loop or a branch cannot write to a tensor that was made outside it. "
            "Put the tensor in the carry, or return a changed copy."
        )
    return Closed(body, tensors)
