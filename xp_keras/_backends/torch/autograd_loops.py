"""Compiled loops and branches that autograd follows from outside.

A body is recorded a second time, with autograd's way back through it. The shared derivatives of loops do the rest.
"""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from xp_keras._backends.torch.derivatives import with_derivative
from xp_keras._backends.torch.hooks import leaves_behind
from xp_keras._backends.torch.modes import RECORDINGS
from xp_keras._backends.torch.recording import Closed, apart, closed
from xp_keras._core.transformations import Arrays, Derivative
from xp_keras._core.typing import Kernel, Namespace
from xp_keras._derivatives import control
from xp_keras._operands.loops import chosen, in_parts, spread


def is_followed(*tensors: Tensor) -> bool:
    return torch.is_grad_enabled() and any([x.requires_grad for x in tensors])


def _are_floats(tensors: Arrays) -> list[bool]:
    return [x.is_floating_point() or x.is_complex() for x in tensors]


def _body(function: Kernel, examples: Arrays, recorded: Closed) -> control.Body:
    """Return it as a function of its closure and then its inputs."""
    mode, closure = RECORDINGS[-1], recorded.closure
    has = [*[x.requires_grad for x in closure], *_are_floats(examples)]
    with torch.no_grad():
        outputs = [x.meta["val"] for x in recorded.graph.graph.output_node().args[0]]
        seeds = [torch.zeros(x.shape, dtype=x.dtype, device=x.device) for x in chosen(outputs, _are_floats(outputs))]

    def back(*tensors: Tensor) -> Arrays:
        inputs, given = in_parts(tensors, len(examples))
        with torch.enable_grad():
            leaves = [x.detach().requires_grad_(flag) for x, flag in zip((*closure, *inputs), has, strict=True)]
            with mode.substituting(closure, leaves):
                found = apart(function(*apart(leaves[len(closure) :])))
        if not set(map(id, leaves_behind(found))) <= set(map(id, leaves)):
            mode.obstacle = "a tensor that requires a gradient reaches a loop or a branch unrecorded. Carry it"
        floats, wanted = chosen(found, _are_floats(found)), chosen(leaves, has)
        is_live = [x.requires_grad for x in floats]
        if not any(is_live):
            return [torch.zeros_like(x) for x in wanted]
        conjugates = [x.conj().resolve_conj() for x in chosen(given, is_live)]
        gradients = torch.autograd.grad(chosen(floats, is_live), wanted, conjugates, materialize_grads=True)
        return [x.conj().resolve_conj() for x in gradients]

    backward = closed(back, [*examples, *seeds]) if any(has) else None

    def run(arrays: Arrays) -> Arrays:
        return list(recorded.graph(*apart(arrays[len(closure) :]), *apart(arrays[: len(closure)])))

    def pull(arrays: Arrays, given: Arrays, wanted: Sequence[bool]) -> Arrays:
        if backward is None:
            return [None] * len(arrays)
        pairs = zip(chosen(given, _are_floats(outputs)), seeds, strict=True)
        cotangents = [zeros if x is None else x for x, zeros in pairs]
        return spread(backward.graph(*apart([*arrays[len(closure) :], *cotangents, *backward.closure])), has)

    return control.Body(run, pull)


def _followed(inputs: Arrays, forward: Callable[[Namespace, Arrays], tuple[Arrays, control.Pull]]) -> list[Tensor]:
    """The way back is taken in the same record, so it may close over the tensors of the way forward."""
    xp = sys.modules["xp_keras.torch"]
    with torch.no_grad():
        outputs, way_back = forward(xp, [x.detach() for x in inputs])
    is_output, is_input = _are_floats(outputs), _are_floats(inputs)

    def pull(xp: Namespace, arrays: Arrays, given: Arrays, wanted: Sequence[bool]) -> Arrays:
        return chosen(way_back(spread(given, is_output), [*map(bool, spread(wanted, is_input))]), is_input)

    if not any(is_output):
        return list(outputs)
    arrays = [*chosen(outputs, is_output), *chosen(inputs, is_input)]
    found = spread(with_derivative(xp, Derivative(sum(is_output), sum(is_input), None, pull), arrays), is_output)
    return [x if new is None else new for x, new in zip(outputs, found, strict=True)]


def scan(function: Kernel, recorded: Closed, init: Arrays, xs: Arrays, length: int) -> list[Tensor]:
    body = _body(function, [*init, *[x[0] for x in xs]], recorded)

    def forward(xp: Namespace, arrays: Arrays) -> Any:
        closure, init, xs = in_parts(arrays, len(recorded.closure), carried)
        outputs, history = control.scan_with_history(xp, body, closure, init, xs, length, False)
        return outputs, lambda *given: control.scan_back(xp, body, closure, init, xs, length, False, history, *given)

    carried = len(init)
    return _followed([*recorded.closure, *init, *xs], forward)


def while_loop(test: Closed, function: Kernel, recorded: Closed, init: Arrays) -> list[Tensor]:
    body = _body(function, init, recorded)

    def forward(xp: Namespace, arrays: Arrays) -> Any:
        (closure, init), for_test = in_parts(arrays, len(recorded.closure)), apart(test.closure)
        count, last = control.counted_loop(xp, lambda now: test.graph(*now, *for_test)[0], body, closure, init)
        return last, lambda *given: control.while_back(xp, body, closure, init, count, *given)

    return _followed([*recorded.closure, *init], forward)


def cond(pred: Tensor, functions: Sequence[Kernel], branches: Sequence[Closed]) -> list[Tensor]:
    bodies = [_body(function, [], recorded) for function, recorded in zip(functions, branches, strict=True)]

    def forward(xp: Namespace, arrays: Arrays) -> Any:
        first, second = closures = in_parts(arrays, len(branches[0].closure))
        outputs = xp._backend.transformations.cond(pred, lambda: bodies[0].run(first), lambda: bodies[1].run(second))
        return outputs, lambda *given: control.cond_back(xp, pred, bodies, closures, *given)

    return _followed([*branches[0].closure, *branches[1].closure], forward)
