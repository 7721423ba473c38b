"""The names of a model's inputs and outputs, and the axes that may have any length."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xp_keras._core.dtypes import COMPLEX, COMPLEX_OF
from xp_keras._core.errors import error
from xp_keras._core.trees import Path
from xp_keras._core.typing import Kernel

DynamicAxes = Mapping[str | int, Mapping[int, str]]
Labels = tuple[str | None, ...]
BATCH = "batch"


class Port(NamedTuple):
    name: str
    #: What `dynamic_axes` can call it: its own name, and its argument's name and position.
    keys: tuple[str | int, ...] = ()


def _keys(path: Path) -> tuple[str | int, ...]:
    return tuple([key if type(key) is int else str(key) for _, key in path])


def _distinct(names: Sequence[str], taken: Sequence[str], suffix: str) -> list[str]:
    found: list[str] = []
    for name in names:
        while name in taken or name in found:
            name += suffix  # noqa: PLW2901
        found.append(name)
    return found


def _parameter_names(f: Kernel) -> list[str]:
    try:
        parameters = inspect.signature(f).parameters.values()
    except (TypeError, ValueError):
        return []
    return [each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]


def input_ports(f: Kernel, examples: Sequence[Path]) -> list[Port]:
    """Name each array after its parameter and its place within that argument, as in `weights.bias`."""
    parameters: dict[str | int, str] = dict(enumerate(_parameter_names(f)))
    paths = [*map(_keys, examples)]
    names = [
        ".".join(map(str, (parameters[first], *rest))) if first in parameters else f"input_{place}"
        for place, (first, *rest) in enumerate(paths)
    ]
    return [
        Port(name, (name, path[0], parameters.get(path[0], name)))
        for name, path in zip(_distinct(names, (), "_in"), paths, strict=True)
    ]


def output_names(results: Sequence[Path], inputs: Sequence[str]) -> list[str]:
    """Name each array after its key or field. An output cannot share an input's name."""
    names = [
        ".".join(map(str, path)) if any(isinstance(part, str) and part for part in path) else f"output_{place}"
        for place, path in enumerate(map(_keys, results))
    ]
    return _distinct(names, inputs, "_out")


def _asked_labels(
    ports: Sequence[Port], ranks: Sequence[int], dynamic_axes: DynamicAxes
) -> Iterator[tuple[int, int, str]]:
    form = 'dynamic_axes maps an argument to labels for its axes, as in {"x": {0: "batch"}}'
    if not isinstance(dynamic_axes, Mapping):
        raise error(TypeError, f"{form}.")
    for key, axes in dynamic_axes.items():
        places = [place for place, port in enumerate(ports) if key in port.keys]
        if not places:
            known = ", ".join(port.name for port in ports)
            raise error(ValueError, f"dynamic_axes names {key!r}, which is no array argument. Choose among {known}.")
        is_valid = isinstance(axes, Mapping) and all(
            isinstance(axis, int) and isinstance(label, str) and label for axis, label in axes.items()
        )
        if not is_valid:
            raise error(TypeError, f"{form}, not to {axes!r}.")
        for place in places:
            for axis, label in axes.items():
                if not -ranks[place] <= axis < ranks[place]:
                    raise error(
                        ValueError,
                        f"dynamic_axes names axis {axis} of {ports[place].name}, which has {ranks[place]} axes.",
                    )
                yield place, axis % ranks[place], label


def axis_labels(
    ports: Sequence[Port], shapes: Sequence[tuple[int, ...]], dynamic_batch: bool, dynamic_axes: DynamicAxes | None
) -> list[Labels]:
    """Return a label for each axis of each input, which is None where the length is the example's."""
    labels: dict[tuple[int, int], str] = {}
    for place, axis, label in _asked_labels(ports, [len(shape) for shape in shapes], dynamic_axes or {}):
        if labels.setdefault((place, axis), label) != label:
            raise error(
                ValueError,
                f"dynamic_axes labels axis {axis} of {ports[place].name} both {labels[place, axis]!r} and {label!r}.",
            )
    if dynamic_batch:
        rows = next((shape[:1] for shape in shapes if shape), None)
        if rows is None:
            raise error(ValueError, "the examples must include an array with a first axis if the batch is dynamic.")
        labels = {(place, 0): BATCH for place, shape in enumerate(shapes) if shape[:1] == rows} | labels
    first: dict[str, tuple[int, int]] = {}
    for (place, axis), label in labels.items():
        other, other_axis = first.setdefault(label, (place, axis))
        if shapes[other][other_axis] != shapes[place][axis]:
            raise error(
                ValueError,
                f"axes with the label {label!r} must be equally long, but axis {other_axis} of {ports[other].name} has "
                f"{shapes[other][other_axis]} and axis {axis} of {ports[place].name} has {shapes[place][axis]}. "
                "Give them different labels in dynamic_axes.",
            )
    return [tuple([labels.get((place, axis)) for axis in range(len(shape))]) for place, shape in enumerate(shapes)]


def to_port(values: NDArray[Any]) -> NDArray[Any]:
    """Return values as a model takes them: a complex number is a last axis of two floats."""
    return np.stack([values.real, values.imag], axis=-1) if values.dtype.name in COMPLEX else values


def from_port(values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    if dtype.name not in COMPLEX:
        return values
    return np.ascontiguousarray(values).view(COMPLEX_OF[values.dtype.name])[..., 0]
