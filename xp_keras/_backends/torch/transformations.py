"""torch's own gradients, maps, loops and branches."""

# Dynamo cannot evaluate the annotations of an inner function.
from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from xp_keras._backends.torch.hooks import LIMIT_OF_GRAD, LIMITS_OF_VMAP, control_flow, is_recording, is_transforming
from xp_keras._backends.torch.recording import apart, closed
from xp_keras._core.context import context
from xp_keras._core.errors import UnsupportedError
from xp_keras._core.transformations import (
    Arrays,
    Branch,
    DiffersBetweenRows,
    NeedsTracers,
    Split,
    Step,
    Transformations,
)
from xp_keras._core.typing import Array, Dim
from xp_keras._core.versions import is_at_least


def _check_recording(name: str) -> None:
    if is_transforming() or not is_recording():
        raise NeedsTracers(
            f"{name}() on torch: torch.func cannot take it through a transformation, nor can it run on tensors without "
            "values. Use xp_keras.grad, xp_keras.vmap and xp_keras.jit."
        )


class TorchTransformations(Transformations):
    def is_compiling(self) -> bool:
        return is_recording()

    def gradient(self, function: Split, inputs: Arrays) -> tuple[Arrays, Arrays, Arrays]:
        def with_others(tensors: Arrays) -> tuple[Tensor, Arrays]:
            # A write must reach neither a leaf nor the caller.
            (number,), others = function([x.clone() for x in tensors])
            return number, list(others)

        context.gradients += 1
        try:
            found, (number, others) = torch.func.grad_and_value(with_others, has_aux=True)(list(inputs))
        except RuntimeError as failure:
            if LIMIT_OF_GRAD not in str(failure):
                raise
            raise NeedsTracers from None
        finally:
            context.gradients -= 1
        # Gradients may be broadcast, or be one tensor.
        return [number], others, apart([x.conj() for x in found])

    def mapped(self, function: Split, inputs: Arrays) -> tuple[Arrays, Arrays]:
        def of_rows(rows: Arrays) -> Any:
            results, shared = function([x.clone() for x in rows])
            # torch refuses a list that is empty.
            return [rows[0], *results], [torch.zeros(()), *shared]

        if 0 in inputs[0].shape:
            raise NeedsTracers
        try:
            results, shared = torch.func.vmap(of_rows, out_dims=(0, None))(list(inputs))  # type: ignore[arg-type]
        except (ValueError, RuntimeError) as failure:
            if "out_dim is None" in str(failure):
                raise DiffersBetweenRows from None
            if isinstance(failure, NeedsTracers) or not any([text in str(failure) for text in LIMITS_OF_VMAP]):
                raise
            raise NeedsTracers from None
        return apart(results[1:]), shared[1:]

    def scan(self, step: Step, init: Arrays, xs: Arrays, length: Dim, reverse: bool) -> tuple[Arrays, Arrays]:
        _check_recording("scan")
        if not is_at_least(torch, "2.8"):
            raise UnsupportedError("scan() on torch: this release cannot compile it. Upgrade torch, or leave jit out.")
        # It needs a carry and an input.
        spare = torch.zeros(length, device=next(iter((*init, *xs)), torch.zeros(())).device)
        carry, inputs = list(init) or [spare[0]], [x.flip(0) if reverse else x for x in xs] or [spare]

        counts: list[int] = []

        def flat(*tensors: Tensor) -> list[Tensor]:
            after, ys = step(tensors[: len(init)], tensors[len(carry) :][: len(xs)])
            counts.append(len(ys))
            # Inductor fails on a scan with one result.
            return [*(after if init else tensors[:1]), *(ys if len(carry) + len(ys) > 1 else [spare.new_zeros(())])]

        body, closure = closed(flat, [*carry, *[x[0] for x in inputs]])
        found = control_flow("scan")(body, apart(carry), apart(inputs), tuple(closure))
        return found[: len(init)], [y.flip(0) if reverse else y for y in found[len(carry) :][: counts[0]]]

    def while_loop(self, goes_on: Callable[[Arrays], Array], step: Callable[[Arrays], Arrays], init: Arrays) -> Any:
        _check_recording("while_loop")
        (test, for_test), (body, for_body) = closed(lambda *xs: [goes_on(xs)], init), closed(lambda *xs: step(xs), init)
        cut = len(init) + len(for_test)
        return control_flow("while_loop")(
            lambda *xs: test(*xs[:cut])[0],
            lambda *xs: tuple(body(*xs[: len(init)], *xs[cut:])),
            tuple(apart(init)),
            (*for_test, *for_body),
        )

    def cond(self, pred: Array, if_true: Branch, if_false: Branch) -> Any:
        _check_recording("cond")
        (first, for_first), (second, for_second) = closed(if_true, []), closed(if_false, [])
        cut = len(for_first)
        return control_flow("cond")(
            pred, lambda *xs: tuple(first(*xs[:cut])), lambda *xs: tuple(second(*xs[cut:])), (*for_first, *for_second)
        )
