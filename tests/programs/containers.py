"""The containers in which programs pass values: as arguments, results and carries.

A program's source calls `pack` and `unpack`. The second also checks that the container came through as it was made.
"""

import collections
import dataclasses
import types
from collections.abc import Mapping
from typing import NamedTuple

import xp_keras
from xp_keras._transforms.calls import is_number


class Pair(NamedTuple):
    first: object
    rest: list


@dataclasses.dataclass(frozen=True)
class Record:
    first: object
    rest: tuple
    count: int = dataclasses.field(metadata={"static": True})


class Registered:
    def __init__(self, parts, label="registered"):
        self.parts, self.label = list(parts), label


xp_keras.tree.register(Registered, lambda x: (x.parts, x.label), lambda label, parts: Registered(parts, label))


class Table(Mapping):
    def __init__(self, entries):
        self._entries = dict(entries)

    def __getitem__(self, key):
        return self._entries[key]

    def __iter__(self):
        return iter(self._entries)

    def __len__(self):
        return len(self._entries)


def _by_key(parts):
    """The keys are out of order, since JAX would sort them."""
    return {f"{'zaybxcwd'[place % 8]}{place}": part for place, part in enumerate(parts)}


def _of_record(record):
    assert type(record.count) is int, "a static field became an array"
    return [record.first, *record.rest][: record.count]


def _of_mapping(mapping):
    assert list(mapping) == list(_by_key(mapping)), "the keys are in another order"
    return list(mapping.values())


def _mapping(make):
    return lambda parts: make(_by_key(parts)), _of_mapping


def is_native(layout, place):
    """Whether a value travels as the backend's own array. Writes to it then stay with whoever wraps it."""
    return layout == "mixed" and place % 2 == 0


def _converted(convert, parts):
    is_array = [not is_number(part) for part in parts]
    return [convert(x) if is_array[place] and is_native("mixed", place) else x for place, x in enumerate(parts)]


#: For each layout, how to make its container of a list of parts, and how to get those back.
_CONTAINERS = {
    "tuple": (tuple, list),
    "list": (list, list),
    "deque": (collections.deque, list),
    "nested": (lambda parts: (parts[0], [None, {"rest": parts[1:]}]), lambda x: [x[0], *x[1][1]["rest"]]),
    "named tuple": (lambda parts: Pair(parts[0], parts[1:]), lambda x: [x.first, *x.rest]),
    "dataclass": (lambda parts: Record(parts[0], tuple(parts[1:]), len(parts)), _of_record),
    "registered": (Registered, lambda x: x.parts),
    "dict": _mapping(dict),
    "OrderedDict": _mapping(collections.OrderedDict),
    "defaultdict": _mapping(lambda entries: collections.defaultdict(list, entries)),
    "mappingproxy": _mapping(types.MappingProxyType),
    "mapping": _mapping(Table),
    "mixed": (lambda parts: _converted(xp_keras.unwrap, parts), lambda x: _converted(xp_keras.wrap, x)),
}
#: "bare" is a value as it stands, or else a plain tuple. Wrapped and native arrays are mixed more often than the rest.
LAYOUTS = ("bare", "bare", *_CONTAINERS, "mixed", "mixed")


def pack(layout, *parts):
    return _CONTAINERS[layout][0](list(parts))


def unpack(layout, container):
    assert type(container) is type(pack(layout, 0)), f"a {layout} came back as a {type(container).__name__}"
    return _CONTAINERS[layout][1](container)


def packing(layout, parts):
    """Return the source of a container."""
    parts = list(parts)
    if not parts:
        return "None"
    if layout == "bare":
        return parts[0] if len(parts) == 1 else f"({', '.join(parts)})"
    return f"pack({layout!r}, {', '.join(parts)})"


def unpacking(layout, names, container):
    """Return the lines that give names to what `packing` holds."""
    if not names:
        return []
    if layout == "bare":
        return [f"{', '.join(names)} = {container}"]
    return [f"[{', '.join(names)}] = unpack({layout!r}, {container})"]
