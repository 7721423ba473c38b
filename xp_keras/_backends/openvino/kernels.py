"""Choosing how a primitive runs: as a graph node, as a view, compiled, interpreted or on the host."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xp_keras._array.ownership import unboxed
from xp_keras._backends.openvino import tally
from xp_keras._backends.openvino.eager import run_lowering
from xp_keras._backends.recording.kernels import bitcast, is_traced, recorded
from xp_keras._core.dtypes import COMPLEX, HALF, INTEGRAL
from xp_keras._core.fallbacks import are_fallbacks_forbidden, report_fallback
from xp_keras._core.shapes import broadcast_lengths
from xp_keras._core.typing import Array, Kernel
from xp_keras._export.openvino.bounds import result_bounds, within
from xp_keras._export.openvino.lowering import LOWERINGS, WIDE_INTEGERS, result_name
from xp_keras._export.openvino.narrowing import carried_range, check_precision
from xp_keras._graph.recording import is_elementwise
from xp_keras._graph.traces import current_trace
from xp_keras._kernels.host import KERNELS as HOST_KERNELS
from xp_keras._kernels.host import on_host
from xp_keras._primitives.primitive import PRIMITIVES, Trait
from xp_keras._rules.fixes import KernelFix, Site

_Values = NDArray[Any]
_Condition = Callable[..., bool]

#: What OpenVINO's reference interpreter can do with 64-bit integers.
INTERPRETED = frozenset(
    "add subtract multiply negative abs sign maximum minimum floor_divide equal not_equal less less_equal greater "
    "greater_equal where astype take scatter scatter_add sum prod max min argmax argmin argsort matmul "
    "scatter_multiply scatter_max scatter_min".split()
)
# Above this many elements, compiled code repays the check that the values fit 32 bits.
_FEW = 4096


def _fall_back(primitive: str, values: Any, parameters: dict[str, Any], reason: str) -> Any:
    result = on_host(primitive, values, parameters)
    report_fallback(primitive, values[0].dtype.name, reason)
    tally.record("host", primitive, values[0].dtype.name)
    return result


def _fits_32_bits(primitive: str, values: tuple[_Values, ...], parameters: dict[str, Any]) -> bool:
    own = values[0].dtype.name
    name = result_name(primitive, own, parameters)
    if own not in INTEGRAL:
        return own == "bool"
    extents = [(float(x.min()), float(x.max())) for x in values]
    if not all(within(extent, carried_range(own)) for extent in extents):
        return False
    return name not in WIDE_INTEGERS or within(
        result_bounds(primitive, extents, [x.shape for x in values], parameters), carried_range(name)
    )


def spreads_beyond(count: int, values: Sequence[_Values]) -> bool:
    """Whether these arrays broadcast to more than `count` elements."""
    at_most = math.prod([x.size for x in values])
    return at_most > count and math.prod(broadcast_lengths(*[x.shape for x in values])) > count


def _wide_integers(primitive: str, values: tuple[_Values, ...], parameters: dict[str, Any]) -> Any:
    can_interpret = primitive in INTERPRETED
    arrays = [x for x in (*values, *parameters.values()) if type(x) is np.ndarray]
    is_small = not spreads_beyond(_FEW, arrays) if is_elementwise(primitive) else all([x.size <= _FEW for x in arrays])
    if not (can_interpret and (is_small or primitive == "matmul")) and _fits_32_bits(primitive, values, parameters):
        return run_lowering(primitive, values, parameters)
    if can_interpret:
        return run_lowering(primitive, values, parameters, interpret=True)
    return _fall_back(primitive, values, parameters, "the values need more than 32 bits, and no interpreted op exists")


def _concrete(primitive: str, values: tuple[_Values, ...], parameters: dict[str, Any]) -> Any:
    own = values[0].dtype.name
    if primitive == "astype":
        target = parameters["dtype"].name
        if target == "float64" or target in COMPLEX:
            return _fall_back(primitive, values, parameters, "OpenVINO has no float64 arithmetic and no complex type")
        if target == "bfloat16":
            return _fall_back(primitive, values, parameters, "OpenVINO does not round to the nearest bfloat16")
        if target in WIDE_INTEGERS:
            return _wide_integers(primitive, values, parameters)
    if PRIMITIVES[primitive].traits & Trait.MOVES and own in HALF:
        return _concrete(primitive, tuple([x.view(np.int16) for x in values]), parameters).view(values[0].dtype)
    if primitive == "concat":
        # The interpreter takes any number of inputs without compiling, but makes a second copy.
        repays_compiling = own == "float32" and len(values) <= 3 and sum([x.size for x in values]) > 2**18
        return run_lowering(primitive, values, parameters, interpret=not repays_compiling)
    return (_wide_integers if own in WIDE_INTEGERS else run_lowering)(primitive, values, parameters)


def _is_empty(primitive: str, values: tuple[_Values, ...]) -> bool:
    """Several ops abort the process on an empty array, so none of them gets to see one."""
    return (all if primitive == "concat" else any)([x.size == 0 for x in values])


def kernel_for(primitive: str) -> Kernel:
    # A new layout of concrete values is a matter of strides, and computes nothing.
    is_view, selector = PRIMITIVES[primitive].family == "layout", PRIMITIVES[primitive].selector

    def kernel(*values: Any, **parameters: Any) -> Any:
        if is_traced((*values, *parameters.values())):
            own = values[0].dtype.name
            check_precision(primitive, own, result_name(primitive, own, parameters))
            tally.record("graph", primitive, own)
            return recorded(primitive, values, parameters)
        if is_view:
            return np.asarray(HOST_KERNELS[primitive](*values, **parameters))
        # In a trace, a model for each step on constants would take longer to compile than the whole graph.
        if _is_empty(primitive, values) or current_trace() is not None:
            return recorded(primitive, values, parameters)
        if selector is not None:
            # It has a dtype of its own, which the bounds and carriers of the operands must not see.
            values, parameters[selector] = values[:-1], values[-1]
        return _concrete(primitive, values, parameters)

    return kernel


KERNELS: dict[str, Kernel] = {primitive: kernel_for(primitive) for primitive in LOWERINGS} | {"bitcast": bitcast}


class Host(KernelFix):
    """Let NumPy compute. It needs the condition `concrete`."""

    label = "host"

    def build(self, site: Site, why: str) -> Kernel:
        primitive = site.primitive.name
        return site.xp._backend.kernels.adapt(lambda *values, **options: _fall_back(primitive, values, options, why))


def concrete(test: _Condition | None = None, *, for_speed: bool = False) -> _Condition:
    """Return the condition that nothing is traced, and that the values pass `test`.

    With `for_speed` OpenVINO is right too, and so takes over where fallbacks are forbidden. A trace folds constants.
    """

    def holds(*operands: Array, **parameters: Any) -> bool:
        if for_speed and (are_fallbacks_forbidden() or current_trace() is not None):
            return False
        values = unboxed(operands)
        if is_traced((*values, *unboxed(tuple(parameters.values())))):
            return False
        return test is None or test(*values, **parameters)

    holds.__doc__ = "" if test is None else "for large arrays" if for_speed else "for some values"
    return holds
