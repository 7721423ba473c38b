"""torch's own gradients, maps, loops and branches."""

# Dynamo cannot evaluate the annotations of an inner function.
from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor

from xp_keras._backends.torch import autograd_loops
from xp_keras._backends.torch.derivatives import with_derivative
from xp_keras._backends.torch.hooks import (
    GRADIENTS,
    control_flow,
    is_mapped,
    is_recording,
    is_transforming,
    leaves_behind,
    may_be_differentiated,
    spend,
)
from xp_keras._backends.torch.modes import Batching, Differentiating, InForwardMode
from xp_keras._backends.torch.recording import Closed, apart, closed
from xp_keras._backends.torch.threads import InOneThread
from xp_keras._core.context import changed, context
from xp_keras._core.dynamo import is_dynamo_tracing
from xp_keras._core.errors import UnsupportedError
from xp_keras._core.transformations import (
    Arrays,
    Branch,
    DiffersBetweenRows,
    PullBack,
    Split,
    Step,
    Transformations,
    needs_tracers,
)
from xp_keras._core.typing import Array, Dim, Kernel
from xp_keras._operands.loops import chosen


def _check_recording(name: str) -> None:
    if is_transforming() or context.gradients or not is_recording():
        raise needs_tracers(f"torch cannot take a {name} on traced values through its own transformations")


def _constants(*bodies: Closed) -> tuple[Tensor, ...]:
    return tuple(apart([x.detach() for body in bodies for x in body.closure]))


def _watched_by(mode: type[Any]) -> AbstractContextManager[object]:
    return nullcontext() if is_dynamo_tracing() else mode()


def _by_autograd(function: Kernel, inputs: Arrays, once: bool) -> Any:
    """Do what `torch.func.vjp` does. That would overlook the steps of other threads."""
    was_enabled = torch.is_grad_enabled()
    with torch.enable_grad():
        sources = [x if x.requires_grad and was_enabled else x.detach().requires_grad_() for x in inputs]
        own = [x.view_as(x) for x in sources]
        outputs, others = function(own)
    for source, x in zip(sources, inputs, strict=True):
        if source is not x:
            spend(source)
    is_followed = was_enabled and bool(
        any([x.requires_grad for x in inputs]) or leaves_behind([*outputs, *others], own)
    )

    def pull_back(given: Arrays) -> Any:
        is_live, found = [y.requires_grad for y in outputs], [None] * len(own)
        is_nested = torch.is_grad_enabled() and (is_followed or any([x.requires_grad for x in given]))
        if any(is_live) and own:
            # Without `retain_graph`, the steps that an enclosing `grad` shares with this one would be freed.
            options = {"retain_graph": is_nested or not once, "create_graph": is_nested, "allow_unused": True}
            found = torch.autograd.grad(chosen(outputs, is_live), own, chosen(given, is_live), **options)  # type: ignore[assignment]
        return ([torch.zeros_like(x) if each is None else each for x, each in zip(inputs, found, strict=True)],)

    results = [[x if is_followed else x.detach() for x in each] for each in (outputs, others)]
    return results[0], pull_back, results[1]


class _InGrad(changed):
    def __init__(self) -> None:
        super().__init__(gradients=context.gradients + 1)

    def __enter__(self) -> None:
        GRADIENTS.append(None)
        super().__enter__()

    def __exit__(self, *failure: object) -> None:
        super().__exit__()
        GRADIENTS.pop()


def _on_copies(function: Split, mode: type[Any]) -> Kernel:
    def run(tensors: Arrays) -> tuple[Arrays, Arrays]:
        # A recording refuses what another thread has computed.
        may_stray = not (is_dynamo_tracing() or is_recording()) and is_transforming()
        with InOneThread() if may_stray else nullcontext():
            # A write must reach neither a leaf nor the caller.
            copies = [x.clone() for x in tensors]
            with _watched_by(mode):
                outputs, others = function(copies)
        return list(outputs), list(others)

    return run


class TorchTransformations(Transformations):
    def may_need_tracers(self) -> bool:
        return not is_dynamo_tracing()

    def can_loop(self) -> bool:
        return is_recording() and not (is_transforming() or context.gradients)

    def is_compiling(self) -> bool:
        return is_recording()

    may_differentiate = staticmethod(may_be_differentiated)
    with_derivative = staticmethod(with_derivative)

    def vjp(self, function: Split, inputs: Arrays, once: bool) -> tuple[Arrays, Arrays, PullBack]:
        run = _on_copies(function, Differentiating)
        with _InGrad():
            if is_dynamo_tracing() or is_transforming() or torch.is_inference_mode_enabled():
                outputs, back, others = torch.func.vjp(run, list(inputs), has_aux=True)  # type: ignore[misc]
            else:
                outputs, back, others = _by_autograd(run, inputs, once)

        def pull_back(given: Arrays) -> Arrays:
            try:
                with _InGrad():
                    (found,) = back([x.conj() for x in given])
            except UnsupportedError:
                raise
            except RuntimeError as failure:
                raise needs_tracers(
                    "torch cannot go back through its steps, as after a write to an operand"
                ) from failure
            # Gradients may be broadcast, or be one tensor.
            return apart([x.conj() for x in found])

        # The way back may read a result, which the caller may write to first.
        return outputs if once else apart(outputs), others, pull_back

    def jvp(self, function: Split, inputs: Arrays, tangents: Arrays) -> tuple[Arrays, Arrays, Arrays]:
        def run(tensors: Arrays) -> tuple[Arrays, Arrays]:
            outputs, others = _on_copies(function, InForwardMode)(tensors)
            # torch refuses a list that is empty.
            return [tensors[0], *outputs], others

        with _InGrad():
            # It also refuses a broadcast tensor.
            outputs, found, others = torch.func.jvp(run, (apart(inputs),), (apart(tangents),), has_aux=True)  # type: ignore[misc]
        return outputs[1:], others, apart(found[1:])

    def mapped(self, function: Split, inputs: Arrays) -> tuple[Arrays, Arrays]:
        def of_rows(rows: Arrays) -> Any:
            with _watched_by(Batching):
                results, shared = function([x.clone() for x in rows])
            if not is_dynamo_tracing() and any(map(is_mapped, shared)):
                raise DiffersBetweenRows
            # torch refuses a list that is empty.
            return [rows[0], *results], [torch.zeros(()), *shared]

        # With None, torch would refuse a result that an enclosing map batches.
        has_rows = inputs[0].shape[0] > 0
        results, shared = torch.func.vmap(of_rows, out_dims=(0, 0 if has_rows else None))(list(inputs))  # type: ignore[arg-type]
        return apart(results[1:]), [x[0] if has_rows else x for x in shared[1:]]

    def scan(self, step: Step, init: Arrays, xs: Arrays, length: Dim, reverse: bool) -> tuple[Arrays, Arrays]:
        _check_recording("scan")
        # It needs a carry and an input.
        spare = torch.zeros(length, device=next(iter((*init, *xs)), torch.zeros(())).device)
        carry, inputs = list(init) or [spare[0]], [x.flip(0) if reverse else x for x in xs] or [spare]

        counts: list[int] = []

        def flat(*tensors: Tensor) -> list[Tensor]:
            after, ys = step(tensors[: len(init)], tensors[len(carry) :][: len(xs)])
            counts.append(len(ys))
            # Inductor fails on a scan with one result.
            return [*(after if init else tensors[:1]), *(ys if len(carry) + len(ys) > 1 else [spare.new_zeros(())])]

        body = closed(flat, [*carry, *[x[0] for x in inputs]])
        if autograd_loops.is_followed(*carry, *inputs, *body.closure):
            found = autograd_loops.scan(flat, body, carry, inputs, length)
        else:
            found = control_flow("scan")(body.graph, apart(carry), apart(inputs), tuple(apart(body.closure)))
        return found[: len(init)], [y.flip(0) if reverse else y for y in found[len(carry) :][: counts[0]]]

    def while_loop(self, goes_on: Callable[[Arrays], Array], step: Callable[[Arrays], Arrays], init: Arrays) -> Any:
        _check_recording("while_loop")
        test, body = closed(lambda *xs: [goes_on(xs)], init), closed(lambda *xs: step(xs), init)
        if autograd_loops.is_followed(*init, *body.closure):
            return autograd_loops.while_loop(test, lambda *xs: step(xs), body, init)
        cut = len(init) + len(test.closure)
        return control_flow("while_loop")(
            lambda *xs: test.graph(*xs[:cut])[0],
            lambda *xs: tuple(body.graph(*xs[: len(init)], *xs[cut:])),
            tuple(apart(init)),
            _constants(test, body),
        )

    def cond(self, pred: Array, if_true: Branch, if_false: Branch) -> Any:
        _check_recording("cond")
        first, second = closed(if_true, []), closed(if_false, [])
        if autograd_loops.is_followed(*first.closure, *second.closure):
            return autograd_loops.cond(pred, (if_true, if_false), (first, second))
        cut = len(first.closure)
        return control_flow("cond")(
            pred,
            lambda *xs: tuple(first.graph(*xs[:cut])),
            lambda *xs: tuple(second.graph(*xs[cut:])),
            _constants(first, second),
        )
