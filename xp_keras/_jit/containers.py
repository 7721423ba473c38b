"""Taking tuples, lists, mappings and dataclasses apart, and building them again around other arrays.

Dynamo traces this file, so it compares by `is` rather than by `id`.
"""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import MappingProxyType, SimpleNamespace
from typing import Any, TypeAlias

#: `_ARRAY`, `_STATIC`, or a container's type, its places and its children.
Structure: TypeAlias = int | tuple[type, tuple[Any, ...], tuple[Any, ...]]
#: What a container holds, by place: `(ITEM, key)` or `(ATTRIBUTE, name)`.
Contents: TypeAlias = dict[tuple[str, Any], Any]

_ARRAY, _STATIC = 0, 1
ITEM, ATTRIBUTE = "item", "attribute"
ATOMS = (type(None), bool, int, float, complex, str, bytes)


def place_of(value: object, values: Sequence[object]) -> int | None:
    """Return where `value` itself is among `values`."""
    for place, other in enumerate(values):
        if other is value:
            return place
    return None


def is_record(value: object) -> bool:
    """Whether `value` is a dataclass or a mapping that can be built again from its `contents`."""
    kind = type(value)
    if isinstance(value, dict) or kind is MappingProxyType or kind is SimpleNamespace:
        return True
    return (hasattr(kind, "__dataclass_fields__") or isinstance(value, Mapping)) and kind.__new__ is object.__new__


def _slots(kind: type) -> list[str]:
    names = []
    for base in kind.__mro__:
        declared = base.__dict__.get("__slots__", ())
        for name in [declared] if isinstance(declared, str) else declared:
            if not name.endswith("__"):
                names.append(f"_{base.__name__.lstrip('_')}{name}" if name.startswith("__") else name)
    return names


def contents(holder: Any) -> Contents:
    """Return the items of a list or a dict, and the attributes of any object."""
    kind = type(holder)
    found: Contents = {}
    if isinstance(holder, list):
        found = {(ITEM, index): value for index, value in enumerate(holder)}
    elif isinstance(holder, dict) or kind is MappingProxyType:
        found = {(ITEM, key): value for key, value in holder.items()}
    if kind is list or kind is dict or kind is OrderedDict or kind is MappingProxyType:
        return found
    if isinstance(holder, defaultdict):
        found[ATTRIBUTE, "default_factory"] = holder.default_factory
    if kind is not defaultdict:
        found.update({(ATTRIBUTE, name): value for name, value in getattr(holder, "__dict__", {}).items()})
        found.update({(ATTRIBUTE, name): getattr(holder, name) for name in _slots(kind) if hasattr(holder, name)})
    return found


def _fill(holder: Any, new: Contents) -> None:
    """Go around the hooks of the holder's class: the values have passed them already, or it is frozen."""
    for (way, key), value in new.items():
        if way == ATTRIBUTE:
            object.__setattr__(holder, key, value)
        elif isinstance(holder, list):
            list.append(holder, value)
        elif isinstance(holder, OrderedDict):
            OrderedDict.__setitem__(holder, key, value)
        else:
            dict.__setitem__(holder, key, value)


def refill(holder: Any, new: Contents) -> None:
    """Make `new` the `contents` of `holder`."""
    for way, key in contents(holder):
        if way == ATTRIBUTE and (way, key) not in new:
            object.__delattr__(holder, key)
    if isinstance(holder, (list, dict)):
        holder.clear()
    _fill(holder, new)


def changes(before: Contents, after: Contents) -> Contents | None:
    """Return the entries that are new or replaced, or None if nothing was added, replaced, removed or moved."""
    changed = {place: value for place, value in after.items() if place not in before or before[place] is not value}
    return changed if changed or list(before) != list(after) else None


class Parts:
    """Collects the arrays, the static values and the changeable containers of nested values."""

    def __init__(
        self, is_array: Callable[[Any], Any], whole: Sequence[object] = (), *, opens_hashable: bool = True
    ) -> None:
        """Containers that are among `whole` count as arrays. Unless it `opens_hashable` ones, those are static."""
        self.arrays: list[Any] = []
        self.statics: list[Any] = []
        self.containers: list[Any] = []
        self._is_array, self._whole, self._opens_hashable = is_array, whole, opens_hashable
        self._open: list[Any] = []

    def add(self, value: Any) -> Structure:
        kind = type(value)
        if kind in ATOMS:
            return self._static(value)
        if kind is tuple or (isinstance(value, tuple) and hasattr(kind, "_fields")):
            return kind, (), tuple([self.add(child) for child in value])
        if kind is MappingProxyType:
            return self._container(value)
        if self._whole and place_of(value, self._whole) is not None:
            return self._array(value)
        if kind is not list and kind is not dict:
            if self._is_array(value):
                return self._array(value)
            if not is_record(value) or not (self._opens_hashable or kind.__hash__ is None):
                return self._static(value)
        return self._container(value) if place_of(value, self._open) is None else self._static(value)

    def _array(self, value: Any) -> Structure:
        self.arrays.append(value)
        return _ARRAY

    def _static(self, value: Any) -> Structure:
        self.statics.append(value)
        return _STATIC

    def _container(self, value: Any) -> Structure:
        kind, held = type(value), contents(value)
        arrays, statics, containers = len(self.arrays), len(self.statics), len(self.containers)
        self._open.append(None if kind is MappingProxyType else value)
        children = tuple([self.add(child) for child in held.values()])
        self._open.pop()
        if kind.__hash__ is not None and kind is not MappingProxyType and len(self.arrays) == arrays:
            # It may serve as a key or a sentinel, for which a copy would not do.
            self.statics, self.containers = self.statics[:statics], self.containers[:containers]
            return self._static(value)
        if kind is not MappingProxyType:
            self.containers.append(value)
        # With the type of each key, since 1, 1.0 and True are equal.
        return kind, tuple([(way, key, type(key)) for way, key in held]), children


def build(structure: Structure, arrays: Iterator[Any], statics: Iterator[Any], containers: list[Any]) -> Any:
    """Return what `Parts.add` took apart, and append its containers to `containers` in the same order."""
    if isinstance(structure, int):
        return next(arrays if structure == _ARRAY else statics)
    kind, places, children = structure
    values = [next(arrays) if child == _ARRAY else build(child, arrays, statics, containers) for child in children]
    if kind is tuple:
        return tuple(values)
    holder = assembled(kind, places, values)
    if not issubclass(kind, tuple) and kind is not MappingProxyType:
        containers.append(holder)
    return holder


def assembled(kind: Any, places: Sequence[Any], values: list[Any]) -> Any:
    """Return a container with these values. Each of its places starts with the way and the key."""
    if issubclass(kind, tuple):
        return tuple(values) if kind is tuple else kind(*values)
    holder: Any
    if kind is list:
        holder = values
    elif kind is dict or kind is OrderedDict or kind is MappingProxyType:
        holder = kind({place[1]: value for place, value in zip(places, values, strict=True)})
    elif kind is defaultdict:
        holder = defaultdict(values[-1], {place[1]: values[index] for index, place in enumerate(places[:-1])})
    else:
        holder = SimpleNamespace() if kind is SimpleNamespace else _blank(kind)
        _fill(holder, {place[:2]: value for place, value in zip(places, values, strict=True)})
    return holder


def _blank(kind: Any) -> Any:
    return dict.__new__(kind) if issubclass(kind, dict) else object.__new__(kind)
