"""Reading and replacing what a Python object holds: its items and its attributes."""

from collections import OrderedDict, defaultdict, deque
from types import MappingProxyType
from typing import Any, TypeAlias

ITEM, ATTRIBUTE = "item", "attribute"
#: `(ITEM, key)` or `(ATTRIBUTE, name)`.
Place: TypeAlias = tuple[str, Any]
Contents: TypeAlias = dict[Place, Any]
#: Values that hold nothing, and never change.
ATOMS = (type(None), bool, int, float, complex, str, bytes)


def spelled(place: Place) -> str:
    return f"[{place[1]!r}]" if place[0] == ITEM else f".{place[1]}"


def slots_of(kind: type) -> list[str]:
    names = []
    for base in kind.__mro__:
        declared = base.__dict__.get("__slots__", ())
        for name in [declared] if isinstance(declared, str) else declared:
            if not name.endswith("__"):
                names.append(f"_{base.__name__.lstrip('_')}{name}" if name.startswith("__") else name)
    return names


def contents(holder: Any) -> Contents:
    kind = type(holder)
    found: Contents = {}
    if isinstance(holder, (list, deque)):
        found = {(ITEM, index): value for index, value in enumerate(holder)}
    elif isinstance(holder, dict) or kind is MappingProxyType:
        found = {(ITEM, key): value for key, value in holder.items()}
    if kind in (list, deque, dict, OrderedDict, MappingProxyType):
        return found
    if isinstance(holder, defaultdict):
        found[ATTRIBUTE, "default_factory"] = holder.default_factory
    if kind is not defaultdict:
        found.update({(ATTRIBUTE, name): value for name, value in getattr(holder, "__dict__", {}).items()})
        found.update({(ATTRIBUTE, name): getattr(holder, name) for name in slots_of(kind) if hasattr(holder, name)})
    return found


def fill(holder: Any, new: Contents) -> None:
    """Go around the hooks of the holder's class: the values have passed them already, or it is frozen."""
    for (way, key), value in new.items():
        if way == ATTRIBUTE:
            object.__setattr__(holder, key, value)
        elif isinstance(holder, list):
            list.append(holder, value)
        elif isinstance(holder, deque):
            deque.append(holder, value)
        elif isinstance(holder, OrderedDict):
            OrderedDict.__setitem__(holder, key, value)
        else:
            dict.__setitem__(holder, key, value)


def refill(holder: Any, new: Contents) -> None:
    """Make `new` the `contents` of `holder`."""
    for way, key in contents(holder):
        if way == ATTRIBUTE and (way, key) not in new:
            object.__delattr__(holder, key)
    if isinstance(holder, (list, deque, dict)):
        holder.clear()
    fill(holder, new)


def changes(before: Contents, after: Contents) -> Contents | None:
    """Return the entries that are new or replaced, or None if nothing was added, replaced, removed or moved."""
    changed = {place: value for place, value in after.items() if place not in before or before[place] is not value}
    return changed if changed or list(before) != list(after) else None
