"""Compiling a function whose tensors may overlap in memory."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

import torch
from torch import Tensor

from xp_keras._core.errors import TracingError
from xp_keras._core.typing import Kernel

_OVERLAPS_KEPT = 8
# Dynamo raises an error of its own, which quotes ours.
_QUOTED_REFUSAL = re.compile(r"""raised exception TracingError\((['"])(.*)\1\)""")


def _compiled(function: Kernel) -> Kernel:
    def entry(*tensors: Tensor) -> Any:
        return function(*tensors)

    # Dynamo keeps at most eight graphs for one code object, for as long as that lives.
    entry.__code__ = entry.__code__.replace()
    return torch.compile(entry, fullgraph=True, dynamic=False)


def _overlap(tensors: Sequence[Tensor]) -> Hashable:
    """Describe the tensors whose memory overlaps that of an earlier one in address."""
    spans = []
    for place, x in enumerate(tensors):
        try:
            start = x.data_ptr()
        except RuntimeError:  # a wrapper, with no memory of its own
            continue
        if start:
            reach = sum([(length - 1) * stride for length, stride in zip(x.shape, x.stride(), strict=True)])
            spans.append((start, start + (reach + 1) * x.element_size(), place))
    found, end, last = [], 0, 0
    for start, stop, place in sorted(spans):
        if start < end:
            found.append((last, place, tensors[last].storage_offset(), tensors[place].storage_offset()))
        if stop > end:
            end, last = stop, place
    return tuple(found)


def _write_counts(tensors: Sequence[Tensor]) -> list[int] | None:
    return None if any([x.is_inference() for x in tensors]) else [x._version for x in tensors]


class CompiledFunction:
    """A graph that writes to its inputs is right only for the overlap it was traced with, which Dynamo can miss."""

    def __init__(self, function: Kernel) -> None:
        self._function = function
        self._graphs: dict[Hashable, Kernel] = {}
        self._read_only: Kernel | None = None

    def __call__(self, *tensors: Tensor) -> Any:
        if self._read_only is not None:
            return self._read_only(*tensors)
        overlap = _overlap(tensors)
        if overlap in self._graphs:
            return self._graphs[overlap](*tensors)
        if overlap and len(self._graphs) >= _OVERLAPS_KEPT:
            return self._function(*tensors)
        graph, before = _compiled(self._function), _write_counts(tensors)
        try:
            result = graph(*tensors)
        except RuntimeError as failure:
            refusal = _QUOTED_REFUSAL.search(str(failure))
            if refusal is None:
                raise
            raise TracingError(refusal[2]) from failure
        self._graphs[overlap] = graph
        if before is not None and before == _write_counts(tensors):
            self._read_only = graph
        return result
