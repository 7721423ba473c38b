"""Compiling a function whose tensors may overlap in memory."""

import re
import warnings
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from xp_keras._backends.torch.barriers import COMPUTING_ONCE
from xp_keras._backends.torch.hooks import (
    LIMIT_OF_GRAD,
    LIMITS_OF_VMAP,
    is_dynamos_limit,
    keeping_reads_after_writes,
    needed_guards,
    write_counts,
)
from xp_keras._core.backend import HasLoops
from xp_keras._core.errors import PUBLIC_LAYERS, UNKNOWN_FUNCTION, TracingError
from xp_keras._core.typing import Kernel
from xp_keras._core.versions import is_at_least

# Dynamo raises an error of its own, which quotes ours.
_QUOTED_REFUSAL = re.compile(r"""raised exception TracingError\((['"])(.*)\1\)""")
# That of torch 2.7 names only its class.
_UNQUOTED_REFUSAL = re.compile(r"raised exception .*TracingError")
_ANY_REFUSAL = (
    "jit() on torch: a step needs values, as where its result's shape depends on the values, and a traced array has "
    "none. Keep the shape fixed with xp.where, or do that outside the compiled function. A newer torch names the step."
)
# Before torch 2.14, Dynamo follows these two on tensors only.
_UNTRACED_OPERATOR = re.compile(r"trace builtin operator `(i?matmul|invert)` with argument types .*TorchArray")
# Beside loops, these need our own `grad` or `vmap`, which Dynamo cannot follow.
_NEEDS_RECORDING = ("loop_that_needs_xp_keras_jit", *LIMITS_OF_VMAP, LIMIT_OF_GRAD)
_PUBLIC_PATHS = tuple(str(Path(__file__).parents[3].joinpath(*layer.split("."))) for layer in PUBLIC_LAYERS)


def _compiled(function: Kernel) -> Kernel:
    def entry(*tensors: Tensor) -> Any:
        return function(*tensors)

    # Dynamo keeps at most eight graphs for one code object, for as long as that lives.
    entry.__code__ = entry.__code__.replace()
    options: dict[str, Any] = {"guard_filter_fn": needed_guards} if is_at_least(torch, "2.8") else {}
    options |= COMPUTING_ONCE
    if is_at_least(torch, "2.12") and not is_at_least(torch, "2.14"):
        options |= keeping_reads_after_writes()
    return torch.compile(entry, fullgraph=True, dynamic=False, options=options)


def _called(failure: RuntimeError) -> str:
    """Return the name of the function of ours that the traced code was calling."""
    frames = getattr(failure, "real_stack", ())
    return next((frame.name for frame in frames if frame.filename.startswith(_PUBLIC_PATHS)), UNKNOWN_FUNCTION)


def _lack_of_this_release(failure: RuntimeError) -> str | None:
    if _UNTRACED_OPERATOR.search(str(failure)):
        return "cannot trace @ or ~ on the array class. Use xp.matmul and xp.bitwise_invert, or torch 2.14."
    if is_dynamos_limit(failure) and not is_at_least(torch, "2.11"):
        return f"cannot trace it ({str(failure).splitlines()[0]}). Pass plain tensors, or use torch 2.11 or later."
    return None


def _overlap(tensors: Sequence[Tensor]) -> bool:
    """Whether two tensors may share an element. Dynamo itself tells apart one that is passed twice."""
    spans = []
    for x in {id(x): x for x in tensors}.values():
        try:
            start = x.data_ptr()
        except RuntimeError:  # a wrapper, with no memory of its own
            continue
        if start:
            reach = sum([(length - 1) * stride for length, stride in zip(x.shape, x.stride(), strict=True)])
            spans.append((start, start + (reach + 1) * x.element_size()))
    return any(later[0] < earlier[1] for earlier, later in pairwise(sorted(spans)))


class CompiledFunction:
    """Inductor gets writes to overlapping inputs wrong, so those run uncompiled until a call has shown no write."""

    def __init__(self, function: Kernel) -> None:
        self._function, self._graph = function, _compiled(function)
        self._may_write = True

    def __call__(self, *tensors: Tensor) -> Any:
        before = write_counts(tensors) if self._may_write else None
        try:
            result = (self._function if self._may_write and _overlap(tensors) else self._graph)(*tensors)
        except RuntimeError as failure:
            if any([text in str(failure) for text in _NEEDS_RECORDING]):
                raise HasLoops from None
            if refusal := _QUOTED_REFUSAL.search(str(failure)):
                raise TracingError(refusal[2].replace(UNKNOWN_FUNCTION, _called(failure), 1)) from failure
            if _UNQUOTED_REFUSAL.search(str(failure)):
                raise TracingError(_ANY_REFUSAL) from failure
            if self._graph is self._function or (lack := _lack_of_this_release(failure)) is None:
                raise
            warnings.warn(f"jit() on torch: the function runs uncompiled, since this release {lack}", stacklevel=7)
            self._graph = self._function
            return self(*tensors)
        if before is not None and before == write_counts(tensors):
            self._may_write = False
        return result
