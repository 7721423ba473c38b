"""`jit` on torch: the function is recorded, and Inductor compiles the record."""

import functools
import threading
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import torch
from torch import Tensor

from xp_keras._backends.torch import hooks
from xp_keras._backends.torch.fallbacks import insert_fallbacks
from xp_keras._backends.torch.recording import Record, recorded, without_unused
from xp_keras._backends.torch.strides import fix_strides
from xp_keras._backends.torch.tangents import fill_zero_tangents
from xp_keras._core.backend import Compiler, Program
from xp_keras._core.errors import TracingError, UnsupportedError, warn
from xp_keras._core.host import spans_overlap
from xp_keras._core.typing import Array, Kernel
from xp_keras._core.versions import is_at_least

#: An older Inductor has no options that keep a read behind a scatter, and integers wrapping.
_OLDEST = "2.12"
_CAN_COMPILE = is_at_least(torch, _OLDEST)
_PLAIN_TYPES = (Tensor, torch.nn.Parameter)
#: torch's tracer and its compiler keep their state in globals.
_COMPILING = threading.RLock()


def _warn_uncompiled(reason: str) -> None:
    warn(f"jit() on torch: the function runs uncompiled, since {reason}.")


def _overlap(tensors: Sequence[Tensor], written: Sequence[int]) -> bool:
    """Whether a tensor that is written to may share an element with another."""
    spans, places = [], set(written)
    for place, x in enumerate(tensors):
        if x.numel():
            reach = sum([(length - 1) * stride for length, stride in zip(x.shape, x.stride(), strict=True)])
            spans.append((x.data_ptr(), x.data_ptr() + (reach + 1) * x.element_size(), place in places))
    return spans_overlap(spans)


def _compiled(graph: Any, examples: Sequence[Tensor]) -> Kernel:
    # The bodies of loops and branches are graphs of their own.
    for part in graph.modules():
        if isinstance(part, torch.fx.GraphModule):
            for mend in (fill_zero_tangents, fix_strides, insert_fallbacks):
                mend(part.graph)
            part.recompile()
    return hooks.inductor(graph, examples)


class _Compiled:
    def __init__(self, program: Program, record: Record, examples: Sequence[Tensor]) -> None:
        self.record, self._has_flag, self.has_bodies = record, program.has_flag, program.bodies > 0
        self.forward = _compiled(record.forward, [*examples, *record.constants])
        self._backward: dict[tuple[bool, ...], Kernel] = {}
        self._run = self.forward if record.backward is None else functools.partial(_WithGradient.apply, self)

    def backward(self, is_given: tuple[bool, ...], *tensors: Tensor) -> Any:
        with _COMPILING:
            if is_given not in self._backward:
                self._backward[is_given] = _compiled(without_unused(self.record.backward, is_given), tensors)
        return self._backward[is_given](*tensors)

    def __call__(self, *inputs: Tensor) -> Any:
        constants, written = self.record.constants, self.record.written
        if not written:
            return self._run(*inputs, *constants)
        if _overlap([*inputs, *constants], written):
            # The graph takes them to be apart.
            return None
        before = {place: inputs[place].detach().clone() for place in written} if self._has_flag else {}
        outputs = self._run(*inputs, *constants)
        if before and outputs[-1]:
            for place, values in before.items():
                inputs[place].detach().copy_(values)
        return outputs


def _apart_from_views(outputs: Sequence[Tensor], inputs: Sequence[Tensor]) -> Sequence[Tensor]:
    """Autograd refuses a write to a view that a function returns, even if nothing else shares its memory."""
    if all([x._base is None for x in outputs]):
        return outputs
    holders = Counter([x.untyped_storage().data_ptr() for x in (*inputs, *outputs)])
    return [x.detach() if holders[x.untyped_storage().data_ptr()] == 1 else x for x in outputs]


class _WithGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, compiled: _Compiled, *inputs: Tensor) -> tuple[Tensor, ...]:
        has_gradient = compiled.record.has_gradient
        found = compiled.forward(*inputs)
        ctx.compiled, outputs = compiled, _apart_from_views(found[: len(has_gradient)], inputs)
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*found[len(has_gradient) :])
        ctx.mark_non_differentiable(*[x for x, has in zip(outputs, has_gradient, strict=True) if not has])
        return tuple(outputs)

    @staticmethod
    def backward(ctx: Any, *given: Tensor | None) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise UnsupportedError(
                "jit() on torch: autograd cannot differentiate a compiled function twice, as create_graph=True asks. "
                "Compile xp_keras.grad(f), or leave jit out."
            )
        record = ctx.compiled.record
        seeds = [x for x, has in zip(given, record.has_gradient, strict=True) if has]
        cotangents = [x.resolve_conj().resolve_neg().contiguous() for x in seeds if x is not None]
        found = ctx.compiled.backward(tuple([x is not None for x in seeds]), *ctx.saved_tensors, *cotangents)
        has_nan = ctx.compiled.has_bodies and any([x is not None and x.isnan().any() for x in found])
        if has_nan and all([x.isfinite().all() for x in cotangents]):
            raise TracingError(
                "jit() on torch: the gradient is NaN, and an unused result of a compiled loop or branch may be the "
                "cause. Pass such a result through xp.stop_gradient, or compile xp_keras.grad(f)."
            )
        return None, *found, *[None] * len(record.constants)


class TorchCompiler(Compiler):
    takes_closures = True
    is_reading_python = staticmethod(hooks.needs_shared_bodies)

    def signature(self, arrays: Sequence[Array]) -> Hashable:
        """Subclasses, other layouts, and torch's own transformations and tracers need to see each step."""
        if hooks.is_observed():
            return None
        if not _CAN_COMPILE:
            _warn_uncompiled(f"Inductor gives wrong values before torch {_OLDEST}. Upgrade torch")
            return None
        found: list[Hashable] = [hooks.modes()]
        for x in arrays:
            if type(x) not in _PLAIN_TYPES or not hooks.is_in_memory(x):
                return None
            found.append((x.shape, x.dtype, x.stride(), x.device, x.requires_grad and 1 + x.is_leaf))
        return tuple(found)

    def compile(self, program: Program, examples: Sequence[Array]) -> Kernel:
        with _COMPILING:
            record = recorded(program, examples)
            if record.obstacle is None:
                return _Compiled(program, record, examples)
        _warn_uncompiled(record.obstacle)
        return lambda *tensors: None
