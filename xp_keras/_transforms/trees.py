"""Nested containers whose leaves are arrays and numbers. Dynamo traces this file."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from xp_keras._core.errors import type_name
from xp_keras._jit.containers import ITEM, Contents, assembled, contents, is_record
from xp_keras._jit.outcome import is_array

NUMBERS = (bool, int, float, complex)


class Container(NamedTuple):
    kind: type
    places: tuple[tuple[str, Any], ...]
    children: tuple[Any, ...]


class Fixed(NamedTuple):
    """Anything else, such as None or a string."""

    value: Any


#: None for a leaf.
Structure: TypeAlias = Container | Fixed | None


class Mismatch(Exception):
    """At `path`, the first of two trees has `first`, and the other `second`."""

    def __init__(self, path: str, first: str, second: str) -> None:
        self.path, self.first, self.second = path, first, second


def children_of(value: Any) -> Contents | None:
    kind = type(value)
    if kind is tuple or (isinstance(value, tuple) and hasattr(kind, "_fields")):
        return {(ITEM, index): child for index, child in enumerate(value)}
    is_container = kind is list or kind is dict or (not (value is None or _is_leaf(value)) and is_record(value))
    return contents(value) if is_container else None


def _is_leaf(value: Any) -> bool:
    return type(value) in NUMBERS or (value is not None and is_array(value))


def flatten(value: Any, leaves: list[Any], *, numbers: bool = True) -> Structure:
    """Append the leaves of `value`, and return the rest. Unless they count, `numbers` are fixed."""
    children = children_of(value)
    if children is not None:
        found = [flatten(child, leaves, numbers=numbers) for child in children.values()]
        return Container(type(value), tuple(children), tuple(found))
    if not _is_leaf(value) or (not numbers and type(value) in NUMBERS):
        return Fixed(value)
    leaves.append(value)
    return None


def leaves_of(value: Any) -> list[Any]:
    leaves: list[Any] = []
    flatten(value, leaves)
    return leaves


def _build(structure: Structure, leaves: Iterator[Any]) -> Any:
    if structure is None:
        return next(leaves)
    if isinstance(structure, Fixed):
        return structure.value
    return assembled(structure.kind, structure.places, [_build(child, leaves) for child in structure.children])


def unflatten(structure: Structure, leaves: Sequence[Any]) -> Any:
    return _build(structure, iter(leaves))


def _step(place: tuple[str, Any]) -> str:
    return f"[{place[1]!r}]" if place[0] == ITEM else f".{place[1]}"


def paths(structure: Structure) -> list[str]:
    """Return the way to each leaf, as Python spells it."""
    if not isinstance(structure, Container):
        return [""] if structure is None else []
    pairs = zip(structure.places, structure.children, strict=True)
    return [_step(place) + rest for place, child in pairs for rest in paths(child)]


def described(structure: Structure) -> str:
    if not isinstance(structure, Container):
        return "an array" if structure is None else repr(structure.value)
    if issubclass(structure.kind, (tuple, list)):
        return f"a {structure.kind.__name__} of {len(structure.places)}"
    return f"a {structure.kind.__name__} of {', '.join([repr(key) for _, key in structure.places]) or 'nothing'}"


def leaves_like(structure: Structure, value: Any, leaves: list[Any], path: str = "") -> None:
    """Append the leaves of a value that must have this structure. The keys of a mapping may be in any order."""
    if structure is None and _is_leaf(value):
        leaves.append(value)
        return
    if isinstance(structure, Fixed):
        if value is structure.value or (type(value) is type(structure.value) and value == structure.value):
            return
    elif structure is not None and type(value) is structure.kind:
        children = children_of(value) or {}
        if len(children) == len(structure.places) and all([place in children for place in structure.places]):
            for place, child in zip(structure.places, structure.children, strict=True):
                leaves_like(child, children[place], leaves, path + _step(place))
            return
    raise Mismatch(path, described(structure), described(flatten(value, [])))


def axes_for(axes: Any, value: Any, path: str = "") -> list[Any]:
    """Return an axis for each leaf. An integer or None in `axes` stands for all that `value` holds in its place."""
    if axes is None or type(axes) is int or isinstance(axes, np.integer):
        return [axes if axes is None else int(axes)] * len(leaves_of(value))
    given, children = children_of(axes), children_of(value)
    if given is None:
        raise Mismatch(path, f"a {type_name(axes)}, which is no integer and not None,", described(flatten(value, [])))
    if children is None or len(given) != len(children) or not all([place in given for place in children]):
        raise Mismatch(path, described(flatten(axes, [])), described(flatten(value, [])))
    return [axis for place, child in children.items() for axis in axes_for(given[place], child, path + _step(place))]
