"""DTensor: a tensor that is sharded or replicated over a mesh of processes. torch does all the communicating."""

import math
import sys
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import COMPLEX
from xp_keras._core.trees import Partition, map_arrays
from xp_keras._core.typing import DType, Kernel, Namespace, Scalar, Shape
from xp_keras._primitives.primitive import PRIMITIVES

_MODULE = "torch.distributed.tensor"
# The collectives lack these dtypes, and move the same bits as others.
_SENT_AS = {torch.int16: torch.half, torch.uint16: torch.half, torch.uint32: torch.int32, torch.uint64: torch.int64}


def is_distributed(x: object) -> bool:
    # Nobody has a DTensor before importing its module, which takes a second.
    return type(x) is not Tensor and _MODULE in sys.modules and isinstance(x, sys.modules[_MODULE].DTensor)


@dataclass(frozen=True)
class OnMesh:
    """The device of a DTensor. An array made there is replicated, unless it has the shape of that DTensor."""

    mesh: Any
    shape: Shape | None = field(default=None, compare=False)
    placements: Any = field(default=None, compare=False)

    @property
    def local(self) -> torch.device:
        return torch.device(self.mesh.device_type)

    def replicate(self, x: Tensor) -> Any:
        """Return a tensor, which every process must hold alike, as a DTensor."""
        return sys.modules[_MODULE].DTensor.from_local(x.to(self.local), self.mesh, run_check=False)

    def full(self, shape: Shape, value: Scalar, dtype: DType) -> Any:
        if shape != self.shape or any(each.is_partial() for each in self.placements):
            return self.replicate(torch.full(shape, value, dtype=dtype, device=self.local))
        return sys.modules[_MODULE].full(shape, value, dtype=dtype, device_mesh=self.mesh, placements=self.placements)


def _on_mesh(x: Tensor, place: OnMesh) -> Any:
    return _completed(x) if is_distributed(x) else place.replicate(x)


def together(values: list[Any]) -> list[Any]:
    """Shard or replicate the tensors among `values` on the mesh of the first DTensor, if there is one."""
    for value in values:
        if is_distributed(value):
            place = OnMesh(value.device_mesh)
            return [_on_mesh(x, place) if isinstance(x, Tensor) else x for x in values]
    return values


def device_beside(x: Any) -> Any:
    return OnMesh(x.device_mesh) if is_distributed(x) else x.device


def extent_of_shards(x: Any) -> tuple[Any, Any]:
    """Return the least and the greatest value of a DTensor."""
    x = _completed(x)
    whole = gathered(x) if _has_empty_shard(x) else x.int() if x.dtype == torch.int16 else x
    low, high = [gathered(each) if is_distributed(each) else each for each in (whole.amin(), whole.amax())]
    return low.item(), high.item()


def gathered(x: Any) -> Any:
    """Return all of a DTensor as a plain tensor, on every process."""
    twin = _SENT_AS.get(x.dtype)
    return x.full_tensor() if twin is None else _bitcast(_completed(x), dtype=twin).full_tensor().view(x.dtype)


def _bitcast(x: Any, *, dtype: DType, **_: Any) -> Any:
    # DTensor's own `view` describes its result by the first dtype that it was asked for.
    bits = x.to_local().resolve_conj().resolve_neg().view(dtype)
    return x.from_local(bits, x.device_mesh, x.placements, run_check=False, shape=x.shape, stride=x.stride())


def _completed(x: Any) -> Any:
    """Return a DTensor that is only sharded or replicated.

    With a partial result left, DTensor might redistribute the larger operand of the next step instead, round each
    part on its own, or split an integer between the parts. It also slices wrongly the strided shards that a
    reshape can leave.
    """
    module = sys.modules[_MODULE]
    plain = tuple(each if type(each) is module.Shard else module.Replicate() for each in x.placements)
    return x if plain == x.placements else x.redistribute(placements=plain)


def _has_empty_shard(x: Any) -> bool:
    pieces = [1] * x.ndim
    for count, placement in zip(x.device_mesh.shape, x.placements, strict=True):
        if placement.is_shard():
            pieces[placement.dim] *= count
    return any(length <= -(-length // count) * (count - 1) for length, count in zip(x.shape, pieces, strict=True))


def _extreme(x: Any, *, kernel: Kernel, xp: Namespace, **parameters: Any) -> Any:
    found = _completed(kernel(x, **parameters))
    if not x.is_floating_point():
        return found
    # Between processes, the maximum and the minimum drop NaN.
    return xp.where(_any(torch.isnan(x), kernel=kernel, xp=xp, **parameters), math.nan, found)


def _any(x: Any, *, axes: tuple[int, ...], keepdims: bool, kernel: Kernel, xp: Namespace) -> Any:
    # DTensor would add up the booleans' bytes.
    return _completed(torch.sum(x, axes, keepdims)) != 0


def _generic(primitive: Any) -> Kernel:
    return lambda x, kernel, **parameters: primitive.generic(x, **parameters)


_BODIES: dict[str, Kernel] = {
    "max": _extreme,
    "min": _extreme,
    "any": _any,
    "bitcast": _bitcast,
    "all": lambda x, **parameters: ~_any(~x, **parameters),
    # DTensor's own gather the input: `mean` if the shards are uneven, and `var` always.
    "mean": _generic(prims.mean),
    "var": _generic(prims.var),
}
_REDUCING = ("sum", "prod", "max", "min", "matmul")
#: Their gradients mix plain tensors in, which DTensor refuses.
_WITHOUT_GRADIENT = ("prod", "cumulative_prod", "copysign")


def _suits_shards(primitive: str, tensors: list[Any], parameters: dict[str, Any]) -> bool:
    if not all(x.numel() for x in tensors):
        return False  # DTensor loops for ever over some empty shapes.
    if primitive in _WITHOUT_GRADIENT and any(x.requires_grad for x in tensors):
        return False
    if primitive in ("max", "min"):
        return not _has_empty_shard(tensors[0])
    if primitive == "solve_triangular" and tensors[0].ndim > 2 and tensors[0].placements != tensors[1].placements:
        return False  # It would solve a shard of one stack against all of the other.
    # Along a sharded axis, DTensor's argmax gives wrong positions or aborts.
    axis = parameters.get("axis") if primitive != "stack" else None
    return axis is None or not any(each.is_shard(axis) for each in tensors[0].placements)


def _run(xp: Namespace, primitive: str, kernel: Kernel, operands: Any, parameters: dict[str, Any]) -> Any:
    parts = Partition((operands, parameters), torch.is_tensor)
    tensors = together(parts.arrays)
    if primitive in _REDUCING and tensors[0].dtype == torch.int16:  # the collectives lack this dtype
        return _run(xp, primitive, kernel, tuple([x.int() for x in operands]), parameters).short()
    if _suits_shards(primitive, tensors, parameters):
        operands, parameters = parts.combine(tensors)
        body = _BODIES.get(primitive)
        try:
            result = (
                kernel(*operands, **parameters) if body is None else body(*operands, kernel=kernel, xp=xp, **parameters)
            )
            return map_arrays(_completed, _as_tuple(result), is_distributed)
        except (RuntimeError, AssertionError):
            pass  # DTensor has no rule for these placements, or the collectives none for this dtype.
    operands, parameters = parts.combine([gathered(x) for x in tensors])
    return map_arrays(
        OnMesh(tensors[0].device_mesh).replicate, _as_tuple(kernel(*operands, **parameters)), torch.is_tensor
    )


def _as_tuple(result: Any) -> Any:
    return tuple(result) if isinstance(result, tuple) else result


def needs_no_care(primitive: str, dtype: str) -> bool:
    """Whether DTensor's own rule serves, for operands that are `together` already."""
    return (
        PRIMITIVES[primitive].family == "elementwise"
        and primitive not in ("where", "complex", "astype", *_WITHOUT_GRADIENT)
        and dtype not in COMPLEX
        and getattr(torch, dtype) not in _SENT_AS
    )


def also_distributed(xp: Namespace, primitive: str, kernel: Kernel) -> Kernel:
    """Let a kernel take DTensors, gathering them where it cannot work on their shards."""

    def run(*operands: Any, **parameters: Any) -> Any:
        for x in operands:
            if type(x) is not Tensor and is_distributed(x):
                return _run(xp, primitive, kernel, operands, parameters)
        return kernel(*operands, **parameters)

    return run
