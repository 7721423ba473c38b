"""The types that are containers, and how each comes apart and goes together again."""

import functools
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType, SimpleNamespace
from typing import Any, NamedTuple

from xp_keras._core.contents import ATOMS, ATTRIBUTE, ITEM, Place, contents, fill
from xp_keras._core.dynamo import traced_as

_MOST_TYPES_KEPT = 1024


def is_same(first: Any, second: Any) -> bool:
    """Whether two static values are interchangeable. 1, 1.0 and True are equal and are not, nor are 0.0 and -0.0."""
    if first is second or type(first) is not type(second):
        return first is second
    if isinstance(first, (float, complex)):
        return repr(first) == repr(second)
    if isinstance(first, tuple):
        return len(first) == len(second) and all(map(is_same, first, second))
    try:
        return bool(first == second)
    except (ValueError, RuntimeError):  # arrays, which compare by element
        return False


class Static:
    """Part of a container's structure: a static field, or the auxiliary data of a registered class."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Static) and is_same(self.value, other.value)

    def __hash__(self) -> int:
        return hash(type(self.value))


class NodeType(NamedTuple):
    #: Returns a container's children, their keys if it has any, and what else is needed to build it again.
    flatten: Callable[[Any], tuple[Iterable[Any], Any, Static | None]]
    #: Takes the container's type, those keys, that static value and the children.
    unflatten: Callable[[Any, Any, Any, list[Any]], Any]
    #: Takes the type, the keys and the number of children, and returns where each child is.
    places: Callable[[Any, Any, int], Sequence[Place]]


def _by_position(kind: type, keys: None, count: int) -> list[Place]:
    return [(ITEM, index) for index in range(count)]


_SEQUENCE = NodeType(lambda value: (value, None, None), lambda kind, _, __, children: kind(children), _by_position)


def _unflatten_named_tuple(kind: Any, keys: None, attributes: Any, children: list[Any]) -> Any:
    value = kind._make(children)
    fill(value, dict(attributes or ()))
    return value


_NAMED_TUPLE = NodeType(
    # A subclass may have attributes beside the fields.
    lambda value: (value, None, Static(tuple(contents(value).items())) if getattr(value, "__dict__", None) else None),
    _unflatten_named_tuple,
    lambda kind, *_: [(ATTRIBUTE, name) for name in kind._fields],
)
# The keys have their types beside them, since 1, 1.0 and True are equal.
_DICT = NodeType(
    lambda value: (value.values(), (tuple(value), tuple(map(type, value))), None),
    lambda kind, keys, _, children: kind(dict(zip(keys[0], children, strict=True))),
    lambda kind, keys, count: [(ITEM, key) for key in keys[0]],
)


def _is_static(holder: Any, place: Place, value: Any) -> bool:
    way, name = place
    if way == ITEM:
        return False
    field = getattr(type(holder), "__dataclass_fields__", {}).get(name)
    if field is not None:
        return bool(field.metadata.get("static"))
    # What a mapping keeps beside its values, such as a hash or a factory.
    return isinstance(holder, Mapping) and (type(value) in ATOMS or callable(value)) and name not in list(holder)


def _is_own_dict(holder: Any) -> bool:
    """Whether its items are its attributes, as after `self.__dict__ = self`."""
    return isinstance(holder, dict) and getattr(holder, "__dict__", None) is holder


def _flatten_record(holder: Any) -> tuple[Iterable[Any], Any, Static | None]:
    held, kind = contents(holder), type(holder)
    for way, name in [place for place in held if place[0] == ATTRIBUTE]:
        # A value that is computed from the others would cut them off from a gradient.
        if type(getattr(kind, name, None)) is functools.cached_property or _is_own_dict(holder):
            del held[way, name]
    static = tuple([entry for entry in held.items() if _is_static(holder, *entry)])
    for place, _ in static:
        del held[place]
    keys = tuple(held), tuple([type(key) for _, key in held]), _is_own_dict(holder)
    return held.values(), keys, Static(static) if static else None


def _unflatten_record(kind: Any, keys: Any, static: Any, children: list[Any]) -> Any:
    """No `__init__` or `__post_init__` runs: the values have been through them."""
    holder: Any
    if kind is SimpleNamespace or kind is defaultdict:
        holder = kind()
    else:
        holder = dict.__new__(kind) if issubclass(kind, dict) else object.__new__(kind)
    if keys[2]:
        object.__setattr__(holder, "__dict__", holder)
    fill(holder, dict([*zip(keys[0], children, strict=True), *(static or ())]))
    return holder


_RECORD = NodeType(_flatten_record, _unflatten_record, lambda kind, keys, count: keys[0])
_BUILT_IN: dict[type, NodeType] = {
    type(None): NodeType(lambda _: ((), None, None), lambda *_: None, _by_position),
    tuple: _SEQUENCE,
    list: _SEQUENCE,
    deque: NodeType(
        lambda value: (value, None, Static(value.maxlen)),
        lambda kind, _, most, children: deque(children, most),
        _by_position,
    ),
    dict: _DICT,
    OrderedDict: _DICT,
    MappingProxyType: _DICT,
    SimpleNamespace: _RECORD,
}
REGISTERED: dict[type, NodeType] = {}


def _find_node_type(kind: type) -> NodeType | None:
    if kind in REGISTERED:
        return REGISTERED[kind]
    if kind in _BUILT_IN:
        return _BUILT_IN[kind]
    if issubclass(kind, tuple):
        # The second is how C names the fields, as in the results of `torch.max`.
        return _NAMED_TUPLE if hasattr(kind, "_make") else _SEQUENCE if hasattr(kind, "n_sequence_fields") else None
    is_record = hasattr(kind, "__dataclass_fields__") or issubclass(kind, Mapping)
    return _RECORD if issubclass(kind, dict) or (is_record and kind.__new__ is object.__new__) else None


_found: dict[type, NodeType | None] = {}


@traced_as(_find_node_type)
def node_type(kind: type) -> NodeType | None:
    """Return None for the type of a leaf."""
    try:
        return _found[kind]
    except KeyError:
        if len(_found) >= _MOST_TYPES_KEPT:
            _found.clear()
        return _found.setdefault(kind, _find_node_type(kind))


def register(cls: type, flatten: Callable[[Any], Any], unflatten: Callable[[Any, Any], Any]) -> None:
    """Make a class a container for every transformation and exporter.

    `flatten(value)` returns the children and any auxiliary data, which is static. `unflatten(aux_data, children)`
    builds the value again. It must not compute with the children, which may be traced arrays or other stand-ins.
    """
    if not (isinstance(cls, type) and callable(flatten) and callable(unflatten)):
        raise TypeError("tree.register() takes a class and two functions, flatten and unflatten.")
    if cls in REGISTERED or cls in _BUILT_IN:
        raise ValueError(f"tree.register(): {cls.__name__} is registered already.")

    def apart(value: Any) -> tuple[Iterable[Any], None, Static]:
        found = flatten(value)
        if not (isinstance(found, (tuple, list)) and len(found) == 2 and isinstance(found[0], Iterable)):
            raise TypeError(f"tree.register(): the flatten of {cls.__name__} must return (children, aux_data).")
        return found[0], None, Static(found[1])

    REGISTERED[cls] = NodeType(apart, lambda kind, _, aux, children: unflatten(aux, tuple(children)), _by_position)
    _found.clear()
