"""Steps that an empty array decides. Several ops abort the process on one, so none of them gets to see it."""

from typing import Any

import numpy as np

from xp_keras._backends.host_kernels import KERNELS as HOST_KERNELS
from xp_keras._backends.host_kernels import on_host
from xp_keras._backends.openvino.terms import fenced
from xp_keras._backends.openvino.tracing import Traced, trace


def has_nothing_to_compute(primitive: str, values: tuple[Any, ...], parameters: dict[str, Any]) -> bool:
    is_empty = [0 in value.shape for value in values]
    if primitive == "concat":
        return all(is_empty)
    return True in is_empty or 0 in getattr(parameters.get("indices", parameters.get("condition")), "shape", ())


def concrete_result(primitive: str, values: tuple[Any, ...], parameters: dict[str, Any]) -> Any:
    if primitive in HOST_KERNELS:
        return on_host(primitive, values, parameters)
    # What NumPy lacks is elementwise, and keeps the dtype.
    return np.empty(np.broadcast_shapes(*[x.shape for x in values]), values[0].dtype)


def _filled(value: Any, lengths: list[Any]) -> Traced:
    return trace("broadcast_to", (value,), {"shape": tuple(lengths)})


def _with_known_lengths(x: Any) -> Any:
    return np.zeros([1 if length is None else length for length in x.shape], x.dtype)


def _with_elements(x: Any) -> Any:
    lengths = x.term.lengths() if type(x) is Traced else x.shape
    twin = _filled(np.zeros((), x.dtype), [1 if length == 0 else length for length in lengths])
    # The compiler would drop a step whose outcome it knows, and with it the broadcasting.
    twin.term = fenced(twin.term)
    return twin


def _standing_in(stand_in: Any, values: tuple[Any, ...], parameters: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    arrays = {key: stand_in(value) for key, value in parameters.items() if isinstance(value, (Traced, np.ndarray))}
    return tuple(map(stand_in, values)), parameters | arrays


def traced_result(primitive: str, values: tuple[Any, ...], parameters: dict[str, Any]) -> Any:
    """Return the result, which is empty or the same everywhere.

    NumPy gives its value and its known lengths. The unknown ones are those of the step on arrays with elements.
    """
    if primitive == "take" and values[0].shape[parameters["axis"]] == 0 and parameters["indices"].shape == (None,):
        # An empty axis has no valid index.
        parameters = parameters | {"indices": np.empty(0, np.int32)}
    known = concrete_result(primitive, *_standing_in(_with_known_lengths, values, parameters))
    if all(None not in getattr(x, "shape", ()) for x in (*values, *parameters.values()) if type(x) is Traced):
        return known
    twin = trace(primitive, *_standing_in(_with_elements, values, parameters))
    is_open = [own is None and length > 0 for own, length in zip(twin.shape, known.shape, strict=True)]
    if not any(is_open):
        return known
    lengths = [twin.term.length(axis) if is_open[axis] else length for axis, length in enumerate(known.shape)]
    return _filled(np.array(known.flat[0] if known.size else 0, known.dtype), lengths)
