"""Steps that an empty array decides. Several ops abort the process on one, so none of them gets to see it."""

import functools
from typing import Any

import numpy as np

from xp_keras._backends.host_kernels import KERNELS as HOST_KERNELS
from xp_keras._backends.host_kernels import on_host
from xp_keras._backends.openvino.terms import Term, where
from xp_keras._backends.openvino.tracing import Traced, trace
from xp_keras._core.shapes import broadcast_lengths
from xp_keras._primitives.primitive import PRIMITIVES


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
    return _filled(np.zeros((), x.dtype), [1 if length == 0 else length for length in lengths])


def _broadcast_length(arrays: list[Traced], axis: int) -> Term:
    """Return the common length of an axis, counted from the end, that some of `arrays` leave unknown."""
    lengths = [x.term.length(len(x.shape) + axis) for x in arrays if len(x.shape) >= -axis and x.shape[axis] is None]
    return functools.reduce(lambda first, second: where(first.equals(1), second, first), lengths)  # type: ignore[no-any-return]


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
    open_arrays = [x for x in (*values, *parameters.values()) if type(x) is Traced and None in x.shape]
    if not open_arrays:
        return known
    if PRIMITIVES[primitive].family == "elementwise" or primitive == "clip":
        # The compiler takes the shape of such a step, if that is all it needs, from just one operand.
        shape = broadcast_lengths(known.shape, *[x.shape for x in open_arrays])
        lengths = [
            _broadcast_length(open_arrays, axis) if shape[axis] is None else shape[axis]
            for axis in range(-len(shape), 0)
        ]
        return _filled(np.zeros((), known.dtype), lengths) if None in shape else known
    twin = trace(primitive, *_standing_in(_with_elements, values, parameters))
    is_open = [own is None and length > 0 for own, length in zip(twin.shape, known.shape, strict=True)]
    if not any(is_open):
        return known
    lengths = [twin.term.length(axis) if is_open[axis] else length for axis, length in enumerate(known.shape)]
    return _filled(np.array(known.flat[0] if known.size else 0, known.dtype), lengths)
