"""Running one lowering on concrete arrays.

The arrays are first viewed in at most a few dimensions, so that a few compiled models serve every
shape and no limit on the rank is met.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xp_keras._backends.openvino import tally
from xp_keras._core.dtypes import INTEGRAL
from xp_keras._core.shapes import broadcast_lengths, other_axes, replace_at
from xp_keras._export.openvino.lowering import (
    CARRIERS,
    ELEMENT_TYPES,
    LENGTH_CLASSES,
    keeping_all_bits,
    lower,
    result_name,
    wrapped,
)
from xp_keras._export.openvino.runtime import execute, execute_elementwise
from xp_keras._export.openvino.terms import Term
from xp_keras._primitives.primitive import PRIMITIVES, Trait, of_families, with_trait

_Values = NDArray[Any]
_Shape = tuple[int, ...]
_MAX_BROADCAST_RANK = 4


class Plan(NamedTuple):
    """A primitive's call in few dimensions."""

    operands: list[_Values]
    parameters: dict[str, Any]
    #: The shape of the model's result, if it is known, and the shape that the caller expects.
    computed: _Shape | None
    shape: _Shape


def merge_axes(arrays: list[_Values]) -> tuple[list[_Values], _Shape, _Shape]:
    """Merge neighbouring axes along which all arrays broadcast alike. Also return the merged and the full shape."""
    largest = max(arrays, key=lambda values: (values.size != 1, values.ndim))
    if all(values.shape == largest.shape or (values.size == 1 and values.ndim <= largest.ndim) for values in arrays):
        return [values.reshape(-1) for values in arrays], (largest.size,), largest.shape
    shape = broadcast_lengths(*[values.shape for values in arrays])
    padded = [(1,) * (len(shape) - values.ndim) + values.shape for values in arrays]
    patterns: list[tuple[bool, ...]] = []
    merged: list[int] = []
    for axis, length in enumerate(shape):
        pattern = tuple([own[axis] != 1 for own in padded])
        if patterns and pattern == patterns[-1]:
            merged[-1] *= length
        elif length != 1:
            patterns.append(pattern)
            merged.append(length)
    if len(merged) > _MAX_BROADCAST_RANK:
        return [np.broadcast_to(values, shape).reshape(-1) for values in arrays], (math.prod(shape),), shape
    views = [
        values.reshape([length if pattern[place] else 1 for length, pattern in zip(merged, patterns, strict=True)])
        for place, values in enumerate(arrays)
    ]
    return views, tuple(merged), shape


def _elementwise(*operands: _Values, **parameters: Any) -> Plan:
    if "condition" not in parameters:
        views, computed, shape = merge_axes(list(operands))
        return Plan(views, parameters, computed, shape)
    (*views, condition), computed, shape = merge_axes([*operands, parameters["condition"]])
    return Plan(views, {"condition": condition}, computed, shape)


def _around(shape: _Shape, first: int, last: int) -> _Shape:
    """Return `shape` as (before, the axes from `first` to `last`, after).

    An `after` of 1 is left out, since it would make some kernels a hundred times slower.
    """
    folded = math.prod(shape[:first]), math.prod(shape[first : last + 1]), math.prod(shape[last + 1 :])
    return folded[:2] if folded[2] == 1 else folded


def _fold(values: _Values, axis: int) -> _Values:
    return values.reshape(_around(values.shape, axis, axis))


def _reduction(x: _Values, axes: tuple[int, ...], keepdims: bool) -> Plan:
    kept = other_axes(axes, x.ndim)
    shape = tuple([length if axis in kept else 1 for axis, length in enumerate(x.shape) if keepdims or axis in kept])
    first, last = min(axes), max(axes)
    if last - first >= len(axes):
        x, first, last = x.transpose(*kept, *axes), len(kept), x.ndim - 1
    folded = _around(x.shape, first, last)
    return Plan([x.reshape(folded)], {"axes": (1,), "keepdims": True}, replace_at(folded, 1, 1), shape)


def _scan(x: _Values, axis: int) -> Plan:
    folded = _fold(x, axis)
    return Plan([folded], {"axis": 1}, folded.shape, x.shape)


def _position(x: _Values, axis: int) -> Plan:
    folded = _fold(x, axis)
    return Plan([folded], {"axis": 1}, replace_at(folded.shape, 1), replace_at(x.shape, axis))


def _take(x: _Values, indices: _Values, axis: int) -> Plan:
    folded = _fold(x, axis)
    return Plan(
        [folded],
        {"indices": indices, "axis": 1},
        replace_at(folded.shape, 1, indices.size),
        replace_at(x.shape, axis, indices.size),
    )


def _take_along_axis(x: _Values, indices: _Values, axis: int) -> Plan:
    folded = _fold(indices, axis)
    return Plan([_fold(x, axis)], {"indices": folded, "axis": 1}, folded.shape, indices.shape)


def _concat(*arrays: _Values, axis: int) -> Plan:
    shape = replace_at(arrays[0].shape, axis, sum([values.shape[axis] for values in arrays]))
    rows = math.prod(shape[:axis])
    parts = [values.reshape(rows, -1) for values in arrays if values.size]
    return Plan(parts, {"axis": 1}, (rows, math.prod(shape[axis:])), shape)


def _matmul(x1: _Values, x2: _Values) -> Plan:
    batch = broadcast_lengths(x1.shape[:-2], x2.shape[:-2])
    shape = (*batch, x1.shape[-2], x2.shape[-1])
    if x2.ndim == 2:
        rows = x1.reshape(-1, x1.shape[-1])
        # A transposed view would be copied.
        flips = x2.dtype == np.float32 and x2.flags.f_contiguous and not x2.flags.c_contiguous
        return Plan([rows, x2.T if flips else x2], {"flip_second": flips}, (len(rows), shape[-1]), shape)
    stacks = [np.broadcast_to(x, batch + x.shape[-2:]).reshape(-1, *x.shape[-2:]) for x in (x1, x2)]
    return Plan(stacks, {}, (len(stacks[0]), *shape[-2:]), shape)


def _scatter(x: _Values, updates: _Values, indices: _Values) -> Plan:
    rows = [values.reshape(len(values), -1) if x[0].size > 1 else values.reshape(-1) for values in (x, updates)]
    return Plan(rows, {"indices": indices}, rows[0].shape, x.shape)


def _top_positions(x: _Values, k: int, largest: bool) -> Plan:
    rows = x.reshape(-1, x.shape[-1])
    return Plan([rows], {"k": k, "largest": largest}, (len(rows), k), (*x.shape[:-1], k))


def _as_it_is(primitive: str) -> Callable[..., Plan]:
    def planner(*operands: _Values, **parameters: Any) -> Plan:
        shape = PRIMITIVES[primitive].shape(*[x.shape for x in operands], **parameters)
        return Plan(list(operands), parameters, shape, shape)

    return planner


def _layer_norm(x: _Values, *affine: _Values, epsilon: float) -> Plan:
    rows = x.reshape(-1, x.shape[-1])
    return Plan([rows, *affine], {"epsilon": epsilon}, rows.shape, x.shape)


_PLANNERS: dict[str, Callable[..., Plan]] = {
    "elementwise": _elementwise,
    "clip": _elementwise,
    "gelu": _elementwise,
    "layer_norm": _layer_norm,
    **{name: _as_it_is(name) for name in ("attention", *of_families("spatial").split())},
    "reduction": _reduction,
    "mean": _reduction,
    "along axis": _scan,
    "argmax": _position,
    "argmin": _position,
    "take": _take,
    "take_along_axis": _take_along_axis,
    "concat": _concat,
    "matmul": _matmul,
    **dict.fromkeys(with_trait(Trait.SCATTERS).split(), _scatter),
    "top_positions": _top_positions,
    "flatnonzero": lambda x: Plan([x], {}, None, (-1,)),
}


def run_lowering(
    primitive: str, values: tuple[_Values, ...], parameters: dict[str, Any], *, interpret: bool = False
) -> _Values:
    """Compute a primitive of arrays that are not empty: compiled, or else interpreted in their own dtype."""
    own = values[0].dtype.name
    name = result_name(primitive, own, parameters)
    planner = _PLANNERS.get(primitive) or _PLANNERS[PRIMITIVES[primitive].family]
    plan = planner(*values, **parameters)
    arrays = {key: value for key, value in plan.parameters.items() if type(value) is np.ndarray}
    static = {key: value for key, value in plan.parameters.items() if key not in arrays}
    if primitive in LENGTH_CLASSES:
        length = plan.operands[0].shape[1]
        static["longest"] = next((bound for bound in LENGTH_CLASSES[primitive] if length <= bound), 2**31 - 2)
    if primitive == "subtract":
        static["is_exact"] = True
    count = len(plan.operands)

    def build(*inputs: Term) -> Term:
        if interpret:
            return lower(
                primitive,
                list(inputs[:count]),
                static | dict(zip(arrays, inputs[count:], strict=True)),
                ELEMENT_TYPES[name],
            )
        mode = keeping_all_bits(primitive, own in INTEGRAL or (name in INTEGRAL and primitive == "astype"))
        named = {
            key: term.to(CARRIERS[arrays[key].dtype.name]).under(mode)
            for key, term in zip(arrays, inputs[count:], strict=True)
        }
        operands = [term.under(mode).to(CARRIERS[own]) for term in inputs[:count]]
        return wrapped(lower(primitive, operands, static | named, CARRIERS[name]), name).to(ELEMENT_TYPES[name])

    tally.record("openvino", primitive, own)
    result = None if plan.computed is None else np.empty(plan.computed, name)
    key, inputs = (primitive, *static.items()), [*plan.operands, *arrays.values()]
    if planner is _elementwise and result is not None and not interpret:
        return execute_elementwise(key, build, inputs, result).reshape(plan.shape)
    # A kernel, and the channels that it meets, must have fixed lengths.
    is_static = PRIMITIVES[primitive].family == "spatial"
    return execute(key, build, inputs, result, interpret=interpret, static=is_static).reshape(plan.shape)
